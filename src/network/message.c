#include "network/message.h"

#include "base/job.h"

#include <string.h>

const char *cm_message_decode(const struct arrival *arrival, struct incoming *message) {
    struct message_header *const header = &message->header;
    if (arrival->header_bytes != sizeof *header) {
        return "its header has the wrong length";
    }
    /* The transport promises no alignment. */
    memcpy(header, arrival->header, sizeof *header);
    message->data = arrival->data;
    message->offer = arrival->offer;
    if (header->job_key != cm_job.key) {
        return "it is from another job";
    }
    if (header->version != PROTOCOL_VERSION) {
        return "it is from another release";
    }
    if (header->source < 0 || header->source >= cm_job.size || header->source == cm_job.here) {
        return "its sender is no peer";
    }
    if (header->type >= MESSAGE_TYPES || header->stream >= STREAMS) {
        return "its type or stream is unknown";
    }
    const bool bulk = header->stream == STREAM_NONE &&
                      (header->type == MESSAGE_PUT || header->type == MESSAGE_LANE ||
                       header->type == MESSAGE_REPLY || header->type == MESSAGE_SHAPE_PUT ||
                       header->type == MESSAGE_SHAPE_GET);
    if (header->payload_bytes != arrival->payload_bytes ||
        header->payload_bytes > (bulk ? PIECE_BYTES : EAGER_BYTES) ||
        (arrival->offer != NULL) != (header->payload_bytes > EAGER_BYTES)) {
        return "its payload has the wrong length";
    }
    return NULL;
}
