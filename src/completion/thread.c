#include "completion/thread.h"

#include "base/job.h"
#include "base/status.h"
#include "completion/progress.h"

#include <pthread.h>
#include <stdlib.h>

_Thread_local struct communication_thread communication_thread_v1;
_Thread_local struct thread_record *cm_thread;

static _Atomic(struct thread_record *) registry;
static const struct buffer_hooks *hooks;
static pthread_key_t exit_key;
/* Without it records are not reused, and the timer sends what an ended thread had buffered. */
static bool has_exit_key;

void cm_thread_set_hooks(const struct buffer_hooks *buffer_hooks) {
    hooks = buffer_hooks;
}

struct thread_record *cm_thread_records(void) {
    /* Pairs with the release in cm_record_take. */
    return atomic_load_explicit(&registry, memory_order_acquire);
}

void cm_record_send(struct thread_record *record) {
    if (atomic_load_explicit(&record->prompted, memory_order_relaxed) != 0) {
        atomic_store_explicit(&record->prompted, 0, memory_order_relaxed);
    }
    /* Pairs with the release that clears it, after the last send has taken its ticket. */
    if (atomic_load_explicit(&record->buffering, memory_order_acquire)) {
        cm_engine_lock();
        hooks->send(record);
        cm_engine_run();
        cm_engine_unlock();
        cm_progress_hand_back();
    }
}

void cm_record_rename(struct thread_record *record) {
    static uint64_t ids;
    record->id = ++ids;
    record->failure = COMM_OK;
}

struct thread_record *cm_record_take(bool is_aggregator) {
    cm_engine_lock();
    struct thread_record *record = cm_thread_records();
    while (record != NULL && (record->in_use || record->is_aggregator != is_aggregator ||
                              !TAILQ_EMPTY(&record->pending))) {
        record = record->next;
    }
    if (record == NULL && (record = calloc(1, sizeof *record)) != NULL) {
        TAILQ_INIT(&record->pending);
        atomic_init(&record->oldest_ticket, UINT64_MAX);
        record->is_aggregator = is_aggregator;
        record->next = cm_thread_records();
        atomic_store_explicit(&registry, record, memory_order_release);
    }
    if (record != NULL) {
        record->in_use = true;
        cm_record_rename(record);
        thread_acquire(record);
    }
    cm_engine_unlock();
    return record != NULL ? record : EXPLAIN(NULL, "no memory to keep track of this thread's work");
}

void cm_record_return(struct thread_record *record) {
    cm_engine_lock();
    hooks->vacate(record);
    record->in_use = false;
    cm_engine_run();
    cm_engine_unlock();
    cm_progress_hand_back();
}

static void leave(void *record) {
    communication_thread_v1 = (struct communication_thread){0};
    cm_thread = NULL;
    if (job_state() == JOB_RUNNING) {
        cm_record_return(record);
    }
}

static void make_exit_key(void) {
    has_exit_key = pthread_key_create(&exit_key, leave) == 0;
}

struct thread_record *cm_thread_record(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (cm_thread == NULL && (cm_thread = cm_record_take(false)) != NULL) {
        pthread_once(&once, make_exit_key);
        if (has_exit_key) {
            pthread_setspecific(exit_key, cm_thread);
        }
    }
    return cm_thread;
}
