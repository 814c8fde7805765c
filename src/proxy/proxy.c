#include "proxy/proxy.h"

#include "base/deputy.h"
#include "base/job.h"
#include "base/reserve.h"
#include "base/settings.h"
#include "base/spawn.h"
#include "completion/doorbell.h"
#include "completion/failures.h"
#include "completion/handles.h"
#include "completion/wait.h"
#include "proxy/errands.h"
#include "proxy/names.h"

#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>

/* A kernel's store wakes nobody. So the thread polls for this long after a request, and then naps
 * for a fraction of the time that it has been idle. */
#define AWAKE_NS (2 * MILLISECOND)
#define IDLE_PER_NAP 16
#define LONGEST_NAP_NS (4 * MILLISECOND)
/* While an errand takes long, it looks for new requests this often. */
#define LOOK_NS (100 * MICROSECOND)
#define EXPIRY_NS (50 * MILLISECOND)
/* Slots read before they are handed back, and replies are looked for. */
#define ROUND_SLOTS 1024
#define PREFETCH_SLOTS 64

enum wish {
    WISH_SERVE,
    WISH_FINISH,
    WISH_QUIT
};

struct proxy {
    struct ring ring;
    int device;
    pthread_t thread;
    sem_t alarm;
    _Atomic(enum wish) wish;
    atomic_flag told_abandoned;
    /* The rest is its thread's. */
    uint64_t next;
    struct errands errands;
};

/* The usual request, a word or an update that wants no result, goes straight into its lane. */
static inline bool append(const struct order *order) {
    struct communication_lane *const lanes = communication_thread_v1.lanes;
    if (lanes == NULL || (order->header & (COMM_DETAIL_UNANSWERED | COMM_DETAIL_TWO_SLOTS)) !=
                             COMM_DETAIL_UNANSWERED) {
        return false;
    }
    const comm_type_t type = order_type(order);
    if (order_request(order) == COMM_DETAIL_PUT_WORD) {
        return type >= COMM_TYPE_UINT32 &&
               communication_lane_append(lanes, order->a, COMM_ATOMIC_STORE, type, order->b, 0, 0);
    }
    return order_request(order) == COMM_DETAIL_UPDATE_WORD &&
           communication_lane_append(lanes, order->a, order_operation(order), type, order->b, 0, 0);
}

/* The same for a run of 8-byte puts, in a loop of a few instructions. Returns the next ticket. */
static uint64_t append_puts(const struct ring *ring, uint64_t next, uint64_t limit) {
    const uint64_t form = (UINT64_C(1) << COMM_DETAIL_LINE_SHIFT) - 1;
    const uint64_t put =
        COMM_DETAIL_PUT_WORD | COMM_TYPE_UINT64 << COMM_DETAIL_TYPE_SHIFT | COMM_DETAIL_UNANSWERED;
    struct communication_lane *const lanes = communication_thread_v1.lanes;
    const struct ring own = *ring;
    for (uint64_t words[4]; next < limit && lanes != NULL && ring_read_slot(&own, next, words) &&
                            (words[0] & form) == put &&
                            communication_lane_append(lanes, words[1], COMM_ATOMIC_STORE,
                                                      COMM_TYPE_UINT64, words[2], 0, 0);
         next++) {
        __builtin_prefetch(&own.slots[(next + PREFETCH_SLOTS) & (own.slot_count - 1)]);
    }
    return next;
}

static bool take_requests(struct proxy *proxy) {
    const struct ring *const ring = &proxy->ring;
    const uint64_t limit = proxy->next + ROUND_SLOTS;
    uint64_t next = proxy->next;
    for (struct order order; (next = append_puts(ring, next, limit)) < limit &&
                             errands_have_room(&proxy->errands) && ring_read(ring, next, &order);
         next = order.end) {
        __builtin_prefetch(&ring->slots[(next + PREFETCH_SLOTS) & (ring->slot_count - 1)]);
        if (!append(&order)) {
            cm_errands_start(&proxy->errands, &order);
        }
    }
    if (next == proxy->next) {
        return false;
    }
    proxy->next = next;
    __atomic_store_n(&ring->news->progress.consumed, next, __ATOMIC_RELEASE);
    doorbell_ring(cm_doorbell);
    return true;
}

static bool has_loss_to_tell(const struct proxy *proxy) {
    return job_any_lost() && proxy->ring.news->progress.lost == 0;
}

static bool should_end(const struct proxy *proxy) {
    const enum wish wish = atomic_load_explicit(&proxy->wish, memory_order_relaxed);
    return wish == WISH_QUIT || (wish == WISH_FINISH && !errands_are_under_way(&proxy->errands));
}

static bool has_work(void *context) {
    const struct proxy *const proxy = context;
    struct order unused;
    return (errands_have_room(&proxy->errands) && ring_read(&proxy->ring, proxy->next, &unused)) ||
           cm_errands_any_over(&proxy->errands) || has_loss_to_tell(proxy) || should_end(proxy);
}

static void rest(struct proxy *proxy, uint64_t idle_ns) {
    const bool has_errands = errands_are_under_way(&proxy->errands);
    if (has_errands || idle_ns < AWAKE_NS) {
        cm_wait(&(const struct wait){.done = has_work,
                                     .context = proxy,
                                     .nearby = !has_errands,
                                     .limit_ns = has_errands ? 0 : AWAKE_NS,
                                     .look_ns = LOOK_NS});
    } else {
        const struct timespec end =
            timespec_of(clock_ns() + smaller(idle_ns / IDLE_PER_NAP, LONGEST_NAP_NS));
        sem_clockwait(&proxy->alarm, CLOCK_MONOTONIC, &end);
    }
}

/* Launchers bind a locale to one core, where the program's thread spins in its wait for the kernel,
 * and each request would wait out its time slice. */
static void leave_a_single_core(void) {
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) <= 2) {
        memset(&cpus, 0xff, sizeof cpus);
        sched_setaffinity(0, sizeof cpus, &cpus);
    }
}

static void *serve(void *context) {
    struct proxy *const proxy = context;
    cm_spawn_settle("comm-proxy");
    leave_a_single_core();
    cm_deputy.active = true;
    if (VITAL(cm_thread_record()) == NULL) {
        cm_fatal("no memory to serve kernels; ending the job");
    }
    uint64_t next_expiry = 0;
    for (uint64_t last_work = clock_ns() - AWAKE_NS; !should_end(proxy);) {
        cm_errands_look_back(&proxy->errands);
        const bool took = take_requests(proxy);
        const bool finished = cm_errands_finish(&proxy->errands);
        const uint64_t now = clock_ns();
        if (has_loss_to_tell(proxy)) {
            __atomic_store_n(&proxy->ring.news->progress.lost, 1, __ATOMIC_RELAXED);
        }
        /* Under steady traffic no single wait lasts long enough to do this. */
        if (cm_settings.timeout_ns != 0 && now >= next_expiry &&
            errands_are_under_way(&proxy->errands)) {
            cm_expire_silent_peers();
            next_expiry = now + EXPIRY_NS;
        }
        if (took || finished) {
            last_work = now;
        } else {
            rest(proxy, now - last_work);
        }
    }
    return NULL;
}

comm_status_t cm_proxy_start(int device, struct proxy **result) {
    struct proxy *const proxy = calloc(1, sizeof *proxy);
    if (proxy == NULL) {
        return EXPLAIN(COMM_ERR_MEMORY, "no memory to serve kernels");
    }
    proxy->device = device;
    sem_init(&proxy->alarm, 0, 0);
    cm_errands_open(&proxy->errands, &proxy->ring, device);
    comm_status_t status = cm_ring_open(&proxy->ring, device);
    if (status != COMM_OK || (status = cm_spawn(&proxy->thread, serve, proxy)) != COMM_OK) {
        cm_proxy_free(proxy);
        return status;
    }
    *result = proxy;
    return COMM_OK;
}

const struct ring *cm_proxy_ring(const struct proxy *proxy) {
    return &proxy->ring;
}

struct catching_up {
    const struct communication_news *news;
    uint64_t horizon;
    bool is_limited;
};

static bool is_abandoned(const struct communication_news *news) {
    return __atomic_load_n(&news->abandoned, __ATOMIC_RELAXED) != 0;
}

static bool has_caught_up(void *context) {
    const struct catching_up *const wait = context;
    /* Pairs with take_requests, so that the fence finds what has been started. */
    return __atomic_load_n(&wait->news->progress.consumed, __ATOMIC_ACQUIRE) >= wait->horizon;
}

static bool can_stop_waiting(void *context) {
    const struct catching_up *const wait = context;
    return has_caught_up(context) || (!wait->is_limited && is_abandoned(wait->news));
}

/* A kernel that gave up may have left a ticket unused, which the proxy never gets past. */
void cm_proxy_catch_up(struct proxy *proxy) {
    struct catching_up wait = {proxy->ring.news, cm_ring_horizon(&proxy->ring),
                               is_abandoned(proxy->ring.news)};
    if (!has_caught_up(&wait)) {
        sem_post(&proxy->alarm);
        cm_wait(&(const struct wait){.done = can_stop_waiting,
                                     .context = &wait,
                                     .nearby = true,
                                     .limit_ns = wait.is_limited ? cm_settings.timeout_ns : 0});
    }
    if (is_abandoned(wait.news) &&
        (!atomic_flag_test_and_set(&proxy->told_abandoned) || !has_caught_up(&wait))) {
        cm_keep_failure(
            (struct site){0},
            EXPLAIN(COMM_ERR_TIMEOUT,
                    "a kernel on GPU %d gave up waiting for the host, and later ones "
                    "may not reach other nodes; do not free memory or load kernels while a "
                    "kernel waits, or raise COMM_TIMEOUT",
                    proxy->device),
            NO_THREAD);
    }
}

void cm_proxy_stop(struct proxy *proxy, bool at_once) {
    enum wish serving = WISH_SERVE;
    if (atomic_compare_exchange_strong(&proxy->wish, &serving, at_once ? WISH_QUIT : WISH_FINISH)) {
        sem_post(&proxy->alarm);
        doorbell_ring(cm_doorbell);
        pthread_join(proxy->thread, NULL);
    }
}

void cm_proxy_free(struct proxy *proxy) {
    cm_ring_close(&proxy->ring, proxy->device);
    cm_names_clear(&proxy->errands.names);
    sem_destroy(&proxy->alarm);
    free(proxy);
}
