#include "delay.h"

#include "../unit/held.h"
#include "base/util.h"
#include "network/peer.h"

#include <stdatomic.h>
#include <stdlib.h>

struct waiting {
    STAILQ_ENTRY(waiting) next;
    uint64_t since;
    struct held call;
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
static STAILQ_HEAD(, waiting) queue = STAILQ_HEAD_INITIALIZER(queue);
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

static void offer(struct held call) {
    if (!is_slow(call.link)) {
        pass_on(inner, &call);
        return;
    }
    struct waiting *held = allocate(sizeof *held);
    *held = (struct waiting){.since = clock_ns(), .call = call};
    STAILQ_INSERT_TAIL(&queue, held, next);
    atomic_fetch_add(&count, 1);
}

static unsigned progress(void) {
    struct waiting *held = STAILQ_FIRST(&queue);
    if (!held || clock_ns() - held->since < atomic_load(&delay_ns)) {
        return inner->progress();
    }
    STAILQ_REMOVE_HEAD(&queue, next);
    pass_on(inner, &held->call);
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
