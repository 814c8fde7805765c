#include "routes/bulk.h"

#include "base/util.h"
#include "routes/porters.h"

#include <communication/detail/inline.h>

#include <stdbool.h>
#include <string.h>

/* From here a copy takes several times as long as waking the porters. */
#define SHARED_BYTES (4 * MIB)
/* A porter copies a multiple of the first at a time. Short parts end together, and long ones suit
 * the string instruction. */
#define PART_BYTES (32 * KIB)
#define LONGEST_PART_BYTES (512 * KIB)
#define PARTS 64
#define LINE_BYTES 64

#ifdef __x86_64__
#include <emmintrin.h>

#define PAGE_BYTES (4 * KIB)
#define PAGES_IN_TURN 8
#define PREFETCH_BYTES 1024
/* What a longer copy writes would have left the fast caches before it is read. */
#define CACHED_BYTES (64 * MIB)
#define XEON_CACHED_BYTES (16 * MIB)

_Static_assert(XEON_CACHED_BYTES >= SHARED_BYTES, "only shared copies are aligned to a line");

/* Its last cache is little faster than memory. It prefetches within each page, so reading several
 * pages in turn keeps more misses in flight. */
static bool is_xeon(void) {
    return __builtin_cpu_is("intel") && __builtin_cpu_supports("avx512f");
}

static inline void stream_line(char *dst, const char *src) {
#pragma GCC unroll 4
    for (size_t i = 0; i < LINE_BYTES; i += sizeof(__m128i)) {
        _mm_stream_si128((void *)(dst + i), _mm_loadu_si128((const void *)(src + i)));
    }
}

/* Writing past the caches saves reading the destination first. That starts on a line. */
static void copy_past_caches(char *dst, const char *src, size_t bytes) {
    const size_t block = PAGES_IN_TURN * PAGE_BYTES;
    size_t done = 0;
    for (; is_xeon() && bytes - done >= block; done += block) {
        for (size_t line = done; line < done + PAGE_BYTES; line += LINE_BYTES) {
#pragma GCC unroll 8
            for (size_t page = 0; page < block; page += PAGE_BYTES) {
                stream_line(dst + line + page, src + line + page);
            }
        }
    }
    for (; bytes - done >= LINE_BYTES; done += LINE_BYTES) {
        __builtin_prefetch(src + smaller(done + PREFETCH_BYTES, bytes));
        stream_line(dst + done, src + done);
    }
    /* These stores are not ordered by a later release. */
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
 * up to half as fast again as any loop. VP2INTERSECT marks that generation. */
static bool string_is_faster(size_t whole_bytes) {
    return whole_bytes >= MIB && __builtin_cpu_is("amd") &&
           __builtin_cpu_supports("avx512vp2intersect");
}

/* The C library writes past them too, but only in a long copy that it sees whole. On a Xeon our
 * loop beats it, and helps sooner where another core or the GPU has the other end in its cache. */
static bool caches_are_slower(size_t bytes, size_t whole_bytes) {
    const bool is_part = bytes <= whole_bytes / 2;
    return is_xeon() ? whole_bytes >= (is_part ? SHARED_BYTES : XEON_CACHED_BYTES)
                     : whole_bytes >= CACHED_BYTES && is_part;
}

static void copy_apart(char *dst, const char *src, size_t bytes, size_t whole_bytes) {
    if (lines_are_faster(bytes)) {
        copy_lines(dst, src, bytes);
    } else if (caches_are_slower(bytes, whole_bytes)) {
        copy_past_caches(dst, src, bytes);
    } else if (string_is_faster(whole_bytes)) {
        __asm__ volatile("rep movsb" : "+D"(dst), "+S"(src), "+c"(bytes) : : "memory");
    } else {
        memcpy(dst, src, bytes);
    }
}
#else
static void copy_apart(char *dst, const char *src, size_t bytes, size_t whole_bytes) {
    (void)whole_bytes;
    memcpy(dst, src, bytes);
}
#endif

struct load {
    char *dst;
    const char *src;
    size_t whole_bytes;
};

static void copy_part(void *context, size_t first, size_t count) {
    const struct load *const load = context;
    copy_apart(load->dst + first, load->src + first, count, load->whole_bytes);
}

void cm_bulk_copy(char *dst, const char *src, size_t bytes, size_t whole_bytes) {
    if (whole_bytes < SHARED_BYTES) {
        copy_apart(dst, src, bytes, whole_bytes);
        return;
    }
    const size_t head = smaller(bytes, -(uintptr_t)dst % LINE_BYTES);
    memcpy(dst, src, head);
    struct load load = {dst + head, src + head, whole_bytes};
    const size_t step = smaller(round_up(bytes / PARTS + 1, PART_BYTES), LONGEST_PART_BYTES);
    cm_porters_share(&(const struct chore){copy_part, &load, bytes - head, step});
}

void communication_move_v1(void *dst, const void *src, size_t bytes) {
    const size_t distance = (uintptr_t)dst - (uintptr_t)src;
    if (distance >= bytes && -distance >= bytes) {
        cm_bulk_copy(dst, src, bytes, bytes);
    } else {
        memmove(dst, src, bytes);
    }
}
