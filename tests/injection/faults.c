#include "faults.h"

#include <execinfo.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Enough to see past a helper that allocates, or a route that sends, to what it is for. */
#define BRIEF_FRAMES 5
#define REPETITIONS 4
#define PLACES 4096

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct fault_plan *plan;
static int own_locale;
static int own_node;

/* These last for a round. */
static struct {
    uint64_t round;
    uint64_t step;
    bool short_of_memory;
    size_t credit;
    uint8_t repetitions[PLACES];
} now;

void faults_open(struct fault_plan *shared, int locale, int node) {
    /* The first use loads the unwinder. */
    void *frame = NULL;
    backtrace(&frame, 1);
    plan = shared;
    own_locale = locale;
    own_node = node;
}

int faults_node(void) {
    return own_node;
}

void faults_arm(uint64_t round, uint64_t step) {
    pthread_mutex_lock(&lock);
    memset(&now, 0, sizeof now);
    now.round = round;
    now.step = step;
    pthread_mutex_unlock(&lock);
}

void faults_disarm(void) {
    faults_arm(0, 0);
}

uintptr_t fault_offset_of(const void *code) {
    const uintptr_t offset = (uintptr_t)code - (uintptr_t)__ehdr_start;
    return offset < (uintptr_t)__etext - (uintptr_t)__ehdr_start ? offset : 0;
}

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

static uint64_t name_of(const struct fault *fault) {
    uint64_t name = 1;
    for (size_t i = 0; i < (plan->thorough ? FAULT_FRAMES : BRIEF_FRAMES); i++) {
        name = mix(name, fault->callers[i]);
    }
    if (plan->thorough) {
        uint8_t *const repetition = &now.repetitions[name % PLACES];
        *repetition = (uint8_t)(*repetition + (*repetition < REPETITIONS));
        name = mix(mix(mix(name, *repetition), now.step), (uint64_t)own_locale);
    }
    return name | 1;
}

/* Only the round's winner writes to the table, so an empty place stays so for it. */
static bool take_turn(uint64_t name) {
    size_t at = (name >> 1) % FAULT_TURNS;
    for (uint64_t found = 0; (found = atomic_load(&plan->turns[at])) != 0;
         at = (at + 1) % FAULT_TURNS) {
        if (found == name) {
            return false;
        }
    }
    if (atomic_exchange(&plan->last_struck_round, now.round) == now.round) {
        return false;
    }
    if (atomic_load(&plan->struck) >= FAULT_TURNS - 1) {
        abort();
    }
    atomic_store(&plan->turns[at], name);
    return true;
}

/* Inlined, so that the frames are the same however the test is optimised. */
__attribute__((always_inline)) static inline bool decide(const char *call, enum fault_kind kind) {
    if (now.round == 0 || (plan->kinds >> kind & 1) == 0 ||
        atomic_load(&plan->last_struck_round) == now.round) {
        return false;
    }
    struct fault fault = {.kind = kind, .locale = own_locale};
    void *frames[FAULT_FRAMES + 2];
    const int depth = backtrace(frames, FAULT_FRAMES + 2);
    /* A sanitizer adds a frame of its own. The first one of ours is this one. */
    for (int i = 0, kept = -1; i < depth && kept < FAULT_FRAMES; i++) {
        const uintptr_t offset = fault_offset_of(frames[i]);
        if (offset != 0 && kept++ >= 0) {
            fault.callers[kept - 1] = offset - 1;
        }
    }
    if (!take_turn(name_of(&fault))) {
        return false;
    }
    (void)snprintf(fault.call, sizeof fault.call, "%s", call);
    plan->log[atomic_load(&plan->struck) % FAULTS_LOGGED] = fault;
    atomic_fetch_add(&plan->struck_of_kind[kind], 1);
    atomic_fetch_add(&plan->struck, 1);
    return true;
}

bool fault_strikes(const char *call, enum fault_kind kind) {
    pthread_mutex_lock(&lock);
    const bool strikes = decide(call, kind);
    pthread_mutex_unlock(&lock);
    return strikes;
}

bool fault_denies(const char *call, size_t bytes) {
    pthread_mutex_lock(&lock);
    bool denies = bytes > now.credit;
    if (now.short_of_memory) {
        now.credit -= denies ? 0 : bytes;
    } else {
        denies = decide(call, FAULT_MEMORY);
        now.short_of_memory = denies && plan->lasting;
        now.credit = bytes / 2;
    }
    pthread_mutex_unlock(&lock);
    return denies;
}

void fault_credit(size_t bytes) {
    pthread_mutex_lock(&lock);
    now.credit += now.short_of_memory ? bytes : 0;
    pthread_mutex_unlock(&lock);
}
