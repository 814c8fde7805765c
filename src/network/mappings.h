/* News of this process's memory map, from UCX's hooks on mmap, munmap, brk and the like. */
#ifndef CM_NETWORK_MAPPINGS_H
#define CM_NETWORK_MAPPINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Has `changed` called before a range is unmapped and after one is mapped. It runs inside the
 * allocator, so it may neither allocate nor lock. False if the hooks do not work here. */
bool cm_mappings_watch(void (*changed)(uintptr_t start, size_t bytes));
void cm_mappings_unwatch(void);

#endif
