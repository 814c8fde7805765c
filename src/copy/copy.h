/* The parts of the public copy that its relatives share. Called without the engine's lock. */
#ifndef CM_COPY_COPY_H
#define CM_COPY_COPY_H

#include "base/status.h"
#include "completion/thread.h"

/* Checks a copy's arguments, and stores its length. */
comm_status_t cm_copy_check(const void *dst, const void *src, size_t count, size_t size,
                            comm_flags_t flags, size_t *bytes);

/* A checked copy of at least one byte with COMM_UNORDERED, for a thread's or an aggregator's
 * record. It may return a handle, which the caller drops. */
comm_status_t cm_copy_unordered(struct thread_record *record, void *dst, const void *src,
                                size_t bytes, comm_flags_t flags, struct site site);

/* A checked, blocking, uncached copy. */
comm_status_t cm_copy_now(void *dst, const void *src, size_t bytes);

#endif
