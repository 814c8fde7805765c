/* COMM_CHECK's test of an access against its own allocation. Called without the engine's lock. */
#ifndef CM_DIAGNOSTICS_BOUNDS_H
#define CM_DIAGNOSTICS_BOUNDS_H

#include <communication/abi.h>

/* Explains a range that leaves its allocation or lies in a freed one. It passes what the call
 * itself will refuse, memory that the library did not allocate, and everything without COMM_CHECK.
 */
comm_status_t cm_bounds_check(uintptr_t address, size_t bytes, const char *role);

/* Notes that the program may have a plain pointer into another locale's memory at `global`. */
void cm_bounds_note_mapping(uint64_t global);

void cm_bounds_close(void);

#endif
