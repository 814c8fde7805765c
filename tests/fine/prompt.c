/* Counters show that COMM_PROMPT sends a lone operation at once, and still batches a stream. */
#include "suites.h"

#include <stdlib.h>
#include <string.h>

#define PROMPTLY (COMM_UNORDERED | COMM_PROMPT)

enum kind {
    PUT_WORD,
    PUT_SHORT,
    ADD,
    GET_WORD,
    GET_SHORT,
    KINDS
};

enum {
    COUNT = 4096,
    STRIDE = 4
};

static uint64_t near[COUNT * STRIDE];

static void operate(enum kind kind, uint64_t *far, size_t at) {
    const size_t words = kind == PUT_SHORT || kind == GET_SHORT ? 3 : 1;
    REQUIRE_OK(kind == ADD  ? comm_atomic_add(far + at, near[at], NULL, PROMPTLY)
               : kind < ADD ? comm_copy(far + at, near + at, words, PROMPTLY)
                            : comm_copy(near + at, far + at, words, PROMPTLY));
}

/* The end that is read has a pattern, and the other zeros. */
static void prepare(enum kind kind, uint64_t *far) {
    pattern_fill(near, sizeof near, kind + 1);
    poke(far, near, sizeof near);
    poke_zeros(kind <= ADD ? far : near, sizeof near);
    REQUIRE_OK(comm_fence());
    comm_counters_reset();
}

static void operate_on_all(enum kind kind, uint64_t *far) {
    for (size_t i = 0; i < COUNT; i++) {
        operate(kind, far, scattered(i, COUNT) * STRIDE);
    }
}

static void require_sent_at_once(enum kind kind, uint64_t *far, const char *when) {
    const uint64_t before = comm_counter("network-messages");
    operate(kind, far, 0);
    REQUIRE(comm_counter("network-messages") > before, "kind %d was buffered %s", kind, when);
}

static void send_alone(struct end end) {
    uint64_t *const far = end_words(end);
    for (enum kind kind = 0; kind < KINDS && end_is_far(end); kind++) {
        prepare(kind, far);
        require_sent_at_once(kind, far, "at first");
        operate_on_all(kind, far);
        REQUIRE_OK(comm_fence());
        require_sent_at_once(kind, far, "after a fence");
        operate(kind, far, STRIDE);
        REQUIRE_OK(comm_test(COMM_OK));
        require_sent_at_once(kind, far, "after a test");
        operate(kind, far, STRIDE);
        REQUIRE_OK(comm_order());
        require_sent_at_once(kind, far, "after comm_order");
        /* Its answer comes after the others. */
        REQUIRE_OK(comm_atomic_load(far + 2 * STRIDE, &(uint64_t){0}, COMM_RELAXED));
        system_sleep(1e-3);
        require_sent_at_once(kind, far, "after a pause");
        REQUIRE_OK(comm_fence());
    }
}

START_TEST(an_operation_to_an_idle_locale_leaves_at_once) {
    drive_each_route(send_alone);
}
END_TEST

static void stream(struct end end) {
    uint64_t *const far = end_words(end);
    for (enum kind kind = 0; kind < KINDS; kind++) {
        prepare(kind, far);
        const double start = system_seconds();
        operate_on_all(kind, far);
        REQUIRE_OK(comm_fence());
        const uint64_t messages = comm_counter("network-messages");
        REQUIRE(messages <= COUNT / 16 + job_prompt_ticks_since(start),
                "kind %d took %" PRIu64 " messages", kind, messages);
        uint64_t *const stored = peek(far, sizeof near);
        for (size_t at = 0; at < COUNT_OF(near); at += STRIDE) {
            REQUIRE(stored[at] == near[at], "kind %d left word %zu out", kind, at);
        }
        free(stored);
    }
}

START_TEST(a_stream_is_still_batched) {
    drive_each_route(stream);
}
END_TEST

/* Plain gets complete nothing, so only the timer can send what is buffered. */
static void leave_bursts(struct end end) {
    uint64_t *const far = end_words(end);
    for (enum kind kind = 0; kind <= ADD; kind++) {
        prepare(kind, far);
        for (size_t length = 1, at = 0; length <= 256; length *= 4) {
            for (size_t i = 0; i < length; i++) {
                operate(kind, far, at += STRIDE);
            }
            while (peek_word(far + at) != near[at]) {
                system_sleep(1e-4);
            }
        }
        REQUIRE_OK(comm_fence());
    }
}

START_TEST(the_end_of_a_burst_arrives_with_no_further_call) {
    drive_each_route(leave_bursts);
}
END_TEST

/* The sizes lie on both sides of each limit of a batch. */
static void put_long(struct end end) {
    static const size_t SIZES[] = {1023, 1024, 2040, 2041, 9001, 32760, 32761};
    unsigned char *const source = (unsigned char *)near;
    for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
        const size_t bytes = SIZES[i];
        unsigned char *const expected = system_allocate(3 * bytes + 2);
        poke_zeros(end_pointer(end), 3 * bytes + 2);
        for (size_t at = 1; at < 3 * bytes; at += bytes) {
            pattern_fill(source, bytes, at);
            memcpy(expected + at, source, bytes);
            REQUIRE_OK(comm_copy(end_pointer(end) + at, source, bytes, PROMPTLY));
        }
        memset(source, 0, bytes);
        REQUIRE_OK(comm_fence());
        EXPECT_STORED(end_pointer(end), expected, 3 * bytes + 2);
        free(expected);
    }
}

START_TEST(a_long_put_is_done_with_its_source_on_return) {
    drive_each_route(put_long);
}
END_TEST

/* After many with no fence, acknowledgements ride on the answers. The last has none to ride on. */
START_TEST(a_fence_completes_the_end_of_a_long_rally) {
    enum {
        TURNS = 150
    };
    const int last = comm_num_locales() - 1;
    const int other = comm_here() == DRIVER ? last : DRIVER;
    const struct end own = {comm_here(), BACKING_EXPOSED, COMM_HOST, true};
    uint64_t *const far = end_words((struct end){other, BACKING_EXPOSED, COMM_HOST, false});
    poke_word(end_words(own), 0);
    BARRIER();
    for (uint64_t turn = 1; turn <= TURNS && (comm_here() == DRIVER || comm_here() == last);
         turn++) {
        if (comm_here() != DRIVER) {
            REQUIRE_OK(comm_wait_until(end_words(own), COMM_EQ, turn));
        }
        REQUIRE_OK(comm_copy(far, &turn, 1, PROMPTLY));
        if (comm_here() == DRIVER) {
            REQUIRE_OK(comm_wait_until(end_words(own), COMM_EQ, turn));
        }
    }
    REQUIRE_OK(comm_fence());
    BARRIER();
    ck_assert_uint_eq(peek_word(end_words((struct end){last, BACKING_EXPOSED, COMM_HOST, false})),
                      TURNS);
}
END_TEST

void suite_prompt(void) {
    harness_run_together(an_operation_to_an_idle_locale_leaves_at_once);
    harness_run_together(a_stream_is_still_batched);
    harness_run_together(the_end_of_a_burst_arrives_with_no_further_call);
    harness_run_together(a_fence_completes_the_end_of_a_long_rally);
    harness_run_together(a_long_put_is_done_with_its_source_on_return);
}
