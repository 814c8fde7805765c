/* The public copy, for whatever the inline path passes on. */
#include "base/job.h"
#include "completion/handles.h"
#include "completion/progress.h"
#include "memory/address.h"
#include "routes/transfer.h"

#include <communication/detail/copy.h>

#include <stdlib.h>

/* A nonblocking copy of this size is worth waking the progress thread for. */
#define ROUSE_BYTES (256 * KIB)

static comm_status_t check(const void *dst, const void *src, size_t count, size_t size,
                           comm_flags_t flags, size_t *bytes) {
    if (job_check_running() != COMM_OK) {
        return COMM_ERR_STATE;
    }
    if (!communication_copy_flags_valid(flags)) {
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "flags %#x are invalid; combine COMM_NONBLOCKING, COMM_UNORDERED, and one "
                       "of COMM_CACHED and COMM_UNCACHED",
                       flags);
    }
    if (__builtin_mul_overflow(count, size, bytes) || *bytes > PTRDIFF_MAX) {
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "%zu elements of %zu bytes overflow; check for a negative count", count,
                       size);
    }
    if (*bytes == 0) {
        return COMM_OK;
    }
    const comm_status_t status = cm_address_check(dst, *bytes, "dst");
    return status != COMM_OK ? status : cm_address_check(src, *bytes, "src");
}

static bool host_address(struct end end, size_t bytes, uintptr_t *address) {
    *address = (uintptr_t)end.address;
    return end.kind == END_REMOTE ? cm_region_resolve_host(*address, bytes, address)
                                  : end.kind == END_HOST;
}

static comm_status_t start_nonblocking(struct end dst, struct end src, size_t bytes,
                                       struct site site) {
    struct transfer *const transfer = malloc(sizeof *transfer);
    if (transfer == NULL) {
        return EXPLAIN(COMM_ERR_MEMORY, "no memory to start a copy");
    }
    cm_transfer_prepare(transfer, dst, src, bytes);
    const comm_status_t status = cm_handle_start(&transfer->operation, site);
    if (status > 0 && bytes >= ROUSE_BYTES) {
        cm_progress_rouse();
    }
    return status;
}

static comm_status_t copy(const void *dst_pointer, const void *src_pointer, size_t bytes,
                          comm_flags_t flags, struct site site) {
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
    if ((flags & COMM_NONBLOCKING) != 0) {
        status = start_nonblocking(dst, src, bytes, site);
        return status > 0 && (flags & COMM_UNORDERED) != 0 ? COMM_OK : status;
    }
    struct transfer transfer;
    cm_transfer_prepare(&transfer, dst, src, bytes);
    return cm_operation_run(&transfer.operation);
}

comm_status_t communication_copy(void *dst, const void *src, size_t count, size_t size,
                                 comm_flags_t flags, const char *file, int32_t line) {
    const struct site site = {file, line};
    size_t bytes = 0;
    comm_status_t status = check(dst, src, count, size, flags, &bytes);
    if (status == COMM_OK && bytes > 0) {
        status = copy(dst, src, bytes, flags, site);
    }
    return status >= 0 ? status : cm_report(site, status);
}
