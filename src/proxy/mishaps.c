#include "proxy/mishaps.h"

#include "base/job.h"
#include "completion/engine.h"
#include "completion/failures.h"
#include "completion/thread.h"

#include <communication/detail/device/layout.h>

#include <inttypes.h>

static void note(struct mishaps *mishaps, struct mishap mishap) {
    const bool is_loss = mishap.status == COMM_ERR_PEER_LOST || mishap.status == COMM_ERR_TIMEOUT;
    struct mishap *const latest = is_loss ? &mishaps->loss : &mishaps->other;
    *latest = (struct mishap){larger(latest->end, mishap.end), mishap.status};
}

void cm_mishaps_collect(struct mishaps *mishaps, uint64_t end) {
    if (mishaps->position == cm_failures_count()) {
        return;
    }
    cm_engine_lock();
    for (comm_status_t status = COMM_OK;
         (status = cm_failures_next(&mishaps->position, (comm_status_t)cm_thread->id)) !=
         COMM_OK;) {
        /* Of those that have left the log, the record has kept our first. */
        status = status == COMM_ERR_HANDLE ? cm_thread->failure : status;
        if (status != COMM_OK) {
            note(mishaps, (struct mishap){end, status});
        }
    }
    cm_thread->failure = COMM_OK;
    cm_engine_unlock();
}

void cm_mishaps_add_unordered(struct mishaps *mishaps, struct mishap mishap) {
    /* A shape has been checked as a whole, so a refusal is that of another call. */
    if (mishap.status != COMM_ERR_ARGUMENT && mishap.status != COMM_ERR_BOUNDS &&
        mishap.status != COMM_ERR_LOCALE) {
        note(mishaps, mishap);
    }
}

void cm_mishaps_add_handle(struct mishaps *mishaps, struct mishap mishap) {
    struct mishap *const place = &mishaps->handles[mishaps->failed_handles++ % REMEMBERED_HANDLES];
    mishaps->forgotten_up_to = larger(mishaps->forgotten_up_to, place->end);
    *place = mishap;
}

comm_status_t cm_mishaps_since(const struct mishaps *mishaps, uint64_t ticket, int32_t one,
                               int32_t other) {
    /* Two other locales may have lost each other. */
    const bool relayed = one != other && one != cm_job.here && other != cm_job.here;
    if (mishaps->loss.end > ticket && (relayed || job_has_lost(one) || job_has_lost(other))) {
        return mishaps->loss.status;
    }
    return mishaps->other.end > ticket ? mishaps->other.status : COMM_OK;
}

comm_status_t cm_mishaps_of_handle(const struct mishaps *mishaps, comm_status_t handle,
                                   struct site site) {
    const uint64_t end = (uint64_t)(handle ^ COMM_DETAIL_HANDLE_MARK);
    for (size_t i = 0; i < smaller(mishaps->failed_handles, REMEMBERED_HANDLES); i++) {
        if (mishaps->handles[i].end == end) {
            return mishaps->handles[i].status;
        }
    }
    return end > mishaps->forgotten_up_to
               ? COMM_OK
               : cm_report(site, EXPLAIN(COMM_ERR_HANDLE,
                                         "handle %" PRId64 " is so old that it may be among the "
                                         "failures since forgotten; wait on it sooner",
                                         handle));
}

comm_status_t cm_mishaps_unreported(void) {
    if (cm_failures_count() == 0) {
        return COMM_OK;
    }
    cm_engine_lock();
    const comm_status_t status = cm_failures_untold();
    cm_engine_unlock();
    return status;
}
