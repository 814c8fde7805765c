/* Staging buffers and GPU queues, lent in order of asking. Every call needs the engine's lock. */
#ifndef CM_ROUTES_POOL_H
#define CM_ROUTES_POOL_H

#include "completion/engine.h"

/* Each use has buffers of its own. Otherwise two locales could fill theirs with requests to each
 * other and have none left to serve with, and a stopped peer would hold up local copies. */
enum staging_use {
    STAGING_LOCAL,
    STAGING_OUTGOING,
    STAGING_SERVING,
    STAGING_USES
};

#define STAGES_PER_USE 3

struct pool;

struct claim {
    /* Scheduled once `item` is set, if the claim had to wait. */
    struct task *then;
    void *item;
    struct pool *pool;
    STAILQ_ENTRY(claim) link;
};

/* These return whether the item is there at once. A buffer has PIECE_BYTES of pinned memory. */
bool cm_claim_buffer(struct claim *claim, enum staging_use use);
bool cm_claim_queue(struct claim *claim, int device);

void cm_claim_release(struct claim *claim);

#endif
