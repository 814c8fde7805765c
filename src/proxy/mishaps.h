/* Which of a GPU's requests have failed, by ticket. Only the proxy's thread calls these. */
#ifndef CM_PROXY_MISHAPS_H
#define CM_PROXY_MISHAPS_H

#include "base/status.h"

#define REMEMBERED_HANDLES 1024

struct mishap {
    /* The ticket after the request, or after the last that it may have hit. */
    uint64_t end;
    comm_status_t status;
};

/* Zero at first. */
struct mishaps {
    /* In the log of failures. */
    uint64_t position;
    /* The latest among unordered requests: the loss of a locale, which spares those for other
     * locales, and anything else. */
    struct mishap loss;
    struct mishap other;

    struct mishap handles[REMEMBERED_HANDLES];
    uint64_t failed_handles;
    uint64_t forgotten_up_to;
};

/* Learns of the batches that have failed. They hold no request that ends after `end`. */
void cm_mishaps_collect(struct mishaps *mishaps, uint64_t end);

void cm_mishaps_add_unordered(struct mishaps *mishaps, struct mishap mishap);
void cm_mishaps_add_handle(struct mishaps *mishaps, struct mishap mishap);

/* The result of complete unordered requests after a ticket, between two locales. A batch does not
 * say which of its operations failed, so it may be the failure of a neighbour. */
comm_status_t cm_mishaps_since(const struct mishaps *mishaps, uint64_t ticket, int32_t one,
                               int32_t other);

/* The result of a complete request with a handle. An error that is new has been printed. */
comm_status_t cm_mishaps_of_handle(const struct mishaps *mishaps, comm_status_t handle,
                                   struct site site);

/* What a kernel's fence returns, until a fence of the host has. */
comm_status_t cm_mishaps_unreported(void);

#endif
