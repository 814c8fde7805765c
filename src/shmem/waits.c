/* The waits and tests of every type. */
#include "shmem/motion.h"
#include "shmem/watch.h"

#include <shmem.h>

/* These cover a neighbour's answer, which the general wait would take a tenth longer to return. */
#define QUICK_LOOKS 512

/* A thread with nothing to send may first look at a word by itself. */
static inline int quick_looks(const volatile void *word, int compare) {
    const struct shortcut *const shortcut = shortcut_for(word, cm_shmem.my_pe);
    return shortcut != NULL && COMM_DETAIL_RELAXED(shortcut->has_neighbour) &&
                   !communication_thread_v1.unsettled && compare >= SHMEM_CMP_EQ &&
                   compare <= SHMEM_CMP_GE
               ? QUICK_LOOKS
               : 0;
}

/* With no branch on the comparison. `order` is 0 for less, 1 for equal and 2 for greater. */
static inline bool accepts(int compare, int order) {
    static const uint8_t orders[] = {[SHMEM_CMP_LT] = 1, [SHMEM_CMP_EQ] = 2, [SHMEM_CMP_LE] = 3,
                                     [SHMEM_CMP_GT] = 4, [SHMEM_CMP_NE] = 5, [SHMEM_CMP_GE] = 6};
    return (orders[compare] >> order & 1) != 0;
}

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
    static inline T await##name(volatile T *ivar, int cmp, T cmp_value, const char *call) {        \
        for (int left = quick_looks(ivar, cmp); left > 0; left--) {                                \
            const T seen = __atomic_load_n(ivar, __ATOMIC_ACQUIRE);                                \
            if (accepts(cmp, (seen >= cmp_value) + (seen > cmp_value))) {                          \
                return seen;                                                                       \
            }                                                                                      \
        }                                                                                          \
        struct watch *const watch = ONE(T, ivar, cmp);                                             \
        cm_shmem_await(watch, call);                                                               \
        return (T)watch->seen;                                                                     \
    }                                                                                              \
    void shmem##name##_wait_until(volatile T *ivar, int cmp, T cmp_value) {                        \
        await##name(ivar, cmp, cmp_value, __func__);                                               \
    }                                                                                              \
    void shmem##name##_wait(volatile T *ivar, T cmp_value) {                                       \
        await##name(ivar, SHMEM_CMP_NE, cmp_value, __func__);                                      \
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
    await_long(ivar, cmp, cmp_value, __func__);
}

void shmem_wait(volatile long *ivar, long cmp_value) {
    await_long(ivar, SHMEM_CMP_NE, cmp_value, __func__);
}

uint64_t shmem_signal_wait_until(volatile uint64_t *sig_addr, int cmp, uint64_t cmp_value) {
    return await_uint64(sig_addr, cmp, cmp_value, __func__);
}

/* Programs wait by calling this in a loop. */
uint64_t shmem_signal_fetch(const uint64_t *sig_addr) {
    motion_twin(sig_addr, cm_shmem.my_pe, __func__);
    shmem_require_ok(communication_poll(__func__, 0), __func__);
    return __atomic_load_n(sig_addr, __ATOMIC_ACQUIRE);
}
