/* Buffers for packed data, lent from a bounded supply for each use and each peer.
 * Every call needs the engine's lock. */
#ifndef CM_SHAPE_LOAN_H
#define CM_SHAPE_LOAN_H

#include "routes/pool.h"

#include <stddef.h>

struct loan {
    /* The caller sets these. There are at most PIECE_BYTES. */
    size_t bytes;
    enum staging_use use;
    /* Whose answer it will be held for: this locale, if nobody's. */
    int32_t peer;
    bool pinned;
    /* Scheduled if the loan had to wait. */
    struct task *then;

    struct claim claim;
    void *block;
    STAILQ_ENTRY(loan) link;
};

/* Returns whether it was granted at once. */
bool cm_loan_take(struct loan *loan);
/* A granted loan's buffer, or NULL if memory is short. */
char *cm_loan_buffer(const struct loan *loan);
/* For any granted loan. */
void cm_loan_return(struct loan *loan);

/* Frees what is kept for reuse. */
void cm_loans_trim(void);

#endif
