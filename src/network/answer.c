/* Answering peers' requests, and moving their data. */
#include "base/settings.h"
#include "network/peer.h"

static struct message_header reply_to(const struct message_header *request, comm_status_t status) {
    const bool is_loss = status == COMM_ERR_PEER_LOST || status == COMM_ERR_TIMEOUT;
    return (struct message_header){
        .type = MESSAGE_REPLY,
        .token = request->token,
        .arguments = {(uint64_t)status, is_loss ? (uint64_t)cm_peer_last_blamed() + 1 : 0}};
}

void cm_network_reply(const struct message_header *request, comm_status_t status,
                      const void *payload, size_t bytes) {
    cm_network_post(request->source, reply_to(request, status), payload, bytes);
}

static void note_transfer(struct peer *peer) {
    if (cm_settings.timeout_ns != 0) {
        peer->transferred_at = clock_ns();
    }
}

static void transfer_ended(struct completion *completion, comm_status_t status) {
    const struct served_transfer *const transfer =
        CONTAINER_OF(completion, struct served_transfer, ended);
    struct peer *const peer = cm_peer(transfer->locale);
    peer->transfers_served--;
    note_transfer(peer);
    transfer->then->done(transfer->then, status);
}

static void reply_sent(struct completion *completion, comm_status_t status) {
    if (status != COMM_OK) {
        cm_network_lose(CONTAINER_OF(completion, struct served_transfer, ended)->locale,
                        COMM_ERR_PEER_LOST);
    }
    transfer_ended(completion, status);
}

static struct peer *begin_transfer(const struct served_transfer *transfer) {
    struct peer *const peer = cm_peer(transfer->locale);
    if (peer->transfers_served++ == 0) {
        note_transfer(peer);
    }
    return peer;
}

void cm_network_reply_with(const struct message_header *request, struct outgoing *reply,
                           struct buffer payload, struct completion *completion) {
    *reply = (struct outgoing){
        .header = reply_to(request, COMM_OK),
        .payload = payload,
        .completion = &reply->reply.ended,
        .reply = {.ended.done = reply_sent, .then = completion, .locale = request->source}};
    cm_peer_send(begin_transfer(&reply->reply), reply);
}

void cm_network_accept_served(struct incoming *request, struct buffer into,
                              struct completion *completion) {
    request->intake = (struct served_transfer){
        .ended.done = transfer_ended, .then = completion, .locale = request->header.source};
    begin_transfer(&request->intake);
    cm_network_accept(request, into, &request->intake.ended);
}
