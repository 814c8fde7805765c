/* The last comm_finalize, for as long as it involves the other locales. */
#ifndef CM_JOB_PARTING_H
#define CM_JOB_PARTING_H

#include "base/status.h"

#include <stdbool.h>

/* Completes all work, and takes leave. An error has been printed. After some errors peers may still
 * be using this locale's memory, and `*may_free` says so. */
comm_status_t cm_part(struct site site, bool *may_free);

#endif
