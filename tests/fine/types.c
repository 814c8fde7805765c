#include "types.h"

#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define INTEGER_CALLS                                                                              \
    case COMM_ATOMIC_AND:                                                                          \
        return comm_atomic_and(target, value, old, flags);                                         \
    case COMM_ATOMIC_OR:                                                                           \
        return comm_atomic_or(target, value, old, flags);                                          \
    case COMM_ATOMIC_XOR:                                                                          \
        return comm_atomic_xor(target, value, old, flags);
#define REAL_CALLS

#define INTEGER_RESULT                                                                             \
    (operation == COMM_ATOMIC_AND  ? word & value                                                  \
     : operation == COMM_ATOMIC_OR ? word | value                                                  \
                                   : word ^ value)
#define REAL_RESULT word

/* Sums are made in the type S, in which they wrap round where the library's do. */
#define DEFINE_TYPE(T, S, KIND)                                                                    \
    static void set_##T(void *word, int64_t number) {                                              \
        memcpy(word, &(T){(T)number}, sizeof(T));                                                  \
    }                                                                                              \
                                                                                                   \
    static comm_status_t atomic_of_##T(comm_atomic_t operation, void *word, int64_t operand,       \
                                       int64_t expected, void *result, comm_flags_t flags) {       \
        T *const target = word;                                                                    \
        T *const old = result;                                                                     \
        const T value = (T)operand;                                                                \
        switch (operation) {                                                                       \
        case COMM_ATOMIC_LOAD:                                                                     \
            return comm_atomic_load(target, old, flags);                                           \
        case COMM_ATOMIC_STORE:                                                                    \
            return comm_atomic_store(target, value, flags);                                        \
        case COMM_ATOMIC_EXCHANGE:                                                                 \
            return comm_atomic_exchange(target, value, old, flags);                                \
        case COMM_ATOMIC_COMPARE_EXCHANGE:                                                         \
            return comm_atomic_compare_exchange(target, (T)expected, value, old, flags);           \
        case COMM_ATOMIC_ADD:                                                                      \
            return comm_atomic_add(target, value, old, flags);                                     \
        case COMM_ATOMIC_SUB:                                                                      \
            return comm_atomic_sub(target, value, old, flags);                                     \
        case COMM_ATOMIC_MIN:                                                                      \
            return comm_atomic_min(target, value, old, flags);                                     \
        case COMM_ATOMIC_MAX:                                                                      \
            return comm_atomic_max(target, value, old, flags);                                     \
            KIND##_CALLS                                                                           \
        }                                                                                          \
        return COMM_ERR_UNSUPPORTED;                                                               \
    }                                                                                              \
                                                                                                   \
    static T result_of_##T(comm_atomic_t operation, T word, T value, T expected) {                 \
        switch (operation) {                                                                       \
        case COMM_ATOMIC_LOAD:                                                                     \
            return word;                                                                           \
        case COMM_ATOMIC_STORE:                                                                    \
        case COMM_ATOMIC_EXCHANGE:                                                                 \
            return value;                                                                          \
        case COMM_ATOMIC_COMPARE_EXCHANGE:                                                         \
            return word == expected ? value : word;                                                \
        case COMM_ATOMIC_ADD:                                                                      \
            return (T)((S)word + (S)value);                                                        \
        case COMM_ATOMIC_SUB:                                                                      \
            return (T)((S)word - (S)value);                                                        \
        case COMM_ATOMIC_MIN:                                                                      \
            return value < word ? value : word;                                                    \
        case COMM_ATOMIC_MAX:                                                                      \
            return value > word ? value : word;                                                    \
        default:                                                                                   \
            return KIND##_RESULT;                                                                  \
        }                                                                                          \
    }                                                                                              \
                                                                                                   \
    static void predict_##T(comm_atomic_t operation, void *word, int64_t operand,                  \
                            int64_t expected) {                                                    \
        T value;                                                                                   \
        memcpy(&value, word, sizeof value);                                                        \
        value = result_of_##T(operation, value, (T)operand, (T)expected);                          \
        memcpy(word, &value, sizeof value);                                                        \
    }                                                                                              \
                                                                                                   \
    static comm_status_t wait_for_##T(const void *word, comm_compare_t compare, int64_t number) {  \
        return comm_wait_until((const T *)word, compare, (T)number);                               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_TYPE(int32_t, uint32_t, INTEGER)
DEFINE_TYPE(uint32_t, uint32_t, INTEGER)
DEFINE_TYPE(int64_t, uint64_t, INTEGER)
DEFINE_TYPE(uint64_t, uint64_t, INTEGER)
DEFINE_TYPE(float, float, REAL)
DEFINE_TYPE(double, double, REAL)

#define ENTRY(T, integer, has_sign)                                                                \
    { #T, sizeof(T), integer, has_sign, set_##T, atomic_of_##T, predict_##T, wait_for_##T }

const struct word_type word_types[WORD_TYPES] = {
    ENTRY(int32_t, true, true),   ENTRY(uint32_t, true, false), ENTRY(int64_t, true, true),
    ENTRY(uint64_t, true, false), ENTRY(float, false, true),    ENTRY(double, false, true)};
