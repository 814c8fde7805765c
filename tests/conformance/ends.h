/* Every kind of memory that can be one end of a copy. Each locale has one arena of each kind. */
#ifndef TESTS_CONFORMANCE_ENDS_H
#define TESTS_CONFORMANCE_ENDS_H

#include "../support/harness.h"

#define ARENA_BYTES (8 * MIB + 128 * KIB)

enum backing {
    BACKING_ALLOCATED,
    BACKING_EXPOSED,
    BACKING_PRIVATE, /* unknown to the library */
    BACKING_PINNED,  /* likewise, and host memory from the GPU runtime */
    BACKINGS
};

struct end {
    int locale;
    enum backing backing;
    comm_memory_t where;
    bool plain;
};

struct ends {
    size_t count;
    struct end at[32];
};

/* The first and last test of a job. It has GPU ends if every locale finds a GPU. */
void ends_start_job(bool no_gpu, bool require_gpu);
void ends_finish_job(void);

/* The last kind of memory in use: COMM_GPU if there is a GPU, else COMM_HOST. */
comm_memory_t ends_last_memory(void);

/* Locales on one node take different GPUs where there are several. */
int ends_device(void);

/* All that `driver` can name, plain pointers first: its own memory both ways, that of up to two
 * neighbours on its node, and that of up to two locales on other nodes. */
struct ends ends_seen_by(int driver);

/* The allocated and exposed memory of one locale, by global pointer. */
struct ends ends_shared_by(int locale);

/* The shared memory of `driver`, of one neighbour on its node and of one locale elsewhere. */
struct ends ends_on_each_route(int driver);

struct end end_private(int locale, comm_memory_t where);

/* What to pass to the library. */
unsigned char *end_pointer(struct end end);

/* This locale's arena of the same kind, by plain pointer. */
unsigned char *end_arena(struct end end);

/* The route that a copy made by this locale must take. */
const char *end_route(struct end dst, struct end src);

/* Names both ends in a report of failure. */
void end_describe(struct end dst, struct end src);

#endif
