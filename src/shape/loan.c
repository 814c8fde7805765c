#include "shape/loan.h"

#include "base/reserve.h"
#include "base/util.h"
#include "network/message.h"

#include <stdlib.h>

/* No peer may hold all of a use's memory, or a stopped one would hold up the others. */
#define BLOCKS_PER_USE 6
#define BLOCKS_PER_ACCOUNT 4
/* Locales share these in turn. */
#define ACCOUNTS 64
/* Anything larger takes a whole block, and those are kept: fresh pages cost more than packing. */
#define SMALL_LOAN_BYTES (2 * EAGER_BYTES)

struct account {
    size_t lent_bytes;
    STAILQ_HEAD(, loan) waiting;
};

/* Of ordinary host memory. Pinned memory comes from the staging pool. */
struct supply {
    size_t lent_bytes;
    size_t waiting_count;
    size_t spare_count;
    void *spares[BLOCKS_PER_USE];
    struct account accounts[ACCOUNTS];
};

static struct supply supplies[STAGING_USES];

static size_t cost_of(const struct loan *loan) {
    return loan->bytes > SMALL_LOAN_BYTES ? PIECE_BYTES : loan->bytes;
}

static struct account *account_of(struct supply *supply, size_t locale) {
    return &supply->accounts[locale % ACCOUNTS];
}

/* A peer's offer that has been taken can only be accepted, so there must be room for it. */
static char *allocate(const struct loan *loan) {
    const size_t bytes = cost_of(loan);
    return loan->use == STAGING_SERVING ? VITAL(malloc(bytes)) : malloc(bytes);
}

static bool grant(struct supply *supply, struct account *account, struct loan *loan) {
    const size_t cost = cost_of(loan);
    if (supply->lent_bytes + cost > BLOCKS_PER_USE * PIECE_BYTES ||
        account->lent_bytes + cost > BLOCKS_PER_ACCOUNT * PIECE_BYTES) {
        return false;
    }
    supply->lent_bytes += cost;
    account->lent_bytes += cost;
    loan->block = cost == PIECE_BYTES && supply->spare_count > 0
                      ? supply->spares[--supply->spare_count]
                      : allocate(loan);
    return true;
}

bool cm_loan_take(struct loan *loan) {
    if (loan->pinned) {
        loan->claim = (struct claim){.then = loan->then, .locale = loan->peer};
        return cm_claim_buffer(&loan->claim, loan->use);
    }
    struct supply *const supply = &supplies[loan->use];
    struct account *const account = account_of(supply, (size_t)loan->peer);
    if (STAILQ_EMPTY(&account->waiting)) {
        if (grant(supply, account, loan)) {
            return true;
        }
        STAILQ_INIT(&account->waiting);
    }
    STAILQ_INSERT_TAIL(&account->waiting, loan, link);
    supply->waiting_count++;
    return false;
}

char *cm_loan_buffer(const struct loan *loan) {
    return loan->pinned ? loan->claim.item : loan->block;
}

static void grant_waiting(struct supply *supply, struct account *account) {
    while (!STAILQ_EMPTY(&account->waiting) &&
           grant(supply, account, STAILQ_FIRST(&account->waiting))) {
        cm_engine_schedule(STAILQ_FIRST(&account->waiting)->then);
        STAILQ_REMOVE_HEAD(&account->waiting, link);
        supply->waiting_count--;
    }
}

void cm_loan_return(struct loan *loan) {
    if (loan->pinned) {
        cm_claim_release(&loan->claim);
        return;
    }
    struct supply *const supply = &supplies[loan->use];
    supply->lent_bytes -= cost_of(loan);
    account_of(supply, (size_t)loan->peer)->lent_bytes -= cost_of(loan);
    if (cost_of(loan) == PIECE_BYTES && loan->block != NULL) {
        supply->spares[supply->spare_count++] = loan->block;
    } else {
        free(loan->block);
    }
    /* The other peers come first, so that none is starved. */
    for (size_t turn = 1; turn <= ACCOUNTS && supply->waiting_count > 0; turn++) {
        grant_waiting(supply, account_of(supply, (size_t)loan->peer + turn));
    }
}

void cm_loans_trim(void) {
    for (size_t use = 0; use < STAGING_USES; use++) {
        while (supplies[use].spare_count > 0) {
            free(supplies[use].spares[--supplies[use].spare_count]);
        }
    }
}
