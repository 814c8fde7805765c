/* The per-thread cache of other locales' memory. Called without the engine's lock. */
#ifndef CM_CACHE_CACHE_H
#define CM_CACHE_CACHE_H

#include "base/status.h"
#include "completion/thread.h"

#define CACHE_DECLINED 1

/* A blocking copy of 1 to SMALL_BYTES between `host` and a checked global pointer. Returns COMM_OK,
 * an explained error, or CACHE_DECLINED if the caller should make an ordinary copy: the range is
 * this locale's, or mapped host memory, or there is no memory for a cache. */
comm_status_t cm_cache_read(void *host, uint64_t global, size_t bytes);
comm_status_t cm_cache_write(uint64_t global, const void *host, size_t bytes, struct site site);

/* Call before any other operation of this thread on a range; a plain address is ignored. It
 * completes the thread's cached writes there and, if the operation `writes`, drops its lines and
 * the fetches under way for them. It costs a few nanoseconds if the thread has no cache. */
void cm_cache_bypass(uint64_t address, size_t bytes, bool writes);

/* Starts fetching as much of a range at a checked global pointer as the cache holds. Only a range
 * outside its owner's memory, or an owner that cannot be asked, is an error. */
comm_status_t cm_cache_prefetch(uint64_t global, size_t bytes);

/* At finalize, before the last barrier: waits for every thread's fetches. */
void cm_caches_drain(void);

/* At finalize, when nothing is under way. */
void cm_caches_close(void);

#endif
