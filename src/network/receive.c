/* Hands each checked message to its handler, in its stream's order. */
#include "network/peer.h"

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

static void hold(struct peer *peer, const struct incoming *message) {
    struct early_message *const early = malloc(sizeof *early + message->header.payload_bytes);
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
        peer->handled[early->header.stream]++;
        handlers[early->header.type](&(struct incoming){early->header, early->payload, NULL});
        free(early);
        place = &peer->early;
    }
}

bool cm_receive(const struct arrival *arrival) {
    struct incoming message;
    const char *const problem = cm_message_decode(arrival, &message);
    if (problem != NULL) {
        NOTICE_ONCE("ignoring a message, since %s", problem);
        return false;
    }
    const struct message_header *const header = &message.header;
    struct peer *const peer = cm_peer(header->source);
    /* Its requests have been failed, and their buffers given back to the program. */
    if (peer->loss != COMM_OK) {
        return false;
    }
    if (header->acknowledged != 0) {
        cm_requests_take_reply(&(struct incoming){.header = {.type = MESSAGE_REPLY,
                                                             .source = header->source,
                                                             .token = header->acknowledged}});
    }
    if (header->stream == STREAM_NONE) {
        handlers[header->type](&message);
    } else if (header->sequence == peer->handled[header->stream]) {
        peer->handled[header->stream]++;
        handlers[header->type](&message);
        handle_held(peer);
    } else {
        hold(peer, &message);
    }
    return arrival->offer != NULL && message.offer == NULL;
}
