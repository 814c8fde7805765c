/* What shapes cost, by the counters. */
#include "suites.h"

#include "../gpu/runtime.h"
#include "../support/buffer.h"
#include "../support/system.h"

#include <stdlib.h>

static uint64_t *words(struct end end) {
    return (uint64_t *)(void *)end_pointer(end);
}

static comm_status_t spread(uint64_t *dst, const uint64_t *src, size_t count) {
    return comm_copy_strided(dst, src, (ptrdiff_t[]){2}, (ptrdiff_t[]){3}, &count, 1, 0);
}

/* Requires what has been sent since the last call or reset. */
static void expect_traffic(uint64_t most_messages, uint64_t least_bytes, uint64_t most_bytes) {
    ck_assert_uint_ge(comm_counter("network-messages"), 1);
    ck_assert_uint_le(comm_counter("network-messages"), most_messages);
    ck_assert_uint_ge(comm_counter("network-bytes"), least_bytes);
    ck_assert_uint_le(comm_counter("network-bytes"), most_bytes);
    comm_counters_reset();
}

static void count_messages(uint64_t *far, uint64_t *own) {
    enum {
        FEW = 1000,
        MANY = 128 * 1024,
        DESCRIPTION = 512
    };
    static const uint16_t indices[FEW];
    /* The first use of a region may ask its owner about it. */
    REQUIRE_OK(spread(far, own, 2));
    comm_counters_reset();
    REQUIRE_OK(spread(far, own, FEW));
    expect_traffic(1, 8 * FEW, 8 * FEW + DESCRIPTION);
    REQUIRE_OK(spread(own, far, FEW));
    expect_traffic(1, 8 * FEW, 8 * FEW + DESCRIPTION);
    REQUIRE_OK(comm_copy_gather(own, far, (size_t[]){9}, 1, 0, indices, FEW, 0));
    expect_traffic(1, 10 * FEW, 10 * FEW + DESCRIPTION);
    /* Indices into our own memory stay here. */
    REQUIRE_OK(comm_copy_gather(far, own, (size_t[]){9}, 1, 0, indices, FEW, 0));
    expect_traffic(1, 8 * FEW, 8 * FEW + DESCRIPTION);
    REQUIRE_OK(spread(far, own, MANY));
    expect_traffic(5, 8 * MANY, 8 * MANY + 5 * DESCRIPTION);

    /* Contiguous once it is reordered and turned round, so it needs no description. */
    REQUIRE_OK(comm_copy_strided(far + 9, own + 9, (ptrdiff_t[]){-1, 50, 10},
                                 (ptrdiff_t[]){-1, 50, 10}, (size_t[]){10, 20, 5}, 3,
                                 COMM_UNCACHED));
    expect_traffic(1, 8 * FEW, 8 * FEW);

    REQUIRE_OK(spread(far, far + 2 * MANY, MANY));
    expect_traffic(1, 0, 0);
}

START_TEST(a_shape_takes_few_messages) {
    if (is_driver()) {
        count_messages(words(farthest(BACKING_EXPOSED, COMM_HOST)),
                       words(end_private(0, ends_last_memory())));
    }
}
END_TEST

START_TEST(a_third_party_shape_travels_once) {
    const size_t count = 100000;
    const struct end src = {1, BACKING_EXPOSED, COMM_HOST, false};
    BARRIER();
    comm_counters_reset();
    BARRIER();
    if (is_driver()) {
        REQUIRE_OK(spread(words(farthest(BACKING_EXPOSED, COMM_HOST)), words(src), count));
    }
    BARRIER();
    const uint64_t bytes = comm_counter("network-bytes");
    ck_assert_uint_eq(bytes / (8 * count), comm_here() == src.locale);
    ck_assert_uint_lt(bytes % (8 * count), 4 * KIB);
}
END_TEST

START_TEST(a_long_shape_takes_bounded_memory) {
    const size_t row = 4 * MIB / sizeof(uint64_t);
    uint64_t *const far = words(farthest(BACKING_EXPOSED, COMM_HOST));
    uint64_t *const own = words(end_private(comm_here(), COMM_HOST));
    const size_t before = system_memory("VmHWM");
    BARRIER();
    /* 128 MiB in all, onto the same row. */
    for (size_t i = 0; i < 32 && is_driver(); i++) {
        REQUIRE_OK(comm_copy_strided(far, own, (ptrdiff_t[]){1024, 1}, (ptrdiff_t[]){0, 1},
                                     (size_t[]){row / 1024, 1024}, 2,
                                     COMM_NONBLOCKING | COMM_UNORDERED));
    }
    REQUIRE_OK(comm_fence());
    BARRIER();
    ck_assert_uint_lt(system_memory("VmHWM") - before, 32 * MIB);
}
END_TEST

START_TEST(a_shape_on_one_gpu_takes_one_launch_and_one_check) {
    enum {
        ROWS = 300000
    };
    uint64_t *const memory = words(end_private(comm_here(), COMM_GPU));
    uint32_t *const zeros = system_allocate(ROWS * sizeof *zeros);
    uint32_t *const indices = (uint32_t *)(void *)(memory + 2 * ROWS);
    buffer_move(indices, zeros, ROWS * sizeof *zeros, COMM_GPU);
    /* The first call after a kernel has waited also asks whether it still does. */
    REQUIRE_OK(spread(memory, memory + 2 * ROWS + ROWS / 2, 1000));
    long before = test_gpu_runtime_calls();
    REQUIRE_OK(spread(memory, memory + 2 * ROWS + ROWS / 2, 1000));
    ck_assert_int_eq(test_gpu_runtime_calls() - before, 1);
    before = test_gpu_runtime_calls();
    REQUIRE_OK(comm_copy_gather(memory, memory + ROWS, (size_t[]){9}, 1, 0, indices, ROWS, 0));
    ck_assert_int_le(test_gpu_runtime_calls() - before, 2);
    free(zeros);
}
END_TEST

void suite_messages(void) {
    /* Another locale's exposed host memory is behind the network even on one node. */
    if (comm_num_locales() > 1) {
        harness_run_together(a_shape_takes_few_messages);
        harness_run_together(a_long_shape_takes_bounded_memory);
    }
    if (comm_num_locales() > 2) {
        harness_run_together(a_third_party_shape_travels_once);
    }
    if (ends_last_memory() == COMM_GPU && test_gpu_runtime_calls() >= 0) {
        harness_run_together(a_shape_on_one_gpu_takes_one_launch_and_one_check);
    }
}
