#include "rig.h"

#include "base/job.h"
#include "completion/progress.h"
#include "network/peer.h"
#include "routes/serve.h"

#include <communication.h>

#include <stdio.h>
#include <stdlib.h>

/* What the library has sent. The transport looks at it in its next pass, as a real one may. */
struct sending {
    STAILQ_ENTRY(sending) link;
    int32_t to;
    /* NULL for whatever only has to complete. */
    const struct message_header *header;
    struct buffer payload;
    struct completion *completion;
};

struct offer {
    LIST_ENTRY(offer) link;
    size_t bytes;
    char *block;
};

static STAILQ_HEAD(, sending) sendings = STAILQ_HEAD_INITIALIZER(sendings);
static struct transport_events events;
static struct response response;
static const struct message *next_answer;
static LIST_HEAD(, offer) offers = LIST_HEAD_INITIALIZER(offers);

void rig_fail(const char *file, int line, const char *condition) {
    (void)fprintf(stderr, "FAILED: %s:%d: %s\n", file, line, condition);
    abort();
}

static void *allocate(size_t bytes) {
    void *const memory = malloc(bytes);
    RIG_REQUIRE(memory != NULL);
    return memory;
}

/* The copy starts at the block's second byte, so that it is not aligned, and ends with the block,
 * so that a sanitizer sees any read past it. */
static char *copy_of(const void *data, size_t bytes) {
    char *const block = allocate(1 + bytes);
    if (bytes > 0) {
        memcpy(block + 1, data, bytes);
    }
    return block;
}

static void discard(struct offer *offer) {
    LIST_REMOVE(offer, link);
    free(offer->block);
    free(offer);
}

static void arrive(const struct message *message) {
    char padded[sizeof message->header + UINT8_MAX] = {0};
    RIG_REQUIRE(message->header_bytes <= sizeof padded);
    memcpy(padded, &message->header, sizeof message->header);
    char *const header = copy_of(padded, message->header_bytes);
    struct offer *const offer = allocate(sizeof *offer);
    *offer =
        (struct offer){.bytes = message->bytes, .block = copy_of(message->payload, message->bytes)};
    LIST_INSERT_HEAD(&offers, offer, link);
    if (!events.arrived(&(struct arrival){header + 1, message->header_bytes, message->bytes,
                                          message->offered ? NULL : offer->block + 1,
                                          message->offered ? offer : NULL})) {
        discard(offer);
    }
    free(header);
}

uint32_t rig_next_in(enum stream stream, int32_t source) {
    return cm_peer(source)->handled[stream];
}

static struct message message_from(int32_t source, struct message_header header,
                                   const void *payload, size_t bytes) {
    header.job_key = cm_job.key;
    header.version = PROTOCOL_VERSION;
    header.source = source;
    header.sequence = rig_next_in(header.stream, source);
    header.payload_bytes = (uint32_t)bytes;
    return (struct message){header, sizeof header, payload, bytes, bytes > EAGER_BYTES};
}

struct message rig_message(struct message_header header, const void *payload, size_t bytes) {
    return message_from(PEER, header, payload, bytes);
}

static bool is_unanswered(int32_t locale, uint64_t token) {
    for (size_t slot = 0; slot < REQUEST_SLOTS; slot++) {
        const struct request *const request = cm_peer(locale)->in_flight[slot];
        if (request != NULL && request->message.header.token == token) {
            return request->awaits_reply;
        }
    }
    return false;
}

static void answer(int32_t locale, const struct message_header *request) {
    response.requests++;
    if (next_answer != NULL) {
        struct message reply = *next_answer;
        next_answer = NULL;
        reply.header.token = request->token;
        arrive(&reply);
    }
    if (is_unanswered(locale, request->token)) {
        const comm_status_t status = request->type == MESSAGE_ATTACH ? COMM_ERR_BOUNDS : COMM_OK;
        const struct message_header header = {
            .type = MESSAGE_REPLY, .token = request->token, .arguments = {(uint64_t)status}};
        const struct message reply = message_from(locale, header, NULL, 0);
        arrive(&reply);
    }
}

/* A peer that does just what we do agrees with every vote and every collective. */
static void mirror(int32_t locale, struct message_header header, const char *payload) {
    header.acknowledged = 0;
    if (header.type == MESSAGE_LETTER) {
        const uint32_t number = (uint32_t)header.arguments[1];
        header.arguments[0] = (uint32_t)header.arguments[0] | (uint64_t)locale << 32;
        header.arguments[1] = number | (uint64_t)(number + 1) << 32;
    }
    const struct message message = message_from(locale, header, payload, header.payload_bytes);
    arrive(&message);
}

static void play_peer(int32_t locale, const struct message_header *header, const char *payload) {
    response.replies += header->acknowledged != 0;
    if (header->type == MESSAGE_REPLY) {
        response.replies++;
        response.status = (comm_status_t)header->arguments[0];
        response.bytes = header->payload_bytes;
        response.total_bytes += header->payload_bytes;
        memcpy(response.data, payload, smaller(response.bytes, sizeof response.data));
    } else if (header->token != 0) {
        answer(locale, header);
    } else if (header->type != MESSAGE_RECEIPT) {
        mirror(locale, *header, payload);
    }
}

static unsigned progress(void) {
    struct sending *const first = STAILQ_FIRST(&sendings);
    if (first == NULL) {
        return 0;
    }
    STAILQ_REMOVE_HEAD(&sendings, link);
    const struct sending sending = *first;
    free(first);
    const struct message_header header =
        sending.header != NULL ? *sending.header : (struct message_header){0};
    char *const block = copy_of(sending.payload.address, sending.payload.bytes);
    sending.completion->done(sending.completion, COMM_OK);
    if (sending.header != NULL) {
        play_peer(sending.to, &header, block + 1);
    }
    free(block);
    return 1;
}

static void later(struct sending sending) {
    struct sending *const kept = allocate(sizeof *kept);
    *kept = sending;
    STAILQ_INSERT_TAIL(&sendings, kept, link);
}

static void send_message(struct link *link, const void *header, size_t header_bytes,
                         struct buffer payload, struct completion *completion) {
    RIG_REQUIRE(header_bytes == sizeof(struct message_header) && payload.bytes <= PIECE_BYTES);
    later((struct sending){.to = ((struct peer *)link)->locale,
                           .header = header,
                           .payload = payload,
                           .completion = completion});
}

static void accept_offer(void *taken, struct buffer into, struct completion *completion) {
    struct offer *const offer = taken;
    RIG_REQUIRE(into.bytes >= offer->bytes);
    memcpy(into.address, offer->block + 1, offer->bytes);
    discard(offer);
    later((struct sending){.completion = completion});
}

static comm_status_t open_transport(const struct transport_events *handlers, size_t header_bytes,
                                    struct transport_facts *facts) {
    static char address[8];
    (void)header_bytes;
    events = *handlers;
    *facts = (struct transport_facts){
        .addresses = {{address, sizeof address, false}, {address, sizeof address, false}},
        .fd = -1};
    return COMM_OK;
}

static void close_transport(void) {
    RIG_REQUIRE(STAILQ_EMPTY(&sendings));
}

static bool arm(void) {
    return STAILQ_EMPTY(&sendings);
}

static comm_status_t connect_to(const void *address, bool breakable, void *owner,
                                struct link **link) {
    (void)address;
    (void)breakable;
    *link = owner;
    return COMM_OK;
}

static void disconnect(struct link *link, bool by_force, struct completion *completion) {
    (void)link;
    (void)by_force;
    later((struct sending){.completion = completion});
}

/* With no keys given or taken, the library has no use for the transport's put and get. */
static comm_status_t register_memory(void *address, size_t bytes,
                                     struct registration **registration, struct buffer *key) {
    (void)address;
    (void)bytes;
    (void)registration;
    (void)key;
    return EXPLAIN(COMM_ERR_UNSUPPORTED, "this transport has no keys");
}

static comm_status_t unpack_key(struct link *link, const void *packed, struct remote_key **key) {
    (void)link;
    (void)packed;
    *key = NULL;
    return EXPLAIN(COMM_ERR_UNSUPPORTED, "this transport has no keys");
}

/* Every locale says what we say, apart from its rank in the first round. */
static int exchange(const void *mine, void *all, size_t bytes_each, void *rounds) {
    const bool introduces = (*(int *)rounds)++ == 0;
    for (int32_t rank = 0; rank < LOCALES; rank++) {
        char *const entry = memcpy((char *)all + (size_t)rank * bytes_each, mine, bytes_each);
        memcpy(entry, &rank, introduces ? sizeof rank : 0);
    }
    return 0;
}

void rig_open(void) {
    static const struct transport transport = {.open = open_transport,
                                               .close = close_transport,
                                               .progress = progress,
                                               .arm = arm,
                                               .connect = connect_to,
                                               .disconnect = disconnect,
                                               .send = send_message,
                                               .accept = accept_offer,
                                               .register_memory = register_memory,
                                               .unpack_key = unpack_key};
    int rounds = 0;
    cm_transport = &transport;
    /* Only with a diagnostic on are inquiries answered. */
    setenv("COMM_REPORT", "on", 1);
    setenv("COMM_SHARED_MEMORY", "off", 1);
    RIG_REQUIRE(comm_init_with(HERE, LOCALES, exchange, &rounds) == COMM_OK);
    cm_progress_stop();
}

static void run_dry(void) {
    cm_engine_lock();
    while (cm_engine_pass(true) || !STAILQ_EMPTY(&sendings)) {
    }
    cm_engine_unlock();
}

void rig_settle(void) {
    run_dry();
    cm_serve_drain();
    run_dry();
}

struct response rig_deliver_many(struct message message, unsigned count) {
    rig_settle();
    response = (struct response){0};
    cm_engine_lock();
    for (unsigned i = 0; i < count; i++) {
        arrive(&message);
    }
    cm_engine_unlock();
    rig_settle();
    return response;
}

struct response rig_deliver(struct message message) {
    return rig_deliver_many(message, 1);
}

void rig_answer_next(const struct message *reply) {
    next_answer = reply;
}

size_t rig_offers_held(void) {
    size_t count = 0;
    const struct offer *offer = NULL;
    LIST_FOREACH (offer, &offers, link) {
        count++;
    }
    return count;
}
