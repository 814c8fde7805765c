/* The public call that orders earlier writes before later ones. */
#include "base/job.h"
#include "base/observer.h"
#include "completion/fence.h"
#include "completion/pending.h"
#include "copy/copy.h"

/* Gets into a global pointer so far, and before the last comm_order that has completed them. */
static _Atomic(uint64_t) gets_started;
static _Atomic(uint64_t) gets_completed;

void cm_order_note_get(void) {
    /* Pairs with the acquire below, after which the get is found in its buffer. */
    atomic_fetch_add_explicit(&gets_started, 1, memory_order_release);
}

comm_status_t communication_order(const char *file, int32_t line) {
    OBSERVE(order, file, line);
    const comm_status_t status = job_check_running();
    if (status != COMM_OK) {
        return cm_report((struct site){file, line}, status);
    }
    const uint64_t gets = atomic_load_explicit(&gets_started, memory_order_acquire);
    if (gets != atomic_load_explicit(&gets_completed, memory_order_acquire)) {
        cm_release_all();
        atomic_store_explicit(&gets_completed, gets, memory_order_release);
    } else {
        cm_send_all();
        cm_pending_order();
    }
    atomic_thread_fence(memory_order_release);
    return COMM_OK;
}
