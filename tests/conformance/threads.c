/* Many threads of every locale in the library at once. */
#include "batch.h"
#include "suites.h"

#include "../gpu/runtime.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    THREADS = 8
};

struct worker {
    size_t index;
    void (*body)(size_t index);
};

static void *run_worker(void *argument) {
    const struct worker *worker = argument;
    if (ends_last_memory() == COMM_GPU) {
        test_gpu_select(ends_device());
    }
    worker->body(worker->index);
    return NULL;
}

static void run_threads(void (*body)(size_t index)) {
    struct worker workers[THREADS];
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){i, body};
        threads[i] = system_start_thread(run_worker, &workers[i]);
    }
    for (size_t i = 0; i < THREADS; i++) {
        system_join_thread(threads[i]);
    }
}

#define SHARE_BYTES (ARENA_BYTES / THREADS)
#define LAST_BYTES (200 * KIB)

static uint64_t last_seed(int locale, size_t thread) {
    return (uint64_t)locale * THREADS + thread;
}

/* Each thread has a share of the next locale's arenas, and leaves a pattern there for the owner. */
static void put_and_get(size_t thread) {
    static const size_t SIZES[] = {8, 100, 9000, 70001, LAST_BYTES};
    const struct ends ends = ends_shared_by(job_next());
    const comm_memory_t where = thread % 4 ? COMM_HOST : ends_last_memory();
    unsigned char *out = buffer_new(LAST_BYTES, 0, where);
    unsigned char *back = buffer_new(LAST_BYTES, 0, where);
    for (size_t i = 0; i < ends.count * COUNT_OF(SIZES); i++) {
        const size_t bytes = SIZES[i / ends.count];
        const uint64_t seed = last_seed(comm_here(), thread) + (LAST_BYTES - bytes);
        unsigned char *share =
            end_pointer(ends.at[(i + thread) % ends.count]) + thread * SHARE_BYTES;
        buffer_fill(out, bytes, seed, where);
        buffer_fill(back, bytes, ~seed, where);
        batch_copy_and_complete(share, out, bytes, batch_flags(i + thread));
        batch_copy_and_complete(back, share, bytes, batch_flags(i));
        EXPECT_BUFFER(back, bytes, seed, where);
    }
    buffer_free(out, where);
    buffer_free(back, where);
}

START_TEST(eight_threads_copy_at_once) {
    run_threads(put_and_get);
    BARRIER();
    const struct ends own = ends_shared_by(comm_here());
    for (size_t i = 0; i < own.count * THREADS; i++) {
        const struct end end = own.at[i / THREADS];
        EXPECT_BUFFER(end_arena(end) + i % THREADS * SHARE_BYTES, LAST_BYTES,
                      last_seed(job_previous(), i % THREADS), end.where);
    }
}
END_TEST

static size_t *untouched;

static void put_one_share(size_t thread) {
    REQUIRE_OK(comm_copy(comm_on(untouched, job_next()) + thread, &thread, 1, 0));
}

START_TEST(eight_threads_attach_to_new_memory_at_once) {
    for (int round = 0; round < 3; round++) {
        untouched = job_allocate(8 * MIB, COMM_HOST);
        run_threads(put_one_share);
        BARRIER();
        for (size_t thread = 0; thread < THREADS; thread++) {
            ck_assert_uint_eq(untouched[thread], thread);
        }
        ck_assert_int_eq(comm_free(untouched), COMM_OK);
    }
}
END_TEST

static void allocate_and_expose(size_t thread) {
    for (size_t round = 0; round < 8; round++) {
        const size_t bytes = 100 + 3000 * round;
        unsigned char *allocated = comm_alloc_local(bytes, 1, COMM_HOST);
        REQUIRE(allocated, "comm_alloc_local failed");
        EXPECT_ZEROS(allocated, bytes);
        unsigned char *exposed = pattern_new(bytes, thread);
        REQUIRE_OK(comm_expose(exposed, bytes));
        REQUIRE_OK(comm_copy(comm_global(allocated), comm_global(exposed), bytes, 0));
        REQUIRE_OK(comm_unexpose(exposed));
        free(exposed);
        EXPECT_PATTERN(allocated, bytes, thread);
        REQUIRE_OK(comm_free(allocated));
    }
}

START_TEST(eight_threads_allocate_and_expose_at_once) {
    run_threads(allocate_and_expose);
}
END_TEST

static void require_whole(const void *word, size_t bytes) {
    const unsigned char *byte = word;
    REQUIRE(memcmp(byte, byte + 1, bytes - 1) == 0, "a word of %zu bytes was torn", bytes);
}

/* A word of each width, in which all bytes are always equal. */
struct words {
    _Atomic uint64_t of_8;
    _Atomic uint32_t of_4;
    _Atomic uint16_t of_2;
};

static atomic_bool contest_over;

static void *load_and_store(void *argument) {
    struct words *words = argument;
    for (uint64_t bits = 0; !atomic_load(&contest_over); bits = ~bits) {
        const uint64_t of_8 = atomic_exchange(&words->of_8, bits);
        const uint32_t of_4 = atomic_exchange(&words->of_4, (uint32_t)bits);
        const uint16_t of_2 = atomic_exchange(&words->of_2, (uint16_t)bits);
        require_whole(&of_8, sizeof of_8);
        require_whole(&of_4, sizeof of_4);
        require_whole(&of_2, sizeof of_2);
        sched_yield();
    }
    return NULL;
}

static void put_and_get_words(struct end end) {
    struct words *words = (struct words *)end_pointer(end);
    const struct end other = {job_next(), BACKING_EXPOSED, COMM_HOST, false};
    uint16_t *const spare = (uint16_t *)(end_pointer(other) + 2 * sizeof *words);
    const double deadline = system_seconds() + 0.03;
    for (uint64_t round = 0; round < 10 || system_seconds() < deadline; round++) {
        uint64_t of_8 = (round + (uint64_t)comm_here()) % 256 * UINT64_C(0x0101010101010101);
        uint32_t of_4 = (uint32_t)of_8;
        uint16_t of_2 = (uint16_t)of_8;
        REQUIRE_OK(comm_copy(&words->of_8, &of_8, 1, 0));
        REQUIRE_OK(comm_copy(&words->of_4, &of_4, 1, 0));
        REQUIRE_OK(comm_copy(&words->of_2, &of_2, 1, 0));
        REQUIRE_OK(comm_copy(&of_8, &words->of_8, 1, 0));
        REQUIRE_OK(comm_copy(&of_4, &words->of_4, 1, 0));
        REQUIRE_OK(comm_copy(&of_2, &words->of_2, 1, 0));
        require_whole(&of_8, sizeof of_8);
        require_whole(&of_4, sizeof of_4);
        require_whole(&of_2, sizeof of_2);
        /* A put whose source is the word that is being written. */
        REQUIRE_OK(comm_copy(spare, (uint16_t *)&words->of_2, 1, COMM_UNCACHED));
        REQUIRE_OK(comm_copy(&of_2, spare, 1, COMM_UNCACHED));
        require_whole(&of_2, sizeof of_2);
    }
}

START_TEST(an_aligned_word_is_never_torn) {
    static const unsigned char zeros[sizeof(struct words)];
    const struct ends ends = ends_shared_by(0);
    for (size_t i = 0; i < ends.count; i++) {
        const struct end end = ends.at[i];
        end_describe(end, end);
        buffer_move(end_arena(end), zeros, sizeof zeros, end.where);
        BARRIER();
        if (comm_here() == end.locale && end.where == COMM_HOST) {
            atomic_store(&contest_over, false);
            const pthread_t owner = system_start_thread(load_and_store, end_arena(end));
            put_and_get_words(end);
            atomic_store(&contest_over, true);
            system_join_thread(owner);
        } else {
            put_and_get_words(end);
        }
    }
}
END_TEST

void suite_threads(void) {
    harness_run_together(eight_threads_copy_at_once);
    harness_run_together(eight_threads_attach_to_new_memory_at_once);
    harness_run_together(eight_threads_allocate_and_expose_at_once);
    harness_run_together(an_aligned_word_is_never_torn);
}
