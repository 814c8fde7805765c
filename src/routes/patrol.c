#include "routes/patrol.h"

#include "base/process.h"
#include "base/settings.h"
#include "base/status.h"
#include "completion/progress.h"
#include "completion/wait.h"
#include "memory/segment.h"
#include "network/network.h"

/* After a loss, a wait of this length with no request under way counts as stuck. */
#define STUCK_NS (3 * SECOND)

enum phase {
    PHASE_ON_DUTY,
    PHASE_WINDING_DOWN,
    PHASE_SIGNED_OFF
};

/* All of it needs the engine's lock, as do the members' suspicions. */
static struct {
    enum phase phase;
    /* When the first suspicion arose, or 0. */
    uint64_t alarmed_at;
    /* The next locale, as of the last time that it was told of all suspects. */
    int32_t briefed;
    struct task follow_up;
    bool follow_up_is_due;
} state;
static atomic_int greetings_unanswered;
static notice_handler handlers[NOTICES];
static const struct alarm_watcher *watcher;

void cm_patrol_notify(int32_t locale, enum notice notice, int32_t about) {
    const struct message_header header = {
        .type = MESSAGE_PATROL, .stream = STREAM_CONTROL, .arguments = {notice, (uint64_t)about}};
    cm_network_post(locale, header, NULL, 0);
}

/* Having mapped its segment shows that the process id means that locale here. */
static bool inspect_process(int32_t locale) {
    const struct control *const control = cm_segment_control(locale);
    if (control != NULL && cm_process_has_ended(cm_job.members[locale].pid) &&
        !atomic_load(&control->doorbell.retired)) {
        cm_set_reason("its process has ended without completing comm_finalize");
        cm_network_lose(locale, COMM_ERR_PEER_LOST);
    }
    return control != NULL;
}

static void inspect(int32_t locale) {
    if (locale == cm_job.here || job_has_lost(locale) || inspect_process(locale)) {
        return;
    }
    if (cm_network_awaits_goodbye(locale)) {
        cm_patrol_notify(locale, NOTICE_PROBE, locale);
    } else if (state.phase == PHASE_ON_DUTY ||
               (state.phase == PHASE_WINDING_DOWN &&
                cm_job.members[locale].suspicion != SUSPICION_NONE)) {
        atomic_fetch_add_explicit(&greetings_unanswered, 1, memory_order_relaxed);
        cm_patrol_notify(locale, NOTICE_GREETING, locale);
    }
}

int32_t cm_patrol_next_survivor(int32_t from) {
    while (from != cm_job.here && job_has_lost(from)) {
        from = locale_ahead(from, 1);
    }
    return from;
}

static void tell(int32_t locale, int32_t suspect) {
    if (locale != cm_job.here && !job_has_lost(locale)) {
        inspect_process(locale);
        cm_patrol_notify(locale, cm_job.members[suspect].shunned ? NOTICE_SHUN : NOTICE_SUSPECT,
                         suspect);
    }
}

/* The distances that double make it quick, and the next survivor makes sure that it reaches all. */
static void spread_suspicions(void) {
    const int32_t next = cm_patrol_next_survivor(locale_ahead(cm_job.here, 1));
    for (int32_t locale = 0; locale < cm_job.size; locale++) {
        struct member *const member = &cm_job.members[locale];
        const bool is_news = member->suspicion == SUSPICION_NEW;
        if (is_news) {
            member->suspicion = SUSPICION_SPREAD;
            inspect(locale);
        }
        for (int32_t distance = 2; is_news && distance < cm_job.size; distance *= 2) {
            tell(locale_ahead(cm_job.here, distance), locale);
        }
        if (is_news || (member->suspicion != SUSPICION_NONE && next != state.briefed)) {
            tell(next, locale);
        }
    }
    state.briefed = next;
}

static void follow_up(struct task *task) {
    (void)task;
    state.follow_up_is_due = false;
    if (state.phase != PHASE_SIGNED_OFF) {
        spread_suspicions();
        watcher->follow_up();
    }
}

void cm_patrol_follow_up_soon(void) {
    if (!state.follow_up_is_due) {
        state.follow_up_is_due = true;
        cm_engine_schedule(&state.follow_up);
    }
}

static void suspect(int32_t locale) {
    if (cm_job.members[locale].suspicion == SUSPICION_NONE) {
        cm_job.members[locale].suspicion = SUSPICION_NEW;
    }
    state.alarmed_at = state.alarmed_at != 0 ? state.alarmed_at : clock_ns();
    cm_patrol_follow_up_soon();
}

/* All name the same suspect, so it spreads once. */
void cm_patrol_raise_alarm(void) {
    if (state.alarmed_at == 0) {
        suspect(cm_patrol_next_survivor(0));
    }
}

/* The mapping stays, since a thread may be in the midst of a copy. */
static void unlist_if_lost(struct region *region) {
    if (job_has_lost(region->locale) && region->descriptor.sharing != SHARING_NONE) {
        cm_region_unlist(region);
    }
}

/* Its shared memory outlives it, and a loop on a lock there would never see an error. */
static void handle_loss(int32_t locale) {
    if (job_on_this_node(locale)) {
        cm_regions_visit(false, unlist_if_lost);
    }
    suspect(locale);
}

static void shun(int32_t locale) {
    struct member *const member = &cm_job.members[locale];
    if (locale != cm_job.here && !member->shunned) {
        member->shunned = true;
        member->suspicion = SUSPICION_NONE;
        cm_set_reason("it could not use its connection to another locale");
        cm_network_lose(locale, COMM_ERR_PEER_LOST);
        suspect(locale);
    }
}

static void handle_greeting(int32_t source) {
    cm_patrol_notify(source, NOTICE_ECHO, cm_job.here);
}

static void handle_echo(int32_t source) {
    (void)source;
    atomic_fetch_sub_explicit(&greetings_unanswered, 1, memory_order_relaxed);
    cm_engine_note_event();
}

static bool is_about_another(uint64_t notice) {
    return notice == NOTICE_SUSPECT || notice == NOTICE_SHUN || notice == NOTICE_LEFT;
}

static void handle_notice(struct incoming *message) {
    const uint64_t notice = message->header.arguments[0];
    const uint64_t about =
        is_about_another(notice) ? message->header.arguments[1] : (uint64_t)message->header.source;
    if (notice < NOTICES && handlers[notice] != NULL && about < (uint64_t)cm_job.size) {
        handlers[notice]((int32_t)about);
    }
}

void cm_patrol_on(enum notice notice, notice_handler handler) {
    handlers[notice] = handler;
}

void cm_patrol_on_alarm(const struct alarm_watcher *new_watcher) {
    watcher = new_watcher;
}

/* Without peer-error mode a transfer cannot be called off, so its wait might never end. */
static void end_job_if_bereaved(void) {
    for (int32_t locale = 0; locale < cm_job.size; locale++) {
        if (job_has_lost(locale)) {
            cm_network_explain_loss(locale);
            cm_set_reason("%s; ending the job, since a wait goes on. Set COMM_PEER_ERRORS=on to "
                          "outlive a loss",
                          cm_reason());
            cm_fatal(cm_reason());
        }
    }
}

static void act_on_being_stuck(void) {
    if (cm_network_is_breakable()) {
        watcher->stuck();
    } else {
        end_job_if_bereaved();
    }
}

/* The buffers come back only once their holder is lost, and by then others would have lost us. */
static void ask_for_patience(void) {
    for (int32_t locale = 0; locale < cm_job.size; locale++) {
        if (cm_network_awaits_goodbye(locale) && !job_has_lost(locale)) {
            cm_patrol_notify(locale, NOTICE_HELD_UP, cm_job.here);
        }
    }
}

static void make_round(uint64_t waited_ns) {
    if (cm_settings.timeout_ns != 0) {
        if (cm_network_is_held_up()) {
            ask_for_patience();
        }
        cm_engine_source()->expire();
    }
    const bool on_duty = state.phase == PHASE_ON_DUTY;
    if (on_duty) {
        inspect(cm_patrol_next_survivor(locale_ahead(cm_job.here, 1)));
    }
    /* At the end the locale that should watch one may have left, so a long wait looks at all. */
    const bool thorough = !on_duty && waited_ns != 0;
    for (int32_t locale = 0; (thorough || state.alarmed_at != 0) && locale < cm_job.size;
         locale++) {
        if (thorough || cm_job.members[locale].suspicion != SUSPICION_NONE) {
            inspect(locale);
        }
    }
    if (state.alarmed_at != 0 && smaller(waited_ns, clock_ns() - state.alarmed_at) >= STUCK_NS) {
        act_on_being_stuck();
    }
}

void cm_patrol_open(void) {
    /* An init that failed may be tried again. */
    state.alarmed_at = 0;
    state.briefed = -1;
    atomic_store_explicit(&greetings_unanswered, 0, memory_order_relaxed);
    state.follow_up.run = follow_up;
    cm_patrol_on(NOTICE_GREETING, handle_greeting);
    cm_patrol_on(NOTICE_ECHO, handle_echo);
    cm_patrol_on(NOTICE_SUSPECT, suspect);
    cm_patrol_on(NOTICE_SHUN, shun);
    cm_patrol_on(NOTICE_HELD_UP, cm_network_excuse);
    cm_network_on(MESSAGE_PATROL, handle_notice);
    cm_network_on_loss(handle_loss);
}

void cm_patrol_start(void) {
    if (cm_job.size > 1) {
        cm_engine_lock();
        cm_engine_set_patrol(make_round, cm_network_is_breakable());
        cm_engine_unlock();
        cm_progress_hand_back();
    }
}

static void enter(enum phase phase) {
    cm_engine_lock();
    state.phase = phase;
    cm_engine_unlock();
}

static bool is_known_to_peers(void *unused) {
    (void)unused;
    return atomic_load_explicit(&greetings_unanswered, memory_order_relaxed) <= 0 || job_any_lost();
}

/* A locale says goodbye only to those that it knows of by the end of the last barrier. */
void cm_patrol_wind_down(void) {
    enter(PHASE_WINDING_DOWN);
    cm_wait(&(const struct wait){.done = is_known_to_peers, .limit_ns = cm_settings.timeout_ns});
}

void cm_patrol_sign_off(void) {
    enter(PHASE_SIGNED_OFF);
    atomic_store(&cm_doorbell->retired, true);
}
