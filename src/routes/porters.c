#include "routes/porters.h"

#include "base/job.h"
#include "base/settings.h"
#include "base/spawn.h"
#include "base/status.h"
#include "base/ulimits.h"
#include "base/util.h"

/* Bridges the gap between the pieces of a pipeline. */
#define LINGER_NS (200 * MICROSECOND)
/* Several times what a part takes. A porter that is later has lost its core. */
#define LATE_NS (300 * MICROSECOND)
/* Porters then rest for this many times the delay, which bounds what busy cores can cost. */
#define REST_FACTOR 16
/* More add little, and take the cores from the program. */
#define USUAL_THREADS 4

/* Held through a chore. It guards the variables down to the next lock. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static pthread_t threads[MAX_COPY_THREADS - 1];
static size_t hired;
static bool is_hiring = true;
static uint64_t resting_until;

/* For sleeping: porters until `calls` changes, and the chore's owner until none is `present`. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t called = PTHREAD_COND_INITIALIZER;
static pthread_cond_t all_left = PTHREAD_COND_INITIALIZER;

/* A porter counts itself present and then reads `posted`; the owner clears that and then waits for
 * those present. So the chore outlasts every use, and the next finds `taken` at rest. */
static _Atomic(const struct chore *) posted;
static atomic_uint present;
static atomic_size_t taken;
static atomic_uint calls;
static atomic_bool dismissed;

static void take_parts(const struct chore *chore) {
    for (size_t first = 0; (first = atomic_fetch_add(&taken, chore->step)) < chore->length;) {
        chore->run(chore->context, first, smaller(chore->step, chore->length - first));
    }
}

static void announce(pthread_cond_t *news) {
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    pthread_cond_broadcast(news);
}

static void await_call(unsigned answered) {
    /* Yielding gives a busy core away between chores, and not in the middle of a part. */
    for (const uint64_t start = clock_ns(); clock_ns() - start < LINGER_NS; sched_yield()) {
        if (atomic_load(&calls) != answered) {
            return;
        }
    }
    pthread_mutex_lock(&lock);
    while (atomic_load(&calls) == answered) {
        pthread_cond_wait(&called, &lock);
    }
    pthread_mutex_unlock(&lock);
}

static void *serve(void *unused) {
    (void)unused;
    cm_spawn_settle("comm-porter");
    /* The program may have bound the thread that hired it to one core. */
    sched_setaffinity(0, sizeof cm_job.cpus, &cm_job.cpus);
    for (;;) {
        const unsigned answered = atomic_load(&calls);
        if (atomic_load(&dismissed)) {
            return NULL;
        }
        atomic_fetch_add(&present, 1);
        const struct chore *const chore = atomic_load(&posted);
        if (chore != NULL) {
            take_parts(chore);
        }
        if (atomic_fetch_sub(&present, 1) == 1) {
            announce(&all_left);
        }
        await_call(answered);
    }
}

/* One of the locale's cores is left to the progress thread. */
static size_t porters_wanted(void) {
    return cm_settings.copy_threads != 0
               ? cm_settings.copy_threads - 1
               : smaller(USUAL_THREADS + 1, larger((uint64_t)cm_job.cores, 2)) - 2;
}

static bool start_porter(pthread_t *thread) {
    const struct room room = {.bytes = SPARE_ADDRESS_BYTES, .threads = 1};
    return cm_ulimits_require(room, "sharing a copy") == COMM_OK &&
           cm_spawn(thread, serve, NULL) == COMM_OK;
}

/* Chores need no porter, so a thread that cannot start is no error. */
static void hire(void) {
    while (hired < porters_wanted() && is_hiring) {
        KEEPING_REASON(is_hiring = start_porter(&threads[hired]));
        hired += is_hiring;
    }
}

static void call_porters(void) {
    atomic_fetch_add(&calls, 1);
    announce(&called);
}

static void await_porters(void) {
    const uint64_t start = clock_ns();
    while (atomic_load(&present) != 0 && clock_ns() - start < LATE_NS) {
        cpu_pause();
    }
    if (atomic_load(&present) == 0) {
        return;
    }
    /* Sleeping frees this core for the one that is late. */
    pthread_mutex_lock(&lock);
    while (atomic_load(&present) != 0) {
        pthread_cond_wait(&all_left, &lock);
    }
    pthread_mutex_unlock(&lock);
    const uint64_t now = clock_ns();
    resting_until = now + smaller(REST_FACTOR * (now - start), SECOND);
}

void cm_porters_share(const struct chore *chore) {
    if (job_state() != JOB_RUNNING || porters_wanted() == 0 || pthread_mutex_trylock(&turn) != 0) {
        chore->run(chore->context, 0, chore->length);
        return;
    }
    /* Porters may be reading the chore from this thread's stack. */
    int cancellable = PTHREAD_CANCEL_ENABLE;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);
    hire();
    if (hired == 0 || clock_ns() < resting_until) {
        chore->run(chore->context, 0, chore->length);
    } else {
        atomic_store(&taken, 0);
        atomic_store(&posted, chore);
        call_porters();
        take_parts(chore);
        atomic_store(&posted, NULL);
        await_porters();
    }
    pthread_mutex_unlock(&turn);
    pthread_setcancelstate(cancellable, NULL);
}

void cm_porters_stop(void) {
    pthread_mutex_lock(&turn);
    is_hiring = false;
    atomic_store(&dismissed, true);
    call_porters();
    while (hired > 0) {
        pthread_join(threads[--hired], NULL);
    }
    pthread_mutex_unlock(&turn);
}
