/* Strided copies, gathers and scatters, in kernels. Not for direct use. */
#ifndef COMMUNICATION_DETAIL_DEVICE_SHAPES_H
#define COMMUNICATION_DETAIL_DEVICE_SHAPES_H

#include <communication/detail/device/completion.h>
#include <communication/detail/device/transfer.h>

namespace communication {
namespace kernel {

constexpr int32_t highest_rank = 8;

/* What one side may touch: from `below` bytes before its origin, for `bytes`. */
struct extent {
    uint64_t origin;
    uint64_t below;
    uint64_t bytes;
    /* What `reach` says of its origin. */
    uint64_t reached;
};

/* Runs of equal length, at strides or chosen by indices. Volatile, like a course. */
struct figure {
    /* The call's flags and site, and the run that is being sent. */
    course copy;
    comm_flags_t flags;
    extent dst;
    extent src;
    uint64_t size;
    uint64_t runs;
    uint64_t run_bytes;
    uint64_t run;
    /* No run has an earlier ticket. */
    uint64_t first_ticket;
    /* Every offset is a sum of multiples of what has been or-ed into this. */
    uint64_t step_bits;
    /* Once it is described, the rank leaves out the dimensions that are part of a run. */
    const size_t *counts;
    int32_t rank;

    const ptrdiff_t *dst_strides;
    const ptrdiff_t *src_strides;

    /* The type is 0 for a strided copy. */
    comm_type_t index_type;
    bool scatters;
    int32_t axis;
    uint64_t indices;
    uint64_t num_indices;
    uint64_t axis_length;
};

using figure_ref = volatile figure &;

/* Sign-extended, so that a negative one is too large. */
COMM_DEVICE_INLINE uint64_t index_at(figure_ref shape, uint64_t position) {
    const comm_type_t type = shape.index_type;
    const uint32_t width = static_cast<uint32_t>(communication_type_size(type));
    const uint64_t sign = type >= COMM_TYPE_INT8 ? uint64_t{1} << (8 * width - 1) : 0;
    return (read_word<caching::allowed>(shape.indices + position * width, width) ^ sign) - sign;
}

/* A run's offsets in dst and src. */
COMM_DEVICE_INLINE pair place(figure_ref shape, uint64_t run) {
    if (shape.index_type != 0) {
        const uint64_t row = run < shape.num_indices ? 0 : run / shape.num_indices;
        const uint64_t index = index_at(shape, run - row * shape.num_indices);
        const uint64_t dense = (row * shape.axis_length + index) * shape.run_bytes;
        const uint64_t packed = run * shape.run_bytes;
        return shape.scatters ? pair{dense, packed} : pair{packed, dense};
    }
    pair offsets = {0, 0};
    COMM_DEVICE_ROLLED
    for (int32_t i = shape.rank - 1; i >= 0; i--) {
        const uint64_t count = shape.counts[i];
        const uint64_t rest = i > 0 ? run / count : 0;
        const uint64_t position = (run - rest * count) * shape.size;
        offsets.low += position * static_cast<uint64_t>(shape.dst_strides[i]);
        offsets.high += position * static_cast<uint64_t>(shape.src_strides[i]);
        run = rest;
    }
    return offsets;
}

/* ---- Describing ---- */

/* Neither a problem nor an address. */
constexpr uint64_t nothing_to_copy = out_of_reach + 1;

struct verdict {
    /* A problem, `nothing_to_copy`, or `out_of_reach` if all is well. */
    uint64_t finding;
    uint64_t a;
    uint64_t b;
};

/* Adds a dimension to a side. False if its extent overflows. */
COMM_DEVICE_INLINE bool extend(volatile extent &side, ptrdiff_t stride, uint64_t count,
                               uint64_t size) {
    const uint64_t magnitude =
        stride < 0 ? 0 - static_cast<uint64_t>(stride) : static_cast<uint64_t>(stride);
    uint64_t span = 0;
    const bool fits = multiply(count - 1, magnitude, &span) && multiply(span, size, &span);
    side.below = side.below + (stride < 0 ? span : 0);
    side.bytes = side.bytes + span;
    return fits && side.bytes >> 63 == 0;
}

COMM_DEVICE_INLINE verdict describe_strided(figure_ref shape) {
    if (shape.dst_strides == nullptr || shape.src_strides == nullptr) {
        return {COMM_DETAIL_PROBLEM_NO_ARRAY, 0, 0};
    }
    uint64_t total = shape.size;
    COMM_DEVICE_ROLLED
    for (int32_t i = shape.rank - 1; i >= 0; i--) {
        const uint64_t count = shape.counts[i];
        if (count > 1 && shape.dst_strides[i] == 0) {
            return {COMM_DETAIL_PROBLEM_REPEATED_DST, static_cast<uint64_t>(i), count};
        }
        if (!multiply(total, count, &total) ||
            !extend(shape.dst, shape.dst_strides[i], count, shape.size) ||
            !extend(shape.src, shape.src_strides[i], count, shape.size)) {
            return {COMM_DETAIL_PROBLEM_OVERFLOW, count, shape.size};
        }
        const uint64_t dst_step = static_cast<uint64_t>(shape.dst_strides[i]) * shape.size;
        const uint64_t src_step = static_cast<uint64_t>(shape.src_strides[i]) * shape.size;
        if (i == shape.rank - 1 &&
            (count == 1 || (dst_step == shape.run_bytes && src_step == shape.run_bytes))) {
            shape.run_bytes = shape.run_bytes * count;
            shape.rank = i;
        } else {
            shape.runs = shape.runs * count;
            shape.step_bits = shape.step_bits | (count > 1 ? dst_step | src_step : 0);
        }
    }
    return {out_of_reach, 0, 0};
}

COMM_DEVICE_INLINE verdict describe_indexed(figure_ref shape) {
    /* The bytes for each position along the axis. */
    uint64_t across = shape.size;
    bool fits = shape.num_indices >> 60 == 0;
    shape.runs = shape.num_indices;
    shape.axis_length = shape.counts[shape.axis];
    COMM_DEVICE_ROLLED
    for (int32_t i = 0; i < shape.rank; i++) {
        const uint64_t length = i != shape.axis ? shape.counts[i] : 1;
        volatile uint64_t &scaled = i < shape.axis ? shape.runs : shape.run_bytes;
        fits &= multiply(across, length, &across);
        scaled = scaled * length;
    }
    uint64_t dense = 0;
    uint64_t packed = 0;
    if (!fits || !multiply(across, shape.axis_length, &dense) ||
        !multiply(across, shape.num_indices, &packed)) {
        return {COMM_DETAIL_PROBLEM_OVERFLOW, shape.num_indices, across};
    }
    shape.dst.bytes = shape.scatters ? dense : packed;
    shape.src.bytes = shape.scatters ? packed : dense;
    if (!is_plain(shape.indices)) {
        return {COMM_DETAIL_PROBLEM_INDICES, shape.indices, 0};
    }
    /* The first bad position, as its complement. */
    const crew team(shape.flags);
    uint64_t bad = 0;
    COMM_DEVICE_ROLLED
    for (uint64_t i = team.rank(); i < shape.num_indices && bad == 0; i += team.size()) {
        bad = index_at(shape, i) >= shape.axis_length ? ~i : 0;
    }
    bad = team.largest(bad);
    return {bad != 0 ? uint64_t{COMM_DETAIL_PROBLEM_INDEX} : out_of_reach, ~bad, shape.axis_length};
}

COMM_DEVICE_INLINE uint64_t reach_extent(crew team, const volatile extent &side) {
    const uint64_t origin = side.origin;
    const uint64_t vetted = vet(origin);
    if (is_objection(vetted)) {
        return vetted;
    }
    /* Past its offset, a global pointer would become another locale's. */
    if (side.below > (is_plain(origin) ? origin : communication_address_offset(origin))) {
        return is_plain(origin) ? COMM_DETAIL_PROBLEM_POINTER : COMM_DETAIL_PROBLEM_BOUNDS;
    }
    const uint64_t start = reach_for(team, origin - side.below, side.bytes);
    return start > out_of_reach ? start + side.below : start;
}

/* Every thread of the crew comes to the same verdict. */
COMM_DEVICE_CALL verdict describe(figure_ref shape) {
    const int32_t rank = shape.rank;
    const bool indexed = shape.index_type != 0;
    if (rank < 1 || rank > highest_rank) {
        return {COMM_DETAIL_PROBLEM_RANK, static_cast<uint64_t>(rank), 0};
    }
    if (shape.counts == nullptr) {
        return {COMM_DETAIL_PROBLEM_NO_ARRAY, 0, 0};
    }
    if (indexed && (shape.axis < 0 || shape.axis >= rank)) {
        return {COMM_DETAIL_PROBLEM_AXIS, static_cast<uint64_t>(shape.axis),
                static_cast<uint64_t>(rank)};
    }
    COMM_DEVICE_ROLLED
    for (int32_t i = 0; i < rank; i++) {
        if ((indexed && i == shape.axis ? shape.num_indices : shape.counts[i]) == 0) {
            return {nothing_to_copy, 0, 0};
        }
    }
    const verdict found = indexed ? describe_indexed(shape) : describe_strided(shape);
    if (found.finding != out_of_reach) {
        return found;
    }
    const crew team(shape.flags);
    pair ends = {0, 0};
    if (team.leads()) {
        ends = {reach_extent(team, shape.dst), reach_extent(team, shape.src)};
    }
    ends = team.share(ends);
    shape.dst.reached = ends.low;
    shape.src.reached = ends.high;
    const volatile extent &worse = is_objection(ends.low) ? shape.dst : shape.src;
    return {smaller(worse.reached, out_of_reach), worse.origin, worse.bytes};
}

/* ---- Copying ---- */

/* The crew shares each long run, and takes turns at the words of short ones. */
COMM_DEVICE_INLINE void move_runs(figure_ref shape) {
    const crew team(shape.flags);
    if (shape.run_bytes >= uint64_t{16} * (team.size() + 3)) {
        for (shape.run = 0; shape.run < shape.runs; shape.run = shape.run + 1) {
            const pair offsets = place(shape, shape.run);
            move_directly(shape.dst.reached + offsets.low, shape.src.reached + offsets.high,
                          shape.run_bytes, shape.flags);
        }
        return;
    }
    const uint32_t word =
        common_word(shape.dst.reached | shape.src.reached | shape.run_bytes | shape.step_bits);
    const uint32_t words = static_cast<uint32_t>(shape.run_bytes) / word;
    COMM_DEVICE_ROLLED
    for (uint64_t i = team.rank(); i < shape.runs * words; i += team.size()) {
        const uint64_t run = words > 1 ? i / words : i;
        const uint32_t skip = static_cast<uint32_t>(i - run * words) * word;
        const pair offsets = place(shape, run);
        write_word<caching::bypassed>(
            shape.dst.reached + offsets.low + skip, word,
            read_word<caching::bypassed>(shape.src.reached + offsets.high + skip, word));
    }
}

COMM_DEVICE_INLINE comm_status_t send_run(figure_ref shape) {
    course_ref copy = shape.copy;
    const pair offsets = place(shape, shape.run);
    copy.dst = shape.dst.origin + offsets.low;
    copy.src = shape.src.origin + offsets.high;
    copy.rest.c = shape.run_bytes;
    copy.to = shape.dst.reached + (shape.dst.reached != out_of_reach ? offsets.low : 0);
    copy.from = shape.src.reached + (shape.src.reached != out_of_reach ? offsets.high : 0);
    return is_word(copy.rest.c)
               ? copy_word_slowly(copy.dst, copy.src, static_cast<uint32_t>(copy.rest.c),
                                  copy.flags, caller_of(copy))
               : copy_by_proxy(copy);
}

/* Each run is an unordered copy by one thread, and the proxy aggregates them. */
COMM_DEVICE_INLINE comm_status_t send_runs(figure_ref shape) {
    comm_status_t status = COMM_OK;
    shape.first_ticket = peek(state()->head);
    COMM_DEVICE_ROLLED
    for (uint32_t i = 0; i < 2 && status == COMM_OK; i++) {
        const volatile extent &side = i == 0 ? shape.dst : shape.src;
        if (side.reached == out_of_reach) {
            status = check_remotely(shape.copy, side.origin - side.below, side.bytes, false);
        }
    }
    const bool src_may_change =
        (shape.flags & (COMM_UNORDERED | COMM_NONBLOCKING)) == COMM_UNORDERED;
    shape.copy.flags = COMM_UNORDERED | (src_may_change ? 0 : COMM_NONBLOCKING);
    for (shape.run = crew(shape.flags).rank(); shape.run < shape.runs && status == COMM_OK;
         shape.run = shape.run + crew(shape.flags).size()) {
        status = send_run(shape);
    }
    status = -static_cast<comm_status_t>(crew(shape.flags).largest(static_cast<uint64_t>(-status)));
    if (status != COMM_OK || (shape.flags & COMM_UNORDERED) != 0) {
        return status;
    }
    if (crew(shape.flags).leads()) {
        const uint64_t locales = locale_of(shape.dst.origin) << 32 | locale_of(shape.src.origin);
        status = request(COMM_DETAIL_CONCLUSION | manner_of(shape.flags) | shape.copy.line,
                         shape.first_ticket, locales, shape.copy.file)
                     .status;
        machine::acquire<scope::system>();
    }
    return crew(shape.flags).share(status);
}

COMM_DEVICE_CALL comm_status_t copy_figure(figure_ref shape) {
    /* The arrays may be in shared memory, and just written. */
    crew(shape.flags).meet();
    const verdict found = describe(shape);
    if (is_objection(found.finding)) {
        return refuse(crew(shape.flags), {problem_in(found.finding), found.a, found.b},
                      caller_of(shape.copy));
    }
    if (found.finding != nothing_to_copy) {
        if (shape.dst.reached == out_of_reach || shape.src.reached == out_of_reach) {
            return send_runs(shape);
        }
        move_runs(shape);
    }
    crew(shape.flags).meet();
    return COMM_OK;
}

COMM_DEVICE_INLINE void begin_at(volatile extent &side, const volatile void *origin, size_t size) {
    side.origin = number_of(origin);
    side.below = 0;
    side.bytes = size;
}

/* The caller has filled in what is particular to its kind. */
COMM_DEVICE_INLINE comm_status_t copy_shape(figure_ref shape, volatile void *dst,
                                            const volatile void *src, size_t size,
                                            const size_t counts[], int32_t rank, comm_flags_t flags,
                                            site caller) {
    plan(shape.copy, 0, 0, 0, flags, caller);
    shape.flags = flags;
    begin_at(shape.dst, dst, size);
    begin_at(shape.src, src, size);
    shape.size = size;
    shape.runs = 1;
    shape.run_bytes = size;
    shape.step_bits = 0;
    shape.counts = counts;
    shape.rank = rank;
    uint64_t unused = 0;
    const comm_status_t status = admit(0, 0, flags, &unused, caller);
    return status != COMM_OK ? status : copy_figure(shape);
}

COMM_DEVICE_INLINE comm_status_t strided(const char *file, int32_t line, size_t size,
                                         volatile void *dst, const volatile void *src,
                                         const ptrdiff_t dst_strides[],
                                         const ptrdiff_t src_strides[], const size_t counts[],
                                         int32_t rank, comm_flags_t flags) {
    volatile figure shape;
    shape.index_type = 0;
    shape.dst_strides = dst_strides;
    shape.src_strides = src_strides;
    return copy_shape(shape, dst, src, size, counts, rank, flags, site_of(file, line));
}

COMM_DEVICE_INLINE comm_status_t indexed(const char *file, int32_t line, int scatter, size_t size,
                                         comm_type_t index_type, volatile void *dst,
                                         const volatile void *src, const size_t lengths[],
                                         int32_t rank, int32_t axis, const volatile void *indices,
                                         size_t num_indices, comm_flags_t flags) {
    volatile figure shape;
    shape.index_type = index_type;
    shape.scatters = scatter != 0;
    shape.axis = axis;
    shape.indices = number_of(indices);
    shape.num_indices = num_indices;
    return copy_shape(shape, dst, src, size, lengths, rank, flags, site_of(file, line));
}

} // namespace kernel
} // namespace communication

#endif
