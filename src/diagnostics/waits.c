/* Observing the calls that wait, and the few that neither wait nor move data. */
#include "base/settings.h"
#include "diagnostics/bounds.h"
#include "diagnostics/sources.h"
#include "diagnostics/visit.h"

#include <stdlib.h>

/* The result of a wait for `handle`, or else the error for a source that changed. */
static comm_status_t settled(comm_status_t handle, comm_status_t result) {
    const comm_status_t verdict = result <= 0 ? cm_sources_settle_handle(handle) : COMM_OK;
    return result != COMM_OK ? result : verdict;
}

comm_status_t cm_observe_test(comm_status_t status, const char *file, int32_t line) {
    struct visit visit = cm_visit_begin(CALL_test, 0, file, line);
    return cm_visit_end(&visit, settled(status, communication_test(status, file, line)));
}

comm_status_t cm_observe_wait(comm_status_t status, const char *file, int32_t line) {
    struct visit visit = cm_visit_begin(CALL_wait, 0, file, line);
    return cm_visit_end(&visit, settled(status, communication_wait(status, file, line)));
}

/* With COMM_CHECK, a copy of the handles that a wait will overwrite; else NULL. */
static comm_status_t *keep_handles(const comm_status_t statuses[], size_t count) {
    if (!cm_settings.check || statuses == NULL || count == 0) {
        return NULL;
    }
    comm_status_t *const handles = calloc(count, sizeof *handles);
    if (handles == NULL) {
        cm_sources_settle(SOURCES_ALL, NULL);
        return NULL;
    }
    return memcpy(handles, statuses, count * sizeof *handles);
}

comm_status_t cm_observe_wait_all(comm_status_t statuses[], size_t count, const char *file,
                                  int32_t line) {
    struct visit visit = cm_visit_begin(CALL_wait_all, 0, file, line);
    comm_status_t *const handles = keep_handles(statuses, count);
    comm_status_t status = communication_wait_all(statuses, count, file, line);
    for (size_t i = 0; handles != NULL && i < count; i++) {
        statuses[i] = settled(handles[i], statuses[i]);
        status = status != COMM_OK ? status : statuses[i];
    }
    free(handles);
    return cm_visit_end(&visit, status);
}

comm_status_t cm_observe_wait_any(comm_status_t statuses[], size_t count, size_t *index,
                                  const char *file, int32_t line) {
    struct visit visit = cm_visit_begin(CALL_wait_any, 0, file, line);
    comm_status_t *const handles = index != NULL ? keep_handles(statuses, count) : NULL;
    if (handles != NULL) {
        /* A refused call stores none. */
        *index = count;
    }
    comm_status_t status = communication_wait_any(statuses, count, index, file, line);
    if (handles != NULL && *index < count) {
        status = settled(handles[*index], status);
    }
    free(handles);
    return cm_visit_end(&visit, status);
}

static comm_status_t check_word(const struct visit *visit, const void *p, comm_type_t type) {
    return cm_report(visit->site,
                     cm_bounds_check((uintptr_t)p, communication_type_size(type), "the word"));
}

comm_status_t cm_observe_wait_until(const void *p, comm_type_t type, comm_compare_t compare,
                                    uint64_t value, const char *file, int32_t line) {
    struct visit visit = cm_visit_begin(CALL_wait_until, 0, file, line);
    cm_sources_settle(SOURCES_SIGNALLED, visit.ledger);
    visit.ledger->acquires++;
    comm_status_t status = check_word(&visit, p, type);
    if (status == COMM_OK) {
        status = communication_wait_until(p, type, compare, value, file, line);
    }
    return cm_visit_end(&visit, status);
}

comm_status_t cm_observe_wait_for(comm_condition_t condition, void *context, const char *file,
                                  int32_t line) {
    struct visit visit = cm_visit_begin(CALL_wait_for, 0, file, line);
    cm_sources_settle(SOURCES_SIGNALLED, visit.ledger);
    visit.ledger->acquires++;
    return cm_visit_end(&visit, communication_wait_for(condition, context, file, line));
}

comm_status_t cm_observe_wait_until_on_stream(const void *p, comm_type_t type,
                                              comm_compare_t compare, uint64_t value, void *stream,
                                              const char *file, int32_t line) {
    struct visit visit = cm_visit_begin(CALL_wait_until_on_stream, 0, file, line);
    comm_status_t status = check_word(&visit, p, type);
    if (status == COMM_OK) {
        status = communication_wait_until_on_stream(p, type, compare, value, stream, file, line);
    }
    return cm_visit_end(&visit, status);
}

/* From here on, the answer to a later write can tell the program that a copy is complete. */
comm_status_t cm_observe_order(const char *file, int32_t line) {
    struct visit visit = cm_visit_begin(CALL_order, 0, file, line);
    cm_sources_settle(SOURCES_ALL, NULL);
    return cm_visit_end(&visit, communication_order(file, line));
}

static struct visit begin_flush(enum call_name call, const char *file, int32_t line) {
    const struct visit visit = cm_visit_begin(call, 0, file, line);
    cm_sources_settle(SOURCES_OWN, visit.ledger);
    visit.ledger->acquires++;
    return visit;
}

comm_status_t cm_observe_aggregator_flush(comm_aggregator_t *aggregator, const char *file,
                                          int32_t line) {
    struct visit visit = begin_flush(CALL_aggregator_flush, file, line);
    return cm_visit_end(&visit, communication_aggregator_flush(aggregator, file, line));
}

comm_status_t cm_observe_aggregator_destroy(comm_aggregator_t *aggregator, const char *file,
                                            int32_t line) {
    struct visit visit = begin_flush(CALL_aggregator_destroy, file, line);
    return cm_visit_end(&visit, communication_aggregator_destroy(aggregator, file, line));
}

/* A loop may prefetch past its array's end, so this hint is not held to an allocation. */
comm_status_t cm_observe_prefetch(const void *src, size_t count, size_t size, const char *file,
                                  int32_t line) {
    struct visit visit = cm_visit_begin(CALL_prefetch, 0, file, line);
    return cm_visit_end(&visit, communication_prefetch(src, count, size, file, line));
}

/* It is arithmetic to the program, so it is neither counted nor traced. */
void *cm_observe_local(const void *g, const char *file, int32_t line) {
    cm_within_observed = true;
    void *const address = communication_local(g, file, line);
    cm_within_observed = false;
    if (cm_settings.check && address != NULL && address != g) {
        cm_bounds_note_mapping((uintptr_t)g);
    }
    return address;
}
