/* The state, and what a thread does while it waits. Not for direct use.
 *
 * A kernel needs the registers of its deepest chain of calls, added up. So waiting loops only call
 * small functions that are not inlined, from which the compiler cannot hoist anything. */
#ifndef COMMUNICATION_DETAIL_DEVICE_WAITING_H
#define COMMUNICATION_DETAIL_DEVICE_WAITING_H

#include <communication/detail/device/layout.h>
#include <communication/detail/device/mailbox.h>

namespace communication {
namespace kernel {

using machine::constants;

/* Null until this GPU is attached, and after finalize. */
COMM_DEVICE_INLINE communication_state *state() {
    return at<communication_state>(constants().state);
}

COMM_DEVICE_INLINE uint64_t peek(const uint64_t &word) {
    return machine::load<scope::gpu>(&word);
}

COMM_DEVICE_INLINE communication_news *news() {
    return at<communication_news>(constants().news);
}

COMM_DEVICE_INLINE communication_board *board() {
    return at<communication_board>(constants().board);
}

COMM_DEVICE_INLINE communication_mailbox *mailbox() {
    return at<communication_mailbox>(constants().mailbox);
}

/* Does nothing if another thread is at it. */
COMM_DEVICE_CALL void read_news() {
    communication_state *const own = state();
    if (machine::lane() != first_lane(machine::active()) || peek(own->reading) != 0 ||
        machine::exchange<scope::gpu>(&own->reading, uint64_t{1}) != 0) {
        return;
    }
    const uint64_t posted = machine::load<scope::system>(&mailbox()->posted);
    const pair fenced = machine::load_pair<scope::system>(&news()->progress.passed);
    const pair taken = machine::load_pair<scope::system>(&news()->progress.consumed);
    machine::store<scope::system>(&mailbox()->heartbeat, machine::clock_ns());
    if (fenced.low > peek(own->passed) || taken.low > peek(own->consumed)) {
        /* Hands the proxy's release on to whoever reads the copies. */
        machine::fence<scope::system>();
        machine::fetch_max(&own->clean, fenced.high);
        machine::fetch_max(&own->passed, fenced.low);
        machine::fetch_max(&own->consumed, taken.low);
        machine::store<scope::gpu>(&own->moved_at, machine::clock_ns());
    }
    if (taken.high != 0) {
        machine::store<scope::gpu>(&own->lost, taken.high);
    }
    machine::store<scope::gpu>(&own->reading, uint64_t{0});
    open_job(board(), mailbox(), posted);
}

/* A waiting thread's share of the mailbox's job. A claim is a unit plus 1, or 0. */
COMM_DEVICE_CALL uint64_t claim_a_unit() {
    return has_unclaimed(board()) ? claim_units(board(), 1).high : 0;
}

COMM_DEVICE_CALL void carry_out_claim(uint64_t claim) {
    carry_out_unit(board(), claim - 1);
}

COMM_DEVICE_CALL void finish_claim() {
    machine::release<scope::system>();
    finish_units(board(), mailbox(), 1);
}

/* How long a thread has waited, in one register: its first turns, counted; then a mark, and the
 * clock when they ended. */
using patience = uint32_t;
constexpr patience hasty_turns = 16;
constexpr patience out_of_patience = hasty_turns + 1;
constexpr patience timing = UINT32_C(1) << 31;
constexpr uint32_t tick_bits = 20;
constexpr uint32_t pause_ns = 1000;

enum class awaiting : uint32_t {
    a_word,
    /* It ends its own waits after COMM_TIMEOUT, with a better message, so it gets longer. */
    the_proxy
};

COMM_DEVICE_CALL patience pace(patience so_far, awaiting what) {
    if (so_far < hasty_turns) {
        return so_far + 1;
    }
    machine::pause(has_unclaimed(board()) ? 0 : pause_ns);
    const uint64_t timeout_ns = constants().timeout_ns;
    const patience now = static_cast<patience>(machine::clock_ns() >> tick_bits) | timing;
    if (so_far < timing || timeout_ns == 0) {
        return now;
    }
    const uint64_t waited_ns = uint64_t{(now - so_far) & (timing - 1)} << tick_bits;
    if (what == awaiting::a_word) {
        return waited_ns > timeout_ns + (1U << tick_bits) ? out_of_patience : so_far;
    }
    const uint64_t moved_at = peek(state()->moved_at);
    const uint64_t clock = machine::clock_ns();
    const uint64_t stalled_ns = smaller(waited_ns, clock - smaller(moved_at, clock));
    if (stalled_ns <= 2 * timeout_ns + 2000000000 && peek(state()->abandoned) == 0) {
        return so_far;
    }
    machine::store<scope::gpu>(&state()->abandoned, uint64_t{1});
    machine::store<scope::system>(&news()->abandoned, uint64_t{1});
    return out_of_patience;
}

/* One turn of a waiting loop, which starts at 0. Every such loop takes it, or the mailbox could
 * starve. It never waits for anything itself. */
COMM_DEVICE_INLINE patience bide(patience so_far, awaiting what) {
    read_news();
    const uint64_t claim = claim_a_unit();
    if (claim != 0) {
        carry_out_claim(claim);
        finish_claim();
    }
    return pace(so_far, what);
}

} // namespace kernel
} // namespace communication

#endif
