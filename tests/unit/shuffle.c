#include "shuffle.h"

#include "base/util.h"
#include "network/transport.h"

#include <stdlib.h>
#include <string.h>

#define MAX_HELD 64
#define MAX_DELAY_NS (300 * MICROSECOND)

struct held {
    uint64_t due;
    struct link *link;
    const void *header;
    size_t header_bytes;
    struct buffer payload;
    struct completion *completion;
};

/* In the order sent. The engine's lock guards it all. */
static struct held held[MAX_HELD];
static size_t held_count;
static unsigned random_state;
static uint64_t overtakings;
static struct transport shuffling;

static void send_later(struct link *link, const void *header, size_t header_bytes,
                       struct buffer payload, struct completion *completion) {
    if (held_count == MAX_HELD || rand_r(&random_state) % 2 == 0) {
        overtakings += held_count > 0;
        cm_ucx_transport.send(link, header, header_bytes, payload, completion);
        return;
    }
    const uint64_t due = clock_ns() + (uint64_t)rand_r(&random_state) % MAX_DELAY_NS;
    held[held_count++] = (struct held){due, link, header, header_bytes, payload, completion};
}

static void release(size_t index) {
    const struct held message = held[index];
    memmove(&held[index], &held[index + 1], (--held_count - index) * sizeof message);
    overtakings += index > 0;
    cm_ucx_transport.send(message.link, message.header, message.header_bytes, message.payload,
                          message.completion);
}

static unsigned progress(void) {
    for (size_t i = 0; i < held_count; i++) {
        if (held[i].due <= clock_ns()) {
            release(i);
            return 1;
        }
    }
    return cm_ucx_transport.progress();
}

static bool arm(void) {
    return held_count == 0 && cm_ucx_transport.arm();
}

void shuffle_install(unsigned seed) {
    random_state = seed;
    shuffling = cm_ucx_transport;
    shuffling.send = send_later;
    shuffling.progress = progress;
    shuffling.arm = arm;
    cm_transport = &shuffling;
}

uint64_t shuffle_overtakings(void) {
    return overtakings;
}
