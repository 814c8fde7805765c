/* A kernel's requests, from the proxy's reading of them to their results. Each becomes an ordinary
 * call of the host, which never blocks for long. Only the proxy's thread makes these calls. */
#ifndef CM_PROXY_ERRANDS_H
#define CM_PROXY_ERRANDS_H

#include "base/extents.h"
#include "base/status.h"
#include "proxy/mishaps.h"
#include "proxy/ring.h"

#include <sys/queue.h>

/* Those outside the crowd are polled one by one. */
#define MAX_ACTIVE 512
#define MAX_ERRANDS 4096

struct errand {
    TAILQ_ENTRY(errand) link;
    struct order order;
    struct site site;
    /* The host's handle, and then its result. */
    comm_status_t status;
    /* What the host's call reads or writes after it has returned. */
    uint64_t value;
    char *staged;
    /* A fence, a conclusion or a member of a crowd waits for what the proxy had started before
     * this. */
    uint64_t horizon;
    bool in_crowd;
};

TAILQ_HEAD(errand_list, errand);

struct errands {
    struct ring *ring;
    int device;
    struct extents names;
    /* In the order of their tickets. */
    struct errand_list active;
    size_t active_count;
    /* When many threads wait for a word each, their requests share batches. */
    struct errand_list crowd;
    struct errand_list spare;
    size_t ever_used;
    struct errand all[MAX_ERRANDS];
    struct mishaps mishaps;
};

void cm_errands_open(struct errands *errands, struct ring *ring, int device);

static inline bool errands_have_room(const struct errands *errands) {
    return errands->active_count < MAX_ACTIVE &&
           (errands->ever_used < MAX_ERRANDS || !TAILQ_EMPTY(&errands->spare));
}

static inline bool errands_are_under_way(const struct errands *errands) {
    return errands->active_count > 0 || !TAILQ_EMPTY(&errands->crowd);
}

/* Learns what has failed so far, which then does not count against later requests. */
void cm_errands_look_back(struct errands *errands);

/* Needs room. Afterwards the request's slots, and unless it is answered its desk, are free. */
void cm_errands_start(struct errands *errands, const struct order *order);

/* Whether the next call has work to do. */
bool cm_errands_any_over(const struct errands *errands);
/* Sends the crowd's batches. Returns whether any errand had finished. */
bool cm_errands_finish(struct errands *errands);

#endif
