#include "delay.h"

#include "base/util.h"
#include "network/peer.h"
#include "network/transport.h"

#include <stdatomic.h>
#include <stdlib.h>

/* A message, or with a key a put. */
struct held {
    STAILQ_ENTRY(held) next;
    uint64_t since;
    struct link *link;
    const void *header;
    size_t header_bytes;
    struct buffer data;
    uint64_t address;
    struct remote_key *key;
    struct completion *completion;
};

struct known_link {
    SLIST_ENTRY(known_link) next;
    const struct link *link;
    int locale;
};

static atomic_int slow_locale = -1;
static _Atomic(uint64_t) delay_ns;
static _Atomic(uint64_t) count;

/* The engine's lock guards these. */
static STAILQ_HEAD(, held) queue = STAILQ_HEAD_INITIALIZER(queue);
static SLIST_HEAD(, known_link) links;

static const struct transport *inner;
static struct transport delaying;

static void *allocate(size_t bytes) {
    void *memory = malloc(bytes);
    if (!memory) {
        abort();
    }
    return memory;
}

static comm_status_t note_link(const void *address, bool breakable, void *owner,
                               struct link **link) {
    const comm_status_t status = inner->connect(address, breakable, owner, link);
    if (status == COMM_OK) {
        struct known_link *known = allocate(sizeof *known);
        *known = (struct known_link){.link = *link, .locale = ((struct peer *)owner)->locale};
        SLIST_INSERT_HEAD(&links, known, next);
    }
    return status;
}

static bool is_slow(const struct link *link) {
    const struct known_link *known = NULL;
    SLIST_FOREACH (known, &links, next) {
        if (known->link == link) {
            return known->locale == atomic_load(&slow_locale);
        }
    }
    return false;
}

static void pass_on(const struct held *held) {
    if (held->key) {
        inner->put(held->link, held->data, held->address, held->key, held->completion);
    } else {
        inner->send(held->link, held->header, held->header_bytes, held->data, held->completion);
    }
}

static void offer(struct held candidate) {
    if (!is_slow(candidate.link)) {
        pass_on(&candidate);
        return;
    }
    struct held *held = allocate(sizeof *held);
    *held = candidate;
    held->since = clock_ns();
    STAILQ_INSERT_TAIL(&queue, held, next);
    atomic_fetch_add(&count, 1);
}

static void send_later(struct link *link, const void *header, size_t header_bytes,
                       struct buffer payload, struct completion *completion) {
    offer((struct held){.link = link,
                        .header = header,
                        .header_bytes = header_bytes,
                        .data = payload,
                        .completion = completion});
}

static void put_later(struct link *link, struct buffer from, uint64_t address,
                      struct remote_key *key, struct completion *completion) {
    offer((struct held){
        .link = link, .data = from, .address = address, .key = key, .completion = completion});
}

static unsigned progress(void) {
    struct held *held = STAILQ_FIRST(&queue);
    if (!held || clock_ns() - held->since < atomic_load(&delay_ns)) {
        return inner->progress();
    }
    STAILQ_REMOVE_HEAD(&queue, next);
    pass_on(held);
    free(held);
    return 1;
}

static bool arm(void) {
    return STAILQ_EMPTY(&queue) && inner->arm();
}

void delay_install(void) {
    inner = cm_transport;
    delaying = *inner;
    delaying.connect = note_link;
    delaying.send = send_later;
    delaying.put = put_later;
    delaying.progress = progress;
    delaying.arm = arm;
    cm_transport = &delaying;
}

void delay_set(int locale, double seconds) {
    atomic_store(&delay_ns, (uint64_t)(seconds * 1e9));
    atomic_store(&slow_locale, locale);
}

uint64_t delay_count(void) {
    return atomic_load(&count);
}
