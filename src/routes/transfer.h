/* A transfer: a copy that the inline path cannot make. It resolves both ends, chooses the route,
 * and runs it as a pipeline of pieces. */
#ifndef CM_ROUTES_TRANSFER_H
#define CM_ROUTES_TRANSFER_H

#include "memory/attach.h"
#include "routes/piece.h"

struct transfer {
    struct operation operation;
    struct end dst;
    struct end src;
    size_t bytes;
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

/* The end for a checked global pointer, which the transfer resolves. */
struct end cm_end_global(uint64_t global);

/* The end for any checked pointer. Called without the engine's lock. */
comm_status_t cm_end_of(const void *pointer, struct end *end);

/* Makes `transfer->operation` ready to start. */
void cm_transfer_prepare(struct transfer *transfer, struct end dst, struct end src, size_t bytes);

#endif
