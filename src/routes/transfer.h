/* A transfer: a copy that the inline path cannot make. It resolves both ends, chooses the route,
 * and runs it as a pipeline of pieces. */
#ifndef CM_ROUTES_TRANSFER_H
#define CM_ROUTES_TRANSFER_H

#include "memory/attach.h"
#include "routes/piece.h"

enum route {
    ROUTE_MEMCPY,
    ROUTE_GPU_LOCAL,
    ROUTE_SHARED_MEMORY,
    ROUTE_GPU_IPC,
    ROUTE_NETWORK,
    ROUTES
};

/* The route that one end needs. A copy takes that of the end which is further away. */
static inline enum route route_of_end(enum end_kind kind, bool is_peers) {
    return kind == END_REMOTE ? ROUTE_NETWORK
           : kind == END_GPU  ? (is_peers ? ROUTE_GPU_IPC : ROUTE_GPU_LOCAL)
                              : (is_peers ? ROUTE_SHARED_MEMORY : ROUTE_MEMCPY);
}

static inline enum route route_of_both(enum route one, enum route other) {
    return one > other ? one : other;
}

const char *cm_route_name(enum route route);

struct transfer {
    struct operation operation;
    struct end dst;
    struct end src;
    size_t bytes;
    /* For a get: no aligned word in it may be torn by a write to the source. */
    bool whole_words;
    /* Stops once the ends are resolved. */
    bool resolve_only;
    /* Set then, unless it has failed. */
    const char *route;

    struct attaching attaching[2];
    /* The owner of the end that the network reaches. */
    int32_t peer;
    size_t piece_bytes;
    size_t bytes_issued;
    unsigned depth;
    unsigned in_flight;
    bool staged;
    bool backwards;
    struct request forward;
};

/* The end for a global address in a region that is mapped here. */
static inline struct end end_in(struct region *region, uint64_t global) {
    return (struct end){region->descriptor.on_gpu ? END_GPU : END_HOST, region->device,
                        region->address + (global - region->window.start), region};
}

static inline bool end_is_resolved(const struct end *end) {
    return end->kind != END_REMOTE || end->region != NULL;
}

/* The end for a checked global pointer, which the transfer resolves. */
struct end cm_end_global(uint64_t global);

/* The end for any checked pointer. Called without the engine's lock. */
comm_status_t cm_end_of(const void *pointer, struct end *end);

/* Finds the region of an unresolved end that covers a global range, and returns as cm_attach does.
 * The end stays remote unless that is mapped here. These two need the engine's lock. */
comm_status_t cm_end_resolve(struct end *end, struct attaching *attaching, uint64_t global,
                             size_t bytes);
/* Unpins the regions that a copy's two ends have found. */
void cm_ends_release(const struct attaching attaching[2]);

/* Whether a network that takes GPU memory may be given this much of such an end now. Needs the
 * engine's lock. */
bool cm_end_suits_network(const struct end *end, size_t bytes);

/* Makes `transfer->operation` ready to start. */
void cm_transfer_prepare(struct transfer *transfer, struct end dst, struct end src, size_t bytes);

#endif
