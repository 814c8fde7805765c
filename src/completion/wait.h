/* The one waiting loop. It runs the engine, yields when cores are short, and then sleeps. */
#ifndef CM_COMPLETION_WAIT_H
#define CM_COMPLETION_WAIT_H

#include <stdbool.h>
#include <stdint.h>

struct wait {
    /* Called without the lock. Whoever makes it true notes an event or rings the doorbell. */
    bool (*done)(void *context);
    void *context;
    /* The answer comes from this node, so polling the network would at first only delay it. */
    bool nearby;
    /* It is for the program's own work, so its length says nothing about other locales. */
    bool needs_no_peer;
    /* Gives up after this long; 0 for never. */
    uint64_t limit_ns;
    /* If not 0, it can become done without a ring, and sleeps no longer than this. */
    uint64_t look_ns;
};

/* Called without the lock. Returns false if it gave up.
 *
 * An operation cannot be abandoned while its buffers are in use, so a wait for one has no limit.
 * After COMM_TIMEOUT the loop has silent peers declared lost, which ends their operations. */
bool cm_wait(const struct wait *wait);

/* What a wait does after COMM_TIMEOUT. */
void cm_expire_silent_peers(void);

/* For a loop of the program's own: looks for lost locales as often as a long wait does. */
void cm_patrol_now_and_then(void);

/* One pass of the engine, if no other thread is making one. */
void cm_wait_once(void);

#endif
