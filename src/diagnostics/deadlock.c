#include "diagnostics/deadlock.h"

#include "base/job.h"
#include "base/settings.h"
#include "collective/team.h"
#include "diagnostics/allocations.h"
#include "diagnostics/inquiry.h"

/* A collective that a thread is in. */
struct attendance {
    /* NULL outside a call. */
    const char *call;
    struct site site;
    comm_team_t team;
    /* Its place among the team's collectives, from 1; or 0 until it has been counted. */
    uint64_t number;
    bool is_shown;
    bool is_told;
};

/* What a locale tells one that is waiting for it. */
struct whereabouts {
    /* How many collectives it has begun on the asker's team. */
    uint64_t begun;
    /* The one that it is stuck in, with the asker's id of the team. Its number is 0 for none. */
    uint64_t number;
    comm_team_t team;
    char call[32];
    char site[SITE_TEXT_BYTES];
};

/* The collectives begun on the latest team to have used each slot. Later teams have larger ids. */
static struct {
    _Atomic(uint64_t) team;
    _Atomic(uint64_t) begun;
} tallies[MAX_TEAMS];
static _Thread_local struct attendance own;
/* The latest to have waited long. It needs the engine's lock. */
static const struct attendance *stuck;

/* A team that has been freed here is waiting for nothing. */
static uint64_t begun_on(uint64_t team) {
    const uint64_t latest = tallies[team % MAX_TEAMS].team;
    if (latest != team) {
        return latest > team ? UINT64_MAX : 0;
    }
    return tallies[team % MAX_TEAMS].begun;
}

static void tell_whereabouts(const struct message_header *question, uint64_t asked_team) {
    struct whereabouts answer = {.begun = begun_on(asked_team)};
    const struct team *const team = stuck != NULL ? cm_team_of(stuck->team) : NULL;
    for (int32_t rank = 0; team != NULL && rank < team->size; rank++) {
        if (team->mates[rank].locale == (int32_t)question->source) {
            answer.number = stuck->number;
            answer.team = team->mates[rank].id;
            strncpy(answer.call, stuck->call, sizeof answer.call - 1);
            cm_site_spell(answer.site, stuck->site);
        }
    }
    cm_network_reply(question, COMM_OK, &answer, sizeof answer);
}

void cm_deadlock_open(void) {
    cm_inquiries_on(TOPIC_WHEREABOUTS, tell_whereabouts);
}

void cm_deadlock_enter(const char *call, struct site site) {
    own = (struct attendance){.call = call, .site = site};
}

void cm_deadlock_leave(void) {
    if (own.is_shown) {
        cm_engine_lock();
        stuck = stuck == &own ? NULL : stuck;
        cm_engine_unlock();
    }
    own = (struct attendance){0};
}

void cm_deadlock_count(comm_team_t team) {
    if (cm_settings.check && cm_team_of(team) != NULL) {
        const size_t slot = (size_t)team % MAX_TEAMS;
        if (tallies[slot].team != (uint64_t)team) {
            tallies[slot].begun = 0;
            tallies[slot].team = (uint64_t)team;
        }
        own.team = team;
        own.number = ++tallies[slot].begun;
    }
}

/* Asking only the next member keeps a long wait cheap: if any member is missing, one that is there
 * has a missing one next. */
static void ask_next_member(const struct team *team) {
    const struct teammate *const next = &team->mates[(team->rank + 1) % team->size];
    struct whereabouts answer = {0};
    if (cm_inquire(next->locale, TOPIC_WHEREABOUTS, (uint64_t)next->id,
                   &(struct buffer){.address = &answer, .bytes = sizeof answer}) != COMM_OK ||
        answer.begun >= own.number || begun_on((uint64_t)answer.team) >= answer.number) {
        return;
    }
    own.is_told = true;
    cm_set_reason(
        "deadlock: this %s waits for locale %d, which waits for this one on another team, "
        "in the %.*s at %.*s; unless other threads or kernels make the missing calls, "
        "pass the same team everywhere, in the same order",
        own.call, next->locale, (int)sizeof answer.call, answer.call, (int)sizeof answer.site,
        answer.site);
    cm_announce(own.site, COMM_OK, cm_reason());
}

void cm_deadlock_look(void) {
    /* The question is a wait too. */
    static _Thread_local bool asking;
    const struct team *const team =
        own.call != NULL && own.number > 0 ? cm_team_of(own.team) : NULL;
    if (team == NULL || team->size == 1 || asking) {
        return;
    }
    own.is_shown = true;
    cm_engine_lock();
    stuck = &own;
    cm_engine_unlock();
    if (!own.is_told) {
        asking = true;
        KEEPING_REASON(ask_next_member(team));
        asking = false;
    }
}
