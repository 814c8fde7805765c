/* The kernels, for hipcc and nvcc. A gate has one block; the others are correct with any number. */
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

#include "kernels.h"
#include "reduction.h"
#include "steps.h"

#include <communication/detail/device/mailbox.h>

namespace device = communication::kernel;
namespace machine = communication::machine;
using machine::pair;
using machine::scope;

#define KERNEL extern "C" __global__ __launch_bounds__(KERNEL_BLOCK_THREADS)

KERNEL_INLINE uint64_t thread_number() {
    return uint64_t{blockIdx.x} * KERNEL_BLOCK_THREADS + threadIdx.x;
}

KERNEL_INLINE uint64_t thread_count() {
    return uint64_t{gridDim.x} * KERNEL_BLOCK_THREADS;
}

/* The whole block carries out the moves from `first` that are before `end`, up to its fill. */
KERNEL_INLINE void run_moves(uint64_t moves, uint64_t first, uint64_t end) {
    constexpr uint32_t words_per_move = sizeof(communication_move) / sizeof(uint64_t);
    static_assert(words_per_move <= KERNEL_MOVE_LANES, "a thread fetches at most one word");

    /* The block fetches its moves together, since each separate load would cross the bus. */
    __shared__ union {
        communication_move moves[KERNEL_MOVES_PER_BLOCK];
        uint64_t words[KERNEL_MOVES_PER_BLOCK * words_per_move];
    } fetched;
    const uint32_t thread = threadIdx.x;
    const uint64_t count = device::smaller(end - first, KERNEL_MOVES_PER_BLOCK);
    if (thread < count * words_per_move) {
        fetched.words[thread] = ((const uint64_t *)moves)[first * words_per_move + thread];
    }
    __syncthreads();
    if (thread / KERNEL_MOVE_LANES < count) {
        step_move(&fetched.moves[thread / KERNEL_MOVE_LANES], thread % KERNEL_MOVE_LANES);
    }
    __syncthreads();
}

KERNEL void communication_kernel_moves(const kernel_moves batch) {
    for (uint64_t first = uint64_t{blockIdx.x} * KERNEL_MOVES_PER_BLOCK; first < batch.count;
         first += uint64_t{gridDim.x} * KERNEL_MOVES_PER_BLOCK) {
        run_moves(batch.moves, first, batch.count);
    }
}

KERNEL void communication_kernel_check(const kernel_check check) {
    uint64_t position = thread_number();
    while (position < check.count && step_check(&check, position)) {
        position += thread_count();
    }
}

KERNEL void communication_kernel_shape(const kernel_shape shape) {
    if (is_refused(&shape.verdict)) {
        return;
    }
    for (uint64_t thread = thread_number(); thread < shape.threads; thread += thread_count()) {
        step_shape(&shape, thread);
    }
}

KERNEL void communication_kernel_reduction(const gpu_reduction reduction) {
    for (uint64_t at = thread_number() * sizeof(word128); at < reduction.bytes;
         at += thread_count() * sizeof(word128)) {
        step_reduction(&reduction, at);
    }
}

/* The whole block carries out some units. It meets again before they count as done. */
KERNEL_INLINE void run_units(const communication_job &job, pair units) {
    if (job.moves == 0) {
        const uint64_t start = units.low * COMM_DETAIL_SPAN_UNIT_BYTES;
        const uint64_t end = device::smaller(units.high * COMM_DETAIL_SPAN_UNIT_BYTES, job.bytes);
        device::move_apart<machine::caching::allowed>(job.dst + start, job.src + start, end - start,
                                                      threadIdx.x, KERNEL_BLOCK_THREADS);
    } else {
        for (uint64_t first = units.low; first < units.high; first += KERNEL_MOVES_PER_BLOCK) {
            run_moves(job.moves, first, units.high);
        }
    }
}

KERNEL_INLINE communication_job job_on(const communication_board *board) {
    return {0, machine::load<scope::gpu>(&board->job.moves),
            machine::load<scope::gpu>(&board->job.dst), machine::load<scope::gpu>(&board->job.src),
            machine::load<scope::gpu>(&board->job.bytes)};
}

KERNEL_INLINE void finish(communication_board *board, communication_mailbox *mailbox,
                          uint64_t count) {
    machine::release<scope::gpu>();
    device::finish_units(board, mailbox, count);
}

/* A block's first claim, on a job that somebody has won. That thread runs, and in another wave. */
KERNEL_INLINE pair claim_first(const gpu_helper &helper) {
    uint64_t ready = 0;
    while (ready < helper.number) {
        ready = machine::load<scope::gpu>(&helper.board->ready);
    }
    if (ready != helper.number) {
        return {0, 0};
    }
    machine::acquire<scope::gpu>();
    const pair units = device::claim_units<scope::gpu>(helper.board, KERNEL_SHARE_UNITS);
    /* The launch has shown this kernel what the host wrote for its own job, but not for the next.
     */
    if (machine::load<scope::gpu>(&helper.board->opened) != helper.number) {
        machine::acquire<scope::system>();
    }
    return units;
}

/* The job cannot end while this block has units unfinished, so further claims need no fence. Each
 * is made a share ahead, which hides its round trip. */
KERNEL_INLINE void run_shares(const gpu_helper &helper, pair units) {
    const device::crew block(COMM_BY_BLOCK);
    const communication_job job = job_on(helper.board);
    uint64_t count = 0;
    while (units.low != units.high) {
        const uint64_t left = block.leads() && units.low != 0
                                  ? machine::fetch_add<scope::gpu>(&helper.board->unclaimed,
                                                                   0 - uint64_t{KERNEL_SHARE_UNITS})
                                  : 0;
        run_units(job, units);
        count += units.high - units.low;
        units = block.share(device::units_of_claim(left, KERNEL_SHARE_UNITS));
    }
    if (block.leads()) {
        finish(helper.board, helper.mailbox, count);
    }
}

/* A fence of system scope takes 1.5 us on an H100, so the usual way through here has only one. Left
 * to itself nvcc saves registers, and a long span is then 4 to 10% slower. */
extern "C" __global__
__launch_bounds__(KERNEL_BLOCK_THREADS,
                  4) void communication_kernel_helper(const gpu_helper helper) {
    const device::crew block(COMM_BY_BLOCK);
    const pair whole_job = {UINT64_MAX, 0};
    pair claimed = {0, 0};
    if (block.leads()) {
        const bool won = device::wins_job(helper.board, helper.number);
        if (won && gridDim.x > 1) {
            device::put_on_board(helper.board, helper.number, helper.job);
        }
        claimed = won && gridDim.x == 1 ? whole_job : claim_first(helper);
    }
    const pair units = block.share(claimed);
    if (units.low == whole_job.low) {
        run_units(helper.job, {0, helper.job.units});
        block.meet();
        if (block.leads()) {
            machine::fetch_max(&helper.board->ready, helper.number);
            machine::release<scope::system>();
            machine::store<scope::system>(&helper.mailbox->done, helper.number);
        }
    } else if (units.low != units.high) {
        run_shares(helper, units);
    }
}

KERNEL void communication_kernel_gate(const gpu_gate gate) {
    /* Each turn crosses the bus, so it takes more of a span than a helper's block does. */
    constexpr uint64_t gate_span_units = 4 * KERNEL_SHARE_UNITS;
    const device::crew block(COMM_BY_BLOCK);
    if (block.leads()) {
        machine::release<scope::system>();
        machine::store<scope::system>(&gate.cell->reached, gate.ticket);
    }
    for (uint64_t beat = machine::clock_ns();; beat++) {
        pair claimed = {0, 0};
        uint64_t released = 0;
        if (block.leads()) {
            released = machine::load<scope::system>(&gate.cell->released);
            const uint64_t posted = machine::load<scope::system>(&gate.mailbox->posted);
            /* After the look, or the host could take a job done here for a helper's. */
            machine::store<scope::system>(&gate.mailbox->heartbeat, beat);
            device::open_job(gate.board, gate.mailbox, posted);
            if (device::has_unclaimed(gate.board)) {
                const bool is_span = machine::load<scope::gpu>(&gate.board->job.moves) == 0;
                claimed =
                    device::claim_units(gate.board, is_span ? gate_span_units : KERNEL_SHARE_UNITS);
            }
        }
        const pair units = block.share(claimed);
        if (units.low != units.high) {
            run_units(job_on(gate.board), units);
            block.meet();
            if (block.leads()) {
                finish(gate.board, gate.mailbox, units.high - units.low);
            }
        }
        if (block.share(pair{released, 0}).low >= gate.ticket) {
            break;
        }
    }
    machine::acquire<scope::system>();
}

const void *kernel_handle(enum kernel kernel) {
    static const void *const handles[KERNEL_COUNT] = {
        (const void *)communication_kernel_moves, (const void *)communication_kernel_check,
        (const void *)communication_kernel_shape, (const void *)communication_kernel_helper,
        (const void *)communication_kernel_gate,  (const void *)communication_kernel_reduction,
    };
    return handles[kernel];
}
