/* The six types of word, behind one interface, so that tests can loop over them. Each call goes
 * through the public macro for its type. Words are passed by address. */
#ifndef TESTS_FINE_TYPES_H
#define TESTS_FINE_TYPES_H

#include <communication.h>

#include <stdbool.h>

struct word_type {
    const char *name;
    size_t size;
    bool integer;
    bool has_sign;
    /* Converts as C does, so a negative number is a large one of an unsigned type. */
    void (*set)(void *word, int64_t number);
    /* `expected` is for a compare-exchange. */
    comm_status_t (*atomic)(comm_atomic_t operation, void *target, int64_t operand,
                            int64_t expected, void *old, comm_flags_t flags);
    /* The same operation in plain C. */
    void (*predict)(comm_atomic_t operation, void *word, int64_t operand, int64_t expected);
    comm_status_t (*wait_until)(const void *word, comm_compare_t compare, int64_t number);
};

enum {
    WORD_TYPES = 6
};
extern const struct word_type word_types[WORD_TYPES];

#endif
