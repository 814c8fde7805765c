/* The public calls that test and wait for handles. */
#include "base/job.h"
#include "base/observer.h"
#include "completion/fence.h"
#include "completion/handles.h"
#include "completion/wait.h"

struct statuses {
    const comm_status_t *entries;
    size_t count;
    size_t found;
};

static comm_status_t check_array(const comm_status_t *entries, size_t count) {
    if (job_check_running() != COMM_OK) {
        return COMM_ERR_STATE;
    }
    return entries != NULL || count == 0
               ? COMM_OK
               : EXPLAIN(COMM_ERR_ARGUMENT, "the array of %zu statuses is NULL", count);
}

static bool is_finished(void *handle) {
    return cm_handle_finished(*(const comm_status_t *)handle);
}

static comm_status_t settle(comm_status_t status, bool blocking, struct site site) {
    if (cm_report(site, job_check_running()) != COMM_OK) {
        return COMM_ERR_STATE;
    }
    cm_send_own();
    if (status <= 0) {
        return status == COMM_REPORTED ? COMM_OK : status;
    }
    if (cm_report(site, cm_handle_check(status)) != COMM_OK) {
        return COMM_ERR_HANDLE;
    }
    if (!cm_handle_finished(status)) {
        if (blocking) {
            cm_wait(&(const struct wait){.done = is_finished, .context = &status});
        } else {
            cm_wait_once();
        }
    }
    return cm_handle_finished(status) ? cm_handle_result(status, site) : status;
}

comm_status_t communication_test(comm_status_t status, const char *file, int32_t line) {
    OBSERVE(test, status, file, line);
    return settle(status, false, (struct site){file, line});
}

comm_status_t communication_wait(comm_status_t status, const char *file, int32_t line) {
    OBSERVE(wait, status, file, line);
    return settle(status, true, (struct site){file, line});
}

comm_status_t communication_wait_all(comm_status_t statuses[], size_t count, const char *file,
                                     int32_t line) {
    OBSERVE(wait_all, statuses, count, file, line);
    const struct site site = {file, line};
    const comm_status_t refusal = check_array(statuses, count);
    if (refusal != COMM_OK) {
        return cm_report(site, refusal);
    }
    comm_status_t first_error = COMM_OK;
    for (size_t i = 0; i < count; i++) {
        statuses[i] = settle(statuses[i], true, site);
        first_error = first_error == COMM_OK ? statuses[i] : first_error;
    }
    return first_error;
}

/* True once an entry can be reported, or none is left; `found` is then its index or the count. */
static bool find_reportable(void *context) {
    struct statuses *const statuses = context;
    bool any_pending = false;
    for (statuses->found = 0; statuses->found < statuses->count; statuses->found++) {
        const comm_status_t entry = statuses->entries[statuses->found];
        if (entry == COMM_REPORTED) {
            continue;
        }
        if (entry <= 0 || cm_handle_check(entry) != COMM_OK || cm_handle_finished(entry)) {
            return true;
        }
        any_pending = true;
    }
    return !any_pending;
}

comm_status_t communication_wait_any(comm_status_t statuses[], size_t count, size_t *index,
                                     const char *file, int32_t line) {
    OBSERVE(wait_any, statuses, count, index, file, line);
    const struct site site = {file, line};
    const comm_status_t refusal = check_array(statuses, count);
    if (refusal != COMM_OK) {
        return cm_report(site, refusal);
    }
    if (index == NULL) {
        return cm_report(site, EXPLAIN(COMM_ERR_ARGUMENT,
                                       "index is NULL; give a place for the entry's position"));
    }
    cm_send_own();
    struct statuses search = {statuses, count, count};
    cm_wait(&(const struct wait){.done = find_reportable, .context = &search});
    *index = search.found;
    if (search.found >= count) {
        return COMM_OK;
    }
    const comm_status_t result = settle(statuses[search.found], true, site);
    statuses[search.found] = COMM_REPORTED;
    return result;
}
