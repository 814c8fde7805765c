/* Threads that are interrupted by a profiler, or that exit with copies buffered. */
#include "../gpu/runtime.h"
#include "../support/buffer.h"
#include "../support/job.h"
#include "../support/pattern.h"
#include "../support/system.h"
#include "workload.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static atomic_uint ticks;

static void tick(int signal_number) {
    (void)signal_number;
    atomic_fetch_add_explicit(&ticks, 1, memory_order_relaxed);
}

/* Worse than most profilers: the clock also runs while the process sleeps, and no system call is
 * restarted. */
static timer_t start_profiler(void) {
    const struct sigaction action = {.sa_handler = tick};
    const struct itimerspec period = {{.tv_nsec = 1000000}, {.tv_nsec = 1000000}};
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF};
    timer_t timer = NULL;
    ck_assert_int_eq(sigaction(SIGPROF, &action, NULL), 0);
    ck_assert_int_eq(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
    ck_assert_int_eq(timer_settime(timer, 0, &period, NULL), 0);
    return timer;
}

static void keep_the_others_waiting(void) {
    if (comm_here() == 0) {
        system_sleep(0.03);
    }
}

static void copy_in_bulk(size_t bytes, comm_memory_t where) {
    unsigned char *const inbox = job_allocate(bytes, where);
    unsigned char *const data = pattern_new(bytes, (uint64_t)comm_here());
    REQUIRE_OK(comm_copy(comm_on(inbox, job_next()), data, bytes, 0));
    BARRIER();
    EXPECT_BUFFER(inbox, bytes, (uint64_t)job_previous(), where);
    free(data);
    REQUIRE_OK(comm_free(inbox));
}

START_TEST(a_profiling_signal_breaks_nothing) {
    const timer_t timer = start_profiler();
    job_start(1);
    for (long round = system_number("TEST_ROUNDS", 5); round > 0; round--) {
        workload_run_around(keep_the_others_waiting);
    }
    copy_in_bulk(72 * MIB, COMM_HOST);
    if (test_gpu_open()) {
        copy_in_bulk(4 * MIB, COMM_GPU);
    }
    REQUIRE_OK(comm_finalize());
    ck_assert_int_eq(timer_delete(timer), 0);
    ck_assert_uint_gt(atomic_load(&ticks), 20);
}
END_TEST

enum way {
    WAY_UNORDERED,
    WAY_ATOMIC,
    WAY_CACHED,
    WAY_AGGREGATOR,
    WAY_DESTRUCTOR,
    WAYS
};

enum {
    THREADS = 8 * WAYS,
    WORDS = 100
};

static uint64_t inbox[THREADS][WORDS];
static pthread_key_t late_key;

static uint64_t value_for(size_t thread, size_t word) {
    return thread * WORDS + word + 1;
}

static void send_row(size_t thread, enum way way) {
    uint64_t *const row = comm_on(&inbox[thread][0], job_next());
    comm_aggregator_t *aggregator = NULL;
    if (way == WAY_AGGREGATOR) {
        REQUIRE_OK(comm_aggregator_create(0, &aggregator));
    }
    for (size_t i = 0; i < WORDS; i++) {
        const uint64_t value = value_for(thread, i);
        REQUIRE_OK(way == WAY_ATOMIC       ? comm_atomic_add(row + i, value, NULL, COMM_UNORDERED)
                   : way == WAY_AGGREGATOR ? comm_aggregator_copy(aggregator, row + i, &value, 1)
                   : way == WAY_CACHED     ? comm_copy(row + i, &value, 1, COMM_CACHED)
                                           : comm_copy(row + i, &value, 1, COMM_UNORDERED));
    }
}

static void send_from_destructor(void *thread) {
    send_row((uintptr_t)thread, WAY_UNORDERED);
}

static void *send_and_exit(void *argument) {
    const size_t thread = (uintptr_t)argument;
    const enum way way = (enum way)(thread % WAYS);
    if (way == WAY_DESTRUCTOR) {
        REQUIRE_OK(comm_atomic_add(comm_on(&inbox[thread][0], job_next()), 0, NULL, 0));
        REQUIRE(pthread_setspecific(late_key, argument) == 0, "the key cannot be set");
    } else {
        send_row(thread, way);
    }
    return NULL;
}

static void run_threads(void) {
    job_start(2);
    REQUIRE(comm_expose_symmetric(inbox, sizeof inbox), "the exposure failed");
    /* The library makes its key here, so the destructor of ours runs after it has seen the exit. */
    REQUIRE_OK(comm_atomic_add(comm_on(&inbox[0][0], job_next()), 0, NULL, COMM_UNORDERED));
    BARRIER();
    ck_assert_int_eq(pthread_key_create(&late_key, send_from_destructor), 0);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        threads[i] = system_start_thread(send_and_exit, (void *)(uintptr_t)i);
    }
    for (size_t i = 0; i < THREADS; i++) {
        system_join_thread(threads[i]);
    }
}

static void verify_inbox(bool awaiting) {
    for (size_t thread = 0; thread < THREADS; thread++) {
        for (size_t i = 0; i < WORDS; i++) {
            system_await(&inbox[thread][i], awaiting);
            REQUIRE(inbox[thread][i] == value_for(thread, i), "word %zu of thread %zu is wrong", i,
                    thread);
        }
    }
}

START_TEST(what_exited_threads_buffered_arrives_with_no_further_call) {
    run_threads();
    verify_inbox(true);
    REQUIRE_OK(comm_finalize());
}
END_TEST

START_TEST(finalize_completes_what_exited_threads_buffered) {
    run_threads();
    REQUIRE_OK(comm_finalize());
    verify_inbox(false);
}
END_TEST

static uint64_t stage;

static void *outlive_the_job(void *unused) {
    send_row(0, WAY_UNORDERED);
    send_row(1, WAY_CACHED);
    __atomic_store_n(&stage, 1, __ATOMIC_RELEASE);
    system_await(&stage, 2);
    return unused;
}

START_TEST(a_thread_may_exit_during_finalize) {
    job_start(2);
    REQUIRE(comm_expose_symmetric(inbox, sizeof inbox), "the exposure failed");
    const pthread_t thread = system_start_thread(outlive_the_job, NULL);
    system_await(&stage, 1);
    __atomic_store_n(&stage, 2, __ATOMIC_RELEASE);
    REQUIRE_OK(comm_finalize());
    system_join_thread(thread);
    for (size_t i = 0; i < WORDS; i++) {
        ck_assert(inbox[0][i] == value_for(0, i) && inbox[1][i] == value_for(1, i));
    }
}
END_TEST

int main(int argc, char **argv) {
    const TTest *const tests[] = {a_profiling_signal_breaks_nothing,
                                  what_exited_threads_buffered_arrives_with_no_further_call,
                                  finalize_completes_what_exited_threads_buffered,
                                  a_thread_may_exit_during_finalize};
    return harness_run_named(argc, argv, tests, COUNT_OF(tests));
}
