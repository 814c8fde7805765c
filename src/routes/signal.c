#include "routes/signal.h"

#include "base/settings.h"
#include "base/status.h"
#include "completion/wait.h"
#include "network/network.h"

enum vote {
    VOTE_NONE,
    VOTE_NO,
    VOTE_YES
};

_Static_assert(MAX_LOCALES < 1 << SIGNAL_ROUNDS, "the rounds reach every locale");

static void deliver(struct control *control, size_t round, bool holds) {
    /* Pairs with has_arrived. */
    atomic_store_explicit(&control->votes[round], holds ? VOTE_YES : VOTE_NO, memory_order_release);
    doorbell_ring(&control->doorbell);
}

static void handle_signal(struct incoming *message) {
    if (message->header.arguments[0] < SIGNAL_ROUNDS) {
        deliver(cm_segment_control(cm_job.here), message->header.arguments[0],
                message->header.arguments[1] != 0);
    }
}

void cm_signal_open(void) {
    cm_network_on(MESSAGE_SIGNAL, handle_signal);
}

static void send_vote(int32_t locale, size_t round, bool holds) {
    struct control *const control = cm_segment_control(locale);
    if (control != NULL) {
        deliver(control, round, holds);
        return;
    }
    const struct message_header header = {
        .type = MESSAGE_SIGNAL, .stream = STREAM_CONTROL, .arguments = {round, holds}};
    cm_engine_lock();
    cm_network_post(locale, header, NULL, 0);
    cm_engine_run();
    cm_engine_unlock();
}

static bool has_arrived(_Atomic(uint8_t) *vote) {
    return atomic_load_explicit(vote, memory_order_acquire) != VOTE_NONE;
}

static bool is_over(void *vote) {
    return has_arrived(vote) || job_any_lost();
}

static comm_status_t give_up(int32_t awaited) {
    const comm_status_t loss = cm_network_explain_any_loss();
    return loss != COMM_OK
               ? loss
               : EXPLAIN(COMM_ERR_TIMEOUT,
                         "comm_init waited %g s for locale %d, or for one that it waits for; check "
                         "the network between them, or raise COMM_TIMEOUT",
                         (double)cm_settings.timeout_ns / (double)SECOND, awaited);
}

static comm_status_t take_vote(int32_t from, size_t round, bool *holds) {
    _Atomic(uint8_t) *const vote = &cm_segment_control(cm_job.here)->votes[round];
    cm_wait(&(const struct wait){
        .done = is_over, .context = (void *)vote, .limit_ns = cm_settings.timeout_ns});
    if (!has_arrived(vote)) {
        return give_up(from);
    }
    *holds &= atomic_load_explicit(vote, memory_order_relaxed) == VOTE_YES;
    return COMM_OK;
}

/* Votes go up a binomial tree, and the result comes down it. That connects one pair for each
 * locale, and between nodes mostly pairs that barriers connect anyway. */
comm_status_t cm_signal_agree(bool *holds) {
    const int32_t here = cm_job.here;
    comm_status_t status = COMM_OK;
    size_t round = 0;
    for (; status == COMM_OK && (here >> round & 1) == 0 && here + (1 << round) < cm_job.size;
         round++) {
        status = take_vote(here + (1 << round), round, holds);
    }
    if (status == COMM_OK && here != 0) {
        const size_t own_round = (size_t)__builtin_ctz((uint32_t)here);
        send_vote(here & (here - 1), own_round, *holds);
        status = take_vote(here & (here - 1), own_round, holds);
    }
    while (status == COMM_OK && round-- > 0) {
        send_vote(here + (1 << round), round, *holds);
    }
    return status;
}
