/* Collectives on a tile. Part of <communication/tile.h>.
 *
 * On each member of the workspace's team, the block that has the order's number makes the call,
 * with a tile of the same place, type and layout. Each writes only its own `dst`, which holds its
 * result on return. If one member's call is refused, or the calls differ, all get an error and
 * write nothing, and the workspace is still good. It is not once a member has left a call out. */
#ifndef COMMUNICATION_DETAIL_TILE_COLLECTIVES_H
#define COMMUNICATION_DETAIL_TILE_COLLECTIVES_H

#include <communication/detail/tile/plans.h>

namespace communication {

namespace tiling {

template <class T>
struct summed {
    static_assert(is_summable<sum_t<T>>,
                  "a sum needs floats, doubles, halves, bfloat16s or 32- or 64-bit integers");
    using type = sum_t<T>;
};

template <class T>
using summed_t = typename summed<T>::type;

template <class Layout>
COMM_DEVICE_INLINE uint32_t threads_of() {
    return Layout::threads != 0 ? Layout::threads : machine::block_threads();
}

/* Values travel by thread and register, so that every access is wide and coalesced in any layout.
 */
template <class Sent, class Layout>
COMM_DEVICE_INLINE uint64_t position_of(uint64_t slot, int value) {
    return slot + machine::thread_in_block() * per_access<Sent, Layout::count> * sizeof(Sent) +
           static_cast<uint64_t>(value) * threads_of<Layout>() * sizeof(Sent);
}

template <class Sent, class T, class Layout>
COMM_DEVICE_INLINE void unpack(tile<T, Layout> &part, uint64_t slot) {
    constexpr int together = per_access<Sent, Layout::count>;
    COMM_DEVICE_UNROLL
    for (int i = 0; i < Layout::count; i += together) {
        read_elements<Sent, together>(&part.values[i], position_of<Sent, Layout>(slot, i));
    }
}

/* The tile's first index along an axis, and the one after its last. The block meets. */
template <class T, class Layout>
COMM_DEVICE_INLINE pair span_of(const tile<T, Layout> &part, const wish &wanted) {
    const bool by_rows = wanted.axis == split_by::rows;
    if (Layout::height != 0 || !wanted.scatters()) {
        const int64_t first = by_rows ? part.first_row : part.first_column;
        block().meet();
        return {static_cast<uint64_t>(first),
                static_cast<uint64_t>(advance(first, by_rows ? Layout::height : Layout::width))};
    }
    pair span = {UINT64_MAX, 0};
    COMM_DEVICE_UNROLL
    for (int i = 0; i < Layout::count; i++) {
        const auto index = static_cast<uint64_t>(by_rows ? part.row(i) : part.column(i));
        span.low = part.holds(i) && index < span.low ? index : span.low;
        span.high = part.holds(i) && index >= span.high ? index + 1 : span.high;
    }
    return {~block().largest(~span.low), block().largest(span.high)};
}

/* The leader's. Its first and last indices stand for those of all threads. */
template <class Layout>
COMM_DEVICE_INLINE uint64_t label_of_layout(const Layout &layout) {
    constexpr int last = Layout::count - 1;
    return label_of(Layout::height, Layout::width, Layout::run, Layout::count, layout.row(0),
                    layout.column(0), layout.row(last), layout.column(last));
}

/* All of a collective but its stores. The block's plan then says what has come. */
template <class Sent, class U, class T, class Layout>
COMM_DEVICE_INLINE comm_status_t exchange(const tensor_view<U> &dst, const tile<T, Layout> &src,
                                          const tile_order &order, wish wanted, call_site caller) {
    constexpr int together = per_access<Sent, Layout::count>;
    const pair span = span_of(src, wanted);
    pair opening = {0, 0};
    if (block().leads()) {
        opening = draw_up({wanted,
                           order.workspace(),
                           order.number(),
                           order.count(),
                           {reinterpret_cast<char *>(dst.data), dst.rows, dst.columns,
                            dst.row_stride, dst.column_stride},
                           sizeof(U),
                           Layout::threads,
                           uint64_t{threads_of<Layout>()} * Layout::count * sizeof(Sent),
                           type_code<Sent>,
                           label_of_layout(src.layout),
                           {src.first_row, src.first_column},
                           span,
                           caller});
    }
    opening = block().share(opening);
    const round &now = own_plan().now;
    if (opening.low != 0) {
        return opening.high != 0 ? abandon(now, status_of(opening.low)) : status_of(opening.low);
    }
    const uint64_t outbox = now.own(now.outbox);
    COMM_DEVICE_UNROLL
    for (int i = 0; i < Layout::count; i += together) {
        write_elements<Sent, together>(position_of<Sent, Layout>(outbox, i), &src.values[i]);
    }
    return carry_out();
}

/* Stores the sums, or a member's tile in that member's share. Inlined into a loop, it would have
 * the addresses of all its values kept in registers. */
template <class Sent, class U, class Layout>
COMM_DEVICE_CALL dispatch store_result(tensor_view<U> dst, Layout layout, int member) {
    const plan &made = own_plan();
    if (!made.wanted.sums()) {
        const bool by_rows = made.wanted.axis == split_by::rows;
        dst = dst.from(by_rows ? made.share * member : 0, by_rows ? 0 : made.share * member);
        dst.rows = by_rows ? made.share : dst.rows;
        dst.columns = by_rows ? dst.columns : made.share;
    }
    tile<Sent, Layout> part(layout);
    unpack<Sent>(part, made.wanted.sums() ? made.sums
                                          : dealt_by(made.now, static_cast<uint64_t>(member)));
    return start_store(dst, part, {made.corner_row, made.corner_column}, no_mask{},
                       made.now.caller);
}

template <class Sent, class U, class T, class Layout>
COMM_DEVICE_INLINE comm_status_t collective(const tensor_view<U> &dst, const tile<T, Layout> &src,
                                            const tile_order &order, wish wanted,
                                            call_site caller) {
    dispatch sent = {exchange<Sent>(dst, src, order, wanted, caller), false};
    const int results = sent.status != COMM_OK || !own_plan().receives() ? 0
                        : wanted.sums()                                  ? 1
                                                                         : order.workspace().size;
    COMM_DEVICE_ROLLED
    for (int member = 0; member < results && sent.status == COMM_OK; member++) {
        sent.include(store_result<Sent>(dst, src.layout, member));
    }
    return complete(sent);
}

} // namespace tiling

/* Replaces the tile's values with their sums over the team. Halves and bfloat16s are sent and
 * summed as floats, and rounded once. */
template <class T, class Layout>
COMM_DEVICE_INLINE comm_status_t
all_reduce_tile(tile<T, Layout> &values, const tile_order &order,
                all_reduce_variant variant = all_reduce_variant::automatic,
                call_site caller = call_site::here()) {
    const comm_status_t status = tiling::exchange<tiling::summed_t<T>>(
        tensor_view<T>{}, values, order,
        {tiling::call::all_reduce_in_place, static_cast<int>(variant), split_by::rows}, caller);
    if (status == COMM_OK) {
        tiling::unpack<tiling::summed_t<T>>(values, tiling::own_plan().sums);
    }
    tiling::block().meet();
    return status;
}

/* Likewise, but the sums go to `dst`. */
template <class U, class T, class Layout>
COMM_DEVICE_INLINE comm_status_t
all_reduce_tile(const tensor_view<U> &dst, const tile<T, Layout> &src, const tile_order &order,
                all_reduce_variant variant = all_reduce_variant::automatic,
                call_site caller = call_site::here()) {
    return tiling::collective<tiling::summed_t<T>>(
        dst, src, order, {tiling::call::all_reduce, static_cast<int>(variant), split_by::rows},
        caller);
}

/* `src` is a tile of this member's share. Each member's lands in its share of every `dst`. */
template <class U, class T, class Layout>
COMM_DEVICE_INLINE comm_status_t all_gather_tile(const tensor_view<U> &dst,
                                                 const tile<T, Layout> &src,
                                                 const tile_order &order,
                                                 split_by axis = split_by::rows,
                                                 call_site caller = call_site::here()) {
    return tiling::collective<T>(dst, src, order, {tiling::call::all_gather, 0, axis}, caller);
}

/* Likewise, but only in the `dst` of the member of rank `root`. The others' is not looked at. */
template <class U, class T, class Layout>
COMM_DEVICE_INLINE comm_status_t gather_tile(const tensor_view<U> &dst, const tile<T, Layout> &src,
                                             const tile_order &order, int root,
                                             split_by axis = split_by::rows,
                                             call_site caller = call_site::here()) {
    return tiling::collective<T>(dst, src, order, {tiling::call::gather, root, axis}, caller);
}

/* `src` is a tile of a tensor shaped like `dst`. What member m has in share n lands in share m of
 * member n. A tile may span several shares. */
template <class U, class T, class Layout>
COMM_DEVICE_INLINE comm_status_t all_to_all_tile(const tensor_view<U> &dst,
                                                 const tile<T, Layout> &src,
                                                 const tile_order &order,
                                                 split_by axis = split_by::rows,
                                                 call_site caller = call_site::here()) {
    return tiling::collective<T>(dst, src, order, {tiling::call::all_to_all, 0, axis}, caller);
}

/* `src` is a tile of a tensor that has a share shaped like `dst` for each member. Each gets the
 * sums over the team of its share, added in the order of ranks. A tile may span several shares. */
template <class U, class T, class Layout>
COMM_DEVICE_INLINE comm_status_t reduce_scatter_tile(const tensor_view<U> &dst,
                                                     const tile<T, Layout> &src,
                                                     const tile_order &order,
                                                     split_by axis = split_by::rows,
                                                     call_site caller = call_site::here()) {
    return tiling::collective<tiling::summed_t<T>>(dst, src, order,
                                                   {tiling::call::reduce_scatter, 0, axis}, caller);
}

} // namespace communication

#endif
