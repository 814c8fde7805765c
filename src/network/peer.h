/* What the network keeps for each locale that it has exchanged messages with. Private to it. */
#ifndef CM_NETWORK_PEER_H
#define CM_NETWORK_PEER_H

#include "base/status.h"
#include "network/network.h"

enum credit_kind {
    CREDIT_REQUEST,
    CREDIT_FORWARD,
    CREDIT_KINDS
};

#define REQUEST_SLOTS (REQUEST_CREDITS + FORWARD_CREDITS)

STAILQ_HEAD(outgoing_queue, outgoing);

/* A message that arrived before an earlier one of its stream. */
struct early_message {
    struct early_message *next;
    struct message_header header;
    char payload[];
};

struct peer {
    int32_t locale;
    LIST_ENTRY(peer) link_in_all;

    /* Made on first use, outside callbacks; until then messages wait in `unsent`. */
    struct link *link;
    struct outgoing_queue unsent;
    struct task connect;
    bool connecting;
    struct task abandon;
    struct completion closed;
    bool closing;

    /* Requests waiting for credits, and those in flight. A token's low byte is its slot. */
    struct outgoing_queue waiting[CREDIT_KINDS];
    unsigned credits_used[CREDIT_KINDS];
    struct request *in_flight[REQUEST_SLOTS];
    uint64_t tokens;
    struct task issue;
    bool issuing;
    /* When it last finished a request, or was given one while it had none. */
    uint64_t heard_at;

    uint32_t sent[STREAMS];
    uint32_t handled[STREAMS];
    struct early_message *early;

    /* A request of its own whose reply waits for a ride. */
    uint64_t owed_token;
    uint64_t owed_since;
    TAILQ_ENTRY(peer) link_in_owed;

    bool said_goodbye;
    /* Once lost: the status for what was in flight, and why. */
    comm_status_t loss;
    char why[REASON_BYTES / 2];
};

LIST_HEAD(peer_list, peer);

/* peer.c */
extern struct peer_list cm_peers;
comm_status_t cm_peers_open(address_finder_t finder);
void cm_peers_free(void);
/* Makes the record if need be. */
struct peer *cm_peer(int32_t locale);
/* Completes the header and sends. */
void cm_peer_send(struct peer *peer, struct outgoing *message);
/* Gives up on the peer for good, for this thread's reason. */
void cm_peer_lose(struct peer *peer, comm_status_t status);
void cm_peer_disconnect(struct peer *peer, bool by_force);
bool cm_peers_sending(void);

/* request.c */
/* Issues the waiting requests that there are credits for. */
void cm_requests_issue(struct peer *peer);
void cm_requests_take_reply(struct incoming *reply);
bool cm_requests_in_flight(const struct peer *peer);
/* Ends a lost peer's requests, each as soon as the transport has let go of its buffers. */
void cm_requests_abandon(struct peer *peer);

/* acknowledge.c */
/* The token to acknowledge in a message to the peer, or 0. */
uint64_t cm_acknowledgement_take(struct peer *peer);
/* Sends those that have waited long enough, or all. Returns how many. */
unsigned cm_acknowledgements_send(bool all);

/* receive.c */
bool cm_receive(const struct arrival *arrival);

#endif
