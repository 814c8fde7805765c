/* COMM_REPORT: the ledgers of the whole job, added up on locale 0. */
#ifndef CM_DIAGNOSTICS_REPORT_H
#define CM_DIAGNOSTICS_REPORT_H

#include <communication/abi.h>

/* Notes when the program's time begins. */
void cm_report_start(void);

/* Collective. Locale 0 prints it on stderr. A failure is explained. */
comm_status_t cm_report_print(void);

#endif
