/* Collecting operations in a record's open batches, and sending them in time. */
#include "batch/packer.h"

#include "base/budget.h"
#include "base/job.h"
#include "base/settings.h"
#include "batch/unordered.h"
#include "completion/failures.h"
#include "completion/handles.h"
#include "completion/progress.h"
#include "completion/wait.h"

#include <pthread.h>
#include <stdlib.h>

/* With the progress thread's naps, a buffered operation then leaves within 10 ms. */
#define TICK_NS (4 * MILLISECOND)
/* When a prompt thread begins to buffer, ticks start this far apart, and double. So the end of a
 * burst waits about as long as the burst has lasted. */
#define FIRST_TICK_NS (250 * MICROSECOND)
/* A prompt thread that buffers less than this between two ticks is not streaming. */
#define STREAM_BYTES 512
#define MIN_BATCH_BYTES (2 * KIB)
#define MAX_SLOTS 1024

static void tick(struct task *task);

static struct task timer = {.run = tick};
static bool timer_is_set;
static uint64_t tick_ns = TICK_NS;

struct packer *cm_packer_of(struct thread_record *record) {
    if (record->packer != NULL) {
        return record->packer;
    }
    size_t slots = 16;
    while (slots < 4 * (size_t)cm_job.size && slots < MAX_SLOTS) {
        slots *= 2;
    }
    struct packer *const packer = calloc(1, sizeof *packer + slots * sizeof(struct batch *));
    if (packer == NULL) {
        return EXPLAIN(NULL, "no memory to buffer copies");
    }
    packer->record = record;
    packer->slots = slots;
    packer->open = (struct batch **)(void *)(packer + 1);
    cm_engine_lock();
    record->packer = packer;
    cm_engine_unlock();
    return packer;
}

/* ---- Sending ---- */

void cm_packer_fail(struct packer *packer, comm_status_t status, uint64_t thread,
                    struct site site) {
    if (status != COMM_OK) {
        cm_record_log_failure(packer->record, status, thread, site);
    }
}

static void batch_finished(struct operation *operation) {
    struct batch *const batch = CONTAINER_OF(operation, struct batch, operation);
    struct packer *const packer = batch->pending.record->packer;
    cm_packer_fail(packer, cm_operation_result(operation), batch->thread, batch->site);
    if (batch->key.kind == BATCH_BEHIND) {
        atomic_fetch_sub_explicit(&packer->behind, 1, memory_order_release);
    }
    const size_t bytes = cm_batch_footprint(batch->room);
    cm_pending_remove(&batch->pending);
    cm_buffer_put(BUDGET_BATCHES, batch, bytes);
    cm_budget_give(BUDGET_BATCHES, bytes);
}

/* Scheduling keeps the order of cached writes, which gather nothing. */
bool cm_packer_send_slot(struct packer *packer, size_t slot) {
    struct batch *const batch = packer->open[slot];
    if (batch != NULL) {
        packer->open[slot] = NULL;
        batch->operation.finished = batch_finished;
        cm_pending_add(&batch->pending, packer->record, NULL);
        cm_engine_schedule(&batch->operation.task);
    }
    return batch != NULL;
}

/* Returns their bytes, counting at least one for each. */
static size_t send_batches(struct packer *packer) {
    size_t bytes = 0;
    packer_lock(packer);
    for (size_t slot = 0; slot < packer->slots; slot++) {
        bytes += packer->open[slot] != NULL ? 1 + packer->open[slot]->used.wire_bytes : 0;
        cm_packer_send_slot(packer, slot);
    }
    packer_unlock(packer);
    return bytes;
}

/* Its next prompt operation then goes out of line, where it can leave at once. */
static void end_stream(struct packer *packer) {
    if (atomic_load_explicit(&packer->prompt, memory_order_relaxed)) {
        atomic_store_explicit(&packer->streaming, false, memory_order_relaxed);
        cm_lanes_close(packer);
    }
}

static void send_all(struct thread_record *record) {
    if (record->packer != NULL) {
        send_batches(record->packer);
        cm_lanes_send(record->packer);
        end_stream(record->packer);
    }
}

static void vacate(struct thread_record *record) {
    if (record->packer != NULL) {
        send_batches(record->packer);
        cm_lanes_vacate(record->packer);
        end_stream(record->packer);
        atomic_store_explicit(&record->packer->prompt, false, memory_order_relaxed);
    }
}

/* An idle record's lanes are closed, so that its next operation sets the timer again. It is looked
 * at once more after that, for a record that was published as its lane closed. */
static void tick(struct task *task) {
    timer_is_set = false;
    for (struct thread_record *record = cm_thread_records(); record != NULL;
         record = record->next) {
        if (atomic_load_explicit(&record->buffering, memory_order_relaxed)) {
            struct packer *const packer = record->packer;
            const size_t in_batches = send_batches(packer);
            const size_t in_lanes = cm_lanes_send(packer);
            if (in_lanes == 0) {
                cm_lanes_close(packer);
            }
            if (in_batches + in_lanes < STREAM_BYTES) {
                end_stream(packer);
            }
            packer->idle_ticks = in_batches + in_lanes > 0 ? 0 : packer->idle_ticks + 1;
            timer_is_set |= packer->idle_ticks < 2;
            atomic_store_explicit(&record->buffering, packer->idle_ticks < 2, memory_order_release);
        }
    }
    tick_ns = smaller(2 * tick_ns, TICK_NS);
    if (timer_is_set) {
        cm_engine_set_timer(task, clock_ns() + tick_ns);
    }
}

void cm_packer_note_buffering(struct packer *packer) {
    packer->idle_ticks = 0;
    atomic_store_explicit(&packer->record->buffering, true, memory_order_release);
    if (!timer_is_set) {
        timer_is_set = true;
        cm_engine_set_timer(&timer, clock_ns() + TICK_NS);
    }
}

void cm_packer_begin_stream(struct packer *packer) {
    if (!atomic_load_explicit(&packer->streaming, memory_order_relaxed)) {
        cm_engine_lock();
        atomic_store_explicit(&packer->streaming, true, memory_order_relaxed);
        cm_packer_note_buffering(packer);
        tick_ns = FIRST_TICK_NS;
        /* Never later than it was, or one thread's bursts could hold up another's buffers. */
        cm_engine_hasten_timer(clock_ns() + tick_ns);
        cm_engine_unlock();
    }
}

void communication_lane_closed_v1(void) {
    cm_engine_lock();
    for (struct thread_record *record = cm_thread_records(); record != NULL;
         record = record->next) {
        if (record->packer != NULL) {
            cm_packer_note_buffering(record->packer);
        }
    }
    cm_engine_unlock();
    cm_progress_hand_back();
}

/* The next region at its addresses may be of another size or kind. */
static void close_all_lanes(void) {
    for (struct thread_record *record = cm_thread_records(); record != NULL;
         record = record->next) {
        if (record->packer != NULL) {
            cm_lanes_close(record->packer);
        }
    }
}

void cm_unordered_open(void) {
    static const struct buffer_hooks hooks = {send_all, vacate};
    cm_thread_set_hooks(&hooks);
    cm_regions_on_unlist(close_all_lanes);
}

void cm_unordered_close(void) {
    cm_engine_lock();
    for (struct thread_record *record = cm_thread_records(); record != NULL;
         record = record->next) {
        vacate(record);
    }
    cm_engine_unlock();
}

/* ---- Collecting ---- */

bool cm_addition_add(struct batch *batch, const struct addition *addition) {
    const struct batch_key key = addition->key;
    if (batch == NULL || batch->key.kind != key.kind || batch->key.locale != key.locale ||
        batch->key.far_locale != key.far_locale) {
        return false;
    }
    return addition->update != NULL
               ? cm_batch_add_atomic(batch, addition->dst, addition->update, addition->old)
               : cm_batch_add_copy(batch, addition->dst, addition->src, addition->bytes);
}

/* Small enough that there can be two for each locale. */
static size_t batch_bytes(size_t chosen) {
    const size_t fair = cm_budget_share(BUDGET_BATCHES) / (8 * (size_t)cm_job.size);
    const size_t wanted = chosen != 0 ? smaller(chosen, fair) : fair;
    return larger(MIN_BATCH_BYTES, smaller(wanted, BATCH_BYTES));
}

static struct batch_room room_for(const struct packer *packer, enum batch_kind kind) {
    const size_t bytes = batch_bytes(packer->buffer_bytes);
    const bool delivers = kind == BATCH_LOCAL || kind == BATCH_REMOTE;
    return (struct batch_room){bytes, kind == BATCH_REMOTE ? bytes - sizeof(struct outcome) : 0,
                               delivers ? bytes * BATCH_MOVES / BATCH_BYTES : 0};
}

static bool budget_allows(void *bytes) {
    return cm_budget_has(BUDGET_BATCHES, *(const size_t *)bytes);
}

/* Every batch gives its memory back once sent, whichever thread has opened it. */
static void take_budget(size_t bytes) {
    /* The others sleep meanwhile, or each would send the batches that the last has just opened. */
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&turn);
    while (!cm_budget_take(BUDGET_BATCHES, bytes)) {
        cm_engine_lock();
        for (struct thread_record *record = cm_thread_records(); record != NULL;
             record = record->next) {
            if (record->packer != NULL) {
                send_batches(record->packer);
            }
        }
        cm_engine_run();
        cm_engine_unlock();
        cm_wait(&(const struct wait){.done = budget_allows, .context = &bytes});
    }
    pthread_mutex_unlock(&turn);
}

comm_status_t cm_packer_add_to_new(struct packer *packer, const struct addition *addition,
                                   struct site site) {
    const struct batch_room room = room_for(packer, addition->key.kind);
    take_budget(cm_batch_footprint(room));
    struct batch *const batch = cm_batch_create_in(
        cm_buffer_get(BUDGET_BATCHES, cm_batch_footprint(room)), addition->key, room);
    if (batch == NULL) {
        cm_budget_give(BUDGET_BATCHES, cm_batch_footprint(room));
        return COMM_ERR_MEMORY;
    }
    batch->site = site;
    batch->thread = cm_failures_thread();
    cm_addition_add(batch, addition);
    if (addition->key.kind == BATCH_BEHIND) {
        atomic_fetch_add_explicit(&packer->behind, 1, memory_order_relaxed);
    }
    const size_t slot = packer_slot(packer, addition->key);
    cm_engine_lock();
    packer_lock(packer);
    const bool sent = cm_packer_send_slot(packer, slot);
    packer->open[slot] = batch;
    packer_unlock(packer);
    cm_packer_note_buffering(packer);
    /* Taking replies here lets the few batches in use stay in the CPU's cache. */
    cm_engine_pass(sent);
    cm_engine_unlock();
    cm_progress_hand_back();
    return COMM_OK;
}

static comm_status_t add(struct packer *packer, const struct addition *addition, struct site site) {
    if (addition->key.kind == BATCH_RELAY) {
        cm_pending_catch_up();
    }
    packer_lock(packer);
    const bool added = cm_addition_add(packer->open[packer_slot(packer, addition->key)], addition);
    packer_unlock(packer);
    return added ? COMM_OK : cm_packer_add_to_new(packer, addition, site);
}

static void open_inline_path(struct packer *packer) {
    struct communication_thread *const thread = &communication_thread_v1;
    thread->unsettled = 1;
    if (settings_diagnose()) {
        return;
    }
    if (packer->record->is_aggregator) {
        packer->aggregator.lanes = packer->lanes;
    } else if (!thread->writes_behind) {
        thread->lanes = packer->lanes;
    }
}

static comm_status_t buffer_copy(struct packer *packer, const struct addition *addition,
                                 struct site site) {
    const struct place *const dst = addition->dst;
    const struct place *const src = addition->src;
    const size_t bytes = addition->bytes;
    const bool put = dst->address == NULL && place_is_host(src);
    const bool get = src->address == NULL && place_is_host(dst);
    bool taken = false;
    if ((bytes == 8 || bytes == 4) && (put || get)) {
        const struct word_update update = {
            .operation = put ? COMM_ATOMIC_STORE : COMM_ATOMIC_LOAD,
            .type = bytes == 8 ? COMM_TYPE_UINT64 : COMM_TYPE_UINT32,
            .operand = put ? communication_word_read((uintptr_t)src->address, bytes) : 0};
        taken = cm_lane_take(packer, put ? dst : src, &update, put ? NULL : dst->address, site);
    }
    open_inline_path(packer);
    return taken ? COMM_OK : add(packer, addition, site);
}

static comm_status_t buffer_atomic(struct packer *packer, const struct addition *addition,
                                   struct site site) {
    const struct place *const target = addition->dst;
    const struct place *const old = addition->old;
    const bool suits_lane = place_is_host(target)
                                ? target->reach.bytes >= COMM_DETAIL_BATCHED_REGION_BYTES
                                : addition->key.kind == BATCH_REMOTE;
    const bool taken =
        (old == NULL || place_is_host(old)) && suits_lane &&
        cm_lane_take(packer, target, addition->update, old != NULL ? old->address : NULL, site);
    open_inline_path(packer);
    return taken || addition_apply_on_host(addition) ? COMM_OK : add(packer, addition, site);
}

static inline comm_status_t take(struct thread_record *record, const struct addition *addition,
                                 buffering_t *buffer, comm_flags_t flags, struct site site) {
    struct packer *const packer = cm_packer_of(record);
    if (packer == NULL) {
        return COMM_ERR_MEMORY;
    }
    return (flags & COMM_PROMPT) != 0 ? cm_prompt_send_or_buffer(packer, addition, buffer, site)
                                      : buffer(packer, addition, site);
}

size_t cm_unordered_longest_put(void) {
    return batch_bytes(0) - 8;
}

comm_status_t cm_unordered_copy(struct thread_record *record, const struct place *dst,
                                const struct place *src, size_t bytes, comm_flags_t flags,
                                struct site site) {
    const struct addition addition = {cm_batch_key_of_copy(dst, src), dst, src, bytes, NULL, NULL};
    return take(record, &addition, buffer_copy, flags, site);
}

/* This thread's, or NULL. Its first prompt operation is left to the general path, which notes it.
 */
static inline struct packer *packer_quickly(comm_flags_t flags) {
    const struct thread_record *const record = cm_thread;
    if (record == NULL || record->packer == NULL || !communication_thread_v1.unsettled ||
        atomic_load_explicit(&record->cache, memory_order_relaxed) != NULL) {
        return NULL;
    }
    const bool prompt = atomic_load_explicit(&record->packer->prompt, memory_order_relaxed);
    const comm_flags_t harmless = COMM_NONBLOCKING | (prompt ? COMM_PROMPT : 0);
    return (flags & ~harmless) == COMM_UNORDERED ? record->packer : NULL;
}

/* The region, if the thread has used it lately and it is not mapped. A word is left to the general
 * path, which may open a lane for it, unless the stream is mixed. */
static inline const struct reach *reach_quickly(struct packer *packer, uint64_t global,
                                                size_t bytes) {
    const unsigned is_word = (bytes == 4) | (bytes == 8);
    if (packer == NULL || packer->mixed_words < is_word) {
        return NULL;
    }
    packer->mixed_words -= is_word;
    const struct reach *const reach = cm_reach_remembered(global, bytes);
    return reach != NULL && reach->address == NULL ? reach : NULL;
}

bool cm_unordered_copy_quickly(uint64_t global, char *host, bool put, size_t bytes,
                               comm_flags_t flags) {
    struct packer *const packer = packer_quickly(flags);
    const struct reach *const reach = reach_quickly(packer, global, bytes);
    if (reach == NULL) {
        return false;
    }
    packer_lock(packer);
    struct batch *const batch = packer_batch_to(packer, BATCH_REMOTE, reach->locale);
    const bool added = batch != NULL && (put ? cm_batch_add_put(batch, global, host, -1, bytes)
                                             : cm_batch_add_get(batch, host, -1, global, bytes));
    packer_unlock(packer);
    return added;
}

bool cm_unordered_atomic_quickly(uint64_t global, const struct word_update *update,
                                 comm_flags_t flags) {
    struct packer *const packer = packer_quickly(flags);
    const size_t size = communication_type_size(update->type);
    const struct reach *const reach = reach_quickly(packer, global, size);
    if (reach == NULL || (reach_low_bits(reach, global) & (size - 1)) != 0) {
        return false;
    }
    packer_lock(packer);
    struct batch *const batch = packer_batch_to(packer, BATCH_REMOTE, reach->locale);
    const bool added = batch != NULL && cm_batch_add_remote_atomic(batch, global, update, NULL);
    packer_unlock(packer);
    return added;
}

comm_status_t cm_unordered_atomic(struct thread_record *record, const struct place *target,
                                  const struct word_update *update, const struct place *old,
                                  comm_flags_t flags, struct site site) {
    const struct addition addition = {cm_batch_key_of_atomic(target), target, NULL, 0, update, old};
    return take(record, &addition, buffer_atomic, flags, site);
}
