#include "shuffle.h"

#include "base/util.h"
#include "network/transport.h"

#include <stdlib.h>
#include <string.h>

#define MAX_HELD 64
#define MAX_DELAY_NS (300 * MICROSECOND)

enum kind {
    KIND_SEND,
    KIND_PUT,
    KIND_GET
};

struct held {
    enum kind kind;
    uint64_t due;
    struct link *link;
    const void *header;
    size_t header_bytes;
    struct buffer data;
    uint64_t address;
    struct remote_key *key;
    struct completion *completion;
};

/* In the order sent. The engine's lock guards it all. */
static struct held held[MAX_HELD];
static size_t held_count;
static unsigned random_state;
static uint64_t delays;
static uint64_t overtakings;
static struct transport shuffling;

static void pass_on(const struct held *item) {
    if (item->kind == KIND_SEND) {
        cm_ucx_transport.send(item->link, item->header, item->header_bytes, item->data,
                              item->completion);
    } else {
        (item->kind == KIND_PUT ? cm_ucx_transport.put : cm_ucx_transport.get)(
            item->link, item->data, item->address, item->key, item->completion);
    }
}

static void offer(struct held item) {
    if (held_count == MAX_HELD || rand_r(&random_state) % 2 == 0) {
        overtakings += held_count > 0;
        pass_on(&item);
        return;
    }
    item.due = clock_ns() + (uint64_t)rand_r(&random_state) % MAX_DELAY_NS;
    held[held_count++] = item;
    delays++;
}

static void send_later(struct link *link, const void *header, size_t header_bytes,
                       struct buffer payload, struct completion *completion) {
    offer((struct held){.kind = KIND_SEND,
                        .link = link,
                        .header = header,
                        .header_bytes = header_bytes,
                        .data = payload,
                        .completion = completion});
}

static void put_later(struct link *link, struct buffer from, uint64_t address,
                      struct remote_key *key, struct completion *completion) {
    offer((struct held){.kind = KIND_PUT,
                        .link = link,
                        .data = from,
                        .address = address,
                        .key = key,
                        .completion = completion});
}

static void get_later(struct link *link, struct buffer into, uint64_t address,
                      struct remote_key *key, struct completion *completion) {
    offer((struct held){.kind = KIND_GET,
                        .link = link,
                        .data = into,
                        .address = address,
                        .key = key,
                        .completion = completion});
}

static void release(size_t index) {
    const struct held item = held[index];
    memmove(&held[index], &held[index + 1], (--held_count - index) * sizeof item);
    overtakings += index > 0;
    pass_on(&item);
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
    shuffling.put = put_later;
    shuffling.get = get_later;
    shuffling.progress = progress;
    shuffling.arm = arm;
    cm_transport = &shuffling;
}

uint64_t shuffle_delays(void) {
    return delays;
}

uint64_t shuffle_overtakings(void) {
    return overtakings;
}
