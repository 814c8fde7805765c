/* The back end on this library. See backend.h. */
#ifndef BENCH_BACKEND_COMMUNICATION_H
#define BENCH_BACKEND_COMMUNICATION_H

#include <communication.h>

#include <stdlib.h>

struct window {
    long *mine;
    long *remote;
    void *allocation;
};

BACKEND_INLINE __attribute__((noreturn)) void backend_abort(void) {
    comm_abort(EXIT_FAILURE);
}

BACKEND_INLINE void backend_require(comm_status_t status) {
    if (status != COMM_OK) {
        backend_abort();
    }
}

BACKEND_INLINE void backend_init(void) {
    if (comm_init() != COMM_OK) {
        exit(EXIT_FAILURE);
    }
}

BACKEND_INLINE void backend_finalize(void) {
    backend_require(comm_finalize());
}

BACKEND_INLINE int backend_rank(void) {
    return comm_here();
}

BACKEND_INLINE int backend_size(void) {
    return comm_num_locales();
}

BACKEND_INLINE struct window backend_allocate(size_t bytes, int peer) {
    long *const allocation = comm_alloc(bytes + PAGE_BYTES, 1, COMM_HOST);
    if (!allocation) {
        backend_abort();
    }
    /* Symmetric memory is mapped in whole pages, so every locale skips the same amount. */
    long *const mine = allocation + -(uintptr_t)allocation % PAGE_BYTES / sizeof *allocation;
    return (struct window){.mine = mine, .remote = comm_on(mine, peer), .allocation = allocation};
}

BACKEND_INLINE void backend_release(struct window window) {
    backend_require(comm_free(window.allocation));
}

BACKEND_INLINE void backend_barrier(struct window window) {
    (void)window;
    backend_require(comm_barrier(COMM_TEAM_ALL));
}

BACKEND_INLINE void backend_put_word(struct window window, size_t index, const long *src) {
    comm_copy(window.remote + index, src, 1, 0);
}

BACKEND_INLINE void backend_get_word(struct window window, long *dst, size_t index) {
    comm_copy(dst, window.remote + index, 1, 0);
}

BACKEND_INLINE void backend_complete(struct window window) {
    (void)window;
    comm_fence();
}

BACKEND_INLINE void backend_put(struct window window, const long *src, size_t words) {
    comm_copy(window.remote, src, words, 0);
}

BACKEND_INLINE void backend_get(struct window window, long *dst, size_t words) {
    comm_copy(dst, window.remote, words, 0);
}

BACKEND_INLINE long *backend_mapped(struct window window) {
    return comm_local(window.remote);
}

BACKEND_INLINE const char *backend_route(struct window window) {
    return comm_route(window.remote, window.mine);
}

BACKEND_INLINE long backend_share(long value) {
    static long *word;
    if (!word && !(word = comm_alloc(1, sizeof *word, COMM_HOST))) {
        backend_abort();
    }
    *word = value;
    backend_require(comm_barrier(COMM_TEAM_ALL));
    backend_require(comm_copy(&value, comm_on(word, 0), 1, COMM_UNCACHED));
    backend_require(comm_barrier(COMM_TEAM_ALL));
    return value;
}

BACKEND_INLINE long backend_fetch_add(struct window window, long value) {
    long old = 0;
    comm_atomic_add(window.remote, value, &old, COMM_RELAXED);
    return old;
}

BACKEND_INLINE void backend_unordered_put(struct window window, size_t index, const long *src,
                                          size_t bytes) {
    comm_copy_bytes(window.remote + index, src, bytes, COMM_UNORDERED);
}

BACKEND_INLINE void backend_unordered_get(struct window window, long *dst, size_t index,
                                          size_t bytes) {
    comm_copy_bytes(dst, window.remote + index, bytes, COMM_UNORDERED);
}

BACKEND_INLINE void backend_unordered_add(struct window window, size_t index, const long *value) {
    comm_atomic_add(window.remote + index, *value, NULL, COMM_UNORDERED);
}

BACKEND_INLINE void backend_unordered_add32(struct window window, size_t index, const int *value) {
    comm_atomic_add((int *)(window.remote + index), *value, NULL, COMM_UNORDERED);
}

BACKEND_INLINE void backend_unordered_compare_exchange(struct window window, size_t index,
                                                       const long *expected, const long *desired,
                                                       long *old) {
    comm_atomic_compare_exchange(window.remote + index, *expected, *desired, old, COMM_UNORDERED);
}

struct described {
    struct grid grid;
};

BACKEND_INLINE struct described backend_describe(struct grid grid) {
    return (struct described){grid};
}

BACKEND_INLINE void backend_forget(struct described *described) {
    (void)described;
}

BACKEND_INLINE void backend_put_grid(struct window window, const long *src,
                                     const struct described *described) {
    const struct grid *const grid = &described->grid;
    comm_copy_strided(window.remote, src, grid->strides, grid->strides, grid->counts, 2, 0);
}

#endif
