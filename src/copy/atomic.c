/* The public atomics, for whatever the inline path passes on. */
#include "base/job.h"
#include "base/observer.h"
#include "batch/unordered.h"
#include "cache/cache.h"
#include "completion/fence.h"
#include "completion/handles.h"
#include "copy/word.h"
#include "memory/address.h"

#include <inttypes.h>
#include <stdlib.h>

comm_status_t cm_word_place(const void *word, size_t size, const char *role, struct place *place) {
    comm_status_t status = cm_address_check(word, size, role);
    if (status != COMM_OK || (status = cm_place_of(word, size, true, place)) != COMM_OK) {
        return status;
    }
    const uint64_t low_bits =
        place->global != 0 ? reach_low_bits(&place->reach, place->global) : (uintptr_t)word;
    return low_bits % size == 0
               ? COMM_OK
               : EXPLAIN(COMM_ERR_ARGUMENT,
                         "%s at %p is misaligned, %" PRIu64 " past a multiple of %zu bytes in its "
                         "owner's memory; align it to its size",
                         role, word, low_bits % size, size);
}

static comm_status_t check(const struct word_update *update, const void *old, comm_flags_t flags) {
    if (job_check_running() != COMM_OK) {
        return COMM_ERR_STATE;
    }
    if (!communication_atomic_flags_valid(flags)) {
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "flags %#x are invalid for an atomic; COMM_ACQUIRE and COMM_RELEASE go with "
                       "neither COMM_RELAXED nor COMM_UNORDERED",
                       flags);
    }
    if (!atomic_is_valid(update->operation, update->type)) {
        return EXPLAIN(
            COMM_ERR_ARGUMENT,
            "there is no atomic operation %d on type %#x; use a 32- or 64-bit integer, or "
            "a float or double without bitwise operations",
            update->operation, (unsigned)update->type);
    }
    return old != NULL || update->operation == COMM_ATOMIC_LOAD
               ? cm_address_check(old, communication_type_size(update->type),
                                  "the place for the old value")
               : COMM_OK;
}

static comm_status_t place_old(void *old, size_t size, struct place *place) {
    const comm_status_t status = cm_place_of(old, size, true, place);
    cm_cache_bypass((uintptr_t)old, size, true);
    return status != COMM_OK || place->address != NULL
               ? status
               : EXPLAIN(COMM_ERR_ARGUMENT,
                         "the place for the old value is on locale %d; use memory of this one",
                         place->reach.locale);
}

static comm_status_t run_ordered(const struct place *target, const struct word_update *update,
                                 const struct place *old, comm_flags_t flags, struct site site) {
    const bool both = (flags & (COMM_RELAXED | COMM_ACQUIRE | COMM_RELEASE)) == 0;
    const bool acquires = both || (flags & COMM_ACQUIRE) != 0;
    const bool releases =
        (both || (flags & COMM_RELEASE) != 0) && communication_thread_v1.unsettled;
    const bool nonblocking = (flags & COMM_NONBLOCKING) != 0;
    if (releases && nonblocking) {
        cm_send_own();
        cm_complete_aggregators();
    } else if (releases) {
        cm_complete_own();
    }
    comm_status_t status = COMM_OK;
    if (place_is_host(target) && (old == NULL || place_is_host(old)) &&
        !(releases && nonblocking)) {
        cm_update_host(target->address, update, old != NULL ? old->address : NULL);
    } else {
        struct batch *const batch =
            cm_batch_create(cm_batch_key_of_atomic(target), cm_batch_room_for_one(0));
        if (batch == NULL) {
            return COMM_ERR_MEMORY;
        }
        cm_batch_add_atomic(batch, target, update, old);
        if (nonblocking) {
            batch->operation.releases = releases;
            batch->operation.acquires = acquires || releases;
            return cm_handle_start(&batch->operation, site);
        }
        status = cm_operation_run(&batch->operation);
        free(batch);
    }
    if (acquires) {
        thread_acquire_own();
    }
    return status;
}

static comm_status_t run(void *target_pointer, const struct word_update *update, void *old_pointer,
                         comm_flags_t flags, struct site site) {
    const size_t size = communication_type_size(update->type);
    struct place target;
    struct place old_place;
    const struct place *const old = old_pointer != NULL ? &old_place : NULL;
    comm_status_t status = check(update, old_pointer, flags);
    if (status != COMM_OK ||
        (status = cm_word_place(target_pointer, size, "the target", &target)) != COMM_OK ||
        (old != NULL && (status = place_old(old_pointer, size, &old_place)) != COMM_OK)) {
        return status;
    }
    /* Shows the inline path the way for next time. */
    uintptr_t unused = 0;
    if (target.global != 0 && place_is_host(&target)) {
        cm_region_resolve_host(target.global, size, &unused);
    }
    cm_cache_bypass((uintptr_t)target_pointer, size, update->operation != COMM_ATOMIC_LOAD);
    if ((flags & COMM_UNORDERED) == 0) {
        return run_ordered(&target, update, old, flags, site);
    }
    struct thread_record *const record = cm_thread_record();
    return record != NULL ? cm_unordered_atomic(record, &target, update, old, flags, site)
                          : COMM_ERR_MEMORY;
}

comm_status_t communication_atomic(comm_atomic_t operation, comm_type_t type, void *target,
                                   uint64_t operand, uint64_t expected, void *old,
                                   comm_flags_t flags, const char *file, int32_t line) {
    OBSERVE(atomic, operation, type, target, operand, expected, old, flags, file, line);
    const struct site site = {file, line};
    const uint64_t mask = communication_type_size(type) == 8 ? UINT64_MAX : UINT32_MAX;
    const struct word_update update = {operation, type, operand & mask, expected & mask, false};
    if ((flags & COMM_UNORDERED) != 0 && old == NULL && operation != COMM_ATOMIC_LOAD &&
        atomic_is_valid(operation, type) &&
        cm_unordered_atomic_quickly((uintptr_t)target, &update, flags)) {
        return COMM_OK;
    }
    const comm_status_t status = run(target, &update, old, flags, site);
    return status >= 0 ? status : cm_report(site, status);
}
