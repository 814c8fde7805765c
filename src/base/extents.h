/* A set of disjoint ranges, as an interval map and as a first-fit allocator.
 *
 * Where a range fits depends only on the set's contents and never on their history, so locales
 * that hold the same ranges choose the same place. Every call takes logarithmic time. */
#ifndef CM_BASE_EXTENTS_H
#define CM_BASE_EXTENTS_H

#include <stdbool.h>
#include <stdint.h>

struct extent {
    uint64_t start;
    uint64_t end;
    void *value;
    /* A treap node, with the bounds of its subtree and the widest gap within them. */
    struct extent *left;
    struct extent *right;
    uint64_t low;
    uint64_t high;
    uint64_t gap;
};

struct extents {
    struct extent *root;
};

/* Adds a nonempty range that overlaps no other. False if out of memory. */
bool cm_extents_add(struct extents *set, uint64_t start, uint64_t length, void *value);

/* Removes the range that starts at `start`, which must exist. */
void cm_extents_remove(struct extents *set, uint64_t start);

/* Replaces the value of the range that holds `place`, which must exist. */
void cm_extents_set_value(struct extents *set, uint64_t place, void *value);

/* Some range that overlaps the nonempty one given, or NULL. */
const struct extent *cm_extents_find(const struct extents *set, uint64_t start, uint64_t length);

/* The range that starts first at or after `start`, or NULL. */
const struct extent *cm_extents_next(const struct extents *set, uint64_t start);

/* Finds the lowest free place for `length` between `low` and `high`, which enclose the set. */
bool cm_extents_fit(const struct extents *set, uint64_t low, uint64_t high, uint64_t length,
                    uint64_t *start);

void cm_extents_clear(struct extents *set);

#endif
