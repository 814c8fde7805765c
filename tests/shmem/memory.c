/* The symmetric heap, and variables. */
#include "support.h"

#include "../support/system.h"

#include <stdlib.h>

long initialised = 11;
long zeroed[MIB];
static const long CONSTANTS[] = {21, 22};

static void expect_symmetric(void *block, size_t bytes) {
    REQUIRE(block != NULL, "there is no block");
    char *const last = (char *)block + bytes - 1;
    EXPECT(shmem_addr_accessible(last, next));
    shmem_char_p(last, (char)(me + 1), next);
    shmem_barrier_all();
    EXPECT(*last == previous + 1);
}

START_TEST(blocks_of_every_kind_are_symmetric) {
    void *const blocks[] = {shmem_malloc(100), shmalloc(100), shmem_calloc(25, 4),
                            shmem_malloc_with_hints(100, SHMEM_MALLOC_ATOMICS_REMOTE),
                            shmem_realloc(NULL, 100)};
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        EXPECT((uintptr_t)blocks[i] % _Alignof(max_align_t) == 0);
        expect_symmetric(blocks[i], 100);
        (i % 2 == 0 ? shmem_free : shfree)(blocks[i]);
    }
    const char *const again = shmem_calloc(100, 1);
    EXPECT(again[99] == 0);
    shmem_free((void *)again);
}
END_TEST

START_TEST(nothing_is_not_collective) {
    if (me == 0) {
        EXPECT(shmem_malloc(0) == NULL && shmem_calloc(0, 8) == NULL && shmem_align(64, 0) == NULL);
        shmem_free(NULL);
    }
}
END_TEST

START_TEST(aligned_blocks_are_symmetric) {
    void *const obstacle = shmem_malloc(1);
    for (size_t alignment = 8; alignment <= 16 * MIB; alignment *= 8) {
        void *const block = (alignment == 512 ? shmemalign : shmem_align)(alignment, 1000);
        EXPECT(block != NULL && (uintptr_t)block % alignment == 0);
        expect_symmetric(block, 1000);
        shmem_free(block);
    }
    shmem_free(obstacle);
}
END_TEST

START_TEST(realloc_keeps_the_contents_and_pending_puts) {
    long *block = shmem_align(4096, 2 * sizeof *block);
    block[0] = me;
    shmem_long_p(&block[1], me, next);
    block = shmem_realloc(block, 9 * MIB);
    EXPECT(block[0] == me && block[1] == previous);
    expect_symmetric(block, 9 * MIB);
    block = shrealloc(block, sizeof *block);
    EXPECT(shmem_long_g(block, next) == next);
    EXPECT(shmem_realloc(block, 0) == NULL);
}
END_TEST

START_TEST(too_much_gives_null_and_leaves_the_block) {
    long *const block = shmem_malloc(sizeof *block);
    *block = me;
    EXPECT(shmem_realloc(block, SIZE_MAX / 2) == NULL);
    EXPECT(shmem_calloc(SIZE_MAX / 2, 4) == NULL && shmem_align(4096, SIZE_MAX) == NULL);
    EXPECT(shmem_long_g(block, next) == next);
    shmem_free(block);
}
END_TEST

START_TEST(variables_are_symmetric_and_other_memory_is_not) {
    static _Thread_local long per_thread;
    long automatic = 0;
    long *const private = system_allocate(sizeof *private);
    EXPECT(shmem_long_atomic_fetch_add(&initialised, me, next) == 11);
    expect_symmetric(zeroed, sizeof zeroed);
    EXPECT(initialised == 11 + previous);
    EXPECT(shmem_addr_accessible(CONSTANTS, next) && shmem_long_g(&CONSTANTS[1], next) == 22);
    EXPECT(shmem_ptr(&initialised, me) == &initialised && shmem_ptr(&initialised, pes) == NULL);
    EXPECT(!shmem_addr_accessible(&initialised, pes) && !shmem_addr_accessible(&initialised, -1));
    EXPECT(!shmem_addr_accessible(&automatic, next) && !shmem_addr_accessible(private, me));
    EXPECT(!shmem_addr_accessible(&per_thread, next) && shmem_ptr(private, next) == NULL);
    free(private);
}
END_TEST

START_TEST(constants_can_be_fetched_atomically) {
    static const float HALVES[] = {0.5F, 1.5F};
    float fetched[] = {0, -1};
    EXPECT(shmem_atomic_fetch(&CONSTANTS[1], next) == 22 && shmem_long_fetch(CONSTANTS, me) == 21);
    EXPECT(shmem_atomic_fetch(backwards, HALVES, next_backwards) == 0.5F);
    shmem_atomic_fetch_nbi(fetched, HALVES, next);
    shmem_quiet();
    EXPECT(fetched[0] == 0.5F && fetched[1] == -1);
}
END_TEST

static int change_variables(void *unused) {
    (void)unused;
    const bool inherited = initialised == 1 && zeroed[5] == 2;
    initialised = -1;
    zeroed[5] = -2;
    return !inherited;
}

START_TEST(a_forked_child_has_variables_of_its_own) {
    shmem_long_p(&initialised, 1, next);
    shmem_long_p(&zeroed[5], 2, next);
    shmem_barrier_all();
    EXPECT(system_run_in_child(change_variables, NULL) == 0);
    shmem_barrier_all();
    EXPECT(initialised == 1 && shmem_long_g(&zeroed[5], next) == 2);
}
END_TEST

void suite_memory(void) {
    harness_run_together(blocks_of_every_kind_are_symmetric);
    harness_run_together(nothing_is_not_collective);
    harness_run_together(aligned_blocks_are_symmetric);
    harness_run_together(realloc_keeps_the_contents_and_pending_puts);
    harness_run_together(too_much_gives_null_and_leaves_the_block);
    harness_run_together(variables_are_symmetric_and_other_memory_is_not);
    harness_run_together(constants_can_be_fetched_atomically);
    harness_run_together(a_forked_child_has_variables_of_its_own);
}
