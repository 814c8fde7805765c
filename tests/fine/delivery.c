/* Buffered copies arrive whatever their thread does next. */
#include "suites.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

enum way {
    BY_WORD,
    BY_SHORT,
    BY_ATOMIC,
    BY_AGGREGATOR,
    WAYS
};

static void buffer_a_one(uint64_t *far, enum way way, comm_aggregator_t *aggregator) {
    const uint64_t one = 1;
    if (way == BY_WORD) {
        REQUIRE_OK(comm_copy(far, &one, 1, COMM_UNORDERED));
    } else if (way == BY_SHORT) {
        REQUIRE_OK(comm_copy_bytes(far, &(const short){1}, sizeof(short), COMM_UNORDERED));
    } else if (way == BY_ATOMIC) {
        REQUIRE_OK(comm_atomic_add(far, one, NULL, COMM_UNORDERED));
    } else {
        REQUIRE_OK(comm_aggregator_copy(aggregator, far, &one, 1));
    }
}

struct watch {
    struct end end;
    uint64_t *seen;
};

/* It has a thread of its own, because a wait sends what its thread has buffered. */
static void report_arrivals(size_t thread, void *context) {
    const struct watch *watch = context;
    (void)thread;
    for (uint64_t way = 0; way < WAYS; way++) {
        REQUIRE_OK(comm_wait_until(end_words(watch->end) + way, COMM_NE, 0));
        REQUIRE_OK(comm_atomic_add(comm_on(watch->seen, DRIVER), 1, NULL, COMM_RELAXED));
    }
}

START_TEST(a_buffered_copy_leaves_with_no_further_call) {
    const struct ends ends = ends_on_each_route(DRIVER);
    uint64_t *const seen = job_allocate(sizeof *seen, COMM_HOST);
    comm_aggregator_t *aggregator = NULL;
    REQUIRE_OK(comm_aggregator_create(0, &aggregator));
    for (size_t i = 0; i < ends.count; i++) {
        struct watch watch = {ends.at[i], seen};
        const bool owner = comm_here() == watch.end.locale;
        end_describe(watch.end, watch.end);
        if (owner) {
            poke_zeros(end_arena(watch.end), WAYS * sizeof(uint64_t));
        }
        BARRIER();
        struct crew *crew = crew_start(owner, report_arrivals, &watch);
        for (enum way way = 0; way < WAYS && comm_here() == DRIVER; way++) {
            buffer_a_one(end_words(watch.end) + way, way, aggregator);
            system_await(seen, i * WAYS + way + 1);
        }
        crew_join(crew);
        BARRIER();
    }
    REQUIRE_OK(comm_aggregator_destroy(aggregator));
    REQUIRE_OK(comm_free(seen));
}
END_TEST

enum {
    THREADS = 4,
    SHARE = 2048,
    WORDS = THREADS * SHARE
};

/* Each thread copies its share of `source` to `near`, and of `image` to `sink`. */
static struct {
    uint64_t image[WORDS];
    uint64_t near[WORDS];
    uint64_t *source;
    uint64_t *sink;
    atomic_size_t started[THREADS];
    uint64_t may_exit;
} work;

static void prepare(struct end end, bool may_exit) {
    static uint64_t seed;
    pattern_fill(work.image, sizeof work.image, ++seed);
    work.source = end_words(end);
    work.sink = work.source + WORDS;
    work.may_exit = may_exit;
    poke(work.source, work.image, sizeof work.image);
    for (size_t thread = 0; thread < THREADS; thread++) {
        atomic_store(&work.started[thread], 0);
    }
}

static void copy_share(size_t thread, void *context) {
    const size_t step = thread % 2 + 1;
    (void)context;
    for (size_t done = 0; done < SHARE; done += step) {
        const size_t at = thread * SHARE + done;
        REQUIRE_OK(comm_copy(work.near + at, work.source + at, step, COMM_UNORDERED));
        REQUIRE_OK(comm_copy(work.sink + at, work.image + at, step, COMM_UNORDERED));
        atomic_store_explicit(&work.started[thread], done + step, memory_order_release);
        if (done % 256 == 0) {
            sched_yield();
        }
    }
    system_await(&work.may_exit, 1);
}

/* Returns how many words the fence covered. */
static size_t fence_and_verify(void) {
    size_t started[THREADS];
    size_t total = 0;
    for (size_t thread = 0; thread < THREADS; thread++) {
        started[thread] = atomic_load(&work.started[thread]);
        total += started[thread];
    }
    REQUIRE_OK(comm_fence());
    for (size_t thread = 0; thread < THREADS; thread++) {
        const size_t at = thread * SHARE;
        if (started[thread] > 0) {
            EXPECT_BYTES(work.near + at, work.image + at, started[thread] * sizeof(uint64_t));
            EXPECT_STORED(work.sink + at, work.image + at, started[thread] * sizeof(uint64_t));
        }
    }
    return total;
}

static void fence_beside_threads(struct end end) {
    prepare(end, false);
    struct crew *crew = crew_start(THREADS, copy_share, NULL);
    while (fence_and_verify() < WORDS) {
        sched_yield();
    }
    __atomic_store_n(&work.may_exit, 1, __ATOMIC_RELEASE);
    crew_join(crew);
}

START_TEST(a_fence_completes_what_running_threads_have_buffered) {
    drive_each_route(fence_beside_threads);
}
END_TEST

static void fence_after_threads(struct end end) {
    prepare(end, true);
    crew_join(crew_start(THREADS, copy_share, NULL));
    ck_assert_uint_eq(fence_and_verify(), WORDS);
}

START_TEST(a_fence_completes_what_threads_left_when_they_exited) {
    drive_each_route(fence_after_threads);
}
END_TEST

static void add_one(size_t thread, void *word) {
    (void)thread;
    REQUIRE_OK(comm_atomic_add((uint64_t *)word, 1, NULL, COMM_UNORDERED));
}

START_TEST(hundreds_of_threads_come_and_go_without_a_fence) {
    enum {
        ROUNDS = 50
    };
    uint64_t *const word = end_words((struct end){job_next(), BACKING_EXPOSED, COMM_HOST, false});
    poke_word(word, 0);
    for (int round = 0; round < ROUNDS; round++) {
        crew_join(crew_start(THREADS, add_one, word));
    }
    REQUIRE_OK(comm_fence());
    ck_assert_uint_eq(peek_word(word), ROUNDS * THREADS);
}
END_TEST

void suite_delivery(void) {
    harness_run_together(a_buffered_copy_leaves_with_no_further_call);
    harness_run_together(a_fence_completes_what_running_threads_have_buffered);
    harness_run_together(a_fence_completes_what_threads_left_when_they_exited);
    harness_run_together(hundreds_of_threads_come_and_go_without_a_fence);
}
