/* The machine, for AMD's cards. Not for direct use; machine.h describes it. */
#ifndef COMMUNICATION_DETAIL_DEVICE_MACHINE_HIP_H
#define COMMUNICATION_DETAIL_DEVICE_MACHINE_HIP_H

#include <hip/hip_runtime.h>

#define COMM_DEVICE_INLINE __device__ inline __attribute__((always_inline))
#define COMM_DEVICE_CALL __device__ inline __attribute__((noinline))
#define COMM_DEVICE_UNROLL _Pragma("unroll")
#define COMM_DEVICE_ROLLED _Pragma("unroll 1")

namespace communication {
namespace machine {

COMM_DEVICE_INLINE uint32_t thread_in_block() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

COMM_DEVICE_INLINE uint32_t wave_width() {
    return static_cast<uint32_t>(warpSize);
}

COMM_DEVICE_INLINE uint32_t lane() {
    return __lane_id();
}

/* A wave has one program counter, so the lanes that make a call are the active ones. */
COMM_DEVICE_INLINE lanes active() {
    return __ballot(1);
}

COMM_DEVICE_INLINE lanes ballot(lanes among, bool condition) {
    return __ballot(condition) & among;
}

COMM_DEVICE_INLINE uint64_t shuffle(lanes, uint64_t value, uint32_t from) {
    return __shfl(static_cast<unsigned long long>(value), static_cast<int>(from));
}

COMM_DEVICE_INLINE void wave_barrier(lanes) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

constexpr bool in_lockstep = true;

COMM_DEVICE_INLINE bool any_waiting(lanes among, bool waiting) {
    return ballot(among, waiting) != 0;
}

COMM_DEVICE_INLINE void block_barrier() {
    __syncthreads();
}

COMM_DEVICE_INLINE pair *block_cell() {
    __shared__ pair cell;
    return &cell;
}

COMM_DEVICE_INLINE bool is_private(const void *p) {
#ifdef __HIP_DEVICE_COMPILE__
    return __builtin_amdgcn_is_private(p);
#else
    return p == nullptr;
#endif
}

COMM_DEVICE_INLINE bool is_shared(const void *p) {
#ifdef __HIP_DEVICE_COMPILE__
    return __builtin_amdgcn_is_shared(p);
#else
    return p == nullptr;
#endif
}

#define COMM_DETAIL_SCOPE                                                                          \
    (S == scope::system ? __HIP_MEMORY_SCOPE_SYSTEM                                                \
     : S == scope::gpu  ? __HIP_MEMORY_SCOPE_AGENT                                                 \
                        : __HIP_MEMORY_SCOPE_WORKGROUP)

template <scope S, class W>
COMM_DEVICE_INLINE W load(const W *word) {
    return __hip_atomic_load(word, __ATOMIC_RELAXED, COMM_DETAIL_SCOPE);
}

template <scope S, class W>
COMM_DEVICE_INLINE void store(W *word, W value) {
    __hip_atomic_store(word, value, __ATOMIC_RELAXED, COMM_DETAIL_SCOPE);
}

template <scope S, class W>
COMM_DEVICE_INLINE W fetch_add(W *word, W value) {
    return __hip_atomic_fetch_add(word, value, __ATOMIC_RELAXED, COMM_DETAIL_SCOPE);
}

template <scope S, class W>
COMM_DEVICE_INLINE W exchange(W *word, W value) {
    return __hip_atomic_exchange(word, value, __ATOMIC_RELAXED, COMM_DETAIL_SCOPE);
}

template <scope S, class W>
COMM_DEVICE_INLINE W compare_exchange(W *word, W expected, W desired) {
    __hip_atomic_compare_exchange_strong(word, &expected, desired, __ATOMIC_RELAXED,
                                         __ATOMIC_RELAXED, COMM_DETAIL_SCOPE);
    return expected;
}

#undef COMM_DETAIL_SCOPE

COMM_DEVICE_INLINE uint64_t fetch_max(uint64_t *word, uint64_t value) {
    return __hip_atomic_fetch_max(word, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

/* No atomic is this wide. A volatile access is one instruction, and misses the caches. */
typedef uint64_t vector __attribute__((ext_vector_type(2), may_alias));

template <scope S>
COMM_DEVICE_INLINE pair load_pair(const void *p) {
    const vector value = *static_cast<const volatile vector *>(p);
    return {value.x, value.y};
}

COMM_DEVICE_INLINE pair load_stale(const void *p) {
    const vector value = *static_cast<const vector *>(p);
    return {value.x, value.y};
}

template <caching C, class W>
COMM_DEVICE_INLINE W load_data(const W *word) {
    return C == caching::allowed ? load_plainly(word) : load<scope::system>(word);
}

template <caching C>
COMM_DEVICE_INLINE pair load_data(const pair *word) {
    return C == caching::allowed ? load_stale(word) : load_pair<scope::system>(word);
}

template <caching C, class W>
COMM_DEVICE_INLINE void store_data(W *word, W value) {
    if (C == caching::allowed) {
        store_plainly(word, value);
    } else {
        store<scope::system>(word, value);
    }
}

template <caching C>
COMM_DEVICE_INLINE void store_data(pair *word, pair value) {
    if (C == caching::allowed) {
        *reinterpret_cast<vector *>(word) = vector{value.low, value.high};
    } else {
        *reinterpret_cast<volatile vector *>(word) = vector{value.low, value.high};
    }
}

#define COMM_DETAIL_SCOPED_FENCE(order)                                                            \
    (S == scope::system ? __builtin_amdgcn_fence(order, "")                                        \
     : S == scope::gpu  ? __builtin_amdgcn_fence(order, "agent")                                   \
                        : __builtin_amdgcn_fence(order, "workgroup"))

template <scope S>
COMM_DEVICE_INLINE void release() {
    COMM_DETAIL_SCOPED_FENCE(__ATOMIC_RELEASE);
}

template <scope S>
COMM_DEVICE_INLINE void acquire() {
    COMM_DETAIL_SCOPED_FENCE(__ATOMIC_ACQUIRE);
}

template <scope S>
COMM_DEVICE_INLINE void fence() {
    COMM_DETAIL_SCOPED_FENCE(__ATOMIC_SEQ_CST);
}

#undef COMM_DETAIL_SCOPED_FENCE

/* The instruction takes a constant, in units of 64 cycles. */
COMM_DEVICE_INLINE void pause(uint32_t ns) {
    for (uint32_t slept = 0; slept < ns; slept += 160) {
        __builtin_amdgcn_s_sleep(4);
    }
}

COMM_DEVICE_INLINE void trap() {
    __builtin_trap();
}

/* The steady clock ticks at 25 MHz up to the MI200 series, and at 100 MHz on later cards. */
COMM_DEVICE_INLINE uint64_t clock_ns() {
#if !defined(__HIP_DEVICE_COMPILE__)
    return 0;
#elif defined(__gfx900__) || defined(__gfx906__) || defined(__gfx908__) || defined(__gfx90a__)
    return __builtin_amdgcn_s_memrealtime() * 40;
#elif defined(__GFX11__) || defined(__GFX12__)
    return __builtin_amdgcn_s_sendmsg_rtnl(0x83) * 10;
#else
    return __builtin_amdgcn_s_memrealtime() * 10;
#endif
}

static __constant__ communication_constants own_constants;

static COMM_DEVICE_INLINE const communication_constants &constants() {
    return own_constants;
}

static inline int set_constants(const communication_constants *values, void *stream,
                                void **function) {
    const hipStream_t queue = static_cast<hipStream_t>(stream);
    *function = nullptr;
    const hipError_t error = hipMemcpyToSymbolAsync(
        HIP_SYMBOL(own_constants), values, sizeof *values, 0, hipMemcpyHostToDevice, queue);
    if (error != hipSuccess) {
        (void)hipGetLastError();
    }
    return error == hipSuccess ? hipStreamSynchronize(queue) : error;
}

} // namespace machine
} // namespace communication

#endif
