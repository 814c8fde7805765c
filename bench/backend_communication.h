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

#endif
