/* Copies take their place in the stream, between every two kinds of memory. */
#include "suite.h"

#include <stdlib.h>
#include <string.h>

#define HALF (ARENA_BYTES / 2)

static const size_t SIZES[] = {1, 8, 4099, 2 * MIB + 5};

/* The source is filled and the result is fetched by the runtime, on the same stream. */
static void pass_on(comm_memory_t to, comm_memory_t from, size_t bytes, bool gets, void *on) {
    static size_t round;
    unsigned char *const outbox = arenas[from] + 3;
    unsigned char *const inbox = arenas[to] + HALF + 9;
    harness_describe("%zu bytes to memory %d from %d, by a %s", bytes, to, from,
                     gets ? "get" : "put");
    pattern_fill(pinned, bytes, seed_of(comm_here(), ++round));
    buffer_fill(inbox, bytes + 1, 0, to);
    unsigned char after = 0;
    buffer_move(&after, inbox + bytes, 1, to);
    BARRIER();

    latch_close(on);
    if (from == COMM_GPU) {
        test_gpu_stream_copy(on, outbox, pinned, bytes);
    } else {
        REQUIRE_OK(comm_copy_on_stream(outbox, pinned, bytes, 0, on));
    }
    if (gets) {
        REQUIRE_OK(comm_barrier_on_stream(COMM_TEAM_ALL, on));
        REQUIRE_OK(comm_copy_on_stream(inbox, comm_on(outbox, job_previous()), bytes, 0, on));
    } else {
        REQUIRE_OK(comm_copy_on_stream(comm_on(inbox, job_next()), outbox, bytes, 0, on));
        REQUIRE_OK(comm_barrier_on_stream(COMM_TEAM_ALL, on));
    }
    if (to == COMM_GPU) {
        test_gpu_stream_copy(on, pinned + HALF, inbox, bytes + 1);
    } else {
        REQUIRE_OK(comm_copy_on_stream(pinned + HALF, inbox, bytes + 1, 0, on));
    }
    REQUIRE(!test_gpu_stream_is_idle(on), "the stream ran past its latch");
    latch_open();
    test_gpu_stream_wait(on);
    EXPECT_PATTERN(pinned + HALF, bytes, seed_of(job_previous(), round));
    REQUIRE(pinned[HALF + bytes] == after, "the byte after the range was written");
}

START_TEST(puts_and_gets_keep_their_place) {
    for (int kinds = 0; kinds < 8; kinds++) {
        for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
            pass_on(kinds & 1, kinds >> 1 & 1, SIZES[i], (kinds & 4) != 0, stream);
        }
    }
}
END_TEST

START_TEST(the_null_stream_works) {
    pass_on(COMM_GPU, COMM_GPU, 4099, false, NULL);
    pass_on(COMM_GPU, COMM_HOST, 4099, true, NULL);
}
END_TEST

START_TEST(a_stream_of_another_device_works) {
    const int own = comm_team_rank(COMM_TEAM_NODE) % test_gpu_count();
    test_gpu_select((own + 1) % test_gpu_count());
    void *const other = test_gpu_stream_create();
    unsigned char *const far = buffer_new(2 * MIB, 5, COMM_GPU);
    test_gpu_select(own);
    unsigned char *const near = arenas[COMM_GPU];
    REQUIRE_OK(comm_copy_on_stream(near, far, 2 * MIB, 0, other));
    REQUIRE_OK(comm_copy_strided_on_stream(far, near + 1, (ptrdiff_t[]){2}, (ptrdiff_t[]){2},
                                           (size_t[]){1}, 1, 0, other));
    REQUIRE_OK(comm_copy_on_stream(comm_on(near + HALF, job_next()), near, 2 * MIB, 0, other));
    REQUIRE_OK(comm_barrier_on_stream(COMM_TEAM_ALL, other));
    test_gpu_stream_wait(other);
    EXPECT_BUFFER(near + HALF, 2 * MIB, 5, COMM_GPU);
    unsigned char first[2];
    buffer_move(first, far, sizeof first, COMM_GPU);
    ck_assert_uint_eq(first[0], first[1]);
    test_gpu_stream_destroy(other);
    buffer_free(far, COMM_GPU);
}
END_TEST

START_TEST(overlap_behaves_as_memmove_and_pageable_memory_works) {
    const size_t bytes = 2 * MIB + 5;
    unsigned char *const pageable = pattern_new(bytes, 7);
    unsigned char *const result = system_allocate(bytes);
    unsigned char *const memory = arenas[COMM_GPU];
    latch_close(stream);
    REQUIRE_OK(comm_copy_on_stream(memory, pageable, bytes, 0, stream));
    REQUIRE_OK(comm_copy_on_stream(memory + 100, memory, bytes, 0, stream));
    REQUIRE_OK(comm_copy_on_stream(memory + 100 + MIB + 3, memory + 100, bytes, 0, stream));
    REQUIRE_OK(comm_copy_on_stream(result, memory + 100 + MIB + 3, bytes, 0, stream));
    EXPECT_ZEROS(result, bytes);
    latch_open();
    test_gpu_stream_wait(stream);
    EXPECT_PATTERN(result, bytes, 7);
    free(pageable);
    free(result);
}
END_TEST

enum {
    ROWS = 130,
    COLUMNS = 70
};

static void transpose(comm_memory_t to, comm_memory_t from) {
    static size_t round;
    static uint32_t matrix[ROWS][COLUMNS];
    static uint32_t result[COLUMNS][ROWS];
    uint32_t *const outbox = (uint32_t *)(void *)arenas[from];
    uint32_t *const inbox = (uint32_t *)(void *)(arenas[to] + HALF);
    ptrdiff_t dst_strides[] = {1, ROWS};
    ptrdiff_t src_strides[] = {-COLUMNS, 1};
    size_t counts[] = {ROWS, COLUMNS};
    harness_describe("to memory %d from %d", to, from);
    pattern_fill(matrix, sizeof matrix, seed_of(comm_here(), ++round));
    BARRIER();

    latch_close(stream);
    REQUIRE_OK(comm_copy_on_stream(outbox, &matrix[0][0], ROWS * COLUMNS, 0, stream));
    REQUIRE_OK(comm_copy_strided_on_stream(comm_on(inbox, job_next()),
                                           outbox + (ROWS - 1) * COLUMNS, dst_strides, src_strides,
                                           counts, 2, 0, stream));
    memset(dst_strides, 0, sizeof dst_strides);
    memset(src_strides, 0, sizeof src_strides);
    memset(counts, 0, sizeof counts);
    REQUIRE_OK(comm_barrier_on_stream(COMM_TEAM_ALL, stream));
    REQUIRE_OK(comm_copy_on_stream(&result[0][0], inbox, ROWS * COLUMNS, 0, stream));
    latch_open();
    test_gpu_stream_wait(stream);

    pattern_fill(matrix, sizeof matrix, seed_of(job_previous(), round));
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t column = 0; column < COLUMNS; column++) {
            REQUIRE(result[column][row] == matrix[ROWS - 1 - row][column],
                    "row %zu, column %zu is wrong", row, column);
        }
    }
}

START_TEST(a_strided_copy_keeps_its_place_and_frees_its_arrays) {
    for (int kinds = 0; kinds < 4; kinds++) {
        transpose(kinds & 1, kinds >> 1);
    }
}
END_TEST

START_TEST(a_copy_within_the_gpu_is_one_call_of_the_runtime) {
    uint64_t *const words = (uint64_t *)(void *)arenas[COMM_GPU];
    const long before = test_gpu_runtime_calls();
    REQUIRE_OK(comm_copy_on_stream(words, words + 1000, 1000, 0, stream));
    REQUIRE_OK(comm_copy_strided_on_stream(words, words + 1000, (ptrdiff_t[]){3}, (ptrdiff_t[]){2},
                                           (size_t[]){100}, 1, 0, stream));
    REQUIRE_OK(comm_copy_on_stream(words, words, 0, 0, stream));
    test_gpu_stream_wait(stream);
    ck_assert_int_eq(test_gpu_runtime_calls() - before, 2);
}
END_TEST

void suite_copies(void) {
    /* First, since a helper for earlier work would be counted too. */
    if (test_gpu_runtime_calls() >= 0) {
        harness_run_together(a_copy_within_the_gpu_is_one_call_of_the_runtime);
    }
    harness_run_together(puts_and_gets_keep_their_place);
    harness_run_together(the_null_stream_works);
    harness_run_together(a_stream_of_another_device_works);
    harness_run_together(overlap_behaves_as_memmove_and_pageable_memory_works);
    harness_run_together(a_strided_copy_keeps_its_place_and_frees_its_arrays);
}
