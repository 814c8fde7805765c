/* Puts every locale's times on locale 0's clock. Comparing twice also takes out a steady drift. */
#ifndef CM_DIAGNOSTICS_CLOCKS_H
#define CM_DIAGNOSTICS_CLOCKS_H

#include <communication/abi.h>

enum clocks_moment {
    CLOCKS_AT_START,
    CLOCKS_AT_END,
    CLOCKS_MOMENTS
};

void cm_clocks_open(void);

/* Collective. A failure is explained. */
comm_status_t cm_clocks_compare(enum clocks_moment moment);

/* After both comparisons: a time of clock_ns, as nanoseconds since locale 0 began its init. */
uint64_t cm_clocks_job_time(uint64_t ns);

#endif
