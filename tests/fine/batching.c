/* Counters show that small operations travel together. */
#include "suites.h"

#include "../gpu/runtime.h"

#include <stdio.h>

enum {
    COUNT = 4096,
    STRIDE = 32,
    /* Far from what batches achieve, since a busy machine sends them when they are part full. */
    LEAST_PER_MESSAGE = 16
};

static void require_batched(uint64_t used, const char *what) {
    REQUIRE(used <= COUNT / LEAST_PER_MESSAGE, "%d operations took %" PRIu64 " %s", COUNT, used,
            what);
}

/* Also attaches to the region, which takes a message of its own. */
static void start_counting(struct end end) {
    poke_word(end_words(end), 0);
    REQUIRE_OK(comm_fence());
    comm_counters_reset();
}

static void require_few_messages(void) {
    REQUIRE_OK(comm_fence());
    const uint64_t messages = comm_counter("network-messages");
    REQUIRE(messages > 0, "no message was counted");
    require_batched(messages, "messages");
}

static void copy_scattered(struct end dst, struct end src, size_t size) {
    for (size_t i = 0; i < COUNT; i++) {
        const size_t at = scattered(i, COUNT) * STRIDE;
        REQUIRE_OK(comm_copy(end_pointer(dst) + HALF_BYTES + at, end_pointer(src) + at, size,
                             COMM_UNORDERED));
    }
}

static void count_copies(struct end dst, struct end src) {
    static size_t turn;
    if (end_is_far(dst) || end_is_far(src)) {
        start_counting(dst);
        copy_scattered(dst, src, turn++ % 3 ? 8 : 21);
        require_few_messages();
    }
}

START_TEST(puts_gets_and_third_party_copies_share_messages) {
    drive_each_pair(count_copies);
}
END_TEST

/* Results go to `near`. One kind of operation, or with `kinds` > 1 a mixture. */
static void operate(uint64_t *far, uint64_t *near, size_t first, size_t kinds) {
    for (size_t i = 0; i < COUNT; i++) {
        const size_t at = scattered(i, COUNT) * STRIDE / sizeof *far;
        switch (first + i % kinds) {
        case 0:
            REQUIRE_OK(comm_atomic_add(far + at, 1, NULL, COMM_UNORDERED));
            break;
        case 1:
            REQUIRE_OK(comm_atomic_xor(far + at, i, near + at, COMM_UNORDERED));
            break;
        case 2:
            REQUIRE_OK(comm_atomic_compare_exchange(far + at, 1, i, near + at, COMM_UNORDERED));
            break;
        case 3:
            REQUIRE_OK(comm_copy(far + at, near + at, 3, COMM_UNORDERED));
            break;
        default:
            REQUIRE_OK(comm_copy(near + at, far + at, 1, COMM_UNORDERED));
        }
    }
}

static void count_atomics(struct end end) {
    uint64_t *const near = end_words(end_private(DRIVER, COMM_HOST));
    for (size_t kind = 0; kind < 4 && end_is_far(end); kind++) {
        start_counting(end);
        operate(end_words(end), near, kind % 3, kind < 3 ? 1 : 5);
        require_few_messages();
    }
}

START_TEST(unordered_atomics_share_messages_with_each_other_and_with_copies) {
    drive_each_route(count_atomics);
}
END_TEST

static void follow_mixture(struct end end) {
    if (!end_is_far(end)) {
        return;
    }
    uint64_t *const far = end_words(end);
    uint64_t expected[COUNT];
    pattern_fill(expected, sizeof expected, 3);
    poke(far, expected, sizeof expected);
    for (uint64_t i = 0; i < COUNT; i++) {
        const uint64_t operand = i * UINT64_C(0x100000001);
        if (i % 3 == 0) {
            REQUIRE_OK(comm_atomic_add(far + i, operand, NULL, COMM_UNORDERED));
            expected[i] += operand;
        } else if (i % 3 == 1) {
            REQUIRE_OK(comm_atomic_xor((uint32_t *)(far + i), ~(uint32_t)i, NULL, COMM_UNORDERED));
            expected[i] ^= ~(uint32_t)i;
        } else {
            REQUIRE_OK(comm_copy(far + i, &operand, 1, COMM_UNORDERED));
            expected[i] = operand;
        }
    }
    REQUIRE_OK(comm_fence());
    EXPECT_STORED(far, expected, sizeof expected);

    operate(far, end_words(end_private(DRIVER, COMM_HOST)), 0, 5);
    REQUIRE_OK(comm_fence());
    comm_counters_reset();
    for (size_t i = 0; i < COUNT; i++) {
        REQUIRE_OK(comm_atomic_or(far + i, 1, NULL, COMM_UNORDERED));
    }
    REQUIRE_OK(comm_fence());
    /* With one operand, each takes 4 bytes in a lane and 16 in a batch. */
    const uint64_t bytes = comm_counter("network-bytes");
    REQUIRE(bytes < (uint64_t)COUNT * 6, "%d atomics took %" PRIu64 " bytes", COUNT, bytes);
}

START_TEST(mixed_words_arrive_and_a_uniform_stream_after_them_is_packed_tightly) {
    drive_each_route(follow_mixture);
}
END_TEST

static uint64_t count_aggregated(struct end end, size_t buffer_bytes) {
    comm_aggregator_t *aggregator = NULL;
    REQUIRE_OK(comm_aggregator_create(buffer_bytes, &aggregator));
    start_counting(end);
    for (uint64_t i = 0; i < COUNT; i++) {
        REQUIRE_OK(comm_aggregator_copy(aggregator, end_words(end) + scattered(i, COUNT), &i, 1));
    }
    REQUIRE_OK(comm_aggregator_destroy(aggregator));
    return comm_counter("network-messages");
}

static void count_aggregators(struct end end) {
    if (end_is_far(end)) {
        require_batched(count_aggregated(end, 0), "messages");
        const uint64_t messages = count_aggregated(end, 4 * KIB);
        REQUIRE(messages >= COUNT * sizeof(uint64_t) / (4 * KIB),
                "%" PRIu64 " messages cannot have come from a buffer of 4 KiB", messages);
    }
}

START_TEST(an_aggregator_batches_within_its_own_buffer_size) {
    drive_each_route(count_aggregators);
}
END_TEST

static void count_adjacent(struct end end) {
    static const size_t SIZES[] = {1, 3, 12, 4, 8};
    unsigned char *const near = end_pointer(end_private(DRIVER, COMM_HOST));
    for (size_t i = 0; i < COUNT_OF(SIZES) && end_is_far(end); i++) {
        const size_t size = SIZES[i];
        start_counting(end);
        for (size_t at = 0; at < COUNT * size; at += size) {
            REQUIRE_OK(comm_copy(end_pointer(end) + at, near + at, size, COMM_UNORDERED));
        }
        REQUIRE_OK(comm_fence());
        /* No address fits in two bytes. */
        const uint64_t bytes = comm_counter("network-bytes");
        REQUIRE(bytes >= COUNT * size && bytes < COUNT * (size + 2),
                "%d adjacent copies of %zu bytes took %" PRIu64 " bytes", COUNT, size, bytes);
    }
}

START_TEST(adjacent_copies_merge) {
    drive_each_route(count_adjacent);
}
END_TEST

static void count_signalled(struct end end) {
    static const size_t SIZES[] = {0, 1, 8, 1000, 30000};
    unsigned char *const near = end_pointer(end_private(DRIVER, COMM_HOST));
    for (size_t i = 0; i < 2 * COUNT_OF(SIZES) && end_is_far(end); i++) {
        start_counting(end);
        REQUIRE_OK(
            comm_wait(comm_copy_signal(end_pointer(end) + 8, near, SIZES[i / 2], end_words(end), 1,
                                       COMM_SIGNAL_ADD, i % 2 ? COMM_NONBLOCKING : COMM_UNCACHED)));
        REQUIRE_OK(comm_fence());
        const uint64_t messages = comm_counter("network-messages");
        REQUIRE(messages == 1, "%zu bytes took %" PRIu64 " messages", SIZES[i / 2], messages);
    }
}

START_TEST(data_and_signal_are_one_message) {
    drive_each_route(count_signalled);
}
END_TEST

static void send_by_waiting(struct end end) {
    for (uint64_t i = 0; i < 2 && end_is_far(end); i++) {
        start_counting(end);
        REQUIRE_OK(comm_copy(end_words(end), &i, 1, COMM_UNORDERED));
        REQUIRE_OK(i ? comm_wait(COMM_OK) : comm_test(COMM_OK));
        REQUIRE(comm_counter("network-messages") > 0, "the copy is still in its buffer");
        REQUIRE_OK(comm_fence());
    }
}

START_TEST(a_wait_or_test_sends_what_is_buffered) {
    drive_each_route(send_by_waiting);
}
END_TEST

/* Every locale counts, since the owner of the memory may be the one to make the calls. */
static void count_runtime_calls(struct end far, struct end near) {
    end_describe(far, near);
    for (size_t kind = 0; kind < 5; kind++) {
        const long before = test_gpu_runtime_calls();
        BARRIER();
        if (comm_here() == DRIVER && kind < 4) {
            copy_scattered(kind % 2 ? far : near, kind % 2 ? near : far, kind < 2 ? 8 : 21);
        } else if (comm_here() == DRIVER) {
            operate(end_words(far), end_words(near), 0, 3);
        }
        BARRIER();
        const long calls = test_gpu_runtime_calls() - before;
        REQUIRE(calls <= COUNT / 4, "%d operations of kind %zu took %ld runtime calls", COUNT, kind,
                calls);
    }
}

START_TEST(gpu_batches_cost_no_runtime_call_per_element) {
    const struct ends ends = ends_on_each_route(DRIVER);
    for (size_t i = 0; i < ends.count; i++) {
        count_runtime_calls(ends.at[i], end_private(DRIVER, COMM_GPU));
        if (ends.at[i].where == COMM_GPU) {
            count_runtime_calls(ends.at[i], end_private(DRIVER, COMM_HOST));
        }
    }
}
END_TEST

void suite_batching(void) {
    harness_run_together(puts_gets_and_third_party_copies_share_messages);
    harness_run_together(unordered_atomics_share_messages_with_each_other_and_with_copies);
    harness_run_together(mixed_words_arrive_and_a_uniform_stream_after_them_is_packed_tightly);
    harness_run_together(an_aggregator_batches_within_its_own_buffer_size);
    harness_run_together(adjacent_copies_merge);
    harness_run_together(data_and_signal_are_one_message);
    harness_run_together(a_wait_or_test_sends_what_is_buffered);
    if (ends_last_memory() == COMM_GPU && test_gpu_runtime_calls() >= 0) {
        harness_run_together(gpu_batches_cost_no_runtime_call_per_element);
    } else if (comm_here() == 0) {
        puts("NOT COVERED: calls to the GPU runtime, which only the stand-in counts");
    }
}
