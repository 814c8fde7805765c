/* How a shape is laid out in a buffer and in a message: indices, then the shape, then packed data.
 * In that order, a payload can leave out the indices or the data and still be in one piece. */
#ifndef CM_SHAPE_WIRE_H
#define CM_SHAPE_WIRE_H

#include "base/util.h"
#include "shape/shape.h"

/* Keeps the data aligned for a GPU's widest loads. */
#define WIRE_ALIGNMENT 16
/* What a buffer needs beyond its indices and data. */
#define WIRE_OVERHEAD (sizeof(struct shape) + WIRE_ALIGNMENT)

_Static_assert(sizeof(struct shape) % WIRE_ALIGNMENT == 0, "the data follows the shape");

/* The arguments of the three messages. */
enum {
    WIRE_SHAPE_OFFSET,
    WIRE_DATA_BYTES,
    /* In the owner's region, which it must know before it receives the rest. */
    WIRE_ADDRESS
};

static inline size_t wire_shape_offset(const struct shape *shape) {
    return round_up(shape_index_bytes(shape), WIRE_ALIGNMENT);
}

#endif
