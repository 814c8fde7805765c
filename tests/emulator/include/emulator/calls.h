/* What emulated kernels call in libemulator. */
#ifndef TESTS_EMULATOR_CALLS_H
#define TESTS_EMULATOR_CALLS_H

#include <emulator/prelude.h>

#include <hip/hip_runtime_api.h>

#include <stddef.h>
#include <stdint.h>

/* Folded into its caller, so that a lane's place is one in the program and costs no extra step. */
#define EMULATOR_INLINE inline __attribute__((always_inline))

extern EMULATOR_PER_THREAD dim3 threadIdx;
extern EMULATOR_PER_THREAD dim3 blockIdx;
extern EMULATOR_PER_THREAD dim3 blockDim;
extern EMULATOR_PER_THREAD dim3 gridDim;
extern EMULATOR_PER_THREAD int warpSize;

namespace emulator {

/* A kernel with its arguments. */
struct body {
    virtual ~body() = default;
    virtual void run() const = 0;
    /* Some variable in the calling thread's copy of its module's shared memory. */
    virtual const void *shared_variable() const = 0;
};

/* Takes the body over. */
void launch(body *kernel, dim3 grid_size, dim3 block_size, size_t shared_bytes, hipStream_t stream);

int device();
uint32_t thread_in_block();
uint32_t lane_in_wave();
void *dynamic_shared();

/* In each of these a lane first lets those earlier in the program catch up. */
void step();
uint64_t vote(bool condition);
/* A lane that is not active gives the caller's own value. */
uint64_t read_lane(uint64_t value, uint32_t from);
void pause();

/* These also wait for the lanes that they name, which must come by the same calls. */
uint64_t ballot(uint64_t among, bool condition);
uint64_t shuffle(uint64_t among, uint64_t value, uint32_t from);
void wave_barrier(uint64_t among);
/* Counts the threads for which the condition holds. */
uint32_t block_barrier(bool condition);

uint64_t clock_ns();

bool is_private(const void *address);
bool is_shared(const void *address);
/* Aborts unless the word is aligned, and in memory that this GPU reaches. */
void check_word(const volatile void *address, size_t bytes);
void load_stale(const void *address, uint64_t *low, uint64_t *high);

void release(bool system_wide);
void acquire(bool system_wide);
void full_fence(bool system_wide);
/* Tell ThreadSanitizer of relaxed accesses, through which fences take effect. */
void will_store(const volatile void *address);
void has_loaded(const volatile void *address);

template <class W>
EMULATOR_INLINE void before_store(W *word) {
    step();
    check_word(word, sizeof *word);
#ifdef __SANITIZE_THREAD__
    will_store(word);
#endif
}

template <class W>
EMULATOR_INLINE W after_load([[maybe_unused]] const volatile W *word, W value) {
#ifdef __SANITIZE_THREAD__
    has_loaded(word);
#endif
    return value;
}

template <class W>
EMULATOR_INLINE W load(const W *word) {
    check_word(word, sizeof *word);
    return after_load(word, __atomic_load_n(word, __ATOMIC_RELAXED));
}

template <class W>
EMULATOR_INLINE void store(W *word, W value) {
    before_store(word);
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
}

template <class W>
EMULATOR_INLINE W fetch_add(W *word, W value) {
    before_store(word);
    return after_load(word, __atomic_fetch_add(word, value, __ATOMIC_RELAXED));
}

template <class W>
EMULATOR_INLINE W exchange(W *word, W value) {
    before_store(word);
    return after_load(word, __atomic_exchange_n(word, value, __ATOMIC_RELAXED));
}

template <class W>
EMULATOR_INLINE W compare_exchange(W *word, W expected, W desired) {
    before_store(word);
    __atomic_compare_exchange_n(word, &expected, desired, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
    return after_load(word, expected);
}

/* Replaces the word with change(word), in one step. */
template <class W, class Change>
inline W modify(W *word, Change change) {
    before_store(word);
    W old;
    W wanted;
    __atomic_load(word, &old, __ATOMIC_RELAXED);
    do {
        wanted = static_cast<W>(change(old));
    } while (
        !__atomic_compare_exchange(word, &old, &wanted, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return after_load(word, old);
}

} // namespace emulator

#endif
