/* The copy, in kernels. Not for direct use. */
#ifndef COMMUNICATION_DETAIL_DEVICE_TRANSFER_H
#define COMMUNICATION_DETAIL_DEVICE_TRANSFER_H

#include <communication/detail/device/addresses.h>

namespace communication {
namespace kernel {

constexpr comm_flags_t crew_flags = COMM_BY_WAVE | COMM_BY_BLOCK;

COMM_DEVICE_INLINE bool copy_flags_valid(comm_flags_t flags) {
    return communication_copy_flags_valid(flags & ~crew_flags) != 0 &&
           (flags & crew_flags) != crew_flags;
}

/* With both flags the call is refused, by each thread for itself. */
COMM_DEVICE_INLINE crew crew_of(comm_flags_t flags) {
    return crew((flags & crew_flags) != crew_flags ? flags : 0);
}

/* Whether other threads of the GPU, which the host may set to work on it, can reach it too. */
COMM_DEVICE_INLINE bool is_public(uint64_t plain) {
    return !machine::is_private(at<const void>(plain)) &&
           !machine::is_shared(at<const void>(plain));
}

COMM_DEVICE_INLINE bool multiply(uint64_t a, uint64_t b, uint64_t *product) {
    *product = a * b;
    return (a | b) >> 31 == 0 || b == 0 || a <= uint64_t{INT64_MAX} / b;
}

/* ---- Words ---- */

/* At most one request, of one slot, with little enough to remember that it stays in registers. */
COMM_DEVICE_CALL comm_status_t copy_word_slowly(uint64_t dst, uint64_t src, uint32_t bytes,
                                                comm_flags_t flags, site caller) {
    if (state() == nullptr) {
        return COMM_ERR_STATE;
    }
    uint64_t to = reach(dst, bytes).target;
    const uint64_t from = reach(src, bytes).target;
    uint64_t header = caller.line | manner_of(flags);
    if (is_objection(to) || is_objection(from)) {
        dst = is_objection(to) ? dst : src;
        src = bytes;
        to = is_objection(to) ? to : from;
        header = caller.line | header_of(objection{problem_in(to), 0, 0});
    } else if (from != out_of_reach) {
        src = read_word<caching::bypassed>(from, bytes);
        header = to == out_of_reach ? header | header_of(COMM_DETAIL_PUT_WORD, 0, bytes) : 0;
    } else if (to == out_of_reach) {
        header |= header_of(COMM_DETAIL_COPY, 0, bytes);
    } else if (manner_of(flags) != 0 && is_public(to)) {
        /* The thread's earlier stores there must not land after the result. */
        machine::release<scope::system>();
        header |= header_of(COMM_DETAIL_COPY, 0, bytes);
        to = out_of_reach;
    } else {
        header = caller.line | header_of(COMM_DETAIL_COPY, 0, bytes);
        dst = 0;
    }
    petition own = petition_for(header, dst, src, caller.file, nullptr);
    const outcome result = header != 0 ? pursue(own) : outcome{COMM_OK, src};
    if (is_objection(to)) {
        return communication_problem_status(problem_in(to));
    }
    if (to != out_of_reach && result.status == COMM_OK) {
        write_word<caching::bypassed>(to, bytes, result.value);
    }
    return result.status;
}

/* If the compiler knows that an end is a variable, nothing here takes its address, and it stays in
 * a register. A store to the thread's memory would cost random puts an eighth of their rate. */
template <caching C, class W>
COMM_DEVICE_INLINE comm_status_t copy_word(void *dst, const void *src, comm_flags_t flags,
                                           site caller) {
    const bool own_dst = machine::is_private(dst) && number_of(dst) % sizeof(W) == 0;
    const bool own_src = machine::is_private(src) && number_of(src) % sizeof(W) == 0;
    const uint64_t to = own_dst ? sizeof(W) : reach_quickly(number_of(dst), sizeof(W));
    const uint64_t from = own_src ? sizeof(W) : reach_quickly(number_of(src), sizeof(W));
    W value = own_src ? machine::load_plainly(static_cast<const W *>(src)) : W{0};
    if (COMM_DETAIL_LIKELY((state() != nullptr) & (to != 0) & (from != 0) &
                           ((to | from) % sizeof(W) == 0))) {
        value = own_src ? value : machine::load_data<C>(at<const W>(from));
        if (!own_dst) {
            machine::store_data<C>(at<W>(to), value);
        }
    } else {
        W spare;
        if (own_src) {
            spare = value;
        }
        const comm_status_t status =
            copy_word_slowly(number_of(own_dst ? &spare : dst), number_of(own_src ? &spare : src),
                             sizeof(W), flags, caller);
        if (status != COMM_OK || !own_dst) {
            return status;
        }
        value = spare;
    }
    if (own_dst) {
        machine::store_plainly(static_cast<W *>(dst), value);
    }
    return COMM_OK;
}

template <class W>
COMM_DEVICE_INLINE comm_status_t copy_word(volatile void *dst, const volatile void *src,
                                           comm_flags_t flags, site caller) {
    void *const to = const_cast<void *>(dst);
    const void *const from = const_cast<const void *>(src);
    return (flags & COMM_CACHED) != 0 ? copy_word<caching::allowed, W>(to, from, flags, caller)
                                      : copy_word<caching::bypassed, W>(to, from, flags, caller);
}

/* ---- Ranges ---- */

/* A copy that the quickest look could not settle. Functions that are not inlined add up their
 * registers, so this is volatile, and stays in the thread's memory. */
struct course {
    uint64_t dst;
    uint64_t src;
    /* Its length and any signal, as a request takes them. */
    more rest;
    comm_signal_t how;
    comm_flags_t flags;
    const char *file;
    uint64_t line;
    /* What `reach` says of its ends. */
    uint64_t to;
    uint64_t from;
    /* Of the request that is being made. */
    uint64_t header;
    uint64_t left;
    uint32_t desk;
};

using course_ref = volatile course &;

COMM_DEVICE_INLINE void plan(course_ref copy, uint64_t dst, uint64_t src, uint64_t bytes,
                             comm_flags_t flags, site caller) {
    copy.dst = dst;
    copy.src = src;
    copy.rest.c = bytes;
    copy.rest.d = 0;
    copy.rest.e = 0;
    copy.how = 0;
    copy.flags = flags;
    copy.file = caller.file;
    copy.line = caller.line;
    copy.to = out_of_reach;
    copy.from = out_of_reach;
}

COMM_DEVICE_INLINE crew crew_of(course_ref copy) {
    return crew(copy.flags);
}

COMM_DEVICE_INLINE site caller_of(course_ref copy) {
    return {copy.file, copy.line};
}

COMM_DEVICE_INLINE bool is_direct(course_ref copy) {
    return copy.to != out_of_reach && copy.from != out_of_reach;
}

/* Of a copy that is not direct: the end that is in reach, or `out_of_reach`. */
COMM_DEVICE_INLINE uint64_t near_end(course_ref copy) {
    return copy.to == out_of_reach ? copy.from : copy.to;
}

/* Whether the host can be told where both ends are. */
COMM_DEVICE_INLINE bool can_be_named(course_ref copy) {
    return near_end(copy) == out_of_reach || is_public(near_end(copy));
}

COMM_DEVICE_INLINE uint64_t reach_for(crew team, uint64_t address, uint64_t bytes) {
    return !team.is_alone() && is_plain(address) && machine::is_private(at<const void>(address))
               ? uint64_t{COMM_DETAIL_PROBLEM_PRIVATE}
               : reach(address, bytes).target;
}

/* The crew meets here. Only its leader looks, since the tables can change meanwhile. */
COMM_DEVICE_INLINE comm_status_t chart(course_ref copy) {
    pair ends = {0, 0};
    if (crew_of(copy).leads()) {
        ends.low = reach_for(crew_of(copy), copy.dst, copy.rest.c);
        ends.high = reach_for(crew_of(copy), copy.src, copy.rest.c);
    }
    ends = crew_of(copy).share(ends);
    copy.to = ends.low;
    copy.from = ends.high;
    if (!is_objection(ends.low) && !is_objection(ends.high)) {
        return COMM_OK;
    }
    return refuse(crew_of(copy),
                  is_objection(ends.low) ? objection{problem_in(ends.low), copy.dst, copy.rest.c}
                                         : objection{problem_in(ends.high), copy.src, copy.rest.c},
                  caller_of(copy));
}

COMM_DEVICE_CALL void move_cached(uint64_t dst, uint64_t src, uint64_t bytes, crew team) {
    move<caching::allowed>(dst, src, bytes, team);
}

COMM_DEVICE_CALL void move_uncached(uint64_t dst, uint64_t src, uint64_t bytes, crew team) {
    move<caching::bypassed>(dst, src, bytes, team);
}

COMM_DEVICE_INLINE void move_directly(uint64_t to, uint64_t from, uint64_t bytes,
                                      comm_flags_t flags) {
    if ((flags & COMM_CACHED) != 0) {
        move_cached(to, from, bytes, crew(flags));
    } else {
        move_uncached(to, from, bytes, crew(flags));
    }
}

/* For a call that takes several requests, none of which may be made if one would be refused. */
COMM_DEVICE_INLINE comm_status_t check_remotely(course_ref copy, uint64_t global, uint64_t bytes,
                                                bool is_atomic) {
    const uint64_t header = header_of(COMM_DETAIL_CHECK, is_atomic ? 1 : 0, 0) | copy.line;
    const comm_status_t status =
        crew_of(copy).leads() ? request(header, global, bytes, copy.file).status : COMM_OK;
    return crew_of(copy).share(status);
}

/* The host has the mailbox move the data, by a helper kernel or by the threads that wait. */
COMM_DEVICE_INLINE comm_status_t copy_by_name(course_ref copy) {
    machine::release<scope::system>();
    crew_of(copy).meet();
    comm_status_t status = COMM_OK;
    if (crew_of(copy).leads()) {
        status = request(copy.header, copy.dst, copy.src, copy.file, &copy.rest).status;
        machine::acquire<scope::system>();
    }
    return crew_of(copy).share(status);
}

COMM_DEVICE_INLINE uint64_t buffer_of(uint32_t desk) {
    return constants().staging + communication_desk_position(desk, constants().small_desks);
}

COMM_DEVICE_CALL void move_staged(uint64_t dst, uint64_t src, uint64_t bytes, crew team) {
    move_apart<caching::bypassed, 2>(dst, src, static_cast<uint16_t>(bytes), team.rank(),
                                     team.size());
}

/* One request, whose data goes through the buffer of a desk that the leader holds. */
COMM_DEVICE_INLINE comm_status_t copy_at_desk(course_ref copy) {
    if (copy.to == out_of_reach) {
        move_staged(buffer_of(copy.desk), copy.from, copy.rest.c, crew_of(copy));
    }
    machine::release<scope::system>();
    crew_of(copy).meet();
    outcome result = {COMM_OK, 0};
    if (crew_of(copy).leads()) {
        result = request(copy.header | at_desk(copy.desk), copy.to == out_of_reach ? copy.dst : 0,
                         copy.to == out_of_reach ? 0 : copy.src, copy.file, &copy.rest);
        if (communication_is_answered(copy.header)) {
            machine::acquire<scope::system>();
        } else {
            leave_desk(copy.desk, result.value);
        }
    }
    const comm_status_t status = crew_of(copy).share(result.status);
    if (copy.to != out_of_reach && status == COMM_OK) {
        move_staged(copy.to, buffer_of(copy.desk), copy.rest.c, crew_of(copy));
        crew_of(copy).meet();
    }
    if (communication_is_answered(copy.header) && crew_of(copy).leads()) {
        machine::release<scope::gpu>();
        leave_desk(copy.desk, 0);
    }
    return status;
}

/* Lanes that find no desk hold nothing while the others use theirs. */
COMM_DEVICE_INLINE comm_status_t copy_in_pieces(course_ref copy) {
    const lanes wave = machine::active();
    volatile comm_status_t status = COMM_OK;
    copy.left = copy.rest.c;
    for (patience waited = 0; machine::any_waiting(wave, copy.left > 0);) {
        if (copy.left == 0) {
            continue;
        }
        copy.rest.c = smaller(copy.left, COMM_DETAIL_LARGE_DESK_BYTES);
        pair turn = {no_desk, 0};
        if (crew_of(copy).leads()) {
            turn.low = try_desk(copy.rest.c > COMM_DETAIL_SMALL_DESK_BYTES);
            waited = turn.low == no_desk ? bide(waited, awaiting::the_proxy) : 0;
            turn.high = waited == out_of_patience ? 1 : 0;
            /* The buffer's last user is done with it. */
            machine::acquire<scope::gpu>();
        }
        turn = crew_of(copy).share(turn);
        copy.desk = static_cast<uint32_t>(turn.low);
        if (copy.desk != no_desk) {
            status = copy_at_desk(copy);
            const uint64_t done = copy.rest.c;
            copy.left = status < 0 ? 0 : copy.left - done;
            copy.dst = copy.dst + done;
            copy.src = copy.src + done;
            copy.to = copy.to + (copy.to != out_of_reach ? done : 0);
            copy.from = copy.from + (copy.from != out_of_reach ? done : 0);
        } else if (turn.high != 0) {
            status = COMM_ERR_TIMEOUT;
            copy.left = 0;
        }
    }
    return status;
}

/* Uses up a charted copy that is not direct. With a signal it must take one request. The crew has
 * met when this returns. What is long, or arrives later, is only named. */
COMM_DEVICE_CALL comm_status_t copy_by_proxy(course_ref copy) {
    const bool puts = copy.to == out_of_reach;
    const bool is_long = copy.rest.c > COMM_DETAIL_LARGE_DESK_BYTES;
    const uint64_t header = header_of(COMM_DETAIL_COPY, copy.how, 0) | copy.line;
    const uint64_t manner = manner_of(copy.flags);
    /* A thread reads 32 bytes from a desk in a microsecond. */
    const bool is_slow_to_read = copy.rest.c > 1024 * crew_of(copy).size();
    if (can_be_named(copy) &&
        (copy.to == copy.from || is_long || (!puts && (manner != 0 || is_slow_to_read)))) {
        const bool src_may_change = is_plain(copy.src) && (copy.flags & COMM_NONBLOCKING) == 0;
        copy.header = header | (src_may_change ? 0 : manner);
        return copy_by_name(copy);
    }
    /* One handle could not speak for several requests. */
    copy.header = header | (!puts || (is_long && manner == COMM_DETAIL_HAS_HANDLE) ? 0 : manner);
    const comm_status_t status =
        is_long ? check_remotely(copy, puts ? copy.dst : copy.src, copy.rest.c, false) : COMM_OK;
    return status != COMM_OK ? status : copy_in_pieces(copy);
}

/* Checks what every copy has in common, and stores its length. */
COMM_DEVICE_INLINE comm_status_t admit(uint64_t count, uint64_t size, comm_flags_t flags,
                                       uint64_t *bytes, site caller) {
    if (state() == nullptr) {
        crew_of(flags).meet();
        return COMM_ERR_STATE;
    }
    const bool valid = copy_flags_valid(flags);
    return valid && multiply(count, size, bytes)
               ? COMM_OK
               : refuse(crew_of(flags),
                        valid ? objection{COMM_DETAIL_PROBLEM_OVERFLOW, count, size}
                              : objection{COMM_DETAIL_PROBLEM_FLAGS, flags, 0},
                        caller);
}

COMM_DEVICE_INLINE uint64_t reach_quickly_for(crew team, uint64_t address, uint64_t bytes) {
    const bool refused =
        is_plain(address) && (!is_plain(address + bytes) ||
                              (!team.is_alone() && machine::is_private(at<const void>(address))));
    return refused ? 0 : reach_quickly(address, bytes);
}

COMM_DEVICE_INLINE comm_status_t copy_range(uint64_t dst, uint64_t src, uint64_t count,
                                            uint64_t size, comm_flags_t flags, site caller) {
    const crew team(flags);
    uint64_t bytes = 0;
    comm_status_t status = admit(count, size, flags, &bytes, caller);
    if (status != COMM_OK) {
        return status;
    }
    pair ends = {0, 0};
    if (team.leads()) {
        ends = {reach_quickly_for(team, dst, bytes), reach_quickly_for(team, src, bytes)};
    }
    ends = team.share(ends);
    if (bytes == 0) {
        return COMM_OK;
    }
    if (ends.low == 0 || ends.high == 0) {
        volatile course copy;
        plan(copy, dst, src, bytes, flags, caller);
        if ((status = chart(copy)) != COMM_OK || !is_direct(copy)) {
            return status != COMM_OK ? status : copy_by_proxy(copy);
        }
        ends = {copy.to, copy.from};
    }
    move_directly(ends.low, ends.high, bytes, flags);
    team.meet();
    return COMM_OK;
}

COMM_DEVICE_INLINE comm_status_t copy(volatile void *dst, const volatile void *src, size_t count,
                                      size_t size, comm_flags_t flags, const char *file,
                                      int32_t line) {
    const uint64_t to = number_of(dst);
    const uint64_t from = number_of(src);
    const site caller = site_of(file, line);
    if ((count | size) < 16 && is_word(count * size) && communication_copy_flags_valid(flags)) {
        return count * size == 8 ? copy_word<uint64_t>(dst, src, flags, caller)
               : count * size == 4
                   ? copy_word<uint32_t>(dst, src, flags, caller)
                   : copy_word_slowly(to, from, static_cast<uint32_t>(count * size), flags, caller);
    }
    return copy_range(to, from, count, size, flags, caller);
}

} // namespace kernel
} // namespace communication

#endif
