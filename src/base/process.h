/* What the system says of this process and of others. */
#ifndef CM_BASE_PROCESS_H
#define CM_BASE_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether all of its threads have ended, reaped or not. False if the system will not say. */
bool cm_process_has_ended(int32_t pid);

/* Whether a range of this process has no hole. */
bool cm_process_has_mapped(uintptr_t start, size_t bytes);

#endif
