/* An operation's result, and the ways for a caller to get it: by blocking, or through a handle. */
#ifndef CM_COMPLETION_OPERATION_H
#define CM_COMPLETION_OPERATION_H

#include "base/deputy.h"
#include "base/status.h"
#include "completion/engine.h"

/* For whom it is made, which decides what it may ask of a GPU's runtime. */
enum client {
    CLIENT_PROGRAM,
    CLIENT_PEER,
    CLIENT_DEPUTY
};

struct operation {
    /* Its first step. */
    struct task task;
    /* The first failure and its explanation, which the operation owns. */
    comm_status_t status;
    char *reason;
    /* It does not use the network, as far as its first steps could tell. */
    bool nearby;
    enum client client;
    /* With a handle: it starts after its thread's earlier work; its end is an acquire. */
    bool releases;
    bool acquires;
    /* With a handle: no fence or release waits for it. */
    bool unfenced;
    /* With a handle: it is lined up, in the sense of pending.h, by its first steps. */
    bool lined_up;
    atomic_bool done;
    /* If set, takes over the operation when it finishes. */
    void (*finished)(struct operation *operation);
    uint32_t slot;
};

static inline enum client client_here(void) {
    return cm_deputy.active ? CLIENT_DEPUTY : CLIENT_PROGRAM;
}

/* Whether a step may block: this thread has just started the operation and will wait for it, and
 * has not yet taken the network over from the progress thread. */
bool cm_operation_is_awaited_here(const struct operation *operation);

/* These need the engine's lock. */

/* Keeps an error and this thread's reason for it, unless the operation has failed already. */
void cm_operation_fail(struct operation *operation, comm_status_t status);
/* The operation's last act: afterwards its memory may be gone. */
void cm_operation_finish(struct operation *operation);

/* These are called without it. */

/* Whether an operation without `finished` has ended. It suits a wait's `done`. */
bool cm_operation_is_done(void *context);

/* Runs the operation to its end. A failure is explained. */
comm_status_t cm_operation_run(struct operation *operation);

/* Takes a finished operation's result, and makes its reason this thread's. */
comm_status_t cm_operation_result(struct operation *operation);

#endif
