/* The 16-bit floating types that this compiler has built in. Not for direct use. */
#ifndef COMMUNICATION_DETAIL_NARROW_H
#define COMMUNICATION_DETAIL_NARROW_H

/* G++ has _Float16 from 13, or from 12 on x86; nvcc may not know what its host compiler does. */
#if defined(__FLT16_MAX__) && !defined(__NVCC__) &&                                                \
    (!defined(__cplusplus) || defined(__clang__) || __GNUC__ >= 13 || defined(__x86_64__))
#define COMM_DETAIL_FLOAT16(X) X(_Float16, COMM_TYPE_HALF)
#elif defined(__HIP__)
#define COMM_DETAIL_FLOAT16(X) X(_Float16, COMM_TYPE_HALF)
#else
#define COMM_DETAIL_FLOAT16(X)
#endif

#if defined(__ARM_FP16_FORMAT_IEEE) && !defined(__NVCC__)
#define COMM_DETAIL_FP16(X) X(__fp16, COMM_TYPE_HALF)
#else
#define COMM_DETAIL_FP16(X)
#endif

#if !defined(__NVCC__) &&                                                                          \
    (defined(__BFLT16_MAX__) || (defined(__clang__) && __clang_major__ >= 17 &&                    \
                                 (defined(__x86_64__) || defined(__aarch64__))))
#define COMM_DETAIL_BF16(X) X(__bf16, COMM_TYPE_BFLOAT16)
#else
#define COMM_DETAIL_BF16(X)
#endif

#define COMM_DETAIL_BUILT_IN_NARROW(X)                                                             \
    COMM_DETAIL_FLOAT16(X) COMM_DETAIL_FP16(X) COMM_DETAIL_BF16(X)

#endif
