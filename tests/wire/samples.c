#include "samples.h"

#include "base/util.h"
#include "batch/wire.h"
#include "collective/team.h"
#include "diagnostics/inquiry.h"
#include "shape/wire.h"

#include <communication.h>

#include <sanitizer/asan_interface.h>
#include <stdlib.h>

#define SIDE_BYTES ((size_t)256)
#define ARENA_BYTES (SIDE_BYTES + TARGET_BYTES + SIDE_BYTES)
#define WORDS (TARGET_BYTES / 8)
#define LONG_BYTES (EAGER_BYTES + 64)
#define FILLER 0x5a

static struct memory memory;
static char *arena;
static bool on_host;
static _Alignas(16) char payload[2 * LONG_BYTES];

/* Under AddressSanitizer even a read beside the target is a failure. */
static void set_sides_readable(bool readable) {
    if (readable && on_host) {
        ASAN_UNPOISON_MEMORY_REGION(arena, ARENA_BYTES);
    } else if (on_host) {
        ASAN_POISON_MEMORY_REGION(arena, SIDE_BYTES);
        ASAN_POISON_MEMORY_REGION(arena + SIDE_BYTES + TARGET_BYTES, SIDE_BYTES);
    }
}

struct memory memory_open(comm_memory_t where) {
    static char filler[ARENA_BYTES];
    memset(filler, FILLER, sizeof filler);
    on_host = where == COMM_HOST;
    memory.heap = comm_alloc(2 * LONG_BYTES, 1, COMM_HOST);
    arena = on_host ? malloc(ARENA_BYTES) : comm_alloc_local(ARENA_BYTES, 1, where);
    RIG_REQUIRE(memory.heap != NULL && comm_copy(arena, filler, ARENA_BYTES, 0) == COMM_OK);
    memory.target = (uintptr_t)comm_expose_symmetric(arena + SIDE_BYTES, TARGET_BYTES);
    RIG_REQUIRE(memory.target != 0);
    set_sides_readable(false);
    return memory;
}

void memory_check_sides(void) {
    char sides[2 * SIDE_BYTES] = {0};
    set_sides_readable(true);
    RIG_REQUIRE(comm_copy(sides, arena, SIDE_BYTES, 0) == COMM_OK);
    RIG_REQUIRE(comm_copy(sides + SIDE_BYTES, arena + SIDE_BYTES + TARGET_BYTES, SIDE_BYTES, 0) ==
                COMM_OK);
    set_sides_readable(false);
    RIG_REQUIRE(sides[0] == FILLER && memcmp(sides, sides + 1, sizeof sides - 1) == 0);
}

bool memory_has_changed(void) {
    static char before[TARGET_BYTES];
    static char now[TARGET_BYTES];
    RIG_REQUIRE(comm_copy(now, arena + SIDE_BYTES, TARGET_BYTES, 0) == COMM_OK);
    const bool changed = memcmp(now, before, TARGET_BYTES) != 0;
    memset(before, FILLER, TARGET_BYTES);
    RIG_REQUIRE(comm_copy(arena + SIDE_BYTES, before, TARGET_BYTES, 0) == COMM_OK);
    return changed;
}

void memory_close(void) {
    set_sides_readable(true);
    RIG_REQUIRE(comm_unexpose((void *)(uintptr_t)memory.target) == COMM_OK);
    if (on_host) {
        free(arena);
    }
}

static uint64_t last(size_t bytes) {
    return memory.target + TARGET_BYTES - bytes;
}

static uint64_t last_words(size_t count) {
    return memory.target + (WORDS - count) * 8;
}

static uint64_t heap_of(int locale) {
    return (uintptr_t)comm_on(memory.heap, locale);
}

static struct message plain(enum message_type type, uint64_t first, uint64_t second, uint64_t third,
                            size_t bytes) {
    return rig_message(
        (struct message_header){.type = (uint8_t)type, .arguments = {first, second, third}},
        payload, bytes);
}

static struct message in_stream(struct message message, enum stream stream) {
    message.header.stream = (uint16_t)stream;
    return rig_message(message.header, message.payload, message.bytes);
}

/* Two runs, a word apart. With indices, those are the first and last of three. */
static struct message shaped(enum message_type type, size_t run_bytes, bool indexed, int far) {
    const enum side own = type == MESSAGE_SHAPE_PUT ? SIDE_DST : SIDE_SRC;
    const int64_t stride = (int64_t)run_bytes + 8;
    struct shape shape = {.origins = {heap_of(far), heap_of(far)},
                          .run_bytes = run_bytes,
                          .rank = 2,
                          .index_type = indexed ? COMM_TYPE_INT16 : NO_INDICES,
                          .indexed_side = own,
                          .index_limit = 3,
                          .counts = {1, 2},
                          .strides = {{8, stride}, {8, stride}}};
    shape.origins[own] = last((indexed ? 2 : 1) * (size_t)stride + run_bytes);
    const size_t offset = wire_shape_offset(&shape);
    const size_t data_bytes = type == MESSAGE_SHAPE_FORWARD ? 0 : 2 * run_bytes;
    memcpy(payload, (const int16_t[]){2, 0}, 2 * sizeof(int16_t));
    memcpy(payload + offset, &shape, sizeof shape);
    return plain(type, offset, data_bytes, shape.origins[own],
                 offset + sizeof shape + (own == SIDE_DST ? data_bytes : 0));
}

static struct message batch(void) {
    const uint64_t end = communication_address_offset(last(8));
    const uint64_t offset = communication_address_offset(last_words(1));
    const unsigned word = COMM_TYPE_UINT64;
    entry_write(payload, (struct entry){end, ENTRY_PUT, 8});
    entry_write(payload + 16, (struct entry){end, ENTRY_GET, 8});
    entry_write(payload + 24,
                (struct entry){offset, COMM_ATOMIC_COMPARE_EXCHANGE, word | ENTRY_FETCHES});
    entry_write(payload + 48, (struct entry){offset, COMM_ATOMIC_ADD, word | ENTRY_AFTER_ALL});
    return plain(MESSAGE_BATCH, 0, 2 * (1 + 8), 0, 64);
}

static struct message lane(comm_atomic_t operation, uint32_t flags, size_t records) {
    const uint32_t mode = (uint32_t)(COMM_TYPE_UINT64 | operation << 8) | flags;
    communication_word_write((uintptr_t)payload, 4, WORDS - 1);
    return plain(MESSAGE_LANE, mode, memory.target, 1, records * mode_record_bytes(mode));
}

static struct message relay(int far) {
    const struct relayed_copy copies[] = {{heap_of(far), last(8), 8},
                                          {heap_of(far) + 8, last(16), 16}};
    memcpy(payload, copies, sizeof copies);
    return plain(MESSAGE_RELAY, 0, 0, 0, sizeof copies);
}

static struct message letter(enum message_type type, size_t bytes) {
    const struct correspondence *const letters = &cm_team_all()->mates[PEER].letters;
    return plain(type, (uint32_t)COMM_TEAM_ALL | (uint64_t)PEER << 32,
                 letters->taken | (uint64_t)letters->sent << 32, 0, bytes);
}

static struct message without_token(enum sample sample) {
    switch (sample) {
    case SAMPLE_PUT:
        return plain(MESSAGE_PUT, last(8), 0, 0, 8);
    case SAMPLE_LONG_PUT:
        return plain(MESSAGE_PUT, last(LONG_BYTES), 0, 0, LONG_BYTES);
    case SAMPLE_GET:
        return plain(MESSAGE_GET, last(8), 8, 0, 0);
    case SAMPLE_LONG_GET:
        return plain(MESSAGE_GET, last(LONG_BYTES), LONG_BYTES, 0, 0);
    case SAMPLE_FORWARD:
        return plain(MESSAGE_FORWARD, heap_of(THIRD), last(64), 64, 0);
    case SAMPLE_FORWARD_HERE:
        return plain(MESSAGE_FORWARD, last(64), heap_of(HERE), 64, 0);
    case SAMPLE_ATTACH:
        return plain(MESSAGE_ATTACH, memory.target, 1, 0, 0);
    case SAMPLE_DROP:
        return plain(MESSAGE_DROP, communication_address_make(PEER, COMM_DETAIL_LOCAL_HALF), 0, 0,
                     0);
    case SAMPLE_SHAPE_PUT:
    case SAMPLE_SCATTER:
        return shaped(MESSAGE_SHAPE_PUT, 8, sample == SAMPLE_SCATTER, HERE);
    case SAMPLE_LONG_SHAPE_PUT:
        return shaped(MESSAGE_SHAPE_PUT, LONG_BYTES / 2, false, HERE);
    case SAMPLE_SHAPE_GET:
    case SAMPLE_GATHER:
        return shaped(MESSAGE_SHAPE_GET, 8, sample == SAMPLE_GATHER, HERE);
    case SAMPLE_LONG_SHAPE_GET:
        return shaped(MESSAGE_SHAPE_GET, LONG_BYTES / 2, false, HERE);
    case SAMPLE_SHAPE_FORWARD:
        return shaped(MESSAGE_SHAPE_FORWARD, 8, true, THIRD);
    case SAMPLE_SHAPE_FORWARD_HERE:
        return shaped(MESSAGE_SHAPE_FORWARD, 8, false, HERE);
    case SAMPLE_BATCH:
        return batch();
    case SAMPLE_BATCH_BEHIND:
        return in_stream(batch(), STREAM_BEHIND);
    case SAMPLE_LANE:
        return lane(COMM_ATOMIC_EXCHANGE, COMM_DETAIL_MODE_FETCHES, 2);
    case SAMPLE_LONG_LANE:
        return lane(COMM_ATOMIC_ADD, COMM_DETAIL_MODE_REPEATS, LONG_BYTES / 4);
    case SAMPLE_CONSECUTIVE_LANE:
        return plain(MESSAGE_LANE, COMM_TYPE_UINT64 | COMM_ATOMIC_STORE << 8 | MODE_CONSECUTIVE,
                     last_words(2), 0, 16);
    case SAMPLE_RELAY:
        return relay(THIRD);
    case SAMPLE_RELAY_HERE:
        return relay(HERE);
    case SAMPLE_INQUIRY:
        return plain(MESSAGE_INQUIRY, TOPIC_ALLOCATION, heap_of(HERE), 0, 0);
    case SAMPLE_SIGNAL:
        return in_stream(plain(MESSAGE_SIGNAL, 0, 1, 0, 0), STREAM_CONTROL);
    case SAMPLE_GOODBYE:
        return in_stream(plain(MESSAGE_GOODBYE, 0, 0, 0, 0), STREAM_CONTROL);
    case SAMPLE_PATROL:
        return in_stream(plain(MESSAGE_PATROL, 0, HERE, 0, 0), STREAM_CONTROL);
    case SAMPLE_LETTER:
        return letter(MESSAGE_LETTER, 8);
    case SAMPLE_LONG_LETTER:
        return letter(MESSAGE_LETTER, LONG_BYTES);
    case SAMPLE_RECEIPT:
        return letter(MESSAGE_RECEIPT, 0);
    default:
        return plain(MESSAGE_REPLY, 0, 0, 0, 8);
    }
}

struct message sample_make(enum sample sample) {
    memset(payload, 0, sizeof payload);
    struct message message = without_token(sample);
    message.header.token = sample <= SAMPLE_REPLY ? UINT64_C(0x700) : 0;
    return message;
}
