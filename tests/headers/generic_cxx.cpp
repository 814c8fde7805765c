// The type-generic calls in C++: what must compile without a warning, and what it then does.
#define COMM_SHORT_NAMES
#include <communication.h>

#include <check.h>

extern "C" {
#include "../support/job.h"
}

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <type_traits>

START_TEST(qualifiers_and_spellings_do_not_matter) {
    const std::int64_t constant = -5;
    volatile long long changing = 0;
    std::atomic<std::int64_t> atomic{0};
    long long last = 0;
    ck_assert_int_eq(comm_copy(&changing, &constant, 1, 0), COMM_OK);
    ck_assert_int_eq(communication::copy(&atomic, &changing, 1, 0), COMM_OK);
    ck_assert_int_eq(copy(&last, &atomic, 1, 0), COMM_OK);
    ck_assert_int_eq(last, -5);
}
END_TEST

START_TEST(template_arguments_and_arrays_pass_through) {
    const std::array<int, 2> pairs[2] = {{{1, 2}}, {{3, 4}}};
    std::array<int, 2> copied[2] = {};
    const comm_status_t status = comm_copy(static_cast<std::array<int, 2> *>(copied), pairs, 1, 0);
    ck_assert_int_eq(status, COMM_OK);
    ck_assert_int_eq(copied[0][1], 2);
    ck_assert_int_eq(copied[1][0], 0);
}
END_TEST

START_TEST(the_short_name_leaves_std_copy_alone) {
    const int from[2] = {1, 2};
    int to[2] = {};
    std::copy(from, from + 2, to);
    ck_assert_int_eq(to[1], 2);
}
END_TEST

START_TEST(address_calls_keep_the_pointers_type) {
    void *untyped = job_allocate(sizeof(double), COMM_HOST);
    auto *memory = static_cast<double *>(untyped);
    const double *constant = memory;
    static_assert(std::is_same_v<decltype(comm_on(memory, 0)), double *>);
    static_assert(std::is_same_v<decltype(comm_global(constant)), const double *>);
    static_assert(std::is_same_v<decltype(comm_local(untyped)), void *>);
    ck_assert_ptr_eq(comm_on(untyped, 0), comm_global(constant));
    ck_assert_ptr_eq(comm_local(comm_global(untyped)), memory);
}
END_TEST

START_TEST(arguments_are_evaluated_once) {
    auto *p = static_cast<int *>(job_allocate(sizeof(int), COMM_HOST));
    int evaluations = 0;
    const auto counted = [&evaluations](auto value) {
        evaluations++;
        return value;
    };
    const comm_status_t status = comm_copy(comm_on(counted(p), counted(0)),
                                           comm_local(comm_global(counted(p))), counted(1U), 0);
    ck_assert_int_eq(status, COMM_OK);
    ck_assert_int_eq(evaluations, 4);
}
END_TEST

START_TEST(atomics_take_any_spelling_and_convert_their_values) {
    std::atomic<std::int64_t> atomic{1};
    volatile long long old = 0;
    REQUIRE_OK(comm_atomic_add(&atomic, -3, &old, 0));
    REQUIRE_OK(comm_atomic_max(&atomic, -5, nullptr, COMM_RELAXED));
    REQUIRE_OK(comm_atomic_xor(&atomic, 1, NULL, 0));
    ck_assert_int_eq(old, 1);
    const auto &constant = atomic;
    REQUIRE_OK(comm_atomic_load(&constant, &old, 0));
    ck_assert_int_eq(old, -1);

    double reals[2] = {};
    REQUIRE_OK(comm_atomic_store(reals, 3, 0));
    REQUIRE_OK(comm_atomic_compare_exchange(reals, 3, 0.5F, reals + 1, 0));
    REQUIRE_OK(comm_wait_until(reals, COMM_LT, 1));
    ck_assert_double_eq(reals[0], 0.5);
    ck_assert_double_eq(reals[1], 3);
}
END_TEST

START_TEST(every_form_of_copy_counts_elements) {
    const short from[2] = {1, 2};
    std::array<short, 6> to{};
    std::atomic<std::uint64_t> signal{0};
    const std::size_t two = 2;
    const std::ptrdiff_t back = -1;
    const std::ptrdiff_t forth = 1;
    const std::uint8_t index = 1;
    comm_aggregator_t *aggregator = nullptr;
    REQUIRE_OK(comm_aggregator_create(0, &aggregator));
    REQUIRE_OK(comm_aggregator_copy(aggregator, to.data(), from, 1));
    REQUIRE_OK(comm_aggregator_destroy(aggregator));
    REQUIRE_OK(comm_prefetch(from, 2));
    REQUIRE_OK(comm_copy_signal(&to[1], from + 1, 1, &signal, 4, COMM_SIGNAL_ADD, 0));
    REQUIRE_OK(comm_copy_strided(&to[3], from, &back, &forth, &two, 1, 0));
    REQUIRE_OK(comm_copy_gather(&to[4], from, &two, 1, 0, &index, 1, 0));
    REQUIRE_OK(comm_copy_scatter(&to[4], from, &two, 1, 0, &index, 1, 0));
    const std::array<short, 6> expected{1, 2, 2, 1, 2, 1};
    ck_assert(to == expected);
    ck_assert_uint_eq(signal.load(), 4);
}
END_TEST

int main() {
    job_start(1);
    harness_run_together(qualifiers_and_spellings_do_not_matter);
    harness_run_together(template_arguments_and_arrays_pass_through);
    harness_run_together(the_short_name_leaves_std_copy_alone);
    harness_run_together(address_calls_keep_the_pointers_type);
    harness_run_together(arguments_are_evaluated_once);
    harness_run_together(atomics_take_any_spelling_and_convert_their_values);
    harness_run_together(every_form_of_copy_counts_elements);
    return comm_finalize() == COMM_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
