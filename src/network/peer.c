/* Connecting to peers, sending to them, and losing them. */
#include "network/peer.h"

#include "base/counters.h"
#include "base/job.h"

#include <communication/detail/inline.h>

#include <stdio.h>
#include <stdlib.h>

/* A message that owns its payload. */
struct posted {
    struct outgoing message;
    struct completion sent;
    struct peer *peer;
    char payload[];
};

struct peer_list cm_peers = LIST_HEAD_INITIALIZER(cm_peers);
static struct peer **by_locale;
static address_finder_t find_address;
static bool links_are_breakable;
static size_t posts_in_flight;

comm_status_t cm_peers_open(address_finder_t finder) {
    find_address = finder;
    by_locale = calloc((size_t)cm_job.size, sizeof(struct peer *));
    return by_locale != NULL ? COMM_OK
                             : EXPLAIN(COMM_ERR_MEMORY, "no memory for %d peers", cm_job.size);
}

void cm_network_set_breakable(bool breakable) {
    links_are_breakable = breakable;
}

void cm_peers_free(void) {
    for (struct peer *peer = LIST_FIRST(&cm_peers), *next = NULL; peer != NULL; peer = next) {
        next = LIST_NEXT(peer, link_in_all);
        for (struct early_message *early = peer->early; early != NULL; early = peer->early) {
            peer->early = early->next;
            free(early);
        }
        free(peer);
    }
    LIST_INIT(&cm_peers);
    free((void *)by_locale);
    by_locale = NULL;
}

static void transmit(struct peer *peer, struct outgoing *message) {
    if (peer->loss != COMM_OK) {
        message->completion->done(message->completion, cm_network_explain_loss(peer->locale));
        return;
    }
    cm_engine_disturb();
    cm_transport->send(peer->link, &message->header, sizeof message->header, message->payload,
                       message->completion);
}

static comm_status_t connect_to(struct peer *peer) {
    void *block = NULL;
    const void *addresses[REACHES] = {NULL};
    comm_status_t status = find_address(peer->locale, &block, addresses);
    for (size_t i = 0; block != NULL && i < REACHES && peer->link == NULL; i++) {
        status = cm_transport->connect(addresses[i], links_are_breakable, peer, &peer->link);
    }
    free(block);
    return status;
}

static void connect_and_send(struct task *task) {
    struct peer *const peer = CONTAINER_OF(task, struct peer, connect);
    if (peer->loss == COMM_OK && connect_to(peer) != COMM_OK) {
        cm_peer_lose(peer, COMM_ERR_PEER_LOST);
    }
    while (!STAILQ_EMPTY(&peer->unsent)) {
        struct outgoing *const message = STAILQ_FIRST(&peer->unsent);
        STAILQ_REMOVE_HEAD(&peer->unsent, link);
        transmit(peer, message);
    }
}

static void link_closed(struct completion *completion, comm_status_t status) {
    /* Both sides may close at once, and then either can see an error. */
    (void)status;
    CONTAINER_OF(completion, struct peer, closed)->closing = false;
    cm_engine_note_event();
}

void cm_peer_disconnect(struct peer *peer, bool by_force) {
    struct link *const link = peer->link;
    if (link != NULL) {
        peer->link = NULL;
        peer->closing = true;
        cm_engine_disturb();
        cm_transport->disconnect(link, by_force, &peer->closed);
    }
}

static void abandon(struct task *task) {
    struct peer *const peer = CONTAINER_OF(task, struct peer, abandon);
    if (links_are_breakable) {
        cm_peer_disconnect(peer, true);
    }
    cm_requests_abandon(peer);
}

static void issue(struct task *task) {
    struct peer *const peer = CONTAINER_OF(task, struct peer, issue);
    peer->issuing = false;
    cm_requests_issue(peer);
}

struct peer *cm_peer(int32_t locale) {
    if (by_locale[locale] != NULL) {
        return by_locale[locale];
    }
    struct peer *const peer = calloc(1, sizeof *peer);
    if (peer == NULL) {
        cm_fatal("no memory to talk to another locale; ending the job");
    }
    peer->locale = locale;
    peer->connect.run = connect_and_send;
    peer->abandon.run = abandon;
    peer->issue.run = issue;
    peer->closed.done = link_closed;
    STAILQ_INIT(&peer->unsent);
    for (size_t kind = 0; kind < CREDIT_KINDS; kind++) {
        STAILQ_INIT(&peer->waiting[kind]);
    }
    LIST_INSERT_HEAD(&cm_peers, peer, link_in_all);
    by_locale[locale] = peer;
    return peer;
}

void cm_peer_send(struct peer *peer, struct outgoing *message) {
    struct message_header *const header = &message->header;
    header->job_key = cm_job.key;
    header->version = PROTOCOL_VERSION;
    header->source = cm_job.here;
    header->acknowledged = cm_acknowledgement_take(peer);
    header->sequence = peer->sent[header->stream]++;
    header->payload_bytes = (uint32_t)message->payload.bytes;
    if (peer->link != NULL || peer->loss != COMM_OK) {
        transmit(peer, message);
        return;
    }
    STAILQ_INSERT_TAIL(&peer->unsent, message, link);
    if (!peer->connecting) {
        peer->connecting = true;
        cm_engine_schedule(&peer->connect);
    }
}

void cm_peer_lose(struct peer *peer, comm_status_t status) {
    if (peer->loss == COMM_OK) {
        peer->loss = status;
        (void)snprintf(peer->why, sizeof peer->why, "%s", cm_reason());
        /* A peer that has said goodbye owes us nothing, and may close its end. */
        if (!peer->said_goodbye) {
            atomic_store_explicit(&cm_job.members[peer->locale].lost, true, memory_order_relaxed);
            atomic_fetch_add_explicit(&cm_job.lost_count, 1, memory_order_release);
        }
        cm_engine_schedule(&peer->abandon);
    }
}

comm_status_t cm_network_explain_loss(int32_t locale) {
    return EXPLAIN(COMM_ERR_PEER_LOST, "locale %d is lost: %s", locale, cm_peer(locale)->why);
}

static void post_sent(struct completion *completion, comm_status_t status) {
    struct posted *const posted = CONTAINER_OF(completion, struct posted, sent);
    if (status != COMM_OK) {
        cm_peer_lose(posted->peer, COMM_ERR_PEER_LOST);
    }
    free(posted);
    posts_in_flight--;
}

void cm_network_post(int32_t locale, struct message_header header, const void *payload,
                     size_t bytes) {
    struct posted *const posted = malloc(sizeof *posted + bytes);
    if (posted == NULL) {
        cm_fatal("no memory for a message that another locale waits for; ending the job");
    }
    if (bytes > 0) {
        communication_inline_move((uintptr_t)posted->payload, (uintptr_t)payload, bytes);
    }
    posted->message = (struct outgoing){.header = header,
                                        .payload = {.address = posted->payload, .bytes = bytes},
                                        .completion = &posted->sent};
    posted->sent.done = post_sent;
    posted->peer = cm_peer(locale);
    posts_in_flight++;
    if (header.type != MESSAGE_REPLY) {
        counter_add(COUNTER_NETWORK_MESSAGES, 1);
    }
    cm_peer_send(posted->peer, &posted->message);
}

bool cm_peers_sending(void) {
    return posts_in_flight > 0;
}

static struct message_header reply_to(const struct message_header *request, comm_status_t status) {
    return (struct message_header){
        .type = MESSAGE_REPLY, .token = request->token, .arguments = {(uint64_t)status}};
}

void cm_network_reply(const struct message_header *request, comm_status_t status,
                      const void *payload, size_t bytes) {
    cm_network_post(request->source, reply_to(request, status), payload, bytes);
}

void cm_network_reply_with(const struct message_header *request, struct outgoing *reply,
                           struct buffer payload, struct completion *completion) {
    *reply = (struct outgoing){
        .header = reply_to(request, COMM_OK), .payload = payload, .completion = completion};
    cm_peer_send(cm_peer(request->source), reply);
}

comm_status_t cm_network_unpack_key(int32_t locale, const void *packed, struct remote_key **key) {
    struct peer *const peer = cm_peer(locale);
    return peer->loss == COMM_OK ? cm_transport->unpack_key(peer->link, packed, key)
                                 : cm_network_explain_loss(locale);
}
