/* One thread's step of a reduction: 16 bytes of it. It is C, so that a CPU can run it in tests. */
#ifndef CM_GPU_MODULE_REDUCTION_H
#define CM_GPU_MODULE_REDUCTION_H

#include "../elements.h"
#include "words.h"

union reduced_word {
    word128 whole;
    uint8_t bytes[sizeof(word128)];
};

KERNEL_INLINE bool is_whole_word(uint64_t address, uint64_t bytes) {
    return bytes == sizeof(word128) && address % sizeof(word128) == 0;
}

KERNEL_INLINE union reduced_word reduced_read(uint64_t address, uint64_t bytes) {
    const char *const start = kernel_reach(address, bytes, 1);
    union reduced_word word = {{0, 0, 0, 0}};
    if (is_whole_word(address, bytes)) {
        word.whole = *(const word128 *)start;
        return word;
    }
    KERNEL_UNROLL
    for (uint32_t i = 0; i < sizeof word; i++) {
        word.bytes[i] = i < bytes ? (uint8_t)start[i] : 0;
    }
    return word;
}

KERNEL_INLINE void reduced_write(uint64_t address, uint64_t bytes, union reduced_word word) {
    char *const start = kernel_reach(address, bytes, 1);
    if (is_whole_word(address, bytes)) {
        *(word128 *)start = word.whole;
        return;
    }
    KERNEL_UNROLL
    for (uint32_t i = 0; i < sizeof word; i++) {
        if (i < bytes) {
            start[i] = (char)word.bytes[i];
        }
    }
}

#define REDUCTION_KEY(type, op) ((type) * (COMM_XOR + 1) + (op))

#define REDUCTION_CASE(operation, id, T)                                                           \
    case REDUCTION_KEY(COMM_TYPE_##id, COMM_##operation): {                                        \
        T a[sizeof left / sizeof(T)];                                                              \
        T b[sizeof left / sizeof(T)];                                                              \
        __builtin_memcpy(a, &left, sizeof left);                                                   \
        __builtin_memcpy(b, &right, sizeof right);                                                 \
        KERNEL_UNROLL                                                                              \
        for (uint32_t i = 0; i < sizeof left / sizeof(T); i++) {                                   \
            a[i] = combine_##id##_##operation(a[i], b[i]);                                         \
        }                                                                                          \
        __builtin_memcpy(&left, a, sizeof left);                                                   \
        break;                                                                                     \
    }
#define REDUCTION_CASES(id, name, T, operations, ...) operations(REDUCTION_CASE, id, T)

KERNEL_INLINE void step_reduction(const struct gpu_reduction *reduction, uint64_t at) {
    const uint64_t rest = reduction->bytes - at;
    const uint64_t bytes = rest < sizeof(word128) ? rest : sizeof(word128);
    union reduced_word left = reduced_read(reduction->left + at, bytes);
    const union reduced_word right = reduced_read(reduction->right + at, bytes);
    switch (REDUCTION_KEY(reduction->type, reduction->op)) {
        VECTOR_ELEMENTS(REDUCTION_CASES)
    default:
        break;
    }
    reduced_write(reduction->dst + at, bytes, left);
}

#endif
