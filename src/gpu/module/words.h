/* How a kernel touches memory. It is C, so that a CPU can run the same code in tests. */
#ifndef CM_GPU_MODULE_WORDS_H
#define CM_GPU_MODULE_WORDS_H

#include "kernels.h"

#if defined(__HIP__) || defined(__CUDACC__)
#define KERNEL_INLINE static __device__ __forceinline__
#define KERNEL_UNROLL _Pragma("unroll")

KERNEL_INLINE char *kernel_reach(uint64_t address, uint64_t, uint64_t) {
    return (char *)address;
}

KERNEL_INLINE uint64_t multiply_high(uint64_t a, uint64_t b) {
    return __umul64hi(a, b);
}
#else
#define KERNEL_INLINE static inline
#define KERNEL_UNROLL

/* Whoever runs kernels on a CPU says where the bytes at a GPU's address are. */
char *kernel_reach(uint64_t address, uint64_t bytes, uint64_t alignment);

KERNEL_INLINE uint64_t multiply_high(uint64_t a, uint64_t b) {
    return (uint64_t)((unsigned __int128)a * b >> 64);
}
#endif

/* Relaxed, with system scope. */
#ifdef __CUDACC__
#define WORD_LOAD(type, word) (*(volatile type *)(word))
#define WORD_STORE(type, word, value) (*(volatile type *)(word) = (type)(value))
#define WORD_ADD(type, word, value) atomicAdd_system((type *)(word), (type)(value))
#define WORD_EXCHANGE(type, word, value) atomicExch_system((type *)(word), (type)(value))
#define WORD_COMPARE_EXCHANGE(type, word, old, value)                                              \
    ((old) = atomicCAS_system((type *)(word), (old), (type)(value)))
#else
#define WORD_LOAD(type, word) __atomic_load_n((type *)(word), __ATOMIC_RELAXED)
#define WORD_STORE(type, word, value)                                                              \
    __atomic_store_n((type *)(word), (type)(value), __ATOMIC_RELAXED)
#define WORD_ADD(type, word, value)                                                                \
    __atomic_fetch_add((type *)(word), (type)(value), __ATOMIC_RELAXED)
#define WORD_EXCHANGE(type, word, value)                                                           \
    __atomic_exchange_n((type *)(word), (type)(value), __ATOMIC_RELAXED)
#define WORD_COMPARE_EXCHANGE(type, word, old, value)                                              \
    __atomic_compare_exchange_n((type *)(word), &(old), (type)(value), false, __ATOMIC_RELAXED,    \
                                __ATOMIC_RELAXED)
#endif

/* CUDA's atomics take this type, which uint64_t is not. */
typedef unsigned long long word64;

typedef struct __attribute__((aligned(KERNEL_WIDEST_WORD_BYTES))) {
    uint32_t a, b, c, d;
} word128;

/* A word of 1, 2, 4 or 8 bytes, in one piece if it is aligned. */
KERNEL_INLINE uint64_t word_read(uint64_t address, uint32_t bytes) {
    char *const word = kernel_reach(address, bytes, 1);
    if ((address & (bytes - 1)) == 0) {
        return bytes == 8   ? WORD_LOAD(word64, word)
               : bytes == 4 ? WORD_LOAD(uint32_t, word)
               : bytes == 2 ? WORD_LOAD(uint16_t, word)
                            : WORD_LOAD(uint8_t, word);
    }
    uint64_t value = 0;
    KERNEL_UNROLL
    for (uint32_t i = 0; i < sizeof value; i++) {
        value |= i < bytes ? (uint64_t)(uint8_t)word[i] << 8 * i : 0;
    }
    return value;
}

KERNEL_INLINE void word_write(uint64_t address, uint32_t bytes, uint64_t value) {
    char *const word = kernel_reach(address, bytes, 1);
    if (bytes == 1 || (address & (bytes - 1)) != 0) {
        for (uint32_t i = 0; i < bytes; i++) {
            word[i] = (char)(value >> 8 * i);
        }
    } else if (bytes == 8) {
        WORD_STORE(word64, word, value);
    } else if (bytes == 4) {
        WORD_STORE(uint32_t, word, value);
    } else {
        WORD_STORE(uint16_t, word, value);
    }
}

/* These three work on an aligned word of 4 or 8 bytes, and return its old value. They are the only
 * atomics that PCIe carries. */
KERNEL_INLINE uint64_t word_add(char *word, uint32_t bytes, uint64_t value) {
    return bytes == 8 ? WORD_ADD(word64, word, value) : WORD_ADD(uint32_t, word, value);
}

KERNEL_INLINE uint64_t word_exchange(char *word, uint32_t bytes, uint64_t value) {
    return bytes == 8 ? WORD_EXCHANGE(word64, word, value) : WORD_EXCHANGE(uint32_t, word, value);
}

KERNEL_INLINE uint64_t word_compare_exchange(char *word, uint32_t bytes, uint64_t expected,
                                             uint64_t value) {
    if (bytes == 8) {
        word64 old = expected;
        WORD_COMPARE_EXCHANGE(word64, word, old, value);
        return old;
    }
    uint32_t old = (uint32_t)expected;
    WORD_COMPARE_EXCHANGE(uint32_t, word, old, value);
    return old;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot be put in parentheses. */
#define WORDS_COPY(type, dst, src, bytes, at, step)                                                \
    do {                                                                                           \
        type held[KERNEL_WORDS_IN_FLIGHT];                                                         \
        __builtin_memset(held, 0, sizeof held);                                                    \
        KERNEL_UNROLL                                                                              \
        for (uint32_t i = 0; i < KERNEL_WORDS_IN_FLIGHT; i++) {                                    \
            if (at + i * step < bytes) {                                                           \
                held[i] = *(const type *)(src + at + i * step);                                    \
            }                                                                                      \
        }                                                                                          \
        KERNEL_UNROLL                                                                              \
        for (uint32_t i = 0; i < KERNEL_WORDS_IN_FLIGHT; i++) {                                    \
            if (at + i * step < bytes) {                                                           \
                *(type *)(dst + at + i * step) = held[i];                                          \
            }                                                                                      \
        }                                                                                          \
    } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Of a range of `bytes`, copies the word at offset `at` and those that follow it `step` bytes
 * apart, up to KERNEL_WORDS_IN_FLIGHT in all. Everything is a multiple of `word_bytes`. */
KERNEL_INLINE void words_copy(uint64_t dst, uint64_t src, uint64_t bytes, uint32_t word_bytes,
                              uint64_t at, uint64_t step) {
    char *const to = kernel_reach(dst, bytes, word_bytes);
    const char *const from = kernel_reach(src, bytes, word_bytes);
    if (word_bytes == KERNEL_WIDEST_WORD_BYTES) {
        WORDS_COPY(word128, to, from, bytes, at, step);
    } else if (word_bytes == 8) {
        WORDS_COPY(uint64_t, to, from, bytes, at, step);
    } else if (word_bytes == 4) {
        WORDS_COPY(uint32_t, to, from, bytes, at, step);
    } else if (word_bytes == 2) {
        WORDS_COPY(uint16_t, to, from, bytes, at, step);
    } else {
        WORDS_COPY(uint8_t, to, from, bytes, at, step);
    }
}

#endif
