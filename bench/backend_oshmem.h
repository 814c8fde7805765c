/* The back end on OpenSHMEM. See backend.h. */
#ifndef BENCH_BACKEND_OSHMEM_H
#define BENCH_BACKEND_OSHMEM_H

#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

struct window {
    long *mine;
    int peer;
};

BACKEND_INLINE __attribute__((noreturn)) void backend_abort(void) {
    shmem_global_exit(EXIT_FAILURE);
    abort();
}

BACKEND_INLINE void backend_init(void) {
    shmem_init();
}

BACKEND_INLINE void backend_finalize(void) {
    shmem_finalize();
}

BACKEND_INLINE int backend_rank(void) {
    return shmem_my_pe();
}

BACKEND_INLINE int backend_size(void) {
    return shmem_n_pes();
}

BACKEND_INLINE struct window backend_allocate(size_t bytes, int peer) {
    long *const mine = shmem_align(PAGE_BYTES, bytes);
    if (!mine) {
        fprintf(stderr, "shmem_align of %zu bytes failed\n", bytes);
        backend_abort();
    }
    return (struct window){.mine = mine, .peer = peer};
}

BACKEND_INLINE void backend_release(struct window window) {
    shmem_free(window.mine);
}

BACKEND_INLINE void backend_barrier(struct window window) {
    (void)window;
    shmem_barrier_all();
}

/* Of the typed, single-word and nonblocking forms, none measured faster than putmem and getmem. */
BACKEND_INLINE void backend_put_word(struct window window, size_t index, const long *src) {
    shmem_putmem(window.mine + index, src, sizeof *src, window.peer);
}

BACKEND_INLINE void backend_get_word(struct window window, long *dst, size_t index) {
    shmem_getmem(dst, window.mine + index, sizeof *dst, window.peer);
}

BACKEND_INLINE void backend_complete(struct window window) {
    (void)window;
    shmem_quiet();
}

BACKEND_INLINE void backend_put(struct window window, const long *src, size_t words) {
    shmem_putmem(window.mine, src, words * sizeof *src, window.peer);
    shmem_quiet();
}

BACKEND_INLINE void backend_get(struct window window, long *dst, size_t words) {
    shmem_getmem(dst, window.mine, words * sizeof *dst, window.peer);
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
    long *const word = shmem_malloc(sizeof *word);
    if (!word) {
        backend_abort();
    }
    *word = value;
    shmem_barrier_all();
    value = shmem_long_g(word, 0);
    shmem_free(word);
    return value;
}

BACKEND_INLINE long backend_fetch_add(struct window window, long value) {
    return shmem_long_atomic_fetch_add(window.mine, value, window.peer);
}

BACKEND_INLINE void backend_unordered_put(struct window window, size_t index, const long *src,
                                          size_t bytes) {
    shmem_putmem_nbi(window.mine + index, src, bytes, window.peer);
}

BACKEND_INLINE void backend_unordered_get(struct window window, long *dst, size_t index,
                                          size_t bytes) {
    shmem_getmem_nbi(dst, window.mine + index, bytes, window.peer);
}

BACKEND_INLINE void backend_unordered_add(struct window window, size_t index, const long *value) {
    shmem_long_atomic_add(window.mine + index, *value, window.peer);
}

BACKEND_INLINE void backend_unordered_add32(struct window window, size_t index, const int *value) {
    shmem_int_atomic_add((int *)(window.mine + index), *value, window.peer);
}

/* This one blocks: OpenSHMEM 1.4, which Open MPI 4 implements, has no other form. */
BACKEND_INLINE void backend_unordered_compare_exchange(struct window window, size_t index,
                                                       const long *expected, const long *desired,
                                                       long *old) {
    *old = shmem_long_atomic_compare_swap(window.mine + index, *expected, *desired, window.peer);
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
    const struct grid grid = described->grid;
    for (size_t line = 0; line < grid.counts[0]; line++) {
        const ptrdiff_t first = (ptrdiff_t)line * grid.strides[0];
        shmem_long_iput(window.mine + first, src + first, grid.strides[1], grid.strides[1],
                        grid.counts[1], window.peer);
    }
    shmem_quiet();
}

#endif
