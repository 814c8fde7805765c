#include "buffer.h"

#include "../gpu/runtime.h"
#include "pattern.h"
#include "system.h"

#include <stdlib.h>
#include <string.h>

unsigned char *buffer_new(size_t bytes, uint64_t seed, comm_memory_t where) {
    unsigned char *buffer = where == COMM_GPU ? test_gpu_malloc(bytes) : system_allocate(bytes);
    buffer_fill(buffer, bytes, seed, where);
    return buffer;
}

void buffer_free(void *buffer, comm_memory_t where) {
    if (where == COMM_GPU) {
        test_gpu_free(buffer);
    } else {
        free(buffer);
    }
}

void buffer_move(void *dst, const void *src, size_t bytes, comm_memory_t where) {
    if (where == COMM_GPU) {
        test_gpu_copy(dst, src, bytes);
    } else {
        memcpy(dst, src, bytes);
    }
}

void buffer_fill(void *buffer, size_t bytes, uint64_t seed, comm_memory_t where) {
    if (where == COMM_HOST) {
        pattern_fill(buffer, bytes, seed);
        return;
    }
    unsigned char *image = pattern_new(bytes, seed);
    test_gpu_copy(buffer, image, bytes);
    free(image);
}

void buffer_expect(const void *buffer, size_t bytes, uint64_t seed, comm_memory_t where,
                   const char *file, int line) {
    if (where == COMM_HOST) {
        pattern_expect(buffer, bytes, seed, file, line);
        return;
    }
    unsigned char *image = system_allocate(bytes);
    test_gpu_copy(image, buffer, bytes);
    pattern_expect(image, bytes, seed, file, line);
    free(image);
}
