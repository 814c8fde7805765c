/* Allocation, exposure and their release. */
#include "../support/buffer.h"
#include "../support/pattern.h"
#include "trial.h"

#include <stdlib.h>

#define PROBE_BYTES (4 * KIB)

struct request {
    comm_memory_t where;
    size_t bytes;
    /* The locale that makes it alone, or -1 for all. */
    int owner;
};

static bool takes_part(const struct request *request) {
    return request->owner < 0 || request->owner == trial_here;
}

static bool settle(const struct request *request, comm_status_t own) {
    const bool succeeded = request->owner < 0 ? trial_settle_alike(own) : trial_settle(own);
    trial_go_on();
    return succeeded;
}

/* Every locale reads it, so that there is something to undo on each. */
static void share(const struct request *request, void *plain) {
    if (takes_part(request)) {
        buffer_fill(plain, PROBE_BYTES, (uint64_t)trial_here, request->where);
    }
    for (int owner = 0; owner < LOCALES; owner++) {
        if (request->owner < 0 || request->owner == owner) {
            char seen[PROBE_BYTES];
            const char *const global =
                trial_broadcast(owner == trial_here ? comm_global((char *)plain) : NULL, owner);
            REQUIRE_OK(comm_copy(seen, global, sizeof seen, 0));
            EXPECT_PATTERN(seen, sizeof seen, (uint64_t)owner);
        }
    }
    trial_meet();
}

static void describe(const char *call, const struct request *request) {
    trial_describe("%s of %zu bytes by locale %d", call, request->bytes, request->owner);
}

static void allocate_and_free(const void *context) {
    const struct request *const request = context;
    describe("the allocation", request);
    trial_arm();
    void *const block = request->owner < 0    ? comm_alloc(request->bytes, 1, request->where)
                        : takes_part(request) ? comm_alloc_local(request->bytes, 1, request->where)
                                              : NULL;
    if (!settle(request, block == NULL && takes_part(request) ? COMM_ERR_MEMORY : COMM_OK)) {
        return;
    }
    if (block != NULL) {
        char seen[PROBE_BYTES];
        buffer_move(seen, block, sizeof seen, request->where);
        EXPECT_ZEROS(seen, sizeof seen);
    }
    share(request, block);
    describe("the free", request);
    trial_arm();
    REQUIRE(settle(request, comm_free(block)), "a free has failed: %s", comm_last_error());
}

static void expose_and_unexpose(const void *context) {
    const struct request *const request = context;
    void *const plain = buffer_new(request->bytes, 0, request->where);
    describe("the exposure", request);
    trial_arm();
    comm_status_t status = COMM_OK;
    if (request->owner < 0) {
        status = comm_expose_symmetric(plain, request->bytes) != NULL ? COMM_OK : COMM_ERR_MEMORY;
    } else if (takes_part(request)) {
        status = comm_expose(plain, request->bytes);
    }
    if (settle(request, status)) {
        share(request, plain);
        describe("the release", request);
        trial_arm();
        REQUIRE(settle(request, takes_part(request) ? comm_unexpose(plain) : COMM_OK),
                "an unexpose has failed: %s", comm_last_error());
    }
    buffer_free(plain, request->where);
}

void allocation_run(const struct scenario *scenario) {
    /* A large block has a chunk to itself, and small ones share a chunk that stays. */
    static const size_t sizes[] = {8 * MIB, PROBE_BYTES};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        for (int owner = -1; owner < 1; owner++) {
            trial_walk(allocate_and_free,
                       &(const struct request){scenario->where, sizes[i], owner});
        }
    }
}

void exposure_run(const struct scenario *scenario) {
    /* A program's first GPU pointer is taken for host memory if the module cannot be loaded. */
    if (scenario->where == COMM_GPU) {
        REQUIRE_OK(comm_attach_gpu());
    }
    for (int owner = -1; owner < 1; owner++) {
        trial_walk(expose_and_unexpose,
                   &(const struct request){scenario->where, PROBE_BYTES, owner});
    }
}
