/* What the cache asks of the batches. Called without the engine's lock. */
#ifndef CM_BATCH_BEHIND_H
#define CM_BATCH_BEHIND_H

#include "base/status.h"
#include "completion/operation.h"
#include "memory/reach.h"

/* The longest copy that is batched or cached. */
#define SMALL_BYTES 1023

/* Takes a copy of up to SMALL_BYTES of host memory, for a range in another locale's region, host or
 * GPU, mapped or not. A thread's cached writes to one locale are applied in order. Sets
 * communication_thread_v1.writes_behind and .unsettled. A later failure goes to the next fence. */
comm_status_t cm_write_behind(const struct reach *reach, uint64_t global, const void *data,
                              size_t bytes, struct site site);

/* Completes this thread's cached writes, and clears writes_behind. Any fence or release by this
 * thread does so too. */
void cm_finish_writes_behind(void);

struct wanted {
    uint64_t global;
    void *host;
    uint32_t bytes;
};

/* Fetches up to 256 ranges of up to 1 KiB from one locale, by one message. Unless it returns an
 * error, it finishes `operation`. */
comm_status_t cm_fetch_many(int32_t locale, const struct wanted *wanted, size_t count,
                            struct operation *operation);

#endif
