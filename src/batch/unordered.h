/* Buffered operations, for a thread's record or an aggregator's. Called without the engine's lock.
 */
#ifndef CM_BATCH_UNORDERED_H
#define CM_BATCH_UNORDERED_H

#include "batch/batch.h"

void cm_unordered_open(void);
/* At finalize, when nothing is under way. */
void cm_unordered_close(void);

/* The longest put from host memory to memory that is not mapped, which a thread's batch can take.
 */
size_t cm_unordered_longest_put(void);

/* Buffers such a put, or a copy of 1 to SMALL_BYTES whose ends are not both mapped host memory.
 * With COMM_PROMPT it may send it instead. */
comm_status_t cm_unordered_copy(struct thread_record *record, const struct place *dst,
                                const struct place *src, size_t bytes, comm_flags_t flags,
                                struct site site);

/* Buffers an atomic, or applies it if that is faster. `old` is NULL or mapped here. */
comm_status_t cm_unordered_atomic(struct thread_record *record, const struct place *target,
                                  const struct word_update *update, const struct place *old,
                                  comm_flags_t flags, struct site site);

/* The usual cases of those two, for an unsettled thread with no cache: a copy to or from host
 * memory, or a valid atomic that fetches nothing, on a region used lately and into an open batch.
 * False in any other case, or for any other flags. */
bool cm_unordered_copy_quickly(uint64_t global, char *host, bool put, size_t bytes,
                               comm_flags_t flags);
bool cm_unordered_atomic_quickly(uint64_t global, const struct word_update *update,
                                 comm_flags_t flags);

/* NULL is explained. */
comm_aggregator_t *cm_aggregator_create(size_t buffer_bytes);
struct thread_record *cm_aggregator_record(comm_aggregator_t *aggregator);
/* An error has been printed, and becomes this thread's last. */
comm_status_t cm_aggregator_flush(comm_aggregator_t *aggregator);
void cm_aggregator_destroy(comm_aggregator_t *aggregator);

#endif
