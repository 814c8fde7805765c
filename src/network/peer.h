/* What the network keeps for each locale that it has exchanged messages with. Private to it. */
#ifndef CM_NETWORK_PEER_H
#define CM_NETWORK_PEER_H

#include "base/counters.h"
#include "base/status.h"
#include "network/network.h"

enum credit_kind {
    CREDIT_REQUEST,
    CREDIT_FORWARD,
    CREDIT_KINDS
};

#define REQUEST_SLOTS (REQUEST_CREDITS + FORWARD_CREDITS)

/* A reply with this token, which no request has, says that its sender has given up on us. Its
 * second argument says whether the failure was the sender's. */
#define TOKEN_OF_NOTICE UINT64_C(0xff)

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
    /* The same for the transfers of its own requests. */
    unsigned transfers_served;
    uint64_t transferred_at;

    uint32_t sent[STREAMS];
    uint32_t handled[STREAMS];
    struct early_message *early;

    /* Counted requests to it: so far, and before the comm_order with this horizon. */
    uint32_t counted;
    uint32_t mark;
    uint64_t marked_for;
    /* Those from it: how many have been served, and which wait for others. */
    uint32_t served;
    TAILQ_HEAD(, early_request) turns;

    /* A request of its own whose reply waits for a ride. */
    uint64_t owed_token;
    uint64_t owed_since;
    TAILQ_ENTRY(peer) link_in_owed;

    bool said_goodbye;
    /* Once lost: the status for what was in flight, and why. */
    comm_status_t loss;
    char why[REASON_BYTES / 2];
    /* It needs no notice of that, or one has been sent, for which the link stays open a while. */
    bool knows_of_loss;
    bool giving_notice;
    struct message_header notice;
    struct completion notice_sent;
    uint64_t close_at;
    struct task linger;
    bool lingering;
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
void cm_peer_take_notice(struct peer *peer, bool its_fault);
void cm_peer_disconnect(struct peer *peer, bool by_force);
/* The locale whose loss was last given as the reason for a failure, or -1. */
int32_t cm_peer_last_blamed(void);

/* request.c */
/* Issues the waiting requests that there are credits for. */
void cm_requests_issue(struct peer *peer);
void cm_requests_take_reply(struct incoming *reply);
bool cm_requests_in_flight(const struct peer *peer);
/* What the oldest of them is, such as "a put". There is one. */
const char *cm_requests_name_oldest(const struct peer *peer);
/* Ends a lost peer's requests, each as soon as the transport has let go of its buffers. */
void cm_requests_abandon(struct peer *peer);

/* order.c */
/* Ends the wait of the requests whose turn has come, or of all if the peer is lost. */
void cm_order_release(struct peer *peer);

/* acknowledge.c */
/* The token to acknowledge in a message to the peer, or 0. */
uint64_t cm_acknowledgement_take(struct peer *peer);
/* Sends those that have waited long enough or can expect no ride, or all. Returns how many. */
unsigned cm_acknowledgements_send(bool all);

/* receive.c */
bool cm_receive(const struct arrival *arrival);

static inline void count_sent(uint8_t type, size_t bytes) {
    const enum counting counts = cm_message_forms[type].counts;
    if (counts != COUNTS_NOTHING) {
        counter_add(COUNTER_NETWORK_MESSAGES, 1);
    }
    if (counts == COUNTS_DATA) {
        counter_add(COUNTER_NETWORK_BYTES, bytes);
    }
}

#endif
