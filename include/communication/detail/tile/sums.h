/* The ways to sum the members' outboxes. Not for direct use, but for all_reduce_variant. */
#ifndef COMMUNICATION_DETAIL_TILE_SUMS_H
#define COMMUNICATION_DETAIL_TILE_SUMS_H

#include <communication/detail/tile/registers.h>
#include <communication/detail/tile/rounds.h>

namespace communication {

/* With atomic and spinlock, the order of a sum differs among members and among runs. The others
 * give all members the same bits, every time. */
enum class all_reduce_variant {
    /* one_shot for two members or small tiles, and otherwise two_shot. */
    automatic,
    /* Each adds its elements to every other's sum, with atomics. */
    atomic,
    /* Chunks go round the team, once to be summed and once to be spread. */
    ring,
    /* Each sends its tile to every other, and sums them all. */
    one_shot,
    /* Each sums one chunk, and sends it to every other. */
    two_shot,
    /* Each locks every other's sum in turn, gets it, adds to it and puts it back. */
    spinlock
};

namespace tiling {

template <class T>
COMM_DEVICE_INLINE uint64_t add_halves(uint64_t a, uint64_t b) {
    const auto sum = [=](uint32_t shift) -> uint64_t {
        return same_bits<uint32_t>(same_bits<T>(static_cast<uint32_t>(a >> shift)) +
                                   same_bits<T>(static_cast<uint32_t>(b >> shift)));
    };
    return sum(0) | sum(32) << 32;
}

/* Integers wrap. */
COMM_DEVICE_INLINE uint64_t add_packed(comm_type_t type, uint64_t a, uint64_t b) {
    return type == COMM_TYPE_FLOAT ? add_halves<float>(a, b)
           : type == COMM_TYPE_DOUBLE
               ? same_bits<uint64_t>(same_bits<double>(a) + same_bits<double>(b))
           : communication_type_size(type) == 4 ? add_halves<uint32_t>(a, b)
                                                : a + b;
}

/* The terms of a sum: `count` places at equal steps, but for one that is elsewhere. */
struct terms {
    uint64_t count;
    uint64_t first;
    uint64_t step;
    uint64_t odd_one;
    uint64_t elsewhere;
};

COMM_DEVICE_INLINE terms only(uint64_t place) {
    return {1, 0, 0, 0, place};
}

COMM_DEVICE_INLINE terms both(uint64_t place, uint64_t other) {
    return {2, place, 0, 1, other};
}

/* Sums them in order, in whole pairs, for which every slot and chunk has room. `to` may be one of
 * them. The block meets before and after. */
COMM_DEVICE_CALL void add_up(const round &now, uint64_t to, terms from, uint64_t bytes) {
    constexpr uint32_t depth = 2;
    const comm_type_t type = now.type;
    const uint64_t memory = now.own(0);
    const uint32_t apart = machine::block_threads() * uint32_t{sizeof(pair)};
    block().meet();
    COMM_DEVICE_ROLLED
    for (uint64_t skip = machine::thread_in_block() * sizeof(pair); skip < bytes;
         skip += depth * apart) {
        pair sums[depth] = {};
        COMM_DEVICE_ROLLED
        for (uint64_t term = 0; term < from.count; term++) {
            const uint64_t place =
                term == from.odd_one ? from.elsewhere : from.first + term * from.step;
            pair held[depth] = {};
            COMM_DEVICE_UNROLL
            for (uint32_t k = 0; k < depth; k++) {
                if (skip + k * apart < bytes) {
                    held[k] = machine::load_data<caching::bypassed>(
                        at<const pair>(memory + place + skip + k * apart));
                }
            }
            COMM_DEVICE_UNROLL
            for (uint32_t k = 0; k < depth; k++) {
                sums[k] = term == 0 ? held[k]
                                    : pair{add_packed(type, sums[k].low, held[k].low),
                                           add_packed(type, sums[k].high, held[k].high)};
            }
        }
        COMM_DEVICE_UNROLL
        for (uint32_t k = 0; k < depth; k++) {
            if (skip + k * apart < bytes) {
                machine::store_data<caching::bypassed>(at<pair>(memory + to + skip + k * apart),
                                                       sums[k]);
            }
        }
    }
    block().meet();
}

/* The members from `first` up to `end` get the sum in their outbox. */
COMM_DEVICE_INLINE comm_status_t sum_in_one_shot(const round &now, uint64_t first, uint64_t end) {
    const comm_status_t status = deal(now, 1, first, end);
    if (status == COMM_OK && now.rank >= first && now.rank < end) {
        add_up(now, now.outbox, {now.members, now.inbox(0), now.slot_bytes, now.rank, now.outbox},
               now.bytes);
    }
    return status;
}

/* ---- In chunks, one for each member. The last ones may be short or empty. ---- */

COMM_DEVICE_INLINE uint64_t chunk_step(const round &now) {
    return round_up(now.bytes, now.members * sizeof(pair)) / now.members;
}

COMM_DEVICE_INLINE uint64_t chunk_bytes(const round &now, uint64_t step, uint64_t chunk) {
    return kernel::smaller(now.bytes - kernel::smaller(chunk * step, now.bytes), step);
}

/* The chunks to be summed arrive in slot 0, and the sums in slot 1. */
COMM_DEVICE_CALL comm_status_t sum_in_two_shots(const round &now) {
    const uint64_t step = chunk_step(now);
    const uint64_t mine = now.rank * step;
    comm_status_t status = COMM_OK;
    COMM_DEVICE_ROLLED
    for (uint64_t shot = 0; shot < 2 && status == COMM_OK; shot++) {
        if (shot == 1) {
            add_up(now, now.inbox(1) + mine,
                   {now.members, now.inbox(0), step, now.rank, now.outbox + mine},
                   chunk_bytes(now, step, now.rank));
        }
        COMM_DEVICE_ROLLED
        for (uint64_t i = 1; i < now.members && status == COMM_OK; i++) {
            const uint64_t member = now.after(i);
            status = send(now, member, shot + 1, now.inbox(shot) + mine,
                          shot == 0 ? now.outbox + member * step : now.inbox(1) + mine,
                          chunk_bytes(now, step, shot == 0 ? member : now.rank));
        }
        status = status == COMM_OK ? receive(now, now.members - 1, shot + 1) : status;
    }
    return status;
}

/* Each hop has its own place in slots 0 and 1, and the sum ends in the outbox. */
COMM_DEVICE_CALL comm_status_t sum_in_a_ring(const round &now) {
    const uint64_t step = chunk_step(now);
    uint64_t chunk = now.rank;
    comm_status_t status = COMM_OK;
    COMM_DEVICE_ROLLED
    for (uint64_t hop = 0; hop < 2 * (now.members - 1) && status == COMM_OK; hop++) {
        const uint64_t landing = now.inbox(0) + hop * step;
        status = send(now, now.after(1), hop + 1, landing, now.outbox + chunk * step,
                      chunk_bytes(now, step, chunk));
        status = status == COMM_OK ? receive(now, 1, hop + 1) : status;
        chunk = (chunk == 0 ? now.members : chunk) - 1;
        const uint64_t kept = now.outbox + chunk * step;
        if (status == COMM_OK) {
            add_up(now, kept, hop < now.members - 1 ? both(landing, kept) : only(landing),
                   chunk_bytes(now, step, chunk));
        }
    }
    return status;
}

/* ---- Into each other's slot 0 ---- */

COMM_DEVICE_CALL comm_status_t add_atomically(const round &now, uint64_t member) {
    const auto size = static_cast<uint32_t>(communication_type_size(now.type));
    const uint64_t sum = now.on(member, now.inbox(0));
    comm_status_t status = COMM_OK;
    count_bytes(now, now.bytes);
    COMM_DEVICE_ROLLED
    for (uint64_t skip = machine::thread_in_block() * size; skip < now.bytes && status == COMM_OK;
         skip += machine::block_threads() * size) {
        const uint64_t bits =
            kernel::read_word<caching::bypassed>(now.own(now.outbox + skip), size);
        status = add_word(sum + skip, now.type, bits, now.caller);
    }
    return conclude(status);
}

/* One thread's. Completes the adds that have gone through the proxy since a ticket, and gives the
 * failure of any batch that may have held one. A fence would also give those of earlier calls. The
 * loss of a peer is left for the next message to it. */
COMM_DEVICE_CALL comm_status_t complete_adds(const round &now, uint64_t first_ticket) {
    if (kernel::peek(kernel::state()->unsettled) <= first_ticket) {
        return COMM_OK;
    }
    const uint64_t here = kernel::constants().here;
    const kernel::site site = kernel::site_of(now.caller.file, now.caller.line);
    comm_status_t status = kernel::request(COMM_DETAIL_CONCLUSION | site.line, first_ticket,
                                           here << 32 | here, site.file)
                               .status;
    /* A conclusion leaves out the adds that the proxy itself refused for their address. */
    COMM_DEVICE_ROLLED
    for (uint64_t i = 1; i < now.members && status == COMM_OK; i++) {
        status = kernel::request(COMM_DETAIL_CHECK | site.line, now.on(now.after(i), now.inbox(0)),
                                 now.bytes, site.file)
                     .status;
    }
    return status;
}

/* One thread's. Like any wait, it serves the GPU's incoming work and ends after COMM_TIMEOUT. */
COMM_DEVICE_CALL comm_status_t take_lock(uint64_t lock, call_site caller) {
    COMM_DEVICE_ROLLED
    for (kernel::patience waited = 0;; waited = kernel::bide(waited, kernel::awaiting::a_word)) {
        uint64_t seen = 0;
        const comm_status_t status =
            kernel::atomic(COMM_ATOMIC_COMPARE_EXCHANGE, COMM_TYPE_UINT64, at<const void>(lock), 1,
                           0, &seen, COMM_ACQUIRE, caller.file, caller.line);
        if (status != COMM_OK || seen == 0) {
            return status;
        }
        const bool is_lost = kernel::peek(kernel::state()->lost) != 0;
        if (is_lost || waited == kernel::out_of_patience) {
            return report(is_lost ? COMM_DETAIL_PROBLEM_LOST : COMM_DETAIL_PROBLEM_TIMEOUT, lock,
                          seen, caller);
        }
    }
}

/* A block holds one lock at most, and waits for no other block meanwhile. */
COMM_DEVICE_CALL comm_status_t add_under_lock(const round &now, uint64_t member) {
    const uint64_t lock = now.channel + offsetof(channel_head, lock);
    comm_status_t status =
        block().share(block().leads() ? take_lock(now.on(member, lock), now.caller) : COMM_OK);
    if (status == COMM_OK) {
        count_bytes(now, now.bytes);
        status = copy_run(now.own(now.inbox(1)), now.on(member, now.inbox(0)), now.bytes,
                          COMM_BY_BLOCK, now.caller);
    }
    if (status != COMM_OK) {
        return status;
    }
    add_up(now, now.inbox(1), both(now.inbox(1), now.outbox), now.bytes);
    return put_and_set(now, member, now.inbox(0), now.inbox(1), now.bytes, lock, 0);
}

/* A sum starts as its owner's elements. Step 1 says so, and step 2 that a member has added its own.
 */
COMM_DEVICE_CALL comm_status_t sum_in_place(const round &now, bool locks) {
    add_up(now, now.inbox(0), only(now.outbox), now.bytes);
    comm_status_t status = deal(now, 1, 0, 0);
    if (status != COMM_OK) {
        return status;
    }
    const uint64_t first_ticket = block().leads() ? kernel::peek(kernel::state()->head) : 0;
    block().meet();
    COMM_DEVICE_ROLLED
    for (uint64_t i = 1; i < now.members && status == COMM_OK; i++) {
        status = locks ? add_under_lock(now, now.after(i)) : add_atomically(now, now.after(i));
    }
    if (!locks && status == COMM_OK) {
        status = block().share(block().leads() ? complete_adds(now, first_ticket) : COMM_OK);
        /* After any other failure no add is under way, so the channel can be used again. */
        if (status != COMM_OK && status != COMM_ERR_TIMEOUT) {
            return abandon(now, status);
        }
    }
    return note_failure(now.head(), status) != COMM_OK ? status : deal(now, 2, 0, 0);
}

/* Two shots send fewer bytes from three members on, but wait twice. */
COMM_DEVICE_INLINE all_reduce_variant choose(all_reduce_variant wanted, int members,
                                             uint64_t bytes) {
    constexpr uint64_t most_for_one_shot = 32768;
    return wanted != all_reduce_variant::automatic ? wanted
           : members <= 2 || bytes * static_cast<uint64_t>(members - 1) <= most_for_one_shot
               ? all_reduce_variant::one_shot
               : all_reduce_variant::two_shot;
}

COMM_DEVICE_INLINE uint64_t place_of_sums(const round &now, all_reduce_variant variant) {
    return variant == all_reduce_variant::one_shot || variant == all_reduce_variant::ring
               ? now.outbox
               : now.inbox(variant == all_reduce_variant::two_shot ? 1 : 0);
}

} // namespace tiling
} // namespace communication

#endif
