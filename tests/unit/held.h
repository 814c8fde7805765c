/* What the transports that hold traffic back have in common. They can be stacked, and a transport's
 * entries have no context, so each includes its own copy of these and defines `offer`. */
#ifndef TESTS_UNIT_HELD_H
#define TESTS_UNIT_HELD_H

#include "network/transport.h"

enum held_kind {
    HELD_SEND,
    HELD_PUT,
    HELD_GET
};

/* The arguments of one call. */
struct held {
    enum held_kind kind;
    struct link *link;
    const void *header;
    size_t header_bytes;
    struct buffer data;
    uint64_t address;
    struct remote_key *key;
    struct completion *completion;
};

/* Passes it on, now or later. */
static void offer(struct held call);

static inline void pass_on(const struct transport *to, const struct held *call) {
    if (call->kind == HELD_SEND) {
        to->send(call->link, call->header, call->header_bytes, call->data, call->completion);
    } else {
        (call->kind == HELD_PUT ? to->put : to->get)(call->link, call->data, call->address,
                                                     call->key, call->completion);
    }
}

static inline void send_later(struct link *link, const void *header, size_t header_bytes,
                              struct buffer payload, struct completion *completion) {
    offer((struct held){.kind = HELD_SEND,
                        .link = link,
                        .header = header,
                        .header_bytes = header_bytes,
                        .data = payload,
                        .completion = completion});
}

static inline void put_later(struct link *link, struct buffer from, uint64_t address,
                             struct remote_key *key, struct completion *completion) {
    offer((struct held){.kind = HELD_PUT,
                        .link = link,
                        .data = from,
                        .address = address,
                        .key = key,
                        .completion = completion});
}

static inline void get_later(struct link *link, struct buffer into, uint64_t address,
                             struct remote_key *key, struct completion *completion) {
    offer((struct held){.kind = HELD_GET,
                        .link = link,
                        .data = into,
                        .address = address,
                        .key = key,
                        .completion = completion});
}

#endif
