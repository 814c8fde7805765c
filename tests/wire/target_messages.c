/* The decoder and every handler. An input is a series of steps, each a message that arrives unasked
 * or as the reply to a call. With TEST_GPU set, the memory aimed at is a GPU's. */
#include "samples.h"
#include "target.h"

#include "base/job.h"
#include "collective/team.h"
#include "network/peer.h"
#include "shape/wire.h"

#include <communication.h>

#include <stdlib.h>

#define MAX_STEPS 8
#define LONG_BYTES (EAGER_BYTES + 64)
/* A peer may ask for a copy that takes any time, as a program may. */
#define MOST_FORWARDED_BYTES MIB

enum call {
    CALL_NONE,
    CALL_GET,
    CALL_LONG_GET,
    CALL_FETCH_ADD,
    CALL_STRIDED_GET,
    CALL_ATTACH,
    /* The message comes first, and then a collective that may take it for a letter. */
    CALL_ALL_REDUCE,
    CALL_LONG_ALL_REDUCE,
    CALLS
};

/* What depends on the job or its past is stored as a difference from the right value. */
struct step_input {
    uint8_t call;
    uint8_t header_bytes;
    uint8_t wrong_offer;
    uint8_t extra_bytes;
    /* This much of the payload follows, and the rest is zero. */
    uint32_t literal_bytes;
    struct message_header header;
};

static struct memory memory;

static bool is_letter(const struct message_header *header) {
    return header->type == MESSAGE_LETTER || header->type == MESSAGE_RECEIPT;
}

static bool is_counted(const struct message_header *header) {
    return (header->type == MESSAGE_BATCH || header->type == MESSAGE_LANE) &&
           header->stream == STREAM_NONE && (header->source == PEER || header->source == THIRD);
}

/* Turns stored differences into values, and values into differences. */
static void toggle(struct message_header *header) {
    const struct correspondence *const letters = &cm_team_all()->mates[PEER].letters;
    header->job_key ^= cm_job.key;
    header->arguments[1] ^= is_letter(header) ? letters->taken | (uint64_t)letters->sent << 32 : 0;
}

static bool takes_too_long(const struct message *message) {
    const uint64_t offset = message->header.arguments[WIRE_SHAPE_OFFSET];
    struct shape shape;
    if (message->header.type != MESSAGE_SHAPE_FORWARD || message->bytes < sizeof shape ||
        offset > message->bytes - sizeof shape) {
        return false;
    }
    memcpy(&shape, (const char *)message->payload + offset, sizeof shape);
    struct span source;
    return shape.rank <= SHAPE_RANK && cm_shape_bytes(&shape) > MOST_FORWARDED_BYTES &&
           cm_shape_span(&shape, SIDE_SRC, &source) && source.bytes <= GRANULE_BYTES;
}

static bool wants_reply(const struct message_header *header) {
    return header->type != MESSAGE_REPLY && header->type != MESSAGE_SIGNAL &&
           header->type != MESSAGE_GOODBYE && header->type != MESSAGE_PATROL &&
           !is_letter(header) && header->token != 0 && header->stream != STREAM_BEHIND;
}

static size_t count_waiting(void) {
    size_t count = 0;
    for (int32_t source = PEER; source < LOCALES; source += THIRD - PEER) {
        const struct early_request *turn = NULL;
        TAILQ_FOREACH (turn, &cm_peer(source)->turns, link) {
            count++;
        }
    }
    return count;
}

static void deliver(const struct message *message) {
    const struct message_header *const header = &message->header;
    const bool from_peer = message->header_bytes == sizeof *header &&
                           header->job_key == cm_job.key && header->version == PROTOCOL_VERSION &&
                           (header->source == PEER || header->source == THIRD);
    const size_t waiting_before = count_waiting();
    const struct response response = rig_deliver(*message);
    /* A counted request may wait for its turn, or give others theirs. */
    RIG_REQUIRE(from_peer ? !wants_reply(header) ||
                                response.replies + count_waiting() == 1 + waiting_before
                          : response.replies + response.requests == 0);
}

static uint64_t unknown_address(void) {
    return communication_address_make(PEER, COMM_DETAIL_LOCAL_HALF + GRANULE_BYTES);
}

static size_t bytes_of(enum call call) {
    return call == CALL_LONG_GET || call == CALL_LONG_ALL_REDUCE ? LONG_BYTES
           : call == CALL_STRIDED_GET                            ? 16
                                                                 : 8;
}

/* Any result will do. The buffer is no longer than the call needs. */
static void make_call(enum call call, const struct message *message) {
    uint64_t *const remote = comm_on(memory.heap, PEER);
    uint64_t *const buffer = calloc(1, bytes_of(call));
    RIG_REQUIRE(buffer != NULL);
    rig_answer_next(call < CALL_ALL_REDUCE ? message : NULL);
    switch (call) {
    case CALL_FETCH_ADD:
        comm_atomic_add(remote, 1, buffer, 0);
        break;
    case CALL_STRIDED_GET:
        comm_copy_strided(buffer, remote, (ptrdiff_t[]){1}, (ptrdiff_t[]){4}, (size_t[]){2}, 1, 0);
        break;
    case CALL_ATTACH:
        comm_copy_bytes(buffer, (void *)(uintptr_t)unknown_address(), 8, 0);
        deliver((struct message[]){rig_message(
            (struct message_header){.type = MESSAGE_DROP, .arguments = {unknown_address()}}, NULL,
            0)});
        break;
    case CALL_ALL_REDUCE:
    case CALL_LONG_ALL_REDUCE:
        deliver(message);
        comm_all_reduce(COMM_TEAM_ALL, buffer, buffer, bytes_of(call) / 8, COMM_SUM, 0);
        break;
    default:
        comm_copy_bytes(buffer, remote, bytes_of(call), 0);
    }
    rig_answer_next(NULL);
    rig_settle();
    free(buffer);
}

static void take_step(struct step_input step, const uint8_t *literal) {
    const size_t claimed = step.header.payload_bytes ^ step.extra_bytes;
    const size_t bytes = claimed <= PIECE_BYTES + KIB ? claimed : claimed % KIB;
    char *const payload = calloc(1, bytes + 1);
    RIG_REQUIRE(payload != NULL);
    memcpy(payload, literal, smaller(step.literal_bytes, bytes));
    toggle(&step.header);
    if (step.header.stream < STREAMS &&
        (step.header.source == PEER || step.header.source == THIRD)) {
        step.header.sequence += rig_next_in(step.header.stream, step.header.source);
    }
    if (is_counted(&step.header)) {
        step.header.arguments[0] += (uint64_t)cm_peer(step.header.source)->served << 32;
    }
    const struct message message = {step.header, step.header_bytes, payload, bytes,
                                    (bytes > EAGER_BYTES) != (step.wrong_offer != 0)};
    if (takes_too_long(&message)) {
        /* It is left out. */
    } else if (step.call % CALLS == CALL_NONE) {
        deliver(&message);
    } else {
        make_call((enum call)(step.call % CALLS), &message);
    }
    free(payload);
}

/* Lets whatever came early have its turn, so that no input depends on the one before. */
static void flush(int32_t source) {
    for (size_t filled = 0; cm_peer(source)->early != NULL; filled++) {
        const enum stream stream = cm_peer(source)->early->header.stream;
        struct message filler =
            rig_message((struct message_header){.type = stream == STREAM_BEHIND ? MESSAGE_BATCH
                                                                                : MESSAGE_SIGNAL,
                                                .stream = (uint16_t)stream},
                        NULL, 0);
        filler.header.source = source;
        filler.header.sequence = rig_next_in(stream, source);
        rig_deliver(filler);
        RIG_REQUIRE(filled < MAX_STEPS * cm_stream_window(stream));
    }
    for (size_t filled = 0; !TAILQ_EMPTY(&cm_peer(source)->turns); filled++) {
        struct message filler =
            rig_message((struct message_header){.type = MESSAGE_BATCH}, NULL, 0);
        filler.header.source = source;
        rig_deliver(filler);
        RIG_REQUIRE(filled < REQUEST_CREDITS);
    }
}

void target_run(const uint8_t *input, size_t bytes) {
    struct step_input step;
    for (size_t steps = 0; steps < MAX_STEPS && bytes >= sizeof step; steps++) {
        memcpy(&step, input, sizeof step);
        step.literal_bytes = (uint32_t)smaller(step.literal_bytes, bytes - sizeof step);
        take_step(step, input + sizeof step);
        input += sizeof step + step.literal_bytes;
        bytes -= sizeof step + step.literal_bytes;
    }
    flush(PEER);
    flush(THIRD);
    cm_engine_lock();
    cm_letters_abandon(cm_team_all(), false);
    cm_engine_unlock();
    RIG_REQUIRE(rig_offers_held() == 0);
    memory_check_sides();

    /* The locale still serves, and still reaches its peers. */
    const struct response response = rig_deliver(sample_make(SAMPLE_FORWARD));
    RIG_REQUIRE(response.replies == 1 && response.status == COMM_OK && response.requests == 1);
}

static void give(void (*take)(const uint8_t *input, size_t bytes), enum call call,
                 struct message message) {
    uint8_t input[sizeof(struct step_input) + SAMPLE_BYTES];
    struct step_input step = {.call = (uint8_t)call,
                              .header_bytes = sizeof step.header,
                              .literal_bytes = (uint32_t)smaller(message.bytes, SAMPLE_BYTES),
                              .header = message.header};
    toggle(&step.header);
    step.header.sequence = 0;
    memcpy(input, &step, sizeof step);
    memcpy(input + sizeof step, message.payload, step.literal_bytes);
    take(input, sizeof step + step.literal_bytes);
}

static struct message reply_of(const void *payload, size_t bytes) {
    return rig_message((struct message_header){.type = MESSAGE_REPLY}, payload, bytes);
}

void target_seeds(void (*take)(const uint8_t *input, size_t bytes)) {
    /* An outcome, then a fetch that worked. */
    static const char data[SAMPLE_BYTES] = {[16] = 1};
    const struct descriptor descriptor = {.offset = communication_address_offset(unknown_address()),
                                          .bytes = 64};
    for (enum sample sample = 0; sample < SAMPLES; sample++) {
        give(take, CALL_NONE, sample_make(sample));
    }
    for (enum sample sample = SAMPLE_LANE; sample <= SAMPLE_LONG_LANE; sample++) {
        struct message early = sample_make(sample);
        early.header.arguments[0] |= UINT64_C(2) << 32;
        give(take, CALL_NONE, early);
    }
    give(take, CALL_GET, reply_of(data, 8));
    give(take, CALL_LONG_GET, reply_of(data, LONG_BYTES));
    give(take, CALL_FETCH_ADD, reply_of(data, 16 + 1 + 8));
    give(take, CALL_STRIDED_GET, reply_of(data, 16));
    give(take, CALL_ATTACH, reply_of(&descriptor, sizeof descriptor));
    give(take, CALL_ALL_REDUCE, sample_make(SAMPLE_LETTER));
    give(take, CALL_LONG_ALL_REDUCE, sample_make(SAMPLE_LONG_LETTER));
}

void target_open(void) {
    setenv("COMM_ON_ERROR", "quiet", 1);
    rig_open();
    memory = memory_open(getenv("TEST_GPU") != NULL ? COMM_GPU : COMM_HOST);
}

void target_close(void) {
    memory_close();
    RIG_REQUIRE(comm_finalize() == COMM_OK);
}
