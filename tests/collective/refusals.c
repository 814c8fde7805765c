/* Bad arguments, on every member and on one. */
#include "suites.h"

#include "../gpu/runtime.h"

#include <complex.h>

#define EXPECT_REFUSAL(call, words)                                                                \
    (EXPECT_ERROR(call, COMM_ERR_ARGUMENT),                                                        \
     REQUIRE(strstr(comm_last_error(), words) != NULL, "the message is: %s", comm_last_error()))

START_TEST(bad_arguments_are_refused_with_their_reason) {
    const comm_team_t all = COMM_TEAM_ALL;
    const int size = comm_num_locales();
    float reals[2 * MOST_MEMBERS] = {0};
    float *const none = NULL;
    double complex pair = 1;
    comm_half_t half = {0};
    size_t counts[MOST_MEMBERS] = {SIZE_MAX};
    EXPECT_REFUSAL(comm_all_reduce(all, reals, reals, 1, COMM_XOR, 0), "COMM_XOR is a bitwise");
    EXPECT_REFUSAL(comm_exclusive_scan(all, &half, &half, 1, COMM_AND, 0), "half");
    EXPECT_REFUSAL(comm_reduce(all, &pair, &pair, 1, COMM_MIN, 0, 0), "needs an order");
    EXPECT_REFUSAL(comm_all_reduce(all, reals, reals, 1, -1, 0), "-1 is no operation");
    EXPECT_REFUSAL(comm_broadcast(all, reals, 1, size, 0), "root");
    EXPECT_REFUSAL(comm_reduce(all, reals, reals, 1, COMM_SUM, -1, COMM_NONBLOCKING), "root");
    EXPECT_REFUSAL(comm_broadcast(all, none, 1, 0, 0), "NULL");
    EXPECT_REFUSAL(comm_all_gather(all, reals, none, 1, COMM_NONBLOCKING), "src is NULL");
    EXPECT_REFUSAL(comm_all_to_all(all, reals, reals, 1, 0), "overlaps");
    EXPECT_REFUSAL(comm_all_reduce(all, reals + 1, reals, 2, COMM_SUM, 0), "overlaps");
    EXPECT_REFUSAL(comm_all_gather(all, reals, reals + 1, 2, 0), "overlaps");
    EXPECT_REFUSAL(comm_broadcast(all, reals, SIZE_MAX, 0, 0), "negative count");
    EXPECT_REFUSAL(comm_all_gather_counts(all, reals, counts, reals, 0), "counts[0]");
    EXPECT_REFUSAL(comm_all_to_all_counts(all, reals, NULL, reals, counts, 0), "dst_counts is");
    EXPECT_REFUSAL(comm_all_gather(COMM_TEAM_NONE, reals, reals, 1, 0), "COMM_TEAM_NONE");
    EXPECT_REFUSAL(
        communication_all_reduce(all, reals, reals, 1, 0x7f, COMM_SUM, 0, COMM_DETAIL_SITE),
        "no type");
    EXPECT_REFUSAL(communication_all_reduce(all, (char *)reals + 5, reals, 1, COMM_TYPE_FLOAT,
                                            COMM_SUM, 0, COMM_DETAIL_SITE),
                   "align");
    EXPECT_REFUSAL(communication_broadcast(all, reals, 1, 0, 0, 0, COMM_DETAIL_SITE), "size is 0");
}
END_TEST

static bool is_a_mistake(const struct trial *trial, enum mistake mistake, int culprit) {
    if (mistake == MISTAKE_NO_OPERATION) {
        return trial->call >= CALL_REDUCE && trial->call <= CALL_SCAN;
    }
    if (mistake == MISTAKE_NULL_SRC) {
        return trial->call != CALL_BROADCAST && trial->call != CALL_ALL_GATHER_COUNTS &&
               trial->call != CALL_ALL_TO_ALL_COUNTS;
    }
    /* Alone, a member may have no share to receive. */
    return mistake == MISTAKE_FLAGS ||
           ((trial->call != CALL_REDUCE || culprit == trial_root(trial)) &&
            (comm_num_locales() > 1 ||
             (trial->call != CALL_ALL_GATHER_COUNTS && trial->call != CALL_ALL_TO_ALL_COUNTS)));
}

static bool needs(const struct trial *trial, int culprit) {
    switch (trial->call) {
    case CALL_BROADCAST:
        return culprit == trial_root(trial);
    case CALL_REDUCE:
        return comm_here() == trial_root(trial);
    case CALL_SCAN:
        return comm_here() > culprit;
    default:
        return true;
    }
}

static void try_mistake(struct trial trial, enum mistake mistake, int culprit) {
    harness_describe("mistake %d by %d in call %d of %zu", mistake, culprit, trial.call,
                     trial.count);
    trial.mistake = comm_here() == culprit ? mistake : MISTAKE_NONE;
    trial_prepare(&trial);
    capture_begin();
    const comm_status_t status = comm_wait(trial_call(&trial));
    const char *const message = capture_end();
    if (comm_here() == culprit || needs(&trial, culprit)) {
        REQUIRE(status == COMM_ERR_ARGUMENT && capture_count(message, "\n") == 1,
                "it gave %" PRId64 " and: %s", status, message);
    }
    if (comm_here() == culprit) {
        trial_verify_untouched(&trial);
    } else if (status == COMM_OK) {
        trial_verify(&trial);
    } else {
        REQUIRE(strstr(message, "failed on locale") != NULL, "it said: %s", message);
        REQUIRE(trial.call != CALL_BROADCAST || needs(&trial, culprit), "it needed no such data");
        trial_discard(&trial);
    }
}

START_TEST(a_refused_member_takes_part_and_those_who_need_it_fail) {
    static const size_t counts[] = {3, 1000, 40000};
    uint32_t turn = 0;
    for (enum mistake mistake = MISTAKE_NONE + 1; mistake < MISTAKES; mistake++) {
        for (uint32_t i = 0; i < CALLS * COUNT_OF(counts); i++) {
            const uint32_t dice = ++turn * UINT32_C(2654435761) >> 8;
            const int culprit = (int)(dice % (uint32_t)comm_num_locales());
            const struct trial trial = {.team = COMM_TEAM_ALL,
                                        .call = (enum call)(i % CALLS),
                                        .count = counts[i / CALLS],
                                        .seed = turn,
                                        .origin = dice / 64 % 2 ? ORIGIN_LIBRARY : ORIGIN_MIXED,
                                        .flags = dice / 128 % 2 ? COMM_NONBLOCKING : 0};
            if (is_a_mistake(&trial, mistake, culprit)) {
                try_mistake(trial, mistake, culprit);
            }
        }
        trial_run((struct trial){.team = COMM_TEAM_ALL, .call = CALL_ALL_TO_ALL, .count = 5});
    }
}
END_TEST

START_TEST(members_that_disagree_are_told_so) {
    const bool odd_one = comm_here() == comm_num_locales() - 1;
    float real = 1;
    EXPECT_REFUSAL(comm_all_reduce(COMM_TEAM_ALL, &real, &real, 1, odd_one ? COMM_OR : COMM_SUM, 0),
                   odd_one ? "bitwise" : "failed on locale");
    ck_assert(!odd_one || real == 1);
    if (comm_num_locales() == 1) {
        return;
    }
    EXPECT_REFUSAL(
        comm_all_reduce(COMM_TEAM_ALL, &real, &real, 1, odd_one ? COMM_MAX : COMM_SUM, 0),
        "different");
    EXPECT_REFUSAL(odd_one                               ? comm_barrier(COMM_TEAM_ALL)
                   : comm_alloc(1, 1, COMM_HOST) != NULL ? COMM_OK
                                                         : COMM_ERR_ARGUMENT,
                   odd_one ? "met comm_alloc" : "met comm_barrier");
    float got[MOST_MEMBERS] = {0};
    const size_t none[MOST_MEMBERS] = {0};
    const size_t one[MOST_MEMBERS] = {1};
    EXPECT_REFUSAL(comm_all_to_all_counts(COMM_TEAM_ALL, got, none, &real, odd_one ? one : none, 0),
                   "different counts");
    EXPECT_REFUSAL(comm_all_gather_counts(COMM_TEAM_ALL, got, odd_one ? none : one, &real, 0),
                   "different counts");
    EXPECT_REFUSAL(comm_all_gather_counts(COMM_TEAM_ALL, got, odd_one ? NULL : one, &real, 0),
                   odd_one ? "counts is NULL" : "failed on locale");
    ck_assert_float_eq(got[0], 0);
}
END_TEST

/* Only locale 0's operand is on a GPU, and the stand-in fails the copy that fetches it. */
START_TEST(a_failure_of_one_members_gpu_reaches_the_others) {
    const size_t bytes = (size_t)system_number("STANDIN_FAIL_COPY_BYTES", 0);
    char *const host = system_allocate(bytes);
    char *const operand = comm_here() == 0 ? test_gpu_malloc(bytes) : host;
    EXPECT_ERROR(comm_all_reduce(COMM_TEAM_ALL, host, operand, bytes, COMM_SUM, 0), COMM_ERR_GPU);
    EXPECT_ERROR(comm_wait(comm_broadcast(COMM_TEAM_ALL, operand, bytes, 0, COMM_NONBLOCKING)),
                 COMM_ERR_GPU);
    trial_run((struct trial){.team = COMM_TEAM_ALL, .call = CALL_ALL_REDUCE, .count = 5});
    if (comm_here() == 0) {
        test_gpu_free(operand);
    }
    free(host);
}
END_TEST

void suite_refusals(void) {
    harness_run_together(bad_arguments_are_refused_with_their_reason);
    harness_run_together(a_refused_member_takes_part_and_those_who_need_it_fail);
    harness_run_together(members_that_disagree_are_told_so);
    if (system_number("STANDIN_FAIL_COPY_BYTES", 0) > 0) {
        harness_run_together(a_failure_of_one_members_gpu_reaches_the_others);
    }
}
