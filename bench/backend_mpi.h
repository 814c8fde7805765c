/* The back end on MPI's one-sided calls, in one passive-target epoch. See backend.h. */
#ifndef BENCH_BACKEND_MPI_H
#define BENCH_BACKEND_MPI_H

#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>

struct window {
    long *mine;
    MPI_Win handle;
    /* Where the peer's `mine` lies in its window, in words. */
    MPI_Aint start;
    int peer;
};

BACKEND_INLINE __attribute__((noreturn)) void backend_abort(void) {
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    abort();
}

BACKEND_INLINE void backend_init(void) {
    MPI_Init(NULL, NULL);
}

BACKEND_INLINE void backend_finalize(void) {
    MPI_Finalize();
}

BACKEND_INLINE int backend_rank(void) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

BACKEND_INLINE int backend_size(void) {
    int size = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}

BACKEND_INLINE struct window backend_allocate(size_t bytes, int peer) {
    struct window window = {.peer = peer};
    /* No workload needs more of MPI's atomics than the other libraries' relaxed ones give. */
    MPI_Info hints = MPI_INFO_NULL;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "accumulate_ordering", "none");
    MPI_Info_set(hints, "acc_single_intrinsic", "true");
    MPI_Win_allocate((MPI_Aint)(bytes + PAGE_BYTES), sizeof *window.mine, hints, MPI_COMM_WORLD,
                     &window.mine, &window.handle);
    MPI_Info_free(&hints);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window.handle);
    /* Aligning takes an exchange, which must not count against MPI's start-up. */
    if (bytes < PAGE_BYTES) {
        return window;
    }
    const MPI_Aint skip = (MPI_Aint)(-(uintptr_t)window.mine % PAGE_BYTES / sizeof *window.mine);
    MPI_Aint *const skips = calloc((size_t)backend_size(), sizeof *skips);
    if (!skips) {
        backend_abort();
    }
    MPI_Allgather(&skip, 1, MPI_AINT, skips, 1, MPI_AINT, MPI_COMM_WORLD);
    window.mine += skip;
    window.start = skips[peer];
    free(skips);
    return window;
}

BACKEND_INLINE void backend_release(struct window window) {
    MPI_Win_unlock_all(window.handle);
    MPI_Win_free(&window.handle);
}

BACKEND_INLINE void backend_barrier(struct window window) {
    MPI_Win_sync(window.handle);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(window.handle);
}

BACKEND_INLINE void backend_put_word(struct window window, size_t index, const long *src) {
    MPI_Put(src, 1, MPI_LONG, window.peer, window.start + (MPI_Aint)index, 1, MPI_LONG,
            window.handle);
}

BACKEND_INLINE void backend_get_word(struct window window, long *dst, size_t index) {
    MPI_Get(dst, 1, MPI_LONG, window.peer, window.start + (MPI_Aint)index, 1, MPI_LONG,
            window.handle);
}

BACKEND_INLINE void backend_complete(struct window window) {
    MPI_Win_flush(window.peer, window.handle);
}

BACKEND_INLINE void backend_put(struct window window, const long *src, size_t words) {
    MPI_Put(src, (int)words, MPI_LONG, window.peer, window.start, (int)words, MPI_LONG,
            window.handle);
    MPI_Win_flush(window.peer, window.handle);
}

/* A get is over once it is complete locally, which spares MPI a round trip. */
BACKEND_INLINE void backend_get(struct window window, long *dst, size_t words) {
    MPI_Get(dst, (int)words, MPI_LONG, window.peer, window.start, (int)words, MPI_LONG,
            window.handle);
    MPI_Win_flush_local(window.peer, window.handle);
}

BACKEND_INLINE long *backend_mapped(struct window window) {
    (void)window;
    return NULL;
}

BACKEND_INLINE const char *backend_route(struct window window) {
    (void)window;
    return NULL;
}

BACKEND_INLINE long backend_share(long value) {
    MPI_Bcast(&value, 1, MPI_LONG, 0, MPI_COMM_WORLD);
    return value;
}

BACKEND_INLINE long backend_fetch_add(struct window window, long value) {
    long old = 0;
    MPI_Fetch_and_op(&value, &old, MPI_LONG, window.peer, window.start, MPI_SUM, window.handle);
    MPI_Win_flush_local(window.peer, window.handle);
    return old;
}

BACKEND_INLINE void backend_unordered_put(struct window window, size_t index, const long *src,
                                          size_t bytes) {
    MPI_Put(src, (int)bytes, MPI_BYTE, window.peer, window.start + (MPI_Aint)index, (int)bytes,
            MPI_BYTE, window.handle);
}

BACKEND_INLINE void backend_unordered_get(struct window window, long *dst, size_t index,
                                          size_t bytes) {
    MPI_Get(dst, (int)bytes, MPI_BYTE, window.peer, window.start + (MPI_Aint)index, (int)bytes,
            MPI_BYTE, window.handle);
}

BACKEND_INLINE void backend_unordered_add(struct window window, size_t index, const long *value) {
    MPI_Accumulate(value, 1, MPI_LONG, window.peer, window.start + (MPI_Aint)index, 1, MPI_LONG,
                   MPI_SUM, window.handle);
}

BACKEND_INLINE void backend_unordered_add32(struct window window, size_t index, const int *value) {
    MPI_Accumulate(value, 1, MPI_INT, window.peer, window.start + (MPI_Aint)index, 1, MPI_INT,
                   MPI_SUM, window.handle);
}

BACKEND_INLINE void backend_unordered_compare_exchange(struct window window, size_t index,
                                                       const long *expected, const long *desired,
                                                       long *old) {
    MPI_Compare_and_swap(desired, expected, old, MPI_LONG, window.peer,
                         window.start + (MPI_Aint)index, window.handle);
}

struct described {
    MPI_Datatype type;
};

BACKEND_INLINE struct described backend_describe(struct grid grid) {
    struct described described;
    MPI_Datatype line = MPI_DATATYPE_NULL;
    MPI_Type_vector((int)grid.counts[1], 1, (int)grid.strides[1], MPI_LONG, &line);
    MPI_Type_create_hvector((int)grid.counts[0], 1, grid.strides[0] * (MPI_Aint)sizeof(long), line,
                            &described.type);
    MPI_Type_commit(&described.type);
    MPI_Type_free(&line);
    return described;
}

BACKEND_INLINE void backend_forget(struct described *described) {
    MPI_Type_free(&described->type);
}

BACKEND_INLINE void backend_put_grid(struct window window, const long *src,
                                     const struct described *described) {
    MPI_Put(src, 1, described->type, window.peer, window.start, 1, described->type, window.handle);
    MPI_Win_flush(window.peer, window.handle);
}

#endif
