/* The helper and the gate. They keep the board as real kernels do, since others may share a job. */
#include "kernels.h"

#include "../../src/gpu/module/steps.h"
#include "grid.h"
#include "standin.h"

#include <sched.h>
#include <string.h>
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

/* Bounds the time for which one thread of the test is kept by a gate. */
#define CLAIMS_PER_TURN 2048

#define REACH(pointer)                                                                             \
    ((void *)kernel_reach((uintptr_t)(pointer), sizeof *(pointer), sizeof(uint64_t)))
#define LOAD(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)
#define STORE(word, value) __atomic_store_n(&(word), (value), __ATOMIC_RELEASE)

static void open_job(struct communication_board *board, const struct communication_mailbox *mailbox,
                     uint64_t number) {
    uint64_t opened = LOAD(board->opened);
    do {
        if (opened >= number) {
            return;
        }
    } while (!__atomic_compare_exchange_n(&board->opened, &opened, number, false, __ATOMIC_ACQ_REL,
                                          __ATOMIC_ACQUIRE));
    if (LOAD(mailbox->posted) != number) {
        standin_abort("a kernel opens a job that is not posted");
    }
    const uint64_t units = LOAD(mailbox->job.units);
    STORE(board->job.moves, LOAD(mailbox->job.moves));
    STORE(board->job.dst, LOAD(mailbox->job.dst));
    STORE(board->job.src, LOAD(mailbox->job.src));
    STORE(board->job.bytes, LOAD(mailbox->job.bytes));
    STORE(board->unfinished, units);
    STORE(board->unclaimed, units);
    for (uint64_t ready = LOAD(board->ready);
         ready < number && !__atomic_compare_exchange_n(&board->ready, &ready, number, false,
                                                        __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);) {
    }
}

static void copy_span(const struct communication_job *job, uint64_t low, uint64_t high) {
    if (job->dst - job->src < job->bytes || job->src - job->dst < job->bytes) {
        standin_abort("the ends of a span overlap");
    }
    const uint64_t start = low * COMM_DETAIL_SPAN_UNIT_BYTES;
    const uint64_t end = high * COMM_DETAIL_SPAN_UNIT_BYTES;
    const uint64_t bytes = (end < job->bytes ? end : job->bytes) - start;
    if (bytes == 8 || bytes == 4 || bytes == 2) {
        word_write(job->dst + start, (uint32_t)bytes, word_read(job->src + start, (uint32_t)bytes));
    } else if (bytes > 0) {
        memcpy(kernel_reach(job->dst + start, bytes, 1), kernel_reach(job->src + start, bytes, 1),
               bytes);
    }
}

/* One block's claim. Returns whether it got anything. */
static bool take_share(struct communication_board *board, struct communication_mailbox *mailbox) {
    const uint64_t most = KERNEL_SHARE_UNITS;
    const uint64_t high = __atomic_fetch_sub(&board->unclaimed, most, __ATOMIC_ACQ_REL);
    if ((int64_t)high <= 0) {
        return false;
    }
#ifdef __SANITIZE_THREAD__
    /* An emulated kernel may have opened the job. */
    __tsan_acquire(standin_gpu_key(&board->unclaimed));
#endif
    const uint64_t low = high > most ? high - most : 0;
    if (board->job.moves == 0) {
        copy_span(&board->job, low, high);
    } else {
        const uint64_t entry_bytes = sizeof(struct communication_move);
        const union kernel_argument some = {
            .moves = {board->job.moves + low * entry_bytes, high - low}};
        kernel_run_moves(&some);
    }
    if (__atomic_sub_fetch(&board->unfinished, high - low, __ATOMIC_ACQ_REL) == 0) {
        STORE(mailbox->done, LOAD(board->opened));
    }
    return true;
}

bool kernel_run_helper(const union kernel_argument *argument) {
    const struct gpu_helper *const helper = &argument->helper;
    struct communication_board *const board = REACH(helper->board);
    struct communication_mailbox *const mailbox = REACH(helper->mailbox);
    open_job(board, mailbox, helper->number);
    while (LOAD(board->ready) < helper->number) {
        sched_yield();
    }
    while (LOAD(board->ready) == helper->number && take_share(board, mailbox)) {
    }
    return true;
}

bool kernel_run_gate(const union kernel_argument *argument) {
    const struct gpu_gate *const gate = &argument->gate;
    struct communication_board *const board = REACH(gate->board);
    struct communication_mailbox *const mailbox = REACH(gate->mailbox);
    struct gpu_gate_cell *const cell = REACH(gate->cell);
    STORE(cell->reached, gate->ticket);
    const uint64_t posted = LOAD(mailbox->posted);
    __atomic_fetch_add(&mailbox->heartbeat, 1, __ATOMIC_RELAXED);
    open_job(board, mailbox, posted);
    for (int i = 0; i < CLAIMS_PER_TURN && take_share(board, mailbox); i++) {
    }
    return LOAD(cell->released) >= gate->ticket;
}
