#include "base/job.h"

#include "base/deputy.h"
#include "base/observer.h"
#include "base/status.h"

struct job cm_job = {.here = -1};
_Thread_local struct deputy cm_deputy;
_Atomic(const struct observer *) cm_observer;
_Thread_local bool cm_within_observed;

void cm_job_explain_state(void) {
    switch (job_state()) {
    case JOB_FINALIZED:
        cm_set_reason("called after the last comm_finalize; make the call before it");
        break;
    case JOB_FORKED:
        cm_set_reason("called in a child of fork, which is no locale; call it in the parent");
        break;
    default:
        cm_set_reason("called before comm_init; call comm_init first");
    }
}

int32_t communication_here(const char *file, int32_t line) {
    const comm_status_t status = cm_report((struct site){file, line}, job_check_running());
    return status == COMM_OK ? cm_job.here : (int32_t)status;
}

int32_t communication_num_locales(const char *file, int32_t line) {
    const comm_status_t status = cm_report((struct site){file, line}, job_check_running());
    return status == COMM_OK ? cm_job.size : (int32_t)status;
}

int32_t communication_node_of(int32_t locale, const char *file, int32_t line) {
    comm_status_t status = job_check_running();
    if (status == COMM_OK && (locale < 0 || locale >= cm_job.size)) {
        status =
            EXPLAIN(COMM_ERR_LOCALE, "there is no locale %d; use 0 to %d", locale, cm_job.size - 1);
    }
    return status == COMM_OK ? cm_job.members[locale].node
                             : (int32_t)cm_report((struct site){file, line}, status);
}
