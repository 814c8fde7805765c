/* One copy of more than 4 GiB on each route that the job has. Two such buffers exist at a time. */
#include "suites.h"

#include <stdio.h>
#include <string.h>

#define LARGE_BYTES (4 * GIB + MIB + 3)
/* The pattern is laid in blocks, so that no GPU buffer needs a host image of its own size. */
#define BLOCK_BYTES (16 * MIB)

enum {
    DRIVER = 0,
    GUARD_BYTES = 64,
    GUARD_SEED = 1
};

static size_t block_bytes(size_t at) {
    return LARGE_BYTES - at < BLOCK_BYTES ? LARGE_BYTES - at : BLOCK_BYTES;
}

static void fill(unsigned char *buffer, uint64_t seed, comm_memory_t where) {
    for (size_t at = 0; at < LARGE_BYTES; at += BLOCK_BYTES) {
        buffer_fill(buffer + at, block_bytes(at), seed + at, where);
    }
}

static void verify(const unsigned char *buffer, uint64_t seed, comm_memory_t where) {
    for (size_t at = 0; at < LARGE_BYTES; at += BLOCK_BYTES) {
        EXPECT_BUFFER(buffer + at, block_bytes(at), seed + at, where);
    }
    EXPECT_BUFFER(buffer + LARGE_BYTES, GUARD_BYTES, GUARD_SEED, where);
}

/* NULL on every locale but the owner. */
static unsigned char *create(struct end end) {
    if (end.locale != comm_here()) {
        return NULL;
    }
    unsigned char *buffer = comm_alloc_local(LARGE_BYTES + GUARD_BYTES, 1, end.where);
    REQUIRE(buffer, "there is too little memory");
    buffer_fill(buffer + LARGE_BYTES, GUARD_BYTES, GUARD_SEED, end.where);
    return buffer;
}

struct side {
    struct end end;
    unsigned char *own;
    unsigned char *global;
};

static void copy(struct side dst, struct side src, uint64_t seed) {
    end_describe(dst.end, src.end);
    if (src.own) {
        fill(src.own, seed, src.end.where);
    }
    BARRIER();
    if (comm_here() == DRIVER) {
        ck_assert_str_eq(comm_route(dst.global, src.global), end_route(dst.end, src.end));
        ck_assert_int_eq(comm_copy(dst.global, src.global, LARGE_BYTES, 0), COMM_OK);
        printf("%zu bytes by %s to %s memory of locale %d\n", LARGE_BYTES,
               end_route(dst.end, src.end), dst.end.where == COMM_GPU ? "GPU" : "host",
               dst.end.locale);
    }
    BARRIER();
    if (dst.own) {
        verify(dst.own, seed, dst.end.where);
    }
}

static struct side create_side(struct end end) {
    unsigned char *own = create(end);
    return (struct side){end, own, job_broadcast_pointer(comm_global(own), end.locale)};
}

START_TEST(more_than_4_gib_on_each_route) {
    const struct ends ends = ends_on_each_route(DRIVER);
    const struct side near = create_side(ends.at[0]);
    for (size_t i = 0; i < ends.count; i++) {
        if (ends.at[i].backing != BACKING_ALLOCATED) {
            continue;
        }
        const struct side far = create_side(ends.at[i]);
        copy(far, near, 2 * i);
        /* Only on the network is a get anything but a put with its ends exchanged. */
        if (job_broadcast(strcmp(end_route(near.end, far.end), "network") == 0, DRIVER)) {
            copy(near, far, 2 * i + 1);
        }
        ck_assert_int_eq(comm_free(far.own), COMM_OK);
        BARRIER();
    }
    ck_assert_int_eq(comm_free(near.own), COMM_OK);
}
END_TEST

void suite_large(void) {
    harness_run_together(more_than_4_gib_on_each_route);
}
