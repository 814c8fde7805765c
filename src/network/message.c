#include "network/message.h"

#include "base/job.h"
#include "network/network.h"

#include <string.h>

#define UNORDERED (1U << STREAM_NONE)
#define CONTROL (1U << STREAM_CONTROL)
#define BEHIND (1U << STREAM_BEHIND)

const struct message_form cm_message_forms[MESSAGE_TYPES] = {
    [MESSAGE_REPLY] = {UNORDERED, PIECE_BYTES, .counts = COUNTS_NOTHING},
    [MESSAGE_PUT] = {UNORDERED, PIECE_BYTES, .counts = COUNTS_DATA, .name = "a put"},
    [MESSAGE_GET] = {UNORDERED, 0, .counts = COUNTS_DATA, .name = "a get"},
    [MESSAGE_FORWARD] = {UNORDERED, 0, .counts = COUNTS_MESSAGE, .forwards = true,
                         .name = "a copy between two other locales"},
    [MESSAGE_ATTACH] = {UNORDERED, 0, .counts = COUNTS_MESSAGE,
                        .name = "the first access to some of its memory"},
    [MESSAGE_DROP] = {UNORDERED, 0, .counts = COUNTS_MESSAGE, .name = "the release of memory"},
    [MESSAGE_SIGNAL] = {CONTROL, 0, .counts = COUNTS_MESSAGE},
    [MESSAGE_GOODBYE] = {CONTROL, 0, .counts = COUNTS_MESSAGE},
    [MESSAGE_SHAPE_PUT] = {UNORDERED, PIECE_BYTES, .counts = COUNTS_DATA,
                           .name = "a strided or indexed put"},
    [MESSAGE_SHAPE_GET] = {UNORDERED, PIECE_BYTES, .counts = COUNTS_DATA,
                           .name = "a strided or indexed get"},
    [MESSAGE_SHAPE_FORWARD] = {UNORDERED, EAGER_BYTES, .counts = COUNTS_MESSAGE, .forwards = true,
                               .name = "a strided or indexed copy between two other locales"},
    [MESSAGE_BATCH] = {UNORDERED | BEHIND, EAGER_BYTES, .counts = COUNTS_DATA,
                       .kept_in_order = true,
                       .name = "an atomic, a signal or a batch of small copies"},
    [MESSAGE_LANE] = {UNORDERED, PIECE_BYTES, .counts = COUNTS_DATA, .kept_in_order = true,
                      .name = "a batch of unordered operations"},
    [MESSAGE_RELAY] = {UNORDERED, EAGER_BYTES, .counts = COUNTS_MESSAGE, .forwards = true,
                       .name = "a batch of copies between two other locales"},
    [MESSAGE_LETTER] = {UNORDERED, PIECE_BYTES, .counts = COUNTS_DATA},
    [MESSAGE_RECEIPT] = {UNORDERED, 0, .counts = COUNTS_MESSAGE},
    [MESSAGE_INQUIRY] = {UNORDERED, 0, .counts = COUNTS_NOTHING},
    [MESSAGE_PATROL] = {CONTROL, 0, .counts = COUNTS_NOTHING},
};

/* Credits bound the requests. After a loss, the control stream has a few notices for each locale.
 */
uint32_t cm_stream_window(enum stream stream) {
    return stream == STREAM_BEHIND ? REQUEST_CREDITS : 256 + 4 * (uint32_t)cm_job.size;
}

const char *cm_message_identify(const struct arrival *arrival, struct message_header *header) {
    if (arrival->header_bytes != sizeof *header) {
        return "its header has the wrong length";
    }
    /* The transport promises no alignment. */
    memcpy(header, arrival->header, sizeof *header);
    if (header->job_key != cm_job.key) {
        return "it is from another job";
    }
    if (header->version != PROTOCOL_VERSION) {
        return "it is from another release";
    }
    if (header->source < 0 || header->source >= cm_job.size || header->source == cm_job.here) {
        return "its sender is no peer";
    }
    return NULL;
}

bool cm_message_suits_stream(const struct message_header *header) {
    return header->type < MESSAGE_TYPES && header->stream < STREAMS &&
           (cm_message_forms[header->type].streams >> header->stream & 1) != 0;
}

const char *cm_message_decode(const struct arrival *arrival, struct incoming *message) {
    const struct message_header *const header = &message->header;
    const char *const problem = cm_message_identify(arrival, &message->header);
    if (problem != NULL) {
        return problem;
    }
    message->data = arrival->data;
    message->offer = arrival->offer;
    if (!cm_message_suits_stream(header)) {
        return "its type or stream is unknown";
    }
    if (header->payload_bytes != arrival->payload_bytes ||
        header->payload_bytes > cm_message_forms[header->type].most_bytes ||
        (arrival->offer != NULL) != (header->payload_bytes > EAGER_BYTES)) {
        return "its payload has the wrong length";
    }
    return NULL;
}
