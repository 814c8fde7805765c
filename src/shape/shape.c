#include "shape/shape.h"

uint64_t cm_shape_bytes(const struct shape *shape) {
    uint64_t bytes = shape->run_bytes;
    for (size_t i = 0; i < shape->rank; i++) {
        if (__builtin_mul_overflow(bytes, shape->counts[i], &bytes)) {
            return 0;
        }
    }
    return bytes <= PTRDIFF_MAX ? bytes : 0;
}

bool cm_shape_span(const struct shape *shape, enum side side, struct span *span) {
    *span = (struct span){shape->origins[side], shape->run_bytes};
    for (size_t i = 0; i < shape->rank; i++) {
        const bool by_index = i + 1 == shape->rank && shape_is_indexed(shape, side);
        const uint64_t steps = (by_index ? shape->index_limit : shape->counts[i]) - 1;
        uint64_t reach = 0;
        if (__builtin_mul_overflow(steps, magnitude(shape->strides[side][i]), &reach) ||
            __builtin_add_overflow(span->bytes, reach, &span->bytes)) {
            return false;
        }
        span->start -= shape->strides[side][i] < 0 ? reach : 0;
    }
    return span->bytes <= PTRDIFF_MAX;
}

struct dimension {
    uint64_t count;
    int64_t strides[SIDES];
};

static struct dimension dimension_at(const struct shape *shape, size_t i) {
    return (struct dimension){shape->counts[i],
                              {shape->strides[SIDE_DST][i], shape->strides[SIDE_SRC][i]}};
}

static void set_dimension(struct shape *shape, size_t i, struct dimension dimension) {
    shape->counts[i] = dimension.count;
    shape->strides[SIDE_DST][i] = dimension.strides[SIDE_DST];
    shape->strides[SIDE_SRC][i] = dimension.strides[SIDE_SRC];
}

/* Leaves the dimensions that have several runs, each walking up dst, the longest stride first. */
static void sort(struct shape *shape) {
    size_t kept = 0;
    for (size_t i = 0; i < shape->rank; i++) {
        struct dimension next = dimension_at(shape, i);
        if (next.count == 1) {
            continue;
        }
        const bool backwards = next.strides[SIDE_DST] < 0;
        for (size_t side = 0; side < SIDES && backwards; side++) {
            shape->origins[side] += (next.count - 1) * (uint64_t)next.strides[side];
            next.strides[side] = -next.strides[side];
        }
        size_t place = kept++;
        for (; place > 0 && shape->strides[SIDE_DST][place - 1] < next.strides[SIDE_DST]; place--) {
            set_dimension(shape, place, dimension_at(shape, place - 1));
        }
        set_dimension(shape, place, next);
    }
    shape->rank = kept;
}

static bool continues(const struct shape *shape, size_t outer, struct dimension inner) {
    for (size_t side = 0; side < SIDES; side++) {
        int64_t length = 0;
        if (__builtin_mul_overflow(inner.count, inner.strides[side], &length) ||
            length != shape->strides[side][outer]) {
            return false;
        }
    }
    return true;
}

void cm_shape_simplify(struct shape *shape) {
    if (shape->index_type != NO_INDICES) {
        return;
    }
    sort(shape);
    size_t kept = 0;
    for (size_t i = 0; i < shape->rank; i++) {
        struct dimension next = dimension_at(shape, i);
        if (kept > 0 && continues(shape, kept - 1, next)) {
            next.count *= shape->counts[--kept];
        }
        set_dimension(shape, kept++, next);
    }
    if (kept > 0 && continues(shape, kept - 1, (struct dimension){shape->run_bytes, {1, 1}})) {
        shape->run_bytes *= shape->counts[--kept];
    }
    shape->rank = kept;
}

struct shape cm_shape_packed(const struct shape *shape, enum side side, const void *buffer) {
    struct shape packed = *shape;
    packed.origins[side] = (uintptr_t)buffer;
    if (shape_is_indexed(shape, side)) {
        packed.index_type = NO_INDICES;
    }
    uint64_t stride = shape->run_bytes;
    for (size_t i = shape->rank; i-- > 0; stride *= shape->counts[i]) {
        packed.strides[side][i] = (int64_t)stride;
    }
    return packed;
}

bool cm_shape_is_packed(const struct shape *shape, enum side side) {
    uint64_t stride = shape->run_bytes;
    for (size_t i = shape->rank; i-- > 0; stride *= shape->counts[i]) {
        if (shape->counts[i] > 1 && shape->strides[side][i] != (int64_t)stride) {
            return false;
        }
    }
    return !shape_is_indexed(shape, side);
}
