#include "batch/serve.h"

#include "base/budget.h"
#include "base/reserve.h"
#include "batch/service.h"
#include "routes/serve.h"

#include <stdlib.h>

TAILQ_HEAD(service_list, batch_service);

/* Cached writes, which are served one batch of a peer at a time; and lanes that wait for memory. */
static struct service_list in_order = TAILQ_HEAD_INITIALIZER(in_order);
static struct service_list unfunded = TAILQ_HEAD_INITIALIZER(unfunded);
static size_t funded;

static struct batch_service *first_in_order(int32_t source) {
    struct batch_service *service = NULL;
    TAILQ_FOREACH (service, &in_order, link) {
        if (service->message.header.source == source) {
            break;
        }
    }
    return service;
}

static void run_work(struct task *task) {
    struct batch_service *const service = CONTAINER_OF(task, struct batch_service, operation.task);
    if (service->operation.status != COMM_OK) {
        cm_service_reply(service, service->operation.status, 0);
    } else {
        service->work(service);
    }
}

static void received(struct completion *completion, comm_status_t status) {
    struct batch_service *const service = CONTAINER_OF(completion, struct batch_service, moved);
    cm_operation_fail(&service->operation, status);
    cm_engine_schedule(&service->operation.task);
}

/* One lane is always let in, however small the budget. */
static void accept_what_fits(void) {
    while (!TAILQ_EMPTY(&unfunded)) {
        struct batch_service *const service = TAILQ_FIRST(&unfunded);
        const size_t payload_bytes = service->message.header.payload_bytes;
        const size_t bytes = round_up(payload_bytes + service->result_bytes, 128 * KIB);
        if (funded > 0 && funded + bytes > cm_budget_share(BUDGET_SERVING)) {
            return;
        }
        TAILQ_REMOVE(&unfunded, service, link);
        service->payload = VITAL(cm_buffer_get(BUDGET_SERVING, bytes));
        if (service->payload == NULL) {
            cm_fatal("no memory to receive another locale's batch; ending the job");
        }
        service->results = service->payload + payload_bytes;
        service->budgeted = bytes;
        funded += bytes;
        service->moved.done = received;
        cm_network_accept_served(
            &service->message, (struct buffer){.address = service->payload, .bytes = payload_bytes},
            &service->moved);
    }
}

static void admit(struct batch_service *service) {
    const struct message_header *const request = &service->message.header;
    cm_serve_count(1);
    if (service->message.offer != NULL) {
        TAILQ_INSERT_TAIL(&unfunded, service, link);
        accept_what_fits();
        return;
    }
    if (request->stream == STREAM_BEHIND) {
        TAILQ_INSERT_TAIL(&in_order, service, link);
    }
    if (request->stream != STREAM_BEHIND || first_in_order(request->source) == service) {
        cm_engine_schedule(&service->operation.task);
    }
}

/* It waits before it takes any memory of the budget, which those ahead of it may need. */
static void turn_has_come(struct early_request *turn, comm_status_t status) {
    struct batch_service *const service = CONTAINER_OF(turn, struct batch_service, turn);
    service->operation.status = status;
    admit(service);
}

static void count_served(const struct message_header *request) {
    if (request->stream == STREAM_NONE) {
        cm_network_count_served(request->source);
    }
}

void cm_service_refuse(const struct message_header *request, comm_status_t status) {
    cm_network_reply(request, status, NULL, 0);
    count_served(request);
}

void cm_service_begin(struct incoming *message, size_t result_bytes,
                      void (*work)(struct batch_service *service)) {
    const int32_t ahead =
        message->header.stream == STREAM_NONE ? cm_network_requests_ahead(&message->header) : 0;
    /* Each of those holds a credit of the sender's. */
    if (ahead > REQUEST_CREDITS) {
        cm_service_refuse(&message->header, COMM_ERR_SYSTEM);
        return;
    }
    const size_t payload_bytes = message->header.payload_bytes;
    const bool offered = message->offer != NULL;
    const size_t bytes =
        sizeof(struct batch_service) + (offered ? 0 : payload_bytes + result_bytes);
    /* Refused before its turn, it would be counted in the place of one that is ahead of it. */
    struct batch_service *const service = ahead > 0 ? VITAL(malloc(bytes)) : malloc(bytes);
    if (service == NULL && ahead > 0) {
        cm_fatal("no memory to keep a batch that arrived early; ending the job");
    }
    if (service == NULL) {
        cm_service_refuse(&message->header, COMM_ERR_MEMORY);
        return;
    }
    *service = (struct batch_service){
        .operation = {.task.run = run_work, .client = CLIENT_PEER},
        .message = *message,
        .turn = {.request = &service->message.header, .come = turn_has_come},
        .work = work,
        .result_bytes = result_bytes,
        .execution = {.operation = &service->operation, .then = &service->operation.task}};
    message->offer = NULL;
    if (!offered) {
        service->payload = memcpy(service + 1, message->data, payload_bytes);
        service->results = service->payload + payload_bytes;
    }
    if (ahead > 0) {
        cm_network_await_turn(&service->turn);
    } else {
        admit(service);
    }
}

static void end_service(struct task *task) {
    struct batch_service *const service = CONTAINER_OF(task, struct batch_service, operation.task);
    if (service->budgeted > 0) {
        funded -= service->budgeted;
        cm_buffer_put(BUDGET_SERVING, service->payload, service->budgeted);
        accept_what_fits();
    }
    free(service->operation.reason);
    free(service);
    cm_serve_count(-1);
}

static void replied(struct completion *completion, comm_status_t status) {
    (void)status;
    cm_engine_schedule(&CONTAINER_OF(completion, struct batch_service, moved)->operation.task);
}

void cm_service_reply(struct batch_service *service, comm_status_t status, size_t bytes) {
    const struct message_header *const request = &service->message.header;
    cm_execution_unpin(&service->execution);
    if (request->stream == STREAM_BEHIND) {
        TAILQ_REMOVE(&in_order, service, link);
        struct batch_service *const next = first_in_order(request->source);
        if (next != NULL) {
            cm_engine_schedule(&next->operation.task);
        }
    }
    count_served(request);
    service->operation.task.run = end_service;
    if (status == COMM_OK && bytes > 0) {
        service->moved.done = replied;
        cm_network_reply_with(request, &service->reply,
                              (struct buffer){.address = service->results, .bytes = bytes},
                              &service->moved);
        return;
    }
    if (status == COMM_OK && request->type == MESSAGE_BATCH &&
        (uint32_t)request->arguments[0] == BATCH_UNHURRIED) {
        cm_network_acknowledge(request);
    } else {
        cm_network_reply(request, status, NULL, 0);
    }
    end_service(&service->operation.task);
}

void cm_batch_serve_open(void) {
    cm_network_on(MESSAGE_BATCH, cm_serve_batch);
    cm_network_on(MESSAGE_LANE, cm_serve_lane);
    cm_network_on(MESSAGE_RELAY, cm_serve_relay);
}
