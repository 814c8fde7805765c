/* Checking a view and finding its memory, once for each tile. Not for direct use. */
#ifndef COMMUNICATION_DETAIL_TILE_SURVEY_H
#define COMMUNICATION_DETAIL_TILE_SURVEY_H

#include <communication/detail/tile/elements.h>
#include <communication/detail/tile/views.h>

namespace communication {
namespace tiling {

using kernel::out_of_reach;

COMM_DEVICE_INLINE kernel::crew block() {
    return kernel::crew(COMM_BY_BLOCK);
}

/* One thread's. Has the host print the problem and keep it for its fence. */
COMM_DEVICE_CALL comm_status_t report(communication_problem problem, uint64_t a, uint64_t b,
                                      call_site caller) {
    return kernel::state() == nullptr
               ? COMM_ERR_STATE
               : kernel::refuse({problem, a, b}, kernel::site_of(caller.file, caller.line));
}

COMM_DEVICE_INLINE comm_status_t refuse(communication_problem problem, uint64_t a, uint64_t b,
                                        call_site caller) {
    return block().share(block().leads() ? report(problem, a, b, caller) : COMM_OK);
}

/* A finding is a negated error, `out_of_reach`, or where this GPU reaches a view's first element.
 */
COMM_DEVICE_INLINE uint64_t finding_of(comm_status_t error) {
    return static_cast<uint64_t>(-error);
}

COMM_DEVICE_INLINE comm_status_t status_of(uint64_t finding) {
    return finding < out_of_reach ? -static_cast<comm_status_t>(finding) : COMM_OK;
}

COMM_DEVICE_CALL uint64_t survey_slowly(uint64_t origin, int64_t rows, int64_t columns,
                                        int64_t row_stride, int64_t column_stride, uint32_t size,
                                        bool is_written, call_site caller) {
    if (kernel::state() == nullptr) {
        return finding_of(COMM_ERR_STATE);
    }
    const uint64_t vetted = kernel::vet(origin);
    if (kernel::is_objection(vetted)) {
        return finding_of(report(kernel::problem_in(vetted), origin, size, caller));
    }
    if (origin % size != 0) {
        return finding_of(report(COMM_DETAIL_PROBLEM_MISALIGNED, origin, size, caller));
    }
    if ((rows == 0 || columns == 0) && (rows | columns) >= 0) {
        return kernel::nothing_to_copy;
    }
    volatile kernel::extent whole;
    kernel::begin_at(whole, at<const void>(origin), size);
    COMM_DEVICE_ROLLED
    for (uint32_t axis = 0; axis < 2; axis++) {
        const auto length = static_cast<uint64_t>(axis == 0 ? rows : columns);
        const int64_t stride = axis == 0 ? row_stride : column_stride;
        if (length >> 63 != 0 || (length > 0 && !kernel::extend(whole, stride, length, size))) {
            return finding_of(report(COMM_DETAIL_PROBLEM_OVERFLOW, length, size, caller));
        }
        if (is_written && stride == 0 && length > 1) {
            return finding_of(report(COMM_DETAIL_PROBLEM_REPEATED_DST, axis, length, caller));
        }
    }
    const uint64_t reached = kernel::reach_extent(block(), whole);
    if (kernel::is_objection(reached)) {
        return finding_of(report(kernel::problem_in(reached), origin, whole.bytes, caller));
    }
    if (reached != out_of_reach) {
        return reached;
    }
    /* Only the owner knows its bounds, and must be asked before the first element is sent. */
    const uint64_t header = COMM_DETAIL_CHECK | kernel::site_of(caller.file, caller.line).line;
    const comm_status_t status =
        kernel::request(header, origin - whole.below, whole.bytes, caller.file).status;
    return status == COMM_OK ? out_of_reach : finding_of(status);
}

/* For a block's leader alone, since the tables can change meanwhile. It reports what it refuses. */
template <class T>
COMM_DEVICE_INLINE uint64_t survey(const tensor_view<T> &view, bool is_written, call_site caller) {
    static_assert(is_element<T>, "an element has 1, 2, 4 or 8 bytes");
    const uint64_t origin = number_of(view.data);
    const auto last_row = static_cast<uint64_t>(view.rows) - 1;
    const auto last_column = static_cast<uint64_t>(view.columns) - 1;
    const auto row_stride = static_cast<uint64_t>(view.row_stride);
    const auto column_stride = static_cast<uint64_t>(view.column_stride);
    /* Positive numbers that are too small to overflow. */
    const bool is_usual =
        (last_row | last_column | (row_stride - 1) | (column_stride - 1)) >> 28 == 0;
    const uint64_t bytes = (last_row * row_stride + last_column * column_stride + 1) * sizeof(T);
    const uint64_t quick = is_usual && origin % sizeof(T) == 0 && kernel::state() != nullptr
                               ? kernel::reach_quickly_for(block(), origin, bytes)
                               : 0;
    return quick != 0 ? quick
                      : survey_slowly(origin, view.rows, view.columns, view.row_stride,
                                      view.column_stride, sizeof(T), is_written, caller);
}

/* Whether the block has the threads that a layout is for. For the leader too. */
COMM_DEVICE_INLINE comm_status_t check_threads(uint32_t wanted, call_site caller) {
    return wanted == 0 || machine::block_threads() == wanted
               ? COMM_OK
               : report(COMM_DETAIL_PROBLEM_TILE_THREADS, machine::block_threads(), wanted, caller);
}

struct sighting {
    uint64_t finding;
    /* In bytes. It comes from the leader too, so that the compiler cannot work out the address of
     * each of a thread's values ahead of the caller's loop, and run out of registers. */
    uint64_t row_step;

    COMM_DEVICE_INLINE comm_status_t status() const {
        return status_of(finding);
    }
};

/* The block meets, and learns of a view that a tile of this layout goes to or from. */
template <class Layout, class T>
COMM_DEVICE_INLINE sighting survey_together(const tensor_view<T> &view, bool is_written,
                                            call_site caller) {
    pair found = {0, 0};
    if (block().leads()) {
        const comm_status_t status = check_threads(Layout::threads, caller);
        found.low = status != COMM_OK ? finding_of(status) : survey(view, is_written, caller);
        found.high = static_cast<uint64_t>(view.row_stride) * sizeof(T);
    }
    found = block().share(found);
    return {found.low, found.high};
}

/* A view's memory. Its steps are in bytes, and wrap if they are negative. */
struct plane {
    uint64_t corner;
    uint64_t row_step;
    uint64_t column_step;

    COMM_DEVICE_INLINE plane from(uint64_t row, uint64_t column) const {
        return {corner + row * row_step + column * column_step, row_step, column_step};
    }

    COMM_DEVICE_INLINE plane transposed() const {
        return {corner, column_step, row_step};
    }

    /* Whether its columns are dense, and its rows are not. */
    COMM_DEVICE_INLINE bool runs_down(uint64_t size) const {
        return row_step == size && column_step != size;
    }
};

/* It is global if the view is out of reach, and otherwise plain. */
template <class T>
COMM_DEVICE_INLINE plane plane_of(const tensor_view<T> &view, uint64_t finding) {
    return {finding == out_of_reach ? number_of(view.data) : finding,
            static_cast<uint64_t>(view.row_stride) * sizeof(T),
            static_cast<uint64_t>(view.column_stride) * sizeof(T)};
}

/* Along one axis, the indices of a tile that lie within a view. */
template <class Index>
struct window {
    Index first;
    Index length;

    COMM_DEVICE_INLINE bool has(Index index) const {
        return index - first < length;
    }
};

/* For a tile of `size` whose index 0 is at `start` in a view of `length`. */
template <class Index>
COMM_DEVICE_INLINE window<Index> window_of(int64_t start, int64_t size, int64_t length) {
    if (start <= -size || start >= length) {
        return {0, 0};
    }
    const int64_t first = start < 0 ? -start : 0;
    const int64_t room = length - (start + first);
    return {static_cast<Index>(first),
            static_cast<Index>(room < size - first ? room : size - first)};
}

} // namespace tiling
} // namespace communication

#endif
