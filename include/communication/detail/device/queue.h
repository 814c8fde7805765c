/* Requests to the proxy. Not for direct use.
 *
 * A thread that holds a ticket or a desk waits only for the proxy, and never for another lane. */
#ifndef COMMUNICATION_DETAIL_DEVICE_QUEUE_H
#define COMMUNICATION_DETAIL_DEVICE_QUEUE_H

#include <communication/detail/device/waiting.h>

namespace communication {
namespace kernel {

/* Where the program called us. The line is in its place for a header. */
struct site {
    const char *file;
    uint64_t line;
};

COMM_DEVICE_INLINE site site_of(const char *file, int32_t line) {
    return {file, uint64_t{static_cast<uint32_t>(line) & COMM_DETAIL_LINE_MASK}
                      << COMM_DETAIL_LINE_SHIFT};
}

struct outcome {
    comm_status_t status;
    uint64_t value;
};

/* The operands of a second slot. */
struct more {
    uint64_t c;
    uint64_t d;
    uint64_t e;
};

COMM_DEVICE_INLINE uint64_t header_of(communication_request request, int32_t operation,
                                      uint64_t type) {
    return static_cast<uint64_t>(request | operation << COMM_DETAIL_OPERATION_SHIFT) |
           type << COMM_DETAIL_TYPE_SHIFT;
}

/* The part of a header that a call's flags decide. */
COMM_DEVICE_INLINE uint64_t manner_of(comm_flags_t flags) {
    return (flags & COMM_UNORDERED) != 0     ? COMM_DETAIL_UNANSWERED
           : (flags & COMM_NONBLOCKING) != 0 ? COMM_DETAIL_HAS_HANDLE
                                             : 0;
}

/* ---- The ring ---- */

COMM_DEVICE_INLINE void fill_slot(uint64_t ticket, uint64_t first, uint64_t a, uint64_t b,
                                  uint64_t c) {
    const uint64_t slots = constants().slots;
    const uint64_t lap = communication_lap_of(ticket, slots);
    const uint64_t rest = ~COMM_DETAIL_LAP;
    const uint64_t top_bits = a >> 63 | b >> 63 << 1 | c >> 63 << 2;
    pair *const slot = at<pair>(constants().ring) + (ticket & (slots - 1)) * 2;
    machine::store_data<caching::bypassed>(slot + 1, pair{(b & rest) | lap, (c & rest) | lap});
    machine::store_data<caching::bypassed>(
        slot, pair{first | top_bits << COMM_DETAIL_TOP_BITS_SHIFT | lap, (a & rest) | lap});
}

/* One lane reserves for all that are here. Returns the ticket after this lane's slots. */
COMM_DEVICE_CALL uint64_t reserve(bool two_slots) {
    if (!machine::in_lockstep) {
        /* The compiler makes one addition for the wave out of each. */
        uint64_t end = 0;
        COMM_DEVICE_UNROLL
        for (uint64_t slots = 1; slots <= 2; slots++) {
            if (two_slots == (slots == 2)) {
                end = machine::fetch_add<scope::gpu>(&state()->head, slots) + slots;
            }
        }
        return end;
    }
    const lanes wave = machine::active();
    const lanes doubles = machine::ballot(wave, two_slots);
    const lanes up_to_me = lanes_below(machine::lane() + 1);
    uint64_t first = 0;
    if (machine::lane() == first_lane(wave)) {
        first = machine::fetch_add<scope::gpu>(&state()->head,
                                               uint64_t{count_lanes(wave) + count_lanes(doubles)});
    }
    return machine::shuffle(wave, first, first_lane(wave)) + count_lanes(wave & up_to_me) +
           count_lanes(doubles & up_to_me);
}

/* Makes the fences of kernels and of the host cover a request that nobody waits for. */
COMM_DEVICE_INLINE void leave_unsettled(uint64_t end) {
    const uint64_t place = (end - 1) & (2 * constants().slots - 1);
    machine::fetch_max(&state()->unsettled, end);
    machine::store<scope::system>(
        at<uint64_t>(number_of(news() + 1)) + place / COMM_DETAIL_STRETCH_SLOTS, end);
}

COMM_DEVICE_INLINE bool has_room(uint64_t end) {
    const uint64_t slots = constants().slots;
    return end <= slots + machine::load_stale(&state()->consumed).low ||
           end <= slots + peek(state()->consumed);
}

/* Fills the slots that end at a ticket, if there is room for them by now. */
COMM_DEVICE_CALL bool try_post(uint64_t end, uint64_t header, uint64_t a, uint64_t b,
                               const char *file, const volatile more *extra) {
    if (!has_room(end)) {
        return false;
    }
    /* Marked first, since the ring cannot lap a slot that is not filled. */
    if ((header & COMM_DETAIL_REQUEST_MASK) == COMM_DETAIL_FENCE) {
        machine::fetch_max(&state()->asked, end);
    } else if (!communication_is_answered(header)) {
        leave_unsettled(end);
    }
    if (extra != nullptr) {
        fill_slot(end - 2, header | COMM_DETAIL_TWO_SLOTS, a, b, number_of(file));
        fill_slot(end - 1, 0, extra->c, extra->d, extra->e);
    } else {
        fill_slot(end - 1, header, a, b, number_of(file));
    }
    return true;
}

/* ---- Names ---- */

/* Only a kernel can read a file's name without the runtime's help, so one thread spells it out. */
enum class naming : uint32_t {
    known,
    by_another,
    by_this_thread
};

COMM_DEVICE_INLINE uint64_t *name_word(const char *file) {
    return &state()->named[communication_entry_index(number_of(file)) % COMM_DETAIL_NAMED_FILES];
}

COMM_DEVICE_CALL naming ask_about(const char *file) {
    constexpr uint64_t being_spelled = 1;
    const pair both = machine::load_stale(at<const void>(number_of(name_word(file)) / 16 * 16));
    if (file == nullptr || both.low == number_of(file) || both.high == number_of(file)) {
        return naming::known;
    }
    const uint64_t seen = peek(*name_word(file));
    if (seen == number_of(file)) {
        return naming::known;
    }
    return seen != being_spelled && machine::compare_exchange<scope::gpu>(name_word(file), seen,
                                                                          being_spelled) == seen
               ? naming::by_this_thread
               : naming::by_another;
}

/* Sends 8 letters in the slot before a ticket. Returns the next offset: the same if there is no
 * room yet, and COMM_DETAIL_NAME_BYTES at the end. */
COMM_DEVICE_CALL uint32_t try_spell(uint64_t end, const char *file, uint32_t offset) {
    if (!has_room(end)) {
        return offset;
    }
    uint64_t letters = 0;
    COMM_DEVICE_ROLLED
    for (uint32_t i = 0; i < 8 && file[offset + i] != '\0'; i++) {
        letters |= uint64_t{static_cast<uint8_t>(file[offset + i])} << 8 * i;
    }
    fill_slot(end - 1, COMM_DETAIL_NAME | COMM_DETAIL_UNANSWERED, offset, letters, number_of(file));
    if (letters >> 56 != 0 && offset + 8 < COMM_DETAIL_NAME_BYTES) {
        return offset + 8;
    }
    machine::store<scope::gpu>(name_word(file), number_of(file));
    return COMM_DETAIL_NAME_BYTES;
}

/* ---- Desks ---- */

constexpr uint64_t desk_in_use = UINT64_MAX;
constexpr uint32_t no_desk = UINT32_MAX;

COMM_DEVICE_CALL uint32_t try_desk(bool large) {
    const uint32_t small = static_cast<uint32_t>(constants().small_desks);
    const uint32_t mine = static_cast<uint32_t>(machine::block_in_grid()) * 331 +
                          machine::thread_in_block() +
                          static_cast<uint32_t>(machine::clock_ns() * 0x9e3779b1 >> 16);
    const uint32_t desk =
        large ? small + (mine & (small / COMM_DETAIL_SMALL_PER_LARGE - 1)) : mine & (small - 1);
    uint64_t *const word = &state()->desks[desk];
    const uint64_t seen = machine::compare_exchange<scope::gpu>(word, uint64_t{0}, desk_in_use);
    const bool taken =
        seen == 0 || (seen <= peek(state()->consumed) &&
                      machine::compare_exchange<scope::gpu>(word, seen, desk_in_use) == seen);
    return taken ? desk : no_desk;
}

/* With 0 it is free at once, and otherwise when the proxy has read the tickets before that. */
COMM_DEVICE_INLINE void leave_desk(uint32_t desk, uint64_t free_from) {
    machine::store<scope::gpu>(&state()->desks[desk], free_from);
}

COMM_DEVICE_INLINE uint64_t at_desk(uint32_t desk) {
    return COMM_DETAIL_HAS_DESK | uint64_t{desk} << COMM_DETAIL_DESK_SHIFT;
}

/* Returns a status of 1 if it has not come. A wait that is still young looks for it many times,
 * with nothing in between to delay it. */
COMM_DEVICE_CALL outcome try_reply(uint64_t end, uint64_t header, bool is_young) {
    const communication_reply *const place =
        at<communication_reply>(constants().replies) + communication_desk_in(header);
    COMM_DEVICE_ROLLED
    for (uint32_t looks = is_young ? 32 : 1; looks > 0; looks--) {
        const pair reply = machine::load_pair<scope::system>(place);
        if (reply.low >> 8 == end) {
            if ((header & COMM_DETAIL_HAS_DESK) == 0) {
                leave_desk(communication_desk_in(header), 0);
            }
            return {-static_cast<comm_status_t>(reply.low & 0xff), reply.high};
        }
    }
    return {1, 0};
}

/* ---- Requests ---- */

/* A request's way, in order. Lower steps are offsets in its file's name, while that is spelled. */
enum : uint32_t {
    needs_desk = COMM_DETAIL_NAME_BYTES,
    needs_room,
    needs_reply,
    needs_name,
    is_over
};

/* Once it is posted, `a` and `b` become its outcome. */
struct petition {
    uint64_t header;
    uint64_t a;
    uint64_t b;
    const char *file;
    const volatile more *extra;
    /* 0 while it has no ticket. */
    uint64_t end;
    uint32_t step;
};

/* Each lane takes every step that it can in each turn of one loop, so none holds up another.
 * A request that is not answered yields the ticket after it, as its value. */
template <class Petition>
COMM_DEVICE_INLINE outcome pursue(Petition &own) {
    const lanes wave = machine::active();
    for (patience waited = 0; machine::any_waiting(wave, own.step != is_over);) {
        if (own.step == needs_name) {
            const naming name = ask_about(own.file);
            own.step = name == naming::known        ? needs_desk
                       : name == naming::by_another ? needs_name
                                                    : uint32_t{0};
        }
        if (own.step == needs_desk) {
            const bool borrows =
                communication_is_answered(own.header) && (own.header & COMM_DETAIL_HAS_DESK) == 0;
            const uint32_t desk = borrows ? try_desk(false) : 0;
            if (desk != no_desk) {
                own.header = own.header | uint64_t{desk} << COMM_DETAIL_DESK_SHIFT;
                own.step = needs_room;
            }
        }
        if (own.end == 0 && (own.step < needs_desk || own.step == needs_room)) {
            own.end = reserve(own.step == needs_room && own.extra != nullptr);
        }
        if (own.step < needs_desk) {
            const uint32_t next = try_spell(own.end, own.file, own.step);
            own.end = next != own.step ? 0 : own.end;
            own.step = next;
        } else if (own.step == needs_room &&
                   try_post(own.end, own.header, own.a, own.b, own.file, own.extra)) {
            own.step = communication_is_answered(own.header) ? needs_reply : is_over;
            own.a =
                (own.header & COMM_DETAIL_HAS_HANDLE) != 0 ? COMM_DETAIL_HANDLE_MARK | own.end : 0;
            own.b = own.end;
        }
        if (own.step == needs_reply) {
            const outcome reply =
                try_reply(own.end, own.header, waited == 0 && own.extra == nullptr);
            own.a = static_cast<uint64_t>(reply.status);
            own.b = reply.value;
            own.step = reply.status <= 0 ? is_over : needs_reply;
        }
        if (machine::any_waiting(wave, own.step != is_over)) {
            waited = bide(waited, awaiting::the_proxy);
        }
        if (waited == out_of_patience && own.step != is_over) {
            own.a = static_cast<uint64_t>(COMM_ERR_TIMEOUT);
            own.step = is_over;
        }
    }
    return {static_cast<comm_status_t>(own.a), own.b};
}

COMM_DEVICE_CALL outcome pursue_in_memory(volatile petition &own) {
    return pursue(own);
}

COMM_DEVICE_INLINE petition petition_for(uint64_t header, uint64_t a, uint64_t b, const char *file,
                                         const volatile more *extra) {
    return {header, a, b, file, extra, 0, needs_name};
}

/* At the end of a chain of calls there are no registers to spare for the petition. */
COMM_DEVICE_INLINE outcome request(uint64_t header, uint64_t a, uint64_t b, const char *file,
                                   const volatile more *extra = nullptr) {
    petition own = petition_for(header, a, b, file, extra);
    return pursue_in_memory(own);
}

/* A call that cannot be made. */
struct objection {
    communication_problem problem;
    uint64_t a;
    uint64_t b;
};

COMM_DEVICE_INLINE uint64_t header_of(const objection &reason) {
    return header_of(COMM_DETAIL_REFUSAL, 0, reason.problem) | COMM_DETAIL_UNANSWERED;
}

/* Has the host print it and keep it for its next fence. Returns its status. */
COMM_DEVICE_INLINE comm_status_t refuse(const objection &reason, site caller) {
    request(header_of(reason) | caller.line, reason.a, reason.b, caller.file);
    return communication_problem_status(reason.problem);
}

COMM_DEVICE_INLINE comm_status_t refuse(crew team, const objection &reason, site caller) {
    if (team.leads()) {
        refuse(reason, caller);
    }
    team.meet();
    return communication_problem_status(reason.problem);
}

/* No reply comes, unless the proxy is gone or was never there. */
[[noreturn]] COMM_DEVICE_CALL void end_job(int32_t exit_code, bool on_purpose, site caller) {
    if (state() != nullptr) {
        request(COMM_DETAIL_END_JOB | caller.line, static_cast<uint32_t>(exit_code),
                on_purpose ? 1 : 0, caller.file);
    }
    machine::trap();
    __builtin_unreachable();
}

} // namespace kernel
} // namespace communication

#endif
