/* A thread's floating-point modes. Reductions run under the default ones, which are a GPU's too:
 * otherwise their bits would depend on which member, and which of its threads, did the work. */
#ifndef CM_COLLECTIVE_ROUNDING_H
#define CM_COLLECTIVE_ROUNDING_H

#include <stdint.h>

#if defined(__x86_64__)

/* The x87 control word above the SSE one, whose lowest bits are only flags. */
#define ROUNDING_DEFAULT (UINT64_C(0x37f) << 32 | 0x1f80)
#define ROUNDING_FLAGS UINT64_C(0x3f)

static inline uint64_t rounding_get(void) {
    uint32_t sse = 0;
    uint16_t x87 = 0;
    __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(sse), "=m"(x87));
    return (uint64_t)x87 << 32 | sse;
}

/* An x87 exception that is pending would trap once it is unmasked again. */
static inline void rounding_set(uint64_t modes) {
    const uint32_t sse = (uint32_t)modes;
    const uint16_t x87 = (uint16_t)(modes >> 32);
    __asm__ volatile("ldmxcsr %0; fnclex; fldcw %1" : : "m"(sse), "m"(x87) : "memory");
}

#elif defined(__aarch64__)

#define ROUNDING_DEFAULT UINT64_C(0)
#define ROUNDING_FLAGS UINT64_C(0)

static inline uint64_t rounding_get(void) {
    uint64_t modes = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(modes));
    return modes;
}

static inline void rounding_set(uint64_t modes) {
    __asm__ volatile("msr fpcr, %0" : : "r"(modes) : "memory");
}

#else

#define ROUNDING_DEFAULT UINT64_C(0)
#define ROUNDING_FLAGS UINT64_C(0)

static inline uint64_t rounding_get(void) {
    return ROUNDING_DEFAULT;
}

static inline void rounding_set(uint64_t modes) {
    (void)modes;
}

#endif

#endif
