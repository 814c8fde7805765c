/* The kernels' back end on NVSHMEM, which runs as a single PE. See device.h. */
#ifndef BENCH_DEVICE_NVSHMEM_H
#define BENCH_DEVICE_NVSHMEM_H

#include <nvshmem.h>
#include <nvshmemx.h>

#include <stdlib.h>

extern "C" {
#include "backend_nvshmem.h"
}

void backend_init(void) {
    /* It would otherwise look for an InfiniBand card. */
    setenv("NVSHMEM_REMOTE_TRANSPORT", "none", 0);
    /* Without a context, it would put off most of its start. */
    gpu_require(hipSetDevice(0));
    gpu_require(hipFree(nullptr));
    nvshmem_init();
}

void backend_finalize(void) {
    nvshmem_finalize();
}

void backend_abort(void) {
    exit(EXIT_FAILURE);
}

int backend_size(void) {
    return nvshmem_n_pes();
}

long backend_share(long value) {
    return value;
}

static inline int device_rank() {
    return nvshmem_my_pe();
}

static inline int device_size() {
    return nvshmem_n_pes();
}

static inline void device_attach() {
}

static inline long *device_allocate(size_t bytes) {
    void *const memory = nvshmem_malloc(bytes);
    if (!memory) {
        harness_fail("nvshmem_malloc", "out of memory");
    }
    return static_cast<long *>(memory);
}

static inline void device_free(long *symmetric) {
    nvshmem_free(symmetric);
}

/* Its puts to mapped memory are stores, which the end of a kernel completes. */
static inline void device_complete() {
}

static inline long *device_address(long *symmetric, int) {
    return symmetric;
}

static inline const char *device_route(long *, int, const long *) {
    return nullptr;
}

DEVICE_INLINE void device_put_block(char *symmetric, const char *src, size_t bytes, int peer) {
    nvshmemx_putmem_block(symmetric, src, bytes, peer);
}

DEVICE_INLINE void device_put_unordered(long *symmetric, long value, int peer) {
    nvshmem_long_p(symmetric, value, peer);
}

DEVICE_INLINE void device_put_fenced(long *symmetric, long value, int peer) {
    nvshmem_long_p(symmetric, value, peer);
    nvshmem_quiet();
}

DEVICE_INLINE void device_copy_word(long *dst, const long *src) {
    nvshmem_long_put(dst, src, 1, ORIGIN);
}

#endif
