/* Where a thread's cached writes may still be under way, as a few ranges that cover them.
 *
 * A loop's writes grow one range for each array, so they stay clear of its reads. Scattered writes
 * make the ranges too wide, which costs one needless wait and then starts them afresh. */
#ifndef CM_CACHE_WRITTEN_H
#define CM_CACHE_WRITTEN_H

#include <stddef.h>
#include <stdint.h>

#define WRITTEN_RANGES 16

struct written_range {
    uint64_t start;
    uint64_t end;
};

/* It means nothing while the thread's writes_behind is clear. */
struct written {
    size_t count;
    struct written_range ranges[WRITTEN_RANGES];
};

/* Call before cm_write_behind. */
void cm_written_add(struct written *written, uint64_t global, uint64_t end);

/* Completes the thread's cached writes to [global, end), if there may be any. */
void cm_written_finish(struct written *written, uint64_t global, uint64_t end);

#endif
