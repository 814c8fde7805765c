/* The one message header, and the decoder that checks it. */
#ifndef CM_NETWORK_MESSAGE_H
#define CM_NETWORK_MESSAGE_H

#include "network/transport.h"

/* Changes with anything that locales exchange: messages, cards and shared memory. */
#define PROTOCOL_VERSION 2

/* Bulk data travels in pieces of at most this size. */
#define PIECE_BYTES ((size_t)1 << 20)

/* Each type's arguments and payload. Each also has a row in cm_message_forms. */
enum message_type {
    MESSAGE_REPLY,   /* status; what the request asked for */
    MESSAGE_PUT,     /* global address; data */
    MESSAGE_GET,     /* global address, length, whether each word must arrive whole */
    MESSAGE_FORWARD, /* global destination, global source, length */
    MESSAGE_ATTACH,  /* global address, whether to include a key */
    MESSAGE_DROP,    /* the start of a region that is going away */
    MESSAGE_SIGNAL,  /* round, vote. No reply. */
    MESSAGE_GOODBYE, /* the sender has finalized. No reply. */
    /* These three are laid out as shape/wire.h says. */
    MESSAGE_SHAPE_PUT,
    MESSAGE_SHAPE_GET,
    MESSAGE_SHAPE_FORWARD,
    /* These three are laid out as batch/wire.h says. */
    MESSAGE_BATCH,
    MESSAGE_LANE,
    MESSAGE_RELAY,
    /* These two are laid out as collective/letters.c says. No reply. */
    MESSAGE_LETTER,
    MESSAGE_RECEIPT,
    MESSAGE_INQUIRY, /* a topic of diagnostics/inquiry.h, its argument */
    MESSAGE_PATROL,  /* a notice of routes/patrol.c, the locale that it is about. No reply. */
    MESSAGE_TYPES
};

/* The messages of a stream are small, and are handled in the order sent. */
enum stream {
    STREAM_NONE,
    STREAM_CONTROL,
    STREAM_BEHIND,
    STREAMS
};

/* What sending a message adds to the counters. */
enum counting {
    COUNTS_NOTHING,
    COUNTS_MESSAGE,
    /* Also its payload, and the room for its reply. */
    COUNTS_DATA
};

struct message_form {
    /* A bit for each stream that it may travel in, and its longest payload. Only an unordered
     * message may be long enough to be offered, since an offer cannot be held back. */
    uint32_t streams;
    uint32_t most_bytes;
    enum counting counts;
    /* Its receiver serves it by requests to a third locale, so it has credits of its own. */
    bool forwards;
    /* Outside a stream it is a counted request, as order.c says. */
    bool kept_in_order;
    /* What a timeout calls the request, or NULL. */
    const char *name;
};

extern const struct message_form cm_message_forms[MESSAGE_TYPES];

/* How far a message of a stream may arrive ahead of its turn. */
uint32_t cm_stream_window(enum stream stream);

struct message_header {
    uint64_t job_key;
    uint8_t version;
    uint8_t type;
    uint16_t stream;
    int32_t source;
    uint32_t sequence;
    uint32_t payload_bytes;
    /* Chosen by a request, and echoed by its reply. */
    uint64_t token;
    /* If not 0, the token of a request that this message also answers, with success and no data. */
    uint64_t acknowledged;
    uint64_t arguments[3];
};

/* Data of a peer's request on its way in or out, which takes that peer's help. The network's own.
 */
struct served_transfer {
    struct completion ended;
    struct completion *then;
    int32_t locale;
};

/* A checked message. */
struct incoming {
    struct message_header header;
    /* The payload, or the transport's offer of it. Whoever takes the offer clears it here. */
    const void *data;
    void *offer;
    struct served_transfer intake;
};

/* Whether its type and stream are known, and belong together. */
bool cm_message_suits_stream(const struct message_header *header);

/* These return NULL, or what is wrong. The first checks only that a peer of this job sent it. */
const char *cm_message_identify(const struct arrival *arrival, struct message_header *header);
const char *cm_message_decode(const struct arrival *arrival, struct incoming *message);

#endif
