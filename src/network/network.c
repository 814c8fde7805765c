/* Opening the network, choosing how to use it, and closing it. */
#include "base/job.h"
#include "base/settings.h"
#include "completion/wait.h"
#include "gpu/runtime.h"
#include "network/peer.h"

#include <sched.h>

/* A close may wait for a peer that has already gone, and nothing depends on it by then. */
#define CLOSE_LIMIT_NS SECOND

const struct transport *cm_transport = &cm_ucx_transport;

static struct transport_facts own_facts;
static struct engine_source source;
static bool is_open;

static void link_failed(void *peer) {
    cm_peer_lose(peer, COMM_ERR_PEER_LOST);
}

static unsigned progress(void) {
    return cm_acknowledgements_send(false) + cm_transport->progress();
}

static bool arm(void) {
    return cm_acknowledgements_send(true) == 0 && cm_transport->arm();
}

static void expire(void) {
    const uint64_t now = clock_ns();
    struct peer *peer = NULL;
    LIST_FOREACH (peer, &cm_peers, link_in_all) {
        if (cm_requests_in_flight(peer) && now - peer->heard_at >= cm_settings.timeout_ns) {
            cm_set_reason("it left a transfer unanswered for %g s; raise COMM_TIMEOUT if it is "
                          "only slow",
                          (double)cm_settings.timeout_ns / (double)SECOND);
            cm_peer_lose(peer, COMM_ERR_TIMEOUT);
        }
    }
}

static void take_goodbye(struct incoming *message) {
    cm_peer(message->header.source)->said_goodbye = true;
    cm_engine_note_event();
}

comm_status_t cm_network_open(address_finder_t find_address, struct transport_facts *facts) {
    static const struct transport_events events = {cm_receive, link_failed};
    cm_network_on(MESSAGE_REPLY, cm_requests_take_reply);
    cm_network_on(MESSAGE_GOODBYE, take_goodbye);
    comm_status_t status = cm_peers_open(find_address);
    if (status == COMM_OK) {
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

/* Without RDMA, UCX would stage through the host too, and its pipeline is shallower than ours. */
bool cm_network_takes_gpu_memory(int32_t locale) {
    const bool able =
        cm_gpu_runtime() == GPU_RUNTIME_CUDA ? own_facts.takes_cuda : own_facts.takes_hip;
    return able &&
           (cm_settings.gpu_direct == AUTOMATIC_AUTO ? cm_network_has_rdma(locale)
                                                     : cm_settings.gpu_direct == AUTOMATIC_ON);
}

static bool goodbyes_exchanged(void *unused) {
    (void)unused;
    cm_engine_lock();
    bool exchanged = !cm_peers_sending();
    const struct peer *peer = NULL;
    LIST_FOREACH (peer, &cm_peers, link_in_all) {
        exchanged &= peer->said_goodbye || peer->loss != COMM_OK;
    }
    cm_engine_unlock();
    return exchanged;
}

/* Every request was answered before the barrier, and every signal is received within it. So each
 * pair of locales knows of each other on both sides or on neither, and a goodbye shows that its
 * sender needs nothing more. */
void cm_network_say_goodbye(void) {
    const struct message_header goodbye = {.type = MESSAGE_GOODBYE, .stream = STREAM_CONTROL};
    cm_engine_lock();
    const struct peer *peer = NULL;
    LIST_FOREACH (peer, &cm_peers, link_in_all) {
        cm_network_post(peer->locale, goodbye, NULL, 0);
    }
    cm_engine_run();
    cm_engine_unlock();
    cm_wait(&(const struct wait){.done = goodbyes_exchanged, .limit_ns = cm_settings.timeout_ns});
}

static bool links_closed(void) {
    const struct peer *peer = NULL;
    LIST_FOREACH (peer, &cm_peers, link_in_all) {
        if (peer->closing) {
            return false;
        }
    }
    return true;
}

void cm_network_close(void (*unregister)(void)) {
    cm_engine_lock();
    struct peer *peer = NULL;
    LIST_FOREACH (peer, &cm_peers, link_in_all) {
        cm_peer_disconnect(peer, false);
    }
    for (const uint64_t start = clock_ns(); !links_closed() && clock_ns() - start < CLOSE_LIMIT_NS;
         sched_yield()) {
        cm_engine_pass(true);
    }
    unregister();
    if (is_open) {
        is_open = false;
        cm_engine_set_source(NULL);
        cm_transport->close();
        cm_engine_run();
        cm_peers_free();
    }
    cm_engine_unlock();
}
