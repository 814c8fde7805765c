/* What the host passes to the kernels. Each takes one structure, by value. */
#ifndef CM_GPU_MODULE_KERNELS_H
#define CM_GPU_MODULE_KERNELS_H

#include "../table.h"

#include <stdbool.h>
#include <stdint.h>

#define KERNEL_BLOCK_THREADS 256

/* How many words a thread loads before it stores the first. On an H200, 2 was slower for narrow
 * words, and 8 for short runs. */
#define KERNEL_WORDS_IN_FLIGHT 4
#define KERNEL_WIDEST_WORD_BYTES 16

/* Threads that share one move. They never communicate, so this is no wave width. */
#define KERNEL_MOVE_LANES 16
#define KERNEL_MOVES_PER_BLOCK (KERNEL_BLOCK_THREADS / KERNEL_MOVE_LANES)

/* What a block claims of a mailbox's job at once: the moves, or the part of a span, that it can
 * have in flight. On an H100, larger shares of a long span were slower. */
#define KERNEL_SHARE_UNITS KERNEL_MOVES_PER_BLOCK

struct kernel_moves {
    uint64_t moves;
    uint64_t count;
};

/* A check that fails stores its ticket in a word of device memory. No ticket is used twice, so the
 * word needs no clearing between checks. */
struct kernel_verdict {
    uint64_t word;
    uint64_t ticket;
};

struct kernel_check {
    struct kernel_verdict verdict;
    uint64_t fault;
    uint64_t indices;
    uint64_t count;
    uint64_t limit;
    int32_t index_type;
};

/* A GPU has no instruction that divides. */
struct kernel_divisor {
    uint64_t value;
    uint64_t reciprocal; /* UINT64_MAX / value */
};

/* Strides are taken modulo 2^64, which serves for negative ones too. */
struct kernel_side {
    uint64_t base;
    /* Per unit of the index, or 0. */
    uint64_t index_stride;
};

struct kernel_dimension {
    struct kernel_divisor count;
    uint64_t dst_stride;
    uint64_t src_stride;
};

struct kernel_shape {
    struct kernel_verdict verdict; /* its word is 0 if nothing was checked */
    struct kernel_side dst;
    struct kernel_side src;
    /* Innermost first. */
    struct kernel_dimension dimensions[GPU_SHAPE_RANK];
    uint32_t rank;
    uint32_t word_bytes;
    uint64_t run_bytes;
    /* Threads for each run, and for all of them. */
    struct kernel_divisor lanes;
    uint64_t threads;
    /* For the innermost dimension. The type is 0 if neither side is indexed. */
    uint64_t indices;
    int32_t index_type;
};

enum kernel {
    KERNEL_MOVES,
    KERNEL_CHECK,
    KERNEL_SHAPE,
    KERNEL_HELPER,
    KERNEL_GATE,
    KERNEL_REDUCTION,
    KERNEL_COUNT,
};

#ifdef __cplusplus
extern "C" {
#endif

/* What names the kernel to the runtime. */
const void *kernel_handle(enum kernel kernel);

#ifdef __cplusplus
}
#endif

#endif
