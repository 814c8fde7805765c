/* Bad input is refused, with its value named and nothing written. */
#include "suites.h"

#include "../support/buffer.h"
#include "../support/capture.h"
#include "../support/pattern.h"
#include "../support/system.h"

#include <stdlib.h>

#define REFUSED(call, error, naming)                                                               \
    (EXPECT_ERROR(call, error), REQUIRE(strstr(comm_last_error(), (naming)),                       \
                                        "\"%s\" is not in: %s", (naming), comm_last_error()))

static const ptrdiff_t ONES[] = {1, 1, 1, 1, 1, 1, 1, 1, 1};
static const size_t TWOS[] = {2, 2, 2, 2, 2, 2, 2, 2, 2};
static const int SOURCE[] = {1, 2, 3, 4, 5, 6, 7, 8};

START_TEST(bad_strided_arguments_are_named) {
    int dst[8] = {0};
    int *const none = NULL;
    const comm_status_t bad = COMM_ERR_ARGUMENT;
    const ptrdiff_t zero[] = {1, 0};
    const ptrdiff_t vast[] = {1, INT64_C(4000000000000000000)};
    const ptrdiff_t under[] = {-(INT64_C(1) << 58)};
    const size_t negative[] = {2, (size_t)-3};
    REFUSED(comm_copy_strided(dst, SOURCE, ONES, ONES, TWOS, 0, 0), bad, "rank 0");
    REFUSED(comm_copy_strided(dst, SOURCE, ONES, ONES, TWOS, 9, 0), bad, "rank 9");
    REFUSED(comm_copy_strided(dst, SOURCE, NULL, ONES, TWOS, 1, 0), bad, "dst_strides is NULL");
    REFUSED(comm_copy_strided(dst, SOURCE, ONES, NULL, TWOS, 1, 0), bad, "src_strides is NULL");
    REFUSED(comm_copy_strided(dst, SOURCE, ONES, ONES, NULL, 1, 0), bad, "counts is NULL");
    REFUSED(comm_copy_strided(dst, SOURCE, zero, ONES, TWOS, 2, 0), bad, "dst_strides[1] is 0");
    REFUSED(comm_copy_strided(dst, SOURCE, ONES, vast, TWOS, 2, 0), bad, "4000000000000000000");
    REFUSED(comm_copy_strided(dst, SOURCE, ONES, ONES, negative, 2, 0), bad, "551613");
    REFUSED(comm_copy_strided(dst, SOURCE, under, ONES, TWOS, 1, 0), bad, "below dst");
    REFUSED(comm_copy_strided(dst, none, ONES, ONES, TWOS, 2, 0), bad, "src is NULL");
    REFUSED(comm_copy_strided(dst, SOURCE, ONES, ONES, TWOS, 2, 0x8000), bad, "0x8000");
    EXPECT_ZEROS(dst, sizeof dst);
}
END_TEST

START_TEST(bad_indexed_arguments_are_named) {
    int dst[8] = {0};
    const int *const none = NULL;
    const int *const global = (int *)(void *)end_pointer(farthest(BACKING_ALLOCATED, COMM_HOST));
    const comm_status_t bad = COMM_ERR_ARGUMENT;
    const size_t vast[] = {2, (size_t)1 << 62};
    const size_t hollow[] = {2, 0};
    REFUSED(comm_copy_gather(dst, SOURCE, TWOS, 0, 0, SOURCE, 1, 0), bad, "rank 0");
    REFUSED(comm_copy_scatter(dst, SOURCE, TWOS, 9, 0, SOURCE, 1, 0), bad, "rank 9");
    REFUSED(comm_copy_gather(dst, SOURCE, TWOS, 2, 2, SOURCE, 1, 0), bad, "axis 2");
    REFUSED(comm_copy_gather(dst, SOURCE, TWOS, 2, -1, SOURCE, 1, 0), bad, "axis -1");
    REFUSED(comm_copy_gather(dst, SOURCE, NULL, 1, 0, SOURCE, 1, 0), bad, "shape is NULL");
    REFUSED(comm_copy_gather(dst, SOURCE, TWOS, 1, 0, none, 1, 0), bad, "indices is NULL");
    REFUSED(comm_copy_gather(dst, SOURCE, TWOS, 1, 0, global, 1, 0), bad, "global pointer");
    REFUSED(comm_copy_gather(dst, SOURCE, vast, 2, 0, SOURCE, 1, 0), bad, "4611686018427387904");
    REFUSED(comm_copy_gather(dst, SOURCE, TWOS, 1, 0, SOURCE, (size_t)-3, 0), bad, "551613");
    REFUSED(comm_copy_gather(dst, SOURCE, hollow, 2, 1, SOURCE, 1, 0), COMM_ERR_BOUNDS, "shape[1]");
    REFUSED(communication_copy_gather(dst, SOURCE, TWOS, 1, 0, SOURCE, COMM_TYPE_FLOAT, 1, 4, 0,
                                      __FILE__, __LINE__),
            bad, "0x24");
    EXPECT_ZEROS(dst, sizeof dst);
}
END_TEST

/* The bad index is the last of more than one message can hold. */
static void refuse_indices(struct end end, comm_memory_t where) {
    enum {
        COUNT = 9000
    };
    const size_t length[] = {200};
    const size_t bytes = COUNT * sizeof(int);
    int *const dst = (int *)(void *)end_pointer(end);
    const int *const src = (int *)(void *)(end_pointer(end) + HALF_BYTES);
    int *const zeros = system_allocate(bytes);
    int *const indices = (int *)(void *)buffer_new(bytes, 0, where);
    unsigned char *const image = pattern_new(bytes, 1);
    REQUIRE_OK(comm_copy_bytes(dst, image, bytes, 0));
    REQUIRE_OK(comm_copy_bytes(end_pointer(end) + HALF_BYTES, zeros, bytes, 0));

    zeros[COUNT - 1] = 200;
    buffer_move(indices, zeros, bytes, where);
    REFUSED(comm_copy_gather(dst, src, length, 1, 0, indices, COUNT, 0), COMM_ERR_BOUNDS,
            "indices[8999] is 200");
    REFUSED(comm_wait(comm_copy_scatter(dst, src, length, 1, 0, indices, COUNT, COMM_NONBLOCKING)),
            COMM_ERR_BOUNDS, "indices[8999] is 200");
    /* Without its sign it would be inside the axis. */
    int8_t *const narrow = (int8_t *)indices;
    buffer_move(narrow, (int8_t[]){0, -100}, 2, where);
    REFUSED(comm_copy_scatter(dst, src, length, 1, 0, narrow, 2, 0), COMM_ERR_BOUNDS, "is -100");

    REQUIRE_OK(comm_copy_bytes(image, dst, bytes, 0));
    EXPECT_PATTERN(image, bytes, 1);
    free(image);
    buffer_free(indices, where);
    free(zeros);
}

START_TEST(an_index_outside_the_axis_writes_nothing) {
    const struct ends ends = ends_on_each_route(0);
    for (size_t i = 0; i < ends.count && is_driver(); i++) {
        end_describe(ends.at[i], ends.at[i]);
        for (comm_memory_t where = COMM_HOST; where <= ends_last_memory(); where++) {
            refuse_indices(ends.at[i], where);
        }
    }
}
END_TEST

static void refuse_extents(unsigned char *exposed) {
    const unsigned char values[] = {1, 2};
    const unsigned char zero = 0;
    unsigned char got[2] = {0};
    const ptrdiff_t past[] = {ARENA_BYTES};
    const ptrdiff_t before[] = {-1};
    const ptrdiff_t other_locale[] = {-(INT64_C(1) << 43)};
    const size_t longer[] = {ARENA_BYTES + 1};
    const int first[] = {0};
    const comm_status_t bounds = COMM_ERR_BOUNDS;
    REQUIRE_OK(comm_copy(exposed, &zero, 1, 0));
    REFUSED(comm_copy_strided(exposed, values, past, ONES, TWOS, 1, 0), bounds, "8519681 bytes");
    EXPECT_ERROR(comm_copy_strided(exposed, values, before, ONES, TWOS, 1, 0), bounds);
    EXPECT_ERROR(comm_copy_strided(exposed, values, other_locale, ONES, TWOS, 1, 0), bounds);
    EXPECT_ERROR(comm_copy_strided(got, exposed, ONES, past, TWOS, 1, 0), bounds);
    EXPECT_ERROR(comm_copy_scatter(exposed, values, longer, 1, 0, first, 1, 0), bounds);
    EXPECT_ERROR(comm_copy_strided(comm_on(exposed, -1), values, before, ONES, TWOS, 1, 0),
                 COMM_ERR_LOCALE);
    REQUIRE_OK(comm_copy(got, exposed, 1, 0));
    EXPECT_ZEROS(got, sizeof got);
}

START_TEST(an_extent_outside_the_region_writes_nothing) {
    const struct ends ends = ends_on_each_route(0);
    for (size_t i = 0; i < ends.count && is_driver(); i++) {
        if (ends.at[i].backing == BACKING_EXPOSED) {
            end_describe(ends.at[i], ends.at[i]);
            refuse_extents(end_pointer(ends.at[i]));
        }
    }
}
END_TEST

void suite_refusals(void) {
    harness_run_together(bad_strided_arguments_are_named);
    harness_run_together(bad_indexed_arguments_are_named);
    harness_run_together(an_index_outside_the_axis_writes_nothing);
    harness_run_together(an_extent_outside_the_region_writes_nothing);
}
