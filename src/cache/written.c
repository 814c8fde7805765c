#include "cache/written.h"

#include "batch/behind.h"

#include <communication/detail/lanes.h>

static uint64_t gap(const struct written_range *range, uint64_t global, uint64_t end) {
    if (global > range->end) {
        return global - range->end;
    }
    return end < range->start ? range->start - end : 0;
}

void cm_written_add(struct written *written, uint64_t global, uint64_t end) {
    if (!communication_thread_v1.writes_behind) {
        written->count = 0;
    }
    size_t nearest = 0;
    uint64_t least = UINT64_MAX;
    /* The newest range is the likeliest to go on. */
    for (size_t i = written->count; i-- > 0 && least > 0;) {
        const uint64_t distance = gap(&written->ranges[i], global, end);
        nearest = distance < least ? i : nearest;
        least = smaller(least, distance);
    }
    if (least > 0 && written->count < WRITTEN_RANGES) {
        written->ranges[written->count++] = (struct written_range){global, end};
        return;
    }
    struct written_range *const range = &written->ranges[nearest];
    range->start = smaller(range->start, global);
    range->end = larger(range->end, end);
}

void cm_written_finish(struct written *written, uint64_t global, uint64_t end) {
    for (size_t i = 0; i < written->count && communication_thread_v1.writes_behind; i++) {
        if (global < written->ranges[i].end && written->ranges[i].start < end) {
            written->count = 0;
            cm_finish_writes_behind();
        }
    }
}
