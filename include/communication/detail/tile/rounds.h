/* The messages of one collective on one channel, which is a round. Not for direct use.
 *
 * No member ends a round before all have begun it. A sender is therefore at most one round ahead
 * of a receiver, and rounds take the two inboxes and sets of flags in turn. Within a round no byte
 * of an inbox gets two messages. This holds whatever the kind and the shape of each round, and from
 * one launch to the next, so nothing is ever cleared.
 *
 * A message sets its sender's flag to a stamp, which only rises, and a label, which stands for the
 * call's arguments. A member that refuses the call, or sees another label, sends everyone the
 * round's last stamp and waits for theirs. None can succeed without it, so all do the same.
 *
 * Rounds pair by their number alone, so a member that leaves one out meets the others' earlier
 * launch. The label therefore covers the launch, and the last stamp comes with the launch in its
 * place, which tells this from a difference that the next round can survive. */
#ifndef COMMUNICATION_DETAIL_TILE_ROUNDS_H
#define COMMUNICATION_DETAIL_TILE_ROUNDS_H

#include <communication/detail/tile/order.h>

namespace communication {
namespace tiling {

constexpr uint32_t label_bits = 12;
/* A prime, so that calls which differ in one small number never have the same label. */
constexpr uint32_t labels = 4093;

template <class... Numbers>
COMM_DEVICE_INLINE uint64_t label_of(Numbers... numbers) {
    uint32_t label = 0;
    ((label = (label * 1021 + static_cast<uint32_t>(numbers) % labels) % labels), ...);
    return label;
}

/* The same for all threads of a block. Places are offsets in any member's workspace. */
struct round {
    uint64_t memory;
    uint64_t members;
    uint64_t rank;
    uint64_t slot_bytes;
    uint64_t channel;
    uint64_t outbox;
    uint64_t number;
    uint64_t launch;
    uint64_t label;
    /* Of one member's elements, and their type if they are summed. */
    uint64_t bytes;
    comm_type_t type;
    call_site caller;

    COMM_DEVICE_INLINE workspace_head *head() const {
        return at<workspace_head>(memory);
    }

    /* The distance is at most the team's size. */
    COMM_DEVICE_INLINE uint64_t after(uint64_t distance) const {
        const uint64_t sum = rank + distance;
        return sum < members ? sum : sum - members;
    }

    COMM_DEVICE_INLINE uint64_t own(uint64_t place) const {
        return memory + place;
    }

    COMM_DEVICE_INLINE uint64_t on(uint64_t member, uint64_t place) const {
        return kernel::peek(at<const uint64_t>(own(sizeof(workspace_head)))[member]) + place;
    }

    COMM_DEVICE_INLINE uint64_t flag(uint64_t sender) const {
        return channel + sizeof(channel_head) + (number % 2 * members + sender) * sizeof(uint64_t);
    }

    COMM_DEVICE_INLINE uint64_t inbox(uint64_t slot) const {
        return outbox + (1 + number % 2 * inbox_slots(members) + slot) * slot_bytes;
    }

    /* Steps count from 1, and the last is that of a refusal. */
    COMM_DEVICE_INLINE uint64_t last_step() const {
        return 2 * members + 1;
    }

    COMM_DEVICE_INLINE uint64_t stamp(uint64_t step) const {
        return (number * last_step() + step) << label_bits;
    }

    COMM_DEVICE_INLINE uint64_t label_at(uint64_t step) const {
        return step == last_step() ? label_of(launch) : label;
    }
};

COMM_DEVICE_INLINE void count_bytes(const round &now, uint64_t bytes) {
    if (block().leads() && bytes != 0) {
        machine::fetch_add<scope::gpu>(&now.head()->bytes_moved, bytes);
    }
}

/* Puts bytes to a member, and then sets one of its words. All of the block's earlier accesses come
 * before that. */
COMM_DEVICE_CALL comm_status_t put_and_set(const round &now, uint64_t member, uint64_t to,
                                           uint64_t from, uint64_t bytes, uint64_t word,
                                           uint64_t value) {
    const uint64_t theirs = now.on(member, 0);
    count_bytes(now, bytes);
    return note_failure(
        now.head(), kernel::copy_signal(at<void>(theirs + to), at<const void>(now.own(from)), bytes,
                                        1, at<const void>(theirs + word), value, COMM_SIGNAL_SET,
                                        COMM_BY_BLOCK, now.caller.file, now.caller.line));
}

COMM_DEVICE_INLINE comm_status_t send(const round &now, uint64_t member, uint64_t step, uint64_t to,
                                      uint64_t from, uint64_t bytes) {
    return put_and_set(now, member, to, from, bytes, now.flag(now.rank),
                       now.stamp(step) | now.label_at(step));
}

/* Waits for a step of the `senders` members before this one. Gives a negated error, and the first
 * sender that disagrees plus 1, of which one at most is not 0. */
COMM_DEVICE_CALL pair listen(const round &now, uint64_t senders, uint64_t step) {
    pair heard = {0, 0};
    COMM_DEVICE_ROLLED
    for (uint64_t i = 1; block().leads() && i <= senders && (heard.low | heard.high) == 0; i++) {
        const uint64_t sender = now.after(now.members - i);
        const uint64_t *const flag = at<const uint64_t>(now.own(now.flag(sender)));
        heard.low = finding_of(await_word(now.head(), flag, now.stamp(step), now.caller));
        const uint64_t seen = machine::load<scope::system>(flag);
        const bool agrees = (seen < now.stamp(now.last_step()) || step == now.last_step()) &&
                            seen % (1U << label_bits) == now.label_at(step);
        heard.high = heard.low != 0 || agrees ? 0 : sender + 1;
    }
    return block().share(heard);
}

/* Ends a round that no member can finish, and gives `refusal`. The channel is fit for the next
 * round, unless a member is in another launch: that is reported and given instead. */
COMM_DEVICE_CALL comm_status_t abandon(const round &now, comm_status_t refusal) {
    comm_status_t status = COMM_OK;
    COMM_DEVICE_ROLLED
    for (uint64_t i = 1; i < now.members && status == COMM_OK; i++) {
        status = send(now, now.after(i), now.last_step(), 0, 0, 0);
    }
    const uint64_t stray =
        status == COMM_OK ? listen(now, now.members - 1, now.last_step()).high : 0;
    return stray == 0 ? refusal
                      : note_failure(now.head(), refuse(COMM_DETAIL_PROBLEM_TILE_LAUNCHES_DIFFER,
                                                        stray - 1, now.launch + 1, now.caller));
}

COMM_DEVICE_INLINE comm_status_t receive(const round &now, uint64_t senders, uint64_t step) {
    const pair heard = listen(now, senders, step);
    if (heard.high == 0) {
        return status_of(heard.low);
    }
    const comm_status_t status = abandon(now, COMM_OK);
    return status != COMM_OK
               ? status
               : refuse(COMM_DETAIL_PROBLEM_TILE_MEMBERS_DIFFER, heard.high - 1, 0, now.caller);
}

/* A step in which every member sends to every other. Those from `first` up to `end` get its outbox,
 * in the slot of its rank. */
COMM_DEVICE_CALL comm_status_t deal(const round &now, uint64_t step, uint64_t first, uint64_t end) {
    comm_status_t status = COMM_OK;
    COMM_DEVICE_ROLLED
    for (uint64_t i = 1; i < now.members && status == COMM_OK; i++) {
        const uint64_t member = now.after(i);
        status = send(now, member, step, now.inbox(now.rank), now.outbox,
                      member >= first && member < end ? now.bytes : 0);
    }
    return status != COMM_OK ? status : receive(now, now.members - 1, step);
}

/* Where a member's elements are, for a receiver of a deal. */
COMM_DEVICE_INLINE uint64_t dealt_by(const round &now, uint64_t member) {
    return now.own(member == now.rank ? now.outbox : now.inbox(member));
}

/* One thread's. Takes the channel of a tile and numbers the round, whose label is yet to be set. */
COMM_DEVICE_INLINE comm_status_t enter(round &now, const tile_workspace &space,
                                       uint64_t tile_number) {
    now.memory = number_of(space.memory);
    now.members = static_cast<uint64_t>(space.size);
    now.rank = static_cast<uint64_t>(space.rank);
    now.slot_bytes = space.slot_bytes;
    now.channel = channel_offset(space, tile_number);
    now.outbox = now.channel + space.first_slot;
    now.launch = kernel::peek(now.head()->launches);
    const uint64_t &broken = now.head()->broken;
    const comm_status_t earlier = status_of(kernel::peek(broken));
    if (earlier != COMM_OK) {
        return report(earlier == COMM_ERR_PEER_LOST ? COMM_DETAIL_PROBLEM_LOST
                      : earlier == COMM_ERR_TIMEOUT ? COMM_DETAIL_PROBLEM_TIMEOUT
                                                    : COMM_DETAIL_PROBLEM_TILE_BROKEN,
                      number_of(&broken), finding_of(earlier), now.caller);
    }
    await_channel(space, tile_number, now.caller);
    /* Also if another tile gave up its wait, and so passed the channel on too soon. */
    const comm_status_t status = status_of(kernel::peek(broken));
    if (status == COMM_OK) {
        now.number =
            machine::fetch_add<scope::gpu>(&channel_of(space, tile_number)->rounds, uint64_t{1});
    }
    return status;
}

} // namespace tiling
} // namespace communication

#endif
