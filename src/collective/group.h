/* The first level: plans within a group, through its board. Every member makes the same call. */
#ifndef CM_COLLECTIVE_GROUP_H
#define CM_COLLECTIVE_GROUP_H

#include "collective/plan.h"

#define EVERY_MEMBER (-1)

/* Reduces into the `dst` of one member, or of every one. `dst` may be `src`. */
void cm_group_reduce(struct collective *collective, uintptr_t dst, uintptr_t src, size_t bytes,
                     int32_t receiver);

void cm_group_broadcast(struct collective *collective, uintptr_t buffer, size_t bytes,
                        int32_t sender);

/* Gives each member but the first the reduction over those before it, and the last also the
 * `total` over all, unless that is 0. */
void cm_group_scan(struct collective *collective, uintptr_t dst, uintptr_t total, uintptr_t src,
                   size_t bytes);

/* Gives one member, or every one, the `stretches[m].bytes` of each member m at `dst +
 * stretches[m].start`.
 */
void cm_group_gather(struct collective *collective, uintptr_t dst, const struct stretch stretches[],
                     uintptr_t src, int32_t receiver);

/* These two work on the call's buffers, and cover the `bytes` from `at` of each share. */
void cm_group_all_to_all(struct collective *collective, size_t at, size_t bytes);
void cm_group_reduce_scatter(struct collective *collective, size_t at, size_t bytes);

#endif
