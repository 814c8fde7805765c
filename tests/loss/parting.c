/* A locale dies between two messages of comm_finalize's barriers, so that these succeed for some
 * survivors and fail for others; or one message fails, and its receiver is slow to learn of it. No
 * survivor exits until every one's comm_finalize has returned. */
#include "stage.h"

#include "../support/harness.h"
#include "../support/system.h"
#include "fault.h"

#undef KIB
#undef MIB

#include "network/peer.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define USAGE "usage: --forks LOCALES STAGE-FILE kill|fail VICTIM LETTERS-BEFORE-THAT"
#define DEADLINE_SECONDS 10.0
#define SLOWNESS_SECONDS 0.7

static const struct transport *inner;
static struct transport_events events;
static bool dies;
static atomic_long letters_left = -1;

/* The linker sends the library's question here. Where a message fails, two locales make a node. */
int __wrap_gethostname(char *name, size_t bytes);
int __wrap_gethostname(char *name, size_t bytes) {
    return snprintf(name, bytes, "node%d", dies ? stage_rank : stage_rank / 2) < 0;
}

static void send_or_strike(struct link *link, const void *header, size_t header_bytes,
                           struct buffer payload, struct completion *completion) {
    if (((const struct message_header *)header)->type == MESSAGE_LETTER &&
        atomic_fetch_sub(&letters_left, 1) == 0) {
        fault_await_time();
        if (dies) {
            fault_named("kill")->strike();
        }
        completion->done(completion, EXPLAIN(COMM_ERR_SYSTEM, "the test refuses a message"));
        return;
    }
    inner->send(link, header, header_bytes, payload, completion);
}

static bool take_notices_slowly(const struct arrival *arrival) {
    struct message_header header;
    if (!dies && cm_message_identify(arrival, &header) == NULL && header.token == TOKEN_OF_NOTICE) {
        system_sleep(SLOWNESS_SECONDS);
    }
    return events.arrived(arrival);
}

static comm_status_t open_transport(const struct transport_events *own, size_t header_bytes,
                                    struct transport_facts *facts) {
    events = *own;
    return inner->open(&(struct transport_events){take_notices_slowly, own->link_failed},
                       header_bytes, facts);
}

int main(int argc, char **argv) {
    REQUIRE(argc == 7, USAGE);
    static struct transport mortal;
    inner = cm_transport;
    mortal = *inner;
    mortal.send = send_or_strike;
    mortal.open = open_transport;
    cm_transport = &mortal;
    dies = strcmp(argv[4], "kill") == 0;

    const int locales = (int)strtol(argv[2], NULL, 10);
    stage_open(argv[3]);
    stage_fork_job(locales);
    const int here = comm_here();
    harness_set_locale(here);
    stage->processes[here] = getpid();
    /* UCX 1.13 can abort if a peer dies during the handshake of their first contact. */
    uint64_t *const word = comm_alloc(1, sizeof *word, COMM_HOST);
    for (int locale = 0; locale < locales; locale++) {
        REQUIRE_OK(comm_atomic_add(comm_on(word, locale), 1, NULL, 0));
    }
    stage_meet(MEETING_READY, locales);

    if (here == strtol(argv[5], NULL, 10)) {
        atomic_store(&letters_left, strtol(argv[6], NULL, 10));
    }
    const comm_status_t status = comm_finalize();
    REQUIRE(status == COMM_OK || status == COMM_ERR_PEER_LOST, "finalize gave: %s",
            comm_strerror(status));
    const double seconds = system_seconds() - stage->struck_at;
    REQUIRE(seconds < DEADLINE_SECONDS, "finalize took %.1f s", seconds);
    stage_meet(MEETING_FAILED, dies ? locales - 1 : locales);
    printf("locale %d survived\n", here);
    return EXIT_SUCCESS;
}
