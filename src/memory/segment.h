/* A locale's segment: the one memfd behind all the host memory that it shares.
 *
 * It has no name, so no /dev/shm limit applies and a killed job leaves nothing. Peers open it
 * through /proc. It starts with a control block, then lists the symmetric regions, so that peers on
 * the node attach them without asking. The heap follows. All calls are thread-safe. */
#ifndef CM_MEMORY_SEGMENT_H
#define CM_MEMORY_SEGMENT_H

#include "base/job.h"
#include "completion/doorbell.h"
#include "memory/region.h"

#define SIGNAL_ROUNDS 20
/* Parts are multiples of a huge page, and are taken from the lowest position that has room. */
#define SEGMENT_PART_BYTES (2 * MIB)
#define SEGMENT_FIRST_POSITION GRANULE_BYTES

struct control {
    _Alignas(64) struct doorbell doorbell;
    _Atomic(uint8_t) votes[SIGNAL_ROUNDS];
};

/* Creates it, and says in `self` where peers find it. */
comm_status_t cm_segment_open(struct member *self);
void cm_segment_close(void);

/* A locale's control block, or NULL if we cannot share memory with it. */
struct control *cm_segment_control(int32_t locale);

/* Takes a part of our own segment and maps it. It is zero, and has no memory behind it yet. */
comm_status_t cm_segment_take(size_t bytes, uint64_t *position, char **address);
/* Puts memory behind a range, so that touching it can neither fault nor get us killed. */
comm_status_t cm_segment_back(uint64_t position, char *address, size_t bytes);
void cm_segment_return(uint64_t position, char *address, size_t bytes);

/* The list of symmetric regions. */
comm_status_t cm_segment_list(const struct descriptor *descriptor);
bool cm_segment_look_up(int32_t locale, uint64_t offset, struct descriptor *descriptor);

/* Maps part of a peer's segment, to be released with munmap. A failure is explained. */
char *cm_segment_map(int32_t locale, uint64_t position, size_t bytes);

#endif
