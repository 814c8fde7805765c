/* Collectives over all processes, back to back. The root of a broadcast moves on each time, so that
 * one cannot overlap the next. */
#include "backend.h"
#include "harness.h"
#include "measure.h"

#include <stdlib.h>

struct buffers {
    double *dst;
    double *src;
    /* OpenSHMEM's scratch. */
    double *work;
    size_t count;
    int size;
    int turn;
};

#if defined(BENCH_MPI)

BACKEND_INLINE void *shared_allocate(size_t bytes) {
    return harness_allocate(bytes);
}

BACKEND_INLINE void shared_free(void *memory) {
    free(memory);
}

BACKEND_INLINE void barrier(struct buffers *buffers) {
    (void)buffers;
    MPI_Barrier(MPI_COMM_WORLD);
}

BACKEND_INLINE void all_reduce(struct buffers *buffers) {
    MPI_Allreduce(buffers->src, buffers->dst, (int)buffers->count, MPI_DOUBLE, MPI_SUM,
                  MPI_COMM_WORLD);
}

BACKEND_INLINE void broadcast(struct buffers *buffers, int root) {
    MPI_Bcast(buffers->dst, (int)buffers->count, MPI_DOUBLE, root, MPI_COMM_WORLD);
}

BACKEND_INLINE void all_to_all(struct buffers *buffers) {
    MPI_Alltoall(buffers->src, (int)buffers->count, MPI_DOUBLE, buffers->dst, (int)buffers->count,
                 MPI_DOUBLE, MPI_COMM_WORLD);
}

#elif defined(BENCH_OSHMEM)

/* Each call needs one that no slower process is still using. */
#define SYNCS 64

static long *next_sync(void) {
    static long syncs[SYNCS][SHMEM_SYNC_SIZE];
    static size_t calls;
    if (calls == 0) {
        for (size_t i = 0; i < (size_t)SYNCS * SHMEM_SYNC_SIZE; i++) {
            syncs[i / SHMEM_SYNC_SIZE][i % SHMEM_SYNC_SIZE] = SHMEM_SYNC_VALUE;
        }
        shmem_barrier_all();
    }
    return syncs[calls++ % SYNCS];
}

BACKEND_INLINE void *shared_allocate(size_t bytes) {
    return backend_allocate(bytes, 0).mine;
}

BACKEND_INLINE void shared_free(void *memory) {
    shmem_free(memory);
}

BACKEND_INLINE void barrier(struct buffers *buffers) {
    (void)buffers;
    shmem_barrier_all();
}

BACKEND_INLINE void all_reduce(struct buffers *buffers) {
    shmem_double_sum_to_all(buffers->dst, buffers->src, (int)buffers->count, 0, 0, buffers->size,
                            buffers->work, next_sync());
}

BACKEND_INLINE void broadcast(struct buffers *buffers, int root) {
    shmem_broadcast64(buffers->dst, buffers->dst, buffers->count, root, 0, 0, buffers->size,
                      next_sync());
}

BACKEND_INLINE void all_to_all(struct buffers *buffers) {
    shmem_alltoall64(buffers->dst, buffers->src, buffers->count, 0, 0, buffers->size, next_sync());
}

#else

BACKEND_INLINE void *shared_allocate(size_t bytes) {
    void *const memory = comm_alloc(bytes, 1, COMM_HOST);
    if (!memory) {
        backend_abort();
    }
    return memory;
}

BACKEND_INLINE void shared_free(void *memory) {
    backend_require(comm_free(memory));
}

BACKEND_INLINE void barrier(struct buffers *buffers) {
    (void)buffers;
    comm_barrier(COMM_TEAM_ALL);
}

BACKEND_INLINE void all_reduce(struct buffers *buffers) {
    comm_all_reduce(COMM_TEAM_ALL, buffers->dst, buffers->src, buffers->count, COMM_SUM, 0);
}

BACKEND_INLINE void broadcast(struct buffers *buffers, int root) {
    comm_broadcast(COMM_TEAM_ALL, buffers->dst, buffers->count, root, 0);
}

BACKEND_INLINE void all_to_all(struct buffers *buffers) {
    comm_all_to_all(COMM_TEAM_ALL, buffers->dst, buffers->src, buffers->count, 0);
}

#endif

BACKEND_INLINE void broadcast_in_turn(struct buffers *buffers) {
    broadcast(buffers, buffers->turn);
    buffers->turn = buffers->turn + 1 < buffers->size ? buffers->turn + 1 : 0;
}

#define REPEATED(call)                                                                             \
    static void repeat_##call(void *context, size_t repeats) {                                     \
        for (size_t repeat = 0; repeat < repeats; repeat++) {                                      \
            call(context);                                                                         \
        }                                                                                          \
    }
REPEATED(barrier)
REPEATED(all_reduce)
REPEATED(broadcast_in_turn)
REPEATED(all_to_all)

static double value_of(int rank, size_t index) {
    return (double)rank + 64.0 * (double)index;
}

/* What the destination ends up with. A barrier leaves it alone. */
static double expected(void (*loop)(void *, size_t), const struct buffers *buffers, size_t index) {
    const size_t own = (size_t)backend_rank() * buffers->count;
    return loop == repeat_all_reduce
               ? buffers->size * (value_of(0, index) + (buffers->size - 1) / 2.0)
           : loop == repeat_all_to_all
               ? value_of((int)(index / buffers->count), own + index % buffers->count)
               : value_of(loop == repeat_barrier ? backend_rank() : 0, index);
}

static void measure(const struct task *task, void (*loop)(void *, size_t), bool shared) {
    struct buffers buffers = {.count = task->bytes / sizeof(double), .size = backend_size()};
    const size_t total = buffers.count * (loop == repeat_all_to_all ? (size_t)buffers.size : 1);
    double **const arrays[] = {&buffers.dst, &buffers.src, &buffers.work};
    for (size_t i = 0; i < 3; i++) {
        *arrays[i] =
            (shared ? shared_allocate : harness_allocate)(total * sizeof(double) + PAGE_BYTES);
    }
    for (size_t index = 0; index < total; index++) {
        buffers.dst[index] = buffers.src[index] = value_of(backend_rank(), index);
    }
    barrier(&buffers);
    const double seconds = measure_together(loop, &buffers, task->seconds);
    barrier(&buffers);
    bool right = true;
    for (size_t index = 0; index < total; index++) {
        right &= buffers.dst[index] == expected(loop, &buffers, index);
    }
    harness_verify(task, right);
    if (backend_rank() == ORIGIN) {
        harness_report_time(task, "copy", seconds);
    }
    for (size_t i = 0; i < 3; i++) {
        (shared ? shared_free : free)(*arrays[i]);
    }
    const struct window window =
        backend_allocate(sizeof(long), (backend_rank() + 1) % buffers.size);
    harness_report_route(task, backend_route(window));
    backend_release(window);
}

#define WORKLOADS(X)                                                                               \
    X("barrier", barrier, true)                                                                    \
    X("all-reduce", all_reduce, true)                                                              \
    X("broadcast", broadcast_in_turn, true)                                                        \
    X("all-to-all", all_to_all, true)                                                              \
    X("all-reduce-malloc", all_reduce, false)                                                      \
    X("broadcast-malloc", broadcast_in_turn, false)                                                \
    X("all-to-all-malloc", all_to_all, false)

#define X(name, call, shared)                                                                      \
    static void measure_##call##_##shared(const struct task *task) {                               \
        measure(task, repeat_##call, shared);                                                      \
    }
WORKLOADS(X)
#undef X

const struct workload collective_workloads[] = {
#define X(name, call, shared) {name, measure_##call##_##shared},
    WORKLOADS(X)
#undef X
        {0},
};
