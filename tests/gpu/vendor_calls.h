/* What runtime.c finds in the module that is built from vendor_calls.c for each runtime. */
#ifndef CM_TESTS_GPU_VENDOR_CALLS_H
#define CM_TESTS_GPU_VENDOR_CALLS_H

#include <stdbool.h>
#include <stddef.h>

#define VENDOR_CALLS_SYMBOL "test_gpu_vendor_calls"

/* As in runtime.h, except that `count` gives 0 when the runtime cannot start. */
struct vendor_calls {
    int (*count)(void);
    void (*describe)(char *text, size_t text_bytes);
    void (*select)(int device);
    void *(*allocate)(size_t bytes);
    void (*release)(void *address);
    void *(*allocate_pinned)(size_t bytes);
    void (*release_pinned)(void *address);
    void (*copy)(void *dst, const void *src, size_t bytes);
    void (*copy_async_wait)(void *dst, const void *src, size_t bytes);
    void *(*stream_create)(void);
    void (*stream_destroy)(void *stream);
    void (*stream_copy)(void *stream, void *dst, const void *src, size_t bytes);
    bool (*stream_is_idle)(void *stream);
    void (*stream_wait)(void *stream);
    void (*stream_capture)(void *stream, bool begin);
};

#endif
