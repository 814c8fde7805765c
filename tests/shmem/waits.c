/* Waits and tests in every spelling. */
#include "support.h"

#include "../support/system.h"

#define NAMED(name, call, ...) shmem##name##call(__VA_ARGS__)

static const int SKIP_SECOND[] = {0, 7, 0};
static const int SKIP_ALL[] = {1, 1, 1};

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */

/* The words become 5, -1 and 9. The second tells signed types from unsigned ones. */
#define WAITS(T, name, unused)                                                                     \
    {                                                                                              \
        harness_describe("%s", #T);                                                                \
        T *const words = arena();                                                                  \
        const T values[] = {5, (T)-1, 9};                                                          \
        const T others[] = {4, 0, 9};                                                              \
        size_t found[3] = {0};                                                                     \
        NAMED(name, _put, words, values, 3, next);                                                 \
        NAMED(name, _wait_until_all_vector, words, 3, NULL, SHMEM_CMP_EQ, values);                 \
        NAMED(name, _wait_until, words, SHMEM_CMP_GE, 5);                                          \
        NAMED(name, _wait_until_all, words, 3, SKIP_SECOND, SHMEM_CMP_LE, 9);                      \
        EXPECT(NAMED(name, _wait_until_any, words, 3, NULL, SHMEM_CMP_EQ, 9) == 2);                \
        EXPECT(NAMED(name, _wait_until_any_vector, words, 3, NULL, SHMEM_CMP_EQ, others) == 2);    \
        EXPECT(NAMED(name, _wait_until_some, words, 3, found, NULL, SHMEM_CMP_NE, 5) == 2);        \
        EXPECT(found[0] * found[1] == 2);                                                          \
        EXPECT(NAMED(name, _wait_until_some_vector, words, 3, found, SKIP_SECOND, SHMEM_CMP_GT,    \
                     others) == 1);                                                                \
        EXPECT(found[0] == 0);                                                                     \
        EXPECT(NAMED(name, _test, words + 1, SHMEM_CMP_LT, 1) == (values[1] < others[0]));         \
        EXPECT(NAMED(name, _test_all, words, 3, NULL, SHMEM_CMP_NE, 9) == 0);                      \
        EXPECT(NAMED(name, _test_all_vector, words, 3, SKIP_SECOND, SHMEM_CMP_GE, others) == 1);   \
        EXPECT(NAMED(name, _test_any, words, 3, NULL, SHMEM_CMP_EQ, 6) == SIZE_MAX);               \
        EXPECT(NAMED(name, _test_any_vector, words, 3, NULL, SHMEM_CMP_EQ, others) == 2);          \
        EXPECT(NAMED(name, _test_some, words, 3, found, NULL, SHMEM_CMP_EQ, 6) == 0);              \
        EXPECT(NAMED(name, _test_some_vector, words, 3, found, NULL, SHMEM_CMP_EQ, values) == 3);  \
    }

#define OLD_WAIT(T, name, unused)                                                                  \
    {                                                                                              \
        T *const word = arena();                                                                   \
        NAMED(name, _p, word, 3, next);                                                            \
        NAMED(name, _wait, word, 0);                                                               \
        EXPECT(*word == 3);                                                                        \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

START_TEST(typed_waits_and_tests_compare_by_their_type){SHMEM_DETAIL_WAITING(WAITS, ~)} END_TEST

    START_TEST(generic_waits_and_tests_choose_by_type){WAITS(short, , ~)
                                                           WAITS(uint64_t, , ~)} END_TEST

    START_TEST(the_older_waits_work) {
    SHMEM_DETAIL_WAITING(OLD_WAIT, ~)
    OLD_WAIT(long, , ~)
    long *const word = arena();
    shmem_long_p(word, -4, next);
    (shmem_wait_until)(word, SHMEM_CMP_LT, 0);
    EXPECT(*word == -4);
}
END_TEST

START_TEST(a_wait_lasts_until_its_comparison_holds) {
    static const struct {
        int compare;
        short before;
        short after;
    } cases[] = {{SHMEM_CMP_EQ, -1, 0}, {SHMEM_CMP_EQ, 1, 0},  {SHMEM_CMP_NE, 0, -1},
                 {SHMEM_CMP_LT, 0, -1}, {SHMEM_CMP_LT, 1, -1}, {SHMEM_CMP_LE, 1, 0},
                 {SHMEM_CMP_GT, 0, 1},  {SHMEM_CMP_GT, -1, 1}, {SHMEM_CMP_GE, -1, 0}};
    short *const word = arena();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        harness_describe("case %zu", i);
        shmem_short_p(word, cases[i].before, next);
        shmem_barrier_all();
        if (shmem_my_pe() == 0 && next != 0) {
            system_sleep(0.005);
            shmem_short_p(word, cases[i].after, next);
        } else if (shmem_my_pe() == 1) {
            shmem_short_wait_until(word, cases[i].compare, 0);
            EXPECT(*word == cases[i].after);
        }
        shmem_barrier_all();
    }
}
END_TEST

START_TEST(an_empty_set_is_not_waited_for) {
    int *const words = arena();
    size_t found[3];
    shmem_int_wait_until_all(words, 3, SKIP_ALL, SHMEM_CMP_EQ, 1);
    shmem_int_wait_until_all(NULL, 0, NULL, SHMEM_CMP_EQ, 1);
    EXPECT(shmem_int_wait_until_any(words, 3, SKIP_ALL, SHMEM_CMP_EQ, 1) == SIZE_MAX);
    EXPECT(shmem_int_wait_until_any(NULL, 0, NULL, SHMEM_CMP_EQ, 1) == SIZE_MAX);
    EXPECT(shmem_int_wait_until_some(words, 3, found, SKIP_ALL, SHMEM_CMP_EQ, 1) == 0);
    EXPECT(shmem_int_test_all(NULL, 0, NULL, SHMEM_CMP_EQ, 1) == 1);
    EXPECT(shmem_int_test_all(words, 3, SKIP_ALL, SHMEM_CMP_EQ, 1) == 1);
}
END_TEST

START_TEST(repeated_calls_for_any_come_to_every_word) {
    int *const words = arena();
    unsigned seen = 0;
    for (int i = 0; i < 400; i++) {
        seen |= 1U << shmem_int_wait_until_any(words, 4, NULL, SHMEM_CMP_EQ, 0);
        EXPECT(shmem_int_test_any(words + 4, 4, NULL, SHMEM_CMP_EQ, 0) < 4);
    }
    EXPECT(seen == 0xf);
}
END_TEST

static void watch_for(uint64_t *word, uint64_t value, uint64_t way) {
    size_t index = 0;
    switch (way) {
    case 0:
        EXPECT(shmem_signal_wait_until(word, SHMEM_CMP_GE, value) == value);
        break;
    case 1:
        shmem_uint64_wait_until_any(word, 1, NULL, SHMEM_CMP_EQ, value);
        break;
    case 2:
        shmem_uint64_wait_until_some(word, 1, &index, NULL, SHMEM_CMP_EQ, value);
        break;
    case 3:
        while (!shmem_uint64_test(word, SHMEM_CMP_EQ, value)) {
        }
        break;
    case 4:
        while (shmem_signal_fetch(word) != value) {
        }
        break;
    default:
        system_await(word, value);
    }
    EXPECT(__atomic_load_n(word, __ATOMIC_RELAXED) == value);
}

START_TEST(a_token_goes_round_with_no_quiet_however_it_is_awaited) {
    uint64_t *const token = arena();
    for (uint64_t lap = 1; lap <= 24; lap++) {
        if (me == 0) {
            system_sleep(lap <= 6 ? 0.005 : 0);
            shmem_uint64_p(token, lap, next);
        }
        watch_for(token, lap, lap % 6);
        if (me != 0) {
            shmem_uint64_atomic_inc(token, next);
        }
    }
}
END_TEST

void suite_waits(void) {
    harness_run_together(typed_waits_and_tests_compare_by_their_type);
    harness_run_together(generic_waits_and_tests_choose_by_type);
    harness_run_together(the_older_waits_work);
    harness_run_together(a_wait_lasts_until_its_comparison_holds);
    harness_run_together(an_empty_set_is_not_waited_for);
    harness_run_together(repeated_calls_for_any_come_to_every_word);
    harness_run_together(a_token_goes_round_with_no_quiet_however_it_is_awaited);
}
