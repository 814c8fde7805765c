/* A fault strikes one locale while all are busy. Each survivor checks what it sees, and then prints
 * "survived", since a launcher that keeps survivors hides their exit status. */
#include "activity.h"
#include "fault.h"
#include "stage.h"

#include "../gpu/runtime.h"
#include "../support/buffer.h"
#include "../support/job.h"
#include "../support/pattern.h"
#include "../support/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define USAGE                                                                                      \
    "usage: [--forks LOCALES] STAGE-FILE FAULT VICTIM PLOT [ACTIVITY]...\n"                        \
    "PLOT  busy      the activities fail, and the survivors go on and finalize\n"                  \
    "      late      likewise, but they start only after the fault\n"                              \
    "      deserted  likewise, but one finalizes while the others wait for it in a barrier\n"      \
    "      forsaken  likewise, but that one is the last survivor and not the first\n"              \
    "      awaited   the others are in comm_finalize, and the victim is not\n"                     \
    "      awaiting  the victim is in comm_finalize, and the others come later"

/* From a death; and from the end of COMM_TIMEOUT, which a barrier spends twice, first on its fence.
 */
#define DEADLINE_SECONDS 10.0
#define LATENESS_SECONDS 2.0
/* Long enough for a stray write to land, or for a locale that is not waited for to leave. */
#define SETTLE_SECONDS 0.3

enum {
    MOST_ACTIVITIES = 16,
    SHARE_BYTES = 100000,
    GUARD_SEED = 77
};

struct worker {
    const struct activity *activity;
    struct task task;
    pthread_t thread;
    comm_status_t status;
};

static const struct fault *fault;
static int victim;
static struct worker workers[MOST_ACTIVITIES];
static size_t worker_count;
/* The last part of each locale's exposure is for the survivors' own exchange. */
static _Alignas(64) char exposed[BULK_BYTES + (size_t)MOST_LOCALES * SHARE_BYTES];
static comm_team_t survivors;

static const struct activity *activity_named(const char *name, const struct activity *more) {
    const struct activity *const lists[] = {host_activities, stream_activities, more};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const struct activity *entry = lists[i]; entry && entry->name; entry++) {
            if (strcmp(entry->name, name) == 0) {
                return entry;
            }
        }
    }
    harness_fail(__FILE__, __LINE__, "there is no activity %s", name);
}

static bool is_victim(void) {
    return comm_here() == victim;
}

static int next_survivor(int locale) {
    const int next = (locale + 1) % comm_num_locales();
    return next != victim ? next : (next + 1) % comm_num_locales();
}

static void prepare(struct worker *worker) {
    const int partner = is_victim() ? job_next() : victim;
    struct task *const task = &worker->task;
    task->far = comm_on((uint64_t *)(void *)exposed, partner);
    task->third =
        comm_on((uint64_t *)(void *)exposed, next_survivor(is_victim() ? partner : comm_here()));
    task->own = job_allocate(BULK_BYTES, COMM_HOST);
    task->allocated = comm_on(task->own, partner);
    task->silent = job_allocate(sizeof *task->silent, COMM_HOST);
    if (worker->activity->traits & TRAIT_GPU) {
        REQUIRE(test_gpu_open(), "there is no GPU");
        task->own_on_gpu = job_allocate(BULK_BYTES, COMM_GPU);
        task->silent_on_gpu = job_allocate(sizeof *task->silent, COMM_GPU);
        task->stream = test_gpu_stream_create();
    }
}

static void check_failure(const char *what, comm_status_t status, unsigned traits) {
    const bool silence = fault->outcome == OUTCOME_SILENCE;
    REQUIRE(__atomic_load_n(&stage->struck, __ATOMIC_ACQUIRE), "%s failed before the fault", what);
    /* The launcher is killing the others too, and must be the one to end this locale. */
    while (system_number("TEST_DOOMED", 0) != 0) {
        pause();
    }
    REQUIRE(status == COMM_ERR_PEER_LOST || (silence && status == COMM_ERR_TIMEOUT), "%s gave: %s",
            what, comm_strerror(status));
    const double seconds = system_seconds() - stage->struck_at;
    const double timeout = (double)system_number("COMM_TIMEOUT", 0);
    REQUIRE(seconds < (!silence ? DEADLINE_SECONDS
                                : LATENESS_SECONDS + (traits & TRAIT_INDIRECT ? 2 : 1) * timeout),
            "%s took %.1f s to fail", what, seconds);
    char name[32];
    (void)snprintf(name, sizeof name, "locale %d", victim);
    const char *const message = comm_last_error();
    REQUIRE((traits & TRAIT_KERNEL) || strstr(message, name) ||
                (silence && (traits & TRAIT_INDIRECT) && strstr(message, "(COMM_ERR_TIMEOUT)")),
            "%s does not name %s: %s", what, name, message);
}

static void *work(void *context) {
    struct worker *const worker = context;
    const struct activity *const activity = worker->activity;
    while ((worker->status = activity->once(&worker->task)) == COMM_OK) {
    }
    if (is_victim()) {
        return NULL;
    }
    check_failure(activity->name, worker->status, activity->traits);
    /* A fence may have reported another thread's failure, but has completed this one's work. */
    pattern_fill(worker->task.own, BULK_BYTES, GUARD_SEED);
    if (worker->task.own_on_gpu) {
        buffer_fill(worker->task.own_on_gpu, BULK_BYTES, GUARD_SEED, COMM_GPU);
    }
    return NULL;
}

static void check_buffers_are_left_alone(void) {
    for (size_t i = 0; i < worker_count; i++) {
        harness_describe("%s, after its failure", workers[i].activity->name);
        EXPECT_PATTERN(workers[i].task.own, BULK_BYTES, GUARD_SEED);
        if (workers[i].task.own_on_gpu) {
            EXPECT_BUFFER(workers[i].task.own_on_gpu, BULK_BYTES, GUARD_SEED, COMM_GPU);
        }
    }
    harness_describe("%s", "");
}

static void copy_with(int locale, uint64_t seed) {
    unsigned char *const share = pattern_new(SHARE_BYTES, seed);
    char *const far = comm_on(exposed + BULK_BYTES + (size_t)comm_here() * SHARE_BYTES, locale);
    REQUIRE_OK(comm_copy_bytes(far, share, SHARE_BYTES, 0));
    memset(share, 0, SHARE_BYTES);
    REQUIRE_OK(comm_copy_bytes(share, far, SHARE_BYTES, 0));
    EXPECT_PATTERN(share, SHARE_BYTES, seed);
    free(share);
}

static void work_among_survivors(uint64_t seed, int absent) {
    for (int locale = 0; locale < comm_num_locales(); locale++) {
        if (locale != victim && locale != absent) {
            copy_with(locale, seed);
        }
    }
}

static void *strike(void *unused) {
    fault_await_time();
    fault->strike();
    stage_set(&stage->mended);
    return unused;
}

/* Its copies and the others' are still in flight. */
static int return_from_main(void) {
    static uint64_t own[BULK_WORDS];
    fault_await_time();
    for (int locale = job_next(); locale != victim; locale = (locale + 1) % comm_num_locales()) {
        uint64_t *const far = comm_on((uint64_t *)(void *)exposed, locale);
        REQUIRE(comm_copy(own, far, BULK_WORDS, COMM_NONBLOCKING) >= 0, "a get was refused");
        REQUIRE(comm_copy(far, own, BULK_WORDS, COMM_NONBLOCKING) >= 0, "a put was refused");
        REQUIRE_OK(comm_atomic_add(far, 1, NULL, COMM_UNORDERED));
    }
    return EXIT_SUCCESS;
}

static void run_workers(void) {
    for (size_t i = 0; i < worker_count; i++) {
        workers[i].thread = system_start_thread(work, &workers[i]);
    }
    for (size_t i = 0; i < worker_count; i++) {
        system_join_thread(workers[i].thread);
    }
}

/* Every round's data is checked, and every addition counted, before, during and after it. */
static void ride_out(void) {
    uint64_t *const counter = comm_on((uint64_t *)(void *)exposed, job_next());
    uint64_t rounds = 0;
    for (uint64_t mended = 0; mended == 0; rounds++) {
        uint64_t old = 0;
        copy_with(job_next(), rounds);
        REQUIRE_OK(comm_atomic_add(counter, 1, NULL, COMM_UNORDERED));
        REQUIRE_OK(comm_fence());
        REQUIRE_OK(comm_atomic_add(counter, 1, &old, 0));
        REQUIRE(old == 2 * rounds + 1, "round %" PRIu64 " counted %" PRIu64, rounds, old);
        mended = __atomic_load_n(&stage->mended, __ATOMIC_ACQUIRE);
        REQUIRE_OK(comm_all_reduce(COMM_TEAM_ALL, &mended, &mended, 1, COMM_MIN, 0));
    }
    REQUIRE_OK(comm_finalize());
}

/* One survivor goes ahead, and must still serve the others. None exits before all have finalized.
 */
static void go_on_and_finalize(const char *plot) {
    const int count = comm_num_locales() - 1;
    const bool is_forsaken = strcmp(plot, "forsaken") == 0;
    const int leader = is_forsaken ? count - (victim == count) : next_survivor(count);
    const bool goes_ahead = comm_here() == leader;
    stage_meet(MEETING_FAILED, count);
    if (fault->mend && goes_ahead) {
        fault->mend(victim);
    }
    system_sleep(SETTLE_SECONDS);
    check_buffers_are_left_alone();
    stage_meet(MEETING_CHECKED, count);
    uint64_t sum = 1;
    /* It takes the failures that the threads have left, which the collective would report. */
    (void)comm_fence();
    REQUIRE_OK(comm_all_reduce(survivors, &sum, &sum, 1, COMM_SUM, 0));
    REQUIRE(sum == (uint64_t)count, "%d survivors counted %" PRIu64, count, sum);
    work_among_survivors(1, victim);
    if (!goes_ahead) {
        system_sleep(SETTLE_SECONDS);
        work_among_survivors(2, victim);
    }
    if (!goes_ahead && (is_forsaken || strcmp(plot, "deserted") == 0)) {
        REQUIRE(comm_barrier(survivors) == COMM_ERR_PEER_LOST, "a barrier lacked a member");
        system_sleep(SETTLE_SECONDS);
        work_among_survivors(3, leader);
    }
    const comm_status_t status = comm_finalize();
    REQUIRE(status == COMM_ERR_PEER_LOST || (fault->mend && status == COMM_ERR_TIMEOUT),
            "finalize gave: %s", comm_strerror(status));
    stage_meet(MEETING_FINALIZED, count);
}

static void play_survivor(const char *plot) {
    if (strcmp(plot, "awaiting") == 0 || strcmp(plot, "late") == 0) {
        system_await(&stage->struck, 1);
        system_sleep(SETTLE_SECONDS);
    }
    if (strcmp(plot, "awaiting") == 0 || strcmp(plot, "awaited") == 0) {
        check_failure("finalize", comm_finalize(), TRAIT_INDIRECT);
    } else {
        run_workers();
        go_on_and_finalize(plot);
    }
}

static void play_victim(const char *plot) {
    const pthread_t striker = system_start_thread(strike, NULL);
    if (strcmp(plot, "awaiting") == 0) {
        (void)comm_finalize();
    } else if (strcmp(plot, "late") == 0) {
        system_await(&stage->mended, 1);
    }
    run_workers();
    system_join_thread(striker);
    while (fault->outcome == OUTCOME_DEATH) {
        pause();
    }
    REQUIRE(comm_finalize() < 0, "the victim's finalize succeeded");
}

int scenario_main(int argc, char **argv, const struct activity *more) {
    const int forks =
        argc > 2 && strcmp(argv[1], "--forks") == 0 ? (int)strtol(argv[2], NULL, 10) : 0;
    char **word = argv + (forks > 0 ? 3 : 1);
    REQUIRE(argv + argc - word >= 4 && argv + argc - word <= 4 + MOST_ACTIVITIES, USAGE);
    stage_open(*word++);
    fault = fault_named(*word++);
    victim = (int)strtol(*word++, NULL, 10);
    const char *const plot = *word++;
    if (forks > 0) {
        stage_fork_job(forks);
    } else {
        REQUIRE_OK(comm_init());
    }
    const int here = comm_here();
    harness_set_locale(here);
    REQUIRE(comm_num_locales() >= 3 && comm_num_locales() <= MOST_LOCALES,
            "a job of the wrong size");
    stage->processes[here] = getpid();
    REQUIRE(comm_expose_symmetric(exposed, sizeof exposed), "cannot expose");
    REQUIRE_OK(comm_team_split(COMM_TEAM_ALL, is_victim(), 0, &survivors));
    for (; *word != NULL; word++, worker_count++) {
        workers[worker_count].activity = activity_named(*word, more);
        prepare(&workers[worker_count]);
    }
    /* UCX 1.13 can abort if a peer dies during the handshake of their first contact. */
    for (int locale = 0; strcmp(plot, "late") != 0 && locale < comm_num_locales(); locale++) {
        copy_with(locale, 0);
    }
    stage_meet(MEETING_READY, comm_num_locales());

    if (fault->outcome == OUTCOME_HICCUP) {
        if (is_victim()) {
            pthread_detach(system_start_thread(strike, NULL));
        }
        ride_out();
    } else if (!is_victim()) {
        play_survivor(plot);
    } else if (fault->strike == NULL) {
        return return_from_main();
    } else {
        play_victim(plot);
    }
    printf("locale %d survived\n", here);
    (void)fflush(stdout);
    return EXIT_SUCCESS;
}
