/* The way up to the diagnostics. While any is on, each public call that moves data or waits hands
 * itself to its namesake in a table, which makes the call again from within. */
#ifndef CM_BASE_OBSERVER_H
#define CM_BASE_OBSERVER_H

#include "base/status.h"

#include <stdatomic.h>
#include <stdbool.h>

/* Each call, and what kind it is. */
#define OBSERVED_CALLS(X)                                                                          \
    X(copy, COPY)                                                                                  \
    X(copy_strided, SHAPE)                                                                         \
    X(copy_gather, SHAPE)                                                                          \
    X(copy_scatter, SHAPE)                                                                         \
    X(copy_signal, SIGNAL)                                                                         \
    X(aggregator_copy, COPY)                                                                       \
    X(atomic, ATOMIC)                                                                              \
    X(copy_on_stream, OTHER)                                                                       \
    X(copy_strided_on_stream, OTHER)                                                               \
    X(copy_signal_on_stream, OTHER)                                                                \
    X(wait_until_on_stream, OTHER)                                                                 \
    X(barrier_on_stream, COLLECTIVE)                                                               \
    X(all_reduce_on_stream, COLLECTIVE)                                                            \
    X(prefetch, OTHER)                                                                             \
    X(local, OTHER)                                                                                \
    X(test, OTHER)                                                                                 \
    X(wait, OTHER)                                                                                 \
    X(wait_all, OTHER)                                                                             \
    X(wait_any, OTHER)                                                                             \
    X(wait_until, WAIT)                                                                            \
    X(wait_for, WAIT)                                                                              \
    X(fence, FENCE)                                                                                \
    X(order, OTHER)                                                                                \
    X(aggregator_flush, FENCE)                                                                     \
    X(aggregator_destroy, OTHER)                                                                   \
    X(barrier, MEETING)                                                                            \
    X(barrier_start, MEETING)                                                                      \
    X(broadcast, COLLECTIVE)                                                                       \
    X(reduce, COLLECTIVE)                                                                          \
    X(all_reduce, MEETING)                                                                         \
    X(reduce_scatter, MEETING)                                                                     \
    X(exclusive_scan, COLLECTIVE)                                                                  \
    X(all_gather, MEETING)                                                                         \
    X(all_to_all, MEETING)                                                                         \
    X(all_gather_counts, MEETING)                                                                  \
    X(all_to_all_counts, MEETING)                                                                  \
    X(team_split, MEETING)                                                                         \
    X(alloc, MEETING)                                                                              \
    X(alloc_local, OTHER)                                                                          \
    X(free, OTHER)                                                                                 \
    X(expose_symmetric, MEETING)                                                                   \
    X(unexpose, OTHER)

#define LONG_WAIT_NS SECOND

struct observer {
#define X(name, kind) __typeof__(communication_##name) *on_##name;
    OBSERVED_CALLS(X)
#undef X
    /* It is no public call, but is counted as one. */
    comm_status_t (*on_kernel_barrier)(comm_team_t team, struct site site);
    /* With COMM_CHECK: explains a range that leaves its allocation. */
    comm_status_t (*check_range)(uintptr_t address, size_t bytes, const char *role);
    /* After each LONG_WAIT_NS of one wait, on its thread and without the engine's lock. */
    void (*on_long_wait)(void);
};

/* NULL unless the job is running with some diagnostic. */
extern _Atomic(const struct observer *) cm_observer;

/* This thread's public calls are parts of one that has been observed. */
extern _Thread_local bool cm_within_observed;

static inline const struct observer *observer_now(void) {
    /* Pairs with the release at the end of init. */
    return atomic_load_explicit(&cm_observer, memory_order_acquire);
}

/* The first statement of a public call, with all its arguments. */
#define OBSERVE(name, ...)                                                                         \
    do {                                                                                           \
        const struct observer *const observer = observer_now();                                    \
        if (__builtin_expect(observer != NULL, 0) && !cm_within_observed) {                        \
            return observer->on_##name(__VA_ARGS__);                                               \
        }                                                                                          \
    } while (0)

#endif
