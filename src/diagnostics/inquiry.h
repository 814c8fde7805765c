/* The questions that one locale's diagnostics ask another's. No counter includes them. */
#ifndef CM_DIAGNOSTICS_INQUIRY_H
#define CM_DIAGNOSTICS_INQUIRY_H

#include "network/network.h"

enum topic {
    TOPIC_ALLOCATION,  /* what is at a global address */
    TOPIC_FREED,       /* the allocation that starts at one is no more */
    TOPIC_WHEREABOUTS, /* how far it is with a team, and where it is stuck */
    TOPIC_CLOCK,
    TOPIC_PIECE,
    TOPICS
};

/* It must reply, under the rules of a message_handler_t. */
typedef void (*answerer_t)(const struct message_header *question, uint64_t argument);

void cm_inquiries_open(void);
void cm_inquiries_on(enum topic topic, answerer_t answer);

/* Without the engine's lock: waits for the answer, and stores its length. A failure is explained.
 */
comm_status_t cm_inquire(int32_t locale, enum topic topic, uint64_t argument,
                         struct buffer *answer);

#endif
