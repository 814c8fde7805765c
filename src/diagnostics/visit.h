/* One observed call, from its start to its end. */
#ifndef CM_DIAGNOSTICS_VISIT_H
#define CM_DIAGNOSTICS_VISIT_H

#include "diagnostics/ledger.h"

#define NO_PEER (-1)
#define NO_ROUTE ROUTES

struct visit {
    struct ledger *ledger;
    struct origin *origin;
    struct site site;
    uint64_t start_ns;
    comm_flags_t flags;
    uint64_t bytes;
    enum route route;
    /* The other locales that own dst and src. */
    int32_t peers[2];
};

/* Until the visit ends, this thread's public calls are not observed. */
struct visit cm_visit_begin(enum call_name call, comm_flags_t flags, const char *file,
                            int32_t line);

/* Counts and traces it, and returns `status`. A call that failed has moved nothing. */
comm_status_t cm_visit_end(struct visit *visit, comm_status_t status);

/* The entries of the observer's table. */
#define X(name, kind) __typeof__(communication_##name) cm_observe_##name;
OBSERVED_CALLS(X)
#undef X
comm_status_t cm_observe_kernel_barrier(comm_team_t team, struct site site);

#endif
