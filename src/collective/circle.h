/* The second level: plans over the network, among one delegate of each group. */
#ifndef CM_COLLECTIVE_CIRCLE_H
#define CM_COLLECTIVE_CIRCLE_H

#include "collective/plan.h"

enum delegates {
    /* The first member of each group, but the root for its own. */
    DELEGATES_FIRST,
    DELEGATES_LAST,
    /* Every member stands for itself, in rank order. */
    DELEGATES_ALL
};

struct circle {
    const struct team *team;
    enum delegates delegates;
    /* A rank or NOBODY, and its group or 0. */
    int32_t root;
    int32_t origin;
    int32_t size;
    /* The place of this locale's group, counted from the origin. */
    int32_t place;
    /* The member of this group that is in the circle. */
    int32_t delegate;
};

struct circle cm_circle(const struct team *team, enum delegates delegates, int32_t root);

/* Only delegates call these, with at most CHUNK_BYTES. In each, `dst` may be `src`. */
void cm_circle_all_reduce(struct collective *collective, const struct circle *circle, uintptr_t dst,
                          uintptr_t src, size_t bytes);
/* Away from the root, `dst` is only a place to work in. */
void cm_circle_reduce(struct collective *collective, const struct circle *circle, uintptr_t dst,
                      uintptr_t src, size_t bytes);
void cm_circle_broadcast(struct collective *collective, const struct circle *circle,
                         uintptr_t buffer, size_t bytes);
/* Gives every place but the first the reduction over the `total` of those before. It overwrites
 * `total`. */
void cm_circle_scan(struct collective *collective, const struct circle *circle, uintptr_t prefix,
                    uintptr_t total, size_t bytes);

/* Gives the bytes that the `count` groups from `first` on, round the circle, contribute. */
typedef size_t (*measure_t)(const void *context, int32_t first, int32_t count);

/* `buffer` starts with this group's part, and ends up with those of the following ones after it. */
void cm_circle_all_gather(struct collective *collective, const struct circle *circle,
                          uintptr_t buffer, measure_t measure, const void *context);

#endif
