/* The quick ways that puts and gets take, and that they end where they must. */
#include "support.h"

#include "../support/system.h"

#include <stdlib.h>
#include <sys/wait.h>

/* Twice, since the first access finds the way for the second. */
static void use_both_ends(long *words, size_t count, long value) {
    for (long turn = 0; turn < 2; turn++) {
        shmem_long_p(words, value + turn, next);
        shmem_long_p(words + count - 1, -value - turn, next);
        shmem_barrier_all();
        EXPECT(words[0] == value + turn && words[count - 1] == -value - turn);
        EXPECT(shmem_long_g(words, previous) == value + turn);
        EXPECT(shmem_long_g(words + count - 1, previous) == -value - turn);
        shmem_barrier_all();
    }
}

/* Each large block is a region of its own, which may get the addresses of an earlier one. */
START_TEST(words_reach_blocks_that_come_and_go) {
    static const size_t MEBIBYTES[] = {8, 8, 10, 8};
    long *const small = shmem_malloc(2 * sizeof *small);
    long *kept = NULL;
    for (size_t i = 0; i < COUNT_OF(MEBIBYTES); i++) {
        const size_t count = MEBIBYTES[i] * MIB / sizeof(long);
        long *const large = shmem_malloc(count * sizeof *large);
        use_both_ends(large, count, 10 * (long)i + 1);
        shmem_free(shmem_malloc(1));
        use_both_ends(small, 2, 10 * (long)i + 5);
        if (i == 1) {
            kept = large;
        } else {
            shmem_free(large);
        }
    }
    use_both_ends(kept, 2, 100);
    shmem_free(kept);
    shmem_free(small);
}
END_TEST

static int put_as_child(void *word) {
    shmem_long_p(word, 2, me);
    return EXIT_SUCCESS;
}

START_TEST(a_forked_child_has_no_way_to_the_heap) {
    long *const word = arena();
    shmem_long_p(word, 1, me);
    shmem_quiet();
    const int status = system_run_in_child(put_as_child, word);
    EXPECT(WIFEXITED(status) && WEXITSTATUS(status) == EXIT_FAILURE && *word == 1);
}
END_TEST

/* The counts lie on both sides of those up to which words go one by one. */
START_TEST(strided_puts_of_any_length_write_only_their_words) {
    static const size_t COUNTS[] = {1, 8, 9, 512, 513};
    static int values[513];
    for (size_t i = 0; i < COUNT_OF(COUNTS); i++) {
        const size_t count = COUNTS[i];
        int *const words = arena();
        for (size_t j = 0; j < count; j++) {
            values[j] = (int)(count + j);
        }
        shmem_int_iput(words, values + count - 1, 3, -1, count, next);
        shmem_barrier_all();
        for (size_t j = 0; j < 3 * count + 3; j++) {
            EXPECT(words[j] == (j % 3 == 0 && j < 3 * count ? (int)(2 * count - 1 - j / 3) : 0));
        }
    }
}
END_TEST

START_TEST(a_put_to_an_idle_pe_leaves_at_once) {
    long *const words = arena();
    const uint64_t each = shmem_ptr(words, next) == NULL;
    shmem_long_p(words, 1, next);
    shmem_quiet();
    comm_counters_reset();
    shmem_long_p(words, 2, next);
    EXPECT(comm_counter("network-messages") == each);
    shmem_fence();
    shmem_long_atomic_add(words, 1, next);
    EXPECT(comm_counter("network-messages") == 2 * each);
    shmem_fence();
    EXPECT(shmem_long_g(words, next) == 3);
}
END_TEST

void suite_shortcuts(void) {
    harness_run_together(words_reach_blocks_that_come_and_go);
    harness_run_together(a_forked_child_has_no_way_to_the_heap);
    harness_run_together(strided_puts_of_any_length_write_only_their_words);
    harness_run_together(a_put_to_an_idle_pe_leaves_at_once);
}
