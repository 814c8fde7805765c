/* comm-bench's memory, and the pairs of buffers between which each route is taken. */
#ifndef TOOLS_BENCH_PATHS_H
#define TOOLS_BENCH_PATHS_H

#include "routes.h"

#include <communication.h>

#include <stdbool.h>
#include <stddef.h>

struct buffers {
    /* Symmetric. `gpu` and `exposed` are NULL unless a chosen route may use them. */
    unsigned char *host;
    unsigned char *gpu;
    unsigned char *exposed;
    /* This locale's own. `plain` is what it has exposed, which locale 0 also copies from and to. */
    unsigned char *plain;
    unsigned char *plain_gpu;
    unsigned char *scratch;
    /* Why `gpu` is NULL although it was wanted. */
    char gpu_problem[256];
};

/* What to measure: a route, and the kinds of memory at its two ends. */
struct path_kind {
    enum route route;
    comm_memory_t local;
    comm_memory_t remote;
};

extern const struct path_kind path_kinds[];
extern const size_t num_path_kinds;

struct path {
    unsigned char *local;
    unsigned char *remote;
    const char *local_name;
    const char *remote_name;
};

/* Both are collective. A failure to create has been reported, and still needs the destroy. */
bool buffers_create(struct buffers *buffers, const bool routes[ROUTE_COUNT], size_t bytes);
bool buffers_destroy(struct buffers *buffers);

/* Finds buffers between which the library takes the route. Returns NULL, or why there are none. */
const char *path_find(struct path *path, const struct buffers *buffers,
                      const struct path_kind *kind);

const char *path_memory_name(comm_memory_t memory);

#endif
