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

/* -1 for a range that has grown over several locales. */
static int32_t locale_of(const struct written_range *range) {
    const uint64_t locale = communication_address_locale(range->start);
    return locale == communication_address_locale(range->end - 1) ? (int32_t)locale : -1;
}

static void finish_locale(struct written *written, int32_t locale) {
    size_t kept = 0;
    for (size_t i = 0; locale >= 0 && i < written->count; i++) {
        if (locale_of(&written->ranges[i]) != locale) {
            written->ranges[kept++] = written->ranges[i];
        }
    }
    written->count = kept;
    /* Only finishing them all clears writes_behind, which reopens the inline paths. */
    cm_finish_writes_behind(kept > 0 ? locale : -1);
}

void cm_written_finish(struct written *written, uint64_t global, uint64_t end) {
    size_t i = 0;
    while (i < written->count && communication_thread_v1.writes_behind) {
        const struct written_range *const range = &written->ranges[i++];
        if (global < range->end && range->start < end) {
            finish_locale(written, locale_of(range));
            i = 0;
        }
    }
}
