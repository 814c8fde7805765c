/* Using other locales' regions: they are attached on first use, and dropped when they go. */
#ifndef CM_MEMORY_ATTACH_H
#define CM_MEMORY_ATTACH_H

#include "completion/engine.h"
#include "memory/region.h"

/* A search for the region at a global address. It starts zeroed but for `then`. */
struct attaching {
    /* Scheduled when it is worth calling cm_attach again. */
    struct task *then;
    /* The result. It is pinned, and the caller unpins it. */
    struct region *region;
    /* Mapping can wait for the GPU runtime. A deputy's search sets this by itself. */
    bool leaves_unmapped;

    comm_status_t status;
    STAILQ_ENTRY(attaching) link;
};

#define ATTACH_PENDING 1

void cm_attach_open(void);

/* Finds, and if possible maps, the region of any locale that holds a range. Returns COMM_OK, an
 * explained error, or ATTACH_PENDING. It needs the engine's lock, and may drop it meanwhile. */
comm_status_t cm_attach(struct attaching *attaching, uint64_t global, size_t bytes);

/* Whether cm_attach can answer without asking the owner. Needs the lock. */
bool cm_attach_without_asking(uint64_t global);

/* These are called without the lock. */

/* Drops every peer's symmetric region at an offset. */
void cm_detach_twins(uint64_t offset);
void cm_detach_all(void);

#endif
