/* What a program does with its own GPU runtime, whichever one the machine has.
 *
 * Link tests/gpu/libruntime.la. Nothing loads or calls a runtime before test_gpu_open, and the
 * other calls need it to have returned true. They print a message and abort when they fail. */
#ifndef CM_TESTS_GPU_RUNTIME_H
#define CM_TESTS_GPU_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* False when there is no runtime or no device. Any thread may call it, any number of times.
 * COMM_GPU_RUNTIME=hip, cuda or none narrows the choice. */
bool test_gpu_open(void);

int test_gpu_count(void);
/* The runtime and its first device, such as "HIP: AMD Instinct MI210". */
const char *test_gpu_name(void);
/* Makes `device` the calling thread's current one. */
void test_gpu_select(int device);

/* Memory on the current device. The contents are undefined. */
void *test_gpu_malloc(size_t bytes);
void test_gpu_free(void *address);
void *test_gpu_pinned_malloc(size_t bytes);
void test_gpu_pinned_free(void *address);

/* The runtime's own copy between any two kinds of memory, complete on return. */
void test_gpu_copy(void *dst, const void *src, size_t bytes);
/* An asynchronous copy on a kept stream and a wait for that stream: the runtime at its fastest. */
void test_gpu_copy_async_wait(void *dst, const void *src, size_t bytes);

/* A stream on the current device that does not take turns with the null stream. The calls that take
 * one take NULL too. */
void *test_gpu_stream_create(void);
void test_gpu_stream_destroy(void *stream);
/* Between device or pinned memory. */
void test_gpu_stream_copy(void *stream, void *dst, const void *src, size_t bytes);
bool test_gpu_stream_is_idle(void *stream);
void test_gpu_stream_wait(void *stream);
/* Starts or ends capturing the stream into a graph, which is thrown away. */
void test_gpu_stream_capture(void *stream, bool begin);

/* How many copies and kernel launches the stand-in has served in this process, for the library and
 * the program together. -1 on a real runtime. */
long test_gpu_runtime_calls(void);
/* On the stand-in only: while held, nothing on the library's own streams starts. */
void test_gpu_hold_library(bool held);
/* On the stand-in only: each query of a stream first calls this, unless it is NULL. */
void test_gpu_before_queries(void (*call)(void));
/* On the stand-in only: managed memory, for test_gpu_free. */
void *test_gpu_managed_malloc(size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
