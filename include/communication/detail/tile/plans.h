/* What a collective does that depends on neither its types nor its layout, so that a kernel has it
 * once. Not for direct use, but for split_by. */
#ifndef COMMUNICATION_DETAIL_TILE_PLANS_H
#define COMMUNICATION_DETAIL_TILE_PLANS_H

#include <communication/detail/tile/sums.h>

namespace communication {

/* Which indices of a tensor are cut into equal shares, one for each member in the order of ranks.
 */
enum class split_by {
    rows,
    columns
};

namespace tiling {

enum class call {
    all_gather,
    gather,
    all_to_all,
    reduce_scatter,
    all_reduce,
    all_reduce_in_place
};

struct wish {
    call kind;
    /* The variant, or the root. */
    int choice;
    split_by axis;

    COMM_DEVICE_INLINE bool sums() const {
        return kind >= call::reduce_scatter;
    }

    COMM_DEVICE_INLINE bool scatters() const {
        return kind == call::all_to_all || kind == call::reduce_scatter;
    }
};

/* One member's call. */
struct arguments {
    wish wanted;
    tile_workspace space;
    int64_t tile_number;
    int64_t tile_count;
    /* Its strides count elements of `dst_size`. */
    tensor_view<char> dst;
    uint32_t dst_size;
    /* Of the tile. */
    uint32_t threads;
    uint64_t bytes;
    comm_type_t type;
    uint64_t layout_label;
    tile_offset corner;
    pair span;
    call_site caller;
};

/* A block's, in shared memory. Its leader writes it between two meetings. */
struct plan {
    round now;
    wish wanted;
    /* The members from `low` up to `high` get a result. */
    pair receivers;
    int64_t share;
    /* Where the tile lands in `dst`, or in a share of it. */
    int64_t corner_row;
    int64_t corner_column;
    /* The address at which they end. */
    uint64_t sums;

    COMM_DEVICE_INLINE bool receives() const {
        return now.rank >= receivers.low && now.rank < receivers.high;
    }
};

COMM_DEVICE_INLINE plan &own_plan() {
    __shared__ plan made;
    return made;
}

COMM_DEVICE_INLINE int64_t length_of_dst(const arguments &given) {
    return given.wanted.axis == split_by::rows ? given.dst.rows : given.dst.columns;
}

/* Reports the first that is wrong. */
COMM_DEVICE_INLINE comm_status_t check_arguments(const arguments &given) {
    const call kind = given.wanted.kind;
    const int members = given.space.size;
    const int choice = given.wanted.choice;
    const tensor_view<char> &dst = given.dst;
    const bool has_dst =
        kind == call::gather ? given.space.rank == choice : kind != call::all_reduce_in_place;
    comm_status_t status = check_threads(given.threads, given.caller);
    if (status == COMM_OK && has_dst) {
        status = status_of(survey_slowly(number_of(dst.data), dst.rows, dst.columns, dst.row_stride,
                                         dst.column_stride, given.dst_size, true, given.caller));
    }
    const auto refused = [&](communication_problem problem, int64_t a, int64_t b) {
        return report(problem, static_cast<uint64_t>(a), static_cast<uint64_t>(b), given.caller);
    };
    if (status != COMM_OK) {
        return status;
    }
    if (given.bytes > given.space.tile_bytes) {
        return report(COMM_DETAIL_PROBLEM_TILE_TOO_LARGE, given.bytes, given.space.tile_bytes,
                      given.caller);
    }
    if (kind >= call::all_reduce &&
        !is_below(choice, static_cast<int>(all_reduce_variant::spinlock) + 1)) {
        return refused(COMM_DETAIL_PROBLEM_TILE_VARIANT, choice, 0);
    }
    if (kind == call::gather && !is_below(choice, members)) {
        return refused(COMM_DETAIL_PROBLEM_TILE_ROOT, choice, members);
    }
    if (has_dst && !given.wanted.sums() && length_of_dst(given) % members != 0) {
        return refused(COMM_DETAIL_PROBLEM_TILE_SHARES, length_of_dst(given), members);
    }
    return COMM_OK;
}

/* Who gets what, for arguments that are right. */
COMM_DEVICE_INLINE void assign(plan &made, const arguments &given) {
    const wish &wanted = given.wanted;
    const bool by_rows = wanted.axis == split_by::rows;
    made.wanted = wanted;
    made.share = wanted.kind >= call::all_reduce
                     ? 0
                     : length_of_dst(given) / (wanted.sums() ? 1 : given.space.size);
    made.receivers = {0, made.now.members};
    if (wanted.kind >= call::all_reduce) {
        const all_reduce_variant variant =
            choose(static_cast<all_reduce_variant>(wanted.choice), given.space.size, given.bytes);
        made.wanted.choice = static_cast<int>(variant);
        made.sums = made.now.own(place_of_sums(made.now, variant));
    } else if (wanted.kind == call::gather) {
        made.receivers = {static_cast<uint64_t>(wanted.choice),
                          static_cast<uint64_t>(wanted.choice) + 1};
    } else if (wanted.scatters()) {
        const auto share = static_cast<uint64_t>(made.share);
        made.receivers = share != 0 && given.span.low < given.span.high
                             ? pair{given.span.low / share, (given.span.high - 1) / share + 1}
                             : pair{0, 0};
        made.sums = made.now.own(made.now.outbox);
    }
    const int64_t skipped = wanted.scatters() ? advance(0, made.share, given.space.rank) : 0;
    made.corner_row = advance(given.corner.rows, by_rows ? skipped : 0, -1);
    made.corner_column = advance(given.corner.columns, by_rows ? 0 : skipped, -1);
    /* Only the root of a gather knows the share. */
    made.now.label =
        label_of(made.now.launch, wanted.kind, made.wanted.choice, wanted.axis,
                 wanted.kind == call::gather ? 0 : made.share, given.tile_number, given.tile_count,
                 given.bytes, given.type, given.layout_label, given.corner.rows,
                 given.corner.columns, made.receivers.low, made.receivers.high);
}

/* The leader's. Begins a round and makes its plan. Gives a negated error, which it has reported,
 * and whether the round has begun. */
COMM_DEVICE_CALL pair draw_up(const arguments &given) {
    if (given.tile_number < 0) {
        return {finding_of(report(COMM_DETAIL_PROBLEM_TILE_NOT_TAKEN, 0, 0, given.caller)), 0};
    }
    plan &made = own_plan();
    made.now.bytes = given.bytes;
    made.now.type = given.type;
    made.now.caller = given.caller;
    made.now.label = 0;
    comm_status_t status = enter(made.now, given.space, static_cast<uint64_t>(given.tile_number));
    if (status != COMM_OK) {
        return {finding_of(status), 0};
    }
    status = check_arguments(given);
    if (status == COMM_OK) {
        assign(made, given);
    }
    return {finding_of(status), 1};
}

/* The rest of the round, once each thread has put its values in the outbox. */
COMM_DEVICE_CALL comm_status_t carry_out() {
    const plan &made = own_plan();
    const auto variant = static_cast<all_reduce_variant>(made.wanted.choice);
    if (!made.wanted.sums()) {
        return deal(made.now, 1, made.receivers.low, made.receivers.high);
    }
    if (made.wanted.kind == call::reduce_scatter || variant == all_reduce_variant::one_shot) {
        return sum_in_one_shot(made.now, made.receivers.low, made.receivers.high);
    }
    return variant == all_reduce_variant::ring ? sum_in_a_ring(made.now)
           : variant == all_reduce_variant::two_shot
               ? sum_in_two_shots(made.now)
               : sum_in_place(made.now, variant == all_reduce_variant::spinlock);
}

} // namespace tiling
} // namespace communication

#endif
