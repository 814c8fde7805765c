/* Whether there is memory for an allocation. Going past the machine's memory or a cgroup's limit
 * kills a process instead of failing, so we look first. */
#ifndef CM_MEMORY_HEADROOM_H
#define CM_MEMORY_HEADROOM_H

#include <communication/abi.h>

/* Whether the machine has `bytes` for each locale on this node. */
comm_status_t cm_headroom_check_node(size_t bytes);

/* Fails if `remaining` bytes do not fit. Otherwise stores how many to take before asking again: few
 * enough that every locale on the node, whichever cgroups they share, can take as many at once. */
comm_status_t cm_headroom_next_step(size_t remaining, size_t *step);

#endif
