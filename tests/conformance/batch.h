/* Copies that one locale makes and the owners of both ends verify, with guard bytes around each. */
#ifndef TESTS_CONFORMANCE_BATCH_H
#define TESTS_CONFORMANCE_BATCH_H

#include "ends.h"

struct batch_copy {
    size_t bytes;
    /* Past a multiple of 16. */
    size_t dst_offset;
    size_t src_offset;
    comm_flags_t flags;
};

struct batch {
    int driver;
    struct end dst;
    struct end src;
    /* Overwrites the driver's own source as soon as the flags allow it. */
    bool reuse_source;
};

/* Collective. No copy may be much longer than 4 MiB. */
void batch_run(struct batch batch, const struct batch_copy copies[], size_t count);

/* Cycles through the BATCH_FLAG_SETS meaningful sets of flags. */
comm_flags_t batch_flags(size_t index);
enum {
    BATCH_FLAG_SETS = 7
};

/* Copies, and does the least that the flags require before this thread may rely on the result. */
void batch_copy_and_complete(void *dst, const void *src, size_t bytes, comm_flags_t flags);

#endif
