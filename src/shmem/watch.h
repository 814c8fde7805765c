/* Comparing words of this PE with values, which is all that the waits and tests do. */
#ifndef CM_SHMEM_WATCH_H
#define CM_SHMEM_WATCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum quorum {
    ALL,
    ANY,
    SOME
};

struct watch {
    const volatile void *words;
    size_t count;
    size_t size;
    bool is_signed;
    /* NULL, or nonzero for each word that is left out. */
    const int *excluded;
    int compare;
    /* One for all words, or one for each. */
    const void *values;
    bool has_vector;
    enum quorum quorum;
    size_t *indices;

    /* ALL: how many words have been seen to compare. ANY: the index. SOME: how many indices. */
    size_t result;
    /* The last word that was looked at. */
    uint64_t seen;
};

/* Both check the program's arguments, and return the watch's result. */
size_t cm_shmem_await(struct watch *watch, const char *call);
size_t cm_shmem_test(struct watch *watch, const char *call);

#endif
