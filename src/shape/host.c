#include "shape/host.h"

#include "base/util.h"
#include "completion/engine.h"
#include "shape/indices.h"

#include <string.h>

#define LINE_BYTES 64
/* A transposing tile's runs along dst and along src. At a stride of a power of two its columns
 * compete for one set of the cache, and 8 of them were twice as fast as 32. */
#define TILE_COLUMNS 8
#define TILE_ROWS 64
/* Below this a copy takes less time than handing over the lock. */
#define LOCKED_BYTES (4 * KIB)

/* Two dimensions of a shape. Addresses are numbers, since a step may pass the end of a buffer. */
struct plane {
    uint64_t origins[SIDES];
    uint64_t rows;
    uint64_t columns;
    uint64_t row_strides[SIDES];
    uint64_t column_strides[SIDES];
};

/* With a constant size this is one load and one store, so a word is never torn. Nothing checks that
 * the two sides are apart. */
COMM_DETAIL_INLINE void move_run(uint64_t dst, uint64_t src, size_t bytes) {
    memmove((void *)(uintptr_t)dst, (const void *)(uintptr_t)src, bytes);
}

COMM_DETAIL_INLINE void strided_loop(struct plane plane, size_t bytes) {
    for (uint64_t row = 0; row < plane.rows; row++) {
        uint64_t dst = plane.origins[SIDE_DST] + row * plane.row_strides[SIDE_DST];
        uint64_t src = plane.origins[SIDE_SRC] + row * plane.row_strides[SIDE_SRC];
#pragma GCC unroll 4
        for (uint64_t column = 0; column < plane.columns; column++) {
            move_run(dst, src, bytes);
            dst += plane.column_strides[SIDE_DST];
            src += plane.column_strides[SIDE_SRC];
        }
    }
}

COMM_DETAIL_INLINE void indexed_loop(struct plane plane, size_t bytes, const void *indices,
                                     size_t width, bool scatter) {
    for (uint64_t row = 0; row < plane.rows; row++) {
        const uint64_t dst = plane.origins[SIDE_DST] + row * plane.row_strides[SIDE_DST];
        const uint64_t src = plane.origins[SIDE_SRC] + row * plane.row_strides[SIDE_SRC];
        for (uint64_t column = 0; column < plane.columns; column++) {
            const uint64_t index = index_at(indices, width, column);
            move_run(dst + (scatter ? index : column) * plane.column_strides[SIDE_DST],
                     src + (scatter ? column : index) * plane.column_strides[SIDE_SRC], bytes);
        }
    }
}

COMM_DETAIL_INLINE void loop_by_width(const struct plane *plane, size_t bytes, const void *indices,
                                      size_t width, bool scatter) {
    switch (width) {
    case 1:
        indexed_loop(*plane, bytes, indices, 1, scatter);
        break;
    case 2:
        indexed_loop(*plane, bytes, indices, 2, scatter);
        break;
    case 4:
        indexed_loop(*plane, bytes, indices, 4, scatter);
        break;
    default:
        indexed_loop(*plane, bytes, indices, 8, scatter);
    }
}

COMM_DETAIL_INLINE void loop_by_kind(const struct plane *plane, size_t bytes,
                                     const struct shape *shape, const void *indices) {
    if (shape->index_type == NO_INDICES) {
        strided_loop(*plane, bytes);
    } else if (shape->indexed_side == SIDE_DST) {
        loop_by_width(plane, bytes, indices, shape_index_width(shape), true);
    } else {
        loop_by_width(plane, bytes, indices, shape_index_width(shape), false);
    }
}

static void copy_plane(const struct plane *plane, const struct shape *shape, const void *indices) {
    switch (shape->run_bytes) {
    case 1:
        loop_by_kind(plane, 1, shape, indices);
        break;
    case 2:
        loop_by_kind(plane, 2, shape, indices);
        break;
    case 4:
        loop_by_kind(plane, 4, shape, indices);
        break;
    case 8:
        loop_by_kind(plane, 8, shape, indices);
        break;
    case 16:
        loop_by_kind(plane, 16, shape, indices);
        break;
    default:
        loop_by_kind(plane, shape->run_bytes, shape, indices);
    }
}

/* Uses up each line of src while it is in the cache. */
static void copy_tiles(const struct plane *plane, const struct shape *shape) {
    struct plane tile = *plane;
    for (uint64_t row = 0; row < plane->rows; row += TILE_ROWS) {
        tile.rows = smaller(TILE_ROWS, plane->rows - row);
        for (uint64_t column = 0; column < plane->columns; column += TILE_COLUMNS) {
            tile.columns = smaller(TILE_COLUMNS, plane->columns - column);
            for (size_t side = 0; side < SIDES; side++) {
                tile.origins[side] = plane->origins[side] + row * plane->row_strides[side] +
                                     column * plane->column_strides[side];
            }
            copy_plane(&tile, shape, NULL);
        }
    }
}

/* An outer dimension along which runs of src share lines, if the last is not one; else the last. */
static size_t transposed_dimension(const struct shape *shape) {
    const int64_t *const strides = shape->strides[SIDE_SRC];
    const size_t last = shape->rank - 1;
    if (shape->index_type == NO_INDICES && magnitude(strides[last]) >= LINE_BYTES) {
        for (size_t i = last; i-- > 0;) {
            if (magnitude(strides[i]) < LINE_BYTES) {
                return i;
            }
        }
    }
    return last;
}

/* Steps through every dimension but `across` and the last. Returns false after the last plane. */
static bool next_plane(struct plane *plane, const struct shape *shape, size_t across,
                       uint64_t position[]) {
    for (size_t i = shape->rank - 1; i-- > 0;) {
        if (i == across) {
            continue;
        }
        const bool wraps = ++position[i] == shape->counts[i];
        const uint64_t steps = wraps ? 1 - shape->counts[i] : 1;
        for (size_t side = 0; side < SIDES; side++) {
            plane->origins[side] += steps * (uint64_t)shape->strides[side][i];
        }
        if (!wraps) {
            return true;
        }
        position[i] = 0;
    }
    return false;
}

void cm_shape_copy_host(const struct shape *shape, const void *indices) {
    if (shape->rank == 0) {
        communication_inline_move(shape->origins[SIDE_DST], shape->origins[SIDE_SRC],
                                  shape->run_bytes);
        return;
    }
    const size_t last = shape->rank - 1;
    const size_t transposed = transposed_dimension(shape);
    const size_t across = transposed == last && last > 0 ? last - 1 : transposed;
    struct plane plane;
    plane.rows = across != last ? shape->counts[across] : 1;
    plane.columns = shape->counts[last];
    for (size_t side = 0; side < SIDES; side++) {
        plane.origins[side] = shape->origins[side];
        plane.row_strides[side] = (uint64_t)shape->strides[side][across];
        plane.column_strides[side] = (uint64_t)shape->strides[side][last];
    }
    uint64_t position[SHAPE_RANK] = {0};
    do {
        if (transposed != last) {
            copy_tiles(&plane, shape);
        } else {
            copy_plane(&plane, shape, indices);
        }
    } while (next_plane(&plane, shape, across, position));
}

void cm_shape_copy_unlocked(struct shape shape, const void *indices) {
    const bool unlock = cm_shape_bytes(&shape) > LOCKED_BYTES;
    cm_shape_simplify(&shape);
    if (unlock) {
        cm_engine_unlock();
    }
    cm_shape_copy_host(&shape, indices);
    if (unlock) {
        cm_engine_lock();
    }
}
