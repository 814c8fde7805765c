/* Letters: data between two members of a team, over the network. Each pair numbers its own, and
 * the n-th sent meets the n-th receive. Unless it says otherwise, each call needs the engine's
 * lock.
 *
 * A letter may come long before its receive. So letters have a window of their own, and take none
 * of the credits that copies need. */
#ifndef CM_COLLECTIVE_LETTERS_H
#define CM_COLLECTIVE_LETTERS_H

#include "collective/label.h"
#include "collective/step.h"
#include "network/network.h"

#include <stdatomic.h>

/* How many a member may have sent to another that the other has not taken. */
#define LETTER_WINDOW 32

struct team;

struct correspondence {
    uint32_t sent;
    uint32_t taken;
    /* How many of each the other side is known to have heard of, or taken. */
    uint32_t reported;
    _Atomic(uint32_t) delivered;
    struct letter *early;
};

/* A team's send and receive under way. */
struct exchange {
    /* How many of the two are. It falls with release. */
    atomic_int busy;
    struct passage passage;
    /* The collective's label, with that of what was received. */
    struct label label;
    bool expecting;
    bool sending;
    bool accepting;
    struct outgoing message;
    struct completion sent;
    struct completion accepted;
};

/* For init, without the lock. */
void cm_letters_open(void);

/* Needs no lock. */
static inline bool correspondence_has_room(const struct correspondence *letters) {
    return letters->sent - atomic_load_explicit(&letters->delivered, memory_order_relaxed) <
           LETTER_WINDOW;
}

/* Takes at most PIECE_BYTES of host memory each way. With a fault it touches neither buffer. */
void cm_letters_exchange(struct team *team, const struct passage *passage, struct label label);

/* For a broken team: stops waiting for a letter, and throws away those that came. `by_force` also
 * gives up on the members that hold up a buffer. */
void cm_letters_abandon(struct team *team, bool by_force);

#endif
