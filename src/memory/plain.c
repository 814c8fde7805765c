#include "memory/plain.h"

#include "base/deputy.h"
#include "base/settings.h"
#include "base/status.h"
#include "gpu/devices.h"
#include "network/mappings.h"

#include <communication/detail/inline.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PAGE_BYTES (UINT64_C(1) << COMM_DETAIL_PAGE_BITS)
#define RANGE_PAGES ((UINT64_C(1) << COMM_DETAIL_RANGE_BITS) - 1)
/* Bit 55 marks global pointers. */
#define USER_ADDRESSES (UINT64_C(1) << 55)
/* Finding a mapping costs about as much as asking the runtime this often. */
#define QUESTIONS_PER_SEARCH 1024

static struct communication_table *const table = &communication_table_v1;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool gpu_expected;
static atomic_bool can_remember;
/* Counts changes to the memory map, so that a search can tell that it raced with one. */
static _Atomic(uint64_t) changes;

static void forget_overlapping(uintptr_t start, size_t bytes) {
    const uint64_t first = start / PAGE_BYTES;
    const uint64_t end = (start + bytes + PAGE_BYTES - 1) / PAGE_BYTES;
    /* Sequentially consistent with remember(): it sees this change, or we see its entry. */
    atomic_fetch_add(&changes, 1);
    for (size_t i = 0; i < COMM_DETAIL_HOST_RANGES; i++) {
        const uint64_t range = __atomic_load_n(&table->host_ranges[i], __ATOMIC_SEQ_CST);
        const uint64_t range_first = range >> COMM_DETAIL_RANGE_BITS;
        if (range_first < end && first < range_first + (range & RANGE_PAGES)) {
            __atomic_store_n(&table->host_ranges[i], 0, __ATOMIC_SEQ_CST);
        }
    }
}

static void expect_gpu(void) {
    if (!atomic_exchange(&gpu_expected, true)) {
        __atomic_store_n(&table->host_span, 0, __ATOMIC_SEQ_CST);
        atomic_store(&can_remember, !settings_diagnose() && cm_mappings_watch(forget_overlapping));
    }
}

void cm_plain_open(void) {
    cm_gpu_watch(expect_gpu);
    if (!atomic_load(&gpu_expected) && !settings_diagnose()) {
        __atomic_store_n(&table->host_span, USER_ADDRESSES - PAGE_BYTES, __ATOMIC_RELAXED);
    }
}

void cm_plain_close(void) {
    __atomic_store_n(&table->host_span, 0, __ATOMIC_RELAXED);
    cm_mappings_unwatch();
    atomic_store(&gpu_expected, false);
    atomic_store(&can_remember, false);
    forget_overlapping(0, USER_ADDRESSES);
}

/* The packed range of the mapping around an address, if the CPU can read it all; else 0. */
static uint64_t find_mapping(uint64_t address) {
    FILE *const maps = fopen("/proc/self/maps", "re");
    if (maps == NULL) {
        return 0;
    }
    uint64_t range = 0;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, maps) > 0) {
        char *rest = NULL;
        const uint64_t first = strtoull(line, &rest, 16) / PAGE_BYTES;
        const uint64_t end = strtoull(rest + 1, &rest, 16) / PAGE_BYTES;
        if (address / PAGE_BYTES < end) {
            if (first <= address / PAGE_BYTES && rest[1] == 'r' &&
                end <= UINT64_MAX >> COMM_DETAIL_RANGE_BITS) {
                range = first << COMM_DETAIL_RANGE_BITS | smaller(end - first, RANGE_PAGES);
            }
            break;
        }
    }
    free(line);
    (void)fclose(maps);
    return range;
}

static void remember(uint64_t address) {
    static size_t next;
    if (pthread_mutex_trylock(&lock) != 0) {
        return;
    }
    const uint64_t changes_before = atomic_load(&changes);
    const uint64_t range = find_mapping(address);
    if (range != 0 && atomic_load(&changes) == changes_before) {
        uint64_t *const entry = &table->host_ranges[next++ % COMM_DETAIL_HOST_RANGES];
        __atomic_store_n(entry, range, __ATOMIC_SEQ_CST);
        if (atomic_load(&changes) != changes_before) {
            __atomic_store_n(entry, 0, __ATOMIC_SEQ_CST);
        }
    }
    pthread_mutex_unlock(&lock);
}

/* Also points the inline path at the range. */
static bool is_remembered(uint64_t address) {
    for (uint8_t i = 0; i < COMM_DETAIL_HOST_RANGES; i++) {
        if (communication_host_range_holds(COMM_DETAIL_RELAXED(table->host_ranges[i]), address)) {
            __atomic_store_n(&table->host_hints[communication_host_hint_index(address)], i,
                             __ATOMIC_RELAXED);
            return true;
        }
    }
    return false;
}

comm_status_t cm_plain_device(const void *address, int *device) {
    static _Thread_local unsigned questions;
    uintptr_t unused = 0;
    *device = cm_deputy.active ? deputy_device_of((uintptr_t)address) : -1;
    if (cm_deputy.active || communication_inline_resolve((uintptr_t)address, 1, &unused) ||
        !atomic_load_explicit(&gpu_expected, memory_order_relaxed) ||
        is_remembered((uintptr_t)address)) {
        return COMM_OK;
    }
    const struct gpu_table *const gpu = cm_gpu_if_in_use();
    enum gpu_memory memory = GPU_MEMORY_PAGEABLE;
    int owner = -1;
    const int error = gpu != NULL ? gpu->classify(address, &memory, &owner) : 0;
    if (error != 0) {
        return cm_gpu_status(error, "say what a pointer is");
    }
    if (memory == GPU_MEMORY_DEVICE || memory == GPU_MEMORY_MANAGED) {
        *device = owner;
        return cm_gpu_prepare(owner);
    }
    if (++questions % QUESTIONS_PER_SEARCH == 0 && atomic_load(&can_remember)) {
        remember((uintptr_t)address);
    }
    return COMM_OK;
}

static bool byte_is(const void *address, enum gpu_memory kind) {
    enum gpu_memory memory = GPU_MEMORY_PAGEABLE;
    int device = -1;
    return cm_gpu()->classify(address, &memory, &device) == 0 && memory == kind;
}

bool cm_plain_is_pinned(const void *address, size_t bytes) {
    const char *const first = address;
    const char *const last = first + bytes - 1;
    return byte_is(first, GPU_MEMORY_PINNED) &&
           ((uintptr_t)first / PAGE_BYTES == (uintptr_t)last / PAGE_BYTES ||
            byte_is(last, GPU_MEMORY_PINNED));
}

bool cm_plain_stays_on_gpu(const void *address) {
    return byte_is(address, GPU_MEMORY_DEVICE);
}
