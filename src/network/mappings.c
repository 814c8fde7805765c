#include "network/mappings.h"

#include <ucm/api/ucm.h>

#define EVENTS (UCM_EVENT_VM_MAPPED | UCM_EVENT_VM_UNMAPPED)
/* UCX asks its users to stay between 0 and 1000. */
#define PRIORITY 1000

static void (*listener)(uintptr_t start, size_t bytes);

static void on_event(ucm_event_type_t type, ucm_event_t *event, void *unused) {
    (void)unused;
    if (type == UCM_EVENT_VM_MAPPED) {
        listener((uintptr_t)event->vm_mapped.address, event->vm_mapped.size);
    } else {
        listener((uintptr_t)event->vm_unmapped.address, event->vm_unmapped.size);
    }
}

bool cm_mappings_watch(void (*changed)(uintptr_t start, size_t bytes)) {
    listener = changed;
    if (ucm_set_event_handler(EVENTS, PRIORITY, on_event, NULL) != UCS_OK) {
        listener = NULL;
        return false;
    }
    return ucm_test_events(EVENTS) == UCS_OK;
}

void cm_mappings_unwatch(void) {
    if (listener != NULL) {
        ucm_unset_event_handler(EVENTS, on_event, NULL);
        listener = NULL;
    }
}
