/* COMM_CHECK's record of each allocation. A freed one stays in quarantine for a while, so that its
 * place is not reused. Each call is thread-safe, and is made without the engine's lock. */
#ifndef CM_DIAGNOSTICS_ALLOCATIONS_H
#define CM_DIAGNOSTICS_ALLOCATIONS_H

#include "base/status.h"
#include "memory/heap.h"

/* What a locale knows of an allocation, and tells others. */
struct allocation {
    /* In the terms of the address that it was looked up by. 0 if there is none. */
    uint64_t start;
    uint64_t bytes;
    /* The lines, as text. The second is empty while it is live. */
    char made[SITE_TEXT_BYTES];
    char freed[SITE_TEXT_BYTES];
};

void cm_allocations_open(void);
void cm_allocations_close(void);

/* The unused bytes that follow an allocation of this size. */
size_t cm_allocation_gap(size_t bytes);

/* Records a block that has room for `bytes` and their gap. */
comm_status_t cm_allocation_enter(const struct block *block, size_t bytes, struct site site);
/* Undoes that, if it took place. */
void cm_allocation_forget(const struct block *block);

/* Explains a second free. */
comm_status_t cm_allocation_check_live(const struct block *block);
/* Puts a block into quarantine, and waits until the locales that knew of it have been told. */
comm_status_t cm_allocation_retire(const struct block *block, struct site site);
/* While a quarantine is overfull, takes out a block for the caller to release. */
bool cm_allocation_take_expired(bool symmetric, struct block *block);

/* Finds an allocation that, with its gap, overlaps a nonempty range: a plain one, or a global one
 * that is symmetric or this locale's. */
struct allocation cm_allocation_find(uint64_t address, size_t bytes);

/* The same for another locale's local memory: if it is known here, and by asking. */
struct allocation cm_allocation_recall(uint64_t global);
comm_status_t cm_allocation_ask(uint64_t global, struct allocation *allocation);

#endif
