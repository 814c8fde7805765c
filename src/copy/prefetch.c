/* The public hint to the cache. */
#include "base/job.h"
#include "base/observer.h"
#include "base/settings.h"
#include "cache/cache.h"
#include "completion/progress.h"
#include "copy/copy.h"
#include "memory/address.h"
#include "memory/reach.h"
#include "network/transport.h"

static comm_status_t prefetch(const void *src, size_t count, size_t size) {
    size_t bytes = 0;
    if (job_check_running() != COMM_OK) {
        return COMM_ERR_STATE;
    }
    if (check_length(count, size, PTRDIFF_MAX, &bytes) != COMM_OK) {
        return COMM_ERR_ARGUMENT;
    }
    if (bytes == 0) {
        return COMM_OK;
    }
    comm_status_t status = cm_address_check(src, bytes, "src");
    if (status != COMM_OK || !communication_address_is_global((uintptr_t)src)) {
        return status;
    }
    if (cm_settings.cache == CACHE_NEVER) {
        struct reach reach;
        return cm_reach((uintptr_t)src, bytes, true, &reach);
    }
    status = cm_cache_prefetch((uintptr_t)src, bytes);
    /* A long reply waits for a handshake, which the program will not be here to make. */
    if (bytes > EAGER_BYTES) {
        cm_progress_rouse_rarely();
    }
    return status;
}

comm_status_t communication_prefetch(const void *src, size_t count, size_t size, const char *file,
                                     int32_t line) {
    OBSERVE(prefetch, src, count, size, file, line);
    /* By way of a number, since the declaration promises not to read through it. */
    const uintptr_t address = (uintptr_t)src;
    return cm_report((struct site){file, line}, prefetch((const void *)address, count, size));
}
