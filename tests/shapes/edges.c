/* The limits of what is allowed. */
#include "suites.h"

#include "../support/pattern.h"

#include <sys/mman.h>

static unsigned char *reserve(size_t bytes, int protection) {
    void *const address =
        mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(address != MAP_FAILED, "%zu bytes cannot be mapped", bytes);
    return address;
}

/* A multiple of every page size. */
#define GUARD_BYTES (64 * KIB)
#define ROOM_BYTES (512 * KIB)

static unsigned char *between_guards(void) {
    unsigned char *const room = reserve(ROOM_BYTES + 2 * GUARD_BYTES, PROT_NONE) + GUARD_BYTES;
    REQUIRE(mprotect(room, ROOM_BYTES, PROT_READ | PROT_WRITE) == 0, "mprotect failed");
    return room;
}

START_TEST(buffers_may_touch_an_unmapped_page) {
    unsigned char *const rooms[] = {between_guards(), between_guards()};
    ck_assert_ptr_nonnull(comm_expose_symmetric(rooms[1], ROOM_BYTES));
    unsigned char *const far = comm_on(rooms[1], comm_num_locales() - 1);
    uint64_t state = 7;
    for (size_t i = 0; i < 60 && is_driver(); i++) {
        const struct model model = model_random(&state, (enum kind)(i % KINDS));
        size_t dst_bytes = 0;
        size_t src_bytes = 0;
        model_extents(&model, &dst_bytes, &src_bytes);
        const bool put = i / 2 % 2 == 0;
        model_verify_exact(&model, (put ? far : rooms[0]) + (ROOM_BYTES - dst_bytes) * (i % 2),
                           (put ? rooms[0] : far) + (ROOM_BYTES - src_bytes) * (i % 2));
    }
    if (is_driver()) {
        uint8_t *const indices = memcpy(rooms[0] + ROOM_BYTES - 3, (uint8_t[]){2, 0, 1}, 3);
        unsigned char got[3] = {0};
        REQUIRE_OK(comm_copy(far, ((unsigned char[]){7, 8, 9}), 3, 0));
        REQUIRE_OK(comm_copy_gather(got, far, (size_t[]){3}, 1, 0, indices, 3, 0));
        EXPECT_BYTES(got, ((unsigned char[]){9, 7, 8}), 3);
    }
    REQUIRE_OK(comm_unexpose(rooms[1]));
    for (size_t i = 0; i < COUNT_OF(rooms); i++) {
        munmap(rooms[i] - GUARD_BYTES, ROOM_BYTES + 2 * GUARD_BYTES);
    }
}
END_TEST

static void reach_past_4_gib(uint64_t *vast, size_t step) {
    const uint64_t values[] = {11, 22};
    const uint32_t places[] = {1, (uint32_t)step + 1};
    const int64_t column = (int64_t)step / 2;
    uint64_t got[2] = {0};
    REQUIRE_OK(comm_copy_strided(vast + step, values, (ptrdiff_t[]){-(ptrdiff_t)step},
                                 (ptrdiff_t[]){1}, (size_t[]){2}, 1, 0));
    REQUIRE_OK(comm_copy(got, vast + step, 1, 0));
    ck_assert_uint_eq(got[0], 11);
    REQUIRE_OK(comm_copy_scatter(vast, values, (size_t[]){step + 2}, 1, 0, places, 2, 0));
    REQUIRE_OK(comm_copy_gather(got, vast, (size_t[]){2, step / 2 + 1}, 2, 1, &column, 1, 0));
    ck_assert_uint_eq(got[0], 0);
    ck_assert_uint_eq(got[1], 22);
}

START_TEST(offsets_pass_4_gib) {
    const size_t step = 4 * GIB / sizeof(uint64_t) + 2;
    const size_t bytes = (step + 2) * sizeof(uint64_t);
    uint64_t *const vast = (uint64_t *)(void *)reserve(bytes, PROT_READ | PROT_WRITE);
    ck_assert_ptr_nonnull(comm_expose_symmetric(vast, bytes));
    if (is_driver()) {
        reach_past_4_gib(vast, step);
        reach_past_4_gib(comm_on(vast, comm_num_locales() - 1), step);
    }
    REQUIRE_OK(comm_unexpose(vast));
    munmap(vast, bytes);
}
END_TEST

START_TEST(unsigned_indices_use_their_top_bit_and_may_repeat) {
    const struct ends ends = ends_on_each_route(0);
    for (size_t i = 0; i < ends.count && is_driver(); i++) {
        uint64_t *const table = (uint64_t *)(void *)end_pointer(ends.at[i]);
        const uint64_t values[] = {0x1111111111111111, 2, 0x3333333333333333};
        uint64_t got[2] = {0};
        REQUIRE_OK(comm_copy_scatter(table, values, (size_t[]){256}, 1, 0,
                                     ((uint8_t[]){255, 128, 255}), 3, 0));
        REQUIRE_OK(
            comm_copy_gather(got, table, (size_t[]){256}, 1, 0, ((short[]){128, 255}), 2, 0));
        ck_assert_uint_eq(got[0], 2);
        ck_assert(got[1] == values[0] || got[1] == values[2]);
    }
}
END_TEST

START_TEST(nothing_is_copied_whatever_the_pointers) {
    int *const none = NULL;
    ck_assert_int_eq(comm_copy_strided(none, none, NULL, NULL, (size_t[]){SIZE_MAX, 0}, 2, 0), 0);
    ck_assert_int_eq(comm_copy_gather(none, none, (size_t[]){4, 4}, 2, 1, none, 0, 0), 0);
    ck_assert_int_eq(comm_copy_scatter(none, none, (size_t[]){0, 4}, 2, 1, none, 3, 0), 0);
}
END_TEST

START_TEST(the_stride_of_a_single_element_does_not_matter) {
    int got[2] = {0};
    const int values[] = {1, 2};
    REQUIRE_OK(comm_copy_strided(got, values + 1, (ptrdiff_t[]){0, 1},
                                 (ptrdiff_t[]){PTRDIFF_MIN, -1}, (size_t[]){1, 2}, 2, 0));
    EXPECT_BYTES(got, ((int[]){2, 1}), sizeof got);
}
END_TEST

START_TEST(shapes_and_cached_copies_keep_program_order) {
    int *const far = (int *)(void *)end_pointer(farthest(BACKING_EXPOSED, COMM_HOST));
    const int values[] = {5, 6, 7};
    int got[2] = {0};
    if (is_driver()) {
        REQUIRE_OK(comm_copy(got, far + 40, 1, COMM_CACHED));
        REQUIRE_OK(comm_copy_strided(far + 80, values, (ptrdiff_t[]){-40}, (ptrdiff_t[]){1},
                                     (size_t[]){2}, 1, 0));
        REQUIRE_OK(comm_copy(got, far + 40, 1, COMM_CACHED));
        ck_assert_int_eq(got[0], 6);
        REQUIRE_OK(comm_copy(far + 80, values + 2, 1, COMM_CACHED));
        REQUIRE_OK(comm_copy_gather(got, far, (size_t[]){81}, 1, 0, ((int[]){80, 40}), 2, 0));
        EXPECT_BYTES(got, ((int[]){7, 6}), sizeof got);
    }
}
END_TEST

void suite_edges(void) {
    harness_run_together(buffers_may_touch_an_unmapped_page);
    harness_run_together(offsets_pass_4_gib);
    harness_run_together(unsigned_indices_use_their_top_bit_and_may_repeat);
    harness_run_together(nothing_is_copied_whatever_the_pointers);
    harness_run_together(the_stride_of_a_single_element_does_not_matter);
    harness_run_together(shapes_and_cached_copies_keep_program_order);
}
