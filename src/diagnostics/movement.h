/* A call that moves data between two addresses: its route, its checks and its counts. */
#ifndef CM_DIAGNOSTICS_MOVEMENT_H
#define CM_DIAGNOSTICS_MOVEMENT_H

#include "batch/place.h"
#include "diagnostics/sources.h"
#include "diagnostics/visit.h"

/* A call's ranges, of which an unused one has no bytes. */
struct movement {
    struct visit visit;
    struct span spans[SIDES];
    /* NULL for one run. */
    const struct shape *shape;
    struct span signal;
    struct span indices;
    /* Their addresses are NULL unless they are mapped here. */
    struct place places[SIDES];
    struct source_watch *watch;
};

/* Before the call: finds the route, and returns what COMM_CHECK refuses, reported. */
comm_status_t cm_movement_admit(struct movement *movement);
/* The same where the source is not the program's to keep: for an atomic, or on a stream. */
comm_status_t cm_movement_admit_unwatched(struct movement *movement);

/* Ends the visit, and returns the status for the program. */
comm_status_t cm_movement_conclude(struct movement *movement, comm_status_t status);

/* After the call: counts it if it was small and had a message to itself. */
void cm_movement_count_message(const struct movement *movement, bool reads);

/* This thread's. */
struct cache_counts {
    uint64_t hits;
    uint64_t misses;
};

struct cache_counts cm_cache_counts(void);

/* After a plain copy: counts its message or its use of the cache, and checks a hit. */
void cm_movement_review_copy(const struct movement *movement, struct cache_counts before);

#endif
