/* The parts of the public copy that its relatives share. Called without the engine's lock. */
#ifndef CM_COPY_COPY_H
#define CM_COPY_COPY_H

#include "base/job.h"
#include "base/settings.h"
#include "base/status.h"
#include "completion/thread.h"

#include <communication/detail/copy.h>

static inline bool copy_wants_cache(comm_flags_t flags) {
    return flags == COMM_CACHED ? cm_settings.cache != CACHE_NEVER
                                : flags == 0 && cm_settings.cache == CACHE_ON;
}

/* Checks that the library runs, and that the flags suit a copy. */
static inline comm_status_t copy_check_flags(comm_flags_t flags) {
    if (job_check_running() != COMM_OK) {
        return COMM_ERR_STATE;
    }
    if (!communication_copy_flags_valid(flags)) {
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "flags %#x are invalid; combine COMM_NONBLOCKING, COMM_UNORDERED, "
                       "COMM_PROMPT, and one of COMM_CACHED and COMM_UNCACHED",
                       flags);
    }
    return COMM_OK;
}

/* Checks that and the other arguments, and stores its length. */
comm_status_t cm_copy_check(const void *dst, const void *src, size_t count, size_t size,
                            comm_flags_t flags, size_t *bytes);

/* A checked copy of at least one byte with COMM_UNORDERED, for a thread's or an aggregator's
 * record. It may return a handle, which the caller drops. */
comm_status_t cm_copy_unordered(struct thread_record *record, void *dst, const void *src,
                                size_t bytes, comm_flags_t flags, struct site site);

/* Call after buffering a get whose destination is a global pointer. It is a write that this locale
 * makes when the answer comes, so comm_order has to wait for it. */
void cm_order_note_get(void);

/* A checked, blocking, uncached copy. */
comm_status_t cm_copy_now(void *dst, const void *src, size_t bytes);

#endif
