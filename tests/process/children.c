/* Child processes, made while copies are under way. */
#include "../support/capture.h"
#include "../support/job.h"
#include "../support/system.h"
#include "workload.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define REFUSED(call) EXPECT_ERROR(call, COMM_ERR_STATE)

static const char *program;
static uint64_t *allocated;
static uint64_t exposed;
static comm_aggregator_t *aggregator;
static comm_status_t handle;

static void expect_copies_refused(uint64_t *far) {
    static const comm_flags_t flags[] = {0, COMM_CACHED, COMM_NONBLOCKING, COMM_UNORDERED};
    static const ptrdiff_t strides[] = {1};
    static const size_t counts[] = {1};
    const int index = 0;
    uint64_t word = 7;
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        REFUSED(comm_copy(far, &word, 1, flags[i]));
        REFUSED(comm_copy(&word, far, 1, flags[i]));
    }
    REFUSED(comm_atomic_add(far, 1, NULL, 0));
    REFUSED(comm_atomic_add(far, 1, NULL, COMM_UNORDERED));
    REFUSED(comm_aggregator_copy(aggregator, far, &word, 1));
    REFUSED(comm_copy_strided(far, &word, strides, strides, counts, 1, 0));
    REFUSED(comm_copy_gather(&word, far, counts, 1, 0, &index, 1, 0));
    REFUSED(comm_copy_scatter(far, &word, counts, 1, 0, &index, 1, 0));
    REFUSED(comm_copy_signal(far, &word, 1, far, 1, COMM_SIGNAL_ADD, 0));
    REFUSED(comm_prefetch(far, 1));
    REFUSED(comm_copy_on_stream(far, &word, 1, 0, NULL));
    REFUSED(comm_copy_strided_on_stream(far, &word, strides, strides, counts, 1, 0, NULL));
    REFUSED(comm_copy_signal_on_stream(far, &word, 1, far, 1, COMM_SIGNAL_ADD, 0, NULL));
    EXPECT_NOTHING(comm_local(far));
    EXPECT_NOTHING(comm_route(far, &word));
    REQUIRE(word == 7, "a refused copy wrote");
}

static void expect_collectives_refused(void) {
    uint64_t word = 0;
    comm_team_t team = COMM_TEAM_NONE;
    REFUSED(comm_barrier(COMM_TEAM_ALL));
    REFUSED(comm_barrier_start(COMM_TEAM_NODE));
    REFUSED(comm_barrier_on_stream(COMM_TEAM_ALL, NULL));
    REFUSED(comm_broadcast(COMM_TEAM_ALL, &word, 1, 0, 0));
    REFUSED(comm_all_reduce(COMM_TEAM_ALL, &word, &word, 1, COMM_SUM, 0));
    REFUSED(comm_all_reduce_on_stream(COMM_TEAM_ALL, &word, &word, 1, COMM_SUM, 0, NULL));
    REFUSED(comm_team_split(COMM_TEAM_ALL, 0, 0, &team));
    REFUSED(comm_team_free(COMM_TEAM_NODE));
    EXPECT_NOTHING(comm_alloc(1, 1, COMM_HOST));
    EXPECT_NOTHING(comm_expose_symmetric(&word, sizeof word));
    REFUSED(comm_free(allocated));
    REFUSED(comm_unexpose(&exposed));
    REFUSED(comm_finalize());
}

static int make_every_call(void *globals) {
    comm_aggregator_t *another = NULL;
    expect_copies_refused(((uint64_t **)globals)[0]);
    expect_copies_refused(((uint64_t **)globals)[1]);
    expect_collectives_refused();
    REFUSED(comm_init());
    REFUSED(comm_here());
    REFUSED(comm_fence());
    REFUSED(comm_wait(handle > 0 ? handle : 1));
    REFUSED(comm_wait_until(allocated, COMM_EQ, 1));
    REFUSED(comm_wait_until_on_stream(allocated, COMM_EQ, 1, NULL));
    REFUSED(comm_aggregator_create(0, &another));
    REFUSED(comm_aggregator_flush(aggregator));
    REFUSED(comm_aggregator_destroy(aggregator));
    REFUSED(comm_attach_gpu());
    EXPECT_NOTHING(comm_alloc_local(1, 1, COMM_HOST));
    return EXIT_SUCCESS;
}

/* This runs the exit handlers and destructors of the library, UCX and PMIx. */
static int call_exit(void *unused) {
    (void)unused;
    exit(3);
}

static int call_abort(void *unused) {
    (void)unused;
    comm_abort(4);
}

static void expect_exit(int status, int code) {
    REQUIRE(WIFEXITED(status) && WEXITSTATUS(status) == code, "the child's status is %#x, not %d",
            (unsigned)status, code);
}

static void fork_children(void) {
    static uint64_t sink;
    uint64_t *globals[] = {comm_on(allocated, job_next()), comm_on(&exposed, job_next())};
    uint64_t zero = 0;
    /* These fill the inline tables, the lanes and the cache, all of which the child inherits. */
    for (size_t i = 0; i < 100; i++) {
        REQUIRE_OK(comm_copy(&zero, globals[i % 2], 1, COMM_CACHED));
        REQUIRE_OK(comm_atomic_add(globals[i % 2], zero, NULL, COMM_UNORDERED));
        REQUIRE_OK(comm_aggregator_copy(aggregator, globals[i % 2], &zero, 1));
    }
    handle = comm_copy(&sink, globals[1], 1, COMM_NONBLOCKING);
    expect_exit(system_run_in_child(make_every_call, globals), 0);
    expect_exit(system_run_in_child(call_exit, NULL), 3);
    expect_exit(system_run_in_child(call_abort, NULL), 4);
    REQUIRE_OK(comm_wait(handle));
}

static atomic_bool finished;

/* A child may then inherit any of the library's locks in the held state. */
static void *keep_the_library_busy(void *unused) {
    while (!atomic_load(&finished)) {
        uint64_t *const own = comm_alloc_local(1, sizeof *own, COMM_HOST);
        REQUIRE(own != NULL, "an allocation failed");
        REQUIRE_OK(comm_copy(own, comm_on(&exposed, job_next()), 1, 0));
        REQUIRE_OK(comm_free(own));
    }
    return unused;
}

static void run_beside_a_thread(void (*interlude)(void), int rounds) {
    job_start(1);
    allocated = job_allocate(sizeof *allocated, COMM_HOST);
    REQUIRE(comm_expose_symmetric(&exposed, sizeof exposed), "the exposure failed");
    REQUIRE_OK(comm_aggregator_create(0, &aggregator));
    const pthread_t thread = system_start_thread(keep_the_library_busy, NULL);
    for (int round = 0; round < rounds; round++) {
        workload_run_around(interlude);
    }
    atomic_store(&finished, true);
    system_join_thread(thread);
    ck_assert_uint_eq(*allocated + exposed, 0);
    REQUIRE_OK(comm_aggregator_destroy(aggregator));
    REQUIRE_OK(comm_finalize());
}

START_TEST(children_of_fork_are_refused_and_harm_nothing) {
    run_beside_a_thread(fork_children, (int)system_number("TEST_ROUNDS", 5));
}
END_TEST

// NOLINTBEGIN(cert-env33-c): the shell is what is tested.
static void run_commands(void) {
    char line[16] = "";
    expect_exit(system("exit 5"), 5);
    /* A command that outlived the job would keep the heap alive through this descriptor. */
    FILE *const pipe = popen("ls -l /proc/self/fd | grep -c memfd:communication", "re");
    REQUIRE(pipe != NULL && fgets(line, sizeof line, pipe) != NULL, "popen gave nothing");
    ck_assert_str_eq(line, "0\n");
    expect_exit(pclose(pipe), 1);
}

START_TEST(system_and_popen_harm_nothing) {
    run_beside_a_thread(run_commands, 3);
}
END_TEST

static void run_this_program(void) {
    if (comm_here() == 0) {
        ck_assert_int_eq(setenv("TEST_PROGRAM", program, 1), 0);
        expect_exit(system("\"$TEST_PROGRAM\" the_parents_rank_is_refused"), 0);
    }
}
// NOLINTEND(cert-env33-c)

START_TEST(the_parents_rank_is_refused) {
    REFUSED(comm_init());
    ck_assert_ptr_nonnull(strstr(comm_last_error(), "started by a locale"));
}
END_TEST

/* It inherits the variables by which the launcher knows its parent. */
START_TEST(a_command_cannot_join_in_its_parents_place) {
    job_start(2);
    workload_run_around(run_this_program);
    REQUIRE_OK(comm_finalize());
}
END_TEST

int main(int argc, char **argv) {
    const TTest *const tests[] = {children_of_fork_are_refused_and_harm_nothing,
                                  system_and_popen_harm_nothing, the_parents_rank_is_refused,
                                  a_command_cannot_join_in_its_parents_place};
    program = argv[0];
    return harness_run_named(argc, argv, tests, COUNT_OF(tests));
}
