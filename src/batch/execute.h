/* Carries out a series of small copies and atomics on memory that is mapped here. Those on host
 * memory are done on the spot; those that touch a GPU are collected, thousands to a kernel.
 * Every call needs the engine's lock. */
#ifndef CM_BATCH_EXECUTE_H
#define CM_BATCH_EXECUTE_H

#include "completion/operation.h"
#include "memory/region.h"
#include "routes/work.h"

struct move {
    /* As in a communication_move: an atomic works on `src`, and its old value goes to `dst`, if
     * any. */
    char *dst;
    const char *src;
    uint64_t operand;
    uint64_t expected;
    uint16_t bytes;
    uint8_t operation;
    uint8_t type;
    /* -1 for host memory. If both are devices, they are the same one. */
    int8_t dst_device;
    int8_t src_device;
    /* Waits for all earlier moves, and is left out if anything has failed. */
    bool after_all;
    /* A copy that must follow earlier ones of this kind to the same bytes. */
    bool in_order;
};

struct execution {
    /* The caller sets these, in a record that starts zeroed. */
    bool (*next)(struct execution *execution, struct move *move);
    /* Takes any failure. */
    struct operation *operation;
    /* Run when all is done, perhaps before cm_execute returns. It must not be queued. */
    struct task *then;

    struct task task;
    struct claim buffer;
    struct work work;
    int device;
    size_t moves;
    size_t returns;
    size_t data_bytes;
    bool tracks_order;
    /* Any of its kernels has failed, whatever the status says of the cause. */
    bool kernel_failed;
    bool holding;
    struct move held;
    struct extents pinned;
};

void cm_execute(struct execution *execution);

/* Keeps a region until cm_execution_unpin. False, explained, if memory is short. */
bool cm_execution_pin(struct execution *execution, struct region *region);
void cm_execution_unpin(struct execution *execution);

#endif
