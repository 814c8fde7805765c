/* One job of a walk, as its locales see it. They meet in shared memory, never through the library.
 */
#ifndef TESTS_INJECTION_TRIAL_H
#define TESTS_INJECTION_TRIAL_H

#include "../support/harness.h"
#include "faults.h"
#include "leaks.h"

#include <pthread.h>

/* Locales 0 and 1 share a node. */
#define LOCALES 3
#define EXCHANGE_BYTES (16 * KIB)

struct stage {
    struct fault_plan plan;
    size_t scenario;
    uint64_t rounds_before;
    _Atomic(uint64_t) rounds;
    /* No call fails in a scenario's first job, which shows what the library keeps anyway. */
    bool rehearsal;
    struct remains usual[LOCALES];

    pthread_barrier_t barrier;
    pthread_barrier_t settling;
    comm_status_t statuses[LOCALES];
    char exchanged[LOCALES][EXCHANGE_BYTES];
    char doing[LOCALES][160];
    /* A locale has left, since it could not tell the others that its init had failed. */
    atomic_bool deserted;
    atomic_int finished;
};

enum way {
    WAY_BLOCKING,
    WAY_NONBLOCKING,
    WAY_UNORDERED,
    WAY_UNORDERED_WORDS,
    WAY_AGGREGATOR,
    WAY_CACHED,
    WAY_STRIDED,
    WAY_GATHER,
    WAY_SCATTER
};

struct scenario {
    const char *name;
    /* Runs between init and finalize. If it is NULL, those two are what is walked. */
    void (*run)(const struct scenario *scenario);
    enum way way;
    comm_memory_t where;
    /* NAME=VALUE */
    const char *settings[3];
    /* As if the program had kernels. */
    bool guarded;
};

extern int trial_here;

/* Runs a locale to its end. */
_Noreturn void trial_run(struct stage *shared, const struct scenario *scenario, int locale,
                         bool launched);

/* Collective. Repeats the attempt until it has met no fault, and so has had to succeed. */
void trial_walk(void (*attempt)(const void *context), const void *context);

__attribute__((format(printf, 1, 2))) void trial_describe(const char *format, ...);

/* Collective. One call on one locale may fail between the two. The second takes this locale's
 * result, and returns whether all have succeeded. */
void trial_arm(void);
bool trial_settle(comm_status_t own);
/* For a call that fails on all locales or on none. */
bool trial_settle_alike(comm_status_t own);
/* Ends the job if a link has been lost. Results are checked first, and then this is called. */
void trial_go_on(void);

void trial_meet(void);
void *trial_broadcast(void *pointer, int root);

/* The scenarios' bodies. */
void allocation_run(const struct scenario *scenario);
void exposure_run(const struct scenario *scenario);
void copies_run(const struct scenario *scenario);

#endif
