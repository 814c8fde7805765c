/* The type-generic calls in C: what must compile without a warning, and what it then does. */
#define COMM_SHORT_NAMES
#include <communication.h>

#include "../support/job.h"

#include <stdlib.h>

#define HAS_TYPE(expression, type) __builtin_types_compatible_p(__typeof__(expression), type)

START_TEST(qualifiers_and_spellings_do_not_matter) {
    const int64_t constant = -5;
    volatile long long changing = 0;
    _Atomic int64_t atomic = 0;
    long long last = 0;
    ck_assert_int_eq(comm_copy(&changing, &constant, 1, 0), COMM_OK);
    ck_assert_int_eq(comm_copy(&atomic, &changing, 1, 0), COMM_OK);
    ck_assert_int_eq(copy(&last, &atomic, 1, 0), COMM_OK);
    ck_assert_int_eq(last, -5);

    _Atomic double real = 1.5;
    double plain = 0;
    ck_assert_int_eq(comm_copy(&plain, &real, 1, 0), COMM_OK);
    ck_assert_double_eq(plain, 1.5);
}
END_TEST

START_TEST(arrays_stand_for_pointers) {
    const short rows[2][3] = {{1, 2, 3}, {4, 5, 6}};
    short copied[2][3] = {{0}};
    ck_assert_int_eq(comm_copy(copied, rows, 1, 0), COMM_OK);
    ck_assert_int_eq(copied[0][2], 3);
    ck_assert_int_eq(copied[1][0], 0);

    char text[4] = "";
    ck_assert_int_eq(comm_copy(text, "abc", sizeof text, 0), COMM_OK);
    ck_assert_str_eq(text, "abc");
}
END_TEST

START_TEST(address_calls_keep_the_pointers_type) {
    double *memory = job_allocate(sizeof *memory, COMM_HOST);
    const double *constant = memory;
    void *untyped = memory;
    float array[2];
    _Static_assert(HAS_TYPE(comm_on(memory, 0), double *), "comm_on");
    _Static_assert(HAS_TYPE(comm_on(array, 0), float *), "comm_on of an array");
    _Static_assert(HAS_TYPE(comm_global(constant), const double *), "comm_global");
    _Static_assert(HAS_TYPE(comm_local(untyped), void *), "comm_local");
    ck_assert_ptr_eq(comm_on(untyped, 0), comm_global(constant));
    ck_assert_ptr_eq(comm_local(comm_global(untyped)), memory);
    ck_assert_int_eq(comm_copy_bytes(untyped, &(const double){2.5}, sizeof *memory, 0), COMM_OK);
    ck_assert_double_eq(*memory, 2.5);
}
END_TEST

static int evaluations;

static int *counted_pointer(int *pointer) {
    evaluations++;
    return pointer;
}

static unsigned counted(unsigned number) {
    evaluations++;
    return number;
}

#define EXPECT_EVALUATIONS(call, count)                                                            \
    do {                                                                                           \
        evaluations = 0;                                                                           \
        (void)(call);                                                                              \
        ck_assert_int_eq(evaluations, count);                                                      \
    } while (0)

START_TEST(arguments_are_evaluated_once) {
    int *p = job_allocate(sizeof *p, COMM_HOST);
    EXPECT_EVALUATIONS(comm_copy(counted_pointer(p), counted_pointer(p), counted(1), counted(0)),
                       4);
    EXPECT_EVALUATIONS(copy(counted_pointer(p), counted_pointer(p), counted(1), counted(0)), 4);
    EXPECT_EVALUATIONS(comm_copy_bytes(counted_pointer(p), p, counted(1), counted(0)), 3);
    EXPECT_EVALUATIONS(comm_on(counted_pointer(p), (int)counted(0)), 2);
    EXPECT_EVALUATIONS(comm_global(counted_pointer(p)), 1);
    EXPECT_EVALUATIONS(comm_local(counted_pointer(p)), 1);
    EXPECT_EVALUATIONS(comm_locale_of(counted_pointer(p)), 1);
    EXPECT_EVALUATIONS(comm_route(counted_pointer(p), counted_pointer(p)), 2);
    EXPECT_EVALUATIONS(comm_wait(counted(0)), 1);
}
END_TEST

START_TEST(atomics_take_any_spelling_and_convert_their_values) {
    _Atomic int64_t atomic = 1;
    volatile long long old = 0;
    REQUIRE_OK(comm_atomic_add(&atomic, -3, &old, 0));
    REQUIRE_OK(comm_atomic_max(&atomic, (short)-5, NULL, COMM_RELAXED));
    ck_assert_int_eq(old, 1);
    REQUIRE_OK(comm_atomic_load((const _Atomic int64_t *)&atomic, &old, 0));
    ck_assert_int_eq(old, -2);

    double reals[2] = {0};
    REQUIRE_OK(comm_atomic_store(reals, 3, 0));
    REQUIRE_OK(comm_atomic_compare_exchange(reals, 3, 0.5F, reals + 1, 0));
    REQUIRE_OK(comm_wait_until(reals, COMM_LT, 1));
    ck_assert_double_eq(reals[0], 0.5);
    ck_assert_double_eq(reals[1], 3);
}
END_TEST

START_TEST(signalled_and_aggregated_copies_count_elements) {
    const short from[3] = {1, 2, 3};
    volatile short to[3] = {0};
    _Atomic unsigned long long signal = 0;
    REQUIRE_OK(comm_copy_signal(to, from, 1, &signal, 4, COMM_SIGNAL_ADD, 0));
    comm_aggregator_t *aggregator = NULL;
    REQUIRE_OK(comm_aggregator_create(0, &aggregator));
    REQUIRE_OK(comm_aggregator_copy(aggregator, to + 1, from + 1, 1));
    REQUIRE_OK(comm_aggregator_destroy(aggregator));
    ck_assert(to[0] == 1 && to[1] == 2 && to[2] == 0);
    ck_assert_uint_eq(signal, 4);
}
END_TEST

START_TEST(shapes_take_compound_literals) {
    const int matrix[2][3] = {{1, 2, 3}, {4, 5, 6}};
    int out[2][2] = {{0}};
    const int *const from = &matrix[0][0];
    int *const to = &out[0][0];
    const int8_t columns[] = {2, 0};
    REQUIRE_OK(comm_copy_strided(to, from, (ptrdiff_t[]){1, 2}, (ptrdiff_t[]){3, 1},
                                 (size_t[]){2, 2}, 2, 0));
    ck_assert(out[0][1] == 4 && out[1][0] == 2);
    REQUIRE_OK(comm_copy_gather(to, from, (size_t[]){2, 3}, 2, 1, columns, 2, 0));
    ck_assert(out[0][0] == 3 && out[1][1] == 4);
    REQUIRE_OK(
        comm_copy_scatter(to, from, (size_t[]){1, 1, 1, 1, 1, 1, 1, 4}, 8, 7, columns, 2, 0));
    ck_assert(out[1][0] == 1 && out[0][0] == 2);
}
END_TEST

START_TEST(fine_grained_calls_evaluate_their_arguments_once) {
    int words[3] = {0};
    int *const p = words;
    uint64_t signal = 0;
    const size_t one = 1;
    const ptrdiff_t stride = 1;
    EXPECT_EVALUATIONS(
        comm_atomic_add(counted_pointer(p), (int)counted(0), counted_pointer(p + 1), counted(0)),
        4);
    EXPECT_EVALUATIONS(comm_atomic_compare_exchange(counted_pointer(p), (int)counted(0),
                                                    (int)counted(0), counted_pointer(p + 1), 0),
                       4);
    EXPECT_EVALUATIONS(comm_atomic_load(counted_pointer(p), counted_pointer(p + 1), counted(0)), 3);
    EXPECT_EVALUATIONS(comm_atomic_store(counted_pointer(p), (int)counted(0), counted(0)), 3);
    EXPECT_EVALUATIONS(comm_wait_until(counted_pointer(p), (int)counted(COMM_EQ), (int)counted(0)),
                       3);
    EXPECT_EVALUATIONS(comm_copy_signal(counted_pointer(p), counted_pointer(p + 1), counted(1),
                                        &signal + counted(0), counted(1),
                                        (int)counted(COMM_SIGNAL_SET), counted(0)),
                       7);
    EXPECT_EVALUATIONS(comm_prefetch(counted_pointer(p), counted(1)), 2);
    EXPECT_EVALUATIONS(comm_copy_strided(counted_pointer(p), counted_pointer(p + 1), &stride,
                                         &stride, &one, 1, counted(0)),
                       3);
    EXPECT_EVALUATIONS(comm_copy_gather(counted_pointer(p), counted_pointer(p + 1), &one, 1, 0,
                                        counted_pointer(p + 2), counted(1), counted(0)),
                       5);
    comm_aggregator_t *aggregator = NULL;
    REQUIRE_OK(comm_aggregator_create(0, &aggregator));
    EXPECT_EVALUATIONS(
        comm_aggregator_copy(aggregator, counted_pointer(p), counted_pointer(p + 1), counted(1)),
        3);
    REQUIRE_OK(comm_aggregator_destroy(aggregator));
}
END_TEST

int main(void) {
    job_start(1);
    harness_run_together(qualifiers_and_spellings_do_not_matter);
    harness_run_together(arrays_stand_for_pointers);
    harness_run_together(address_calls_keep_the_pointers_type);
    harness_run_together(arguments_are_evaluated_once);
    harness_run_together(atomics_take_any_spelling_and_convert_their_values);
    harness_run_together(signalled_and_aggregated_copies_count_elements);
    harness_run_together(shapes_take_compound_literals);
    harness_run_together(fine_grained_calls_evaluate_their_arguments_once);
    return comm_finalize() == COMM_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
