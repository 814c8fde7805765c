/* The address ranges that the runtime knows. Any thread may use these calls. */
#ifndef CM_TESTS_STANDIN_RANGES_H
#define CM_TESTS_STANDIN_RANGES_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum range_kind {
    RANGE_DEVICE,
    RANGE_IMPORTED,
    RANGE_MANAGED,
    RANGE_PINNED,
    RANGE_REGISTERED,
};

struct range {
    enum range_kind kind;
    int device;
    /* The address that the program sees, and where the bytes are. For memory on a device they
     * differ, and `base` is inaccessible unless a kernel of the program runs. */
    char *base;
    char *contents;
    size_t bytes;
    /* Of device and imported memory, in the file of the process that allocated it. */
    off_t file_offset;
};

static inline bool range_is_on_device(const struct range *range) {
    return range->kind == RANGE_DEVICE || range->kind == RANGE_IMPORTED;
}

/* These bracket each kernel of the program, which uses GPU memory by its `base`. */
void ranges_admit_kernel(void);
void ranges_dismiss_kernel(void);

/* False when it overlaps a known range. */
bool ranges_add(const struct range *range);
/* The range that holds `address`. */
bool ranges_find(const void *address, struct range *range);
/* Forgets the range of this kind that starts at `base`. */
bool ranges_take(const void *base, enum range_kind kind, struct range *range);

/* Sets `base` and `contents` of device or imported memory, whose bytes are in `file`. */
bool range_map(struct range *range, int file);
void range_unmap(const struct range *range);

#endif
