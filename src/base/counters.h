/* The counters that comm_counter reads, each declared once. */
#ifndef CM_BASE_COUNTERS_H
#define CM_BASE_COUNTERS_H

#include <stdatomic.h>
#include <stdint.h>

#define COUNTERS(X)                                                                                \
    X(NETWORK_MESSAGES, "network-messages")                                                        \
    X(NETWORK_BYTES, "network-bytes")                                                              \
    X(CACHE_HITS, "cache-hits")                                                                    \
    X(CACHE_MISSES, "cache-misses")

enum counter {
#define X(id, name) COUNTER_##id,
    COUNTERS(X)
#undef X
    COUNTER_COUNT
};

extern _Atomic(uint64_t) cm_counters[COUNTER_COUNT];

/* Registers a source of counts that threads keep for themselves, which only rise. NULL for none. */
void cm_counters_include(uint64_t (*sum)(enum counter counter));

static inline void counter_add(enum counter counter, uint64_t amount) {
    atomic_fetch_add_explicit(&cm_counters[counter], amount, memory_order_relaxed);
}

#endif
