/* The host's side of each GPU's mailbox. It posts one job at a time, in order of asking, and sees
 * it end without calling the runtime. Every call needs the engine's lock. */
#ifndef CM_ROUTES_MAILBOX_H
#define CM_ROUTES_MAILBOX_H

#include "gpu/table.h"

#include <communication/abi.h>

#include <pthread.h>
#include <sys/queue.h>

/* A series of jobs. Between two of them, others get their turn. */
struct posting {
    /* The caller sets these, and zeroes the rest. */

    /* Gives the next job, just before it is posted, and returns whether more follow. A span may
     * have any length, and its units are left out. */
    bool (*describe)(struct posting *posting, struct communication_job *job);
    /* Its last act, which keeps the lock. A failure is explained. */
    void (*finished)(struct posting *posting, comm_status_t status);
    /* This is a thread of the program that will wait for it, and so may launch for it. */
    bool awaited;
    /* Its spans leave the card. */
    bool crosses_bus;
    /* Only this locale waits for it, so no peer's timeout would end that wait. */
    bool is_own;

    pthread_t waiter;
    uint64_t asked_at;
    /* What is left of a span. */
    struct communication_job rest;
    size_t slice_bytes;
    bool more;
    STAILQ_ENTRY(posting) link;
};

/* If it is awaited, this may drop the lock, and the posting may be over on return. */
void cm_mailbox_post(int device, struct posting *posting);

enum gpu_mood {
    MOOD_QUIET,
    /* A kernel has waited in the library, and may have ended since. */
    MOOD_UNSURE,
    /* One is waiting, or a stream has a gate. */
    MOOD_WAITING
};

/* Unless it is quiet, a call to the runtime may block until we have served the GPU. */
enum gpu_mood cm_mailbox_mood(int device);
/* Starts to find out, which ends MOOD_UNSURE within microseconds if the GPU can run anything. */
void cm_mailbox_probe(int device);

/* Counts gates from before they are queued until they are released. */
void cm_mailbox_count_gates(int change);

#endif
