/* Every atomic operation, on every type, with every set of flags, on every route. */
#include "suites.h"
#include "types.h"

#include <math.h>
#include <string.h>

static const comm_flags_t FLAG_SETS[] = {0,
                                         COMM_RELAXED,
                                         COMM_ACQUIRE,
                                         COMM_RELEASE,
                                         COMM_ACQUIRE | COMM_RELEASE,
                                         COMM_NONBLOCKING,
                                         COMM_NONBLOCKING | COMM_RELAXED,
                                         COMM_NONBLOCKING | COMM_ACQUIRE,
                                         COMM_NONBLOCKING | COMM_RELEASE,
                                         COMM_UNORDERED,
                                         COMM_UNORDERED | COMM_RELAXED,
                                         COMM_UNORDERED | COMM_NONBLOCKING};

/* Signs that differ, carries between halves and out of the top, and comparisons that fail in the
 * upper half alone. */
static const struct {
    int64_t initial;
    int64_t operand;
    int64_t expected;
} CASES[] = {{12, 10, 12},
             {-3, 5, 3},
             {6, -9, 6},
             {-20, -7, -20},
             {INT64_C(0x1ffffffff), INT64_C(0x300000001), INT64_C(0xffffffff)},
             {INT64_MAX, 1, 0},
             {0, INT64_MIN, 0}};

enum {
    OPERATIONS = COMM_ATOMIC_XOR + 1,
    /* Each word has a guard on both sides. */
    CELL_BYTES = 16,
    TABLE_BYTES = (OPERATIONS + 1) * CELL_BYTES
};

static size_t offset_of(comm_atomic_t operation, const struct word_type *type) {
    return (size_t)operation * CELL_BYTES + type->size;
}

/* One of each operation. `olds` is NULL, or a table like the target's. */
static void run_table(const struct word_type *type, comm_flags_t flags, size_t first_case,
                      unsigned char *targets, unsigned char *olds) {
    const comm_atomic_t last = type->integer ? COMM_ATOMIC_XOR : COMM_ATOMIC_MAX;
    unsigned char expected[TABLE_BYTES];
    unsigned char expected_olds[TABLE_BYTES];
    pattern_fill(expected, TABLE_BYTES, 1);
    pattern_fill(expected_olds, TABLE_BYTES, 2);
    for (comm_atomic_t operation = 0; operation <= last; operation++) {
        type->set(expected + offset_of(operation, type),
                  CASES[(first_case + (size_t)operation) % COUNT_OF(CASES)].initial);
    }
    poke(targets, expected, TABLE_BYTES);
    if (olds) {
        poke(olds, expected_olds, TABLE_BYTES);
    }

    comm_status_t handles[OPERATIONS] = {0};
    for (comm_atomic_t operation = olds ? 0 : COMM_ATOMIC_STORE; operation <= last; operation++) {
        const size_t at = offset_of(operation, type);
        const size_t i = (first_case + (size_t)operation) % COUNT_OF(CASES);
        const comm_status_t status =
            type->atomic(operation, targets + at, CASES[i].operand, CASES[i].expected,
                         olds ? olds + at : NULL, flags);
        REQUIRE(status == COMM_OK ||
                    (status > 0 && (flags & COMM_NONBLOCKING) && !(flags & COMM_UNORDERED)),
                "operation %d gave %" PRId64, operation, status);
        handles[operation] = status;
        if (operation != COMM_ATOMIC_STORE) {
            memcpy(expected_olds + at, expected + at, type->size);
        }
        type->predict(operation, expected + at, CASES[i].operand, CASES[i].expected);
    }
    if (flags & COMM_UNORDERED) {
        REQUIRE_OK(comm_fence());
    } else if (flags & COMM_NONBLOCKING) {
        REQUIRE_OK(comm_wait_all(handles, OPERATIONS));
    }
    if (olds) {
        EXPECT_STORED(olds, expected_olds, TABLE_BYTES);
    }
    EXPECT_STORED(targets, expected, TABLE_BYTES);
}

static void run_tables(unsigned char *targets, int locale, comm_memory_t where) {
    static size_t turn;
    for (size_t i = 0; i < WORD_TYPES * COUNT_OF(FLAG_SETS); i++) {
        const struct word_type *type = &word_types[i / COUNT_OF(FLAG_SETS)];
        const comm_flags_t flags = FLAG_SETS[i % COUNT_OF(FLAG_SETS)];
        harness_describe("atomics on %s in %s memory of locale %d by %s, with flags %#" PRIx32,
                         type->name, where == COMM_GPU ? "GPU" : "host", locale,
                         comm_route(targets, targets), flags);
        turn++;
        run_table(type, flags, turn, targets, end_pointer(end_private(DRIVER, COMM_HOST)) + KIB);
        /* The other places for the old value take turns. */
        const bool on_gpu = ends_last_memory() == COMM_GPU && (i + i / COUNT_OF(FLAG_SETS)) % 2;
        run_table(type, flags, turn + 3, targets,
                  on_gpu ? end_pointer(end_private(DRIVER, COMM_GPU)) + KIB : NULL);
    }
}

static void run_on_arena(struct end end) {
    run_tables(end_pointer(end), end.locale, end.where);
}

START_TEST(every_operation_type_and_flag_works_on_every_route) {
    drive_each_route(run_on_arena);
}
END_TEST

START_TEST(they_work_through_plain_pointers) {
    for (comm_memory_t where = COMM_HOST; where <= ends_last_memory(); where++) {
        if (comm_here() == DRIVER) {
            run_on_arena((struct end){DRIVER, BACKING_ALLOCATED, where, true});
        }
    }
}
END_TEST

/* Mapped memory is batched only where the region is large, as the arenas are. */
START_TEST(they_work_on_a_small_allocation) {
    unsigned char *const small = job_allocate(TABLE_BYTES, COMM_HOST);
    if (comm_here() == DRIVER) {
        run_tables(comm_on(small, job_next()), job_next(), COMM_HOST);
    }
    BARRIER();
    REQUIRE_OK(comm_free(small));
}
END_TEST

static void add_fractions(struct end end) {
    struct reals {
        double wide;
        float narrow[2];
    } *const far = (struct reals *)end_pointer(end);
    const comm_flags_t flag_sets[] = {0, COMM_UNORDERED};
    for (size_t i = 0; i < COUNT_OF(flag_sets); i++) {
        poke(far, &(struct reals){0.1, {0.1F, -1.5F}}, sizeof *far);
        REQUIRE_OK(comm_atomic_add(&far->wide, 0.2, NULL, flag_sets[i]));
        REQUIRE_OK(comm_atomic_sub(&far->narrow[0], 0.7F, NULL, flag_sets[i]));
        REQUIRE_OK(comm_atomic_min(&far->narrow[1], -INFINITY, NULL, flag_sets[i]));
        REQUIRE_OK(comm_fence());
        const struct reals expected = {0.1 + 0.2, {0.1F - 0.7F, -INFINITY}};
        EXPECT_STORED(far, &expected, sizeof expected);
    }
}

START_TEST(reals_keep_their_precision) {
    drive_each_route(add_fractions);
}
END_TEST

/* A batch may hold a repeated operand once, so runs of one operand alternate with varied ones. */
static void count_into_bins(struct end end) {
    enum {
        BINS = 64,
        COUNT = 20000
    };
    uint32_t *const far = (uint32_t *)end_pointer(end);
    uint32_t expected[BINS] = {0};
    uint64_t random = 0;
    poke(far, expected, sizeof expected);
    for (uint32_t i = 0; i < COUNT; i++) {
        const size_t bin = pattern_random_below(&random, BINS);
        const uint32_t operand = i / 1000 % 3 ? i / 1000 : i;
        REQUIRE_OK(comm_atomic_add(far + bin, operand, NULL, COMM_UNORDERED));
        expected[bin] += operand;
    }
    REQUIRE_OK(comm_fence());
    EXPECT_STORED(far, expected, sizeof expected);
}

START_TEST(a_batch_that_repeats_words_and_operands_loses_nothing) {
    drive_each_route(count_into_bins);
}
END_TEST

void suite_atomics(void) {
    harness_run_together(every_operation_type_and_flag_works_on_every_route);
    harness_run_together(they_work_through_plain_pointers);
    harness_run_together(they_work_on_a_small_allocation);
    harness_run_together(reals_keep_their_precision);
    harness_run_together(a_batch_that_repeats_words_and_operands_loses_nothing);
}
