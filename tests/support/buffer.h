/* Host or GPU memory, reached without the library so that it can judge the library. */
#ifndef TESTS_SUPPORT_BUFFER_H
#define TESTS_SUPPORT_BUFFER_H

#include <communication.h>

#define EXPECT_BUFFER(buffer, bytes, seed, where)                                                  \
    buffer_expect((buffer), (bytes), (seed), (where), __FILE__, __LINE__)

/* From malloc or the GPU runtime, holding the pattern of `seed`. */
unsigned char *buffer_new(size_t bytes, uint64_t seed, comm_memory_t where);
void buffer_free(void *buffer, comm_memory_t where);

/* Between a buffer and host memory, in either direction. */
void buffer_move(void *dst, const void *src, size_t bytes, comm_memory_t where);

void buffer_fill(void *buffer, size_t bytes, uint64_t seed, comm_memory_t where);
void buffer_expect(const void *buffer, size_t bytes, uint64_t seed, comm_memory_t where,
                   const char *file, int line);

#endif
