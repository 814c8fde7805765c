/* Finding dead locales, whatever the launcher does about them.
 *
 * Each locale keeps an eye on the next: on its process if they share memory, else by a message,
 * which fails if nobody is there. A loss then spreads as a suspicion, which each locale checks for
 * itself, since one that was cut off takes all the others for lost. In peer-error mode the rounds
 * are regular; otherwise only long waits make them. */
#ifndef CM_ROUTES_PATROL_H
#define CM_ROUTES_PATROL_H

#include "base/job.h"

enum notice {
    NOTICE_PROBE,
    /* A probe that is the first message between the two, and its answer. */
    NOTICE_GREETING,
    NOTICE_ECHO,
    NOTICE_SUSPECT,
    /* To the first survivor, which answers those that are leaving once nobody is at work. */
    NOTICE_STUCK,
    NOTICE_LEAVING,
    NOTICE_DISMISSED,
    /* A suspicion that needs no inspection. */
    NOTICE_SHUN,
    /* The sender is about to end the job, and the answer to that. */
    NOTICE_FLUSH,
    NOTICE_FLUSHED,
    /* To one that is stuck: this locale has been dismissed, though its process may live on. */
    NOTICE_LEFT,
    /* The sender may be late with answers, through no fault of its own. */
    NOTICE_HELD_UP,
    NOTICES
};

/* It is given the locale that a notice is about: the sender, but for SUSPECT, SHUN and LEFT. */
typedef void (*notice_handler)(int32_t about);

/* Who acts on an alarm. Both are called with the engine's lock. */
struct alarm_watcher {
    /* After suspicions have been spread, and when asked for. */
    void (*follow_up)(void);
    /* In peer-error mode, at each round of a wait that has gone on for long since the alarm. */
    void (*stuck)(void);
};

static inline int32_t locale_ahead(int32_t locale, int32_t distance) {
    return (locale + distance) % cm_job.size;
}

/* Before the patrol starts. It needs a watcher. */
void cm_patrol_on(enum notice notice, notice_handler handler);
void cm_patrol_on_alarm(const struct alarm_watcher *watcher);
void cm_patrol_open(void);

/* These are called without the engine's lock. */

/* Once the locales know each other. */
void cm_patrol_start(void);

/* Before finalize's last barrier, from which on a locale that has gone may have done so properly;
 * and after it. */
void cm_patrol_wind_down(void);
void cm_patrol_sign_off(void);

/* These need the lock. */

void cm_patrol_notify(int32_t locale, enum notice notice, int32_t about);
/* The first from that one on, around the ring. This locale itself, if no other is left. */
int32_t cm_patrol_next_survivor(int32_t from);
/* Alarms every locale, unless this one is alarmed already. */
void cm_patrol_raise_alarm(void);
void cm_patrol_follow_up_soon(void);

#endif
