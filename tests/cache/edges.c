/* The ends of lines and of regions, and bad arguments. */
#include "words.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static unsigned char read_byte(const unsigned char *global) {
    unsigned char byte = 0;
    REQUIRE_OK(comm_copy(&byte, global, 1, COMM_CACHED));
    return byte;
}

START_TEST(locales_write_neighbouring_bytes_of_one_line) {
    unsigned char line[64] = {0};
    const size_t locales = (size_t)comm_num_locales();
    unsigned char *own = job_allocate(sizeof line, words_memory);
    unsigned char *shared = comm_on(own, 0);
    ck_assert_uint_eq(read_byte(shared), 0);
    BARRIER();
    for (size_t i = (size_t)comm_here(); i < sizeof line; i += locales) {
        const unsigned char byte = (unsigned char)(i + 1);
        REQUIRE_OK(comm_copy(&shared[i], &byte, 1, COMM_CACHED));
    }
    BARRIER();
    REQUIRE_OK(comm_copy(line, shared, sizeof line, COMM_CACHED));
    for (size_t i = 0; i < sizeof line; i++) {
        ck_assert_uint_eq(line[i], i + 1);
    }
    REQUIRE_OK(comm_free(own));
}
END_TEST

static void read_to_both_ends(unsigned char *own, size_t bytes) {
    static const size_t STRIDES[] = {1, 100, 333};
    unsigned char *expected = pattern_new(bytes, 7);
    buffer_fill(own, bytes, 7, words_memory);
    unsigned char *global = comm_expose_symmetric(own, bytes);
    ck_assert_ptr_nonnull(global);
    unsigned char *far = comm_on(global, job_next());
    for (size_t s = 0; s < 2 * COUNT_OF(STRIDES); s++) {
        const size_t stride = STRIDES[s / 2];
        words_start_afresh();
        for (size_t i = (bytes - 1) % stride; i < bytes; i += stride) {
            const size_t at = s % 2 ? bytes - 1 - i : i;
            REQUIRE(read_byte(&far[at]) == expected[at], "byte %zu is wrong", at);
        }
        /* A read-ahead that overshot would be refused, and leave its lines to be missed. */
        ck_assert_uint_le(count_misses(), 3);
    }
    unsigned char two[2] = {0};
    ck_assert_uint_eq(read_byte(&far[bytes - 1]), expected[bytes - 1]);
    EXPECT_ERROR(comm_copy(two, &far[bytes - 1], 2, COMM_CACHED), COMM_ERR_BOUNDS);
    EXPECT_ERROR(comm_copy(two, &far[bytes], 1, COMM_CACHED), COMM_ERR_BOUNDS);
    EXPECT_ERROR(comm_copy(&far[bytes - 1], two, 2, COMM_CACHED), COMM_ERR_BOUNDS);
    EXPECT_ERROR(comm_prefetch(far, bytes + 1), COMM_ERR_BOUNDS);
    ck_assert_uint_eq(read_byte(&far[bytes - 1]), expected[bytes - 1]);
    REQUIRE_OK(comm_unexpose(global));
    free(expected);
}

START_TEST(read_ahead_stops_at_the_ends_of_an_exposure) {
    const size_t bytes = 20011;
    if (words_memory == COMM_GPU) {
        unsigned char *own = buffer_new(bytes, 0, COMM_GPU);
        read_to_both_ends(own, bytes);
        buffer_free(own, COMM_GPU);
        return;
    }
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t inner = (bytes / page + 1) * page;
    unsigned char *map =
        mmap(NULL, inner + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(map != MAP_FAILED);
    ck_assert_int_eq(mprotect(map + page, inner, PROT_READ | PROT_WRITE), 0);
    read_to_both_ends(map + page, bytes);
    read_to_both_ends(map + page + inner - bytes, bytes);
    munmap(map, inner + 2 * page);
}
END_TEST

START_TEST(an_aligned_word_is_not_pieced_together_from_two_lines) {
    unsigned char *whole = buffer_new(256, 0, words_memory);
    unsigned char *global = comm_expose_symmetric(whole + 4, 200);
    ck_assert_ptr_nonnull(global);
    unsigned char *far = comm_on(global, job_next());
    uint64_t word = 0;
    REQUIRE_OK(comm_copy_bytes(&word, far + 52, 8, COMM_CACHED));
    REQUIRE_OK(comm_copy_bytes(&word, far + 68, 8, COMM_CACHED));
    words_write((uint64_t *)(void *)(far + 60), UINT64_MAX);
    comm_counters_reset();
    EXPECT_WORD((uint64_t *)(void *)(far + 60), UINT64_MAX);
    ck_assert_uint_eq(count_hits(), 0);
    REQUIRE_OK(comm_unexpose(global));
    buffer_free(whole, words_memory);
}
END_TEST

START_TEST(memory_may_be_freed_under_a_read_ahead) {
    for (int round = 0; round < 3; round++) {
        const size_t bytes = 512 * KIB;
        unsigned char *own = buffer_new(bytes, 0, words_memory);
        unsigned char *global = comm_expose_symmetric(own, bytes);
        ck_assert_ptr_nonnull(global);
        REQUIRE_OK(comm_prefetch(comm_on(global, job_next()), bytes));
        REQUIRE_OK(comm_unexpose(global));
        buffer_free(own, words_memory);
        EXPECT_ERROR(comm_copy_bytes(&round, comm_on(global, job_next()), 1, COMM_CACHED),
                     ANY_ERROR);
        ck_assert_int_eq(comm_fence(), COMM_OK);
    }
}
END_TEST

START_TEST(prefetch_checks_its_arguments) {
    const struct words words = words_create(LINE_WORDS);
    const uint64_t *null = NULL;
    uint64_t plain = 0;
    ck_assert_int_eq(comm_prefetch(null, 0), COMM_OK);
    ck_assert_int_eq(comm_prefetch(&plain, 1), COMM_OK);
    ck_assert_int_eq(comm_prefetch(comm_on(words.own, comm_here()), 1), COMM_OK);
    ck_assert_uint_eq(count_messages(), 0);
    EXPECT_ERROR(comm_prefetch(null, 1), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_prefetch(words.far, SIZE_MAX / 2), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_prefetch(comm_on(words.own, comm_num_locales()), 1), COMM_ERR_LOCALE);
    words_destroy(words);
}
END_TEST

void suite_edges(void) {
    harness_run_together(locales_write_neighbouring_bytes_of_one_line);
    harness_run_together(read_ahead_stops_at_the_ends_of_an_exposure);
    harness_run_together(an_aligned_word_is_not_pieced_together_from_two_lines);
    harness_run_together(memory_may_be_freed_under_a_read_ahead);
    harness_run_together(prefetch_checks_its_arguments);
}
