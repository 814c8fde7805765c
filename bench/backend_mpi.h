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
    MPI_Win_allocate((MPI_Aint)(bytes + PAGE_BYTES), sizeof *window.mine, MPI_INFO_NULL,
                     MPI_COMM_WORLD, &window.mine, &window.handle);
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

#endif
