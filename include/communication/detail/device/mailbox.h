/* A kernel's side of the mailbox. Not for direct use.
 *
 * Nothing here waits, so a thread may call it from any waiting loop. A thread that has claimed
 * units must carry them out and finish them before it waits for anything. */
#ifndef COMMUNICATION_DETAIL_DEVICE_MAILBOX_H
#define COMMUNICATION_DETAIL_DEVICE_MAILBOX_H

#include <communication/detail/device/mailbox_layout.h>
#include <communication/detail/device/move.h>
#include <communication/detail/device/update.h>

namespace communication {
namespace kernel {

/* True for one thread, which must then put the job on the board or do all of it. */
COMM_DEVICE_INLINE bool wins_job(communication_board *board, uint64_t number) {
    return machine::load<scope::gpu>(&board->opened) < number &&
           machine::fetch_max(&board->opened, number) < number;
}

COMM_DEVICE_INLINE void put_on_board(communication_board *board, uint64_t number,
                                     const communication_job &job) {
    machine::store<scope::gpu>(&board->job.moves, job.moves);
    machine::store<scope::gpu>(&board->job.dst, job.dst);
    machine::store<scope::gpu>(&board->job.src, job.src);
    machine::store<scope::gpu>(&board->job.bytes, job.bytes);
    machine::store<scope::gpu>(&board->unfinished, job.units);
    machine::release<scope::gpu>();
    machine::exchange<scope::gpu>(&board->unclaimed, job.units);
    machine::release<scope::gpu>();
    machine::fetch_max(&board->ready, number);
}

/* Puts a job that has been posted on the board, unless somebody has. */
COMM_DEVICE_INLINE void open_job(communication_board *board, const communication_mailbox *mailbox,
                                 uint64_t number) {
    if (!wins_job(board, number)) {
        return;
    }
    /* Pairs with the host's release of `posted`. The job cannot end before it is opened. */
    machine::acquire<scope::system>();
    const uint64_t units = machine::load_pair<scope::system>(&mailbox->posted).high;
    const pair where = machine::load_pair<scope::system>(&mailbox->job.moves);
    const pair rest = machine::load_pair<scope::system>(&mailbox->job.src);
    put_on_board(board, number, {units, where.low, where.high, rest.low, rest.high});
}

COMM_DEVICE_INLINE bool has_unclaimed(const communication_board *board) {
    return static_cast<int64_t>(machine::load<scope::gpu>(&board->unclaimed)) > 0;
}

/* What subtracting `most` from `unclaimed` has claimed, if it was `left` before. */
COMM_DEVICE_INLINE pair units_of_claim(uint64_t left, uint64_t most) {
    return static_cast<int64_t>(left) > 0 ? pair{left - smaller(left, most), left} : pair{0, 0};
}

/* Claims up to `most` units of whichever job is on the board: those from `low` to before `high`. */
template <scope S = scope::system>
COMM_DEVICE_INLINE pair claim_units(communication_board *board, uint64_t most) {
    const pair units =
        units_of_claim(machine::fetch_add<scope::gpu>(&board->unclaimed, 0 - most), most);
    if (units.high != 0) {
        machine::acquire<S>();
    }
    return units;
}

/* This thread has met all who worked on the units, and then made a release of at least the GPU's
 * scope. */
COMM_DEVICE_INLINE void finish_units(communication_board *board, communication_mailbox *mailbox,
                                     uint64_t count) {
    if (machine::fetch_add<scope::gpu>(&board->unfinished, 0 - count) == count) {
        machine::fence<scope::system>();
        machine::store<scope::system>(&mailbox->done, machine::load<scope::gpu>(&board->opened));
    }
}

/* One thread's copy, in few registers, since every kernel that can wait pays for them. */
COMM_DEVICE_INLINE void move_modestly(uint64_t dst, uint64_t src, uint32_t bytes) {
    COMM_DEVICE_ROLLED
    for (; (dst | src) % 16 == 0 && bytes >= 32; dst += 32, src += 32, bytes -= 32) {
        const pair first = machine::load_data<caching::bypassed>(at<const pair>(src));
        const pair second = machine::load_data<caching::bypassed>(at<const pair>(src + 16));
        machine::store_data<caching::bypassed>(at<pair>(dst), first);
        machine::store_data<caching::bypassed>(at<pair>(dst + 16), second);
    }
    move_words<caching::bypassed>(dst, src, bytes, 0, 1);
}

COMM_DEVICE_INLINE void carry_out_unit(const communication_board *board, uint64_t unit) {
    const uint64_t moves = machine::load<scope::gpu>(&board->job.moves);
    uint64_t dst = 0;
    uint64_t src = 0;
    uint32_t bytes = 0;
    if (moves == 0) {
        const uint64_t skip = unit * COMM_DETAIL_SPAN_UNIT_BYTES;
        dst = machine::load<scope::gpu>(&board->job.dst) + skip;
        src = machine::load<scope::gpu>(&board->job.src) + skip;
        bytes = static_cast<uint32_t>(smaller(machine::load<scope::gpu>(&board->job.bytes) - skip,
                                              COMM_DETAIL_SPAN_UNIT_BYTES));
    } else {
        const communication_move *const entry = at<const communication_move>(moves) + unit;
        const uint64_t operand = machine::load<scope::system>(&entry->operand);
        const uint64_t expected = machine::load<scope::system>(&entry->expected);
        const uint8_t operation = machine::load<scope::system>(&entry->operation);
        const uint8_t type = machine::load<scope::system>(&entry->type);
        dst = machine::load<scope::system>(&entry->dst);
        src = machine::load<scope::system>(&entry->src);
        bytes = machine::load<scope::system>(&entry->bytes);
        if (operation != COMM_DETAIL_MOVE_COPY) {
            const uint64_t old = update<scope::system>(
                operation == COMM_ATOMIC_STORE ? COMM_ATOMIC_EXCHANGE : operation, type, src,
                operand, expected);
            if (dst != 0) {
                write_word<caching::bypassed>(
                    dst, static_cast<uint32_t>(communication_type_size(type)), old);
            }
            return;
        }
    }
    move_modestly(dst, src, bytes);
}

} // namespace kernel
} // namespace communication

#endif
