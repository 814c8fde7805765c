/* Whether a plain pointer is host or GPU memory.
 *
 * With no GPU on the machine, all of it is host memory. Otherwise the runtime has to be asked,
 * which takes 130 ns, so host mappings in frequent use are remembered until they change. */
#ifndef CM_MEMORY_PLAIN_H
#define CM_MEMORY_PLAIN_H

#include "gpu/table.h"

#include <communication/abi.h>

void cm_plain_open(void);
void cm_plain_close(void);

/* Stores the device that holds the address, ready for use, or -1 for host memory. It may start the
 * runtime, so it is called without the engine's lock. */
comm_status_t cm_plain_device(const void *address, int *device);

/* Whether a GPU can copy a range of host memory directly. */
bool cm_plain_is_pinned(const void *address, size_t bytes);

/* Whether GPU memory is of the ordinary kind, and not managed. It asks the runtime. */
bool cm_plain_stays_on_gpu(const void *address);

#endif
