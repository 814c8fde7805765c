/* The suites of shaped copies. Locale 0 makes the copies, and the others serve them. */
#ifndef TESTS_SHAPES_SUITES_H
#define TESTS_SHAPES_SUITES_H

#include "../support/job.h"
#include "model.h"

#include <string.h>

static inline bool is_driver(void) {
    return comm_here() == 0;
}

/* A peer's memory if there is a peer, and another node's if there is one. */
static inline struct end farthest(enum backing backing, comm_memory_t where) {
    return (struct end){comm_num_locales() - 1, backing, where, false};
}

void suite_pairings(void);
void suite_edges(void);
void suite_messages(void);
void suite_refusals(void);

/* It ends the job, which needs two locales or more, COMM_TIMEOUT and no shared memory. */
void suite_loss(void);

#endif
