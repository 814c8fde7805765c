/* The counters that comm_counter reads, each declared once. */
#ifndef CM_BASE_COUNTERS_H
#define CM_BASE_COUNTERS_H

#include <stdatomic.h>
#include <stdint.h>

#define COUNTERS(X)                                                                                \
    X(NETWORK_MESSAGES, "network-messages")                                                        \
    X(NETWORK_BYTES, "network-bytes")                                                              \
    X(NETWORK_CONNECTIONS, "network-connections")                                                  \
    X(NETWORK_REFUSALS, "network-refusals")                                                        \
    X(GPU_DIRECT_BYTES, "gpu-direct-bytes")                                                        \
    X(CACHE_HITS, "cache-hits")                                                                    \
    X(CACHE_MISSES, "cache-misses")                                                                \
    /* These need COMM_REPORT. Each group is in the order of enum route. */                        \
    X(MEMCPY_CALLS, "memcpy-calls")                                                                \
    X(GPU_LOCAL_CALLS, "gpu-local-calls")                                                          \
    X(SHARED_MEMORY_CALLS, "shared-memory-calls")                                                  \
    X(GPU_IPC_CALLS, "gpu-ipc-calls")                                                              \
    X(NETWORK_CALLS, "network-calls")                                                              \
    X(MEMCPY_BYTES, "memcpy-bytes")                                                                \
    X(GPU_LOCAL_BYTES, "gpu-local-bytes")                                                          \
    X(SHARED_MEMORY_BYTES, "shared-memory-bytes")                                                  \
    X(GPU_IPC_BYTES, "gpu-ipc-bytes")

enum counter {
#define X(id, name) COUNTER_##id,
    COUNTERS(X)
#undef X
    COUNTER_COUNT
};

extern _Atomic(uint64_t) cm_counters[COUNTER_COUNT];

enum counter_source {
    COUNTED_BY_CACHES,
    COUNTED_BY_LEDGERS,
    COUNTER_SOURCES
};

/* Registers a source of counts that threads keep for themselves, which only rise. NULL for none. */
void cm_counters_include(enum counter_source source, uint64_t (*sum)(enum counter counter));

static inline void counter_add(enum counter counter, uint64_t amount) {
    atomic_fetch_add_explicit(&cm_counters[counter], amount, memory_order_relaxed);
}

/* Adds one to a count that only this thread writes. */
static inline void count_one(_Atomic(uint64_t) *count) {
    atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

#endif
