#include "job/card.h"

#include "base/extents.h"
#include "base/settings.h"
#include "base/status.h"
#include "memory/segment.h"
#include "network/network.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>

struct card {
    /* First in every release. */
    uint32_t version;
    int32_t status;
    uint64_t job_key;
    uint64_t node_key;
    uint64_t machine_key;
    uint64_t segment_inode;
    int32_t pid;
    int32_t segment_fd;
    cpu_set_t cpus;
    uint32_t tail_bytes;
    uint32_t address_at[REACHES];
    uint8_t has_rdma;
    uint8_t has_timeout;
    /* The transport's addresses, or the reason for the failure. */
    _Alignas(8) char tail[];
};

/* What is gathered while reading the cards in turn. */
struct census {
    struct extents nodes;
    int32_t node_count;
    uint64_t machine_key;
    int machine_size;
    cpu_set_t machine_cpus;
    bool any_timeout;
};

static const struct bootstrap *source;

static comm_status_t publish(comm_status_t own, const struct member *self,
                             const struct transport_facts *facts) {
    const struct buffer *const addresses = facts->addresses;
    const size_t second_at = round_up(addresses[0].bytes, 8);
    const size_t tail_bytes =
        own == COMM_OK ? second_at + addresses[1].bytes : strlen(cm_reason()) + 1;
    struct card *const card = calloc(1, sizeof *card + tail_bytes);
    if (card == NULL) {
        return EXPLAIN(COMM_ERR_MEMORY, "no memory for this locale's address");
    }
    card->version = PROTOCOL_VERSION;
    card->status = (int32_t)own;
    card->node_key = source->node_key;
    card->machine_key = cm_bootstrap_machine_key();
    card->segment_inode = self->segment_inode;
    card->pid = self->pid;
    card->segment_fd = self->segment_fd;
    card->tail_bytes = (uint32_t)tail_bytes;
    card->has_rdma = facts->has_rdma;
    card->has_timeout = cm_settings.timeout_ns != 0;
    if (getrandom(&card->job_key, sizeof card->job_key, 0) < 0) {
        card->job_key = clock_ns();
    }
    /* It fails on machines with more cores than the set has bits, and those have enough. */
    if (sched_getaffinity(0, sizeof card->cpus, &card->cpus) != 0) {
        memset(&card->cpus, 0xff, sizeof card->cpus);
    }
    if (own != COMM_OK) {
        memcpy(card->tail, cm_reason(), tail_bytes);
    } else if (tail_bytes > 0) {
        card->address_at[1] = (uint32_t)second_at;
        memcpy(card->tail, addresses[0].address, addresses[0].bytes);
        memcpy(card->tail + second_at, addresses[1].address, addresses[1].bytes);
    }
    const comm_status_t status = source->publish(card, sizeof *card + tail_bytes);
    free(card);
    return status;
}

/* On success the caller frees the card. */
static comm_status_t read_card(int32_t locale, struct card **result) {
    void *block = NULL;
    size_t bytes = 0;
    comm_status_t status = source->read(locale, &block, &bytes);
    if (status != COMM_OK) {
        return status;
    }
    struct card *const card = block;
    if (bytes < sizeof *card || card->version != PROTOCOL_VERSION ||
        card->tail_bytes > bytes - sizeof *card) {
        status =
            EXPLAIN(COMM_ERR_UNSUPPORTED,
                    "locale %d runs another release of this library; use one everywhere", locale);
    } else if (card->status < 0) {
        status = locale == cm_job.here
                     ? EXPLAIN(card->status, "%.*s", (int)card->tail_bytes, card->tail)
                     : EXPLAIN(card->status, "locale %d could not start: %.*s", locale,
                               (int)card->tail_bytes, card->tail);
    }
    if (status != COMM_OK) {
        free(card);
        return status;
    }
    *result = card;
    return COMM_OK;
}

static comm_status_t count_in(struct census *census, int32_t locale, const struct card *card) {
    const uint64_t node_key = card->node_key & INT64_MAX;
    const struct extent *const known = cm_extents_find(&census->nodes, node_key, 1);
    const int32_t node = known != NULL ? (int32_t)(intptr_t)known->value : census->node_count++;
    if (known == NULL && !cm_extents_add(&census->nodes, node_key, 1, (void *)(intptr_t)node)) {
        return EXPLAIN(COMM_ERR_MEMORY, "no memory to number the nodes");
    }
    cm_job.members[locale] = (struct member){.node = node,
                                             .pid = card->pid,
                                             .segment_fd = card->segment_fd,
                                             .segment_inode = card->segment_inode,
                                             .has_rdma = card->has_rdma != 0};
    cm_job.key ^= card->job_key;
    cm_job.node_size += card->node_key == source->node_key;
    census->any_timeout |= card->has_timeout != 0;
    if (card->machine_key == census->machine_key) {
        census->machine_size++;
        CPU_OR(&census->machine_cpus, &census->machine_cpus, &card->cpus);
    }
    return COMM_OK;
}

comm_status_t cm_cards_exchange(const struct bootstrap *bootstrap, comm_status_t own,
                                const struct member *self, const struct transport_facts *facts) {
    source = bootstrap;
    struct census census = {.machine_key = cm_bootstrap_machine_key()};
    struct card *card = NULL;
    comm_status_t status = publish(own, self, facts);
    if (status == COMM_OK && own != COMM_OK) {
        /* Its own reason says more than another locale's, and has come back with the card. */
        status = read_card(cm_job.here, &card);
        free(card);
        return status != COMM_OK ? status : own;
    }
    cm_job.key = 0;
    cm_job.node_size = 0;
    for (int32_t locale = 0; status == COMM_OK && locale < cm_job.size; locale++) {
        status = read_card(locale, &card);
        if (status == COMM_OK) {
            status = count_in(&census, locale, card);
            free(card);
        }
    }
    cm_extents_clear(&census.nodes);
    cm_job.oversubscribed = census.machine_size > CPU_COUNT(&census.machine_cpus);
    cm_network_set_breakable(census.any_timeout);
    return status;
}

/* UCX opens its shared memory through /proc as we do, in both directions, and does not fall back.
 * So it is offered that only where ours works. */
comm_status_t cm_cards_find_address(int32_t locale, void **block, const void *addresses[REACHES]) {
    struct card *card = NULL;
    const comm_status_t status = read_card(locale, &card);
    if (status == COMM_OK) {
        const bool near = cm_segment_control(locale) != NULL && prctl(PR_GET_DUMPABLE) == 1;
        *block = card;
        addresses[0] = card->tail + card->address_at[near ? REACH_ALL : REACH_CARDS];
        addresses[1] = card->tail + card->address_at[near ? REACH_CARDS : REACH_ALL];
    }
    return status;
}
