/* Connecting to peers, sending to them, and losing them. */
#include "network/peer.h"

#include "base/counters.h"
#include "base/job.h"
#include "base/reserve.h"

#include <communication/detail/inline.h>

#include <stdio.h>
#include <stdlib.h>

/* A link whose peer may be alive stays open this long after its loss, for the notice to arrive. */
#define LINGER_NS (500 * MILLISECOND)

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
static void (*on_loss)(int32_t locale);
static int32_t last_blamed = -1;

comm_status_t cm_peers_open(address_finder_t finder) {
    find_address = finder;
    /* An init that failed may have left some unsent, and may have lost a peer. */
    posts_in_flight = 0;
    last_blamed = -1;
    by_locale = calloc((size_t)cm_job.size, sizeof(struct peer *));
    return by_locale != NULL ? COMM_OK
                             : EXPLAIN(COMM_ERR_MEMORY, "no memory for %d peers", cm_job.size);
}

void cm_network_set_breakable(bool breakable) {
    links_are_breakable = breakable;
}

bool cm_network_is_breakable(void) {
    return links_are_breakable;
}

void cm_network_on_loss(void (*handler)(int32_t locale)) {
    on_loss = handler;
}

bool cm_network_awaits_goodbye(int32_t locale) {
    return by_locale[locale] != NULL && !by_locale[locale]->said_goodbye;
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
    counter_add(COUNTER_NETWORK_CONNECTIONS, peer->link != NULL);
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

static void address(struct peer *peer, struct message_header *header) {
    header->job_key = cm_job.key;
    header->version = PROTOCOL_VERSION;
    header->source = cm_job.here;
    header->sequence = peer->sent[header->stream]++;
}

static void notice_sent(struct completion *completion, comm_status_t status) {
    struct peer *const peer = CONTAINER_OF(completion, struct peer, notice_sent);
    peer->close_at = status == COMM_OK ? peer->close_at : 0;
    peer->giving_notice = false;
    cm_engine_note_event();
}

static bool is_shunned(const struct peer *peer) {
    return cm_job.members[peer->locale].shunned;
}

/* When a call has failed at this end alone, the peer would wait for ever for what that carried. It
 * need not notice even a forced close. */
static void give_notice(struct peer *peer) {
    peer->knows_of_loss = true;
    peer->close_at = clock_ns() + LINGER_NS;
    peer->notice =
        (struct message_header){.type = MESSAGE_REPLY,
                                .token = TOKEN_OF_NOTICE,
                                .arguments = {(uint64_t)COMM_ERR_PEER_LOST, !is_shunned(peer)}};
    peer->notice_sent.done = notice_sent;
    peer->giving_notice = true;
    address(peer, &peer->notice);
    cm_engine_disturb();
    cm_transport->send(peer->link, &peer->notice, sizeof peer->notice, (struct buffer){0},
                       &peer->notice_sent);
}

void cm_peer_take_notice(struct peer *peer, bool its_fault) {
    peer->knows_of_loss = true;
    peer->close_at = clock_ns() + LINGER_NS;
    if (its_fault) {
        cm_job.members[peer->locale].shunned = true;
        /* Any earlier suspicion went round without this news. */
        cm_job.members[peer->locale].suspicion = SUSPICION_NONE;
    }
    cm_set_reason("%s", its_fault ? "it could not use its connection to this locale"
                                  : "it has given up on this locale, which lost a connection");
    cm_peer_lose(peer, COMM_ERR_PEER_LOST);
}

bool cm_network_is_giving_notice(void) {
    const struct peer *peer = NULL;
    LIST_FOREACH (peer, &cm_peers, link_in_all) {
        if (peer->lingering && (peer->giving_notice || posts_in_flight > 0)) {
            return true;
        }
    }
    return false;
}

static void close_when_due(struct task *task) {
    struct peer *const peer = CONTAINER_OF(task, struct peer, linger);
    peer->lingering = peer->link != NULL && clock_ns() < peer->close_at;
    if (peer->lingering) {
        cm_engine_watch(task);
    } else if (links_are_breakable) {
        cm_peer_disconnect(peer, true);
    }
}

static void abandon(struct task *task) {
    struct peer *const peer = CONTAINER_OF(task, struct peer, abandon);
    if (peer->loss == COMM_ERR_PEER_LOST && !peer->knows_of_loss && !peer->said_goodbye &&
        (peer->link != NULL || (is_shunned(peer) && connect_to(peer) == COMM_OK))) {
        give_notice(peer);
    }
    close_when_due(&peer->linger);
    cm_requests_abandon(peer);
    cm_order_release(peer);
    if (on_loss != NULL && job_has_lost(peer->locale)) {
        on_loss(peer->locale);
    }
}

static void issue(struct task *task) {
    struct peer *const peer = CONTAINER_OF(task, struct peer, issue);
    peer->issuing = false;
    cm_requests_issue(peer);
}

static void connect_soon(struct peer *peer) {
    if (!peer->connecting) {
        peer->connecting = true;
        cm_engine_schedule(&peer->connect);
    }
}

struct peer *cm_peer(int32_t locale) {
    if (by_locale[locale] != NULL) {
        return by_locale[locale];
    }
    struct peer *const peer = VITAL(calloc(1, sizeof *peer));
    if (peer == NULL) {
        cm_fatal("no memory to talk to another locale; ending the job");
    }
    peer->locale = locale;
    peer->connect.run = connect_and_send;
    peer->abandon.run = abandon;
    peer->linger.run = close_when_due;
    peer->issue.run = issue;
    peer->closed.done = link_closed;
    STAILQ_INIT(&peer->unsent);
    TAILQ_INIT(&peer->turns);
    for (size_t kind = 0; kind < CREDIT_KINDS; kind++) {
        STAILQ_INIT(&peer->waiting[kind]);
    }
    LIST_INSERT_HEAD(&cm_peers, peer, link_in_all);
    by_locale[locale] = peer;
    /* A payload that is only being received can be called off only by closing a link of ours. */
    if (links_are_breakable) {
        connect_soon(peer);
    }
    return peer;
}

void cm_peer_send(struct peer *peer, struct outgoing *message) {
    struct message_header *const header = &message->header;
    address(peer, header);
    header->acknowledged = cm_acknowledgement_take(peer);
    header->payload_bytes = (uint32_t)message->payload.bytes;
    if (peer->link != NULL || peer->loss != COMM_OK) {
        transmit(peer, message);
        return;
    }
    STAILQ_INSERT_TAIL(&peer->unsent, message, link);
    connect_soon(peer);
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

void cm_network_lose(int32_t locale, comm_status_t status) {
    cm_peer_lose(cm_peer(locale), status);
}

void cm_network_let_go(int32_t locale) {
    struct peer *const peer = cm_peer(locale);
    peer->knows_of_loss = true;
    peer->close_at = clock_ns() + LINGER_NS;
    cm_peer_lose(peer, COMM_ERR_PEER_LOST);
}

comm_status_t cm_network_explain_loss(int32_t locale) {
    last_blamed = locale;
    return EXPLAIN(COMM_ERR_PEER_LOST, "locale %d is lost: %s", locale, cm_peer(locale)->why);
}

comm_status_t cm_network_explain_any_loss(void) {
    comm_status_t status = COMM_OK;
    cm_engine_lock();
    for (int32_t locale = 0; locale < cm_job.size && status == COMM_OK; locale++) {
        status = job_has_lost(locale) ? cm_network_explain_loss(locale) : COMM_OK;
    }
    cm_engine_unlock();
    return status;
}

static void post_sent(struct completion *completion, comm_status_t status) {
    struct posted *const posted = CONTAINER_OF(completion, struct posted, sent);
    if (status != COMM_OK) {
        cm_peer_lose(posted->peer, COMM_ERR_PEER_LOST);
    }
    free(posted);
    posts_in_flight--;
    cm_reserve_top_up();
}

void cm_network_post(int32_t locale, struct message_header header, const void *payload,
                     size_t bytes) {
    struct posted *const posted = VITAL(malloc(sizeof *posted + bytes));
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
    count_sent(header.type, bytes);
    cm_peer_send(posted->peer, &posted->message);
}

void cm_network_send(int32_t locale, struct outgoing *message) {
    count_sent(message->header.type, message->payload.bytes);
    cm_peer_send(cm_peer(locale), message);
}

bool cm_network_is_posting(void) {
    return posts_in_flight > 0;
}

int32_t cm_peer_last_blamed(void) {
    return last_blamed;
}

comm_status_t cm_network_unpack_key(int32_t locale, const void *packed, struct remote_key **key) {
    struct peer *const peer = cm_peer(locale);
    return peer->loss == COMM_OK ? cm_transport->unpack_key(peer->link, packed, key)
                                 : cm_network_explain_loss(locale);
}
