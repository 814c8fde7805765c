/* What the job's counts say about how to make it faster. */
#ifndef CM_DIAGNOSTICS_ADVICE_H
#define CM_DIAGNOSTICS_ADVICE_H

#include "diagnostics/ledger.h"

#include <stdio.h>

/* Of the whole job. */
struct circumstances {
    uint64_t run_ns;
    uint64_t fences;
    /* Calls that left work for a fence. */
    uint64_t deferred;
};

/* Each prints one indented line, or nothing if the counts support no advice. */
void cm_advise_on_line(FILE *out, const struct origin *origin, const struct circumstances *job);
void cm_advise_on_peer(FILE *out, int32_t locale, int32_t callers, uint64_t calls,
                       uint64_t all_calls);

#endif
