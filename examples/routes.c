/* One call, every route: locale 0 copies the same array to each kind of memory in the job, checks
 * what arrived, and shows which way the bytes went. Run it on any number of locales. */
#include <communication.h>

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    COUNT = 1 << 19,
    REPEATS = 10,
    NUM_ROUTES = 5
};

static const char *const routes[NUM_ROUTES] = {"memcpy", "shared-memory", "gpu-local", "gpu-ipc",
                                               "network"};
static bool taken[NUM_ROUTES];
static double sent[COUNT], returned[COUNT], ordinary[COUNT];

/* The library has already said what went wrong, and where. */
static void require(bool ok) {
    if (!ok) {
        comm_abort(1);
    }
}

static double now(void) {
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void visit(double *there, const char *memory) {
    /* The first copy also connects and maps, so it is not timed. */
    require(comm_copy(there, sent, COUNT, 0) == COMM_OK);
    const double start = now();
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        require(comm_copy(there, sent, COUNT, 0) == COMM_OK);
    }
    const double speed = REPEATS * (double)sizeof sent / (now() - start);

    memset(returned, 0, sizeof returned);
    require(comm_copy(returned, there, COUNT, 0) == COMM_OK);
    bool intact = true;
    for (int i = 0; i < COUNT; i++) {
        intact &= returned[i] == sent[i];
    }

    const char *const route = comm_route(there, sent);
    printf("%-14s %7.2f GB/s  %s  to %s memory on locale %d\n", route, speed / 1e9,
           intact ? "verified" : "DAMAGED", memory, comm_locale_of(there));
    fflush(stdout);
    require(intact);
    for (int i = 0; i < NUM_ROUTES; i++) {
        taken[i] |= strcmp(route, routes[i]) == 0;
    }
}

/* Locale 0 itself, and its first peers on this node and on another, stand for all the rest. */
static void tour(double *symmetric, const char *memory, bool include_own) {
    bool seen[2] = {false, false};
    if (include_own) {
        visit(comm_on(symmetric, 0), memory);
    }
    for (int locale = 1; locale < comm_num_locales(); locale++) {
        const bool same_node = comm_node_of(locale) == comm_node_of(0);
        if (!seen[same_node]) {
            seen[same_node] = true;
            visit(comm_on(symmetric, locale), memory);
        }
    }
}

static bool every_locale_has_a_gpu(void) {
    bool *const missing = comm_alloc(1, sizeof *missing, COMM_HOST);
    require(missing != NULL);
    bool answer = comm_route_problem("gpu-local") != NULL;
    if (answer) {
        require(comm_copy(comm_on(missing, 0), &answer, 1, 0) == COMM_OK);
    }
    require(comm_barrier(COMM_TEAM_ALL) == COMM_OK);
    require(comm_copy(&answer, comm_on(missing, 0), 1, 0) == COMM_OK);
    return !answer;
}

int main(void) {
    if (comm_init() != COMM_OK) {
        return 1;
    }
    const bool use_gpu = every_locale_has_a_gpu();
    double *const host = comm_alloc(COUNT, sizeof *host, COMM_HOST);
    double *const gpu = use_gpu ? comm_alloc(COUNT, sizeof *gpu, COMM_GPU) : NULL;
    /* Peers cannot map memory that the program already had, so they reach it over the network. */
    double *const exposed = comm_expose_symmetric(ordinary, sizeof ordinary);
    require(host && exposed && (gpu || !use_gpu));

    if (comm_here() == 0) {
        for (int i = 0; i < COUNT; i++) {
            sent[i] = i + 0.5;
        }
        tour(host, "host", true);
        tour(exposed, "exposed", false);
        if (gpu) {
            tour(gpu, "GPU", true);
        }
        for (int i = 0; i < NUM_ROUTES; i++) {
            if (!taken[i]) {
                const char *const problem = comm_route_problem(routes[i]);
                printf("%-14s unavailable: %s\n", routes[i],
                       problem ? problem : "no memory in this job is reached that way");
            }
        }
    }

    /* The others wait here, and the job's memory is released. */
    return comm_finalize() != COMM_OK;
}
