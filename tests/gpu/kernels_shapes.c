/* Strided and indexed copies, and the check of their indices. */
#include "kernels.h"

#include "../../src/gpu/module/steps.h"

#include <communication/abi.h>

#include <pthread.h>
#include <string.h>

#define INDEX_TYPES 8
#define RANDOM_SHAPES 300
#define THREADS 4
#define ROUNDS 200

static const comm_type_t index_types[INDEX_TYPES] = {
    COMM_TYPE_UINT8, COMM_TYPE_UINT16, COMM_TYPE_UINT32, COMM_TYPE_UINT64,
    COMM_TYPE_INT8,  COMM_TYPE_INT16,  COMM_TYPE_INT32,  COMM_TYPE_INT64};

static size_t index_bytes(const struct gpu_shape *shape) {
    return (size_t)(shape->index_type & COMM_TYPE_SIZE_MASK);
}

static void set_index(const struct gpu_shape *shape, const struct arena *indices, size_t position,
                      uint64_t index) {
    memcpy(indices->model + position * index_bytes(shape), &index, index_bytes(shape));
}

static uint64_t model_address(const struct gpu_shape *shape, const struct gpu_shape_side *side,
                              const struct arena *indices, uint64_t run) {
    uint64_t address = side->base;
    for (uint32_t i = shape->rank; i-- > 0; run /= shape->counts[i]) {
        uint64_t position = run % shape->counts[i];
        if (side->indexed && i == shape->rank - 1) {
            const size_t at = position * index_bytes(shape);
            position = 0;
            memcpy(&position, indices->model + at, index_bytes(shape));
        }
        address += position * (uint64_t)side->strides[i];
    }
    return address;
}

static void model_copy(const struct gpu_shape *shape, const struct arena *dst,
                       const struct arena *src, const struct arena *indices) {
    for (uint64_t run = 0; run < shape->run_count; run++) {
        memcpy(dst->model + (model_address(shape, &shape->dst, indices, run) - dst->address),
               src->model + (model_address(shape, &shape->src, indices, run) - src->address),
               shape->run_bytes);
    }
}

/* Random gaps and directions, in an arena that ends with the last byte of the shape. */
static struct arena lay_out(const struct gpu_shape *shape, struct gpu_shape_side *side,
                            uint64_t unit) {
    uint64_t extent = shape->run_bytes;
    uint64_t start = 0;
    for (uint32_t i = shape->rank; i-- > 0;) {
        const bool repeats = side == &shape->src && random_below(8) == 0;
        const uint64_t stride = repeats ? 0 : extent + unit * random_below(3);
        const bool backwards = random_below(3) == 0;
        const uint64_t count =
            side->indexed && i == shape->rank - 1 ? shape->index_limit : shape->counts[i];
        side->strides[i] = backwards ? -(int64_t)stride : (int64_t)stride;
        start += backwards ? (count - 1) * stride : 0;
        extent += (count - 1) * stride;
    }
    const uint64_t lead = unit * random_below(3);
    const struct arena arena = arena_create(lead + extent, random_below(4) == 0);
    side->base = arena.address + lead + start;
    return arena;
}

static struct gpu_shape random_shape(uint64_t unit) {
    struct gpu_shape shape = {.rank = 1 + (uint32_t)random_below(GPU_SHAPE_RANK)};
    uint64_t runs = 1;
    for (uint32_t i = 0; i < shape.rank; i++) {
        shape.counts[i] = 1 + random_below(shape.rank <= 2 ? 20 : shape.rank <= 4 ? 5 : 2);
        runs *= shape.counts[i];
    }
    shape.run_bytes = unit * (1 + random_below(random_below(2) == 0 ? 3 : 150));
    shape.run_count = runs - random_below(2) * random_below(runs);

    shape.index_type = index_types[random_below(INDEX_TYPES)];
    shape.index_count = shape.counts[shape.rank - 1];
    shape.index_limit = shape.index_count + random_below(3);
    shape.dst.indexed = random_below(4) == 0;
    shape.src.indexed = !shape.dst.indexed && random_below(3) == 0;
    return shape;
}

START_TEST(random_shapes_agree_with_the_model) {
    uint64_t *const fault = pinned_create(sizeof *fault);
    *fault = UINT64_MAX;
    for (int round = 0; round < RANDOM_SHAPES; round++) {
        const uint64_t unit = UINT64_C(1) << random_below(5);
        struct gpu_shape shape = random_shape(unit);
        const struct arena dst = lay_out(&shape, &shape.dst, unit);
        const struct arena src = lay_out(&shape, &shape.src, unit);
        const struct arena indices =
            arena_create(shape.index_count * index_bytes(&shape), round % 3 == 0);
        /* They differ, so that a scatter has one right result. */
        const uint64_t turn = random_below(shape.index_limit);
        for (uint64_t i = 0; i < shape.index_count; i++) {
            set_index(&shape, &indices, i, (turn + shape.index_limit - i) % shape.index_limit);
        }
        arena_upload(&indices);
        shape.indices = indices.address;
        shape.fault = round % 2 == 0 ? (uintptr_t)fault : 0;

        ASSERT_OK(gpu->queue_shape(queue, &shape));
        model_copy(&shape, &dst, &src, &indices);
        arena_finish(&dst);
        arena_finish(&src);
        arena_finish(&indices);
        ck_assert_uint_eq(*fault, UINT64_MAX);
    }
    pinned_destroy(fault);
}
END_TEST

/* Of 8-byte elements, into a dense destination. */
static struct gpu_shape gather_of(const struct arena *dst, const struct arena *src,
                                  const struct arena *indices, comm_type_t type, uint64_t *fault) {
    const uint64_t count = dst->bytes / 8;
    return (struct gpu_shape){.dst = {.base = dst->address, .strides = {8}},
                              .src = {.base = src->address, .strides = {8}, .indexed = true},
                              .counts = {count},
                              .rank = 1,
                              .run_bytes = 8,
                              .run_count = count,
                              .index_type = type,
                              .indices = indices->address,
                              .fault = (uintptr_t)fault,
                              .index_count = count,
                              .index_limit = src->bytes / 8};
}

static uint64_t fault_of(const struct gpu_shape *shape) {
    uint64_t *const fault = (uint64_t *)shape->fault;
    *fault = UINT64_MAX;
    ASSERT_OK(gpu->queue_shape(queue, shape));
    ASSERT_OK(gpu->queue_wait(queue));
    return *fault;
}

START_TEST(a_bad_index_is_named_and_stops_only_its_copy) {
    const size_t count = 1000;
    const size_t bad = 777;
    const struct arena refused = arena_create(count * 8, false);
    const struct arena dst = arena_create(count * 8, false);
    const struct arena src = arena_create(100 * 8, false);
    const struct arena indices = arena_create(count * 8, false);
    uint64_t *const fault = pinned_create(sizeof *fault);
    struct gpu_shape shape = gather_of(&refused, &src, &indices, index_types[_i], fault);
    for (size_t i = 0; i < count; i++) {
        set_index(&shape, &indices, i, i == bad ? 100 : i % 100);
    }
    arena_upload(&indices);
    ck_assert_uint_eq(fault_of(&shape), bad);

    /* With no limit to speak of, the top bit is bad only as a sign. */
    set_index(&shape, &indices, bad, UINT64_C(1) << (8 * index_bytes(&shape) - 1));
    arena_upload(&indices);
    shape.index_limit = UINT64_MAX;
    shape.run_count = 0;
    ck_assert_uint_eq(fault_of(&shape), shape.index_type >= COMM_TYPE_INT8 ? bad : UINT64_MAX);

    set_index(&shape, &indices, bad, 99);
    arena_upload(&indices);
    shape = gather_of(&dst, &src, &indices, index_types[_i], fault);
    ck_assert_uint_eq(fault_of(&shape), UINT64_MAX);
    model_copy(&shape, &dst, &src, &indices);
    pinned_destroy(fault);
    arena_finish(&refused);
    arena_finish(&dst);
    arena_finish(&src);
    arena_finish(&indices);
}
END_TEST

static void *repeat_shape(void *shape) {
    int error = 0;
    for (int round = 0; round < ROUNDS && error == 0; round++) {
        error = gpu->queue_shape(queue, shape);
    }
    return error == 0 ? NULL : shape;
}

START_TEST(threads_keep_their_own_verdicts) {
    const struct arena dst = arena_create(8, false);
    const struct arena src = arena_create(16, false);
    const struct arena indices = arena_create(1, false);
    indices.model[0] = 1;
    arena_upload(&indices);
    uint64_t *const fault = pinned_create(sizeof *fault);
    *fault = UINT64_MAX;
    struct gpu_shape shape = gather_of(&dst, &src, &indices, COMM_TYPE_UINT8, fault);
    shape.index_limit = 1;

    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        ASSERT_OK(pthread_create(&threads[i], NULL, repeat_shape, &shape));
    }
    for (int i = 0; i < THREADS; i++) {
        void *failed = NULL;
        ASSERT_OK(pthread_join(threads[i], &failed));
        ck_assert_ptr_null(failed);
    }
    arena_finish(&dst);
    ck_assert_uint_eq(*fault, 0);
    pinned_destroy(fault);
    arena_finish(&src);
    arena_finish(&indices);
}
END_TEST

START_TEST(offsets_and_counts_pass_32_bits) {
    const int64_t far = (INT64_C(1) << 32) + 64;
    void *large = NULL;
    ASSERT_OK(gpu->allocate(0, (size_t)far + 8, &large));
    const struct arena src = arena_create(16, false);
    const struct arena dst = arena_create(24, false);
    const uint64_t rows = (UINT64_C(1) << 40) + 3;
    struct gpu_shape shape = {.dst = {.base = (uintptr_t)large, .strides = {0, 0, far}},
                              .src = {.base = src.address, .strides = {0, 0, 8}},
                              .counts = {1000, rows, 2},
                              .rank = 3,
                              .run_bytes = 8,
                              .run_count = 2};
    ASSERT_OK(gpu->queue_shape(queue, &shape));
    ASSERT_OK(gpu->queue_copy(queue, (char *)dst.address, (char *)large + far, 8));
    memcpy(dst.model, src.model + 8, 8);

    shape.src =
        (struct gpu_shape_side){.base = (uintptr_t)large + (uint64_t)far, .strides = {0, 0, -far}};
    shape.dst = (struct gpu_shape_side){.base = dst.address + 8, .strides = {0, 0, 8}};
    ASSERT_OK(gpu->queue_shape(queue, &shape));
    memcpy(dst.model + 8, src.model + 8, 8);
    memcpy(dst.model + 16, src.model, 8);
    arena_finish(&dst);
    arena_finish(&src);
    ASSERT_OK(gpu->release(0, large));
}
END_TEST

char *kernel_reach(uint64_t address, uint64_t bytes, uint64_t alignment) {
    (void)bytes;
    (void)alignment;
    return (char *)address;
}

/* So many runs would take too long, so the CPU takes the step of the last thread alone. */
START_TEST(run_numbers_pass_32_bits) {
    const uint64_t counts[] = {2, (UINT64_C(1) << 40) + 3, 1000};
    const uint64_t strides[] = {8, 16, 24};
    const uint64_t src = 7;
    uint64_t dst = 0;
    struct kernel_shape plan = {.dst.base = (uintptr_t)&dst,
                                .src.base = (uintptr_t)&src,
                                .rank = 3,
                                .word_bytes = 8,
                                .run_bytes = 8,
                                .lanes = {1, UINT64_MAX},
                                .threads = 1};
    for (uint32_t i = 0; i < plan.rank; i++) {
        plan.dimensions[i] =
            (struct kernel_dimension){{counts[i], UINT64_MAX / counts[i]}, strides[i], -strides[i]};
        plan.dst.base -= (counts[i] - 1) * strides[i];
        plan.src.base += (counts[i] - 1) * strides[i];
        plan.threads *= counts[i];
    }
    step_shape(&plan, plan.threads - 1);
    ck_assert_uint_eq(dst, src);
}
END_TEST

void add_shape_tests(TCase *tests) {
    tcase_add_test(tests, random_shapes_agree_with_the_model);
    tcase_add_loop_test(tests, a_bad_index_is_named_and_stops_only_its_copy, 0, INDEX_TYPES);
    tcase_add_test(tests, threads_keep_their_own_verdicts);
    tcase_add_test(tests, offsets_and_counts_pass_32_bits);
    tcase_add_test(tests, run_numbers_pass_32_bits);
}
