#include "routes/stream.h"

#include "base/util.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>

#define LINE_BYTES 64
#define PREFETCH_BYTES 1024

void cm_stream_copy(char *dst, const char *src, size_t bytes) {
    size_t done = smaller(bytes, -(uintptr_t)dst % LINE_BYTES);
    memcpy(dst, src, done);
    for (; bytes - done >= LINE_BYTES; done += LINE_BYTES) {
        __builtin_prefetch(src + smaller(done + PREFETCH_BYTES, bytes));
#pragma GCC unroll 4
        for (size_t i = 0; i < LINE_BYTES; i += sizeof(__m128i)) {
            _mm_stream_si128((void *)(dst + done + i),
                             _mm_loadu_si128((const void *)(src + done + i)));
        }
    }
    /* Streaming stores are not ordered by a later release. */
    _mm_sfence();
    memcpy(dst + done, src + done, bytes - done);
}
#else
void cm_stream_copy(char *dst, const char *src, size_t bytes) {
    memcpy(dst, src, bytes);
}
#endif
