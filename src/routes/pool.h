/* Staging buffers and GPU queues, lent in order of asking. Every call needs the engine's lock. */
#ifndef CM_ROUTES_POOL_H
#define CM_ROUTES_POOL_H

#include "completion/engine.h"

#include <stdint.h>

/* No use may hold all the buffers, or two locales could fill theirs with requests to each other and
 * have none left to serve with. No peer may hold all of a use's, or a stopped one would hold up the
 * others. */
enum staging_use {
    STAGING_LOCAL,
    STAGING_OUTGOING,
    STAGING_SERVING,
    /* Peers' batches. They wait only for this locale's GPU, and its own must not wait for them. */
    STAGING_BATCHES,
    STAGING_USES
};

/* For one use and one peer: enough for a pipeline. */
#define STAGES_PER_USE 4

struct claim {
    /* Scheduled once `item` is set, if the claim had to wait. */
    struct task *then;
    /* For a buffer that goes to or comes from a peer, that peer. */
    int32_t locale;
    void *item;

    /* The device of a queue, or -1 and the use of a buffer. */
    int device;
    enum staging_use use;
    TAILQ_ENTRY(claim) link;
};

/* These return whether the item is there at once. A buffer has PIECE_BYTES of pinned memory. */
bool cm_claim_buffer(struct claim *claim, enum staging_use use);
bool cm_claim_queue(struct claim *claim, int device);

void cm_claim_release(struct claim *claim);

#endif
