#include "diagnostics/sources.h"

#include "base/process.h"
#include "completion/failures.h"
#include "completion/handles.h"
#include "copy/checks.h"
#include "copy/copy.h"
#include "shape/boxes.h"

#include <pthread.h>
#include <stdlib.h>

/* Beyond this many, the oldest is settled early. */
#define MOST_WATCHES 8192
#define STAGE_BYTES MIB
/* free() may unmap a block of this size. */
#define MAPPED_BYTES (64 * KIB)

struct source_watch {
    struct source parts[SOURCE_PARTS];
    uint64_t hashes[SOURCE_PARTS];
    const struct origin *origin;
    const struct ledger *ledger;
    uint64_t thread;
    /* 0 for none. */
    comm_status_t handle;
    TAILQ_ENTRY(source_watch) link;
};

/* Held while a source is read again, so that no thread learns of its copy's end meanwhile. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, source_watch) watches = TAILQ_HEAD_INITIALIZER(watches);
static struct extents by_handle;
static atomic_size_t watch_count;

/* ---- Hashing ---- */

/* Each step is one to one, so a change within one word always shows. */
static uint64_t mix(uint64_t hash, const char *data, size_t bytes) {
    for (size_t at = 0; at < bytes; at += sizeof hash) {
        uint64_t word = 0;
        if (bytes - at >= sizeof word) {
            memcpy(&word, data + at, sizeof word);
        } else {
            memcpy(&word, data + at, bytes - at);
        }
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return hash;
}

/* Of a shape only the first run is tried, since there may be holes between its runs. */
static bool is_unmapped(const struct source *source) {
    struct span span;
    cm_shape_span(&source->shape, SIDE_SRC, &span);
    return !source->on_gpu && span.bytes >= MAPPED_BYTES &&
           !cm_process_has_mapped(source->shape.origins[SIDE_SRC], source->shape.run_bytes);
}

/* NULL if memory is short. */
static char *own_stage(void) {
    struct ledger *const ledger = cm_ledger();
    if (ledger != NULL && ledger->stage == NULL) {
        ledger->stage = malloc(STAGE_BYTES);
    }
    return ledger != NULL ? ledger->stage : NULL;
}

static bool read_box(const struct shape *box, char *stage) {
    const struct shape packing = cm_shape_packed(box, SIDE_DST, stage);
    const void *const start = (const void *)(uintptr_t)box->origins[SIDE_SRC];
    return (box->rank == 0 ? cm_copy_now(stage, start, box->run_bytes)
                           : cm_strided_now(&packing)) == COMM_OK;
}

/* False if it cannot be read. */
static bool hash_source(const struct source *source, uint64_t *hash) {
    const struct shape *const shape = &source->shape;
    *hash = 0;
    if (shape->rank == 0 && !source->on_gpu) {
        *hash = mix(0, (const char *)(uintptr_t)shape->origins[SIDE_SRC], shape->run_bytes);
        return true;
    }
    char *const stage = own_stage();
    bool read = stage != NULL;
    struct boxes boxes;
    for (cm_boxes_by_data(&boxes, shape, STAGE_BYTES); read && !boxes.exhausted;) {
        struct shape box;
        cm_boxes_next(&boxes, shape, &box);
        read = read_box(&box, stage);
        *hash = read ? mix(*hash, stage, cm_shape_bytes(&box)) : 0;
    }
    return read;
}

static bool has_changed(const struct source *source, uint64_t before) {
    uint64_t now = 0;
    return source->shape.run_bytes > 0 &&
           (is_unmapped(source) || (hash_source(source, &now) && now != before));
}

/* ---- Watches ---- */

/* With the lock: ends a watch, and explains a change. */
static comm_status_t settle(struct source_watch *watch) {
    comm_status_t status = COMM_OK;
    for (size_t i = 0; i < SOURCE_PARTS && status == COMM_OK; i++) {
        const struct shape *const shape = &watch->parts[i].shape;
        if (has_changed(&watch->parts[i], watch->hashes[i])) {
            status = EXPLAIN(COMM_ERR_ARGUMENT,
                             "the %s of this %s, %zu bytes at %p, changed while the copy was "
                             "pending; %s before writing to it or freeing it",
                             i == SOURCE_DATA ? "source" : "array of indices",
                             cm_call_name(watch->origin->call), (size_t)cm_shape_bytes(shape),
                             (void *)(uintptr_t)shape->origins[SIDE_SRC],
                             watch->handle > 0 ? "wait for its handle" : "call comm_fence");
        }
    }
    if (watch->handle > 0) {
        cm_extents_remove(&by_handle, (uint64_t)watch->handle);
    }
    TAILQ_REMOVE(&watches, watch, link);
    atomic_fetch_sub_explicit(&watch_count, 1, memory_order_release);
    return status;
}

static void settle_for_fence(struct source_watch *watch) {
    const comm_status_t status = settle(watch);
    if (status != COMM_OK) {
        cm_keep_failure(origin_site(watch->origin), status, watch->thread);
    }
    free(watch);
}

struct source_watch *cm_sources_watch(const struct source parts[SOURCE_PARTS],
                                      const struct origin *origin, const struct ledger *ledger) {
    struct source_watch *const watch =
        parts[SOURCE_DATA].shape.run_bytes > 0 || parts[SOURCE_INDICES].shape.run_bytes > 0
            ? calloc(1, sizeof *watch)
            : NULL;
    if (watch == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < SOURCE_PARTS; i++) {
        if (parts[i].shape.run_bytes > 0 && !is_unmapped(&parts[i]) &&
            hash_source(&parts[i], &watch->hashes[i])) {
            watch->parts[i] = parts[i];
        }
    }
    watch->origin = origin;
    watch->ledger = ledger;
    watch->thread = cm_failures_thread();
    return watch;
}

static void finish(struct task *task) {
    cm_operation_finish(CONTAINER_OF(task, struct operation, task));
}

static void linger(struct task *task) {
    task->run = finish;
    cm_engine_poll(task);
}

/* A handle that finishes in the engine's next pass, or 0. */
static comm_status_t make_handle(const struct origin *origin) {
    struct operation *const operation = calloc(1, sizeof *operation);
    if (operation == NULL) {
        return COMM_OK;
    }
    operation->task.run = linger;
    return cm_handle_start(operation, origin_site(origin));
}

comm_status_t cm_sources_keep(struct source_watch *watch, comm_status_t status, bool wants_handle) {
    if (watch != NULL && status == COMM_OK && wants_handle) {
        status = make_handle(watch->origin);
    }
    if (watch == NULL || status < 0 || (status == COMM_OK && wants_handle)) {
        free(watch);
        return status;
    }
    pthread_mutex_lock(&lock);
    watch->handle = status;
    if (status > 0 && !cm_extents_add(&by_handle, (uint64_t)status, 1, watch)) {
        free(watch);
    } else {
        TAILQ_INSERT_TAIL(&watches, watch, link);
        if (atomic_fetch_add_explicit(&watch_count, 1, memory_order_relaxed) == MOST_WATCHES) {
            settle_for_fence(TAILQ_FIRST(&watches));
        }
    }
    pthread_mutex_unlock(&lock);
    return status;
}

static bool any_watched(void) {
    /* Pairs with the end of the last watch, after which its source is not read again. */
    return atomic_load_explicit(&watch_count, memory_order_acquire) > 0;
}

comm_status_t cm_sources_settle_handle(comm_status_t handle) {
    struct site site = {0};
    comm_status_t status = COMM_OK;
    if (handle <= 0 || !any_watched()) {
        return status;
    }
    pthread_mutex_lock(&lock);
    const struct extent *const extent = cm_extents_find(&by_handle, (uint64_t)handle, 1);
    if (extent != NULL) {
        struct source_watch *const watch = extent->value;
        site = origin_site(watch->origin);
        status = settle(watch);
        free(watch);
    }
    pthread_mutex_unlock(&lock);
    return cm_report(site, status);
}

static bool is_among(const struct source_watch *watch, enum sources which,
                     const struct ledger *ledger) {
    const enum call_name call = watch->origin->call;
    return which == SOURCES_ALL ||
           (which == SOURCES_OWN ? watch->ledger == ledger || call == CALL_aggregator_copy
                                 : watch->ledger == ledger && call == CALL_copy_signal);
}

void cm_sources_settle(enum sources which, const struct ledger *ledger) {
    /* The holder of the lock may be waiting for a GPU, and that for the deputy. */
    if (!any_watched() || cm_deputy.active) {
        return;
    }
    pthread_mutex_lock(&lock);
    for (struct source_watch *watch = TAILQ_FIRST(&watches), *next = NULL; watch != NULL;
         watch = next) {
        next = TAILQ_NEXT(watch, link);
        if (is_among(watch, which, ledger)) {
            settle_for_fence(watch);
        }
    }
    pthread_mutex_unlock(&lock);
}
