/* Regions: the ranges of each locale's offsets that have memory behind them.
 *
 * A locale has a record of each region of its own, and of each peer's that it has attached.
 * Unless it says otherwise, each call and field needs the engine's lock. */
#ifndef CM_MEMORY_REGION_H
#define CM_MEMORY_REGION_H

#include "base/extents.h"
#include "gpu/table.h"
#include "network/transport.h"

#include <communication/detail/inline.h>

#define GRANULE_BYTES (UINT64_C(1) << COMM_DETAIL_GRANULE_BITS)

/* How another process on the node can map a region. */
enum sharing {
    SHARING_NONE,
    SHARING_FILE,
    SHARING_IPC
};

/* What a peer is told about a region. */
struct descriptor {
    uint64_t offset;
    uint64_t bytes;
    /* In its owner's process. */
    uint64_t address;
    /* Where it starts in the owner's segment, or in the exported GPU allocation. */
    uint64_t position;
    uint8_t sharing;
    uint8_t on_gpu;
    uint8_t exposed;
    /* A running kernel may not see others' writes to it. */
    uint8_t coarse;
    /* For GPU memory, as the table's card_of gives it. */
    uint32_t card;
    struct gpu_ipc_handle ipc;
};

enum mapping {
    MAPPING_UNTRIED,
    MAPPING_UNDER_WAY,
    MAPPING_SETTLED
};

struct region {
    /* Read without the lock. So that this is safe, a record is never freed while the job runs, and
     * is reused only for a region with the same start. */
    struct communication_window window;

    struct descriptor descriptor;
    int32_t locale;
    /* Transfers and handlers that use it. It is not unmapped before they are done. */
    unsigned pins;
    enum mapping mapping;
    /* In this process, or NULL; and for GPU memory the device that reaches it. */
    char *address;
    int device;

    /* A peer's: our key to it. */
    struct remote_key *key;
    /* Our own: its registration, and the locales that have asked about it. */
    struct registration *registration;
    struct buffer packed_key;
    struct extents attached;
};

/* The number of offsets that a region takes. The byte past its end is never another's start. */
static inline uint64_t region_span(uint64_t bytes) {
    return (bytes / GRANULE_BYTES + 1) * GRANULE_BYTES;
}

comm_status_t cm_regions_open(void);
/* Visits every listed region of this locale, or of all the others. */
void cm_regions_visit(bool own, void (*visit)(struct region *region));
void cm_regions_close(void);

/* Lists a region, whose offsets must be free. NULL if out of memory. */
struct region *cm_region_add(int32_t locale, const struct descriptor *descriptor);
/* Records where it is in this process, if anywhere. Host memory then takes the inline path. */
void cm_region_settle(struct region *region, char *address, int device);
/* Afterwards it is not found. Those who have pinned it can go on. */
void cm_region_unlist(struct region *region);

/* Registers what to call whenever a region is unlisted. */
void cm_regions_on_unlist(void (*unlisted)(void));

/* Who is told, without the lock, when a peer's region has been mapped, and before any region that
 * is mapped here goes. NULL for nobody. */
extern const struct mapping_watcher {
    void (*mapped)(const struct region *region);
    void (*going)(uint64_t global);
} * cm_mapping_watcher;

/* Rises whenever a region is unlisted, and is never 0. It needs no lock. */
uint64_t cm_regions_version(void);

/* The region whose offsets include a global address of a valid locale, or NULL. Without the lock,
 * only its window may be read. */
struct region *cm_region_find(uint64_t global);
/* This locale's region whose memory holds a range that a peer names, or NULL. The offset is at most
 * COMM_DETAIL_OFFSET_MASK. Even an empty range must start on one of the region's bytes. */
struct region *cm_region_find_own(uint64_t offset, size_t bytes);
/* Visits the peers' regions that start at an offset. */
void cm_region_visit_twins(uint64_t offset, void (*visit)(struct region *region));

/* Whether a range that starts in the region's offsets lies within its memory. Explains if not. */
comm_status_t cm_region_check(const struct region *region, uint64_t global, size_t bytes);
/* Explains that there is no region at a global address. */
comm_status_t cm_region_explain_absence(uint64_t global);

/* Without the lock: if a global range is mapped host memory, stores its address here, and has the
 * inline path find it next time. */
bool cm_region_resolve_host(uint64_t global, size_t bytes, uintptr_t *address);

#endif
