#include "completion/fence.h"

#include "base/job.h"
#include "base/observer.h"
#include "completion/failures.h"
#include "completion/pending.h"

#define FOR_EACH_RECORD(record)                                                                    \
    for (struct thread_record * (record) = cm_thread_records(); (record) != NULL;                  \
         (record) = (record)->next)

/* With no lanes, its next unordered operation goes out of line and marks it as unsettled again. */
static void note_settled(void) {
    communication_thread_v1 = (struct communication_thread){0};
}

static void (*on_start)(void);

void cm_fence_on_start(void (*catch_up)(void)) {
    on_start = catch_up;
}

void cm_send_all(void) {
    if (on_start != NULL) {
        on_start();
    }
    FOR_EACH_RECORD(record) {
        cm_record_send(record);
    }
}

void cm_release_all(void) {
    cm_send_all();
    cm_pending_wait(NULL);
}

void cm_acquire_all(void) {
    FOR_EACH_RECORD(record) {
        if (atomic_load_explicit(&record->cache, memory_order_relaxed) != NULL) {
            thread_acquire(record);
        }
    }
}

void cm_complete_pending(void) {
    cm_release_all();
    atomic_thread_fence(memory_order_seq_cst);
    if (cm_thread_records() != NULL) {
        note_settled();
    }
    cm_acquire_all();
}

void cm_send_own(void) {
    if (cm_thread != NULL) {
        cm_record_send(cm_thread);
    }
}

void cm_complete_aggregators(void) {
    FOR_EACH_RECORD(record) {
        if (record->is_aggregator && communication_thread_v1.aggregating) {
            cm_record_send(record);
            cm_pending_wait(record);
        }
    }
}

void cm_complete_own(void) {
    if (communication_thread_v1.unsettled) {
        cm_send_own();
        cm_complete_aggregators();
        if (cm_thread != NULL) {
            cm_pending_wait(cm_thread);
            thread_acquire(cm_thread);
        }
        note_settled();
    }
}

comm_status_t cm_fence(void) {
    static _Thread_local uint64_t failures_seen;
    cm_complete_pending();
    if (cm_failures_count() == 0 || cm_failures_count() == failures_seen) {
        return COMM_OK;
    }
    cm_engine_lock();
    failures_seen = cm_failures_count();
    const comm_status_t status = cm_failures_take_all();
    cm_engine_unlock();
    return status;
}

comm_status_t communication_fence(const char *file, int32_t line) {
    OBSERVE(fence, file, line);
    const comm_status_t status = job_check_running();
    return status == COMM_OK ? cm_fence() : cm_report((struct site){file, line}, status);
}
