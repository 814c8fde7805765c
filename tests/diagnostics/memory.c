/* Accesses that leave their allocation, or outlive it. */
#include "suites.h"

/* A multiple of every alignment, so that without a gap the next allocation would follow at once. */
#define WORDS 32
#define LEAVES "leaves its allocation"

static uint64_t *allocate_local(size_t words) {
    uint64_t *const memory = comm_alloc_local(words, sizeof *memory, memory_kind);
    REQUIRE(memory != NULL, "%s", comm_last_error());
    return memory;
}

static uint64_t *of_next_locale(uint64_t *own) {
    uint64_t *const global = comm_global(own);
    uint64_t *result = NULL;
    for (int root = 0; root < comm_num_locales(); root++) {
        uint64_t *const pointer = job_broadcast_pointer(global, root);
        result = root == job_next() ? pointer : result;
    }
    return result;
}

static void overrun_with_copies(uint64_t *array) {
    static const comm_flags_t flags[] = {0, COMM_CACHED, COMM_NONBLOCKING, COMM_UNORDERED};
    uint64_t buffer[WORDS + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        REFUSED(comm_copy(array, buffer, WORDS + 1, flags[i]), "264 bytes from byte 0 of the 256");
        REFUSED(comm_copy(buffer, array + WORDS, 1, flags[i]), "src " LEAVES);
        REFUSED(comm_copy(array - 1, buffer, 2, flags[i]), "dst " LEAVES);
        REQUIRE_OK(comm_wait(comm_copy(array, buffer, WORDS, flags[i])));
        REQUIRE_OK(comm_copy(array + WORDS, buffer, 0, flags[i]));
        REQUIRE_OK(comm_fence());
    }
    comm_aggregator_t *aggregator = NULL;
    REQUIRE_OK(comm_aggregator_create(0, &aggregator));
    REQUIRE_OK(comm_aggregator_copy(aggregator, array + WORDS - 1, buffer, 1));
    REFUSED(comm_aggregator_copy(aggregator, array + WORDS, buffer, 1), LEAVES);
    REQUIRE_OK(comm_aggregator_destroy(aggregator));
}

static void overrun_with_shapes(uint64_t *array) {
    uint64_t buffer[2] = {0};
    const ptrdiff_t dense[] = {1};
    const size_t two[] = {2};
    const int indices[] = {0, WORDS};
    REQUIRE_OK(comm_copy_strided(array, buffer, (ptrdiff_t[]){WORDS - 1}, dense, two, 1, 0));
    REFUSED(comm_copy_strided(array, buffer, (ptrdiff_t[]){WORDS}, dense, two, 1, 0), LEAVES);
    REFUSED(comm_copy_strided(buffer, array, dense, (ptrdiff_t[]){-1}, two, 1, 0), LEAVES);
    REQUIRE_OK(comm_copy_gather(buffer, array, (size_t[]){WORDS}, 1, 0, indices, 1, 0));
    REFUSED(comm_copy_gather(buffer, array, (size_t[]){WORDS + 1}, 1, 0, indices, 2, 0), LEAVES);
    REFUSED(comm_copy_scatter(array, buffer, (size_t[]){WORDS + 1}, 1, 0, indices, 2, 0), LEAVES);
}

static void overrun_with_words(uint64_t *array) {
    const uint64_t word = 0;
    REQUIRE_OK(comm_atomic_add(array + WORDS - 1, 0, NULL, COMM_UNORDERED));
    REFUSED(comm_atomic_add(array + WORDS, 1, NULL, COMM_UNORDERED), "the target " LEAVES);
    REFUSED(comm_atomic_add(array + WORDS, 1, NULL, 0), "the target " LEAVES);
    REFUSED(comm_copy_signal(array, &word, 1, array + WORDS, 1, COMM_SIGNAL_SET, 0), "the signal");
    REFUSED(comm_copy_signal(array + WORDS, &word, 1, array, 1, COMM_SIGNAL_SET, 0), "dst");
    REQUIRE_OK(comm_fence());
}

/* They are refused as they are queued. */
static void overrun_on_a_stream(uint64_t *array) {
    uint64_t *const end = array + WORDS;
    const ptrdiff_t dense[] = {1};
    const size_t one[] = {1};
    REFUSED(comm_copy_on_stream(end, array, 1, 0, NULL), "dst " LEAVES);
    REFUSED(comm_copy_strided_on_stream(array, end, dense, dense, one, 1, 0, NULL), "src " LEAVES);
    REFUSED(comm_copy_signal_on_stream(array, array, 0, end, 1, COMM_SIGNAL_SET, 0, NULL), LEAVES);
}

static void overrun(uint64_t *array) {
    if (memory_kind == COMM_GPU) {
        overrun_on_a_stream(array);
    }
    overrun_with_copies(array);
    overrun_with_shapes(array);
    overrun_with_words(array);
    BARRIER();
}

START_TEST(an_access_stays_in_its_own_allocation) {
    uint64_t *symmetric[3];
    uint64_t *local[3];
    for (size_t i = 0; i < 3; i++) {
        symmetric[i] = job_allocate(WORDS * sizeof(uint64_t), memory_kind);
        local[i] = allocate_local(WORDS);
    }
    uint64_t *const far = of_next_locale(local[1]);
    uint64_t *const arrays[] = {symmetric[1],
                                comm_on(symmetric[1], comm_here()),
                                comm_on(symmetric[1], job_next()),
                                local[1],
                                comm_global(local[1]),
                                far};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        harness_describe("array %zu", i);
        overrun(arrays[i]);
    }
    uint64_t *const mapped = comm_local(far);
    if (mapped != NULL) {
        overrun_with_copies(mapped);
    }
    uint64_t word = 0;
    REFUSED(comm_wait_until(local[1] + WORDS, COMM_EQ, 0), "the word " LEAVES);
    REFUSED(comm_copy(&word, far + MIB, 1, 0), "outside every allocation");
    REFUSED(comm_copy(&word, local[1] + MIB, 1, 0), "outside every allocation");
    REFUSED(comm_broadcast(COMM_TEAM_ALL, symmetric[1], WORDS + 1, 0, 0), LEAVES);
    BARRIER();
    for (size_t i = 0; i < 3; i++) {
        REQUIRE_OK(comm_free(symmetric[i]));
        REQUIRE_OK(comm_free(local[i]));
    }
}
END_TEST

START_TEST(an_exposure_is_no_allocation) {
    static uint64_t array[2 * WORDS];
    const uint64_t buffer[2 * WORDS] = {0};
    REQUIRE_OK(comm_expose(array, WORDS * sizeof *array));
    uint64_t *const far = of_next_locale(array);
    REQUIRE_OK(comm_copy(far, buffer, WORDS, 0));
    BARRIER();
    REQUIRE_OK(comm_copy(array, buffer, 2 * WORDS, 0));
    BARRIER();
    REQUIRE_OK(comm_unexpose(array));
}
END_TEST

void suite_bounds(void) {
    harness_run_together(an_access_stays_in_its_own_allocation);
    harness_run_together(an_exposure_is_no_allocation);
}

START_TEST(reuse_does_not_hide_a_use_after_free) {
    static const size_t sizes[] = {WORDS, 9 * MIB / sizeof(uint64_t)};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        uint64_t word = 0;
        uint64_t *const symmetric = job_allocate(sizes[i] * sizeof word, memory_kind);
        uint64_t *const local = allocate_local(sizes[i]);
        uint64_t *const pointers[] = {symmetric, comm_on(symmetric, job_next()), local,
                                      of_next_locale(local)};
        for (size_t j = 0; j < COUNT_OF(pointers); j++) {
            REQUIRE_OK(comm_copy(&word, pointers[j], 1, COMM_CACHED));
        }
        REQUIRE_OK(comm_free(symmetric));
        REQUIRE_OK(comm_free(local));
        uint64_t *const later[] = {allocate_local(sizes[i]),
                                   job_allocate(sizes[i] * sizeof word, memory_kind)};
        for (size_t j = 0; j < COUNT_OF(pointers); j++) {
            REFUSED(comm_copy(&word, pointers[j], 1, COMM_CACHED), "use after free");
            REFUSED(comm_atomic_add(pointers[j], 1, NULL, 0), "freed at " __FILE__);
        }
        CAUGHT(comm_free(symmetric), COMM_ERR_ARGUMENT, "double free");
        CAUGHT(comm_free(local), COMM_ERR_ARGUMENT, "already freed at " __FILE__);
        REQUIRE_OK(comm_free(later[0]));
        REQUIRE_OK(comm_free(later[1]));
    }
}
END_TEST

/* What another locale remembers of an allocation must not be held against its successor. */
START_TEST(memory_that_leaves_the_quarantine_is_used_again) {
    uint64_t *const first = allocate_local(1);
    uint64_t buffer[2] = {0};
    REQUIRE_OK(comm_copy(buffer, of_next_locale(first), 1, 0));
    BARRIER();
    REQUIRE_OK(comm_free(first));
    uint64_t *second = allocate_local(2);
    for (int turn = 0; second != first; turn++) {
        REQUIRE(turn < 100000, "the place was never reused");
        REQUIRE_OK(comm_free(second));
        second = allocate_local(2);
    }
    REQUIRE_OK(comm_copy(buffer, of_next_locale(second), 2, 0));
    BARRIER();
    REQUIRE_OK(comm_free(second));
}
END_TEST

void suite_frees(void) {
    harness_run_together(reuse_does_not_hide_a_use_after_free);
    if (memory_kind == COMM_HOST) {
        harness_run_together(memory_that_leaves_the_quarantine_is_used_again);
    }
}
