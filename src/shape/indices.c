#include "shape/indices.h"

#include "base/status.h"

#include <inttypes.h>

#define TYPE_SIGNED (COMM_TYPE_INT8 ^ COMM_TYPE_UINT8)

bool cm_index_type_is_valid(comm_type_t type) {
    const comm_type_t width = type & ~TYPE_SIGNED;
    return width == 1 || width == 2 || width == 4 || width == 8;
}

/* The bit that makes an index negative, or 0. */
static uint64_t sign_bit(const struct shape *shape) {
    return (shape->index_type & TYPE_SIGNED) != 0
               ? UINT64_C(1) << (8 * shape_index_width(shape) - 1)
               : 0;
}

comm_status_t cm_index_explain(const struct shape *shape, uint64_t position, const void *index) {
    const uint64_t bits = index_at(index, shape_index_width(shape), 0);
    const uint64_t sign = bits & sign_bit(shape);
    return EXPLAIN(COMM_ERR_BOUNDS,
                   "indices[%" PRIu64 "] is %s%" PRIu64 ", outside an axis of %" PRIu64
                   "; use 0 to %" PRIu64,
                   position, sign != 0 ? "-" : "", sign != 0 ? 2 * sign - bits : bits,
                   shape->index_limit, shape->index_limit - 1);
}

COMM_DETAIL_INLINE uint64_t count_below(const void *indices, size_t width, uint64_t count,
                                        uint64_t limit) {
    uint64_t i = 0;
#pragma GCC unroll 4
    for (; i < count; i++) {
        if (index_at(indices, width, i) >= limit) {
            break;
        }
    }
    return i;
}

comm_status_t cm_indices_check(const struct shape *shape, const void *indices) {
    const uint64_t count = shape_index_count(shape);
    const size_t width = shape_index_width(shape);
    const uint64_t sign = sign_bit(shape);
    const uint64_t limit = sign != 0 ? smaller(shape->index_limit, sign) : shape->index_limit;
    const uint64_t good = width == 1   ? count_below(indices, 1, count, limit)
                          : width == 2 ? count_below(indices, 2, count, limit)
                          : width == 4 ? count_below(indices, 4, count, limit)
                                       : count_below(indices, 8, count, limit);
    return good == count ? COMM_OK
                         : cm_index_explain(shape, good, (const char *)indices + good * width);
}
