/* Work for a GPU. It runs on a queue that is lent for it, or goes through the mailbox where a
 * kernel or a stream that is waiting for us could hold a queue up. Every call needs the engine's
 * lock. */
#ifndef CM_ROUTES_WORK_H
#define CM_ROUTES_WORK_H

#include "completion/operation.h"
#include "routes/mailbox.h"
#include "routes/pool.h"

/* When it goes through the mailbox, once the process is guarded. */
enum work_way {
    /* Never, since a kernel cannot do it. */
    WAY_QUEUE,
    /* For a deputy; and while a kernel waits, since a lazy load may hold the copy engines. */
    WAY_COPY_ENGINE,
    /* For a peer or a deputy; and while a kernel waits. */
    WAY_SHAPE,
    WAY_MAILBOX
};

struct work;

struct work_kind {
    /* For an error message. */
    const char *doing;
    /* Puts all of it on a queue. The lock may not be held. */
    int (*enqueue)(const struct work *work, struct gpu_queue *queue);
    /* As for a posting. */
    bool (*describe)(struct work *work, struct communication_job *job);
};

struct work {
    /* The caller sets these, and zeroes the rest. */
    const struct work_kind *kind;
    enum work_way way;
    int device;
    bool crosses_bus;
    /* Nothing else of its operation is under way, or could be. */
    bool alone;
    /* Takes any failure. */
    struct operation *operation;
    /* Scheduled when it is over. */
    struct task *then;

    /* Valid then. */
    bool failed;

    /* On a queue: a thread is asking the runtime without the lock; and the last answer. */
    bool asking;
    bool ended;
    int error;
    struct task step;
    uint64_t queued_at;
    struct claim queue;
    struct posting posting;
};

/* It may drop the lock, and `then` may have run on return. */
void cm_work_start(struct work *work);

/* Whether a call to the runtime could block now, until we have served the device. */
bool cm_work_is_hazardous(int device);
/* Whether this step of the operation must therefore make none, or is a deputy's. */
bool cm_work_shuns_runtime(const struct operation *operation, int device);

#endif
