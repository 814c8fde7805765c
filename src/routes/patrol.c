#include "routes/patrol.h"

#include "base/process.h"
#include "base/settings.h"
#include "base/spawn.h"
#include "base/status.h"
#include "completion/progress.h"
#include "completion/wait.h"
#include "memory/segment.h"
#include "network/network.h"

/* After a loss, a wait of this length with no request under way counts as stuck. */
#define STUCK_NS (3 * SECOND)
/* A stuck locale says so every second, and is believed for a little longer. */
#define BELIEVED_SECONDS 3
/* How long a locale that may leave stays for a suspect that seems to be alive. */
#define GRACE_NS (2 * SECOND)
#define FOR_GOOD UINT32_MAX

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
    NOTICE_HELD_UP
};

enum phase {
    PHASE_ON_DUTY,
    PHASE_WINDING_DOWN,
    PHASE_SIGNED_OFF
};

/* All of it needs the engine's lock, as do the members' fields that only this file uses. */
static struct {
    enum phase phase;
    /* When the first suspicion arose, or 0. */
    uint64_t alarmed_at;
    /* The next locale, as of the last time that it was told of all suspects. */
    int32_t briefed;
    bool leaving;
    int32_t told_of_leaving;
    uint64_t last_left_at;
    struct task follow_up;
    bool follow_up_is_due;
    struct task flush;
    bool is_flushing;
} state;
static atomic_bool has_flushed;
static atomic_int greetings_unanswered;
static atomic_bool dismissed;
static atomic_int flushes_answered;
static atomic_bool told_to_flush;

static void notify(int32_t locale, enum notice notice, int32_t about) {
    const struct message_header header = {
        .type = MESSAGE_PATROL, .stream = STREAM_CONTROL, .arguments = {notice, (uint64_t)about}};
    cm_network_post(locale, header, NULL, 0);
}

static int32_t ahead(int32_t locale, int32_t distance) {
    return (locale + distance) % cm_job.size;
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
        notify(locale, NOTICE_PROBE, locale);
    } else if (state.phase == PHASE_ON_DUTY ||
               (state.phase == PHASE_WINDING_DOWN &&
                cm_job.members[locale].suspicion != SUSPICION_NONE)) {
        atomic_fetch_add_explicit(&greetings_unanswered, 1, memory_order_relaxed);
        notify(locale, NOTICE_GREETING, locale);
    }
}

/* This locale itself, if no other is left. */
static int32_t next_survivor(int32_t from) {
    while (from != cm_job.here && job_has_lost(from)) {
        from = ahead(from, 1);
    }
    return from;
}

static void tell(int32_t locale, int32_t suspect) {
    if (locale != cm_job.here && !job_has_lost(locale)) {
        inspect_process(locale);
        notify(locale, cm_job.members[suspect].shunned ? NOTICE_SHUN : NOTICE_SUSPECT, suspect);
    }
}

/* The distances that double make it quick, and the next survivor makes sure that it reaches all. */
static void spread_suspicions(void) {
    const int32_t next = next_survivor(ahead(cm_job.here, 1));
    for (int32_t locale = 0; locale < cm_job.size; locale++) {
        struct member *const member = &cm_job.members[locale];
        const bool is_news = member->suspicion == SUSPICION_NEW;
        if (is_news) {
            member->suspicion = SUSPICION_SPREAD;
            inspect(locale);
        }
        for (int32_t distance = 2; is_news && distance < cm_job.size; distance *= 2) {
            tell(ahead(cm_job.here, distance), locale);
        }
        if (is_news || (member->suspicion != SUSPICION_NONE && next != state.briefed)) {
            tell(next, locale);
        }
    }
    state.briefed = next;
}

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
        const int32_t locale = ahead(cm_job.here, distance);
        if (is_leaving(locale) && stuck == cm_job.here) {
            note_departure(locale);
        } else if (is_leaving(locale)) {
            notify(stuck, NOTICE_LEFT, locale);
        }
    }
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
        const int32_t locale = ahead(cm_job.here, distance);
        if (is_leaving(locale) && locale != cm_job.here) {
            notify(locale, NOTICE_DISMISSED, locale);
        } else if (!is_leaving(locale) && !job_has_lost(locale)) {
            tell_who_leaves(locale);
        }
    }
    atomic_store_explicit(&dismissed, state.leaving, memory_order_relaxed);
    cm_engine_note_event();
}

static void follow_up(struct task *task) {
    (void)task;
    state.follow_up_is_due = false;
    if (state.phase == PHASE_SIGNED_OFF) {
        return;
    }
    spread_suspicions();
    const int32_t first = next_survivor(0);
    if (first == cm_job.here) {
        dismiss_if_all_are_idle();
    } else if (state.leaving && first != state.told_of_leaving) {
        state.told_of_leaving = first;
        notify(first, NOTICE_LEAVING, cm_job.here);
    }
}

static void follow_up_soon(void) {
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
    follow_up_soon();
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
    follow_up_soon();
}

static void *flush(void *unused) {
    cm_flush_streams();
    atomic_store_explicit(&has_flushed, true, memory_order_relaxed);
    return unused;
}

static void answer_once_flushed(struct task *task) {
    if (!atomic_load_explicit(&has_flushed, memory_order_relaxed)) {
        cm_engine_watch(task);
        return;
    }
    state.is_flushing = false;
    /* Finalize may have closed the network meanwhile. */
    for (int32_t locale = 0; cm_engine_source() != NULL && locale < cm_job.size; locale++) {
        if (cm_job.members[locale].awaits_flush) {
            cm_job.members[locale].awaits_flush = false;
            notify(locale, NOTICE_FLUSHED, cm_job.here);
        }
    }
}

/* A full pipe or a stream's lock can hold up a flush for good, so it gets a thread. */
static void start_flush(struct task *task) {
    pthread_t flusher;
    atomic_store_explicit(&has_flushed, false, memory_order_relaxed);
    task->run = answer_once_flushed;
    cm_engine_watch(task);
    if (cm_spawn(&flusher, flush, NULL) == COMM_OK) {
        pthread_detach(flusher);
    } else {
        cm_engine_unlock();
        flush(NULL);
        cm_engine_lock();
    }
}

static void flush_for(int32_t locale) {
    atomic_store_explicit(&told_to_flush, true, memory_order_relaxed);
    cm_job.members[locale].awaits_flush = true;
    if (!state.is_flushing) {
        state.is_flushing = true;
        state.flush.run = start_flush;
        cm_engine_schedule(&state.flush);
    }
}

static void handle_notice(struct incoming *message) {
    const uint64_t notice = message->header.arguments[0];
    const uint64_t about = message->header.arguments[1];
    if (notice == NOTICE_GREETING) {
        notify(message->header.source, NOTICE_ECHO, cm_job.here);
    } else if (notice == NOTICE_ECHO) {
        atomic_fetch_sub_explicit(&greetings_unanswered, 1, memory_order_relaxed);
        cm_engine_note_event();
    } else if (notice == NOTICE_SUSPECT && about < (uint64_t)cm_job.size) {
        suspect((int32_t)about);
    } else if (notice == NOTICE_SHUN && about < (uint64_t)cm_job.size) {
        shun((int32_t)about);
    } else if (notice == NOTICE_STUCK || notice == NOTICE_LEAVING) {
        note_idle(message->header.source,
                  notice == NOTICE_STUCK ? seconds_now() + BELIEVED_SECONDS : FOR_GOOD);
    } else if (notice == NOTICE_DISMISSED) {
        atomic_store_explicit(&dismissed, state.leaving, memory_order_relaxed);
        cm_engine_note_event();
    } else if (notice == NOTICE_LEFT && about < (uint64_t)cm_job.size) {
        note_departure((int32_t)about);
    } else if (notice == NOTICE_HELD_UP) {
        cm_network_excuse(message->header.source);
    } else if (notice == NOTICE_FLUSH) {
        flush_for(message->header.source);
    } else if (notice == NOTICE_FLUSHED) {
        atomic_fetch_add_explicit(&flushes_answered, 1, memory_order_relaxed);
        cm_engine_note_event();
    }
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
    const int32_t first = next_survivor(0);
    if (!cm_network_is_breakable()) {
        end_job_if_bereaved();
    } else if (state.leaving || cm_network_has_requests()) {
        return;
    } else if (first == cm_job.here) {
        note_idle(first, seconds_now() + BELIEVED_SECONDS);
    } else {
        notify(first, NOTICE_STUCK, cm_job.here);
    }
}

/* The buffers come back only once their holder is lost, and by then others would have lost us. */
static void ask_for_patience(void) {
    for (int32_t locale = 0; locale < cm_job.size; locale++) {
        if (cm_network_awaits_goodbye(locale) && !job_has_lost(locale)) {
            notify(locale, NOTICE_HELD_UP, cm_job.here);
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
        inspect(next_survivor(ahead(cm_job.here, 1)));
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

void cm_patrol_await_survivors(uint64_t limit_ns) {
    if (!cm_network_is_breakable()) {
        cm_wait(&(const struct wait){.done = has_given_notice, .look_ns = MILLISECOND});
        return;
    }
    cm_engine_lock();
    state.leaving = true;
    state.told_of_leaving = -1;
    note_idle(cm_job.here, FOR_GOOD);
    /* Only an alarmed locale says that it is stuck. All name the same suspect, so it spreads once.
     */
    if (state.alarmed_at == 0) {
        suspect(next_survivor(0));
    }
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

static bool all_have_flushed(void *unused) {
    (void)unused;
    return atomic_load_explicit(&flushes_answered, memory_order_relaxed) +
               atomic_load_explicit(&cm_job.lost_count, memory_order_relaxed) >=
           cm_job.size - 1;
}

/* A locale that has been told leaves the telling to the sender, whose end of the job it awaits. */
void cm_patrol_have_all_flush(void) {
    cm_engine_lock();
    for (int32_t distance = 1;
         distance < cm_job.size && !atomic_load_explicit(&told_to_flush, memory_order_relaxed);
         distance++) {
        if (!job_has_lost(ahead(cm_job.here, distance))) {
            notify(ahead(cm_job.here, distance), NOTICE_FLUSH, cm_job.here);
        }
    }
    cm_engine_run();
    cm_engine_unlock();
    cm_wait(&(const struct wait){
        .done = all_have_flushed, .needs_no_peer = true, .limit_ns = FLUSH_NS});
}
