#include "diagnostics/funnel.h"

#include "base/job.h"
#include "collective/agree.h"
#include "diagnostics/inquiry.h"

#include <stdlib.h>

struct delivery {
    struct outgoing message;
    struct completion sent;
};

/* The network may use it until it closes. The length needs the engine's lock. */
static char *piece;
static size_t offered_bytes;

static void delivered(struct completion *completion, comm_status_t status) {
    (void)status;
    free(CONTAINER_OF(completion, struct delivery, sent));
}

static void deliver(const struct message_header *question, uint64_t unused) {
    (void)unused;
    struct delivery *const delivery = calloc(1, sizeof *delivery);
    if (delivery == NULL) {
        cm_network_reply(question, COMM_ERR_MEMORY, NULL, 0);
        return;
    }
    delivery->sent.done = delivered;
    cm_network_reply_with(question, &delivery->message,
                          (struct buffer){.address = piece, .bytes = offered_bytes},
                          &delivery->sent);
}

comm_status_t cm_funnel_open(void) {
    cm_inquiries_on(TOPIC_PIECE, deliver);
    piece = malloc(FUNNEL_BYTES);
    return piece != NULL ? COMM_OK : EXPLAIN(COMM_ERR_MEMORY, "no memory for the diagnostics");
}

void cm_funnel_close(void) {
    cm_inquiries_on(TOPIC_PIECE, NULL);
    free(piece);
    piece = NULL;
}

static void offer(size_t bytes) {
    cm_engine_lock();
    offered_bytes = bytes;
    cm_engine_unlock();
}

static comm_status_t collect(const struct funnel *funnel, size_t own_bytes) {
    comm_status_t status = funnel->consume(funnel->context, 0, piece, own_bytes);
    for (int32_t locale = 1; status == COMM_OK && locale < cm_job.size; locale++) {
        struct buffer answer = {.address = piece, .bytes = FUNNEL_BYTES};
        if ((status = cm_inquire(locale, TOPIC_PIECE, 0, &answer)) == COMM_OK) {
            status = funnel->consume(funnel->context, locale, piece, answer.bytes);
        }
    }
    return status;
}

comm_status_t cm_funnel_agree(comm_status_t own) {
    return cm_agree(cm_team_all(), OCCASION_FINALIZE, own, NULL);
}

comm_status_t cm_funnel_run(const struct funnel *funnel, comm_status_t own) {
    comm_status_t status = own;
    do {
        size_t bytes = 0;
        offer(0);
        if (status == COMM_OK) {
            status = funnel->produce(funnel->context, piece, &bytes);
        }
        offer(bytes);
        uint64_t most[AGREED_VALUES] = {bytes};
        status = cm_agree(cm_team_all(), OCCASION_FINALIZE, status, most);
        if (status != COMM_OK || most[0] == 0) {
            break;
        }
        status = cm_funnel_agree(cm_job.here == 0 ? collect(funnel, bytes) : COMM_OK);
    } while (status == COMM_OK);
    return status;
}
