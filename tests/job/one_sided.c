/* A copy needs nothing of its target, and a job that does nothing costs nothing. */
#include "../support/capture.h"
#include "../support/job.h"
#include "../support/pattern.h"
#include "../support/system.h"
#include "../support/traffic.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    ORIGIN = 0,
    TARGET = 1
};

static void copy_while_the_target(void (*waits_for)(const uint64_t *done)) {
    job_start(2);
    uint64_t *done = job_allocate(sizeof *done, COMM_HOST);
    const struct traffic traffic = traffic_create();
    if (comm_here() == ORIGIN) {
        /* By then the target's library has had time to fall asleep. */
        system_sleep(0.1);
        traffic_send(traffic, TARGET);
        job_signal(done, TARGET, 1);
    } else if (comm_here() == TARGET) {
        waits_for(done);
        traffic_verify(traffic);
    }
    traffic_destroy(traffic);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}

static void compute(const uint64_t *done) {
    while (!__atomic_load_n(done, __ATOMIC_ACQUIRE)) {
    }
}

/* As launchers do, which leaves the library's thread to share a core with the computation. */
static void bind_to_one_core(void) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET((size_t)sched_getcpu(), &cores);
    ck_assert_int_eq(sched_setaffinity(0, sizeof cores, &cores), 0);
}

START_TEST(the_target_computes) {
    bind_to_one_core();
    copy_while_the_target(compute);
}
END_TEST

static void sleep_soundly(const uint64_t *done) {
    while (!__atomic_load_n(done, __ATOMIC_ACQUIRE)) {
        system_sleep(0.1);
    }
}

START_TEST(the_target_sleeps) {
    copy_while_the_target(sleep_soundly);
}
END_TEST

static volatile sig_atomic_t resumed;

static void note_resumption(int signal_number) {
    (void)signal_number;
    resumed = 1;
}

/* Returns the target's process, once it has stopped. The target returns when it is resumed. */
static pid_t stop_the_target(void) {
    uint64_t *ready = job_allocate(sizeof *ready, COMM_HOST);
    ck_assert(signal(SIGCONT, note_resumption) != SIG_ERR);
    const pid_t target = (pid_t)job_broadcast((uint64_t)getpid(), TARGET);
    if (comm_here() == ORIGIN) {
        /* The target must not be stopped inside a call, where its own timeout would run. */
        for (uint64_t seen = 0; !seen; system_sleep(0.001)) {
            REQUIRE_OK(comm_copy(&seen, comm_on(ready, TARGET), 1, COMM_UNCACHED));
        }
        ck_assert_int_eq(kill(target, SIGSTOP), 0);
        system_await_stopped(target);
    } else {
        __atomic_store_n(ready, 1, __ATOMIC_RELEASE);
        while (!resumed) {
            system_sleep(0.001);
        }
    }
    return target;
}

static void await_bytes(const unsigned char *memory, const unsigned char *expected, size_t bytes) {
    do {
        system_sleep(0.01);
    } while (memcmp(memory, expected, bytes) != 0);
}

/* The origin has never touched the target's memory, so it cannot even have attached to it. */
static void copy_with_a_stopped_target(bool put) {
    const size_t bytes = 64 * MIB;
    job_start(2);
    uint64_t *done = job_allocate(sizeof *done, COMM_HOST);
    unsigned char *own = job_allocate(bytes, COMM_HOST);
    unsigned char *far = comm_on(own, TARGET);
    unsigned char *data = pattern_new(bytes, 1);
    const bool receives = (comm_here() == TARGET) == put;
    if (!receives) {
        memcpy(own, data, bytes);
    }

    const pid_t target = stop_the_target();
    comm_status_t handle = COMM_OK;
    if (comm_here() == ORIGIN) {
        handle = comm_copy(put ? far : own, put ? own : far, bytes, COMM_NONBLOCKING);
        ck_assert_int_gt(handle, 0);
        system_sleep(0.1);
        ck_assert_int_eq(comm_test(handle), handle);
        ck_assert_int_eq(kill(target, SIGCONT), 0);
    }
    if (receives) {
        await_bytes(own, data, bytes);
        job_signal(done, job_next(), 1);
    } else {
        system_await(done, 1);
    }
    ck_assert_int_eq(comm_wait(handle), COMM_OK);
    free(data);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}

START_TEST(a_put_to_a_stopped_target_finishes_by_itself) {
    copy_with_a_stopped_target(true);
}
END_TEST

START_TEST(a_get_from_a_stopped_target_finishes_by_itself) {
    copy_with_a_stopped_target(false);
}
END_TEST

static bool is_loss(comm_status_t status) {
    return status == COMM_ERR_TIMEOUT || status == COMM_ERR_PEER_LOST;
}

START_TEST(a_timeout_loses_the_peer_for_good) {
    const size_t bytes = 2 * MIB;
    job_start(2);
    unsigned char *own = job_allocate(bytes, COMM_HOST);
    unsigned char *far = comm_on(own, TARGET);
    unsigned char *data = system_allocate(bytes);
    pattern_fill(own, bytes, 1);
    ck_assert_int_eq(comm_copy(data, far, 1, 0), COMM_OK);

    const pid_t target = stop_the_target();
    if (comm_here() == ORIGIN) {
        EXPECT_ERROR(comm_copy(data, far, bytes, 0), COMM_ERR_TIMEOUT);
        ck_assert_ptr_nonnull(strstr(comm_last_error(), "locale 1 is lost: it left a get"));
        pattern_fill(data, bytes, 2);
        ck_assert_int_eq(kill(target, SIGCONT), 0);
        system_sleep(0.3);
        ck_assert(is_loss(comm_copy(data, far, 1, 0)));
        ck_assert(is_loss(comm_wait(comm_copy(far, data, bytes, COMM_NONBLOCKING))));
        ck_assert_int_eq(comm_copy(own, data, bytes, 0), COMM_OK);
        ck_assert(is_loss(comm_barrier(COMM_TEAM_ALL)));
        ck_assert(is_loss(comm_finalize()));
        EXPECT_PATTERN(data, bytes, 2);
    } else {
        ck_assert(is_loss(comm_finalize()));
    }
    free(data);
}
END_TEST

START_TEST(a_barrier_times_out) {
    job_start(2);
    const pid_t target = stop_the_target();
    if (comm_here() == ORIGIN) {
        EXPECT_ERROR(comm_barrier(COMM_TEAM_ALL), COMM_ERR_TIMEOUT);
        ck_assert_ptr_nonnull(strstr(comm_last_error(), "barrier"));
        ck_assert_ptr_nonnull(strstr(comm_last_error(), "for locale 1"));
        ck_assert_int_eq(kill(target, SIGCONT), 0);
    }
    /* The locales are out of step now, and both must be told so. */
    ck_assert_int_lt(comm_finalize(), 0);
}
END_TEST

static double cpu_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

START_TEST(an_idle_locale_uses_under_a_hundredth_of_a_core) {
    const double seconds = 1.5;
    job_start(1);
    traffic_exchange();
    system_sleep(0.2);
    const double before = cpu_seconds();
    system_sleep(seconds);
    ck_assert_double_lt(cpu_seconds() - before, seconds / 100);
    /* No locale may wake the others while they still measure. */
    system_sleep(0.2);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

int main(int argc, char **argv) {
    const TTest *const tests[] = {the_target_computes,
                                  the_target_sleeps,
                                  a_put_to_a_stopped_target_finishes_by_itself,
                                  a_get_from_a_stopped_target_finishes_by_itself,
                                  a_timeout_loses_the_peer_for_good,
                                  a_barrier_times_out,
                                  an_idle_locale_uses_under_a_hundredth_of_a_core};
    return harness_run_named(argc, argv, tests, COUNT_OF(tests));
}
