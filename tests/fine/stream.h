/* Many small copies under way at once, checked byte for byte with the gaps between them. */
#ifndef TESTS_FINE_STREAM_H
#define TESTS_FINE_STREAM_H

#include "tools.h"

struct stream {
    struct end dst;
    struct end src;
    /* Takes the copies if it is not NULL; otherwise they are made with `flags`. */
    comm_aggregator_t *aggregator;
    comm_flags_t flags;
    /* Completes them. NULL stands for a fence. */
    void (*complete)(comm_aggregator_t *aggregator);
};

/* Makes one copy of each size. */
void stream_run(struct stream stream, const size_t sizes[], size_t count);

/* Words, odd sizes, and sizes on both sides of the longest that is batched. */
void stream_run_mixed(struct stream stream);

#endif
