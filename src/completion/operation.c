#include "completion/operation.h"

#include "completion/wait.h"

#include <stdlib.h>
#include <string.h>

static _Thread_local const struct operation *awaited;

bool cm_operation_is_awaited_here(const struct operation *operation) {
    return operation == awaited;
}

void cm_operation_fail(struct operation *operation, comm_status_t status) {
    if (status < 0 && operation->status == COMM_OK) {
        operation->status = status;
        operation->reason = strdup(cm_reason());
    }
}

void cm_operation_finish(struct operation *operation) {
    cm_engine_note_event();
    if (operation->finished != NULL) {
        operation->finished(operation);
    } else {
        atomic_store_explicit(&operation->done, true, memory_order_release);
    }
}

bool cm_operation_is_done(void *context) {
    const struct operation *const operation = context;
    /* Pairs with cm_operation_finish, so that the data and the status are visible. */
    return atomic_load_explicit(&operation->done, memory_order_acquire);
}

comm_status_t cm_operation_result(struct operation *operation) {
    if (operation->status != COMM_OK) {
        cm_set_reason("%s", operation->reason != NULL ? operation->reason
                                                      : communication_strerror(operation->status));
        free(operation->reason);
        operation->reason = NULL;
    }
    return operation->status;
}

comm_status_t cm_operation_run(struct operation *operation) {
    awaited = operation;
    cm_engine_lock();
    operation->task.run(&operation->task);
    cm_engine_run();
    const struct wait wait = {
        .done = cm_operation_is_done, .context = operation, .nearby = operation->nearby};
    cm_engine_unlock();
    awaited = NULL;
    cm_wait(&wait);
    return cm_operation_result(operation);
}
