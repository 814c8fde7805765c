/* COMM_CHECK, COMM_REPORT and COMM_TRACE, as init and finalize see them, in the order of the calls.
 * With all three off, each does nothing. */
#ifndef CM_DIAGNOSTICS_DIAGNOSTICS_H
#define CM_DIAGNOSTICS_DIAGNOSTICS_H

#include "base/status.h"

/* Before the locales have met, so that a failure reaches them all. */
comm_status_t cm_diagnostics_open(void);
/* Collective, once the teams are there. */
comm_status_t cm_diagnostics_start(void);
/* Before the last fence, which returns what the last checks find. */
void cm_diagnostics_stop(struct site site);
/* After finalize's first barrier, whatever its result. No later call is observed. */
void cm_diagnostics_detach(void);
/* Collective, with nothing under way: prints the report and writes the trace. */
comm_status_t cm_diagnostics_publish(void);
/* In its place: says why they will not come. */
void cm_diagnostics_forgo(const char *why);
/* Once the network is closed. It undoes as much as took place. */
void cm_diagnostics_close(void);

#endif
