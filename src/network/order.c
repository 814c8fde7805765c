/* Keeps the counted requests of one locale to another on their side of each comm_order.
 *
 * A request says how many were sent before the last comm_order, and waits until its receiver has
 * served that many. No later one can have been among them, since it waits for at least as many. */
#include "completion/pending.h"
#include "network/peer.h"

/* Counts wrap, so an old mark is moved along. It stays further behind than requests can be. */
#define OLDEST_MARK (UINT32_C(1) << 30)

void cm_network_request_counted(struct request *request) {
    struct peer *const peer = cm_peer(request->locale);
    if (peer->marked_for != cm_pending_ordered()) {
        peer->marked_for = cm_pending_ordered();
        peer->mark = peer->counted;
    } else if (peer->counted - peer->mark > OLDEST_MARK) {
        peer->mark++;
    }
    peer->counted++;
    request->message.header.arguments[0] |= (uint64_t)peer->mark << 32;
    cm_network_request(request);
}

int32_t cm_network_requests_ahead(const struct message_header *request) {
    return (int32_t)((uint32_t)(request->arguments[0] >> 32) - cm_peer(request->source)->served);
}

void cm_network_await_turn(struct early_request *turn) {
    TAILQ_INSERT_TAIL(&cm_peer(turn->request->source)->turns, turn, link);
}

void cm_order_release(struct peer *peer) {
    for (struct early_request *turn = TAILQ_FIRST(&peer->turns), *next = NULL; turn != NULL;
         turn = next) {
        next = TAILQ_NEXT(turn, link);
        if (peer->loss != COMM_OK || cm_network_requests_ahead(turn->request) <= 0) {
            TAILQ_REMOVE(&peer->turns, turn, link);
            turn->come(turn, peer->loss);
        }
    }
}

void cm_network_count_served(int32_t source) {
    struct peer *const peer = cm_peer(source);
    peer->served++;
    cm_order_release(peer);
}
