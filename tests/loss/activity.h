/* What locales are doing when a fault strikes. Each is repeated, on a thread of its own. */
#ifndef TESTS_LOSS_ACTIVITY_H
#define TESTS_LOSS_ACTIVITY_H

#include "../support/harness.h"

#ifdef __cplusplus
extern "C" {
#endif

#define BULK_BYTES (4 * MIB)
#define BULK_WORDS (BULK_BYTES / sizeof(uint64_t))

struct task {
    /* BULK_BYTES on the locale that it works with, and on a third. Both are exposed memory, which
     * takes its owner to reach even on one node. */
    uint64_t *far;
    uint64_t *third;
    /* On the first of those, from comm_alloc, which is mapped on one node. */
    uint64_t *allocated;
    /* BULK_BYTES of its own from comm_alloc, and a word there that never changes from 0. */
    uint64_t *own;
    uint64_t *silent;
    /* If the activity uses the GPU: the same two there, and a stream. */
    uint64_t *own_on_gpu;
    uint64_t *silent_on_gpu;
    void *stream;
};

enum trait {
    /* It waits for the team or for a word, so a timeout cannot tell which locale is to blame. */
    TRAIT_INDIRECT = 1,
    TRAIT_GPU = 2,
    /* Its failure leaves no message with the thread. */
    TRAIT_KERNEL = 4
};

struct activity {
    const char *name;
    comm_status_t (*once)(const struct task *task);
    unsigned traits;
};

/* Each list ends with an empty entry. */
extern const struct activity host_activities[];
extern const struct activity stream_activities[];

/* The whole program. `more` may be NULL. */
int scenario_main(int argc, char **argv, const struct activity *more);

#ifdef __cplusplus
}
#endif

#endif
