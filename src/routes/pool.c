#include "routes/pool.h"

#include "gpu/devices.h"
#include "network/message.h"

_Static_assert(PIECE_BYTES *STAGES_PER_USE *STAGING_USES == STAGING_BYTES,
               "the buffers fill the staging memory");
_Static_assert(STAGES_PER_USE <= QUEUES_PER_GPU, "a pool has room for either kind of item");

struct pool {
    bool stocked;
    unsigned free_count;
    void *free_items[QUEUES_PER_GPU];
    STAILQ_HEAD(, claim) waiting;
};

static struct pool buffers[STAGING_USES];
static struct pool queues[MAX_GPUS];

static bool take(struct pool *pool, struct claim *claim) {
    if (!pool->stocked) {
        pool->stocked = true;
        STAILQ_INIT(&pool->waiting);
    }
    claim->pool = pool;
    if (pool->free_count == 0) {
        STAILQ_INSERT_TAIL(&pool->waiting, claim, link);
        return false;
    }
    claim->item = pool->free_items[--pool->free_count];
    return true;
}

bool cm_claim_buffer(struct claim *claim, enum staging_use use) {
    struct pool *const pool = &buffers[use];
    for (; !pool->stocked && pool->free_count < STAGES_PER_USE; pool->free_count++) {
        pool->free_items[pool->free_count] =
            cm_gpu_staging() + ((size_t)use * STAGES_PER_USE + pool->free_count) * PIECE_BYTES;
    }
    return take(pool, claim);
}

bool cm_claim_queue(struct claim *claim, int device) {
    struct pool *const pool = &queues[device];
    for (; !pool->stocked && pool->free_count < QUEUES_PER_GPU; pool->free_count++) {
        pool->free_items[pool->free_count] = cm_gpu_queue(device, pool->free_count);
    }
    return take(pool, claim);
}

void cm_claim_release(struct claim *claim) {
    struct pool *const pool = claim->pool;
    struct claim *const next = STAILQ_FIRST(&pool->waiting);
    if (next != NULL) {
        STAILQ_REMOVE_HEAD(&pool->waiting, link);
        next->item = claim->item;
        cm_engine_schedule(next->then);
    } else {
        pool->free_items[pool->free_count++] = claim->item;
    }
    claim->item = NULL;
}
