/* The waits and tests of every type. */
#include "shmem/motion.h"
#include "shmem/watch.h"

#include <shmem.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */

#define WATCH(T, array, length, ...)                                                               \
    &(struct watch) {                                                                              \
        .words = array, .count = length, .size = sizeof(T), .is_signed = (T)-1 < (T)1, __VA_ARGS__ \
    }
#define ONE(T, word, comparison) WATCH(T, word, 1, .compare = comparison, .values = &cmp_value)
#define MANY(T, ...) WATCH(T, ivars, nelems, .excluded = status, .compare = cmp, __VA_ARGS__)

#define ANY_AND_SOME(T, name, form, action, operand, ...)                                          \
    size_t shmem##name##_any##form(volatile T *ivars, size_t nelems, const int *status, int cmp,   \
                                   operand) {                                                      \
        return action(MANY(T, .quorum = ANY, __VA_ARGS__), __func__);                              \
    }                                                                                              \
    size_t shmem##name##_some##form(volatile T *ivars, size_t nelems, size_t *indices,             \
                                    const int *status, int cmp, operand) {                         \
        return action(MANY(T, .quorum = SOME, .indices = indices, __VA_ARGS__), __func__);         \
    }

#define ON_ARRAYS(T, name, form, operand, ...)                                                     \
    void shmem##name##_wait_until_all##form(volatile T *ivars, size_t nelems, const int *status,   \
                                            int cmp, operand) {                                    \
        cm_shmem_await(MANY(T, __VA_ARGS__), __func__);                                            \
    }                                                                                              \
    int shmem##name##_test_all##form(volatile T *ivars, size_t nelems, const int *status, int cmp, \
                                     operand) {                                                    \
        return cm_shmem_test(MANY(T, __VA_ARGS__), __func__) == nelems;                            \
    }                                                                                              \
    ANY_AND_SOME(T, name##_wait_until, form, cm_shmem_await, operand, __VA_ARGS__)                 \
    ANY_AND_SOME(T, name##_test, form, cm_shmem_test, operand, __VA_ARGS__)

#define WAITS(T, name, unused)                                                                     \
    void shmem##name##_wait_until(volatile T *ivar, int cmp, T cmp_value) {                        \
        cm_shmem_await(ONE(T, ivar, cmp), __func__);                                               \
    }                                                                                              \
    void shmem##name##_wait(volatile T *ivar, T cmp_value) {                                       \
        cm_shmem_await(ONE(T, ivar, SHMEM_CMP_NE), __func__);                                      \
    }                                                                                              \
    int shmem##name##_test(volatile T *ivar, int cmp, T cmp_value) {                               \
        return cm_shmem_test(ONE(T, ivar, cmp), __func__) == 1;                                    \
    }                                                                                              \
    ON_ARRAYS(T, name, , T cmp_value, .values = &cmp_value)                                        \
    ON_ARRAYS(T, name, _vector, const T *cmp_values, .values = cmp_values, .has_vector = true)

/* NOLINTEND(bugprone-macro-parentheses) */

SHMEM_DETAIL_WAITING(WAITS, ~)

/* The parentheses keep the generic macro out. */
void(shmem_wait_until)(volatile long *ivar, int cmp, long cmp_value) {
    cm_shmem_await(ONE(long, ivar, cmp), __func__);
}

void shmem_wait(volatile long *ivar, long cmp_value) {
    cm_shmem_await(ONE(long, ivar, SHMEM_CMP_NE), __func__);
}

uint64_t shmem_signal_wait_until(volatile uint64_t *sig_addr, int cmp, uint64_t cmp_value) {
    struct watch *const watch = ONE(uint64_t, sig_addr, cmp);
    cm_shmem_await(watch, __func__);
    return watch->seen;
}

/* Programs wait by calling this in a loop. */
uint64_t shmem_signal_fetch(const uint64_t *sig_addr) {
    motion_twin(sig_addr, cm_shmem.my_pe, __func__);
    shmem_require_ok(communication_poll(__func__, 0), __func__);
    return __atomic_load_n(sig_addr, __ATOMIC_ACQUIRE);
}
