/* HIP's kernel language for g++, so that kernels run on the stand-in in lockstep waves.
 *
 * A resident block is a thread, and a lane is a fiber. A lane stops before each atomic or uncached
 * store, wave operation, barrier and pause, and at the end of each turn of a loop; then the wave
 * goes on with only its lanes that are earliest in the source. So lanes meet again after a branch
 * or a loop, and one that waits for a later sibling hangs, as on AMD's cards. Plain accesses
 * between two stops are in no order among lanes. tests/standin/standin.h has the settings. */
#ifndef TESTS_EMULATOR_HIP_RUNTIME_H
#define TESTS_EMULATOR_HIP_RUNTIME_H

#include <emulator/calls.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#undef __shared__
#define __shared__ thread_local
#define __launch_bounds__(...)
/* NOLINTBEGIN(bugprone-macro-parentheses): these are a type and a new name. */
#define HIP_DYNAMIC_SHARED(type, name)                                                             \
    auto *const name = static_cast<type *>(::emulator::dynamic_shared());
/* NOLINTEND(bugprone-macro-parentheses) */

#define HIP_KERNEL_NAME(...) __VA_ARGS__
/* A template's arguments are not deduced, so name them. */
#define hipLaunchKernelGGL(...) ::emulator::launch_kernel(__VA_ARGS__)

namespace emulator {

template <class T>
struct identity {
    using type = T;
};

/* T, as a parameter from which T is not deduced. */
template <class T>
using given = typename identity<T>::type;

template <class Call>
class bound_body final : public body {
  public:
    explicit bound_body(const Call &bound) : call(bound) {
    }

    void run() const override {
        call();
    }

    const void *shared_variable() const override {
        __shared__ char variable;
        return &variable;
    }

  private:
    Call call;
};

template <class... Parameters>
void launch_kernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, size_t shared_bytes,
                   hipStream_t stream, given<Parameters>... arguments) {
    const auto call = [=] { kernel(arguments...); };
    launch(new bound_body<decltype(call)>(call), grid, block, shared_bytes, stream);
}

template <class T>
inline T read_lane_as(T value, uint32_t from) {
    static_assert(sizeof(T) <= sizeof(uint64_t));
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    bits = read_lane(bits, from);
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The lane at `index` of the caller's part of a wave, or the caller if the part has none such. */
inline uint32_t lane_in_part(int index, int width) {
    const int own = static_cast<int>(lane_in_wave());
    return static_cast<uint32_t>(index >= 0 && index < width ? own - own % width + index : own);
}

inline int index_in_part(int width) {
    return static_cast<int>(lane_in_wave()) % width;
}

/* There is nothing to load. */
inline hipError_t describe_kernel(hipFuncAttributes *attributes, const void *) {
    *attributes = {};
    return hipDeviceGetAttribute(&attributes->maxThreadsPerBlock,
                                 hipDeviceAttributeMaxThreadsPerBlock, 0);
}

} // namespace emulator

#define hipFuncGetAttributes ::emulator::describe_kernel

EMULATOR_INLINE void __syncthreads() {
    emulator::block_barrier(false);
}

EMULATOR_INLINE int __syncthreads_count(int condition) {
    return static_cast<int>(emulator::block_barrier(condition != 0));
}

EMULATOR_INLINE int __syncthreads_or(int condition) {
    return static_cast<int>(emulator::block_barrier(condition != 0) != 0);
}

EMULATOR_INLINE int __syncthreads_and(int condition) {
    return static_cast<int>(emulator::block_barrier(condition == 0) == 0);
}

EMULATOR_INLINE void __threadfence_block() {
    emulator::full_fence(false);
}

EMULATOR_INLINE void __threadfence() {
    emulator::full_fence(false);
}

EMULATOR_INLINE void __threadfence_system() {
    emulator::full_fence(true);
}

/* A loop that reads the clock is waiting, and has an end. */
EMULATOR_INLINE long long clock64() {
    emulator::pause();
    return static_cast<long long>(emulator::clock_ns());
}

EMULATOR_INLINE unsigned __lane_id() {
    return emulator::lane_in_wave();
}

EMULATOR_INLINE unsigned long long __ballot(int condition) {
    return emulator::vote(condition != 0);
}

EMULATOR_INLINE int __any(int condition) {
    return static_cast<int>(emulator::vote(condition != 0) != 0);
}

EMULATOR_INLINE int __all(int condition) {
    return static_cast<int>(emulator::vote(condition == 0) == 0);
}

template <class T>
inline T __shfl(T value, int from, int width = warpSize) {
    return emulator::read_lane_as(value, emulator::lane_in_part(from & (width - 1), width));
}

template <class T>
inline T __shfl_down(T value, unsigned delta, int width = warpSize) {
    const int from = emulator::index_in_part(width) + static_cast<int>(delta);
    return emulator::read_lane_as(value, emulator::lane_in_part(from, width));
}

template <class T>
inline T __shfl_up(T value, unsigned delta, int width = warpSize) {
    const int from = emulator::index_in_part(width) - static_cast<int>(delta);
    return emulator::read_lane_as(value, emulator::lane_in_part(from, width));
}

template <class T>
inline T __shfl_xor(T value, int mask, int width = warpSize) {
    const int from = emulator::index_in_part(width) ^ mask;
    return emulator::read_lane_as(value, emulator::lane_in_part(from, width));
}

EMULATOR_INLINE unsigned __popc(unsigned bits) {
    return static_cast<unsigned>(__builtin_popcount(bits));
}

EMULATOR_INLINE unsigned __popcll(unsigned long long bits) {
    return static_cast<unsigned>(__builtin_popcountll(bits));
}

EMULATOR_INLINE unsigned __ffsll(unsigned long long bits) {
    return static_cast<unsigned>(__builtin_ffsll(static_cast<long long>(bits)));
}

template <class T>
inline T min(T a, T b) {
    return b < a ? b : a;
}

template <class T>
inline T max(T a, T b) {
    return a < b ? b : a;
}

#define EMULATOR_ATOMIC(name, result)                                                              \
    template <class T>                                                                             \
    inline T name(T *word, emulator::given<T> value) {                                             \
        return emulator::modify(word, [value]([[maybe_unused]] T old) { return result; });         \
    }                                                                                              \
    template <class T>                                                                             \
    inline T name##_system(T *word, emulator::given<T> value) {                                    \
        return name(word, value);                                                                  \
    }

EMULATOR_ATOMIC(atomicAdd, (old + value))
EMULATOR_ATOMIC(atomicSub, (old - value))
EMULATOR_ATOMIC(atomicExch, value)
EMULATOR_ATOMIC(atomicMin, min(old, value))
EMULATOR_ATOMIC(atomicMax, max(old, value))
EMULATOR_ATOMIC(atomicAnd, (old & value))
EMULATOR_ATOMIC(atomicOr, (old | value))
EMULATOR_ATOMIC(atomicXor, (old ^ value))

#undef EMULATOR_ATOMIC

template <class T>
inline T atomicCAS(T *word, emulator::given<T> expected, emulator::given<T> desired) {
    return emulator::compare_exchange(word, expected, desired);
}

template <class T>
inline T atomicCAS_system(T *word, emulator::given<T> expected, emulator::given<T> desired) {
    return atomicCAS(word, expected, desired);
}

#endif
