/* Settings and limits, each of which needs a job of its own. */
#include "suites.h"

#include "../support/traffic.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED true
#elif defined(__has_feature)
#define SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define SANITIZED false
#endif

/* Pages of code are not the library's memory. */
static size_t own_memory(const char *field) {
    return system_memory(field) - system_memory("RssFile");
}

static void require_growth_below(size_t before, size_t limit) {
    const size_t peak = own_memory("VmHWM");
    const size_t growth = peak > before ? peak - before : 0;
    printf("locale %d grew by %zu KiB\n", comm_here(), growth / KIB);
    REQUIRE(SANITIZED || growth < limit, "it may grow by %zu KiB", limit / KIB);
}

START_TEST(a_hundred_million_copies_without_a_fence_stay_under_the_cap) {
    enum {
        WORDS = 1 << 16,
        LAPS = 1526
    };
    job_start(2);
    uint32_t *const table = job_allocate(2 * sizeof *table * WORDS, COMM_HOST);
    uint32_t *const far = comm_on(table, job_next());
    uint32_t *const back = (uint32_t *)pattern_new(WORDS * sizeof *back, 1);
    pattern_fill(table + WORDS, WORDS * sizeof *table, 2);
    traffic_exchange();
    const size_t before = own_memory("VmRSS");

    /* Pending copies are not ordered, so each lap moves the same values. */
    for (size_t lap = 0; lap < LAPS && comm_here() == 0; lap++) {
        for (size_t i = 0; i < WORDS; i++) {
            const uint32_t at = (uint32_t)(i * 40507 % WORDS);
            const comm_status_t status =
                lap % 4 ? comm_copy(far + at, &at, 1, COMM_UNORDERED)
                        : comm_copy(back + at, far + WORDS + at, 1, COMM_UNORDERED);
            REQUIRE(status == COMM_OK, "a copy gave %" PRId64, status);
        }
    }
    BARRIER();
    require_growth_below(before, 64 * MIB);
    if (comm_here() == 0) {
        EXPECT_PATTERN(back, WORDS * sizeof *back, 2);
    }
    for (uint32_t at = 0; at < WORDS && comm_here() == 1; at++) {
        REQUIRE(table[at] == at, "word %" PRIu32 " is %" PRIu32, at, table[at]);
    }
    free(back);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

enum {
    THREADS = 64,
    ADDS = SANITIZED ? 1024 : 8192,
    RECORD_BYTES = 1000
};

struct crowd {
    uint64_t sums[THREADS];
    unsigned char records[THREADS][RECORD_BYTES];
};

static pthread_barrier_t gate;

static void flood(size_t thread, void *crowd) {
    unsigned char record[RECORD_BYTES];
    comm_aggregator_t *aggregator = NULL;
    pattern_fill(record, sizeof record, thread);
    /* The memory of the threads themselves is measured between these. */
    pthread_barrier_wait(&gate);
    pthread_barrier_wait(&gate);
    REQUIRE_OK(comm_aggregator_create(MIB, &aggregator));
    for (size_t i = 0; i < ADDS; i++) {
        for (int locale = 0; locale < comm_num_locales(); locale++) {
            struct crowd *const far = comm_on((struct crowd *)crowd, locale);
            REQUIRE_OK(comm_atomic_add(&far->sums[thread], i, NULL, COMM_UNORDERED));
        }
        if (i % 32 == 0) {
            struct crowd *const next = comm_on((struct crowd *)crowd, job_next());
            REQUIRE_OK(
                comm_aggregator_copy(aggregator, next->records[thread], record, sizeof record));
        }
    }
    /* No thread gives its buffers up before all have wanted theirs. */
    pthread_barrier_wait(&gate);
    REQUIRE_OK(comm_aggregator_destroy(aggregator));
}

/* For COMM_BUFFER_LIMIT=4MiB. */
START_TEST(many_threads_share_a_small_cap) {
    job_start(2);
    struct crowd *const crowd = job_allocate(sizeof *crowd, COMM_HOST);
    traffic_exchange();
    ck_assert_int_eq(pthread_barrier_init(&gate, NULL, THREADS + 1), 0);
    struct crew *crew = crew_start(THREADS, flood, crowd);
    pthread_barrier_wait(&gate);
    const size_t before = own_memory("VmRSS");
    pthread_barrier_wait(&gate);
    pthread_barrier_wait(&gate);
    crew_join(crew);
    BARRIER();
    /* The transport's pools may grow by 4 MiB, and each thread touches its stack and its heap. */
    require_growth_below(before, 4 * MIB + 4 * MIB + 64 * KIB * THREADS);
    for (size_t thread = 0; thread < THREADS; thread++) {
        ck_assert_uint_eq(crowd->sums[thread], (size_t)comm_num_locales() * ADDS * (ADDS - 1) / 2);
        EXPECT_PATTERN(crowd->records[thread], RECORD_BYTES, thread);
    }
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

struct setting {
    const char *name;
    const char *value;
};

static int expect_acceptance(void *setting) {
    (void)setting;
    capture_begin();
    REQUIRE_OK(comm_init());
    REQUIRE_OK(comm_finalize());
    const char *messages = capture_end();
    REQUIRE(messages[0] == '\0', "the job said: %s", messages);
    return EXIT_SUCCESS;
}

static int expect_refusal(void *argument) {
    const struct setting *setting = argument;
    EXPECT_ERROR(comm_init(), COMM_ERR_ARGUMENT);
    REQUIRE(strstr(comm_last_error(), setting->name) && strstr(comm_last_error(), setting->value),
            "the message is: %s", comm_last_error());
    return EXIT_SUCCESS;
}

/* A process starts the library only once, so each value is tried in a child. */
static void try_sizes(int (*attempt)(void *), const char *name, const char *const values[]) {
    for (; *values; values++) {
        struct setting setting = {name, *values};
        harness_describe("%s=%s", name, setting.value);
        ck_assert_int_eq(setenv(name, setting.value, 1), 0);
        ck_assert_int_eq(system_run_in_child(attempt, &setting), 0);
        ck_assert_int_eq(unsetenv(name), 0);
    }
}

START_TEST(sizes_are_read_as_people_type_them) {
    static const char *const SMALL[] = {"64k", "64K", "64KiB", "3 MiB", NULL};
    static const char *const LARGE[] = {"4096k", "4MiB", "1.5 GB", "8388608", " 16 mb ", NULL};
    static const char *const BAD[] = {"-8M", "lots", "64 parsecs", "1e30", "nan", "12", NULL};
    try_sizes(expect_acceptance, "COMM_CACHE_SIZE", SMALL);
    try_sizes(expect_acceptance, "COMM_CACHE_SIZE", LARGE);
    try_sizes(expect_refusal, "COMM_CACHE_SIZE", BAD);
    try_sizes(expect_refusal, "COMM_BUFFER_LIMIT", SMALL);
    try_sizes(expect_acceptance, "COMM_BUFFER_LIMIT", LARGE);
    try_sizes(expect_refusal, "COMM_BUFFER_LIMIT", BAD);
}
END_TEST

/* For a short COMM_TIMEOUT. */
START_TEST(a_wait_times_out_and_the_job_goes_on) {
    job_start(1);
    int64_t *const word = job_allocate(sizeof *word, COMM_HOST);
    EXPECT_ERROR(comm_wait_until(word, COMM_EQ, 987654), COMM_ERR_TIMEOUT);
    ck_assert_msg(strstr(comm_last_error(), "987654") || strstr(comm_last_error(), "0xf1206"),
                  "the message is: %s", comm_last_error());
    ck_assert_int_eq(comm_atomic_store(word, 987654, 0), COMM_OK);
    ck_assert_int_eq(comm_wait_until(word, COMM_EQ, 987654), COMM_OK);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

static void expect_no_job(uint64_t *far) {
    comm_aggregator_t *aggregator = NULL;
    uint64_t near = 0;
    EXPECT_ERROR(comm_copy(far, &near, 1, COMM_UNORDERED), COMM_ERR_STATE);
    EXPECT_ERROR(comm_atomic_add(far, 1, NULL, COMM_UNORDERED), COMM_ERR_STATE);
    EXPECT_ERROR(comm_atomic_add(&near, 1, NULL, 0), COMM_ERR_STATE);
    EXPECT_ERROR(comm_copy_signal(far, &near, 1, far, 1, COMM_SIGNAL_SET, 0), COMM_ERR_STATE);
    EXPECT_ERROR(comm_wait_until(&near, COMM_EQ, 0), COMM_ERR_STATE);
    EXPECT_ERROR(comm_aggregator_create(0, &aggregator), COMM_ERR_STATE);
}

START_TEST(finalize_completes_what_is_buffered_and_closes_the_batches) {
    static uint64_t own[3] = {0, 0, 77};
    expect_no_job(own);
    job_start(2);
    uint64_t *const far = comm_on(comm_expose_symmetric(own, sizeof own), job_next());
    const uint64_t value = 5;
    uint64_t back = 0;
    ck_assert_int_eq(comm_copy(&back, far + 2, 1, COMM_UNORDERED), COMM_OK);
    ck_assert_int_eq(comm_atomic_add(far + 1, 6, NULL, COMM_UNORDERED), COMM_OK);
    ck_assert_int_eq(comm_copy(far, &value, 1, COMM_UNORDERED), COMM_OK);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
    ck_assert_uint_eq(own[0], 5);
    ck_assert_uint_eq(own[1], 6);
    ck_assert_uint_eq(back, 77);
    expect_no_job(far);
}
END_TEST

int main(int argc, char **argv) {
    const TTest *const tests[] = {
        a_hundred_million_copies_without_a_fence_stay_under_the_cap, many_threads_share_a_small_cap,
        sizes_are_read_as_people_type_them, a_wait_times_out_and_the_job_goes_on,
        finalize_completes_what_is_buffered_and_closes_the_batches};
    return harness_run_named(argc, argv, tests, COUNT_OF(tests));
}
