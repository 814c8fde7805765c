#include "diagnostics/bounds.h"

#include "base/job.h"
#include "base/settings.h"
#include "diagnostics/allocations.h"
#include "memory/address.h"
#include "memory/reach.h"

#include <inttypes.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* Where peers' regions were mapped, each with its global start. Any may have gone since. */
static struct extents mappings;

void cm_bounds_note_mapping(uint64_t global) {
    struct reach reach;
    if (cm_reach(global, 1, false, &reach) != COMM_OK || reach.address == NULL || reach.exposed ||
        reach.locale == cm_job.here) {
        return;
    }
    const uintptr_t start = (uintptr_t)reach.address;
    pthread_mutex_lock(&lock);
    for (const struct extent *old = NULL;
         (old = cm_extents_find(&mappings, start, reach.bytes)) != NULL;) {
        cm_extents_remove(&mappings, old->start);
    }
    cm_extents_add(&mappings, start, reach.bytes, (void *)(uintptr_t)reach.start);
    pthread_mutex_unlock(&lock);
}

/* The global form of a plain address in a peer's memory, or else the address. */
static uint64_t owners_name_for(uintptr_t address) {
    pthread_mutex_lock(&lock);
    const struct extent *const mapping = cm_extents_find(&mappings, address, 1);
    const uint64_t global =
        mapping != NULL ? (uintptr_t)mapping->value + (address - mapping->start) : 0;
    pthread_mutex_unlock(&lock);
    struct reach reach;
    return global != 0 && cm_reach(global, 1, false, &reach) == COMM_OK &&
                   (uintptr_t)reach.address + (global - reach.start) == address
               ? global
               : address;
}

void cm_bounds_close(void) {
    cm_extents_clear(&mappings);
}

/* Also stores whether the address is in a heap at all. */
static comm_status_t find_far(uint64_t global, struct allocation *allocation, bool *in_heap) {
    *allocation = cm_allocation_recall(global);
    if (allocation->start != 0) {
        return COMM_OK;
    }
    struct reach reach;
    const comm_status_t status = cm_reach(global, 0, true, &reach);
    *in_heap = status == COMM_OK && !reach.exposed;
    return *in_heap ? cm_allocation_ask(global, allocation)
                    : (status == COMM_ERR_BOUNDS ? COMM_OK : status);
}

static comm_status_t find(uint64_t address, size_t bytes, struct allocation *allocation,
                          bool *in_heap) {
    const bool global = communication_address_is_global(address);
    const uint64_t offset = communication_address_offset(address);
    if (global && offset >= COMM_DETAIL_LOCAL_HALF &&
        communication_address_locale(address) != (uint64_t)cm_job.here) {
        return find_far(address, allocation, in_heap);
    }
    *allocation = cm_allocation_find(address, global ? 1 : bytes);
    if (allocation->start == 0) {
        const struct holding *const holding =
            global ? cm_holding_at_offset(offset) : cm_holding_chunk_at(address);
        *in_heap = holding != NULL && (!global || !holding->exposed);
    }
    return COMM_OK;
}

static comm_status_t judge(const struct allocation *allocation, uint64_t address, size_t bytes,
                           const char *role, int32_t locale) {
    const int64_t skip = (int64_t)(address - allocation->start);
    if (allocation->freed[0] != '\0') {
        return EXPLAIN(COMM_ERR_BOUNDS,
                       "use after free: %s is %zu bytes of locale %d that were allocated at %s and "
                       "freed at %s; complete every access before the free",
                       role, bytes, locale, allocation->made, allocation->freed);
    }
    if ((uint64_t)skip > allocation->bytes || bytes > allocation->bytes - (uint64_t)skip) {
        return EXPLAIN(COMM_ERR_BOUNDS,
                       "%s leaves its allocation: it is %zu bytes from byte %" PRId64
                       " of the %" PRIu64 " that locale %d allocated at %s; check the count and "
                       "the offset",
                       role, bytes, skip, allocation->bytes, locale, allocation->made);
    }
    return COMM_OK;
}

comm_status_t cm_bounds_check(uintptr_t address, size_t bytes, const char *role) {
    if (!cm_settings.check || bytes == 0 || job_state() != JOB_RUNNING ||
        cm_address_check((const void *)address, bytes, role) != COMM_OK) {
        return COMM_OK;
    }
    const uint64_t name =
        communication_address_is_global(address) ? address : owners_name_for(address);
    const int32_t locale = communication_address_is_global(name)
                               ? (int32_t)communication_address_locale(name)
                               : cm_job.here;
    struct allocation allocation;
    bool in_heap = false;
    const comm_status_t status = find(name, bytes, &allocation, &in_heap);
    if (status != COMM_OK || allocation.start != 0) {
        return status != COMM_OK ? status : judge(&allocation, name, bytes, role, locale);
    }
    return !in_heap ? COMM_OK
                    : EXPLAIN(COMM_ERR_BOUNDS,
                              "%s is %zu bytes at %p, in the heap of locale %d but outside every "
                              "allocation; check the offset, and that it has not been freed",
                              role, bytes, (void *)address, locale);
}
