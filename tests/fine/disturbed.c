/* Suites on a transport that reorders all messages, and delays those to a chosen locale. It needs
 * three locales, of which the first reaches the last over the network. */
#include "../unit/shuffle.h"
#include "delay.h"
#include "suites.h"

#include <stdlib.h>
#include <unistd.h>

static const double FOR_EVER = 1e6;

/* This locale had no part in the test of `unanswered`. */
static bool stands_by;

/* What is held keeps its delay to the end, or a release that did not wait would go unnoticed. */
static void slow_down(int locale) {
    delay_set(locale, 3e-3);
}

START_TEST(release_and_acquire_hold_when_the_data_is_delayed) {
    const uint64_t before = delay_count();
    ordering_check(slow_down);
    ck_assert(comm_here() != 0 || delay_count() > before);
}
END_TEST

START_TEST(a_later_write_cannot_overtake_one_that_is_delayed) {
    const uint64_t before = delay_count();
    order_check(slow_down);
    ck_assert(comm_here() != 0 || delay_count() > before);
}
END_TEST

static uint64_t *exposed_words(int locale) {
    return end_words((struct end){locale, BACKING_EXPOSED, COMM_HOST, false});
}

/* `body` runs while copies to the last locale, by this thread and by an aggregator, cannot leave.
 * If it waits for them, the test hangs. */
static void with_stuck_copies(void (*body)(uint64_t *open)) {
    if (comm_here() != DRIVER) {
        return;
    }
    const int last = comm_num_locales() - 1;
    uint64_t *const stuck = exposed_words(last);
    const uint64_t values[] = {11, 12, 13};
    comm_aggregator_t *other = NULL;
    REQUIRE_OK(comm_aggregator_create(0, &other));
    poke_zeros(stuck, sizeof values);
    poke_zeros(exposed_words(1), 2 * sizeof(uint64_t));

    delay_set(last, FOR_EVER);
    REQUIRE_OK(comm_copy(stuck, values, 1, COMM_UNORDERED));
    REQUIRE_OK(comm_aggregator_copy(other, stuck + 1, values + 1, 1));
    const comm_status_t handle = comm_copy(stuck + 2, values + 2, 1, COMM_NONBLOCKING);
    body(exposed_words(1));
    ck_assert_int_gt(comm_test(handle), 0);
    delay_set(-1, 0);

    REQUIRE_OK(comm_fence());
    EXPECT_STORED(stuck, values, sizeof values);
    REQUIRE_OK(comm_aggregator_destroy(other));
}

static void flush_an_aggregator(uint64_t *open) {
    comm_aggregator_t *aggregator = NULL;
    const uint64_t value = 5;
    uint64_t back = 0;
    REQUIRE_OK(comm_aggregator_create(0, &aggregator));
    REQUIRE_OK(comm_aggregator_copy(aggregator, open, &value, 1));
    REQUIRE_OK(comm_aggregator_flush(aggregator));
    REQUIRE_OK(comm_aggregator_copy(aggregator, &back, open, 1));
    REQUIRE_OK(comm_aggregator_destroy(aggregator));
    ck_assert_uint_eq(back, value);
}

START_TEST(a_flush_waits_for_no_other_copies) {
    with_stuck_copies(flush_an_aggregator);
}
END_TEST

static void release_as_thread(size_t thread, void *open) {
    (void)thread;
    REQUIRE_OK(comm_atomic_add((uint64_t *)open, 1, NULL, 0));
}

static void add_without_releasing(uint64_t *open) {
    uint64_t old = 0;
    crew_join(crew_start(1, release_as_thread, open));
    REQUIRE_OK(comm_atomic_add(open, 1, NULL, COMM_RELAXED));
    REQUIRE_OK(comm_atomic_add(open, 1, &old, COMM_ACQUIRE));
    ck_assert_uint_eq(old, 2);
}

START_TEST(an_atomic_waits_only_as_a_release_and_only_for_its_own_thread) {
    with_stuck_copies(add_without_releasing);
}
END_TEST

/* No message can leave, so a call that waits for an answer hangs the test. */
static void write_in_order_unanswered(void) {
    enum {
        ROUNDS = 4,
        WORDS = 200
    };
    const int last = comm_num_locales() - 1;
    const comm_flags_t flags = COMM_UNORDERED | COMM_PROMPT;
    uint64_t *const far = exposed_words(last);
    uint64_t values[WORDS] = {0};
    /* Also attaches, which does take a round trip. */
    REQUIRE_OK(comm_copy(far, values, 1, flags));
    REQUIRE_OK(comm_fence());

    delay_set(last, FOR_EVER);
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        pattern_fill(values, sizeof values, round);
        /* By RMA, a put of this length is complete on return. */
        if (getenv("COMM_NETWORK_PATH") == NULL) {
            REQUIRE_OK(comm_copy(far, values, WORDS, flags));
            REQUIRE_OK(comm_order());
        }
        for (size_t i = 0; i < 4; i++) {
            REQUIRE_OK(comm_copy(far + i, &round, 1, flags));
        }
        REQUIRE_OK(comm_order());
        for (size_t i = 0; i < 4; i++) {
            REQUIRE_OK(comm_atomic_add(far + i, i + 1, NULL, flags));
        }
        REQUIRE_OK(comm_order());
        REQUIRE_OK(comm_copy_signal(far + 4, &round, 1, far, 1, COMM_SIGNAL_ADD, flags));
        REQUIRE_OK(comm_order());
    }
    delay_set(-1, 0);

    REQUIRE_OK(comm_fence());
    const uint64_t expected[] = {ROUNDS + 2, ROUNDS + 2, ROUNDS + 3, ROUNDS + 4, ROUNDS};
    EXPECT_STORED(far, expected, sizeof expected);
}

START_TEST(ordering_messages_takes_no_round_trip) {
    const uint64_t before = delay_count();
    stands_by = comm_here() != DRIVER;
    if (!stands_by) {
        write_in_order_unanswered();
        ck_assert_uint_gt(delay_count(), before);
    }
}
END_TEST

static void suite_delays(void) {
    REQUIRE(comm_num_locales() >= 3, "the suite needs three locales");
    harness_run_together(release_and_acquire_hold_when_the_data_is_delayed);
    harness_run_together(a_later_write_cannot_overtake_one_that_is_delayed);
    harness_run_together(a_flush_waits_for_no_other_copies);
    harness_run_together(an_atomic_waits_only_as_a_release_and_only_for_its_own_thread);
}

/* Each tick of the timer can start a batch, and none is answered. A small COMM_BUFFER_LIMIT would
 * then make a call wait for room, and so could what other suites leave behind: it comes first. */
static void suite_unanswered(void) {
    REQUIRE(comm_num_locales() >= 3, "the suite needs three locales");
    harness_run_together(ordering_messages_takes_no_round_trip);
}

int main(int argc, char **argv) {
    static const struct suite SUITES[] = {
        {"unanswered", suite_unanswered},
        {"delays", suite_delays},
        {"unordered", suite_unordered},
        {"delivery", suite_delivery},
        {"aggregators", suite_aggregators},
        {"contention", suite_contention},
        {"signals", suite_signals},
        {"model", suite_model},
        {"order", suite_order},
    };
    shuffle_install((unsigned)getpid());
    delay_install();
    const int status = suites_main(argc, argv, SUITES, COUNT_OF(SUITES));
    /* Among the few messages of init and finalize, it is chance whether one overtakes another. */
    const bool was_idle = stands_by && shuffle_delays() < 100;
    REQUIRE(status != 0 || was_idle || shuffle_overtakings() + delay_count() > 0,
            "nothing was disturbed");
    return status;
}
