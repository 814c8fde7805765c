#include "shuffle.h"

#include "base/util.h"
#include "held.h"

#include <stdlib.h>
#include <string.h>

#define MAX_HELD 64
#define MAX_DELAY_NS (300 * MICROSECOND)

struct waiting {
    struct held call;
    uint64_t due;
};

/* In the order sent. The engine's lock guards it all. */
static struct waiting held[MAX_HELD];
static size_t held_count;
static unsigned random_state;
static uint64_t delays;
static uint64_t overtakings;
static struct transport shuffling;

static void offer(struct held call) {
    if (held_count == MAX_HELD || rand_r(&random_state) % 2 == 0) {
        overtakings += held_count > 0;
        pass_on(&cm_ucx_transport, &call);
        return;
    }
    held[held_count++] =
        (struct waiting){call, clock_ns() + (uint64_t)rand_r(&random_state) % MAX_DELAY_NS};
    delays++;
}

static void release(size_t index) {
    const struct waiting item = held[index];
    memmove(&held[index], &held[index + 1], (--held_count - index) * sizeof item);
    overtakings += index > 0;
    pass_on(&cm_ucx_transport, &item.call);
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
