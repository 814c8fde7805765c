/* The public copy, for whatever the inline path passes on. */
#include "copy/copy.h"

#include "base/job.h"
#include "base/observer.h"
#include "base/settings.h"
#include "batch/behind.h"
#include "batch/unordered.h"
#include "cache/cache.h"
#include "completion/handles.h"
#include "completion/progress.h"
#include "memory/address.h"
#include "routes/transfer.h"

#include <communication/detail/copy.h>

#include <stdlib.h>

/* A nonblocking copy of this size is worth waking the progress thread for. */
#define ROUSE_BYTES (256 * KIB)

comm_status_t cm_copy_check(const void *dst, const void *src, size_t count, size_t size,
                            comm_flags_t flags, size_t *bytes) {
    comm_status_t status = copy_check_flags(flags);
    if (status != COMM_OK) {
        return status;
    }
    if (check_length(count, size, PTRDIFF_MAX, bytes) != COMM_OK) {
        return COMM_ERR_ARGUMENT;
    }
    if (*bytes == 0) {
        return COMM_OK;
    }
    status = cm_address_check(dst, *bytes, "dst");
    return status != COMM_OK ? status : cm_address_check(src, *bytes, "src");
}

static bool host_address(struct end end, size_t bytes, uintptr_t *address) {
    *address = (uintptr_t)end.address;
    return end.kind == END_REMOTE ? cm_region_resolve_host(*address, bytes, address)
                                  : end.kind == END_HOST;
}

static comm_status_t start_nonblocking(struct thread_record *record, struct end dst, struct end src,
                                       size_t bytes, struct site site) {
    struct transfer *const transfer = malloc(sizeof *transfer);
    if (transfer == NULL) {
        return EXPLAIN(COMM_ERR_MEMORY, "no memory to start a copy");
    }
    cm_transfer_prepare(transfer, dst, src, bytes);
    const comm_status_t status = record != NULL
                                     ? cm_handle_start_for(record, &transfer->operation, site)
                                     : cm_handle_start(&transfer->operation, site);
    if (status > 0 && bytes >= ROUSE_BYTES) {
        cm_progress_rouse();
    }
    return status;
}

/* The cache takes a small copy between host memory here and a global pointer. */
static comm_status_t copy_cached(struct end dst, struct end src, size_t bytes, struct site site) {
    uintptr_t host = 0;
    if (src.kind == END_REMOTE && host_address(dst, bytes, &host)) {
        return cm_cache_read((void *)host, (uintptr_t)src.address, bytes);
    }
    return dst.kind == END_REMOTE && host_address(src, bytes, &host)
               ? cm_cache_write((uintptr_t)dst.address, (const void *)host, bytes, site)
               : CACHE_DECLINED;
}

/* A copy that no batch takes. `record` is NULL for this thread's. */
static comm_status_t copy(struct thread_record *record, const void *dst_pointer,
                          const void *src_pointer, size_t bytes, comm_flags_t flags,
                          struct site site) {
    struct end dst;
    struct end src;
    comm_status_t status = cm_end_of(dst_pointer, &dst);
    if (status != COMM_OK || (status = cm_end_of(src_pointer, &src)) != COMM_OK) {
        return status;
    }
    uintptr_t to = 0;
    uintptr_t from = 0;
    if (host_address(dst, bytes, &to) && host_address(src, bytes, &from)) {
        communication_inline_move(to, from, bytes);
        return COMM_OK;
    }
    if (bytes <= SMALL_BYTES && copy_wants_cache(flags) &&
        (status = copy_cached(dst, src, bytes, site)) != CACHE_DECLINED) {
        return status;
    }
    cm_cache_bypass((uintptr_t)dst_pointer, bytes, true);
    cm_cache_bypass((uintptr_t)src_pointer, bytes, false);
    if (dst.kind == END_REMOTE || src.kind == END_REMOTE) {
        cm_pending_catch_up();
    }
    /* An unordered copy must be done with plain host memory on return. */
    if ((flags & COMM_NONBLOCKING) != 0 ||
        ((flags & COMM_UNORDERED) != 0 && src.kind != END_HOST)) {
        return start_nonblocking(record, dst, src, bytes, site);
    }
    struct transfer transfer;
    cm_transfer_prepare(&transfer, dst, src, bytes);
    return cm_operation_run(&transfer.operation);
}

comm_status_t cm_copy_now(void *dst, const void *src, size_t bytes) {
    return copy(NULL, dst, src, bytes, COMM_UNCACHED, (struct site){0});
}

/* A prompt put that fits a batch is copied into one, so that neither it nor a later comm_order
 * waits for the answer. A card's own put is faster than that. */
static bool is_short_message(uintptr_t dst, uintptr_t src, size_t bytes, comm_flags_t flags) {
    return (flags & COMM_PROMPT) != 0 && communication_address_is_global(dst) &&
           !communication_address_is_global(src) && bytes <= cm_unordered_longest_put() &&
           !cm_network_uses_rma((int32_t)communication_address_locale(dst));
}

comm_status_t cm_copy_unordered(struct thread_record *record, void *dst, const void *src,
                                size_t bytes, comm_flags_t flags, struct site site) {
    struct place to;
    struct place from;
    const bool may_wait = (flags & COMM_NONBLOCKING) == 0;
    const bool small = bytes <= SMALL_BYTES;
    comm_status_t status = small || is_short_message((uintptr_t)dst, (uintptr_t)src, bytes, flags)
                               ? cm_place_of(dst, bytes, may_wait, &to)
                               : REACH_UNKNOWN;
    if (status == COMM_OK) {
        status = cm_place_of(src, bytes, may_wait, &from);
    }
    if (status < 0) {
        return status;
    }
    if (status != COMM_OK || (place_is_host(&to) && place_is_host(&from)) ||
        (!small && (to.address != NULL || !place_is_host(&from)))) {
        return copy(record, dst, src, bytes, flags, site);
    }
    cm_cache_bypass((uintptr_t)dst, bytes, true);
    cm_cache_bypass((uintptr_t)src, bytes, false);
    status = cm_unordered_copy(record, &to, &from, bytes, flags, site);
    if (to.global != 0 && to.address != NULL && from.address == NULL) {
        cm_order_note_get();
    }
    return status;
}

/* A hit takes a few nanoseconds, so the usual cached copy skips the general checks. */
static inline comm_status_t copy_cached_quickly(uintptr_t dst, uintptr_t src, size_t bytes,
                                                struct site site) {
    const bool reads = communication_address_is_global(src);
    const uintptr_t global = reads ? src : dst;
    uintptr_t host = 0;
    if (job_state() != JOB_RUNNING || !communication_address_is_global(global) ||
        communication_address_locale(global) >= (uint64_t)cm_job.size ||
        !communication_inline_resolve(reads ? dst : src, bytes, &host)) {
        return CACHE_DECLINED;
    }
    return reads ? cm_cache_read((void *)host, global, bytes)
                 : cm_cache_write(global, (const void *)host, bytes, site);
}

static inline bool copy_unordered_quickly(uintptr_t dst, uintptr_t src, size_t bytes,
                                          comm_flags_t flags) {
    const bool put = communication_address_is_global(dst);
    uintptr_t host = 0;
    return communication_inline_resolve(put ? src : dst, bytes, &host) &&
           cm_unordered_copy_quickly(put ? dst : src, (char *)host, put, bytes, flags);
}

comm_status_t communication_copy(void *dst, const void *src, size_t count, size_t size,
                                 comm_flags_t flags, const char *file, int32_t line) {
    OBSERVE(copy, dst, src, count, size, flags, file, line);
    const struct site site = {file, line};
    size_t bytes = 0;
    comm_status_t status = CACHE_DECLINED;
    const bool small = !__builtin_mul_overflow(count, size, &bytes) && bytes - 1 < SMALL_BYTES;
    if (small && (flags & COMM_UNORDERED) != 0 &&
        copy_unordered_quickly((uintptr_t)dst, (uintptr_t)src, bytes, flags)) {
        return COMM_OK;
    }
    if (small && copy_wants_cache(flags) &&
        (status = copy_cached_quickly((uintptr_t)dst, (uintptr_t)src, bytes, site)) !=
            CACHE_DECLINED) {
        return status == COMM_OK ? COMM_OK : cm_report(site, status);
    }
    status = cm_copy_check(dst, src, count, size, flags, &bytes);
    if (status == COMM_OK && bytes > 0 && (flags & COMM_UNORDERED) != 0) {
        struct thread_record *const record = cm_thread_record();
        status = record != NULL ? cm_copy_unordered(record, dst, src, bytes, flags, site)
                                : COMM_ERR_MEMORY;
        status = status > 0 ? COMM_OK : status;
    } else if (status == COMM_OK && bytes > 0) {
        status = copy(NULL, dst, src, bytes, flags, site);
    }
    return status >= 0 ? status : cm_report(site, status);
}
