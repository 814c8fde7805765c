#include "completion/wait.h"

#include "base/job.h"
#include "base/observer.h"
#include "base/settings.h"
#include "base/util.h"
#include "completion/doorbell.h"
#include "completion/engine.h"
#include "completion/progress.h"

#include <sched.h>

/* Covers a small GPU copy, and a barrier among running locales. */
#define NEARBY_NS (20 * MICROSECOND)
/* Covers a round trip over TCP. Beyond it another thread may need the core. */
#define SPIN_NS (50 * MICROSECOND)
#define AWAKE_NS (2 * MILLISECOND)
#define AWAKE_OVERSUBSCRIBED_NS (200 * MICROSECOND)
/* Sleeps end this often to look at the clock. */
#define SLEEP_NS (50 * MILLISECOND)

static bool try_pass(bool with_source) {
    if (!(with_source || cm_engine_has_tasks()) || !cm_engine_try_lock()) {
        return false;
    }
    const bool eventful = cm_engine_pass(with_source);
    cm_engine_unlock();
    return eventful;
}

void cm_expire_silent_peers(void) {
    if (cm_engine_source() != NULL) {
        cm_engine_lock();
        cm_engine_source()->expire();
        cm_engine_run();
        cm_engine_unlock();
    }
}

static void set_polling(bool *polling, bool wanted) {
    if (wanted && !*polling) {
        cm_progress_take_over();
    } else if (!wanted && *polling) {
        cm_progress_step_down();
    }
    *polling = wanted;
}

static void patrol(uint64_t waited_ns) {
    cm_engine_lock();
    cm_engine_patrol(waited_ns);
    cm_engine_run();
    cm_engine_unlock();
}

void cm_patrol_now_and_then(void) {
    static _Thread_local uint64_t last;
    const uint64_t now = clock_ns();
    last = last != 0 ? last : now;
    if (now - last >= LONG_WAIT_NS) {
        last = now;
        patrol(LONG_WAIT_NS);
    }
}

static void tell_of_long_wait(const struct wait *wait, uint64_t waited_ns) {
    if (!wait->needs_no_peer) {
        patrol(waited_ns);
    }
    const struct observer *const observer = observer_now();
    if (observer != NULL) {
        observer->on_long_wait();
    }
}

bool cm_wait(const struct wait *wait) {
    const uint64_t awake_ns = cm_job.oversubscribed ? AWAKE_OVERSUBSCRIBED_NS : AWAKE_NS;
    bool done = wait->done(wait->context);
    const uint64_t start = done ? 0 : clock_ns();
    uint64_t last_event = start;
    uint64_t next_expiry = start + cm_settings.timeout_ns;
    uint64_t next_look = start + LONG_WAIT_NS;
    bool polling = false;
    bool eventful = false;
    for (uint64_t now = start; !done; now = clock_ns()) {
        last_event = eventful ? now : last_event;
        eventful = false;
        if (wait->limit_ns != 0 && now - start >= wait->limit_ns) {
            break;
        }
        if (cm_settings.timeout_ns != 0 && now >= next_expiry) {
            cm_expire_silent_peers();
            next_expiry = now + SLEEP_NS;
        }
        if (now >= next_look) {
            set_polling(&polling, false);
            tell_of_long_wait(wait, now - start);
            next_look = now + LONG_WAIT_NS;
        }
        if (now - last_event > awake_ns && !cm_engine_has_tasks() && cm_progress_running()) {
            set_polling(&polling, false);
            cm_progress_hand_back();
            cm_progress_rouse();
            if (cm_doorbell_sleep(wait->done, wait->context,
                                  wait->look_ns != 0 ? wait->look_ns : SLEEP_NS)) {
                eventful = true;
            }
        } else {
            set_polling(&polling, !wait->nearby || now - start > NEARBY_NS);
            if (try_pass(polling)) {
                eventful = true;
            } else if (cm_job.oversubscribed || now - last_event > SPIN_NS) {
                sched_yield();
            } else if (!polling) {
                cpu_pause();
            }
        }
        done = wait->done(wait->context);
        if (done) {
            break;
        }
    }
    set_polling(&polling, false);
    cm_progress_hand_back();
    return done;
}

void cm_wait_once(void) {
    if (!try_pass(true) && cm_job.oversubscribed) {
        sched_yield();
    }
    cm_progress_hand_back();
}
