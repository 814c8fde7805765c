/* Empty replies that wait for a ride on the next message to the same peer. */
#include "network/peer.h"

/* Long enough for a thread that was waiting for a signal to send its own. */
#define PATIENCE_NS (100 * MICROSECOND)

static TAILQ_HEAD(, peer) owed = TAILQ_HEAD_INITIALIZER(owed);
static atomic_int expecting;

void cm_network_expect_traffic(int change) {
    atomic_fetch_add_explicit(&expecting, change, memory_order_relaxed);
}

uint64_t cm_acknowledgement_take(struct peer *peer) {
    const uint64_t token = peer->owed_token;
    if (token != 0) {
        peer->owed_token = 0;
        TAILQ_REMOVE(&owed, peer, link_in_owed);
    }
    return token;
}

void cm_network_acknowledge(const struct message_header *request) {
    struct peer *const peer = cm_peer(request->source);
    /* A reply now takes along the one that was waiting. */
    if (peer->owed_token != 0 || request->token == 0 ||
        atomic_load_explicit(&expecting, memory_order_relaxed) == 0) {
        cm_network_reply(request, COMM_OK, NULL, 0);
        return;
    }
    peer->owed_token = request->token;
    peer->owed_since = clock_ns();
    TAILQ_INSERT_TAIL(&owed, peer, link_in_owed);
}

unsigned cm_acknowledgements_send(bool all) {
    unsigned sent = 0;
    /* A thread that polls for something else, such as a fence, has no answer in mind. */
    all = all || atomic_load_explicit(&expecting, memory_order_relaxed) == 0;
    for (;
         !TAILQ_EMPTY(&owed) && (all || clock_ns() - TAILQ_FIRST(&owed)->owed_since > PATIENCE_NS);
         sent++) {
        struct peer *const peer = TAILQ_FIRST(&owed);
        const struct message_header request = {.source = peer->locale,
                                               .token = cm_acknowledgement_take(peer)};
        cm_network_reply(&request, COMM_OK, NULL, 0);
    }
    return sent;
}
