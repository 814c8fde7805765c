/* The one message header, and the decoder that checks it. */
#ifndef CM_NETWORK_MESSAGE_H
#define CM_NETWORK_MESSAGE_H

#include "network/transport.h"

/* Changes with anything that locales exchange: messages, cards and shared memory. */
#define PROTOCOL_VERSION 1

/* Bulk data travels in pieces of at most this size. */
#define PIECE_BYTES ((size_t)1 << 20)

/* Each type's arguments and payload. */
enum message_type {
    MESSAGE_REPLY,   /* status; what the request asked for */
    MESSAGE_PUT,     /* global address; data */
    MESSAGE_GET,     /* global address, length */
    MESSAGE_FORWARD, /* global destination, global source, length */
    MESSAGE_ATTACH,  /* global address, whether to include a key */
    MESSAGE_DROP,    /* the start of a region that is going away */
    MESSAGE_SIGNAL,  /* mailbox, stamp; values. No reply. */
    MESSAGE_GOODBYE, /* the sender has finalized. No reply. */
    /* These three are laid out as shape/wire.h says. */
    MESSAGE_SHAPE_PUT,
    MESSAGE_SHAPE_GET,
    MESSAGE_SHAPE_FORWARD,
    /* These three are laid out as batch/wire.h says. */
    MESSAGE_BATCH,
    MESSAGE_LANE,
    MESSAGE_RELAY,
    MESSAGE_TYPES
};

/* The messages of a stream are small, and are handled in the order sent. */
enum stream {
    STREAM_NONE,
    STREAM_CONTROL,
    STREAM_BEHIND,
    STREAMS
};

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

/* A checked message. */
struct incoming {
    struct message_header header;
    /* The payload, or the transport's offer of it. Whoever takes the offer clears it here. */
    const void *data;
    void *offer;
};

/* Returns NULL, or what is wrong with the message. */
const char *cm_message_decode(const struct arrival *arrival, struct incoming *message);

#endif
