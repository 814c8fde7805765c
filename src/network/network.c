/* Opening the network, choosing how to use it, and closing it. */
#include "base/job.h"
#include "base/settings.h"
#include "base/ulimits.h"
#include "completion/wait.h"
#include "gpu/devices.h"
#include "gpu/runtime.h"
#include "network/peer.h"

#include <sched.h>

/* A close may wait for a peer that has already gone, and nothing depends on it by then. */
#define CLOSE_LIMIT_NS SECOND

/* Twice what UCX takes to start with TCP and shared memory, and our progress thread beside its. */
#define START_ROOM ((struct room){.descriptors = 32, .bytes = 64 * MIB, .threads = 2})
/* Over TCP, while both ends connect at once on two interfaces. */
#define DESCRIPTORS_PER_PEER 4

const struct transport *cm_transport = &cm_ucx_transport;

static struct transport_facts own_facts;
static struct engine_source source;
static bool is_open;
static atomic_bool has_heard_goodbye;

static void link_failed(void *owner) {
    struct peer *const peer = owner;
    peer->knows_of_loss = true;
    peer->close_at = 0;
    cm_peer_lose(peer, COMM_ERR_PEER_LOST);
}

static unsigned progress(void) {
    return cm_acknowledgements_send(false) + cm_transport->progress();
}

static bool arm(void) {
    return cm_acknowledgements_send(true) == 0 && cm_transport->arm();
}

/* A forwarded copy may be waiting for a third locale, and its maker must give up on that first. */
static uint64_t patience_with(const struct peer *peer) {
    return peer->credits_used[CREDIT_REQUEST] > 0 ? cm_settings.timeout_ns
                                                  : 2 * (cm_settings.timeout_ns + PATROL_NS);
}

static bool has_stalled(const struct peer *peer, uint64_t now, uint64_t for_ns) {
    return peer->transfers_served > 0 && peer->loss == COMM_OK &&
           now - peer->transferred_at >= for_ns;
}

static void expire(void) {
    static uint64_t last_call;
    const uint64_t now = clock_ns();
    /* The patrol calls more often, unless this process was stopped, which is no peer's fault. */
    const bool was_away = last_call != 0 && now - last_call > 3 * PATROL_NS;
    last_call = now;
    struct peer *peer = NULL;
    LIST_FOREACH (peer, &cm_peers, link_in_all) {
        if (was_away) {
            peer->heard_at = now;
            peer->transferred_at = now;
        } else if (cm_requests_in_flight(peer) && now - peer->heard_at >= patience_with(peer)) {
            cm_set_reason("it left %s unanswered for %g s; raise COMM_TIMEOUT if it is only slow",
                          cm_requests_name_oldest(peer),
                          (double)patience_with(peer) / (double)SECOND);
            cm_peer_lose(peer, COMM_ERR_TIMEOUT);
        } else if (has_stalled(peer, now, cm_settings.timeout_ns)) {
            cm_set_reason("it left a copy of its own unfinished for %g s; raise COMM_TIMEOUT if it "
                          "is only slow",
                          (double)cm_settings.timeout_ns / (double)SECOND);
            cm_peer_lose(peer, COMM_ERR_TIMEOUT);
        }
    }
}

bool cm_network_is_held_up(void) {
    const uint64_t now = clock_ns();
    const struct peer *peer = NULL;
    LIST_FOREACH (peer, &cm_peers, link_in_all) {
        if (has_stalled(peer, now, cm_settings.timeout_ns / 4)) {
            return true;
        }
    }
    return false;
}

void cm_network_excuse(int32_t locale) {
    cm_peer(locale)->heard_at = clock_ns();
}

bool cm_network_has_requests(void) {
    const struct peer *peer = NULL;
    LIST_FOREACH (peer, &cm_peers, link_in_all) {
        if (cm_requests_in_flight(peer)) {
            return true;
        }
    }
    return false;
}

static void take_goodbye(struct incoming *message) {
    cm_peer(message->header.source)->said_goodbye = true;
    atomic_store_explicit(&has_heard_goodbye, true, memory_order_relaxed);
    cm_engine_note_event();
}

bool cm_network_has_heard_goodbye(void) {
    return atomic_load_explicit(&has_heard_goodbye, memory_order_relaxed);
}

comm_status_t cm_network_open(address_finder_t find_address, struct transport_facts *facts) {
    static const struct transport_events events = {cm_receive, link_failed};
    cm_network_on(MESSAGE_REPLY, cm_requests_take_reply);
    cm_network_on(MESSAGE_GOODBYE, take_goodbye);
    /* An init that failed may have heard one. */
    atomic_store_explicit(&has_heard_goodbye, false, memory_order_relaxed);
    cm_ulimits_raise_descriptors(START_ROOM.descriptors +
                                 DESCRIPTORS_PER_PEER * (size_t)cm_job.size);
    comm_status_t status = cm_ulimits_require(START_ROOM, "starting UCX");
    if (status == COMM_OK && (status = cm_peers_open(find_address)) == COMM_OK) {
        status = cm_transport->open(&events, sizeof(struct message_header), &own_facts);
    }
    if (status != COMM_OK) {
        cm_peers_free();
        return status;
    }
    is_open = true;
    *facts = own_facts;
    source = (struct engine_source){progress, arm, expire, facts->fd};
    cm_engine_set_source(&source);
    return COMM_OK;
}

bool cm_network_has_rdma(int32_t locale) {
    return own_facts.has_rdma && cm_job.members[locale].has_rdma && !job_on_this_node(locale);
}

bool cm_network_uses_rma(int32_t locale) {
    return cm_settings.network_path == NETWORK_PATH_AUTO
               ? cm_network_has_rdma(locale)
               : cm_settings.network_path == NETWORK_PATH_RMA;
}

/* Without RDMA, UCX would stage through the host too, and its pipeline is shallower than ours. A
 * running kernel may see a network card's writes out of order, so a guarded process stages too. */
bool cm_network_takes_gpu_memory(int32_t locale) {
    const bool able =
        cm_gpu_runtime() == GPU_RUNTIME_CUDA ? own_facts.takes_cuda : own_facts.takes_hip;
    if (!able && cm_settings.gpu_direct == AUTOMATIC_ON) {
        NOTICE_ONCE(
            "COMM_GPU_DIRECT is on, but this UCX takes no GPU memory; staging through the "
            "host. Use one built for your GPU (for CUDA, 1.19 or later), and check UCX_TLS");
    }
    return able && (cm_settings.gpu_direct == AUTOMATIC_AUTO
                        ? cm_network_has_rdma(locale) && !cm_gpu_is_guarded()
                        : cm_settings.gpu_direct == AUTOMATIC_ON);
}

static bool goodbyes_exchanged(void *unused) {
    (void)unused;
    cm_engine_lock();
    bool exchanged = !cm_network_is_posting();
    const struct peer *peer = NULL;
    LIST_FOREACH (peer, &cm_peers, link_in_all) {
        exchanged &= peer->said_goodbye || peer->loss != COMM_OK;
    }
    cm_engine_unlock();
    return exchanged;
}

/* Every request was answered before the barrier, and every letter is received by its end. So each
 * pair of locales knows of each other on both sides or on neither, and a goodbye shows that its
 * sender needs nothing more. */
void cm_network_say_goodbye(uint64_t limit_ns) {
    const struct message_header goodbye = {.type = MESSAGE_GOODBYE, .stream = STREAM_CONTROL};
    cm_engine_lock();
    const struct peer *peer = NULL;
    LIST_FOREACH (peer, &cm_peers, link_in_all) {
        cm_network_post(peer->locale, goodbye, NULL, 0);
    }
    cm_engine_run();
    cm_engine_unlock();
    cm_wait(&(const struct wait){.done = goodbyes_exchanged, .limit_ns = limit_ns});
}

static bool links_closed(void) {
    const struct peer *peer = NULL;
    LIST_FOREACH (peer, &cm_peers, link_in_all) {
        if (peer->closing || peer->lingering) {
            return false;
        }
    }
    return true;
}

void cm_network_close(void (*unregister)(void)) {
    cm_engine_lock();
    cm_engine_set_patrol(NULL, false);
    cm_network_on_loss(NULL);
    struct peer *peer = NULL;
    LIST_FOREACH (peer, &cm_peers, link_in_all) {
        if (!peer->lingering) {
            cm_peer_disconnect(peer, false);
        }
    }
    for (const uint64_t start = clock_ns(); !links_closed() && clock_ns() - start < CLOSE_LIMIT_NS;
         sched_yield()) {
        cm_engine_pass(true);
    }
    /* No task may outlive its peer's record. */
    LIST_FOREACH (peer, &cm_peers, link_in_all) {
        peer->close_at = 0;
        if (peer->lingering) {
            cm_engine_pass(false);
        }
    }
    unregister();
    if (is_open) {
        is_open = false;
        cm_engine_set_source(NULL);
        /* News of a loss that came just now may have begun a handshake, amid which UCX may abort
         * if it is closed. */
        if (job_state() != JOB_FINALIZED || !job_any_lost()) {
            cm_transport->close();
            cm_engine_run();
            cm_peers_free();
        }
    }
    cm_engine_unlock();
}
