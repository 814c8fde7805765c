/* A breadth-first search of a graph whose vertices are dealt out to the locales, with OpenMP
 * threads on each.
 *
 * A thread lowers a neighbour's depth with an unordered atomic, wherever that vertex lives. The
 * all-reduce that ends a level completes every thread's atomics. */
#include <communication.h>

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define VERTICES_EACH 4000
#define DEGREE 3
#define UNREACHED INT_MAX

static void require(int condition) {
    if (!condition) {
        comm_abort(1);
    }
}

/* The edges are a hash, so any locale can work out any of them. */
static long neighbour(long vertex, int edge) {
    uint64_t hash = (uint64_t)(vertex * DEGREE + edge + 1) * 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 32) * 0xd1342543de82ef95U;
    return (long)(hash >> 33) % ((long)VERTICES_EACH * comm_num_locales());
}

static long vertex_at(int index) {
    return (long)index * comm_num_locales() + comm_here();
}

static int *depth_of(int *depths, long vertex) {
    return comm_on(depths, (int)(vertex % comm_num_locales())) + vertex / comm_num_locales();
}

/* Returns the size of this locale's part of the level. */
static long expand(int *depths, int level) {
    long size = 0;
#pragma omp parallel for reduction(+ : size) schedule(static, 64)
    for (int index = 0; index < VERTICES_EACH; index++) {
        /* Others are writing the next level meanwhile, so the read is atomic too. */
        if (__atomic_load_n(&depths[index], __ATOMIC_RELAXED) == level) {
            for (int edge = 0; edge < DEGREE; edge++) {
                int *const depth = depth_of(depths, neighbour(vertex_at(index), edge));
                comm_atomic_min(depth, level + 1, NULL, COMM_UNORDERED);
            }
            size++;
        }
    }
    return size;
}

/* Compares with a search of the whole graph by this thread alone. */
static int is_right(const int *depths) {
    const size_t vertices = (size_t)VERTICES_EACH * (size_t)comm_num_locales();
    long *const queue = calloc(vertices, sizeof *queue);
    int *const steps = calloc(vertices, sizeof *steps);
    require(queue && steps);
    steps[0] = 1;
    for (size_t head = 0, tail = 1; head < tail; head++) {
        for (int edge = 0; edge < DEGREE; edge++) {
            const long next = neighbour(queue[head], edge);
            if (steps[next] == 0) {
                steps[next] = steps[queue[head]] + 1;
                queue[tail++] = next;
            }
        }
    }
    int right = 1;
    for (int index = 0; index < VERTICES_EACH; index++) {
        const int expected = steps[vertex_at(index)];
        right &= depths[index] == (expected > 0 ? expected - 1 : UNREACHED);
    }
    free(queue);
    free(steps);
    return right;
}

int main(void) {
    if (comm_init() != COMM_OK) {
        return 1;
    }
    int *const depths = comm_alloc(VERTICES_EACH, sizeof *depths, COMM_HOST);
    require(depths != NULL);
    for (int index = 0; index < VERTICES_EACH; index++) {
        depths[index] = vertex_at(index) == 0 ? 0 : UNREACHED;
    }
    require(comm_barrier(COMM_TEAM_ALL) == COMM_OK);

    int levels = 0;
    for (long size = 1; size > 0; levels += size > 0) {
        size = expand(depths, levels);
        require(comm_all_reduce(COMM_TEAM_ALL, &size, &size, 1, COMM_SUM, 0) == COMM_OK);
    }

    const int right = is_right(depths);
    printf("locale %d searched %d levels: %s\n", comm_here(), levels, right ? "verified" : "WRONG");
    return comm_finalize() != COMM_OK || !right;
}
