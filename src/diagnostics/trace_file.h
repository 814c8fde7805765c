/* Locale 0's file for the trace. It is written beside its path and renamed, so the path never holds
 * a part of one. A device or a pipe is written directly. Every failure is explained. */
#ifndef CM_DIAGNOSTICS_TRACE_FILE_H
#define CM_DIAGNOSTICS_TRACE_FILE_H

#include <communication/abi.h>

/* At init: fixes the path, whatever the working directory becomes, and tries it. Leaves no file. */
comm_status_t cm_trace_file_prepare(void);

comm_status_t cm_trace_file_begin(void);
comm_status_t cm_trace_file_append(const char *text, size_t bytes);
comm_status_t cm_trace_file_commit(void);

/* Removes whatever has not been committed. */
void cm_trace_file_close(void);

#endif
