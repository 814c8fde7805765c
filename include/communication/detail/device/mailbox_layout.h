/* A GPU's mailbox, as the host and kernels share it. Not for direct use; its layout is ABI.
 *
 * A grid that fills the card lets no other kernel start, and loading a kernel stalls even copies.
 * So the host posts its work on GPU memory as a job, one at a time, and whoever can run takes a
 * share: a helper kernel, or any thread that is waiting in the library. */
#ifndef COMMUNICATION_DETAIL_DEVICE_MAILBOX_LAYOUT_H
#define COMMUNICATION_DETAIL_DEVICE_MAILBOX_LAYOUT_H

#include <stdint.h>

/* Keeps what different sides write on different cache lines. */
#define COMM_DETAIL_OWN_LINE __attribute__((aligned(128)))

#define COMM_DETAIL_MOVE_COPY 0xff
/* A span is shared out in units of this. One thread takes some 25 us over it. */
#define COMM_DETAIL_SPAN_UNIT_BYTES 1024

/* A small copy or an atomic. Each address is one that the GPU reaches. */
struct communication_move {
    /* A copy has any alignment, and moves one aligned word of up to 8 bytes in one piece. An atomic
     * works on the device word at `src`, with system scope, and stores the old value at `dst`,
     * which has any alignment, unless that is 0. */
    uint64_t dst;
    uint64_t src;
    uint64_t operand;
    uint64_t expected;
    uint32_t bytes;
    /* COMM_DETAIL_MOVE_COPY, or a comm_atomic_t and its comm_type_t. */
    uint8_t operation;
    uint8_t type;
};

/* Its units run in any order. They are the moves in a pinned array; or if `moves` is 0, the parts
 * of one span, whose ends do not overlap. */
struct communication_job {
    uint64_t units;
    uint64_t moves;
    uint64_t dst;
    uint64_t src;
    uint64_t bytes;
};

/* In pinned memory, where kernels only load and store. */
struct communication_mailbox {
    /* The host stores a job's number, from 1, after the job. Both stay until it is done. */
    COMM_DETAIL_OWN_LINE uint64_t posted;
    struct communication_job job;
    /* Whoever finishes a job's last unit stores its number. */
    COMM_DETAIL_OWN_LINE uint64_t done;
    /* Keeps changing while a thread waits in the library. */
    COMM_DETAIL_OWN_LINE uint64_t heartbeat;
};

/* In GPU memory, and zero at first. It holds the job that is being shared out. */
struct communication_board {
    /* Whoever raises `opened` to a job's number copies the job here, and then sets `ready`. */
    COMM_DETAIL_OWN_LINE uint64_t opened;
    uint64_t ready;
    struct communication_job job;
    /* Signed. A claim subtracts from it, and gets those units below its old value. */
    COMM_DETAIL_OWN_LINE uint64_t unclaimed;
    COMM_DETAIL_OWN_LINE uint64_t unfinished;
};

#endif
