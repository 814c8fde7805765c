/* A parcel copies one box of a shape by way of one buffer: it fetches the box's indices, fills the
 * buffer from src, and empties it into dst. */
#ifndef CM_SHAPE_PARCEL_H
#define CM_SHAPE_PARCEL_H

#include "routes/piece.h"
#include "shape/kernel.h"
#include "shape/loan.h"

enum carriage {
    CARRY_PACKED,    /* the data passes through the buffer */
    CARRY_ON_DEVICE, /* both sides are on one GPU, and only the indices pass through */
    CARRY_FORWARDED, /* both sides are remote, and src's owner makes the copy */
};

struct parcel {
    /* The caller sets these, and zeroes the rest. The ends' addresses are not used. */
    struct shape box;
    const struct end *ends;
    /* The box's own, which have been checked. */
    struct end indices;
    enum carriage carriage;
    /* It is its operation's only one. */
    bool alone;
    /* Takes any failure. */
    struct operation *operation;
    /* The parcel's last act. */
    void (*finished)(struct parcel *parcel);

    struct task task;
    /* What the task does next, unless the operation has failed. */
    void (*next)(struct parcel *parcel);
    struct loan loan;
    union {
        struct piece piece;
        struct kernel kernel;
        struct request request;
    };
};

/* Needs the engine's lock. The parcel finishes in a later task. */
void cm_parcel_start(struct parcel *parcel);

#endif
