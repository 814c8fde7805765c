/* Collectives in jobs that are disturbed or ending. Each test needs a job of its own. */
#include "../unit/shuffle.h"
#include "base/settings.h"
#include "collective/agree.h"
#include "suites.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static void try_all_calls(size_t count, uint32_t seed) {
    for (enum call call = 0; call < CALLS; call++) {
        trial_run(
            (struct trial){.team = COMM_TEAM_ALL, .call = call, .count = count, .seed = seed});
    }
}

START_TEST(letters_may_overtake_each_other) {
    shuffle_install((unsigned)getpid());
    trials_start_job(false);
    for (uint32_t round = 0; round < 30; round++) {
        try_all_calls(round % 5 == 0 ? 30000 : round, round);
    }
    ck_assert_int_eq(comm_finalize(), COMM_OK);
    ck_assert_uint_gt(shuffle_overtakings(), 0);
}
END_TEST

/* As a container's default policy does, for this process alone. */
static bool forbid_copies_between_processes(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = {COUNT_OF(rules), rules};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

START_TEST(a_member_that_may_not_borrow_sends_all_back_to_the_board) {
    trials_start_job(false);
    if (!job_everywhere(comm_here() != 1 || forbid_copies_between_processes())) {
        harness_skip("this system has no seccomp");
    }
    try_all_calls(100000, 0);
    try_all_calls(100000, 1);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

START_TEST(finalize_completes_what_is_pending) {
    static int sums[2] = {1, 1};
    trials_start_job(false);
    const int size = comm_num_locales();
    comm_team_t team = COMM_TEAM_NONE;
    REQUIRE_OK(comm_team_split(COMM_TEAM_ALL, 0, 0, &team));
    system_sleep(comm_here() == 0 ? 0.02 : 0);
    ck_assert_int_ge(comm_all_reduce(team, sums, sums, 2, COMM_SUM, COMM_NONBLOCKING), 0);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
    ck_assert_int_eq(sums[1], size);
    EXPECT_ERROR(comm_all_reduce(team, sums, sums, 2, COMM_SUM, 0), COMM_ERR_STATE);
}
END_TEST

static bool is_loss(comm_status_t status) {
    return status == COMM_ERR_TIMEOUT || status == COMM_ERR_PEER_LOST;
}

/* The last locale never makes the calls. The long one is left with a send under way. */
START_TEST(a_missing_member_times_out_the_team) {
    static uint32_t words[300000];
    trials_start_job(false);
    comm_team_t team = COMM_TEAM_NONE;
    REQUIRE_OK(comm_team_split(COMM_TEAM_ALL, 0, 0, &team));
    comm_team_t other = COMM_TEAM_NONE;
    REQUIRE_OK(comm_team_split(COMM_TEAM_ALL, 0, 0, &other));
    if (comm_here() < comm_num_locales() - 1) {
        const comm_status_t handles[] = {comm_barrier_start(team), comm_barrier_start(team)};
        const comm_status_t status =
            comm_all_reduce(other, words, words, COUNT_OF(words), COMM_SUM, 0);
        ck_assert(is_loss(status));
        ck_assert_ptr_nonnull(strstr(comm_last_error(), "locale"));
        ck_assert(is_loss(comm_wait(handles[0])));
        ck_assert(is_loss(comm_wait(handles[1])));
        REQUIRE(is_loss(comm_broadcast(team, words, 1, 0, 0)), "the team still works");
        REQUIRE_OK(comm_team_free(team));
    }
    /* It must return, and succeeds only if the last locale is still waiting in it. */
    const comm_status_t ending = comm_finalize();
    ck_assert(ending == COMM_OK || is_loss(ending));
}
END_TEST

/* The job's own timeout is long, so that only the waits that are meant to fail can. */
static uint64_t become_impatient(void) {
    cm_engine_lock();
    const uint64_t usual_ns = cm_settings.timeout_ns;
    cm_settings.timeout_ns = 100 * MILLISECOND;
    cm_engine_unlock();
    return usual_ns;
}

static void become_patient(uint64_t usual_ns) {
    cm_engine_lock();
    cm_settings.timeout_ns = usual_ns;
    cm_engine_unlock();
}

static comm_team_t copy_of_the_job(void) {
    comm_team_t team = COMM_TEAM_NONE;
    REQUIRE_OK(comm_team_split(COMM_TEAM_ALL, 0, 0, &team));
    return team;
}

/* Locale 1 gives up on two broadcasts, and frees the second team, before their root begins. */
START_TEST(a_member_that_comes_too_late_writes_nothing_and_loses_nobody) {
    const size_t bytes = 300 * KIB;
    trials_start_job(false);
    const comm_team_t teams[] = {copy_of_the_job(), copy_of_the_job()};
    uint64_t *const flag = job_allocate(sizeof *flag, COMM_HOST);
    char *const data = job_allocate(bytes, COMM_HOST);
    if (comm_here() == 1) {
        const uint64_t usual_ns = become_impatient();
        const comm_status_t handle = comm_broadcast(teams[0], data, bytes, 0, COMM_NONBLOCKING);
        ck_assert_int_eq(comm_broadcast(teams[1], data, bytes, 0, 0), COMM_ERR_TIMEOUT);
        ck_assert_int_eq(comm_wait(handle), COMM_ERR_TIMEOUT);
        become_patient(usual_ns);
        REQUIRE_OK(comm_team_free(teams[1]));
        job_signal(flag, 0, 1);
    } else {
        system_await(flag, 1);
        memset(data, 1, bytes);
        /* On a board the root runs out of trays, while letters are taken and thrown away. */
        const uint64_t usual_ns =
            cm_settings.shared_memory ? become_impatient() : cm_settings.timeout_ns;
        for (size_t i = 0; i < COUNT_OF(teams); i++) {
            const comm_status_t status = comm_broadcast(teams[i], data, bytes, 0, 0);
            ck_assert(status == COMM_OK ||
                      (status == COMM_ERR_TIMEOUT && cm_settings.shared_memory));
        }
        become_patient(usual_ns);
    }
    BARRIER();
    ck_assert(comm_here() == 0 || memchr(data, 1, bytes) == NULL);
    REQUIRE_OK(comm_finalize());
}
END_TEST

/* A root waits for nobody, so it would not notice by itself. */
START_TEST(a_broadcast_to_a_lost_member_fails) {
    int word = 0;
    trials_start_job(false);
    if (comm_here() == 0) {
        cm_engine_lock();
        cm_set_reason("the test says so");
        cm_network_lose(1, COMM_ERR_TIMEOUT);
        cm_engine_unlock();
    }
    ck_assert_int_eq(comm_broadcast(COMM_TEAM_ALL, &word, 1, 0, 0), COMM_ERR_PEER_LOST);
    ck_assert_int_eq(comm_finalize(), COMM_ERR_PEER_LOST);
}
END_TEST

/* While it is set, locale 1 joins a split's last agreement only after a signal to it. */
static uint64_t *split_flag;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
__typeof__(cm_agree) __real_cm_agree, __wrap_cm_agree;

comm_status_t __wrap_cm_agree(struct team *team, enum occasion occasion, comm_status_t own,
                              uint64_t values[AGREED_VALUES]) {
    uint64_t usual_ns = cm_settings.timeout_ns;
    if (split_flag != NULL && comm_here() == 1) {
        system_await(split_flag, 1);
    } else if (split_flag != NULL) {
        usual_ns = become_impatient();
    }
    const comm_status_t status = __real_cm_agree(team, occasion, own, values);
    become_patient(usual_ns);
    return status;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* Locale 1 is left with a team, and writes to its board, which lies in locale 0's memory. */
START_TEST(the_board_of_a_split_that_timed_out_is_not_used_again) {
    trials_start_job(false);
    const comm_team_t parent = copy_of_the_job();
    uint64_t *const flag = job_allocate(sizeof *flag, COMM_HOST);
    comm_team_t orphan = COMM_TEAM_NONE;
    split_flag = flag;
    const comm_status_t status = comm_team_split(parent, 0, 0, &orphan);
    split_flag = NULL;
    ck_assert_int_eq(status, comm_here() == 0 ? COMM_ERR_TIMEOUT : COMM_OK);
    if (comm_here() == 0) {
        job_signal(flag, 1, 1);
    }
    const comm_team_t fresh = copy_of_the_job();
    if (comm_here() == 1) {
        const uint64_t usual_ns = become_impatient();
        ck_assert_int_eq(comm_barrier(orphan), COMM_ERR_TIMEOUT);
        become_patient(usual_ns);
    }
    BARRIER();
    const comm_status_t handle = comm_here() == 0 ? comm_barrier_start(fresh) : COMM_OK;
    REQUIRE(comm_here() == 1 || handle > 0, "a barrier did not wait for locale 1");
    BARRIER();
    REQUIRE_OK(comm_here() == 0 ? comm_wait(handle) : comm_barrier(fresh));
    REQUIRE_OK(comm_finalize());
}
END_TEST

static void *meet_on(void *team) {
    REQUIRE_OK(comm_barrier(*(const comm_team_t *)team));
    return NULL;
}

START_TEST(a_team_that_a_thread_is_in_can_be_neither_entered_nor_freed) {
    trials_start_job(false);
    comm_team_t team = copy_of_the_job();
    if (comm_here() == 0) {
        const pthread_t thread = system_start_thread(meet_on, &team);
        while (!atomic_load(&cm_team_of(team)->in_blocking_call)) {
            system_sleep(0.001);
        }
        EXPECT_ERROR(comm_barrier(team), COMM_ERR_STATE);
        EXPECT_ERROR(comm_team_free(team), COMM_ERR_STATE);
        BARRIER();
        system_join_thread(thread);
    } else {
        BARRIER();
        meet_on(&team);
    }
    REQUIRE_OK(comm_team_free(team));
    REQUIRE_OK(comm_finalize());
}
END_TEST

int main(int argc, char **argv) {
    const TTest *const tests[] = {letters_may_overtake_each_other,
                                  a_member_that_may_not_borrow_sends_all_back_to_the_board,
                                  finalize_completes_what_is_pending,
                                  a_missing_member_times_out_the_team,
                                  a_member_that_comes_too_late_writes_nothing_and_loses_nobody,
                                  a_broadcast_to_a_lost_member_fails,
                                  the_board_of_a_split_that_timed_out_is_not_used_again,
                                  a_team_that_a_thread_is_in_can_be_neither_entered_nor_freed};
    return harness_run_named(argc, argv, tests, COUNT_OF(tests));
}
