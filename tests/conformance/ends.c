#include "ends.h"

#include "../gpu/runtime.h"
#include "../support/buffer.h"
#include "../support/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* An exposure starts inside its allocation, which the runtime can export only as a whole. */
enum {
    EXPOSURE_OFFSET = 320,
    NO_LOCALE = -1
};

static unsigned char *arenas[BACKINGS][COMM_GPU + 1];
static comm_memory_t last_memory;

static void ends_create(bool gpu) {
    last_memory = gpu ? COMM_GPU : COMM_HOST;
    for (comm_memory_t where = COMM_HOST; where <= last_memory; where++) {
        arenas[BACKING_ALLOCATED][where] = job_allocate(ARENA_BYTES, where);
        arenas[BACKING_PRIVATE][where] = buffer_new(ARENA_BYTES, 0, where);
        arenas[BACKING_EXPOSED][where] =
            buffer_new(EXPOSURE_OFFSET + ARENA_BYTES, 0, where) + EXPOSURE_OFFSET;
        REQUIRE(comm_expose_symmetric(arenas[BACKING_EXPOSED][where], ARENA_BYTES),
                "an arena cannot be exposed");
    }
    if (gpu) {
        arenas[BACKING_PINNED][COMM_HOST] = test_gpu_pinned_malloc(ARENA_BYTES);
    }
}

static void ends_destroy(void) {
    for (comm_memory_t where = COMM_HOST; where <= last_memory; where++) {
        REQUIRE_OK(comm_free(arenas[BACKING_ALLOCATED][where]));
        REQUIRE_OK(comm_unexpose(arenas[BACKING_EXPOSED][where]));
        buffer_free(arenas[BACKING_EXPOSED][where] - EXPOSURE_OFFSET, where);
        buffer_free(arenas[BACKING_PRIVATE][where], where);
    }
    if (last_memory == COMM_GPU) {
        test_gpu_pinned_free(arenas[BACKING_PINNED][COMM_HOST]);
    }
}

comm_memory_t ends_last_memory(void) {
    return last_memory;
}

int ends_device(void) {
    return comm_team_rank(COMM_TEAM_NODE) % test_gpu_count();
}

static void add(struct ends *ends, struct end end) {
    REQUIRE(ends->count < COUNT_OF(ends->at), "too many ends");
    ends->at[ends->count++] = end;
}

static void add_shared(struct ends *ends, int locale, bool plain) {
    for (comm_memory_t where = COMM_HOST; where <= last_memory && locale != NO_LOCALE; where++) {
        add(ends, (struct end){locale, BACKING_ALLOCATED, where, plain});
        add(ends, (struct end){locale, BACKING_EXPOSED, where, plain});
    }
}

/* The first other locale on `driver`'s node, or off it, searching the ring in one direction. */
static int find_peer(int driver, bool same_node, int direction) {
    const int count = comm_num_locales();
    for (int distance = 1; distance < count; distance++) {
        const int peer = (driver + count + direction * distance) % count;
        if ((comm_node_of(peer) == comm_node_of(driver)) == same_node) {
            return peer;
        }
    }
    return NO_LOCALE;
}

static void add_two_peers(struct ends *ends, int driver, bool same_node) {
    const int first = find_peer(driver, same_node, 1);
    const int last = find_peer(driver, same_node, -1);
    add_shared(ends, first, false);
    if (last != first) {
        add_shared(ends, last, false);
    }
}

struct ends ends_seen_by(int driver) {
    struct ends ends = {0};
    add(&ends, end_private(driver, COMM_HOST));
    if (last_memory == COMM_GPU) {
        add(&ends, end_private(driver, COMM_GPU));
        add(&ends, (struct end){driver, BACKING_PINNED, COMM_HOST, true});
    }
    add_shared(&ends, driver, true);
    add_shared(&ends, driver, false);
    add_two_peers(&ends, driver, true);
    add_two_peers(&ends, driver, false);
    return ends;
}

struct ends ends_shared_by(int locale) {
    struct ends ends = {0};
    add_shared(&ends, locale, false);
    return ends;
}

struct ends ends_on_each_route(int driver) {
    struct ends ends = ends_shared_by(driver);
    add_shared(&ends, find_peer(driver, true, 1), false);
    add_shared(&ends, find_peer(driver, false, 1), false);
    return ends;
}

struct end end_private(int locale, comm_memory_t where) {
    return (struct end){locale, BACKING_PRIVATE, where, true};
}

unsigned char *end_arena(struct end end) {
    return arenas[end.backing][end.where];
}

unsigned char *end_pointer(struct end end) {
    return end.plain ? end_arena(end) : comm_on(end_arena(end), end.locale);
}

static bool shared_memory_is_on(void) {
    static const char *const SPELLINGS_OF_OFF[] = {"0", "off", "no", "false"};
    const char *setting = getenv("COMM_SHARED_MEMORY");
    for (size_t i = 0; i < COUNT_OF(SPELLINGS_OF_OFF) && setting; i++) {
        if (strcasecmp(setting, SPELLINGS_OF_OFF[i]) == 0) {
            return false;
        }
    }
    return true;
}

static bool can_be_mapped(struct end end) {
    return end.locale == comm_here() ||
           (shared_memory_is_on() && comm_node_of(end.locale) == comm_node_of(comm_here()) &&
            (end.backing == BACKING_ALLOCATED || end.where == COMM_GPU));
}

static bool is_foreign(struct end end, comm_memory_t where) {
    return end.locale != comm_here() && end.where == where;
}

const char *end_route(struct end dst, struct end src) {
    if (!can_be_mapped(dst) || !can_be_mapped(src)) {
        return "network";
    }
    if (is_foreign(dst, COMM_GPU) || is_foreign(src, COMM_GPU)) {
        return "gpu-ipc";
    }
    if (is_foreign(dst, COMM_HOST) || is_foreign(src, COMM_HOST)) {
        return "shared-memory";
    }
    return dst.where == COMM_GPU || src.where == COMM_GPU ? "gpu-local" : "memcpy";
}

static const char *name(char text[], size_t capacity, struct end end) {
    static const char *const BACKING_NAMES[] = {"allocated", "exposed", "private", "pinned"};
    (void)snprintf(text, capacity, "%s %s memory of locale %d (%s)", BACKING_NAMES[end.backing],
                   end.where == COMM_GPU ? "GPU" : "host", end.locale,
                   end.plain ? "plain" : "global");
    return text;
}

void end_describe(struct end dst, struct end src) {
    char dst_name[80];
    char src_name[80];
    harness_describe("copies to %s from %s", name(dst_name, sizeof dst_name, dst),
                     name(src_name, sizeof src_name, src));
}

static bool gpu_refused;
static bool gpu_required;

START_TEST(the_job_starts) {
    job_start(1);
    const bool found = !gpu_refused && test_gpu_open();
    ck_assert_msg(found || !gpu_required, "there is no GPU");
    if (found) {
        test_gpu_select(ends_device());
    }
    const bool gpu = job_everywhere(found);
    /* As in a program whose kernels or streams wait for the library. */
    if (gpu && getenv("TEST_GUARDED") != NULL) {
        REQUIRE_OK(comm_barrier_on_stream(COMM_TEAM_ALL, NULL));
        test_gpu_stream_wait(NULL);
    }
    ends_create(gpu);
    if (comm_here() == 0) {
        printf("%d locale(s); GPU memory: %s\n", comm_num_locales(),
               gpu ? test_gpu_name() : "NOT COVERED");
    }
}
END_TEST

START_TEST(the_job_ends) {
    ends_destroy();
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

void ends_start_job(bool no_gpu, bool require_gpu) {
    gpu_refused = no_gpu;
    gpu_required = require_gpu;
    harness_run_together(the_job_starts);
}

void ends_finish_job(void) {
    harness_run(the_job_ends);
}
