/* Applying a lane's records to host memory. */
#ifndef CM_BATCH_APPLY_H
#define CM_BATCH_APPLY_H

#include "batch/wire.h"

struct lane_records {
    uint32_t mode;
    uint64_t operand;
    const char *records;
    size_t count;
    /* For a fetching mode: where the words go, either in a row or each to its own address. */
    char *fetched;
    const uintptr_t *destinations;
};

/* Applies those whose index is below `words`, in any order, and returns whether that was all. The
 * mode is valid, and the memory aligned. */
bool cm_apply_lane(const struct lane_records *lane, char *memory, uint64_t words);

#endif
