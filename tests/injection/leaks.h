/* Compares what a locale holds with what it held in a job where nothing failed. */
#ifndef TESTS_INJECTION_LEAKS_H
#define TESTS_INJECTION_LEAKS_H

#include "holdings.h"

#include <stdbool.h>

#define MOST_KEPT 32

struct remains {
    /* Before finalize, which would hide a chunk that a failed call has left. */
    size_t shared_bytes;
    size_t gpu_bytes;
    /* After it. Threads' records outlive the job. */
    size_t descriptors;
    size_t kept;
    uintptr_t origins[MOST_KEPT];
};

/* With `learn` these fill in `usual`. */
void leaks_check_running(struct remains *usual, bool learn);
void leaks_require_none(struct remains *usual, bool learn);

#endif
