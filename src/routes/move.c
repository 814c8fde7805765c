#include "routes/move.h"

#include "base/util.h"
#include "completion/engine.h"

#include <communication/detail/inline.h>

#include <stdbool.h>
#include <string.h>

/* Below this a copy takes less time than handing over the lock. */
#define LOCKED_MOVE_BYTES (16 * KIB)

static inline void take_word(char **dst, const char **src, size_t *left, size_t size) {
    communication_inline_move((uintptr_t)*dst, (uintptr_t)*src, size);
    *dst += size;
    *src += size;
    *left -= size;
}

static inline void copy_words(char *dst, const char *src, size_t bytes, bool by_dst) {
#pragma GCC unroll 3
    for (size_t size = 1; size < 8; size *= 2) {
        if (((uintptr_t)(by_dst ? dst : src) & size) != 0 && bytes >= size) {
            take_word(&dst, &src, &bytes, size);
        }
    }
#pragma GCC unroll 4
    while (bytes >= 8) {
        take_word(&dst, &src, &bytes, 8);
    }
#pragma GCC unroll 3
    for (size_t size = 4; size > 0; size /= 2) {
        if (bytes >= size) {
            take_word(&dst, &src, &bytes, size);
        }
    }
}

void cm_read_words(char *dst, const char *src, size_t bytes) {
    copy_words(dst, src, bytes, false);
}

void cm_write_words(char *dst, const char *src, size_t bytes) {
    copy_words(dst, src, bytes, true);
}

void cm_move_unlocked(char *dst, const char *src, size_t bytes) {
    if (bytes > LOCKED_MOVE_BYTES) {
        cm_engine_unlock();
    }
    communication_inline_move((uintptr_t)dst, (uintptr_t)src, bytes);
    if (bytes > LOCKED_MOVE_BYTES) {
        cm_engine_lock();
    }
}

#ifdef __x86_64__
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

typedef char line_t __attribute__((vector_size(LINE_BYTES), aligned(1), may_alias));

/* For at least four lines that do not overlap. The first and the last may be written twice. */
__attribute__((target("avx512f"))) static void copy_lines(char *restrict dst,
                                                          const char *restrict src, size_t bytes) {
    const size_t last = bytes - 4 * LINE_BYTES;
    *(line_t *)dst = *(const line_t *)src;
    for (size_t at = smaller(LINE_BYTES - (uintptr_t)dst % LINE_BYTES, last);;
         at = smaller(at + 4 * LINE_BYTES, last)) {
        const line_t *const from = (const line_t *)(src + at);
        line_t *const to = (line_t *)(dst + at);
        const line_t lines[] = {from[0], from[1], from[2], from[3]};
        to[0] = lines[0];
        to[1] = lines[1];
        to[2] = lines[2];
        to[3] = lines[3];
        if (at == last) {
            return;
        }
    }
}

/* From about 2 KiB the C library uses a string instruction, which cannot overlap with the look-up
 * before it; up to 16 KiB that costs 10 to 15%. VBMI2 marks the CPUs that keep their clock rate. */
static bool lines_are_faster(size_t bytes) {
    return bytes >= 4 * LINE_BYTES && bytes <= 16 * KIB && __builtin_cpu_supports("avx512vbmi2");
}

/* On AMD, glibc gives up the string instruction at the size of the L2 cache, though on Zen 5 it is
 * up to half as fast again as the loop that takes over. VP2INTERSECT marks that generation. */
static bool string_is_faster(size_t bytes) {
    return bytes >= MIB && __builtin_cpu_is("amd") && __builtin_cpu_supports("avx512vp2intersect");
}

void communication_move_v1(void *dst, const void *src, size_t bytes) {
    const size_t distance = (uintptr_t)dst - (uintptr_t)src;
    const bool apart = distance >= bytes && -distance >= bytes;
    if (apart && lines_are_faster(bytes)) {
        copy_lines(dst, src, bytes);
    } else if (apart && string_is_faster(bytes)) {
        __asm__ volatile("rep movsb" : "+D"(dst), "+S"(src), "+c"(bytes) : : "memory");
    } else {
        memmove(dst, src, bytes);
    }
}
#else
void communication_move_v1(void *dst, const void *src, size_t bytes) {
    memmove(dst, src, bytes);
}

void cm_stream_copy(char *dst, const char *src, size_t bytes) {
    memcpy(dst, src, bytes);
}
#endif
