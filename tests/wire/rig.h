/* This process as one locale of a job of three. A transport in memory plays the other two: it
 * hands the library any message, keeps its replies, and answers what it asks. One thread does it
 * all, so a run repeats exactly. */
#ifndef TESTS_WIRE_RIG_H
#define TESTS_WIRE_RIG_H

#include "network/message.h"

enum {
    PEER,
    HERE,
    THIRD,
    LOCALES
};

struct message {
    struct message_header header;
    size_t header_bytes;
    const void *payload;
    size_t bytes;
    bool offered;
};

/* What the library sent in answer to one message. */
struct response {
    unsigned replies;
    /* Of all their payloads. */
    size_t total_bytes;
    comm_status_t status;
    size_t bytes;
    /* The start of the last reply's payload. */
    char data[64];
    unsigned requests;
};

/* Prints a line and aborts, which a fuzzer takes for a finding. */
#define RIG_REQUIRE(condition) ((condition) ? (void)0 : rig_fail(__FILE__, __LINE__, #condition))
_Noreturn void rig_fail(const char *file, int line, const char *condition);

/* Starts the library. */
void rig_open(void);

/* Completes a header as PEER would. A message of a stream gets the next number. */
struct message rig_message(struct message_header header, const void *payload, size_t bytes);

/* The number that the library expects next from a peer. */
uint32_t rig_next_in(enum stream stream, int32_t source);

/* Lets the library finish all that messages have asked of it. */
void rig_settle(void);

/* Returns once the library has done all that the message asks. */
struct response rig_deliver(struct message message);

/* The same for `count` copies of it, which all arrive before any reply has left. */
struct response rig_deliver_many(struct message message, unsigned count);

/* Gives this message, with the right token, to the library's next request. Otherwise, or if it does
 * not count as a reply, a question about memory is refused and any other request just succeeds. */
void rig_answer_next(const struct message *reply);

/* How many offered payloads the library has taken and not yet accepted. */
size_t rig_offers_held(void);

#endif
