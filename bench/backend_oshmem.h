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

#endif
