/* COMM_CHECK's search for two locales that wait for each other in collectives on different teams.
 * Such calls exchange nothing, so comparing their arguments cannot find them. */
#ifndef CM_DIAGNOSTICS_DEADLOCK_H
#define CM_DIAGNOSTICS_DEADLOCK_H

#include "base/status.h"

void cm_deadlock_open(void);

/* Around a call of this thread that may wait for the members of a team. */
void cm_deadlock_enter(const char *call, struct site site);
void cm_deadlock_leave(void);

/* Counts one collective of a team, as every member does, whether it blocks or not. */
void cm_deadlock_count(comm_team_t team);

/* From a long wait, without the engine's lock. It prints a deadlock once, and cannot end it. */
void cm_deadlock_look(void);

#endif
