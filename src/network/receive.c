/* Hands each checked message to its handler, in its stream's order. */
#include "network/peer.h"

#include "base/counters.h"
#include "base/reserve.h"

#include <stdlib.h>
#include <string.h>

static message_handler_t handlers[MESSAGE_TYPES];

void cm_network_on(enum message_type type, message_handler_t handler) {
    handlers[type] = handler;
}

void cm_network_accept(struct incoming *message, struct buffer into,
                       struct completion *completion) {
    void *const offer = message->offer;
    message->offer = NULL;
    cm_engine_disturb();
    cm_transport->accept(offer, into, completion);
}

/* The type under which a refused message keeps its place in a stream. */
#define REFUSED MESSAGE_TYPES

static void handle_next(struct peer *peer, struct incoming *message) {
    peer->handled[message->header.stream]++;
    if (message->header.type != REFUSED) {
        handlers[message->header.type](message);
    }
}

static void hold(struct peer *peer, const struct incoming *message) {
    struct early_message *const early =
        VITAL(malloc(sizeof *early + message->header.payload_bytes));
    if (early == NULL) {
        cm_fatal("no memory to keep a message that arrived early; ending the job");
    }
    early->next = peer->early;
    early->header = message->header;
    if (message->header.payload_bytes > 0) {
        memcpy(early->payload, message->data, message->header.payload_bytes);
    }
    peer->early = early;
}

static void handle_held(struct peer *peer) {
    for (struct early_message **place = &peer->early; *place != NULL;) {
        struct early_message *const early = *place;
        if (early->header.sequence != peer->handled[early->header.stream]) {
            place = &early->next;
            continue;
        }
        *place = early->next;
        handle_next(peer, &(struct incoming){.header = early->header, .data = early->payload});
        free(early);
        place = &peer->early;
    }
}

static bool is_awaited(const struct peer *peer, const struct message_header *header) {
    for (const struct early_message *early = peer->early; early != NULL; early = early->next) {
        if (early->header.stream == header->stream && early->header.sequence == header->sequence) {
            return false;
        }
    }
    return header->sequence - peer->handled[header->stream] < cm_stream_window(header->stream);
}

static void take_acknowledgement(const struct message_header *header) {
    if (header->acknowledged != 0) {
        cm_requests_take_reply(&(struct incoming){.header = {.type = MESSAGE_REPLY,
                                                             .source = header->source,
                                                             .token = header->acknowledged}});
    }
}

static void handle_in_turn(struct peer *peer, struct incoming *message) {
    if (message->header.sequence == peer->handled[message->header.stream]) {
        handle_next(peer, message);
        handle_held(peer);
    } else {
        hold(peer, message);
    }
}

static void fail_request(struct message_header header) {
    if (header.type != MESSAGE_REPLY) {
        cm_network_reply(&header, COMM_ERR_SYSTEM, NULL, 0);
        return;
    }
    header.payload_bytes = 0;
    header.arguments[0] = (uint64_t)COMM_ERR_SYSTEM;
    cm_requests_take_reply(&(struct incoming){.header = header});
}

/* A stranger gets no answer. Between peers, the request concerned fails, and neither the one that
 * it acknowledges nor the messages that are ordered after it are left waiting. */
static void refuse(const struct arrival *arrival, const char *problem) {
    struct message_header header;
    counter_add(COUNTER_NETWORK_REFUSALS, 1);
    if (cm_message_identify(arrival, &header) != NULL) {
        NOTICE_ONCE("ignoring a message, since %s", problem);
        return;
    }
    NOTICE_ONCE("refusing a message from locale %d, since %s", header.source, problem);
    struct peer *const peer = cm_peer(header.source);
    if (peer->loss != COMM_OK) {
        return;
    }
    if (header.token != 0) {
        fail_request(header);
    }
    take_acknowledgement(&header);
    if (!cm_message_suits_stream(&header)) {
        return;
    }
    if (header.stream == STREAM_NONE) {
        if (cm_message_forms[header.type].kept_in_order) {
            cm_network_count_served(header.source);
        }
    } else if (is_awaited(peer, &header)) {
        header.type = REFUSED;
        header.payload_bytes = 0;
        handle_in_turn(peer, &(struct incoming){.header = header});
    }
}

bool cm_receive(const struct arrival *arrival) {
    struct incoming message;
    const char *const problem = cm_message_decode(arrival, &message);
    if (problem != NULL) {
        refuse(arrival, problem);
        return false;
    }
    const struct message_header *const header = &message.header;
    struct peer *const peer = cm_peer(header->source);
    /* Its requests have been failed, and their buffers given back to the program. */
    if (peer->loss != COMM_OK) {
        return false;
    }
    if (header->stream != STREAM_NONE && !is_awaited(peer, header)) {
        refuse(arrival, "its number has been used, or is too far ahead");
        return false;
    }
    take_acknowledgement(header);
    if (header->stream == STREAM_NONE) {
        handlers[header->type](&message);
    } else {
        handle_in_turn(peer, &message);
    }
    return arrival->offer != NULL && message.offer == NULL;
}
