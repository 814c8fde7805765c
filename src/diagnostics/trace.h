/* COMM_TRACE. Events wait in a small log for each thread, and then in one unlinked file for each
 * locale, until finalize brings them to locale 0. */
#ifndef CM_DIAGNOSTICS_TRACE_H
#define CM_DIAGNOSTICS_TRACE_H

#include "diagnostics/visit.h"

/* Fails, explained, if the trace or the temporary file cannot be written. */
comm_status_t cm_trace_open(void);
void cm_trace_close(void);

/* Records a call, and follows the handle that it returned, if any. */
void cm_trace_visit(const struct visit *visit, uint64_t end_ns, comm_status_t status);

/* Collective. A failure is explained, and leaves the path as it was. */
comm_status_t cm_trace_write(void);

#endif
