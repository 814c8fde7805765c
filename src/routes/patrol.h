/* Finding dead locales, whatever the launcher does about them.
 *
 * Each locale keeps an eye on the next: on its process if they share memory, else by a message,
 * which fails if nobody is there. A loss then spreads as a suspicion, which each locale checks for
 * itself, since one that was cut off takes all the others for lost. In peer-error mode the rounds
 * are regular; otherwise only long waits make them. No call here needs the engine's lock. */
#ifndef CM_ROUTES_PATROL_H
#define CM_ROUTES_PATROL_H

#include <stdbool.h>
#include <stdint.h>

/* How long the end of the job waits for a locale that does not flush its streams. */
#define FLUSH_NS (3 * SECOND)

void cm_patrol_open(void);
/* Once the locales know each other. */
void cm_patrol_start(void);

/* Before finalize's last barrier, from which on a locale that has gone may have done so properly;
 * and after it. */
void cm_patrol_wind_down(void);
void cm_patrol_sign_off(void);

/* Stands in for finalize's barrier after a loss: serves the other survivors until each has come
 * here too, or is stuck in a wait, which may be for this locale. A limit of 0 is none. */
void cm_patrol_await_survivors(uint64_t limit_ns);

/* Before the job is ended on purpose: waits a little for every locale to flush its C streams. */
void cm_patrol_have_all_flush(void);

#endif
