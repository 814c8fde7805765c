/* Waiting for variables, and testing them. Not for direct use. */
#ifndef COMMUNICATION_ROCSHMEM_DETAIL_WAITS_HPP
#define COMMUNICATION_ROCSHMEM_DETAIL_WAITS_HPP

#include "atomics.hpp"

namespace rocshmem {
namespace detail {

/* The library waits for words, so a shorter variable is watched through the one around it. */
template <class T, bool = (sizeof(T) < 4)>
struct variable {
    ROCSHMEM_DETAIL_BOTH static const T *word_around(const T *ivar) {
        return ivar;
    }
    ROCSHMEM_DETAIL_BOTH static T part_of(T word, const T * /*ivar*/) {
        return word;
    }
};

template <class T>
struct variable<T, true> {
    ROCSHMEM_DETAIL_BOTH static const uint32_t *word_around(const T *ivar) {
        return reinterpret_cast<const uint32_t *>(reinterpret_cast<uintptr_t>(ivar) / 4 * 4);
    }
    ROCSHMEM_DETAIL_BOTH static T part_of(uint32_t word, const T *ivar) {
        return static_cast<T>(word >> reinterpret_cast<uintptr_t>(ivar) % 4 * 8);
    }
};

template <class T, class Word>
ROCSHMEM_DETAIL_BOTH bool holds(const T *ivar, Word word, int cmp, T val, const char *call) {
    if (cmp < COMM_EQ || cmp > COMM_GE) {
        /* Its refusal has the words for this. */
        require(comm_wait_until(variable<T>::word_around(ivar), cmp, word), call);
    }
    const T seen = variable<T>::part_of(word, ivar);
    return cmp == COMM_EQ   ? seen == val
           : cmp == COMM_NE ? seen != val
           : cmp == COMM_LT ? seen < val
           : cmp == COMM_LE ? seen <= val
           : cmp == COMM_GT ? seen > val
                            : seen >= val;
}

/* It also sends what is buffered, since the answer may depend on that. */
template <class T>
ROCSHMEM_DETAIL_SHARED bool test(const T *ivar, int cmp, T val, const char *call) {
    require(COMM_DETAIL_EITHER(comm_test(COMM_OK), comm_poll()), call);
    return holds(ivar, load(variable<T>::word_around(ivar), 0, call), cmp, val, call);
}

template <class T>
ROCSHMEM_DETAIL_SHARED typename std::enable_if<sizeof(T) >= 4>::type
wait_until(const T *ivar, int cmp, T val, const char *call) {
    require(comm_wait_until(ivar, cmp, val), call);
}

template <class T>
ROCSHMEM_DETAIL_SHARED typename std::enable_if<(sizeof(T) < 4)>::type
wait_until(const T *ivar, int cmp, T val, const char *call) {
    const uint32_t *const word = variable<T>::word_around(ivar);
    for (uint32_t seen = 0; !holds(ivar, seen = load(word, 0, call), cmp, val, call);) {
        require(comm_wait_until(word, COMM_NE, seen), call);
    }
}

/* Variables and what they are compared with: one value if `step` is 0, else a value for each. */
template <class T>
struct watch {
    const T *ivars;
    size_t nelems;
    const int *status;
    int cmp;
    const T *vals;
    size_t step;

    ROCSHMEM_DETAIL_BOTH bool includes(size_t i) const {
        return status == nullptr || status[i] == 0;
    }

    ROCSHMEM_DETAIL_BOTH void all(const char *call) const {
        for (size_t i = 0; i < nelems; i++) {
            if (includes(i)) {
                wait_until(ivars + i, cmp, vals[i * step], call);
            }
        }
    }

    /* Stores up to `most` indices. It returns 0 only if every variable is left out. */
    ROCSHMEM_DETAIL_BOTH size_t some(size_t *indices, size_t most, const char *call) const {
        size_t found = 0;
        for (bool waits = true; waits && found == 0;) {
            waits = false;
            for (size_t i = 0; i < nelems && found < most; i++) {
                waits |= includes(i);
                if (includes(i) && test(ivars + i, cmp, vals[i * step], call)) {
                    indices[found++] = i;
                }
            }
        }
        return found;
    }

    ROCSHMEM_DETAIL_BOTH size_t any(const char *call) const {
        size_t index = SIZE_MAX;
        some(&index, 1, call);
        return index;
    }
};

} // namespace detail

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define ROCSHMEM_DETAIL_WATCHES(name, T, suffix, parameter, vals, step)                            \
    ROCSHMEM_DETAIL_BOTH void name##_all##suffix(T *ivars, size_t nelems, const int *status,       \
                                                 int cmp, parameter) {                             \
        detail::watch<T>{ivars, nelems, status, cmp, vals, step}.all(__func__);                    \
    }                                                                                              \
    ROCSHMEM_DETAIL_BOTH size_t name##_any##suffix(T *ivars, size_t nelems, const int *status,     \
                                                   int cmp, parameter) {                           \
        return detail::watch<T>{ivars, nelems, status, cmp, vals, step}.any(__func__);             \
    }                                                                                              \
    ROCSHMEM_DETAIL_BOTH size_t name##_some##suffix(T *ivars, size_t nelems, size_t *indices,      \
                                                    const int *status, int cmp, parameter) {       \
        return detail::watch<T>{ivars, nelems, status, cmp, vals, step}.some(indices, nelems,      \
                                                                             __func__);            \
    }

#define ROCSHMEM_DETAIL_WAITS(name, T)                                                             \
    ROCSHMEM_DETAIL_BOTH void rocshmem_##name##_wait_until(T *ivars, int cmp, T val) {             \
        detail::wait_until(ivars, cmp, val, __func__);                                             \
    }                                                                                              \
    ROCSHMEM_DETAIL_BOTH int rocshmem_##name##_test(T *ivars, int cmp, T val) {                    \
        return detail::test(ivars, cmp, val, __func__) ? 1 : 0;                                    \
    }                                                                                              \
    ROCSHMEM_DETAIL_WATCHES(rocshmem_##name##_wait_until, T, , T val, &val, 0)                     \
    ROCSHMEM_DETAIL_WATCHES(rocshmem_##name##_wait_until, T, _vector, const T *vals, vals, 1)
/* NOLINTEND(bugprone-macro-parentheses) */

ROCSHMEM_DETAIL_TYPES(ROCSHMEM_DETAIL_WAITS)
ROCSHMEM_DETAIL_WAITS(uint64, uint64_t)

} // namespace rocshmem

#endif
