/* What is complete when. A barrier completes everything, so none precedes these checks. */
#include "batch.h"
#include "suites.h"

#include <stdlib.h>

enum {
    DRIVER = 0
};

struct transfer {
    unsigned char *dst;
    const unsigned char *src;
    size_t bytes;
};

static void *start_and_drop_the_handle(void *argument) {
    const struct transfer *transfer = argument;
    const comm_status_t status =
        comm_copy(transfer->dst, transfer->src, transfer->bytes, COMM_NONBLOCKING);
    REQUIRE(status >= 0, "the copy gave %" PRId64, status);
    return NULL;
}

static void *fence(void *unused) {
    REQUIRE_OK(comm_fence());
    return unused;
}

static void by_blocking(struct transfer transfer) {
    REQUIRE_OK(comm_copy(transfer.dst, transfer.src, transfer.bytes, 0));
    /* Flags 0 may then mean COMM_CACHED, which others see only after a release. */
    if (getenv("COMM_CACHE")) {
        fence(NULL);
    }
}

static void by_uncached(struct transfer transfer) {
    REQUIRE_OK(comm_copy(transfer.dst, transfer.src, transfer.bytes, COMM_UNCACHED));
}

static void by_wait(struct transfer transfer) {
    REQUIRE_OK(comm_wait(comm_copy(transfer.dst, transfer.src, transfer.bytes, COMM_NONBLOCKING)));
}

static void by_test(struct transfer transfer) {
    const comm_status_t handle =
        comm_copy(transfer.dst, transfer.src, transfer.bytes, COMM_NONBLOCKING);
    comm_status_t status = comm_test(handle);
    while (status > 0) {
        REQUIRE(status == handle, "comm_test changed a pending handle");
        system_sleep(20e-6);
        status = comm_test(handle);
    }
    REQUIRE_OK(status);
}

static void by_fence(struct transfer transfer) {
    start_and_drop_the_handle(&transfer);
    fence(NULL);
}

static void by_fence_after_cached(struct transfer transfer) {
    REQUIRE_OK(comm_copy(transfer.dst, transfer.src, transfer.bytes, COMM_CACHED));
    fence(NULL);
}

static void by_fence_after_unordered(struct transfer transfer) {
    REQUIRE_OK(comm_copy(transfer.dst, transfer.src, transfer.bytes, COMM_UNORDERED));
    fence(NULL);
}

static void by_fence_of_another_thread(struct transfer transfer) {
    start_and_drop_the_handle(&transfer);
    system_join_thread(system_start_thread(fence, NULL));
}

static void by_fence_after_the_thread_has_ended(struct transfer transfer) {
    system_join_thread(system_start_thread(start_and_drop_the_handle, &transfer));
    fence(NULL);
}

static void (*const WAYS[])(struct transfer) = {by_blocking,
                                                by_uncached,
                                                by_wait,
                                                by_test,
                                                by_fence,
                                                by_fence_after_cached,
                                                by_fence_after_unordered,
                                                by_fence_of_another_thread,
                                                by_fence_after_the_thread_has_ended};

/* The owner of `dst` waits for a signal without calling the library, and looks at once. */
static void expect_complete(struct end dst, struct end src, uint64_t *signal) {
    static uint64_t round;
    end_describe(dst, src);
    for (size_t way = 0; way < COUNT_OF(WAYS); way++) {
        round++;
        const size_t bytes = round % 4 ? 8 : MIB + 100 * KIB;
        if (src.locale == comm_here()) {
            buffer_fill(end_arena(src), bytes, round, src.where);
        }
        BARRIER();
        if (comm_here() == DRIVER) {
            WAYS[way]((struct transfer){end_pointer(dst), end_pointer(src), bytes});
            job_signal(signal, dst.locale, round);
        }
        if (dst.locale == comm_here()) {
            system_await(signal, round);
            EXPECT_BUFFER(end_arena(dst), bytes, round, dst.where);
        }
        BARRIER();
    }
}

START_TEST(a_complete_copy_is_visible_to_its_owner) {
    uint64_t *signal = job_allocate(sizeof *signal, COMM_HOST);
    const struct ends ends = ends_on_each_route(DRIVER);
    for (size_t i = 0; i < ends.count; i++) {
        const struct end near = end_private(DRIVER, i % 3 ? COMM_HOST : ends_last_memory());
        expect_complete(ends.at[i], near, signal);
        expect_complete(near, ends.at[i], signal);
    }
    const struct end third = {comm_num_locales() - 1, BACKING_ALLOCATED, COMM_HOST, false};
    for (size_t i = 0; i < ends.count; i++) {
        if (ends.at[i].locale != DRIVER && ends.at[i].locale != third.locale) {
            expect_complete(i % 2 ? third : ends.at[i], i % 2 ? ends.at[i] : third, signal);
        }
    }
    ck_assert_int_eq(comm_free(signal), COMM_OK);
}
END_TEST

START_TEST(a_thread_sees_its_own_copies_in_order) {
    const struct ends ends = ends_shared_by(job_next());
    for (size_t i = 0; i < ends.count; i++) {
        uint64_t *word = (uint64_t *)end_pointer(ends.at[i]);
        for (uint64_t value = 0; value < (uint64_t)BATCH_FLAG_SETS * BATCH_FLAG_SETS; value++) {
            uint64_t seen = ~value;
            batch_copy_and_complete(word, &value, sizeof value, batch_flags(value));
            batch_copy_and_complete(&seen, word, sizeof seen, batch_flags(value / BATCH_FLAG_SETS));
            ck_assert_uint_eq(seen, value);
        }
    }
}
END_TEST

START_TEST(a_cached_read_is_fresh_after_a_barrier) {
    uint64_t *word = job_allocate(sizeof *word, COMM_HOST);
    for (uint64_t round = 1; round <= 3; round++) {
        *word = round;
        BARRIER();
        uint64_t seen = 0;
        ck_assert_int_eq(comm_copy(&seen, comm_on(word, job_next()), 1, COMM_CACHED), COMM_OK);
        ck_assert_uint_eq(seen, round);
        BARRIER();
    }
    ck_assert_int_eq(comm_free(word), COMM_OK);
}
END_TEST

/* The loop has no other call in it, so it would never end if the compiler could hoist the copy. */
START_TEST(a_polling_copy_is_not_hoisted) {
    uint64_t *word = job_allocate(sizeof *word, COMM_HOST);
    const int last = comm_num_locales() - 1;
    if (comm_here() == last) {
        system_sleep(0.01);
        __atomic_store_n(word, 1, __ATOMIC_RELEASE);
    }
    const uint64_t *global = comm_on(word, last);
    for (uint64_t seen = 0; seen == 0 && comm_here() == DRIVER;) {
        REQUIRE(comm_copy(&seen, global, 1, COMM_UNCACHED) == COMM_OK, "the copy failed");
    }
    ck_assert_int_eq(comm_free(word), COMM_OK);
}
END_TEST

START_TEST(an_unordered_copy_arrives_with_no_further_call) {
    uint64_t *word = job_allocate(sizeof *word, COMM_HOST);
    const uint64_t one = 1;
    ck_assert_int_eq(comm_copy(comm_on(word, job_next()), &one, 1, COMM_UNORDERED), COMM_OK);
    system_await(word, one);
    ck_assert_int_eq(comm_free(word), COMM_OK);
}
END_TEST

void suite_completion(void) {
    harness_run_together(a_complete_copy_is_visible_to_its_owner);
    harness_run_together(a_thread_sees_its_own_copies_in_order);
    harness_run_together(a_cached_read_is_fresh_after_a_barrier);
    harness_run_together(a_polling_copy_is_not_hoisted);
    harness_run_together(an_unordered_copy_arrives_with_no_further_call);
}
