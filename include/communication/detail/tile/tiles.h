/* Tiles in the registers of a block. Part of <communication/tile.h>.
 *
 * A layout says which elements the calling thread holds. Any class with these members is one:
 *
 *   static constexpr int height, width   of the tile; both 0 if its indices have no bound
 *   static constexpr int threads         in the block, or 0 if any number will do
 *   static constexpr int count           values in each thread
 *   static constexpr int run             1, or a divisor of count and width. Each `run` values in
 *                                        turn lie side by side, from a column that it divides.
 *   row(int value), column(int value)    from the tile's corner. Outside it, the value is unused.
 */
#ifndef COMMUNICATION_DETAIL_TILE_TILES_H
#define COMMUNICATION_DETAIL_TILE_TILES_H

#include <communication/detail/tile/elements.h>
#include <communication/detail/tile/views.h>

namespace communication {
namespace tiling {

/* Up to 4, if that leaves no thread idle. */
constexpr int usual_run(int height, int width, int threads) {
    int run = 4;
    while (run > 1 && (width % run != 0 || height * width < threads * run)) {
        run /= 2;
    }
    return run;
}

} // namespace tiling

/* Threads take turns at runs of elements, row after row. A run of 16 bytes is one access. */
template <int Height, int Width, int Threads, int Run = tiling::usual_run(Height, Width, Threads)>
struct row_major_layout {
    static_assert(Height > 0 && Width > 0 && Threads > 0 && Run > 0);

    static constexpr int height = Height;
    static constexpr int width = Width;
    static constexpr int threads = Threads;
    static constexpr int run = Run;
    static constexpr int count = ((Height * Width / Run - 1) / Threads + 1) * Run;

    COMM_DEVICE_INLINE int row(int value) const {
        return static_cast<int>(run_of(value) / (Width / Run));
    }

    COMM_DEVICE_INLINE int column(int value) const {
        return static_cast<int>(run_of(value) % (Width / Run)) * Run + value % Run;
    }

  private:
    COMM_DEVICE_INLINE static uint32_t run_of(int value) {
        return static_cast<uint32_t>(value / Run * Threads) + machine::thread_in_block() % Threads;
    }
};

/* The thread holds each of its rows in each of its columns, wherever in the tensor they are. */
template <int Rows, int Columns>
struct index_layout {
    static constexpr int height = 0;
    static constexpr int width = 0;
    static constexpr int threads = 0;
    static constexpr int run = 1;
    static constexpr int count = Rows * Columns;

    int64_t rows[Rows];
    int64_t columns[Columns];

    COMM_DEVICE_INLINE int64_t row(int value) const {
        return rows[value / Columns];
    }

    COMM_DEVICE_INLINE int64_t column(int value) const {
        return columns[value % Columns];
    }
};

/* The calling thread's part of a tile. Its values start as zeros. */
template <class T, class Layout>
struct tile {
    static_assert(tiling::is_element<T>, "an element has 1, 2, 4 or 8 bytes");
    static_assert(Layout::count % Layout::run == 0 && Layout::width % Layout::run == 0,
                  "a layout's run must divide its count and its width");

    static constexpr int count = Layout::count;
    static constexpr bool is_bounded = Layout::height != 0;

    int64_t first_row = 0;
    int64_t first_column = 0;
    Layout layout;
    T values[count] = {};

    /* With its corner at the tensor's. */
    COMM_DEVICE_INLINE explicit tile(const Layout &arranged) : layout(arranged) {
    }

    template <int Height, int Width>
    COMM_DEVICE_INLINE explicit tile(tile_view<Height, Width> place, const Layout &arranged = {})
        : first_row(place.row(0)), first_column(place.column(0)), layout(arranged) {
        static_assert(Height == Layout::height && Width == Layout::width,
                      "the layout is for tiles of another shape");
    }

    /* What each member of a collective sends of such a tile, at most. */
    COMM_DETAIL_GENERIC static constexpr size_t workspace_bytes(size_t threads = Layout::threads) {
        return threads * count * sizeof(tiling::sum_t<T>);
    }

    /* In the tensor. */
    COMM_DEVICE_INLINE int64_t row(int value) const {
        return tiling::advance(first_row, layout.row(value));
    }

    COMM_DEVICE_INLINE int64_t column(int value) const {
        return tiling::advance(first_column, layout.column(value));
    }

    /* Whether the value is an element of the tile at all. */
    COMM_DEVICE_INLINE bool holds(int value) const {
        return is_bounded ? tiling::is_below(layout.row(value), Layout::height) &&
                                tiling::is_below(layout.column(value), Layout::width)
                          : layout.row(value) >= 0 && layout.column(value) >= 0;
    }

    template <class U>
    COMM_DEVICE_INLINE bool is_valid(const tensor_view<U> &tensor, int value) const {
        return holds(value) && tensor.contains(row(value), column(value));
    }

    template <class U>
    COMM_DEVICE_INLINE U *address(const tensor_view<U> &tensor, int value) const {
        return tensor.address(row(value), column(value));
    }
};

/* A kernel's own accumulators as a tile. The indices are the tensor's; negative ones are unused. */
template <class T, class Index, int Rows, int Columns>
COMM_DEVICE_INLINE tile<T, index_layout<Rows, Columns>> tile_from(const T (&values)[Rows][Columns],
                                                                  const Index (&rows)[Rows],
                                                                  const Index (&columns)[Columns]) {
    tile<T, index_layout<Rows, Columns>> made(index_layout<Rows, Columns>{});
    COMM_DEVICE_UNROLL
    for (int i = 0; i < Rows * Columns; i++) {
        made.layout.rows[i / Columns] = static_cast<int64_t>(rows[i / Columns]);
        made.layout.columns[i % Columns] = static_cast<int64_t>(columns[i % Columns]);
        made.values[i] = values[i / Columns][i % Columns];
    }
    return made;
}

} // namespace communication

#endif
