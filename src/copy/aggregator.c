/* The public calls on aggregators. */
#include "base/job.h"
#include "base/observer.h"
#include "batch/unordered.h"
#include "copy/copy.h"

static comm_status_t check(comm_aggregator_t *aggregator) {
    if (job_check_running() != COMM_OK) {
        return COMM_ERR_STATE;
    }
    return aggregator != NULL && cm_aggregator_record(aggregator)->in_use
               ? COMM_OK
               : EXPLAIN(COMM_ERR_ARGUMENT,
                         "the aggregator is %s; use one from comm_aggregator_create",
                         aggregator == NULL ? "NULL" : "destroyed");
}

comm_status_t communication_aggregator_create(size_t buffer_bytes, comm_aggregator_t **out,
                                              const char *file, int32_t line) {
    comm_status_t status = job_check_running();
    if (status == COMM_OK && out == NULL) {
        status = EXPLAIN(COMM_ERR_ARGUMENT, "out is NULL; give a place for the aggregator");
    } else if (status == COMM_OK) {
        *out = cm_aggregator_create(buffer_bytes);
        status = *out != NULL ? COMM_OK : COMM_ERR_MEMORY;
    }
    return cm_report((struct site){file, line}, status);
}

comm_status_t communication_aggregator_copy(comm_aggregator_t *aggregator, void *dst,
                                            const void *src, size_t count, size_t size,
                                            const char *file, int32_t line) {
    OBSERVE(aggregator_copy, aggregator, dst, src, count, size, file, line);
    const struct site site = {file, line};
    size_t bytes = 0;
    comm_status_t status = check(aggregator);
    if (status == COMM_OK &&
        (status = cm_copy_check(dst, src, count, size, 0, &bytes)) == COMM_OK && bytes > 0) {
        communication_thread_v1.unsettled = 1;
        communication_thread_v1.aggregating = 1;
        status = cm_copy_unordered(cm_aggregator_record(aggregator), dst, src, bytes,
                                   COMM_UNORDERED, site);
    }
    return status >= 0 ? COMM_OK : cm_report(site, status);
}

comm_status_t communication_aggregator_flush(comm_aggregator_t *aggregator, const char *file,
                                             int32_t line) {
    OBSERVE(aggregator_flush, aggregator, file, line);
    const comm_status_t status = cm_report((struct site){file, line}, check(aggregator));
    return status == COMM_OK ? cm_aggregator_flush(aggregator) : status;
}

comm_status_t communication_aggregator_destroy(comm_aggregator_t *aggregator, const char *file,
                                               int32_t line) {
    OBSERVE(aggregator_destroy, aggregator, file, line);
    const comm_status_t refusal = cm_report(
        (struct site){file, line}, aggregator != NULL ? check(aggregator) : job_check_running());
    if (refusal != COMM_OK || aggregator == NULL) {
        return refusal;
    }
    const comm_status_t status = cm_aggregator_flush(aggregator);
    cm_aggregator_destroy(aggregator);
    return status;
}
