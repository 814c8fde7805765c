/* Tests of the calls that kernels make. Each suite is collective, and runs in a job of any shape,
 * on a card or on the emulator. */
#ifndef TESTS_DEVICE_SUITE_H
#define TESTS_DEVICE_SUITE_H

#include <hip/hip_runtime.h>

#include <communication/device.h>

#include "../support/capture.h"
#include "../support/job.h"
#include "../support/pattern.h"
#include "../support/system.h"

#include <algorithm>
#include <cstring>
#include <vector>

void suite_addresses();
void suite_copies();
void suite_words();
void suite_shapes();
void suite_atomics();
void suite_ordering();
void suite_signals();
void suite_fences();
void suite_queue();
void suite_full_card();
void suite_first_launch();
void suite_loading();
void suite_errors();
void suite_mishaps();

/* These start and end the library themselves. */
void job_states();
void job_timeouts();
void job_loss();
void job_starved_atomic();
void job_starved_gather();
void job_starved_peer();

/* ---- The card ---- */

#ifdef COMM_DETAIL_MACHINE_HEADER
constexpr bool EMULATED = true;
#else
constexpr bool EMULATED = false;
#endif

constexpr unsigned scaled(unsigned emulated, unsigned real) {
    return EMULATED ? emulated : real;
}

/* A kernel's first wrong value. */
struct verdict {
    int line;
    uint64_t item;
    int64_t actual;
    int64_t expected;
};

struct card_state {
    hipStream_t stream;
    verdict *outcome;
    unsigned wave_width;
    unsigned processors;
    size_t memory_bytes;
};
extern card_state card;

/* For the current device. They do not call the library. */
void card_open();
void card_close();

#define REQUIRE_HIP(call) card_require((call), #call, __FILE__, __LINE__)
void card_require(hipError_t error, const char *call, const char *file, int line);

/* Between any two kinds of memory, complete on return. */
void card_move(void *dst, const void *src, size_t bytes);

/* Every kernel takes `verdict *outcome` first. FINISH waits for it, and calls no fence. */
#define START(kernel, grid, block, ...)                                                            \
    do {                                                                                           \
        (void)hipGetLastError();                                                                   \
        hipLaunchKernelGGL(kernel, dim3(grid), dim3(block), 0, card.stream, card.outcome,          \
                           __VA_ARGS__);                                                           \
        REQUIRE_HIP(hipGetLastError());                                                            \
    } while (0)
#define FINISH() card_finish(__FILE__, __LINE__)
#define RUN(...)                                                                                   \
    do {                                                                                           \
        START(__VA_ARGS__);                                                                        \
        FINISH();                                                                                  \
    } while (0)
void card_finish(const char *file, int line);

/* How many blocks run at once. */
template <class Kernel>
unsigned resident_blocks(Kernel kernel, unsigned threads) {
    int each = 0;
    REQUIRE_HIP(
        hipOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, static_cast<int>(threads), 0));
    REQUIRE(each > 0, "a block of %u threads does not fit", threads);
    return static_cast<unsigned>(each) * card.processors;
}

/* Zeroed memory that the host and running kernels share. Its end waits for the GPU. */
template <class T>
class pinned {
  public:
    explicit pinned(size_t count) {
        const size_t bytes = std::max<size_t>(count, 1) * sizeof(T);
        void *memory = nullptr;
        REQUIRE_HIP(hipHostMalloc(&memory, bytes, hipHostMallocMapped | hipHostMallocCoherent));
        items = static_cast<T *>(memset(memory, 0, bytes));
    }
    explicit pinned(const std::vector<T> &values) : pinned(values.size()) {
        std::copy(values.begin(), values.end(), items);
    }
    pinned(const pinned &) = delete;
    pinned &operator=(const pinned &) = delete;
    ~pinned() {
        REQUIRE_HIP(hipHostFree(items));
    }
    T *get() const {
        return items;
    }
    T &operator[](size_t index) const {
        return items[index];
    }

  private:
    T *items;
};

/* ---- Flags ---- */

constexpr comm_flags_t BY_THREAD = 0;
constexpr comm_flags_t CREWS[] = {BY_THREAD, COMM_BY_WAVE, COMM_BY_BLOCK};
constexpr comm_flags_t DEFERRED = COMM_NONBLOCKING | COMM_UNORDERED;

/* Cycles through every valid combination of a copy's flags. */
comm_flags_t copy_flags(size_t turn);
constexpr unsigned COPY_FLAG_COUNT = 12;

/* Whether to run this case of many: on the emulator one in `period`, evenly and differently for
 * each shape of job. All locales agree. */
bool is_sampled(size_t number, unsigned period);

/* ---- In kernels ---- */

#define KERNEL_EXPECT(actual, expected, item)                                                      \
    kernel_expect(outcome, static_cast<int64_t>(actual), static_cast<int64_t>(expected), (item),   \
                  __LINE__)
#define KERNEL_OK(call) KERNEL_EXPECT(call, COMM_OK, thread_in_grid())

__device__ inline void kernel_expect(volatile verdict *outcome, int64_t actual, int64_t expected,
                                     uint64_t item, int line) {
    if (actual != expected && outcome->line == 0) {
        outcome->line = line;
        outcome->item = item;
        outcome->actual = actual;
        outcome->expected = expected;
    }
}

/* Blocks may have any shape, and grids have one dimension. */
__device__ inline unsigned thread_in_block() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

__device__ inline unsigned block_threads() {
    return blockDim.x * blockDim.y * blockDim.z;
}

__device__ inline unsigned thread_in_grid() {
    return blockIdx.x * block_threads() + thread_in_block();
}

/* Where the caller's thread, wave or block stands among its like. */
struct seat {
    unsigned in_block;
    unsigned per_block;
    unsigned in_grid;
    unsigned per_grid;
    /* True for one thread of each, which is not the first if there is a choice. */
    bool is_last;
};

__device__ inline seat seat_of(comm_flags_t crew) {
    const unsigned thread = thread_in_block();
    const unsigned threads = block_threads();
    const unsigned width = crew == COMM_BY_BLOCK  ? threads
                           : crew == COMM_BY_WAVE ? static_cast<unsigned>(warpSize)
                                                  : 1;
    const unsigned per_block = (threads + width - 1) / width;
    return {thread / width, per_block, blockIdx.x * per_block + thread / width,
            gridDim.x * per_block, (thread + 1) % width == 0 || thread + 1 == threads};
}

/* Only COMM_NONBLOCKING by itself may give a handle. */
__device__ inline bool is_accepted(comm_status_t status, comm_flags_t flags) {
    return (flags & DEFERRED) == COMM_NONBLOCKING ? status >= 0 : status == COMM_OK;
}

/* Completes the call that had these flags and gave this status. */
__device__ __noinline__ inline comm_status_t complete(comm_status_t status, comm_flags_t flags) {
    return status == COMM_OK && (flags & COMM_UNORDERED) ? comm_fence() : comm_wait(status);
}

/* A blocking uncached read of any address, in one copy of the library's code. */
__device__ __noinline__ inline uint64_t peek(verdict *outcome, const void *address, size_t bytes) {
    uint64_t value = 0;
    KERNEL_OK(comm_copy_bytes(&value, address, bytes, COMM_UNCACHED));
    return value;
}

/* With system_await and host_tells, these pass a turn through pinned memory without the library. */
__device__ inline void kernel_tells(uint64_t *word, uint64_t value) {
    __threadfence_system();
    *static_cast<volatile uint64_t *>(word) = value;
    __threadfence_system();
}

__device__ inline void kernel_awaits(const volatile uint64_t *word, uint64_t value) {
    while (*word < value) {
        communication::machine::pause(1000);
    }
    __threadfence_system();
}

inline void host_tells(uint64_t *word, uint64_t value) {
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
}

#endif
