#include "routes/survivors.h"

#include "base/status.h"
#include "completion/wait.h"
#include "network/network.h"
#include "routes/patrol.h"

/* A stuck locale says so every second, and is believed for a little longer. */
#define BELIEVED_SECONDS 3
/* How long a locale that may leave stays for a suspect that seems to be alive. */
#define GRACE_NS (2 * SECOND)
#define FOR_GOOD UINT32_MAX

/* All of it needs the engine's lock. */
static struct {
    bool leaving;
    int32_t told_of_leaving;
    uint64_t last_left_at;
} state;
static atomic_bool dismissed;

static uint32_t seconds_now(void) {
    return (uint32_t)(clock_ns() / SECOND);
}

static void note_departure(int32_t locale) {
    if (locale != cm_job.here && !job_has_lost(locale)) {
        /* All that stay are told, and those that leave would only wait for a suspect. */
        cm_job.members[locale].suspicion = SUSPICION_SPREAD;
        cm_set_reason("it has left, after its comm_finalize failed");
        cm_network_let_go(locale);
    }
}

static bool is_leaving(int32_t locale) {
    return !job_has_lost(locale) && cm_job.members[locale].idle_until == FOR_GOOD;
}

/* This locale comes last, since nothing that it says is heard once it is lost. */
static void tell_who_leaves(int32_t stuck) {
    for (int32_t distance = 1; distance <= cm_job.size; distance++) {
        const int32_t locale = locale_ahead(cm_job.here, distance);
        if (is_leaving(locale) && stuck == cm_job.here) {
            note_departure(locale);
        } else if (is_leaving(locale)) {
            cm_patrol_notify(stuck, NOTICE_LEFT, locale);
        }
    }
}

static void accept_dismissal(int32_t from) {
    (void)from;
    atomic_store_explicit(&dismissed, state.leaving, memory_order_relaxed);
    cm_engine_note_event();
}

static void dismiss_if_all_are_idle(void) {
    const uint32_t now = seconds_now();
    for (int32_t locale = cm_job.size; locale-- > 0;) {
        if (!job_has_lost(locale) && cm_job.members[locale].idle_until <= now) {
            return;
        }
    }
    /* This locale comes last here too, since it forgets those that leave. */
    for (int32_t distance = 1; distance <= cm_job.size; distance++) {
        const int32_t locale = locale_ahead(cm_job.here, distance);
        if (is_leaving(locale) && locale != cm_job.here) {
            cm_patrol_notify(locale, NOTICE_DISMISSED, locale);
        } else if (!is_leaving(locale) && !job_has_lost(locale)) {
            tell_who_leaves(locale);
        }
    }
    accept_dismissal(cm_job.here);
}

static void follow_up(void) {
    const int32_t first = cm_patrol_next_survivor(0);
    if (first == cm_job.here) {
        dismiss_if_all_are_idle();
    } else if (state.leaving && first != state.told_of_leaving) {
        state.told_of_leaving = first;
        cm_patrol_notify(first, NOTICE_LEAVING, cm_job.here);
    }
}

static void note_idle(int32_t locale, uint32_t until) {
    uint32_t *const known = &cm_job.members[locale].idle_until;
    if (until == FOR_GOOD) {
        /* Its last call may have ended the waits of those that were stuck, or say so still. */
        state.last_left_at = clock_ns();
        for (struct member *member = cm_job.members; member < cm_job.members + cm_job.size;
             member++) {
            member->idle_until = member->idle_until == FOR_GOOD ? FOR_GOOD : 0;
        }
    } else if (clock_ns() - state.last_left_at < SECOND) {
        return;
    }
    *known = until > *known ? until : *known;
    cm_patrol_follow_up_soon();
}

static void note_stuck(int32_t locale) {
    note_idle(locale, seconds_now() + BELIEVED_SECONDS);
}

static void note_leaving(int32_t locale) {
    note_idle(locale, FOR_GOOD);
}

static void tell_of_being_stuck(void) {
    if (state.leaving || cm_network_has_requests()) {
        return;
    }
    const int32_t first = cm_patrol_next_survivor(0);
    if (first == cm_job.here) {
        note_stuck(first);
    } else {
        cm_patrol_notify(first, NOTICE_STUCK, cm_job.here);
    }
}

void cm_survivors_open(void) {
    static const struct alarm_watcher watcher = {.follow_up = follow_up,
                                                 .stuck = tell_of_being_stuck};
    cm_patrol_on_alarm(&watcher);
    cm_patrol_on(NOTICE_STUCK, note_stuck);
    cm_patrol_on(NOTICE_LEAVING, note_leaving);
    cm_patrol_on(NOTICE_DISMISSED, accept_dismissal);
    cm_patrol_on(NOTICE_LEFT, note_departure);
}

static bool has_given_notice(void *unused) {
    (void)unused;
    cm_engine_lock();
    const bool is_giving = cm_network_is_giving_notice();
    cm_engine_unlock();
    return !is_giving;
}

static bool is_dismissed(void *unused) {
    return (atomic_load_explicit(&dismissed, memory_order_relaxed) ||
            cm_network_has_heard_goodbye()) &&
           has_given_notice(unused);
}

static bool suspects_are_lost(void *unused) {
    (void)unused;
    bool all = true;
    cm_engine_lock();
    for (int32_t locale = 0; locale < cm_job.size; locale++) {
        all &= locale == cm_job.here || job_has_lost(locale) ||
               cm_job.members[locale].suspicion == SUSPICION_NONE;
    }
    cm_engine_unlock();
    return all || cm_network_has_heard_goodbye();
}

static bool has_sent_all(void *unused) {
    (void)unused;
    cm_engine_lock();
    const bool is_posting = cm_network_is_posting();
    cm_engine_unlock();
    return !is_posting;
}

void cm_survivors_await(uint64_t limit_ns) {
    if (!cm_network_is_breakable()) {
        cm_wait(&(const struct wait){.done = has_given_notice, .look_ns = MILLISECOND});
        return;
    }
    cm_engine_lock();
    state.leaving = true;
    state.told_of_leaving = -1;
    note_leaving(cm_job.here);
    /* Only an alarmed locale says that it is stuck. */
    cm_patrol_raise_alarm();
    cm_engine_run();
    cm_engine_unlock();
    /* A suspect that lives was given up by one locale alone, which may be the one that dismissed
     * us. It is then about to turn to the next survivor, and that must still be there. */
    if (cm_wait(&(const struct wait){.done = is_dismissed, .limit_ns = limit_ns})) {
        cm_wait(&(const struct wait){.done = suspects_are_lost, .limit_ns = GRACE_NS});
        cm_wait(&(const struct wait){
            .done = has_sent_all, .limit_ns = PATROL_NS, .look_ns = MILLISECOND});
    }
}
