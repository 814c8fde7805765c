/* Other processes' GPU allocations, mapped here. Several regions can lie in one allocation, which
 * may be opened only once. These calls can block, so none is made under the engine's lock. */
#ifndef CM_MEMORY_IMPORTS_H
#define CM_MEMORY_IMPORTS_H

#include "memory/region.h"

/* Another part of the allocation is being unmapped. A later try can succeed. */
#define IMPORT_BUSY ((comm_status_t)1)

/* Stores the region's address, and the device of ours that reaches it. */
comm_status_t cm_import_open(int32_t locale, const struct descriptor *descriptor, char **address,
                             int *device);
void cm_import_close(int32_t locale, const struct descriptor *descriptor);

#endif
