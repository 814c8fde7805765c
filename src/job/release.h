/* The two collective steps of releasing symmetric memory, allocated or exposed. */
#ifndef CM_JOB_RELEASE_H
#define CM_JOB_RELEASE_H

#include "collective/agree.h"

/* A barrier, which checks that every locale is releasing the same memory. A locale whose pointer
 * was refused takes part with that status, so that the others fail too instead of waiting. */
comm_status_t cm_release_agree(enum occasion occasion, comm_status_t own, uint64_t offset);

/* On return no locale has any other's region at this offset attached. */
comm_status_t cm_release_twins(enum occasion occasion, uint64_t offset);

#endif
