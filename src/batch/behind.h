/* Cached writes, which travel in their thread's batches. Called without the engine's lock. */
#ifndef CM_BATCH_BEHIND_H
#define CM_BATCH_BEHIND_H

#include "base/status.h"
#include "memory/reach.h"

/* The longest copy that is batched or cached. */
#define SMALL_BYTES 1023

/* Takes a copy of up to SMALL_BYTES of host memory, for a range in another locale's region, host or
 * GPU, mapped or not. A thread's cached writes to one locale are applied in order, and so are the
 * unordered operations that it starts after them. Sets communication_thread_v1.writes_behind and
 * .unsettled. A later failure goes to the next fence. */
comm_status_t cm_write_behind(const struct reach *reach, uint64_t global, const void *data,
                              size_t bytes, struct site site);

/* Completes this thread's cached writes to a locale, or with -1 to all, which also clears
 * writes_behind. Any fence or release by this thread does the latter too. */
void cm_finish_writes_behind(int32_t locale);

#endif
