/* Waits and tests, on variables of every size that the previous PE changes. */
#include "suite.h"

namespace {

constexpr size_t COUNT = 5;

#define EXPECT(condition)                                                                          \
    if (step++, !(condition)) {                                                                    \
        return step;                                                                               \
    }

/* Of five zeros, the second becomes 7 and the fourth 9. Returns the first wrong step, or 0. */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define WAITS(name, T)                                                                             \
    struct name##_waits {                                                                          \
        using type = T;                                                                            \
        ANYWHERE static int run(T *ivars) {                                                        \
            const int only_set[COUNT] = {1, 0, 1, 0, 1};                                           \
            const int none[COUNT] = {1, 1, 1, 1, 1};                                               \
            const T vals[COUNT] = {1, 7, 1, 9, 0};                                                 \
            size_t found[COUNT] = {};                                                              \
            int step = 0;                                                                          \
            rocshmem_##name##_p(ivars + 1, 7, next_pe());                                          \
            rocshmem_##name##_wait_until(ivars + 1, ROCSHMEM_CMP_GT, 6);                           \
            EXPECT(rocshmem_##name##_test(ivars + 1, ROCSHMEM_CMP_EQ, 7) == 1)                     \
            rocshmem_##name##_p(ivars + 3, 9, next_pe());                                          \
            EXPECT(rocshmem_##name##_wait_until_any(ivars, COUNT, nullptr, ROCSHMEM_CMP_GE, 8) ==  \
                   3)                                                                              \
            rocshmem_##name##_wait_until_all(ivars, COUNT, only_set, ROCSHMEM_CMP_NE, 0);          \
            rocshmem_##name##_wait_until_all_vector(ivars, COUNT, only_set, ROCSHMEM_CMP_EQ,       \
                                                    vals);                                         \
            for (int cmp = ROCSHMEM_CMP_EQ; cmp <= ROCSHMEM_CMP_GE; cmp++) {                       \
                const bool below =                                                                 \
                    cmp == ROCSHMEM_CMP_NE || cmp == ROCSHMEM_CMP_LT || cmp == ROCSHMEM_CMP_LE;    \
                EXPECT((rocshmem_##name##_test(ivars + 1, cmp, 8) != 0) == below)                  \
            }                                                                                      \
            EXPECT(rocshmem_##name##_wait_until_some(ivars, COUNT, found, nullptr,                 \
                                                     ROCSHMEM_CMP_GT, 0) == 2)                     \
            EXPECT(found[0] == 1 && found[1] == 3)                                                 \
            EXPECT(rocshmem_##name##_wait_until_some_vector(ivars, COUNT, found, nullptr,          \
                                                            ROCSHMEM_CMP_EQ, vals) == 3)           \
            EXPECT(found[2] == 4)                                                                  \
            EXPECT(rocshmem_##name##_wait_until_any_vector(ivars, COUNT, none, ROCSHMEM_CMP_EQ,    \
                                                           vals) == SIZE_MAX)                      \
            return 0;                                                                              \
        }                                                                                          \
    };
/* NOLINTEND(bugprone-macro-parentheses) */
EVERY_TYPE(WAITS)

template <class Waits>
__global__ void run_waits(verdict *outcome, typename Waits::type *ivars) {
    KERNEL_EXPECT(Waits::run(ivars), 0, 0);
}

template <class Waits>
void check_waits(const char *name) {
    using T = typename Waits::type;
    harness_describe("%s", name);
    const symmetric<T> in_kernel{std::vector<T>(COUNT)};
    const symmetric<T> on_host{std::vector<T>(COUNT)};
    RUN(run_waits<Waits>, 1, 1, in_kernel.get());
    ck_assert_int_eq(Waits::run(on_host.get()), 0);
}

START_TEST(every_wait_ends_when_it_should) {
#define CHECK_WAITS(name, T) check_waits<name##_waits>(#name);
    EVERY_TYPE(CHECK_WAITS)
}
END_TEST

START_TEST(a_short_variable_keeps_its_sign) {
    const symmetric<signed char> ivars({1, -2, 3});
    ck_assert_int_eq(rocshmem_schar_test(ivars.get() + 1, ROCSHMEM_CMP_LT, 0), 1);
    ck_assert_int_eq(rocshmem_schar_test(ivars.get() + 2, ROCSHMEM_CMP_LT, 0), 0);
}
END_TEST

} // namespace

void rocshmem_waits() {
    harness_run_together(every_wait_ends_when_it_should);
    harness_run_together(a_short_variable_keeps_its_sign);
}
