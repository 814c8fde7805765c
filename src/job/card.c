#include "job/card.h"

#include "base/extents.h"
#include "base/reserve.h"
#include "base/settings.h"
#include "base/status.h"
#include "memory/segment.h"
#include "network/network.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>

/* Settings that change what locales exchange, so that all must have each on, or none. */
static const struct {
    const char *name;
    const uint64_t *value;
} diagnostics[] = {{"COMM_CHECK", &cm_settings.check},
                   {"COMM_REPORT", &cm_settings.report},
                   {"COMM_TRACE", &cm_settings.trace}};
#define DIAGNOSTICS COUNT_OF(diagnostics)

#define RELEASE_BYTES 28

/* How the card of every release begins. */
struct edition {
    uint32_t protocol;
    char release[RELEASE_BYTES];
};

struct card {
    struct edition edition;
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
    uint8_t wants_peer_errors;
    uint8_t diagnostics[DIAGNOSTICS];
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
    /* The locales that may run on one of this locale's cores, itself included. */
    int rivals;
    bool peer_errors;
};

static const struct bootstrap *source;

static struct edition own_edition(void) {
    struct edition edition = {.protocol = PROTOCOL_VERSION};
    strncpy(edition.release, communication_version(), sizeof edition.release - 1);
    return edition;
}

/* The job's key is the exclusive or of all locales' shares. */
static comm_status_t draw_key(uint64_t *share) {
    return getentropy(share, sizeof *share) == 0
               ? COMM_OK
               : EXPLAIN(COMM_ERR_SYSTEM, "cannot draw the job's key: %s; allow getrandom",
                         strerror(errno));
}

static comm_status_t publish(comm_status_t own, uint64_t key, const struct member *self,
                             const struct transport_facts *facts) {
    const struct buffer *const addresses = facts->addresses;
    const size_t second_at = round_up(addresses[0].bytes, 8);
    const size_t tail_bytes =
        own == COMM_OK ? second_at + addresses[1].bytes : strlen(cm_reason()) + 1;
    struct card *const card = VITAL(calloc(1, sizeof *card + tail_bytes));
    if (card == NULL) {
        cm_fatal("no memory for the address that the other locales wait for; ending the job");
    }
    card->edition = own_edition();
    card->job_key = key;
    card->status = (int32_t)own;
    card->node_key = source->node_key;
    card->machine_key = cm_bootstrap_machine_key();
    card->segment_inode = self->segment_inode;
    card->pid = self->pid;
    card->segment_fd = self->segment_fd;
    card->tail_bytes = (uint32_t)tail_bytes;
    card->has_rdma = facts->has_rdma;
    card->wants_peer_errors = settings_want_peer_errors(cm_job.may_keep_survivors);
    for (size_t i = 0; i < DIAGNOSTICS; i++) {
        card->diagnostics[i] = (uint8_t)*diagnostics[i].value;
    }
    /* It fails on machines with more cores than the set has bits, and those have enough. */
    if (sched_getaffinity(0, sizeof cm_job.cpus, &cm_job.cpus) != 0) {
        memset(&cm_job.cpus, 0xff, sizeof cm_job.cpus);
    }
    card->cpus = cm_job.cpus;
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

static comm_status_t check_form(int32_t locale, const struct card *card, size_t bytes) {
    const struct edition ours = own_edition();
    if (bytes >= sizeof ours && memcmp(&card->edition, &ours, sizeof ours) != 0) {
        return EXPLAIN(COMM_ERR_UNSUPPORTED,
                       "locale %d runs release %.*s (protocol %u) of this library, and this one %s "
                       "(protocol %u); use one everywhere",
                       locale, RELEASE_BYTES, card->edition.release, card->edition.protocol,
                       ours.release, ours.protocol);
    }
    bool sound = bytes >= sizeof *card && card->tail_bytes <= bytes - sizeof *card &&
                 card->status <= COMM_OK && card->status >= COMM_ERR_UNSUPPORTED;
    for (size_t reach = 0; sound && reach < REACHES; reach++) {
        sound = card->address_at[reach] <= card->tail_bytes;
    }
    return sound ? COMM_OK
                 : EXPLAIN(COMM_ERR_SYSTEM,
                           "the address of locale %d arrived garbled; check the launcher, or the "
                           "exchange given to comm_init_with",
                           locale);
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
    status = check_form(locale, card, bytes);
    if (status == COMM_OK && card->status < 0) {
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

static comm_status_t compare_diagnostics(int32_t locale, const struct card *card) {
    for (size_t i = 0; i < DIAGNOSTICS; i++) {
        const bool on_there = card->diagnostics[i] != 0;
        if (on_there != (*diagnostics[i].value != 0)) {
            return EXPLAIN(COMM_ERR_ARGUMENT,
                           "%s is set on locale %d and not on locale %d; give it to all, as with "
                           "mpirun -x %s",
                           diagnostics[i].name, on_there ? locale : cm_job.here,
                           on_there ? cm_job.here : locale, diagnostics[i].name);
        }
    }
    return COMM_OK;
}

static comm_status_t count_in(struct census *census, int32_t locale, const struct card *card) {
    if (compare_diagnostics(locale, card) != COMM_OK) {
        return COMM_ERR_ARGUMENT;
    }
    const uint64_t node_key = card->node_key & INT64_MAX;
    const struct extent *const known = cm_extents_find(&census->nodes, node_key, 1);
    const int32_t node = known != NULL ? (int32_t)(intptr_t)known->value : census->node_count++;
    if (known == NULL &&
        !VITAL(cm_extents_add(&census->nodes, node_key, 1, (void *)(intptr_t)node))) {
        return EXPLAIN(COMM_ERR_MEMORY, "no memory to number the nodes");
    }
    cm_job.members[locale] = (struct member){.node = node,
                                             .pid = card->pid,
                                             .segment_fd = card->segment_fd,
                                             .segment_inode = card->segment_inode,
                                             .has_rdma = card->has_rdma != 0};
    cm_job.key ^= card->job_key;
    cm_job.node_size += card->node_key == source->node_key;
    census->peer_errors |= card->wants_peer_errors != 0;
    if (card->machine_key == census->machine_key) {
        census->machine_size++;
        CPU_OR(&census->machine_cpus, &census->machine_cpus, &card->cpus);
        cpu_set_t common;
        CPU_AND(&common, &cm_job.cpus, &card->cpus);
        census->rivals += CPU_COUNT(&common) > 0;
    }
    return COMM_OK;
}

comm_status_t cm_cards_exchange(const struct bootstrap *bootstrap, comm_status_t own,
                                const struct member *self, const struct transport_facts *facts) {
    source = bootstrap;
    struct census census = {.machine_key = cm_bootstrap_machine_key()};
    struct card *card = NULL;
    uint64_t key = 0;
    own = own != COMM_OK ? own : draw_key(&key);
    comm_status_t status = publish(own, key, self, facts);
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
    cm_job.cores = census.rivals > 0 ? CPU_COUNT(&cm_job.cpus) / census.rivals : 0;
    cm_network_set_breakable(census.peer_errors);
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
