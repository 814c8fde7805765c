/* Moving a tile between registers and a view. Part of <communication/tile.h>. */
#ifndef COMMUNICATION_DETAIL_TILE_REGISTERS_H
#define COMMUNICATION_DETAIL_TILE_REGISTERS_H

#include <communication/detail/tile/survey.h>
#include <communication/detail/tile/tiles.h>

namespace communication {
namespace tiling {

/* Where the values of a thread lie in a view. */
template <class Layout, class Mask>
struct placement {
    using index = std::conditional_t<Layout::height != 0, uint32_t, uint64_t>;

    /* From the tile's corner, which may be outside the view. */
    plane memory;
    window<index> rows;
    window<index> columns;
    Layout layout;
    Mask mask;
    int64_t first_row;
    int64_t first_column;

    COMM_DEVICE_INLINE index row(int value) const {
        return static_cast<index>(layout.row(value));
    }

    COMM_DEVICE_INLINE index column(int value) const {
        return static_cast<index>(layout.column(value));
    }

    COMM_DEVICE_INLINE bool takes(int value) const {
        return rows.has(row(value)) && columns.has(column(value)) &&
               mask(advance(first_row, layout.row(value)),
                    advance(first_column, layout.column(value)));
    }

    COMM_DEVICE_INLINE uint64_t address(int value) const {
        return memory.from(row(value), column(value)).corner;
    }

    /* Whether each `together` values of a run are one aligned word, which is taken whole or not. */
    COMM_DEVICE_INLINE bool is_regular(uint32_t together, uint32_t size) const {
        return together > 1 && std::is_same_v<Mask, no_mask> && memory.column_step == size &&
               (memory.corner | memory.row_step) % (together * size) == 0 &&
               (columns.first | columns.length) % together == 0;
    }

    COMM_DEVICE_INLINE uint64_t regular_address(int value, uint32_t size) const {
        return memory.corner + row(value) * memory.row_step + column(value) * size;
    }
};

template <class U, class T, class Layout, class Mask>
COMM_DEVICE_INLINE placement<Layout, Mask> place(const tensor_view<U> &view, sighting found,
                                                 const tile<T, Layout> &part, tile_offset offset,
                                                 const Mask &mask) {
    using index = typename placement<Layout, Mask>::index;
    const int64_t row = advance(part.first_row, offset.rows);
    const int64_t column = advance(part.first_column, offset.columns);
    plane memory = plane_of(view, found.finding);
    memory.row_step = found.row_step;
    return {memory.from(static_cast<uint64_t>(row), static_cast<uint64_t>(column)),
            window_of<index>(row, Layout::height != 0 ? Layout::height : INT64_MAX, view.rows),
            window_of<index>(column, Layout::width != 0 ? Layout::width : INT64_MAX, view.columns),
            part.layout,
            mask,
            part.first_row,
            part.first_column};
}

/* ---- Through the proxy ---- */

COMM_DEVICE_CALL comm_status_t copy_run(uint64_t dst, uint64_t src, uint64_t bytes,
                                        comm_flags_t flags, call_site caller) {
    const kernel::site site = kernel::site_of(caller.file, caller.line);
    return kernel::is_word(bytes) && kernel::crew(flags).is_alone()
               ? kernel::copy_word_slowly(dst, src, static_cast<uint32_t>(bytes), flags, site)
               : kernel::copy_range(dst, src, bytes, 1, flags, site);
}

COMM_DEVICE_CALL comm_status_t add_word(uint64_t target, comm_type_t type, uint64_t bits,
                                        call_site caller) {
    return kernel::atomic(COMM_ATOMIC_ADD, type, at<const void>(target), bits, 0, nullptr,
                          COMM_UNORDERED, caller.file, caller.line);
}

/* Gives the block one status from those of its threads, and releases what they wrote. */
COMM_DEVICE_CALL comm_status_t conclude(comm_status_t own) {
    machine::release<scope::system>();
    return status_of(block().largest(finding_of(own)));
}

COMM_DEVICE_CALL comm_status_t fence_together() {
    return block().share(block().leads() ? kernel::fence() : COMM_OK);
}

/* Of a block's stores: their own status, and whether a fence must still complete them. */
struct dispatch {
    comm_status_t status;
    bool is_pending;

    COMM_DEVICE_INLINE void include(dispatch next) {
        status = next.status;
        is_pending = is_pending || next.is_pending;
    }
};

/* The last step of a call, since a fence also returns the failures of others. */
COMM_DEVICE_INLINE comm_status_t complete(dispatch sent) {
    const comm_status_t fenced = sent.is_pending ? fence_together() : COMM_OK;
    return sent.status != COMM_OK ? sent.status : fenced;
}

/* One copy for each stretch of a thread's values that lie side by side. They are in `spare`, since
 * an index that is not constant would move the tile out of its registers. */
template <class Layout, class Mask>
COMM_DEVICE_CALL comm_status_t copy_runs(placement<Layout, Mask> where, void *spare, uint32_t size,
                                         bool stores, call_site caller) {
    comm_status_t status = COMM_OK;
    COMM_DEVICE_ROLLED
    for (int value = 0; value < Layout::count && status == COMM_OK;) {
        const uint64_t far = where.address(value);
        const uint64_t near = number_of(spare) + static_cast<uint64_t>(value) * size;
        uint64_t bytes = 0;
        COMM_DEVICE_ROLLED
        for (; value < Layout::count && where.takes(value) && where.address(value) == far + bytes;
             value++) {
            bytes += size;
        }
        if (bytes == 0) {
            value++;
        } else {
            status = copy_run(stores ? far : near, stores ? near : far, bytes,
                              stores ? COMM_UNORDERED : 0, caller);
        }
    }
    return conclude(status);
}

template <class U, class Layout, class Mask>
COMM_DEVICE_CALL comm_status_t add_each(placement<Layout, Mask> where, const U *spare,
                                        call_site caller) {
    comm_status_t status = COMM_OK;
    COMM_DEVICE_ROLLED
    for (int value = 0; value < Layout::count && status == COMM_OK; value++) {
        if (where.takes(value)) {
            status = add_word(where.address(value), type_code<U>, detail::bits_of<U>(spare[value]),
                              caller);
        }
    }
    return complete({conclude(status), true});
}

template <class U, class T, int count>
COMM_DEVICE_INLINE void convert_all(U (&to)[count], const T (&from)[count]) {
    COMM_DEVICE_UNROLL
    for (int i = 0; i < count; i++) {
        to[i] = convert<U>(from[i]);
    }
}

/* All of store_tile but its fence. */
template <class U, class T, class Layout, class Mask>
COMM_DEVICE_INLINE dispatch start_store(const tensor_view<U> &dst, const tile<T, Layout> &src,
                                        tile_offset offset, const Mask &mask, call_site caller) {
    static_assert(!std::is_const_v<U>, "the destination is const");
    constexpr int together = per_access<U, Layout::run>;
    const sighting found = survey_together<Layout>(dst, true, caller);
    if (found.status() != COMM_OK) {
        return {found.status(), false};
    }
    const auto where = place(dst, found, src, offset, mask);
    if (found.finding == out_of_reach) {
        U spare[Layout::count];
        convert_all(spare, src.values);
        return {copy_runs(where, spare, sizeof(U), true, caller), true};
    }
    if (where.is_regular(together, sizeof(U))) {
        COMM_DEVICE_UNROLL
        for (int i = 0; i < Layout::count; i += together) {
            if (where.takes(i)) {
                write_elements<U, together>(where.regular_address(i, sizeof(U)), &src.values[i]);
            }
        }
    } else {
        COMM_DEVICE_UNROLL
        for (int i = 0; i < Layout::count; i++) {
            if (where.takes(i)) {
                write_elements<U, 1>(where.address(i), &src.values[i]);
            }
        }
    }
    block().meet();
    return {COMM_OK, false};
}

/* Keeps an argument out of the deduction of T. */
template <class T>
using given_t = std::enable_if_t<true, T>;

} // namespace tiling

/* Reads a tile, converting its elements. Those outside `src` or the mask become `fill`. After an
 * error the tile is as it was. */
template <class T, class Layout, class U, class Mask = no_mask>
COMM_DEVICE_INLINE comm_status_t load_tile(tile<T, Layout> &dst, const tensor_view<U> &src,
                                           tiling::given_t<T> fill = {}, Mask mask = {},
                                           call_site caller = call_site::here()) {
    using stored = std::remove_cv_t<U>;
    constexpr int together = tiling::per_access<stored, Layout::run>;
    const tiling::sighting found = tiling::survey_together<Layout>(src, false, caller);
    if (found.status() != COMM_OK) {
        return found.status();
    }
    const auto where = tiling::place(src, found, dst, {}, mask);
    if (found.finding == tiling::out_of_reach) {
        stored spare[Layout::count];
        const comm_status_t status = tiling::copy_runs(where, spare, sizeof(U), false, caller);
        if (status == COMM_OK) {
            COMM_DEVICE_UNROLL
            for (int i = 0; i < Layout::count; i++) {
                dst.values[i] = where.takes(i) ? tiling::convert<T>(spare[i]) : fill;
            }
        }
        return status;
    }
    COMM_DEVICE_UNROLL
    for (T &value : dst.values) {
        value = fill;
    }
    if (where.is_regular(together, sizeof(U))) {
        COMM_DEVICE_UNROLL
        for (int i = 0; i < Layout::count; i += together) {
            if (where.takes(i)) {
                tiling::read_elements<stored, together>(&dst.values[i],
                                                        where.regular_address(i, sizeof(U)));
            }
        }
    } else {
        COMM_DEVICE_UNROLL
        for (int i = 0; i < Layout::count; i++) {
            if (where.takes(i)) {
                tiling::read_elements<stored, 1>(&dst.values[i], where.address(i));
            }
        }
    }
    tiling::block().meet();
    return COMM_OK;
}

/* Writes the elements that land within `dst` and the mask, converting them. They are there on
 * return. Where the GPU does not reach `dst`, that takes a comm_fence, whose result is returned. */
template <class U, class T, class Layout, class Mask = no_mask>
COMM_DEVICE_INLINE comm_status_t store_tile(const tensor_view<U> &dst, const tile<T, Layout> &src,
                                            tile_offset offset = {}, Mask mask = {},
                                            call_site caller = call_site::here()) {
    return tiling::complete(tiling::start_store(dst, src, offset, mask, caller));
}

/* Like store_tile, but each element is a relaxed comm_atomic_add, and a comm_fence always follows.
 */
template <class U, class T, class Layout, class Mask = no_mask>
COMM_DEVICE_INLINE comm_status_t atomic_add_tile(const tensor_view<U> &dst,
                                                 const tile<T, Layout> &src,
                                                 tile_offset offset = {}, Mask mask = {},
                                                 call_site caller = call_site::here()) {
    static_assert(!std::is_const_v<U> && tiling::is_summable<U>,
                  "the destination must hold 32- or 64-bit integers, floats or doubles");
    const tiling::sighting found = tiling::survey_together<Layout>(dst, true, caller);
    if (found.status() != COMM_OK) {
        return found.status();
    }
    U spare[Layout::count];
    tiling::convert_all(spare, src.values);
    /* Whether this GPU's own atomics will do depends on more than its reach. */
    const tiling::sighting as_named = {tiling::out_of_reach, found.row_step};
    return tiling::add_each(tiling::place(dst, as_named, src, offset, mask), spare, caller);
}

} // namespace communication

#endif
