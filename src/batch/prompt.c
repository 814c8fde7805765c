/* COMM_PROMPT: which operations leave by themselves, and sending those.
 *
 * A thread's first operation to each locale leaves at once, and the next are buffered. It starts
 * afresh when a wait, a test, a fence or comm_order has sent its buffers, and after a pause in
 * which all were answered. An answer is not enough: with many locales each would come before its
 * locale's next operation, and nothing would ever be buffered. */
#include "base/budget.h"
#include "batch/packer.h"
#include "completion/failures.h"
#include "completion/progress.h"

#include <stdlib.h>

/* Twice what a send over TCP costs, so a message after each such pause adds a half at most. */
#define PAUSE_NS (10 * MICROSECOND)
/* With this many unanswered, the sender takes replies too. */
#define MANY_ALONE 16
/* A receiver that waits for a word may keep its acknowledgement for its answer to carry, which
 * saves it a send. That would hold up a fence by 100 us or more, so it takes this many without one.
 */
#define UNAWAITED_TO_RELAX 16

static uint64_t bit_of(int32_t locale) {
    /* Neighbours in a grid are often a power of two apart. */
    return UINT64_C(1) << ((uint64_t)locale * UINT64_C(0x9e3779b97f4a7c15) >> 58);
}

static unsigned count_alone(const struct packer *packer) {
    return atomic_load_explicit(&packer->alone, memory_order_relaxed);
}

/* Whether an operation to a locale for which nothing is buffered should leave at once. */
static bool claim(struct packer *packer, int32_t locale) {
    _Atomic(uint64_t) *const prompted = &packer->record->prompted;
    uint64_t locales = atomic_load_explicit(prompted, memory_order_relaxed);
    if (locales != 0 && !atomic_load_explicit(&packer->streaming, memory_order_relaxed) &&
        count_alone(packer) == 0 && clock_ns() - packer->prompted_at > PAUSE_NS) {
        locales = 0;
    }
    atomic_store_explicit(prompted, locales | bit_of(locale), memory_order_relaxed);
    return (locales & bit_of(locale)) == 0;
}

static void finished(struct operation *operation) {
    struct batch *const batch = CONTAINER_OF(operation, struct batch, operation);
    struct packer *const packer = batch->pending.record->packer;
    cm_packer_fail(packer, cm_operation_result(operation), batch->thread, batch->site);
    atomic_fetch_sub_explicit(&packer->alone, 1, memory_order_relaxed);
    cm_pending_remove(&batch->pending);
    cm_budget_give(BUDGET_BATCHES, cm_batch_footprint(batch->room));
    free(batch);
}

static bool is_unhurried(struct packer *packer) {
    const unsigned waits = cm_pending_waits();
    packer->unawaited = waits != packer->waits_seen
                            ? 0
                            : packer->unawaited + (packer->unawaited < UNAWAITED_TO_RELAX);
    packer->waits_seen = waits;
    /* Only one can be kept. Of data and its flag, the data's is sent while the flag travels. */
    const bool follows = count_alone(packer) > 0;
    const bool leads = packer->followed && !follows;
    packer->followed = follows;
    return packer->unawaited == UNAWAITED_TO_RELAX && !leads;
}

/* False if there is no memory for a batch of its own. */
static bool send_alone(struct packer *packer, const struct addition *addition, struct site site) {
    struct batch_room room = cm_batch_room_for_one(addition->bytes);
    room.result_bytes += addition->dst->address != NULL ? addition->bytes : 0;
    if (!cm_budget_take(BUDGET_BATCHES, cm_batch_footprint(room))) {
        return false;
    }
    struct batch *const batch = cm_batch_create(addition->key, room);
    if (batch == NULL) {
        cm_budget_give(BUDGET_BATCHES, cm_batch_footprint(room));
        return false;
    }
    cm_addition_add(batch, addition);
    batch->unhurried = is_unhurried(packer);
    batch->site = site;
    batch->thread = cm_failures_thread();
    batch->operation.finished = finished;
    cm_engine_lock();
    cm_pending_add(&batch->pending, packer->record, NULL);
    atomic_fetch_add_explicit(&packer->alone, 1, memory_order_relaxed);
    batch->operation.task.run(&batch->operation.task);
    cm_engine_run();
    if (count_alone(packer) >= MANY_ALONE) {
        cm_engine_pass(true);
    }
    cm_engine_unlock();
    cm_progress_hand_back();
    return true;
}

static bool is_collecting(struct packer *packer, struct batch_key key, int32_t locale) {
    const uint64_t lane = communication_lane_index(communication_address_make((uint64_t)locale, 0));
    if (packer->lanes != NULL && COMM_DETAIL_RELAXED(packer->lanes[lane].mode) != 0) {
        return true;
    }
    packer_lock(packer);
    const bool open = packer->open[packer_slot(packer, key)] != NULL;
    packer_unlock(packer);
    return open;
}

comm_status_t cm_prompt_send_or_buffer(struct packer *packer, const struct addition *addition,
                                       buffering_t *buffer, struct site site) {
    const struct batch_key key = addition->key;
    const int32_t locale = key.kind == BATCH_LOCAL ? addition->dst->reach.locale : key.locale;
    atomic_store_explicit(&packer->prompt, true, memory_order_relaxed);
    if (key.kind == BATCH_RELAY || is_collecting(packer, key, locale)) {
        return buffer(packer, addition, site);
    }
    comm_status_t status = COMM_OK;
    communication_thread_v1.unsettled = 1;
    if (!claim(packer, locale) ||
        !(addition_apply_on_host(addition) || send_alone(packer, addition, site))) {
        cm_packer_begin_stream(packer);
        status = buffer(packer, addition, site);
        cm_progress_hand_back();
    }
    packer->prompted_at = clock_ns();
    return status;
}
