/* COMM_CHECK's prologue to every collective. Its schedule is the same whatever the call, so members
 * that disagree all learn of it, and none goes on to a schedule that the others do not follow. */
#ifndef CM_COLLECTIVE_COMPARE_H
#define CM_COLLECTIVE_COMPARE_H

#include "collective/collective.h"

/* In place of a size, for a member that takes part only to say that it cannot tell the schedule. */
#define BYTES_REFUSED SIZE_MAX

/* Puts the comparison in front of a collective that is about to take its first step. */
void cm_compare_first(struct collective *collective);

#endif
