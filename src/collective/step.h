/* The steps that every collective is made of. Each waits for at most one thing, and then acts. */
#ifndef CM_COLLECTIVE_STEP_H
#define CM_COLLECTIVE_STEP_H

#include <stddef.h>
#include <stdint.h>

enum step_kind {
    /* On host memory. A collective that has failed skips these, and the work in the engine. */
    STEP_MOVE,
    STEP_COMBINE,
    STEP_FILL,
    /* A move from or to another process's own memory, that of member `right`. */
    STEP_READ,
    STEP_WRITE,
    /* A combination whose ends may be off the host. Whether a kernel can run is known only when
     * the operands have come, so it turns into other steps then. */
    STEP_EXPAND,
    /* Start work in the engine, which STEP_AWAIT waits for. */
    STEP_TRANSFER,
    STEP_KERNEL,
    STEP_RESOLVE,
    STEP_AWAIT,
    /* On the group's board: wait until `round` has been left by all; publish this member's note;
     * wait for the notes of `members`; let the round's places be used again. */
    STEP_CLAIM,
    STEP_POST,
    STEP_MEET,
    STEP_LEAVE,
    /* Start a send, a receive or both; wait for them. */
    STEP_EXCHANGE,
    STEP_SETTLE,
    /* Wait for the copies that were under way when the collective began. */
    STEP_RELEASE,
};

#define NOBODY (-1)

/* Addresses are numbers, since those of a refused buffer are computed but never used. */
struct step {
    enum step_kind kind;
    union {
        struct {
            uintptr_t dst;
            uintptr_t left;
            uintptr_t right;
            size_t bytes;
        } data;
        struct {
            uint64_t round;
            uint32_t members;
        } board;
        struct passage {
            int32_t to;
            int32_t from;
            uintptr_t src;
            uintptr_t dst;
            uint32_t src_bytes;
            uint32_t dst_bytes;
        } passage;
        struct view *view;
        uint64_t ticket;
    };
};

#endif
