/* Start-up over the caller's own all-gather. A job of one needs none. */
#include "bootstrap/bootstrap.h"

#include "base/job.h"
#include "base/reserve.h"
#include "base/status.h"

#include <stdlib.h>
#include <string.h>

/* No card comes near this; a larger claim means that the exchange garbled it. */
#define MAX_CARD_BYTES MIB

static struct {
    comm_exchange_t exchange;
    void *context;
    int32_t rank;
    int32_t size;
    char *cards;
    size_t card_bytes;
} state;

/* The others are in the caller's all-gather, which this locale cannot join without memory. */
static comm_status_t run_out(void) {
    cm_set_reason("no memory for the addresses of %d locales", state.size);
    if (state.size > 1) {
        cm_set_reason("%s; ending the job", cm_reason());
        cm_fatal(cm_reason());
    }
    return COMM_ERR_MEMORY;
}

static comm_status_t gather(const void *mine, size_t bytes_each, char **all) {
    *all = VITAL(calloc((size_t)state.size, bytes_each));
    if (*all == NULL) {
        return run_out();
    }
    if (state.exchange == NULL) {
        memcpy(*all, mine, bytes_each);
        return COMM_OK;
    }
    const int result = state.exchange(mine, *all, bytes_each, state.context);
    return result == 0 ? COMM_OK
                       : EXPLAIN(COMM_ERR_SYSTEM,
                                 "the exchange given to comm_init_with returned %d", result);
}

/* Finds the longest card, and checks that all agree on who is who. */
static comm_status_t agree_on_length(size_t bytes) {
    struct introduction {
        int32_t rank;
        int32_t size;
        uint64_t bytes;
    };
    const struct introduction mine = {state.rank, state.size, bytes};
    char *all = NULL;
    comm_status_t status = gather(&mine, sizeof mine, &all);
    state.card_bytes = bytes;
    for (int32_t rank = 0; status == COMM_OK && rank < state.size; rank++) {
        struct introduction theirs;
        memcpy(&theirs, all + (size_t)rank * sizeof theirs, sizeof theirs);
        state.card_bytes = larger(state.card_bytes, theirs.bytes);
        if (theirs.rank != rank || theirs.size != state.size || theirs.bytes > MAX_CARD_BYTES) {
            status = EXPLAIN(COMM_ERR_ARGUMENT,
                             "entry %d of %d from the exchange says rank %d of %d; give "
                             "comm_init_with the ranks that its all-gather uses",
                             rank, state.size, theirs.rank, theirs.size);
        }
    }
    free(all);
    return status;
}

static comm_status_t publish(const void *card, size_t bytes) {
    comm_status_t status = agree_on_length(bytes);
    if (status != COMM_OK) {
        return status;
    }
    char *const padded = VITAL(calloc(1, state.card_bytes));
    if (padded == NULL) {
        return run_out();
    }
    memcpy(padded, card, bytes);
    status = gather(padded, state.card_bytes, &state.cards);
    free(padded);
    return status;
}

static comm_status_t read_card(int32_t locale, void **card, size_t *bytes) {
    *bytes = state.card_bytes;
    *card = VITAL(malloc(*bytes));
    if (*card == NULL) {
        return EXPLAIN(COMM_ERR_MEMORY, "no memory for the address of locale %d", locale);
    }
    memcpy(*card, state.cards + (size_t)locale * *bytes, *bytes);
    return COMM_OK;
}

static void close_exchange(bool for_good) {
    (void)for_good;
    free(state.cards);
    state.cards = NULL;
}

comm_status_t cm_bootstrap_from_exchange(struct bootstrap *bootstrap, int32_t rank, int32_t size,
                                         comm_exchange_t exchange, void *context) {
    if (size < 1 || size > MAX_LOCALES || rank < 0 || rank >= size) {
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "rank %d of size %d is impossible; give a size from 1 to %d, and a rank "
                       "from 0 to one less",
                       rank, size, MAX_LOCALES);
    }
    if (exchange == NULL && size > 1) {
        return EXPLAIN(COMM_ERR_ARGUMENT, "the exchange is NULL; give an all-gather of %d members",
                       size);
    }
    state.exchange = exchange;
    state.context = context;
    state.rank = rank;
    state.size = size;
    cm_job.may_keep_survivors = size > 1;
    *bootstrap = (struct bootstrap){.rank = rank,
                                    .size = size,
                                    .node_key = cm_bootstrap_host_key(),
                                    .publish = publish,
                                    .read = read_card,
                                    .close = close_exchange};
    return COMM_OK;
}
