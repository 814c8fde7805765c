#include "bench_paths.h"

#include "output.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PAGE_BYTES 4096
#define NOBODY (-1)

const struct path_kind path_kinds[] = {
    {ROUTE_MEMCPY, COMM_HOST, COMM_HOST},   {ROUTE_SHARED_MEMORY, COMM_HOST, COMM_HOST},
    {ROUTE_GPU_LOCAL, COMM_HOST, COMM_GPU}, {ROUTE_GPU_LOCAL, COMM_GPU, COMM_GPU},
    {ROUTE_GPU_IPC, COMM_GPU, COMM_GPU},    {ROUTE_NETWORK, COMM_HOST, COMM_HOST},
    {ROUTE_NETWORK, COMM_GPU, COMM_GPU},
};
const size_t num_path_kinds = sizeof path_kinds / sizeof path_kinds[0];

const char *path_memory_name(comm_memory_t memory) {
    return memory == COMM_GPU ? "gpu" : "host";
}

/* Collective. A failure counts as no. */
static bool true_everywhere(bool mine) {
    int *const dissent = comm_alloc(1, sizeof *dissent, COMM_HOST);
    if (!dissent) {
        return false;
    }
    int seen = 1;
    if (!mine) {
        comm_copy(comm_on(dissent, 0), &seen, 1, 0);
    }
    comm_barrier(COMM_TEAM_ALL);
    comm_copy(&seen, comm_on(dissent, 0), 1, COMM_UNCACHED);
    comm_barrier(COMM_TEAM_ALL);
    comm_free(dissent);
    return seen == 0;
}

static void create_gpu_buffers(struct buffers *buffers, size_t bytes) {
    const char *problem = comm_route_problem(route_names[ROUTE_GPU_LOCAL]);
    if (true_everywhere(!problem)) {
        buffers->gpu = comm_alloc(bytes, 1, COMM_GPU);
        if (buffers->gpu && comm_here() == 0) {
            buffers->plain_gpu = comm_alloc_local(bytes, 1, COMM_GPU);
        }
        problem = buffers->plain_gpu ? "" : comm_last_error();
    }
    snprintf(buffers->gpu_problem, sizeof buffers->gpu_problem, "%s",
             problem ? problem : "another locale has no GPU");
}

bool buffers_create(struct buffers *buffers, const bool routes[ROUTE_COUNT], size_t bytes) {
    const size_t whole_pages = (bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    *buffers = (struct buffers){
        .plain = aligned_alloc(PAGE_BYTES, whole_pages),
        .scratch = aligned_alloc(PAGE_BYTES, whole_pages),
    };
    const bool allocated = buffers->plain && buffers->scratch;
    if (!allocated) {
        output_error("no memory for buffers of %zu bytes; choose smaller --sizes", bytes);
    }
    if (!true_everywhere(allocated)) {
        return false;
    }
    buffers->host = comm_alloc(bytes, 1, COMM_HOST);
    if (!buffers->host) {
        return false;
    }
    const bool network = routes[ROUTE_NETWORK] && comm_num_locales() > 1;
    if (network) {
        buffers->exposed = comm_expose_symmetric(buffers->plain, bytes);
    }
    if (network || routes[ROUTE_GPU_LOCAL] || routes[ROUTE_GPU_IPC]) {
        create_gpu_buffers(buffers, bytes);
    }
    return !network || buffers->exposed;
}

bool buffers_destroy(struct buffers *buffers) {
    bool ok = comm_barrier(COMM_TEAM_ALL) == COMM_OK;
    ok &= comm_free(buffers->plain_gpu) == COMM_OK;
    ok &= comm_free(buffers->gpu) == COMM_OK;
    ok &= !buffers->exposed || comm_unexpose(buffers->exposed) == COMM_OK;
    ok &= comm_free(buffers->host) == COMM_OK;
    free(buffers->scratch);
    free(buffers->plain);
    return ok;
}

static int first_peer(bool same_node) {
    for (int locale = 1; locale < comm_num_locales(); locale++) {
        if ((comm_node_of(locale) == comm_node_of(0)) == same_node) {
            return locale;
        }
    }
    return NOBODY;
}

static bool try_remote(struct path *path, enum route route, unsigned char *symmetric, int locale) {
    if (!symmetric || locale == NOBODY) {
        return false;
    }
    path->remote = comm_on(symmetric, locale);
    const char *const taken = comm_route(path->remote, path->local);
    return taken && strcmp(taken, route_names[route]) == 0;
}

const char *path_find(struct path *path, const struct buffers *buffers,
                      const struct path_kind *kind) {
    const enum route route = kind->route;
    const bool own = route == ROUTE_MEMCPY || route == ROUTE_GPU_LOCAL;
    const char *const problem = comm_route_problem(route_names[route]);
    if (problem) {
        return problem;
    }
    if (!own && comm_num_locales() == 1) {
        return "the job has one locale";
    }
    if (kind->remote == COMM_GPU && !buffers->plain_gpu) {
        return buffers->gpu_problem;
    }
    *path = (struct path){
        .local = kind->local == COMM_GPU ? buffers->plain_gpu : buffers->plain,
        .local_name = path_memory_name(kind->local),
        .remote_name = path_memory_name(kind->remote),
    };
    unsigned char *const symmetric = kind->remote == COMM_GPU ? buffers->gpu : buffers->host;
    if ((route == ROUTE_NETWORK && try_remote(path, route, symmetric, first_peer(false))) ||
        try_remote(path, route, symmetric, own ? 0 : first_peer(true))) {
        return NULL;
    }
    /* On a single node, memory that a peer cannot map is what goes over the network. */
    if (kind->remote == COMM_HOST && try_remote(path, route, buffers->exposed, first_peer(true))) {
        path->remote_name = "exposed";
        return NULL;
    }
    return "locale 0 reaches no other locale this way";
}
