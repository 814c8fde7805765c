/* Copying a tile from one view to another. Part of <communication/tile.h>. */
#ifndef COMMUNICATION_DETAIL_TILE_COPY_H
#define COMMUNICATION_DETAIL_TILE_COPY_H

#include <communication/detail/tile/registers.h>

namespace communication {
namespace tiling {

struct box {
    plane to;
    plane from;
    uint32_t rows;
    uint32_t columns;

    COMM_DEVICE_INLINE box transposed() const {
        return {to.transposed(), from.transposed(), columns, rows};
    }
};

/* The first `count` words of a column, with `depth` loads in flight. Each address follows from the
 * last only if that was used, or the compiler would keep every multiple of a step in registers. */
template <class Word, int depth>
COMM_DEVICE_INLINE void copy_column(uint64_t to, uint64_t to_step, uint64_t from,
                                    uint64_t from_step, int count) {
    COMM_DEVICE_ROLLED
    for (; count > 0; count -= depth) {
        Word held[depth] = {};
        COMM_DEVICE_UNROLL
        for (int k = 0; k < depth; k++) {
            if (k < count) {
                held[k] = machine::load_data<caching::bypassed>(at<const Word>(from));
                from += from_step;
            }
        }
        COMM_DEVICE_UNROLL
        for (int k = 0; k < depth; k++) {
            if (k < count) {
                machine::store_data<caching::bypassed>(at<Word>(to), held[k]);
                to += to_step;
            }
        }
    }
}

/* Adjacent threads take adjacent columns, and each walks down its own. The block meets after. */
template <class Word, int depth>
COMM_DEVICE_INLINE void sweep(const box &part) {
    const uint32_t threads = machine::block_threads();
    const uint32_t across = part.columns < threads ? part.columns : threads;
    const uint32_t down = threads / across;
    const uint32_t row = machine::thread_in_block() / across;
    const auto count = static_cast<int>(row < down ? (part.rows - row + down - 1) / down : 0);
    COMM_DEVICE_ROLLED
    for (uint32_t column = machine::thread_in_block() - row * across; column < part.columns;
         column += across) {
        copy_column<Word, depth>(part.to.from(row, column).corner, down * part.to.row_step,
                                 part.from.from(row, column).corner, down * part.from.row_step,
                                 count);
    }
    block().meet();
}

/* A transposition goes through shared memory, in square patches. Their rows are one element longer,
 * so that a column lies in different banks. */
COMM_DEVICE_INLINE constexpr uint32_t patch_side(uint32_t size) {
    return size <= 4 ? 64 : 32;
}

COMM_DEVICE_INLINE uint64_t patch_memory() {
    __shared__ uint64_t patch[patch_side(4) * (patch_side(4) + 1) / 2];
    return number_of(patch);
}

/* Cuts a copy into legs that run along the rows of both their ends: itself, or two for each patch.
 * `from` does not run down. Stops at the first leg that gives an error. */
template <class Leg>
COMM_DEVICE_INLINE comm_status_t in_legs(const box &whole, uint32_t size, Leg copy_leg) {
    const bool crosses = whole.to.runs_down(size);
    const uint32_t side = crosses ? patch_side(size) : INT32_MAX;
    const plane along = {patch_memory(), (patch_side(size) + 1) * size, size};
    /* An end that is out of reach must find its own runs dense in the patch. */
    const plane patch = kernel::is_plain(whole.to.corner) ? along : along.transposed();
    comm_status_t status = COMM_OK;
    uint32_t row = 0;
    uint32_t column = 0;
    COMM_DEVICE_ROLLED
    for (bool leaves = false; row < whole.rows && status == COMM_OK; leaves = !leaves) {
        const box leg = {crosses && !leaves ? patch : whole.to.from(row, column),
                         leaves ? patch : whole.from.from(row, column),
                         whole.rows - row < side ? whole.rows - row : side,
                         whole.columns - column < side ? whole.columns - column : side};
        status = copy_leg(leaves ? leg.transposed() : leg);
        if (leaves || !crosses) {
            column = column + side < whole.columns ? column + side : 0;
            row += column == 0 ? side : 0;
        }
    }
    return status;
}

/* Each dense row of a leg is one request. */
COMM_DEVICE_CALL comm_status_t copy_far(box whole, uint32_t size, call_site caller) {
    return in_legs(whole, size, [=](const box &leg) {
        const auto elements = [size](uint64_t step) { return static_cast<ptrdiff_t>(step) / size; };
        const ptrdiff_t to[] = {elements(leg.to.row_step), elements(leg.to.column_step)};
        const ptrdiff_t from[] = {elements(leg.from.row_step), elements(leg.from.column_step)};
        const size_t counts[] = {leg.rows, leg.columns};
        return kernel::strided(caller.file, caller.line, size, at<void>(leg.to.corner),
                               at<const void>(leg.from.corner), to, from, counts, 2, COMM_BY_BLOCK);
    });
}

/* It calls nothing, so it has all of a kernel's registers for loads in flight. */
template <class Word>
COMM_DEVICE_INLINE void copy_near(box whole) {
    const uint64_t offsets = whole.to.corner | whole.from.corner | whole.to.row_step |
                             whole.from.row_step | whole.columns * sizeof(Word);
    if (whole.to.column_step == sizeof(Word) && whole.from.column_step == sizeof(Word) &&
        offsets % sizeof(pair) == 0) {
        whole.to.column_step = whole.from.column_step = sizeof(pair);
        whole.columns /= uint32_t{sizeof(pair) / sizeof(Word)};
        sweep<pair, kernel::pairs_in_flight>(whole);
        return;
    }
    in_legs(whole, sizeof(Word), [](const box &leg) {
        sweep<Word, sizeof(Word) <= 4 ? 16 : 8>(leg);
        return COMM_OK;
    });
}

/* The part of a tile that lies in both views, along one axis. Tiles start at multiples of their
 * size, so only the offset can cut off a beginning. */
COMM_DEVICE_INLINE window<uint32_t> overlap_of(int64_t start, int size, int64_t offset,
                                               int64_t dst_length, int64_t src_length) {
    const window<uint32_t> read =
        start >= 0 ? window_of<uint32_t>(start, size, src_length) : window<uint32_t>{};
    return window_of<uint32_t>(advance(start, offset), read.length, dst_length);
}

/* A few elements of a tile for each thread, from the one numbered `first` on. */
template <int Height, int Width>
struct strip_layout {
    static constexpr int height = Height;
    static constexpr int width = Width;
    static constexpr int threads = 0;
    static constexpr int run = 1;
    static constexpr int count = 8;

    uint32_t first;

    COMM_DEVICE_INLINE int row(int value) const {
        return static_cast<int>(number_of_value(value) / Width);
    }

    COMM_DEVICE_INLINE int column(int value) const {
        return static_cast<int>(number_of_value(value) % Width);
    }

    COMM_DEVICE_INLINE uint32_t number_of_value(int value) const {
        return first + static_cast<uint32_t>(value) * machine::block_threads() +
               machine::thread_in_block();
    }
};

} // namespace tiling

/* Copies the elements of a tile that lie in `src` and land in `dst`. They are there on return. The
 * two ends must share no element. A block of any size will do. */
template <class T, class U, int Height, int Width>
COMM_DEVICE_INLINE comm_status_t copy_tile(const tensor_view<T> &dst, const tensor_view<U> &src,
                                           tile_view<Height, Width> place, tile_offset offset = {},
                                           no_mask = {}, call_site caller = call_site::here()) {
    static_assert(std::is_same_v<T, std::remove_const_t<U>>, "both ends must have one type");
    machine::pair found = {0, 0};
    if (tiling::block().leads()) {
        found.low = tiling::survey(dst, true, caller);
        found.high = tiling::status_of(found.low) == COMM_OK ? tiling::survey(src, false, caller)
                                                             : found.low;
    }
    found = tiling::block().share(found);
    const auto rows = tiling::overlap_of(place.row(0), Height, offset.rows, dst.rows, src.rows);
    const auto columns =
        tiling::overlap_of(place.column(0), Width, offset.columns, dst.columns, src.columns);
    if (tiling::status_of(found.high) != COMM_OK || rows.length == 0 || columns.length == 0) {
        return tiling::status_of(found.high);
    }
    const uint64_t row = static_cast<uint64_t>(place.row(0)) + rows.first;
    const uint64_t column = static_cast<uint64_t>(place.column(0)) + columns.first;
    tiling::box part = {tiling::plane_of(dst, found.low)
                            .from(row + static_cast<uint64_t>(offset.rows),
                                  column + static_cast<uint64_t>(offset.columns)),
                        tiling::plane_of(src, found.high).from(row, column), rows.length,
                        columns.length};
    part = part.from.runs_down(sizeof(T)) ? part.transposed() : part;
    if (found.low == tiling::out_of_reach || found.high == tiling::out_of_reach) {
        return tiling::copy_far(part, sizeof(T), caller);
    }
    tiling::copy_near<tiling::word_t<sizeof(T)>>(part);
    return COMM_OK;
}

/* Likewise for the elements within a mask. They go through registers, one at a time. */
template <class T, class U, int Height, int Width, class Mask>
COMM_DEVICE_INLINE comm_status_t copy_tile(const tensor_view<T> &dst, const tensor_view<U> &src,
                                           tile_view<Height, Width> place, tile_offset offset,
                                           Mask mask, call_site caller = call_site::here()) {
    static_assert(std::is_same_v<T, std::remove_const_t<U>>, "both ends must have one type");
    using layout = tiling::strip_layout<Height, Width>;
    const auto wanted = [&](int64_t row, int64_t column) {
        return src.contains(row, column) &&
               dst.contains(tiling::advance(row, offset.rows),
                            tiling::advance(column, offset.columns)) &&
               mask(row, column);
    };
    tiling::dispatch sent = {COMM_OK, false};
    COMM_DEVICE_ROLLED
    for (uint32_t first = 0; first < Height * Width && sent.status == COMM_OK;
         first += layout::count * machine::block_threads()) {
        tile<T, layout> strip(place, {first});
        sent.status = load_tile(strip, src, {}, wanted, caller);
        if (sent.status == COMM_OK) {
            sent.include(tiling::start_store(dst, strip, offset, wanted, caller));
        }
    }
    return tiling::complete(sent);
}

} // namespace communication

#endif
