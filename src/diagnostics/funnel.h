/* Brings any amount of data from all locales to locale 0 at finalize, a piece of each at a time. */
#ifndef CM_DIAGNOSTICS_FUNNEL_H
#define CM_DIAGNOSTICS_FUNNEL_H

#include "base/status.h"

#define FUNNEL_BYTES (256 * KIB)

struct funnel {
    /* On every locale: fills up to FUNNEL_BYTES and stores how many, which is 0 from the end on. */
    comm_status_t (*produce)(void *context, char *piece, size_t *bytes);
    /* On locale 0. The piece is aligned for any type. */
    comm_status_t (*consume)(void *context, int32_t locale, const char *piece, size_t bytes);
    void *context;
};

comm_status_t cm_funnel_open(void);
void cm_funnel_close(void);

/* Collective. An explained failure on any locale, `own` included, ends it on all. */
comm_status_t cm_funnel_run(const struct funnel *funnel, comm_status_t own);

/* Collective: tells all locales of a failure on any. */
comm_status_t cm_funnel_agree(comm_status_t own);

#endif
