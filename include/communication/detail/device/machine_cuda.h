/* The machine, for NVIDIA's cards from Volta on. Not for direct use; machine.h describes it. */
#ifndef COMMUNICATION_DETAIL_DEVICE_MACHINE_CUDA_H
#define COMMUNICATION_DETAIL_DEVICE_MACHINE_CUDA_H

#include <cuda_runtime.h>

#define COMM_DEVICE_INLINE __device__ __forceinline__
#define COMM_DEVICE_CALL __device__ __noinline__ inline
#define COMM_DEVICE_UNROLL _Pragma("unroll")
#define COMM_DEVICE_ROLLED _Pragma("unroll 1")

namespace communication {
namespace machine {

COMM_DEVICE_INLINE uint32_t thread_in_block() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

COMM_DEVICE_INLINE uint32_t wave_width() {
    return 32;
}

COMM_DEVICE_INLINE uint32_t lane() {
    uint32_t number;
    asm("mov.u32 %0, %%laneid;" : "=r"(number));
    return number;
}

COMM_DEVICE_INLINE lanes active() {
    return __activemask();
}

COMM_DEVICE_INLINE lanes ballot(lanes among, bool condition) {
    return __ballot_sync(static_cast<uint32_t>(among), condition);
}

COMM_DEVICE_INLINE uint64_t shuffle(lanes among, uint64_t value, uint32_t from) {
    return __shfl_sync(static_cast<uint32_t>(among), value, static_cast<int>(from));
}

COMM_DEVICE_INLINE void wave_barrier(lanes among) {
    __syncwarp(static_cast<uint32_t>(among));
}

/* Lanes run apart here. Those that met by chance must never wait for each other: an H100 then
 * hangs, now and then, in a vote or a shuffle among them. */
constexpr bool in_lockstep = false;

COMM_DEVICE_INLINE bool any_waiting(lanes, bool waiting) {
    return waiting;
}

COMM_DEVICE_INLINE void block_barrier() {
    __syncthreads();
}

COMM_DEVICE_INLINE pair *block_cell() {
    __shared__ pair cell;
    return &cell;
}

/* nvcc 13.0 crashes if these builtins are given a pointer to a structure that starts with bytes.
 * The choice hides its type, and still lets the compiler answer for a variable. */
COMM_DEVICE_INLINE bool is_private(const void *p) {
    uint32_t zero;
    asm("mov.u32 %0, 0;" : "=r"(zero));
    return __isLocal(zero != 0 ? nullptr : p) != 0;
}

COMM_DEVICE_INLINE bool is_shared(const void *p) {
    uint32_t is;
    asm("{ .reg .pred q; isspacep.shared q, %1; selp.u32 %0, 1, 0, q; }" : "=r"(is) : "l"(p));
    return is != 0;
}

/* A volatile access is a relaxed one of system scope, which costs no more than a narrower one. */
template <scope S, class W>
COMM_DEVICE_INLINE W load(const W *word) {
    return *static_cast<const volatile W *>(word);
}

template <scope S, class W>
COMM_DEVICE_INLINE void store(W *word, W value) {
    *static_cast<volatile W *>(word) = value;
}

template <scope S>
COMM_DEVICE_INLINE pair load_pair(const void *p) {
    pair value;
    asm volatile("ld.volatile.v2.u64 {%0, %1}, [%2];"
                 : "=l"(value.low), "=l"(value.high)
                 : "l"(p)
                 : "memory");
    return value;
}

COMM_DEVICE_INLINE pair load_stale(const void *p) {
    pair value;
    asm("ld.global.nc.v2.u64 {%0, %1}, [%2];" : "=l"(value.low), "=l"(value.high) : "l"(p));
    return value;
}

/* Cached accesses are assembly, since the data may have any type, and nvcc splits a memcpy of it
 * into bytes. Smaller words than these always bypass the caches. */
template <caching C, class W>
COMM_DEVICE_INLINE W load_data(const W *word) {
    uint64_t wide = 0;
    uint32_t narrow = 0;
    if (C == caching::bypassed || sizeof(W) < 4) {
        return load<scope::system>(word);
    }
    if (sizeof(W) == 8) {
        asm volatile("ld.u64 %0, [%1];" : "=l"(wide) : "l"(word) : "memory");
    } else {
        asm volatile("ld.u32 %0, [%1];" : "=r"(narrow) : "l"(word) : "memory");
    }
    return static_cast<W>(wide | narrow);
}

template <caching C>
COMM_DEVICE_INLINE pair load_data(const pair *word) {
    if (C == caching::bypassed) {
        return load_pair<scope::system>(word);
    }
    pair value;
    asm volatile("ld.v2.u64 {%0, %1}, [%2];"
                 : "=l"(value.low), "=l"(value.high)
                 : "l"(word)
                 : "memory");
    return value;
}

template <caching C, class W>
COMM_DEVICE_INLINE void store_data(W *word, W value) {
    if (C == caching::bypassed || sizeof(W) < 4) {
        store<scope::system>(word, value);
    } else if (sizeof(W) == 8) {
        asm volatile("st.u64 [%0], %1;" : : "l"(word), "l"(uint64_t{value}) : "memory");
    } else {
        asm volatile("st.u32 [%0], %1;"
                     :
                     : "l"(word), "r"(static_cast<uint32_t>(value))
                     : "memory");
    }
}

template <caching C>
COMM_DEVICE_INLINE void store_data(pair *word, pair value) {
    if (C == caching::allowed) {
        asm volatile("st.v2.u64 [%0], {%1, %2};"
                     :
                     : "l"(word), "l"(value.low), "l"(value.high)
                     : "memory");
    } else {
        asm volatile("st.volatile.v2.u64 [%0], {%1, %2};"
                     :
                     : "l"(word), "l"(value.low), "l"(value.high)
                     : "memory");
    }
}

/* CUDA's atomics take unsigned long long, which uint64_t is not. */
COMM_DEVICE_INLINE unsigned long long *native(uint64_t *word) {
    return reinterpret_cast<unsigned long long *>(word);
}

COMM_DEVICE_INLINE unsigned *native(uint32_t *word) {
    return word;
}

#define COMM_DETAIL_SCOPED(name, ...)                                                              \
    (S == scope::system ? name##_system(__VA_ARGS__)                                               \
     : S == scope::gpu  ? name(__VA_ARGS__)                                                        \
                        : name##_block(__VA_ARGS__))

template <scope S, class W>
COMM_DEVICE_INLINE W fetch_add(W *word, W value) {
    return COMM_DETAIL_SCOPED(atomicAdd, native(word), value);
}

template <scope S, class W>
COMM_DEVICE_INLINE W exchange(W *word, W value) {
    return COMM_DETAIL_SCOPED(atomicExch, native(word), value);
}

template <scope S, class W>
COMM_DEVICE_INLINE W compare_exchange(W *word, W expected, W desired) {
    return COMM_DETAIL_SCOPED(atomicCAS, native(word), expected, desired);
}

#undef COMM_DETAIL_SCOPED

COMM_DEVICE_INLINE uint64_t fetch_max(uint64_t *word, uint64_t value) {
    return atomicMax(native(word), value);
}

template <scope S>
COMM_DEVICE_INLINE void release() {
    if (S == scope::system) {
        asm volatile("fence.acq_rel.sys;" : : : "memory");
    } else if (S == scope::gpu) {
        asm volatile("fence.acq_rel.gpu;" : : : "memory");
    } else {
        asm volatile("fence.acq_rel.cta;" : : : "memory");
    }
}

template <scope S>
COMM_DEVICE_INLINE void acquire() {
    release<S>();
}

template <scope S>
COMM_DEVICE_INLINE void fence() {
    if (S == scope::system) {
        __threadfence_system();
    } else if (S == scope::gpu) {
        __threadfence();
    } else {
        __threadfence_block();
    }
}

COMM_DEVICE_INLINE void pause(uint32_t ns) {
    if (ns != 0) {
        __nanosleep(ns);
    }
}

COMM_DEVICE_INLINE void trap() {
    __trap();
}

COMM_DEVICE_INLINE uint64_t clock_ns() {
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

static __constant__ communication_constants own_constants;

/* Leads the host to this file's module. */
static __global__ void anchor() {
}

static COMM_DEVICE_INLINE const communication_constants &constants() {
    return own_constants;
}

static inline int set_constants(const communication_constants *values, void *stream,
                                void **function) {
    const cudaStream_t queue = static_cast<cudaStream_t>(stream);
    cudaFunction_t found = nullptr;
    cudaError_t error = cudaGetFuncBySymbol(&found, reinterpret_cast<const void *>(anchor));
    *function = found;
    if (error == cudaSuccess) {
        error = cudaMemcpyToSymbolAsync(own_constants, values, sizeof *values, 0,
                                        cudaMemcpyHostToDevice, queue);
    }
    if (error != cudaSuccess) {
        (void)cudaGetLastError();
    }
    return error == cudaSuccess ? cudaStreamSynchronize(queue) : error;
}

} // namespace machine
} // namespace communication

#endif
