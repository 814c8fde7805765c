/* comm_alloc, comm_alloc_local and comm_free. */
#include "ring.h"
#include "suites.h"

#include <stdlib.h>

/* Sizes from 8 MiB on have a region of their own. The order makes freed places be used again. */
static const size_t SIZES[] = {1, 5000, 100, 8 * MIB - 1, 70001, 8 * MIB, 9 * MIB + 1, 8 * MIB};

static void expect_fresh(const unsigned char *memory, size_t bytes, comm_memory_t where) {
    harness_describe("%zu bytes of %s memory", bytes, where == COMM_GPU ? "GPU" : "host");
    REQUIRE(memory, "the allocation failed");
    REQUIRE((uintptr_t)memory % 64 == 0, "%p is not aligned", (const void *)memory);
    unsigned char *image = system_allocate(bytes);
    buffer_move(image, memory, bytes, where);
    EXPECT_ZEROS(image, bytes);
    free(image);
}

/* Leaves the whole allocation dirty, but sends only its end to save time. */
static void use(unsigned char *next, unsigned char *own, size_t bytes, comm_memory_t where) {
    const size_t skip = bytes > 64 * KIB ? bytes - 64 * KIB : 0;
    buffer_fill(own, bytes, bytes, where);
    ring_exchange(next + skip, own + skip, bytes - skip, where);
}

START_TEST(symmetric_memory_is_zeroed_and_reachable_after_reuse) {
    for (comm_memory_t where = COMM_HOST; where <= ends_last_memory(); where++) {
        for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
            unsigned char *own = comm_alloc(SIZES[i], 1, where);
            expect_fresh(own, SIZES[i], where);
            use(comm_on(own, job_next()), own, SIZES[i], where);
            ck_assert_int_eq(comm_free(own), COMM_OK);
        }
    }
}
END_TEST

START_TEST(local_memory_is_zeroed_and_reachable_after_reuse) {
    for (comm_memory_t where = COMM_HOST; where <= ends_last_memory(); where++) {
        for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
            unsigned char *own = comm_alloc_local(SIZES[i], 1, where);
            expect_fresh(own, SIZES[i], where);
            use(ring_next_pointer(own), own, SIZES[i], where);
            ck_assert_int_eq(comm_free(own), COMM_OK);
        }
    }
}
END_TEST

START_TEST(a_freed_place_may_return_as_the_other_kind_of_memory) {
    for (int round = 0; round < 4; round++) {
        const comm_memory_t where = round % 2 ? ends_last_memory() : COMM_HOST;
        unsigned char *symmetric = job_allocate(8 * MIB, where);
        unsigned char *local = comm_alloc_local(8, MIB, where);
        ring_exchange(comm_on(symmetric, job_next()), symmetric, KIB, where);
        ring_exchange(ring_next_pointer(local), local, KIB, where);
        ck_assert_int_eq(comm_free(local), COMM_OK);
        ck_assert_int_eq(comm_free(symmetric), COMM_OK);
    }
}
END_TEST

START_TEST(local_allocations_do_not_disturb_symmetry) {
    void *local = NULL;
    if (comm_here() % 2 == 0) {
        local = comm_alloc_local(1000 * (size_t)comm_here() + 1, 8, COMM_HOST);
        ck_assert_ptr_nonnull(local);
    }
    unsigned char *own = job_allocate(100, COMM_HOST);
    ck_assert_int_eq(comm_free(local), COMM_OK);
    ring_exchange(comm_on(own, job_next()), own, 100, COMM_HOST);
    ck_assert_int_eq(comm_free(own), COMM_OK);
}
END_TEST

START_TEST(many_small_allocations_stay_apart) {
    static unsigned char *blocks[5000];
    const size_t count = COUNT_OF(blocks);
    /* The second pass fills the holes that the first leaves, with other sizes. */
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < count; i += pass + 1) {
            const size_t bytes = 1 + (i + 99 * pass) % 700;
            blocks[i] = comm_alloc_local(bytes, 1, COMM_HOST);
            expect_fresh(blocks[i], bytes, COMM_HOST);
            pattern_fill(blocks[i], bytes, i);
        }
        for (size_t i = 0; i < count && pass == 0; i += 2) {
            REQUIRE_OK(comm_free(blocks[i]));
        }
    }
    for (size_t i = 0; i < count; i++) {
        EXPECT_PATTERN(blocks[i], 1 + (i % 2 ? i : i + 99) % 700, i);
        REQUIRE_OK(comm_free(blocks[i]));
    }
}
END_TEST

START_TEST(the_symmetric_heap_grows) {
    static size_t *blocks[24];
    const size_t words = 2 * MIB / sizeof(size_t);
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        blocks[i] = job_allocate(words * sizeof(size_t), COMM_HOST);
        REQUIRE_OK(comm_copy(comm_on(blocks[i], job_next()) + words - 1, &i, 1, 0));
    }
    BARRIER();
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        ck_assert_uint_eq(blocks[i][words - 1], i);
        ck_assert_int_eq(comm_free(blocks[i]), COMM_OK);
    }
}
END_TEST

/* Locale 0 is late to each step, and the others must find its copy done once past that step. */
static void arrive_late(int *words, int step) {
    const int value = step + 1;
    if (comm_here() == 0) {
        system_sleep(0.005);
        for (int locale = 0; locale < comm_num_locales(); locale++) {
            REQUIRE_OK(comm_copy(comm_on(words, locale) + step, &value, 1, COMM_UNORDERED));
        }
    }
}

START_TEST(collective_allocation_and_exposure_are_barriers) {
    int *words = job_allocate(4 * sizeof *words, COMM_HOST);
    arrive_late(words, 0);
    void *allocated = job_allocate(1, COMM_HOST);
    ck_assert_int_eq(words[0], 1);
    arrive_late(words, 1);
    ck_assert_int_eq(comm_free(allocated), COMM_OK);
    ck_assert_int_eq(words[1], 2);

    static char exposed;
    arrive_late(words, 2);
    ck_assert_ptr_nonnull(comm_expose_symmetric(&exposed, 1));
    ck_assert_int_eq(words[2], 3);
    arrive_late(words, 3);
    ck_assert_int_eq(comm_unexpose(&exposed), COMM_OK);
    ck_assert_int_eq(words[3], 4);
    ck_assert_int_eq(comm_free(words), COMM_OK);
}
END_TEST

START_TEST(an_empty_allocation_is_not_a_failure) {
    void *symmetric = comm_alloc(0, 8, COMM_HOST);
    void *local = comm_alloc_local(8, 0, COMM_HOST);
    ck_assert_ptr_nonnull(symmetric);
    ck_assert_ptr_nonnull(local);
    ck_assert_int_eq(comm_free(symmetric), COMM_OK);
    ck_assert_int_eq(comm_free(local), COMM_OK);
    ck_assert_int_eq(comm_free(NULL), COMM_OK);
}
END_TEST

void suite_allocation(void) {
    harness_run_together(symmetric_memory_is_zeroed_and_reachable_after_reuse);
    harness_run_together(local_memory_is_zeroed_and_reachable_after_reuse);
    harness_run_together(a_freed_place_may_return_as_the_other_kind_of_memory);
    harness_run_together(local_allocations_do_not_disturb_symmetry);
    harness_run_together(many_small_allocations_stay_apart);
    harness_run_together(the_symmetric_heap_grows);
    harness_run_together(collective_allocation_and_exposure_are_barriers);
    harness_run_together(an_empty_allocation_is_not_a_failure);
}
