/* What a thread knows of the regions that it uses, so that small operations need no lock. */
#ifndef CM_MEMORY_REACH_H
#define CM_MEMORY_REACH_H

#include <communication/abi.h>

#include <stdbool.h>

struct reach {
    /* The region's global start, and its size. */
    uint64_t start;
    uint64_t bytes;
    /* In this process, or NULL; and for GPU memory the device that reaches it. */
    char *address;
    int device;
    int32_t locale;
    bool on_gpu;
    bool exposed;
    /* The low bits of its address in its owner, which decide what is aligned. */
    uint8_t alignment;
};

/* The low bits of a global address of the region, as its owner has it. */
static inline uint64_t reach_low_bits(const struct reach *reach, uint64_t global) {
    return reach->alignment + (global - reach->start);
}

#define REACH_UNKNOWN 1

/* Finds the region that holds a range at a checked global pointer. Returns COMM_OK or an explained
 * error; or, unless `may_wait`, REACH_UNKNOWN if its owner has to be asked. Called without the
 * engine's lock. It takes a few nanoseconds for the regions that the thread used last. */
comm_status_t cm_reach(uint64_t global, size_t bytes, bool may_wait, struct reach *reach);

/* The same if the thread used that region lately, else NULL. It lasts until its next call here. */
const struct reach *cm_reach_remembered(uint64_t global, size_t bytes);

#endif
