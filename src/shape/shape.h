/* A shape: runs of bytes at regular strides, perhaps chosen by indices along the last dimension.
 * Any box cut out of a shape is a shape too, so one description serves calls, pieces and messages.
 * Nothing here needs the engine's lock. */
#ifndef CM_SHAPE_SHAPE_H
#define CM_SHAPE_SHAPE_H

#include "base/util.h"

#include <communication/abi.h>

#include <stdbool.h>

#define SHAPE_RANK 8
#define NO_INDICES 0

enum side {
    SIDE_DST,
    SIDE_SRC,
    SIDES
};

struct shape {
    /* Where each side's first run is, or would be for an index of 0. */
    uint64_t origins[SIDES];
    uint64_t run_bytes;
    /* 0 for a single run. */
    uint64_t rank;
    /* Unless the type is NO_INDICES, one side's position along the last dimension is an index. */
    comm_type_t index_type;
    uint32_t indexed_side;
    uint64_t index_limit;
    /* None is 0. */
    uint64_t counts[SHAPE_RANK];
    /* In bytes. */
    int64_t strides[SIDES][SHAPE_RANK];
};

/* From the lowest byte that a side may touch to the highest. */
struct span {
    uint64_t start;
    uint64_t bytes;
};

static inline bool shape_is_indexed(const struct shape *shape, enum side side) {
    return shape->index_type != NO_INDICES && shape->indexed_side == side;
}

static inline size_t shape_index_width(const struct shape *shape) {
    return (size_t)(shape->index_type & COMM_TYPE_SIZE_MASK);
}

static inline uint64_t shape_index_count(const struct shape *shape) {
    return shape->index_type != NO_INDICES ? shape->counts[shape->rank - 1] : 0;
}

static inline uint64_t shape_index_bytes(const struct shape *shape) {
    return shape_index_count(shape) * shape_index_width(shape);
}

/* How many bytes it copies, or 0 if that overflows. */
uint64_t cm_shape_bytes(const struct shape *shape);

/* False if the span's length overflows. Its start may have wrapped round. */
bool cm_shape_span(const struct shape *shape, enum side side, struct span *span);

/* Gives the same copy the fewest dimensions, in the order of dst's addresses. Its spans must not
 * overflow. A shape with indices stays as it is. */
void cm_shape_simplify(struct shape *shape);

/* The same runs, with one side replaced by a buffer in which they follow each other. */
struct shape cm_shape_packed(const struct shape *shape, enum side side, const void *buffer);

/* Whether a side is laid out like such a buffer. */
bool cm_shape_is_packed(const struct shape *shape, enum side side);

#endif
