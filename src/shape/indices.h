/* Reading and checking indices in host memory, at any alignment. */
#ifndef CM_SHAPE_INDICES_H
#define CM_SHAPE_INDICES_H

#include "shape/shape.h"

#include <communication/detail/inline.h>

/* Without its sign, which a checked index does not have. */
COMM_DETAIL_INLINE uint64_t index_at(const void *indices, size_t width, uint64_t position) {
    switch (width) {
    case 1:
        return ((const uint8_t *)indices)[position];
    case 2:
        return ((const communication_word16_t *)indices)[position];
    case 4:
        return ((const communication_word32_t *)indices)[position];
    default:
        return ((const communication_word64_t *)indices)[position];
    }
}

bool cm_index_type_is_valid(comm_type_t type);

/* Explains the first that is outside the axis. A shape without indices passes. */
comm_status_t cm_indices_check(const struct shape *shape, const void *indices);

/* Explains one that is, given a copy of it. */
comm_status_t cm_index_explain(const struct shape *shape, uint64_t position, const void *index);

#endif
