/* Holdings: the memory that this locale has put into the global address space, as chunks of the
 * heap and exposed ranges. Each call is thread-safe. Only the look-ups may be made under the
 * engine's lock. */
#ifndef CM_MEMORY_HOLDING_H
#define CM_MEMORY_HOLDING_H

#include "memory/region.h"

#include <sys/queue.h>

struct holding {
    char *address;
    size_t bytes;
    int device; /* -1 for host memory */
    bool symmetric;
    bool exposed;
    /* Of a chunk of host memory, in the segment. */
    uint64_t position;

    uint64_t offset;
    struct region *region;
    LIST_ENTRY(holding) among_empty;
};

/* Gives a holding its offsets and makes it reachable. A symmetric one takes room for `widest`
 * bytes, the largest share of any locale, so that all locales choose the same offsets. */
comm_status_t cm_holding_enter(struct holding *holding, size_t widest);

/* Hides a holding from the look-ups below. */
void cm_holding_hide(struct holding *holding);
/* Makes a hidden holding unreachable, and frees its offsets. See cm_withdraw. */
bool cm_holding_leave(struct holding *holding);

/* The chunk, or the exposure, that holds a plain address; or NULL. An exposure that starts there
 * comes first, even if it is empty. */
struct holding *cm_holding_chunk_at(uintptr_t address);
struct holding *cm_holding_exposure_at(uintptr_t address);
/* The holding whose offsets include this one, or NULL. */
struct holding *cm_holding_at_offset(uint64_t offset);
/* Any holding, or NULL. */
struct holding *cm_holding_any(void);

/* Finds the offset of a plain address, in symmetric memory if so asked. */
bool cm_holding_offset_of(uintptr_t address, bool symmetric_only, uint64_t *offset);

#endif
