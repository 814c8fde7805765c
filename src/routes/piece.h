/* A piece moves bytes between two ends: in one leg, or in two by way of a staging buffer.
 * Transfers and the serving of peers' requests are both made of pieces. */
#ifndef CM_ROUTES_PIECE_H
#define CM_ROUTES_PIECE_H

#include "completion/operation.h"
#include "memory/region.h"
#include "network/network.h"
#include "routes/work.h"

enum end_kind {
    END_HOST,   /* mapped here */
    END_PINNED, /* mapped here, and a GPU can copy it */
    END_GPU,    /* mapped here */
    END_REMOTE, /* reached by a request to its owner */
    END_WIRE,   /* the payload of a peer's request, or of our reply */
};

struct end {
    enum end_kind kind;
    int device;
    /* Global for a remote end. */
    char *address;
    /* If it was given as a global pointer. */
    struct region *region;
};

struct piece {
    /* The caller sets these. Unless it is a single GPU copy, it has at most PIECE_BYTES. */
    struct end dst;
    struct end src;
    size_t bytes;
    bool staged;
    enum staging_use use;
    int32_t peer;
    /* No other piece of its operation is under way, or could be. */
    bool alone;
    /* Of the copy that it is part of, if that is this locale's. */
    size_t whole_bytes;
    /* As for a transfer. */
    bool whole_words;
    /* For a wire end. */
    struct incoming *message;
    /* Takes any failure. */
    struct operation *operation;
    /* The piece's last act. */
    void (*finished)(struct piece *piece);

    struct task task;
    unsigned legs_started;
    struct claim buffer;
    /* For the leg under way. */
    struct task step;
    struct end leg_dst;
    struct end leg_src;
    struct work work;
    struct completion moved;
    struct request request;
    /* A put of one word, which is sent from here. */
    uint64_t word;
};

/* Needs the engine's lock. The piece finishes in a later task. */
void cm_piece_start(struct piece *piece);

/* For two ends in GPU memory: a device whose kernels reach both, or -1. */
int cm_device_for_span(const struct end *dst, const struct end *src);

#endif
