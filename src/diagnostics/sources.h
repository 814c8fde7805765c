/* COMM_CHECK's watch on the sources of pending copies. Each is hashed when its copy starts, and
 * again at the first call from which the program could learn that the copy is complete.
 * Each call is thread-safe, and is made without the engine's lock. */
#ifndef CM_DIAGNOSTICS_SOURCES_H
#define CM_DIAGNOSTICS_SOURCES_H

#include "diagnostics/ledger.h"
#include "shape/shape.h"

/* What a copy reads of this locale's memory. */
struct source {
    /* Only its src side counts, whose origin is a plain address. No bytes for none. */
    struct shape shape;
    bool on_gpu;
};

enum source_part {
    SOURCE_DATA,
    SOURCE_INDICES,
    SOURCE_PARTS
};

struct source_watch;

/* Before the copy starts. NULL if there is nothing to watch, or no memory. */
struct source_watch *cm_sources_watch(const struct source parts[SOURCE_PARTS],
                                      const struct origin *origin, const struct ledger *ledger);

/* After the call, with its status. Takes over the watch, and returns the status for the program:
 * with `wants_handle` that is a handle even if the copy is done, as on a slower route. */
comm_status_t cm_sources_keep(struct source_watch *watch, comm_status_t status, bool wants_handle);

/* After a wait or a test has seen a handle finish. A change is reported and returned. */
comm_status_t cm_sources_settle_handle(comm_status_t handle);

enum sources {
    SOURCES_ALL,
    /* The ledger's thread's, and all aggregators'. */
    SOURCES_OWN,
    /* Its signalled copies, of whose arrival it may hear by another signal. */
    SOURCES_SIGNALLED
};

/* Before a call that completes these. A change is printed, and kept for the next fence. */
void cm_sources_settle(enum sources which, const struct ledger *ledger);

#endif
