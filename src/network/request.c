/* Requests: their credits, tokens and replies. */
#include "base/job.h"
#include "base/settings.h"
#include "network/peer.h"

#include <communication/detail/inline.h>

#define TOKEN_SLOT_BITS 8
/* The receiver may have to keep an eager payload, so this many of its bytes cost one credit. */
#define BYTES_PER_CREDIT (4 * KIB)

static enum credit_kind kind_of(const struct request *request) {
    return cm_message_forms[request->message.header.type].forwards ? CREDIT_FORWARD
                                                                   : CREDIT_REQUEST;
}

static unsigned cost_of(const struct request *request) {
    const size_t bytes = request->message.payload.bytes;
    return 1 + (unsigned)(bytes <= EAGER_BYTES ? bytes / BYTES_PER_CREDIT : 0);
}

static size_t slot_of(uint64_t token) {
    return token % (1U << TOKEN_SLOT_BITS);
}

bool cm_requests_in_flight(const struct peer *peer) {
    return peer->credits_used[CREDIT_REQUEST] + peer->credits_used[CREDIT_FORWARD] > 0;
}

const char *cm_requests_name_oldest(const struct peer *peer) {
    const char *name = NULL;
    uint64_t oldest = UINT64_MAX;
    for (size_t slot = 0; slot < REQUEST_SLOTS; slot++) {
        const struct request *const request = peer->in_flight[slot];
        if (request != NULL && request->message.header.token < oldest) {
            oldest = request->message.header.token;
            name = cm_message_forms[request->message.header.type].name;
        }
    }
    return name != NULL ? name : "a request";
}

static void note_time(struct peer *peer) {
    if (cm_settings.timeout_ns != 0) {
        peer->heard_at = clock_ns();
    }
}

static void issue(struct peer *peer, struct request *request) {
    struct message_header *const header = &request->message.header;
    size_t slot = 0;
    while (peer->in_flight[slot] != NULL) {
        slot++;
    }
    /* Forwarded copies alone are given longer, so their time does not count against another. */
    if (peer->credits_used[CREDIT_REQUEST] + peer->credits_used[kind_of(request)] == 0) {
        note_time(peer);
    }
    peer->in_flight[slot] = request;
    peer->credits_used[kind_of(request)] += cost_of(request);
    header->token = ++peer->tokens << TOKEN_SLOT_BITS | slot;
    count_sent(header->type, request->message.payload.bytes + request->reply.bytes);
    request->awaits_reply = request->key == NULL;
    request->steps_left = request->awaits_reply ? 2 : 1;
    cm_engine_disturb();
    if (request->awaits_reply) {
        cm_peer_send(peer, &request->message);
    } else if (header->type == MESSAGE_PUT) {
        cm_transport->put(peer->link, request->message.payload, header->arguments[0], request->key,
                          &request->sent);
    } else {
        request->reply_bytes = request->reply.bytes;
        cm_transport->get(peer->link, request->reply, header->arguments[0], request->key,
                          &request->sent);
    }
}

void cm_requests_issue(struct peer *peer) {
    static const unsigned credits[CREDIT_KINDS] = {REQUEST_CREDITS, FORWARD_CREDITS};
    for (size_t kind = 0; kind < CREDIT_KINDS; kind++) {
        struct outgoing_queue *const queue = &peer->waiting[kind];
        while (!STAILQ_EMPTY(queue) && peer->loss == COMM_OK) {
            struct request *const next = CONTAINER_OF(STAILQ_FIRST(queue), struct request, message);
            if (peer->credits_used[kind] + cost_of(next) > credits[kind]) {
                break;
            }
            STAILQ_REMOVE_HEAD(queue, link);
            issue(peer, next);
        }
    }
}

static void finish_step(struct request *request, comm_status_t status) {
    struct peer *const peer = cm_peer(request->locale);
    request->status = request->status == COMM_OK ? status : request->status;
    if (--request->steps_left > 0) {
        return;
    }
    peer->in_flight[slot_of(request->message.header.token)] = NULL;
    peer->credits_used[kind_of(request)] -= cost_of(request);
    note_time(peer);
    cm_engine_schedule(request->then);
    /* As a task, since issuing from inside a completion could nest without bound. */
    if (!STAILQ_EMPTY(&peer->waiting[kind_of(request)]) && !peer->issuing) {
        peer->issuing = true;
        cm_engine_schedule(&peer->issue);
    }
}

static void finish_transport_step(struct request *request, comm_status_t status) {
    struct peer *const peer = cm_peer(request->locale);
    if (status != COMM_OK) {
        cm_peer_lose(peer, COMM_ERR_PEER_LOST);
    }
    finish_step(request, status == COMM_OK ? COMM_OK : peer->loss);
}

static void sent(struct completion *completion, comm_status_t status) {
    finish_transport_step(CONTAINER_OF(completion, struct request, sent), status);
}

static void received(struct completion *completion, comm_status_t status) {
    finish_transport_step(CONTAINER_OF(completion, struct request, received), status);
}

void cm_network_request(struct request *request) {
    struct peer *const peer = cm_peer(request->locale);
    request->status = peer->loss == COMM_OK ? COMM_OK : COMM_ERR_PEER_LOST;
    request->reply_bytes = 0;
    request->third = 0;
    request->sent.done = sent;
    request->received.done = received;
    request->message.completion = &request->sent;
    if (request->status != COMM_OK) {
        cm_engine_schedule(request->then);
        return;
    }
    STAILQ_INSERT_TAIL(&peer->waiting[kind_of(request)], &request->message, link);
    cm_requests_issue(peer);
}

void cm_requests_take_reply(struct incoming *reply) {
    const struct message_header *const header = &reply->header;
    const size_t slot = slot_of(header->token);
    struct request *const request =
        slot < REQUEST_SLOTS ? cm_peer(header->source)->in_flight[slot] : NULL;
    if (request == NULL || request->message.header.token != header->token ||
        !request->awaits_reply) {
        if (header->token == TOKEN_OF_NOTICE &&
            header->arguments[0] == (uint64_t)COMM_ERR_PEER_LOST) {
            cm_peer_take_notice(cm_peer(header->source), header->arguments[1] != 0);
        } else {
            NOTICE_ONCE("ignoring a reply from locale %d that matches no request", header->source);
        }
        return;
    }
    request->awaits_reply = false;
    request->reply_bytes = header->payload_bytes;
    const comm_status_t status = (comm_status_t)header->arguments[0];
    const bool exact = request->message.header.type == MESSAGE_GET;
    if (status != COMM_OK) {
        request->third =
            header->arguments[1] <= (uint64_t)cm_job.size ? (uint32_t)header->arguments[1] : 0;
        finish_step(request,
                    status < 0 && status >= COMM_ERR_UNSUPPORTED ? status : COMM_ERR_SYSTEM);
    } else if (exact ? request->reply_bytes != request->reply.bytes
                     : request->reply_bytes > request->reply.bytes) {
        finish_step(request, COMM_ERR_SYSTEM);
    } else if (reply->offer != NULL) {
        cm_network_accept(reply, request->reply, &request->received);
    } else {
        if (request->reply_bytes > 0) {
            communication_inline_move((uintptr_t)request->reply.address, (uintptr_t)reply->data,
                                      request->reply_bytes);
        }
        finish_step(request, COMM_OK);
    }
}

void cm_requests_abandon(struct peer *peer) {
    for (size_t kind = 0; kind < CREDIT_KINDS; kind++) {
        while (!STAILQ_EMPTY(&peer->waiting[kind])) {
            struct request *const request =
                CONTAINER_OF(STAILQ_FIRST(&peer->waiting[kind]), struct request, message);
            STAILQ_REMOVE_HEAD(&peer->waiting[kind], link);
            request->status = peer->loss;
            cm_engine_schedule(request->then);
        }
    }
    for (size_t slot = 0; slot < REQUEST_SLOTS; slot++) {
        struct request *const request = peer->in_flight[slot];
        if (request != NULL && request->awaits_reply) {
            request->awaits_reply = false;
            finish_step(request, peer->loss);
        }
    }
}

comm_status_t cm_network_result(const struct request *request) {
    if (request->status == COMM_OK) {
        return COMM_OK;
    }
    if (request->third != 0) {
        cm_set_reason("locale %d could not do its part, since it has lost locale %u",
                      request->locale, request->third - 1);
    } else if (request->status == cm_peer(request->locale)->loss ||
               (request->status == COMM_ERR_PEER_LOST &&
                cm_peer(request->locale)->loss != COMM_OK)) {
        cm_network_explain_loss(request->locale);
    } else {
        cm_set_reason("locale %d could not do its part: %s", request->locale,
                      communication_strerror(request->status));
    }
    return request->status;
}
