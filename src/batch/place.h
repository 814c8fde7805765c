/* One end of a small operation. */
#ifndef CM_BATCH_PLACE_H
#define CM_BATCH_PLACE_H

#include "memory/reach.h"

struct place {
    /* Where it is in this process, or NULL; and the device that reaches it there, or -1. */
    char *address;
    int device;
    /* 0 for a plain pointer, whose `reach` says only that it is this locale's. */
    uint64_t global;
    struct reach reach;
};

/* For a checked pointer. Returns what cm_reach does. Called without the engine's lock. */
comm_status_t cm_place_of(const void *pointer, size_t bytes, bool may_wait, struct place *place)
    COMM_ADDRESS_ONLY(1);

static inline bool place_is_host(const struct place *place) {
    return place->address != NULL && place->device < 0;
}

#endif
