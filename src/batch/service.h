/* A peer's batch or lane, from its arrival to its reply. Private to the serving code. */
#ifndef CM_BATCH_SERVICE_H
#define CM_BATCH_SERVICE_H

#include "batch/execute.h"
#include "batch/wire.h"
#include "network/network.h"

struct batch_service {
    struct operation operation;
    TAILQ_ENTRY(batch_service) link;
    struct incoming message;
    struct early_request turn;
    /* Carries it out once the payload is here, and ends with cm_service_reply. */
    void (*work)(struct batch_service *service);

    /* The payload, then room for the results. It counts against the budget if it was offered. */
    char *payload;
    char *results;
    size_t result_bytes;
    size_t budgeted;

    size_t position;
    size_t prefetched;
    size_t result_position;
    uint64_t refused;
    struct region *region;
    struct execution execution;
    struct completion moved;
    struct outgoing reply;
};

/* Takes over a checked message whose reply has at most `result_bytes`. */
void cm_service_begin(struct incoming *message, size_t result_bytes,
                      void (*work)(struct batch_service *service));

/* Answers a batch or a lane that will not be served. */
void cm_service_refuse(const struct message_header *request, comm_status_t status);

/* Sends a status, or with COMM_OK the first `bytes` of the results, and ends the service. */
void cm_service_reply(struct batch_service *service, comm_status_t status, size_t bytes);

/* The handlers. */
void cm_serve_batch(struct incoming *message);
void cm_serve_relay(struct incoming *message);
void cm_serve_lane(struct incoming *message);

#endif
