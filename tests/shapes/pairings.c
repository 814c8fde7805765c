/* Shapes small and large between every kind of memory, against the model. */
#include "suites.h"

#include "../gpu/runtime.h"
#include "../support/pattern.h"
#include "../support/system.h"

static uint64_t first_state(void) {
    return (uint64_t)system_number("TEST_SEED", 1);
}

START_TEST(random_shapes_arrive_between_every_two_ends) {
    const struct ends ends = ends_seen_by(0);
    const size_t pairs = ends.count * ends.count;
    uint64_t state = first_state();
    /* Each kind at least once for every pair, and many times in a small job. */
    for (size_t i = 0; (i < KINDS * pairs || i < 2000) && is_driver(); i++) {
        const struct model model = model_random(&state, (enum kind)(i / pairs % KINDS));
        model_verify(&model, ends.at[i % ends.count], ends.at[i % pairs / ends.count]);
    }
}
END_TEST

/* Each is longer than a piece, and is cut in a different place. */
static const struct model LARGE[] = {
    {STRIDED, 8, 1, {140001}, {2}, {-1}, .flags = COMM_NONBLOCKING},
    {STRIDED, 16, 2, {301, 259}, {259, 1}, {1, 301}, .seed = 1},
    {STRIDED, 1000, 2, {2, 1100}, {1101, 1}, {-1103, 1}, .seed = 5},
    {GATHER, 8, 1, {1000}, .index_type = COMM_TYPE_INT64, .num_indices = 140000},
    {SCATTER,
     40,
     3,
     {3, 5000, 2},
     .axis = 1,
     .index_type = COMM_TYPE_UINT16,
     .num_indices = 4500,
     .flags = COMM_NONBLOCKING},
    {GATHER, 1000, 2, {2, 1100}, .index_type = COMM_TYPE_INT8, .num_indices = 2, .seed = 2},
};

/* One that takes several eager messages, and one whose reply is too long to be copied. */
static const struct model MIDDLING[] = {
    {STRIDED, 8, 3, {3, 64, 47}, {-6400, 100, 2}, {1, 3, 192}, .seed = 3},
    {SCATTER, 4, 2, {7, 300}, .axis = 1, .index_type = COMM_TYPE_INT32, .num_indices = 290},
};

START_TEST(long_shapes_stream_on_every_route) {
    const comm_memory_t last = ends_last_memory();
    const struct end host = end_private(0, COMM_HOST);
    const struct end own = end_private(0, last);
    const struct end far_host = farthest(BACKING_EXPOSED, COMM_HOST);
    const struct end far = farthest(BACKING_ALLOCATED, last);
    const struct end third = {comm_num_locales() / 2, BACKING_EXPOSED, COMM_HOST, false};
    const struct end host_routes[][2] = {
        {host, host}, {far_host, host}, {host, far_host}, {third, far_host}};
    const struct end gpu_routes[][2] = {
        {own, own}, {far, own}, {own, far}, {third, far}, {own, host}};
    const bool gpu = last == COMM_GPU;
    const size_t routes = gpu ? COUNT_OF(gpu_routes) : COUNT_OF(host_routes);
    for (size_t route = 0; route < routes && is_driver(); route++) {
        const struct end *const ends = gpu ? gpu_routes[route] : host_routes[route];
        for (size_t i = 0; i < COUNT_OF(LARGE) + COUNT_OF(MIDDLING); i++) {
            struct model model = i < COUNT_OF(LARGE) ? LARGE[i] : MIDDLING[i - COUNT_OF(LARGE)];
            model.index_memory = (i + route) % 2 == 0 ? last : COMM_HOST;
            model_verify(&model, ends[0], ends[1]);
        }
    }
}
END_TEST

START_TEST(shapes_cross_between_two_gpus) {
    const size_t bytes = MIB;
    test_gpu_select((ends_device() + 1) % test_gpu_count());
    unsigned char *const other = test_gpu_malloc(bytes);
    test_gpu_select(ends_device());
    unsigned char *const own = end_pointer(end_private(comm_here(), COMM_GPU));
    uint64_t state = first_state();
    for (size_t i = 0; i < 45 && is_driver(); i++) {
        const struct model model = model_random(&state, (enum kind)(i % KINDS));
        const size_t way = i / KINDS % 3;
        model_verify_exact(&model, way == 0 ? own : other, way == 1 ? own : other + bytes / 2);
    }
    test_gpu_free(other);
}
END_TEST

/* More than there are buffers or credits for, and each locale forwards to the next. */
START_TEST(all_locales_copy_at_once) {
    enum {
        COPIES = 12,
        LENGTH = 9000
    };
    const size_t half = COPIES * LENGTH * sizeof(uint64_t);
    const struct end arena = {comm_here(), BACKING_EXPOSED, COMM_HOST, true};
    uint64_t *const table = (uint64_t *)(void *)end_arena(arena);
    uint64_t *const result = table + half / sizeof *table;
    const int second = (comm_here() + 2) % comm_num_locales();
    static uint32_t reversed[LENGTH];
    for (size_t i = 0; i < (size_t)COPIES * LENGTH; i++) {
        table[i] = (uint64_t)comm_here() << 32 | i;
        reversed[i % LENGTH] = (uint32_t)(LENGTH - 1 - i % LENGTH);
    }
    BARRIER();
    for (size_t i = 0; i < COPIES; i++) {
        REQUIRE_OK(comm_copy_gather(comm_on(result, second) + i * LENGTH,
                                    comm_on(table, job_next()) + i * LENGTH, (size_t[]){LENGTH}, 1,
                                    0, reversed, LENGTH, COMM_NONBLOCKING | COMM_UNORDERED));
    }
    REQUIRE_OK(comm_fence());
    BARRIER();
    for (size_t i = 0; i < (size_t)COPIES * LENGTH; i++) {
        const uint64_t expected =
            (uint64_t)job_previous() << 32 | (i - i % LENGTH + reversed[i % LENGTH]);
        REQUIRE(result[i] == expected, "element %zu is %#" PRIx64, i, result[i]);
    }
}
END_TEST

void suite_pairings(void) {
    harness_run_together(random_shapes_arrive_between_every_two_ends);
    harness_run_together(long_shapes_stream_on_every_route);
    if (ends_last_memory() == COMM_GPU) {
        harness_run_together(shapes_cross_between_two_gpus);
    }
    harness_run_together(all_locales_copy_at_once);
}
