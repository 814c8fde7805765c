#include "shape/loan.h"

#include "base/util.h"
#include "network/message.h"

#include <stdlib.h>

#define BLOCKS_PER_USE 4
/* Anything larger takes a whole block, and those are kept: fresh pages cost more than packing. */
#define SMALL_LOAN_BYTES (2 * EAGER_BYTES)

/* Of ordinary host memory. Pinned memory comes from the staging pool. */
struct supply {
    size_t lent_bytes;
    size_t spare_count;
    void *spares[BLOCKS_PER_USE];
    STAILQ_HEAD(, loan) waiting;
};

static struct supply supplies[STAGING_USES];

static size_t cost_of(const struct loan *loan) {
    return loan->bytes > SMALL_LOAN_BYTES ? PIECE_BYTES : loan->bytes;
}

static bool grant(struct supply *supply, struct loan *loan) {
    const size_t cost = cost_of(loan);
    if (supply->lent_bytes + cost > BLOCKS_PER_USE * PIECE_BYTES) {
        return false;
    }
    supply->lent_bytes += cost;
    loan->block = cost == PIECE_BYTES && supply->spare_count > 0
                      ? supply->spares[--supply->spare_count]
                      : malloc(cost);
    return true;
}

bool cm_loan_take(struct loan *loan) {
    if (loan->pinned) {
        loan->claim = (struct claim){.then = loan->then};
        return cm_claim_buffer(&loan->claim, loan->use);
    }
    struct supply *const supply = &supplies[loan->use];
    if (STAILQ_EMPTY(&supply->waiting)) {
        if (grant(supply, loan)) {
            return true;
        }
        STAILQ_INIT(&supply->waiting);
    }
    STAILQ_INSERT_TAIL(&supply->waiting, loan, link);
    return false;
}

char *cm_loan_buffer(const struct loan *loan) {
    return loan->pinned ? loan->claim.item : loan->block;
}

void cm_loan_return(struct loan *loan) {
    if (loan->pinned) {
        cm_claim_release(&loan->claim);
        return;
    }
    struct supply *const supply = &supplies[loan->use];
    supply->lent_bytes -= cost_of(loan);
    if (cost_of(loan) == PIECE_BYTES && loan->block != NULL) {
        supply->spares[supply->spare_count++] = loan->block;
    } else {
        free(loan->block);
    }
    while (!STAILQ_EMPTY(&supply->waiting) && grant(supply, STAILQ_FIRST(&supply->waiting))) {
        cm_engine_schedule(STAILQ_FIRST(&supply->waiting)->then);
        STAILQ_REMOVE_HEAD(&supply->waiting, link);
    }
}

void cm_loans_trim(void) {
    for (size_t use = 0; use < STAGING_USES; use++) {
        while (supplies[use].spare_count > 0) {
            free(supplies[use].spares[--supplies[use].spare_count]);
        }
    }
}
