/* Tensors, and the places of their tiles. Part of <communication/tile.h>. */
#ifndef COMMUNICATION_DETAIL_TILE_VIEWS_H
#define COMMUNICATION_DETAIL_TILE_VIEWS_H

#include <communication/device.h>

namespace communication {
namespace tiling {

/* start + count * step. It wraps, since a view may hold anything until a call has checked it. */
COMM_DETAIL_GENERIC constexpr int64_t advance(int64_t start, int64_t count, int64_t step = 1) {
    return static_cast<int64_t>(static_cast<uint64_t>(start) +
                                static_cast<uint64_t>(count) * static_cast<uint64_t>(step));
}

COMM_DETAIL_GENERIC constexpr bool is_below(int64_t index, int64_t length) {
    return static_cast<uint64_t>(index) < static_cast<uint64_t>(length);
}

COMM_DETAIL_GENERIC constexpr int64_t pieces_of(int64_t length, int64_t piece) {
    return length > 0 ? (length - 1) / piece + 1 : 0;
}

/* What is left after `skipped`. A negative length stays so, and will be refused. */
COMM_DETAIL_GENERIC constexpr int64_t rest_of(int64_t length, int64_t skipped) {
    return length < 0 ? length : skipped < length ? advance(length, skipped, -1) : 0;
}

/* The elements from the first index of an axis to its last. A double does not wrap. */
COMM_DETAIL_GENERIC constexpr double distance_of(int64_t length, int64_t stride) {
    return static_cast<double>(length - 1) * static_cast<double>(stride) * (stride < 0 ? -1 : 1);
}

} // namespace tiling

/* A matrix at a plain or global pointer. Strides count elements, and may be negative, or zero in a
 * source. The host and kernels can both make and change one. */
template <class T>
struct tensor_view {
    T *data = nullptr;
    int64_t rows = 0;
    int64_t columns = 0;
    int64_t row_stride = columns;
    int64_t column_stride = 1;

    /* The same shape, that many elements further on. A null pointer stays null. */
    COMM_DETAIL_GENERIC tensor_view moved_by(int64_t elements) const {
        const int64_t moved = tiling::advance(reinterpret_cast<int64_t>(data), elements, sizeof(T));
        return {data ? reinterpret_cast<T *>(moved) : nullptr, rows, columns, row_stride,
                column_stride};
    }

    /* The part that begins at this element, and ends where the view does. */
    COMM_DETAIL_GENERIC tensor_view from(int64_t row, int64_t column) const {
        return {address(row, column), tiling::rest_of(rows, row), tiling::rest_of(columns, column),
                row_stride, column_stride};
    }

    /* The twin of a symmetric tensor. */
    COMM_DETAIL_GENERIC tensor_view on(int locale) const {
        return {comm_on(data, locale), rows, columns, row_stride, column_stride};
    }

    COMM_DETAIL_GENERIC tensor_view transposed() const {
        return {data, columns, rows, column_stride, row_stride};
    }

    COMM_DETAIL_GENERIC bool contains(int64_t row, int64_t column) const {
        return tiling::is_below(row, rows) && tiling::is_below(column, columns);
    }

    /* Global if `data` is. */
    COMM_DETAIL_GENERIC T *address(int64_t row, int64_t column) const {
        return moved_by(tiling::advance(tiling::advance(0, row, row_stride), column, column_stride))
            .data;
    }

    /* Partial tiles at the edges count. It is -1, which a tile_order refuses, if an extent is
     * negative or overflows. */
    template <int Height, int Width>
    COMM_DETAIL_GENERIC int64_t num_tiles() const {
        if (rows <= 0 || columns <= 0) {
            return rows < 0 || columns < 0 ? -1 : 0;
        }
        const double elements = static_cast<double>(rows) * static_cast<double>(columns);
        const double span =
            tiling::distance_of(rows, row_stride) + tiling::distance_of(columns, column_stride) + 1;
        return elements < 0x1p63 && span * sizeof(T) < 0x1p63
                   ? tiling::pieces_of(rows, Height) * tiling::pieces_of(columns, Width)
                   : -1;
    }
};

/* A tile's place in a tensor, counted in tiles. Its elements count from its own corner. */
template <int Height, int Width>
struct tile_view {
    static_assert(Height > 0 && Width > 0, "a tile needs a row and a column");

    int64_t tile_row = 0;
    int64_t tile_column = 0;

    /* Tiles are numbered along their rows. Any number from num_tiles on lies outside. */
    template <class T>
    COMM_DETAIL_GENERIC static tile_view numbered(const tensor_view<T> &tensor, int64_t number) {
        const int64_t across = tensor.columns > 0 ? tiling::pieces_of(tensor.columns, Width) : 1;
        return {number / across, number % across};
    }

    COMM_DETAIL_GENERIC int64_t row(int row_in_tile) const {
        return tiling::advance(row_in_tile, tile_row, Height);
    }

    COMM_DETAIL_GENERIC int64_t column(int column_in_tile) const {
        return tiling::advance(column_in_tile, tile_column, Width);
    }

    template <class T>
    COMM_DETAIL_GENERIC bool is_valid(const tensor_view<T> &tensor, int row_in_tile,
                                      int column_in_tile) const {
        return tiling::is_below(row_in_tile, Height) && tiling::is_below(column_in_tile, Width) &&
               tensor.contains(row(row_in_tile), column(column_in_tile));
    }

    template <class T>
    COMM_DETAIL_GENERIC T *address(const tensor_view<T> &tensor, int row_in_tile,
                                   int column_in_tile) const {
        return tensor.address(row(row_in_tile), column(column_in_tile));
    }
};

/* How far from its own rows and columns a tile lands in a destination. Either may be negative. */
struct tile_offset {
    int64_t rows = 0;
    int64_t columns = 0;
};

/* A mask is called with an element's row and column, before any offset, and says whether to move
 * it. It is asked only about elements within the views, and perhaps more than once. */
struct no_mask {
    COMM_DETAIL_GENERIC bool operator()(int64_t, int64_t) const {
        return true;
    }
};

/* The last argument of each call, which messages name. Leave it out. */
struct call_site {
    const char *file;
    int32_t line;

    COMM_DETAIL_GENERIC static call_site here(const char *in_file = __builtin_FILE(),
                                              int32_t at_line = __builtin_LINE()) {
        return {in_file, at_line};
    }
};

} // namespace communication

#endif
