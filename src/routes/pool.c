#include "routes/pool.h"

#include "gpu/devices.h"
#include "network/message.h"

#define BUFFERS (STAGING_BYTES / PIECE_BYTES)
#define BUFFERS_PER_USE (STAGES_PER_USE + 1)
/* With those that serve copies, peers then leave one for this locale's own work. */
#define BUFFERS_FOR_BATCHES (BUFFERS - BUFFERS_PER_USE - 1)

_Static_assert(BUFFERS_PER_USE + 1 < BUFFERS, "batches can have a buffer");

TAILQ_HEAD(claims, claim);

struct buffer_loan {
    bool lent;
    enum staging_use use;
    int32_t locale;
};

static struct buffer_loan loans[BUFFERS];
static struct claims waiting_for_buffer[STAGING_USES];
static bool queue_lent[MAX_GPUS][QUEUES_PER_GPU];
static struct claims waiting_for_queue[MAX_GPUS];

static bool lend_buffer(struct claim *claim) {
    size_t of_use = 0;
    size_t of_peer = 0;
    size_t free_index = BUFFERS;
    for (size_t i = BUFFERS; i-- > 0;) {
        const bool same_use = loans[i].lent && loans[i].use == claim->use;
        of_use += same_use;
        of_peer += same_use && loans[i].locale == claim->locale;
        free_index = loans[i].lent ? free_index : i;
    }
    const size_t most = claim->use == STAGING_BATCHES ? BUFFERS_FOR_BATCHES : BUFFERS_PER_USE;
    if (free_index == BUFFERS || of_use == most || of_peer == STAGES_PER_USE) {
        return false;
    }
    loans[free_index] = (struct buffer_loan){true, claim->use, claim->locale};
    claim->item = cm_gpu_staging() + free_index * PIECE_BYTES;
    return true;
}

static bool lend_queue(struct claim *claim) {
    for (unsigned i = 0; i < QUEUES_PER_GPU; i++) {
        if (!queue_lent[claim->device][i]) {
            queue_lent[claim->device][i] = true;
            claim->item = cm_gpu_queue(claim->device, i);
            return true;
        }
    }
    return false;
}

static bool wait_in(struct claims *line, struct claim *claim) {
    if (TAILQ_EMPTY(line)) {
        TAILQ_INIT(line);
    }
    TAILQ_INSERT_TAIL(line, claim, link);
    return false;
}

static void serve_first(struct claims *line, bool (*lend)(struct claim *claim)) {
    struct claim *claim = NULL;
    TAILQ_FOREACH (claim, line, link) {
        if (lend(claim)) {
            TAILQ_REMOVE(line, claim, link);
            cm_engine_schedule(claim->then);
            return;
        }
    }
}

bool cm_claim_buffer(struct claim *claim, enum staging_use use) {
    claim->device = -1;
    claim->use = use;
    return lend_buffer(claim) || wait_in(&waiting_for_buffer[use], claim);
}

bool cm_claim_queue(struct claim *claim, int device) {
    claim->device = device;
    return lend_queue(claim) || wait_in(&waiting_for_queue[device], claim);
}

void cm_claim_release(struct claim *claim) {
    if (claim->device >= 0) {
        for (unsigned i = 0; i < QUEUES_PER_GPU; i++) {
            queue_lent[claim->device][i] &= cm_gpu_queue(claim->device, i) != claim->item;
        }
        serve_first(&waiting_for_queue[claim->device], lend_queue);
    } else {
        loans[(size_t)((char *)claim->item - cm_gpu_staging()) / PIECE_BYTES].lent = false;
        /* The other uses come first, so that none is starved. */
        for (size_t turn = 1; turn <= STAGING_USES; turn++) {
            serve_first(&waiting_for_buffer[(claim->use + turn) % STAGING_USES], lend_buffer);
        }
    }
    claim->item = NULL;
}
