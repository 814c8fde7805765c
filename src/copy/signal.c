/* The public signalled copy. */
#include "base/observer.h"
#include "batch/batch.h"
#include "cache/cache.h"
#include "completion/handles.h"
#include "copy/checks.h"
#include "copy/copy.h"
#include "copy/word.h"
#include "routes/transfer.h"

#include <stdlib.h>

/* A copy whose data and signal cannot share a message: first the one, then the other. */
struct signalled {
    struct operation operation;
    struct transfer transfer;
    struct batch *signal;
};

static void copied(struct operation *operation) {
    struct signalled *const copy = CONTAINER_OF(operation, struct signalled, transfer.operation);
    cm_operation_fail(&copy->operation, cm_operation_result(operation));
    if (copy->operation.status == COMM_OK) {
        cm_batch_start_for(copy->signal, &copy->operation);
    } else {
        free(copy->signal);
        cm_operation_finish(&copy->operation);
    }
}

static void start_copy(struct task *task) {
    struct signalled *const copy = CONTAINER_OF(task, struct signalled, operation.task);
    copy->transfer.operation.finished = copied;
    cm_engine_schedule(&copy->transfer.operation.task);
}

/* Takes over the signal's batch. */
static comm_status_t chain(void *dst, const void *src, size_t bytes, struct batch *signal,
                           struct operation **operation) {
    struct end to;
    struct end from;
    cm_pending_catch_up();
    struct signalled *const copy = malloc(sizeof *copy);
    comm_status_t status =
        copy != NULL ? cm_end_of(dst, &to) : EXPLAIN(COMM_ERR_MEMORY, "no memory to start a copy");
    if (status != COMM_OK || (status = cm_end_of(src, &from)) != COMM_OK) {
        free(copy);
        free(signal);
        return status;
    }
    copy->operation = (struct operation){.task.run = start_copy};
    copy->signal = signal;
    cm_transfer_prepare(&copy->transfer, to, from, bytes);
    *operation = &copy->operation;
    return COMM_OK;
}

comm_status_t cm_signal_check(const void *dst, const void *src, size_t bytes,
                              const uint64_t *signal, comm_signal_t how,
                              struct signal_places *places) {
    if (how != COMM_SIGNAL_SET && how != COMM_SIGNAL_ADD) {
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "%d is no way to signal; use COMM_SIGNAL_SET or COMM_SIGNAL_ADD", how);
    }
    *places = (struct signal_places){0};
    comm_status_t status = cm_word_place(signal, sizeof *signal, "the signal", &places->word);
    if (status != COMM_OK || bytes == 0 ||
        (status = cm_place_of(dst, bytes, true, &places->dst)) != COMM_OK ||
        (status = cm_place_of(src, bytes, true, &places->src)) != COMM_OK) {
        return status;
    }
    return places->dst.reach.locale == places->word.reach.locale
               ? COMM_OK
               : EXPLAIN(COMM_ERR_ARGUMENT,
                         "the signal is on locale %d and dst on locale %d; put both on one",
                         places->word.reach.locale, places->dst.reach.locale);
}

static comm_status_t copy_signal(void *dst, const void *src, size_t bytes, uint64_t *signal,
                                 const struct signal_places *places,
                                 const struct word_update *update, comm_flags_t flags,
                                 struct site site) {
    const struct place word = places->word;
    const struct place to = places->dst;
    const struct place from = places->src;
    comm_status_t status = COMM_OK;
    cm_cache_bypass((uintptr_t)signal, sizeof *signal, true);
    if (bytes > 0) {
        cm_cache_bypass((uintptr_t)dst, bytes, true);
        cm_cache_bypass((uintptr_t)src, bytes, false);
    }
    if (place_is_host(&word) && (bytes == 0 || (place_is_host(&to) && place_is_host(&from)))) {
        /* This also shows the inline path the way for next time. */
        uintptr_t unused = 0;
        if (bytes > 0 && (status = cm_copy_now(dst, src, bytes)) != COMM_OK) {
            return status;
        }
        if (word.global != 0) {
            cm_region_resolve_host(word.global, sizeof *signal, &unused);
        }
        cm_update_host(word.address, update, NULL);
        return COMM_OK;
    }
    const struct batch_key key = cm_batch_key_of_atomic(&word);
    const bool together =
        bytes == 0 || (key.kind == BATCH_REMOTE && to.address == NULL && from.address != NULL &&
                       cm_batch_room_for_one(bytes).wire_bytes <= BATCH_BYTES);
    struct batch *const batch = cm_batch_create(key, cm_batch_room_for_one(together ? bytes : 0));
    if (batch == NULL) {
        return COMM_ERR_MEMORY;
    }
    if (together && bytes > 0) {
        cm_batch_add_copy(batch, &to, &from, bytes);
    }
    cm_batch_add_atomic(batch, &word, update, NULL);
    /* An unordered copy must be done with plain host memory on return. */
    const bool waits = (flags & COMM_NONBLOCKING) == 0 &&
                       ((flags & COMM_UNORDERED) == 0 || (!together && place_is_host(&from)));
    batch->unhurried = !waits;
    struct operation *operation = &batch->operation;
    if (!together && (status = chain(dst, src, bytes, batch, &operation)) != COMM_OK) {
        return status;
    }
    if (waits) {
        status = cm_operation_run(operation);
        free(operation);
        return status;
    }
    status = cm_handle_start(operation, site);
    return status > 0 && (flags & COMM_UNORDERED) != 0 ? COMM_OK : status;
}

comm_status_t communication_copy_signal(void *dst, const void *src, size_t count, size_t size,
                                        uint64_t *signal, uint64_t value, comm_signal_t how,
                                        comm_flags_t flags, const char *file, int32_t line) {
    OBSERVE(copy_signal, dst, src, count, size, signal, value, how, flags, file, line);
    const struct site site = {file, line};
    const struct word_update update = {how == COMM_SIGNAL_SET ? COMM_ATOMIC_STORE : COMM_ATOMIC_ADD,
                                       COMM_TYPE_UINT64, value, 0, true};
    size_t bytes = 0;
    comm_status_t status = cm_copy_check(dst, src, count, size, flags, &bytes);
    struct signal_places places;
    if (status == COMM_OK &&
        (status = cm_signal_check(dst, src, bytes, signal, how, &places)) == COMM_OK) {
        status = copy_signal(dst, src, bytes, signal, &places, &update, flags, site);
    }
    return status >= 0 ? status : cm_report(site, status);
}
