/* Opening, sending and closing lanes. communication/detail/lanes.h appends to them. */
#include "base/budget.h"
#include "base/job.h"
#include "base/reserve.h"
#include "batch/apply.h"
#include "batch/packer.h"
#include "completion/failures.h"
#include "completion/progress.h"
#include "completion/wait.h"

#include <stdlib.h>

#define MAX_RECORDS 32768
#define MIN_LANE_BYTES (4 * KIB)
/* A lane changes its mode after this many misses in a row for one other mode, with few hits. */
#define MISSES_TO_SWITCH 32
/* Misses for one mode after another show a mixed stream, which would only go on missing. */
#define MIXED_WORDS 64
/* Enough to take a peer's lane through its handshake. */
#define PASSES_PER_BUFFER 16
#define TABLE_BYTES (COMM_DETAIL_LANES * (sizeof(struct communication_lane) + sizeof(void *)))

/* Records, then for a fetching mode their destinations and the words that come back. */
struct lane_buffer {
    size_t bytes;
    /* Its lane, and each send. */
    atomic_uint users;
    _Alignas(64) char data[];
};

struct lane_shape {
    uint32_t mode;
    uint64_t start;
    uint64_t operand;
};

struct lane_state {
    /* As opened: closing clears only the mode that the appender sees. */
    struct lane_shape shape;
    size_t capacity;
    /* The one being filled, and the one before it. */
    struct lane_buffer *buffers[2];
    size_t sent;
    struct site site;
    uint64_t thread;

    /* The owner's alone. */
    struct lane_shape missed;
    unsigned misses;
    const char *cursor_at_first_miss;
};

struct lane_send {
    struct task task;
    struct pending pending;
    struct packer *packer;
    struct lane_buffer *buffer;
    uint64_t start;
    struct lane_records records;
    struct request request;
    struct site site;
    uint64_t thread;
};

static void drop_buffer(struct lane_buffer *buffer) {
    /* The release pairs with the owner's wait to fill it again. */
    if (buffer != NULL && atomic_fetch_sub_explicit(&buffer->users, 1, memory_order_release) == 1) {
        const size_t bytes = sizeof *buffer + buffer->bytes;
        cm_buffer_put(BUDGET_LANES, buffer, bytes);
        cm_budget_give(BUDGET_LANES, bytes);
    }
}

/* ---- Sending ---- */

static void end_send(struct lane_send *send, comm_status_t status) {
    if (status == COMM_ERR_BOUNDS) {
        cm_set_reason("a batch reached for memory that locale %d no longer shares; keep memory "
                      "allocated or exposed until the fence",
                      (int)communication_address_locale(send->start));
    }
    cm_packer_fail(send->packer, status, send->thread, send->site);
    drop_buffer(send->buffer);
    cm_pending_remove(&send->pending);
    free(send);
}

static void answered(struct task *task) {
    struct lane_send *const send = CONTAINER_OF(task, struct lane_send, task);
    const struct lane_records records = send->records;
    const size_t size = communication_type_size(mode_type(records.mode));
    comm_status_t status = cm_network_result(&send->request);
    if (status == COMM_OK && send->request.reply_bytes != send->request.reply.bytes) {
        status = EXPLAIN(COMM_ERR_SYSTEM, "locale %d garbled its reply", send->request.locale);
    }
    for (size_t i = 0; status == COMM_OK && records.fetched != NULL && i < records.count; i++) {
        communication_word_write(
            records.destinations[i], size,
            communication_word_read((uintptr_t)records.fetched + i * size, size));
    }
    end_send(send, status);
}

/* Stores to consecutive words need no indices. Published records are ours to rewrite. */
static size_t merge_consecutive(struct lane_send *send, char *records) {
    const size_t stride = mode_record_bytes(send->records.mode);
    const size_t count = send->records.count;
    const uint64_t first = communication_word_read((uintptr_t)records, 4);
    if (mode_operation(send->records.mode) != COMM_ATOMIC_STORE || send->records.fetched != NULL) {
        return count * stride;
    }
    for (size_t i = 1; i < count; i++) {
        if (communication_word_read((uintptr_t)records + i * stride, 4) != first + i) {
            return count * stride;
        }
    }
    const size_t size = stride - 4;
    for (size_t i = 0; i < count; i++) {
        communication_word_write(
            (uintptr_t)records + i * size, size,
            communication_word_read((uintptr_t)records + i * stride + 4, size));
    }
    send->records.mode |= MODE_CONSECUTIVE;
    send->start += first * size;
    return count * size;
}

static void deliver(struct task *task) {
    struct lane_send *const send = CONTAINER_OF(task, struct lane_send, task);
    struct lane_records *const records = &send->records;
    const size_t size = communication_type_size(mode_type(records->mode));
    const int32_t locale = (int32_t)communication_address_locale(send->start);
    struct region *const region = cm_region_find(send->start);
    const uint64_t skip = region != NULL ? send->start - region->window.start : 0;
    if (region != NULL && region->address != NULL && !region->descriptor.on_gpu) {
        const uint64_t words =
            (region->descriptor.bytes - smaller(skip, region->descriptor.bytes)) / size;
        char *const memory = region->address + skip;
        region->pins++;
        cm_engine_unlock();
        const bool all = cm_apply_lane(records, memory, words);
        cm_engine_lock();
        region->pins--;
        end_send(send, all ? COMM_OK : COMM_ERR_BOUNDS);
    } else if (locale == cm_job.here) {
        end_send(send, COMM_ERR_BOUNDS);
    } else {
        char *const payload = send->buffer->data + (records->records - send->buffer->data);
        const size_t bytes = merge_consecutive(send, payload);
        task->run = answered;
        send->request = (struct request){
            .message = {.header = {.type = MESSAGE_LANE,
                                   .arguments = {records->mode, send->start, records->operand}},
                        .payload = {.address = payload, .bytes = bytes}},
            .locale = locale,
            .reply = {.address = records->fetched,
                      .bytes = records->fetched != NULL ? records->count * size : 0},
            .then = task,
        };
        if (cm_batch_request(&send->request)) {
            cm_pending_line_up(&send->pending);
        }
    }
}

static uintptr_t *destinations_of(const struct lane_state *state) {
    const size_t record_bytes = state->capacity * mode_record_bytes(state->shape.mode);
    return (uintptr_t *)(void *)(state->buffers[0]->data + round_up(record_bytes, 8));
}

/* Returns the bytes of the records. */
static size_t send_published(struct packer *packer, size_t index) {
    struct lane_state *const state = packer->lane_states[index];
    if (state == NULL || state->shape.mode == 0) {
        return 0;
    }
    const uint32_t mode = state->shape.mode;
    const size_t stride = mode_record_bytes(mode);
    struct lane_buffer *const buffer = state->buffers[0];
    /* Pairs with the appender's release. */
    const char *const cursor = __atomic_load_n(&packer->lanes[index].cursor, __ATOMIC_ACQUIRE);
    const size_t published = (size_t)(cursor - buffer->data) / stride;
    if (published == state->sent) {
        return 0;
    }
    struct lane_send *const send = VITAL(malloc(sizeof *send));
    if (send == NULL) {
        cm_fatal("no memory to send buffered copies; ending the job");
    }
    *send = (struct lane_send){.task.run = deliver,
                               .packer = packer,
                               .buffer = buffer,
                               .start = state->shape.start,
                               .records = {mode, state->shape.operand,
                                           buffer->data + state->sent * stride,
                                           published - state->sent, NULL, NULL},
                               .site = state->site,
                               .thread = state->thread};
    if ((mode & COMM_DETAIL_MODE_FETCHES) != 0) {
        send->records.destinations = destinations_of(state) + state->sent;
        send->records.fetched = (char *)(destinations_of(state) + state->capacity) +
                                state->sent * communication_type_size(mode_type(mode));
    }
    state->sent = published;
    atomic_fetch_add_explicit(&buffer->users, 1, memory_order_relaxed);
    cm_pending_add(&send->pending, packer->record, NULL);
    cm_engine_schedule(&send->task);
    return send->records.count * stride;
}

static size_t lanes_in_use(const struct packer *packer) {
    return packer->lanes != NULL ? smaller((uint64_t)cm_job.size, COMM_DETAIL_LANES) : 0;
}

static void close_lane(struct communication_lane *lane) {
    __atomic_store_n(&lane->mode, 0, __ATOMIC_RELAXED);
}

size_t cm_lanes_send(struct packer *packer) {
    size_t bytes = 0;
    for (size_t index = 0; index < lanes_in_use(packer); index++) {
        bytes += send_published(packer, index);
    }
    return bytes;
}

void cm_lanes_close(struct packer *packer) {
    for (size_t index = 0; index < lanes_in_use(packer); index++) {
        close_lane(&packer->lanes[index]);
    }
}

void cm_lanes_vacate(struct packer *packer) {
    for (size_t index = 0; index < lanes_in_use(packer); index++) {
        struct lane_state *const state = packer->lane_states[index];
        send_published(packer, index);
        close_lane(&packer->lanes[index]);
        if (state != NULL) {
            drop_buffer(state->buffers[0]);
            drop_buffer(state->buffers[1]);
        }
        free(state);
        packer->lane_states[index] = NULL;
    }
}

/* ---- Opening ---- */

/* The table is never freed, since a thread may look at it after the job has ended. */
static bool make_table(struct packer *packer) {
    if (!cm_budget_take(BUDGET_LANES, TABLE_BYTES)) {
        return false;
    }
    struct communication_lane *const lanes = aligned_alloc(64, TABLE_BYTES);
    if (lanes == NULL) {
        cm_budget_give(BUDGET_LANES, TABLE_BYTES);
        return false;
    }
    memset(lanes, 0, TABLE_BYTES);
    cm_engine_lock();
    packer->lanes = lanes;
    packer->lane_states = (struct lane_state **)(void *)(lanes + COMM_DETAIL_LANES);
    cm_engine_unlock();
    return true;
}

/* Two threads can each have two buffers for every locale. */
static struct lane_buffer *make_buffer(const struct packer *packer) {
    const size_t fair = cm_budget_share(BUDGET_LANES) / (4 * larger(1, lanes_in_use(packer)));
    const size_t wanted = packer->buffer_bytes != 0 ? smaller(packer->buffer_bytes, fair) : fair;
    const size_t bytes =
        round_up(larger(MIN_LANE_BYTES, smaller(wanted, LANE_BYTES)), MIN_LANE_BYTES);
    if (!cm_budget_take(BUDGET_LANES, bytes)) {
        return NULL;
    }
    struct lane_buffer *const buffer = cm_buffer_get(BUDGET_LANES, bytes);
    if (buffer == NULL) {
        cm_budget_give(BUDGET_LANES, bytes);
        return NULL;
    }
    buffer->bytes = bytes - sizeof *buffer;
    atomic_init(&buffer->users, 1);
    return buffer;
}

static bool is_unused(void *buffer) {
    return atomic_load_explicit(&((struct lane_buffer *)buffer)->users, memory_order_acquire) == 1;
}

/* Sends what the lane holds, and finds it a buffer: the same if that is free, else its other. */
static struct lane_buffer *empty_lane(struct packer *packer, size_t index) {
    struct lane_state *const state = packer->lane_states[index];
    cm_engine_lock();
    close_lane(&packer->lanes[index]);
    send_published(packer, index);
    state->shape.mode = 0;
    cm_engine_run();
    /* Serving here, between buffers, saves waking the progress thread for it. */
    for (int pass = 0; pass < PASSES_PER_BUFFER && cm_engine_pass(true); pass++) {
    }
    cm_engine_unlock();
    cm_progress_hand_back();
    if (state->buffers[0] != NULL && is_unused(state->buffers[0])) {
        return state->buffers[0];
    }
    struct lane_buffer *const other =
        state->buffers[1] != NULL ? state->buffers[1] : make_buffer(packer);
    if (other != NULL) {
        state->buffers[1] = state->buffers[0];
        state->buffers[0] = other;
    }
    if (state->buffers[0] != NULL) {
        cm_wait(&(const struct wait){.done = is_unused, .context = state->buffers[0]});
    }
    return state->buffers[0];
}

/* A prompt thread's lanes are closed at every wait. Going on in the same buffer spares it the wait
 * for an empty one, which would be a round trip. */
static bool resume_lane(struct packer *packer, struct lane_shape shape, uint64_t words,
                        struct site site) {
    const size_t index = communication_lane_index(shape.start);
    struct lane_state *const state = packer->lane_states[index];
    struct communication_lane *const lane = &packer->lanes[index];
    if (!atomic_load_explicit(&packer->prompt, memory_order_relaxed) || state == NULL ||
        state->shape.mode == 0 || lane->cursor == lane->end || lane->start != shape.start ||
        lane->words != smaller(words, UINT32_MAX) ||
        (state->shape.mode != (shape.mode & ~COMM_DETAIL_MODE_REPEATS) &&
         (state->shape.mode != shape.mode || lane->operand != shape.operand))) {
        return false;
    }
    cm_engine_lock();
    state->site = site;
    __atomic_store_n(&lane->mode, state->shape.mode, __ATOMIC_RELAXED);
    cm_packer_note_buffering(packer);
    cm_engine_unlock();
    cm_progress_hand_back();
    return true;
}

/* Whether a prompt thread would wait for a round trip only to change a lane's shape. */
static bool is_tied_up(const struct packer *packer, size_t index) {
    const struct lane_state *const state = packer->lane_states[index];
    const struct communication_lane *const lane = &packer->lanes[index];
    return atomic_load_explicit(&packer->prompt, memory_order_relaxed) && state != NULL &&
           lane->cursor != lane->end && state->buffers[1] != NULL && !is_unused(state->buffers[1]);
}

static bool open_lane(struct packer *packer, struct lane_shape shape, uint64_t words,
                      struct site site) {
    const size_t index = communication_lane_index(shape.start);
    if (resume_lane(packer, shape, words, site)) {
        return true;
    }
    if (is_tied_up(packer, index)) {
        return false;
    }
    if (packer->lane_states[index] == NULL) {
        struct lane_state *const fresh = calloc(1, sizeof *fresh);
        cm_engine_lock();
        packer->lane_states[index] = fresh;
        cm_engine_unlock();
    }
    struct lane_state *const state = packer->lane_states[index];
    struct lane_buffer *const buffer = state != NULL ? empty_lane(packer, index) : NULL;
    if (buffer == NULL) {
        return false;
    }
    const size_t stride = mode_record_bytes(shape.mode);
    const size_t extra = (shape.mode & COMM_DETAIL_MODE_FETCHES) != 0
                             ? sizeof(uintptr_t) + communication_type_size(mode_type(shape.mode))
                             : 0;
    struct communication_lane *const lane = &packer->lanes[index];
    cm_engine_lock();
    state->shape = shape;
    state->capacity = smaller(MAX_RECORDS, (buffer->bytes - 8) / (stride + extra));
    state->sent = 0;
    state->misses = 0;
    state->site = site;
    state->thread = cm_failures_thread();
    *lane = (struct communication_lane){.mode = shape.mode,
                                        .words = (uint32_t)smaller(words, UINT32_MAX),
                                        .start = shape.start,
                                        .operand = shape.operand,
                                        .cursor = buffer->data,
                                        .end = buffer->data + state->capacity * stride,
                                        .results = destinations_of(state)};
    cm_packer_note_buffering(packer);
    cm_engine_unlock();
    cm_progress_hand_back();
    return true;
}

/* A loop over all locales is faster if this locale's own words take the same way as the others:
 * there is no branch to mispredict, and their cache misses overlap. */
static void open_own_twin(struct packer *packer, struct lane_shape shape, struct site site) {
    const uint64_t offset = communication_address_offset(shape.start);
    const size_t other_index = communication_lane_index(shape.start);
    const size_t size = communication_type_size(mode_type(shape.mode));
    shape.start = communication_address_make((uint64_t)cm_job.here, offset);
    const size_t index = communication_lane_index(shape.start);
    const struct communication_lane *const lane = &packer->lanes[index];
    const bool has_room =
        COMM_DETAIL_RELAXED(lane->mode) == shape.mode && lane->start == shape.start &&
        lane->end - lane->cursor > lane->cursor - packer->lane_states[index]->buffers[0]->data;
    struct reach reach;
    if (offset < COMM_DETAIL_LOCAL_HALF && index != other_index && !has_room &&
        cm_reach(shape.start, size, true, &reach) == COMM_OK && !reach.on_gpu &&
        reach.alignment % size == 0) {
        open_lane(packer, shape, (reach.bytes - (shape.start - reach.start)) / size, site);
    }
}

/* Whether to open the lane for an operation that it did not take; if so, settles the shape. */
static bool should_open(struct packer *packer, struct lane_shape *shape) {
    const size_t index = communication_lane_index(shape->start);
    const struct communication_lane *const lane = &packer->lanes[index];
    struct lane_state *const state = packer->lane_states[index];
    const uint32_t repeats =
        mode_operation(shape->mode) >= COMM_ATOMIC_ADD ? COMM_DETAIL_MODE_REPEATS : 0;
    if (state == NULL || COMM_DETAIL_RELAXED(lane->mode) == 0) {
        shape->mode |= repeats;
        return true;
    }
    if (lane->start == shape->start && (state->shape.mode & ~repeats) == shape->mode) {
        shape->mode = lane->operand == shape->operand ? state->shape.mode : shape->mode;
        return true;
    }
    const bool mixed = state->misses > 0 &&
                       (state->missed.mode != shape->mode || state->missed.start != shape->start);
    packer->mixed_words = mixed ? MIXED_WORDS : 0;
    if (state->misses == 0 || mixed ||
        lane->cursor - state->cursor_at_first_miss > MISSES_TO_SWITCH) {
        state->missed = *shape;
        state->misses = 0;
        state->cursor_at_first_miss = lane->cursor;
    }
    shape->mode |= repeats;
    return ++state->misses >= MISSES_TO_SWITCH;
}

bool cm_lane_take(struct packer *packer, const struct place *target,
                  const struct word_update *update, char *result, struct site site) {
    const struct reach *const reach = &target->reach;
    const size_t size = communication_type_size(update->type);
    if (reach->alignment % size != 0 || target->global % size != 0 ||
        (packer->lanes == NULL && !make_table(packer))) {
        return false;
    }
    /* An index has 32 bits, so a huge region is reached a slice at a time. */
    const uint64_t slice = (UINT64_C(1) << 31) * size;
    const uint64_t skip = (target->global - reach->start) / slice * slice;
    struct lane_shape shape = {
        communication_lane_mode(update->operation, update->type, result != NULL),
        reach->start + skip, update->operand};
    while (!communication_lane_append(packer->lanes, target->global, update->operation,
                                      update->type, update->operand, update->expected,
                                      (uintptr_t)result)) {
        struct lane_shape opening = shape;
        if (!should_open(packer, &opening)) {
            return false;
        }
        if (!open_lane(packer, opening, (reach->bytes - skip) / size, site)) {
            return false;
        }
        if (target->address == NULL) {
            open_own_twin(packer, opening, site);
        }
    }
    return true;
}
