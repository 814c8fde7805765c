/* An aggregator is a record of its own. Its memory is reused, and never freed. */
#include "batch/packer.h"
#include "batch/unordered.h"
#include "completion/failures.h"

static struct packer *packer_of(comm_aggregator_t *aggregator) {
    return CONTAINER_OF(aggregator, struct packer, aggregator);
}

comm_aggregator_t *cm_aggregator_create(size_t buffer_bytes) {
    struct thread_record *const record = cm_record_take(true);
    struct packer *const packer = record != NULL ? cm_packer_of(record) : NULL;
    if (packer == NULL) {
        if (record != NULL) {
            cm_record_return(record);
        }
        return NULL;
    }
    packer->buffer_bytes = buffer_bytes;
    return &packer->aggregator;
}

struct thread_record *cm_aggregator_record(comm_aggregator_t *aggregator) {
    return packer_of(aggregator)->record;
}

comm_status_t cm_aggregator_flush(comm_aggregator_t *aggregator) {
    struct thread_record *const record = cm_aggregator_record(aggregator);
    cm_record_send(record);
    cm_pending_wait(record);
    thread_acquire_own();
    if (cm_failures_count() == 0) {
        return COMM_OK;
    }
    cm_engine_lock();
    const comm_status_t status = record->failure;
    cm_failures_take((comm_status_t)record->id);
    cm_record_rename(record);
    cm_engine_unlock();
    return status;
}

void cm_aggregator_destroy(comm_aggregator_t *aggregator) {
    aggregator->lanes = NULL;
    cm_record_return(cm_aggregator_record(aggregator));
}
