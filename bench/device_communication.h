/* The kernels' back end on this library. See device.h. */
#ifndef BENCH_DEVICE_COMMUNICATION_H
#define BENCH_DEVICE_COMMUNICATION_H

#include <communication/device.h>

static inline void device_require(comm_status_t status) {
    if (status != COMM_OK) {
        harness_fail("the library", comm_strerror(status));
    }
}

static inline int device_rank() {
    return comm_here();
}

static inline int device_size() {
    return comm_num_locales();
}

static inline void device_attach() {
    device_require(comm_attach_gpu());
}

static inline long *device_allocate(size_t bytes, comm_memory_t where = COMM_GPU) {
    void *const memory = comm_alloc(bytes, 1, where);
    device_require(memory ? COMM_OK : COMM_ERR_MEMORY);
    return static_cast<long *>(memory);
}

static inline void device_free(long *symmetric) {
    device_require(comm_free(symmetric));
}

static inline void device_complete() {
    device_require(comm_fence());
}

static inline long *device_address(long *symmetric, int peer) {
    return comm_on(symmetric, peer);
}

static inline const char *device_route(long *symmetric, int peer, const long *src) {
    return comm_route(comm_on(symmetric, peer), src);
}

DEVICE_INLINE void device_put_block(char *symmetric, const char *src, size_t bytes, int peer) {
    comm_copy(comm_on(symmetric, peer), src, bytes, COMM_BY_BLOCK);
}

DEVICE_INLINE void device_put_unordered(long *symmetric, long value, int peer) {
    comm_copy(comm_on(symmetric, peer), &value, 1, COMM_UNORDERED);
}

DEVICE_INLINE void device_put_fenced(long *symmetric, long value, int peer) {
    comm_copy(comm_on(symmetric, peer), &value, 1, 0);
    comm_fence();
}

DEVICE_INLINE void device_copy_word(long *dst, const long *src) {
    comm_copy(dst, src, 1, 0);
}

#endif
