/* What may run beside a kernel, and in which order. */
#include "selftest.h"

#include <dlfcn.h>
#include <unistd.h>

namespace {

/* Long enough for work that is not held back to finish, most of the time. */
constexpr useconds_t chance_us = 20000;

enum word {
    arrived,
    released,
    marked,
    word_count
};

__global__ void occupy(uint64_t *words) {
    if (threadIdx.x == 0) {
        atomicAdd_system(&words[arrived], 1);
        while (machine::load<scope::system>(&words[released]) == 0) {
            machine::pause(100);
        }
    }
}

__global__ void count(uint64_t *word) {
    atomicAdd(word, 1);
}

uint64_t peek(const uint64_t *word) {
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

uint32_t resident_blocks() {
    hipDeviceProp_t properties;
    int each = 0;
    CALL(hipGetDeviceProperties(&properties, 0));
    CALL(hipOccupancyMaxActiveBlocksPerMultiprocessor(&each, occupy, 64, 0));
    return static_cast<uint32_t>(each * properties.multiProcessorCount);
}

class stream {
  public:
    /* The stand-in takes a stream with a priority for the library's. */
    explicit stream(int priority = 0) {
        CALL(hipStreamCreateWithPriority(&handle, hipStreamNonBlocking, priority));
    }

    stream(const stream &) = delete;
    stream &operator=(const stream &) = delete;

    ~stream() {
        CALL(hipStreamDestroy(handle));
    }

    operator hipStream_t() const {
        return handle;
    }

    bool stands_still() const {
        usleep(chance_us);
        return hipStreamQuery(handle) == hipErrorNotReady && hipGetLastError() == hipErrorNotReady;
    }

  private:
    hipStream_t handle = nullptr;
};

void start_occupying(uint64_t *words, uint32_t blocks, hipStream_t where) {
    hipLaunchKernelGGL(occupy, blocks, 64, 0, where, words);
    while (peek(&words[arrived]) < min(blocks, resident_blocks())) {
        usleep(100);
    }
}

void stop_occupying(uint64_t *words) {
    __atomic_store_n(&words[released], 1, __ATOMIC_RELEASE);
    CALL(hipDeviceSynchronize());
}

void a_full_card_runs_only_transfers() {
    const pinned words(word_count);
    const pinned host(2);
    const stream busy;
    const stream others[4];
    uint64_t *gpu = nullptr;
    CALL(hipMalloc(&gpu, 4 * sizeof *gpu));
    start_occupying(words, resident_blocks() + 3, busy);

    hipLaunchKernelGGL(count, 1, 1, 0, others[0], words + marked);
    CALL(hipMemsetAsync(gpu + 1, 0, 8, others[1]));
    CALL(hipMemcpyAsync(gpu + 2, gpu + 3, 8, hipMemcpyDefault, others[2]));
    host[0] = 42;
    CALL(hipMemcpyAsync(gpu, host, 8, hipMemcpyDefault, others[3]));
    CALL(hipMemcpyAsync(host + 1, gpu, 8, hipMemcpyDefault, others[3]));
    CALL(hipStreamSynchronize(others[3]));
    EXPECT(host[1] == 42);
    EXPECT(others[0].stands_still() && others[1].stands_still() && others[2].stands_still());
    EXPECT(peek(words + arrived) == resident_blocks() && peek(words + marked) == 0);

    CALL(hipSetDevice(1));
    run(count, 1, 1, host);
    EXPECT(host[0] == 43);
    CALL(hipSetDevice(0));

    stop_occupying(words);
    EXPECT(words[arrived] == resident_blocks() + 3 && words[marked] == 1);
    CALL(hipFree(gpu));
}

void a_card_with_room_runs_other_streams() {
    const pinned words(word_count);
    const stream busy;
    const stream other;
    const stream library(-1);
    uint64_t *gpu = nullptr;
    CALL(hipMalloc(&gpu, sizeof *gpu));
    start_occupying(words, resident_blocks() - 1, busy);
    hipLaunchKernelGGL(count, 5, 2, 0, other, words + marked);
    CALL(hipStreamSynchronize(other));
    EXPECT(words[marked] == 10);

    CALL(hipMemcpyAsync(gpu, words + marked, 8, hipMemcpyDefault, library));
    if (getenv("STANDIN_LAZY_LOADING") != nullptr) {
        EXPECT(library.stands_still());
    } else {
        CALL(hipStreamSynchronize(library));
    }
    stop_occupying(words);
    CALL(hipFree(gpu));
}

__global__ void release_later(uint64_t *words) {
    for (const long long start = clock64(); clock64() - start < chance_us * 1000LL;) {
    }
    words[marked] = 1;
}

void freeing_waits_for_kernels() {
    const pinned words(word_count);
    const stream busy;
    void *gpu = nullptr;
    CALL(hipMalloc(&gpu, 8));
    hipLaunchKernelGGL(release_later, 1, 1, 0, busy, words);
    CALL(hipFree(gpu));
    EXPECT(words[marked] == 1);
}

void launches_return_at_once_and_keep_their_order() {
    const pinned words(word_count);
    const stream other;
    hipEvent_t start = nullptr;
    hipEvent_t end = nullptr;
    CALL(hipEventCreate(&start));
    CALL(hipEventCreate(&end));
    CALL(hipEventRecord(start, nullptr));
    start_occupying(words, 1, nullptr);
    hipLaunchKernelGGL(count, 1, 1, 0, nullptr, words + marked);
    CALL(hipEventRecord(end, nullptr));
    CALL(hipStreamWaitEvent(other, end, 0));
    hipLaunchKernelGGL(count, 1, 1, 0, other, words + marked);
    EXPECT(other.stands_still() && peek(words + marked) == 0);
    stop_occupying(words);
    float ms = 0;
    CALL(hipEventElapsedTime(&ms, start, end));
    EXPECT(words[marked] == 2 && ms * 1000 >= chance_us);
    CALL(hipEventDestroy(start));
    CALL(hipEventDestroy(end));

    hipLaunchKernelGGL(count, 1, 1025, 0, nullptr, words);
    EXPECT(hipGetLastError() == hipErrorInvalidConfiguration);
}

__global__ void read_state(uint64_t *word) {
    *word = COMM_DETAIL_EITHER(machine::constants().state, 0);
}

void each_device_and_file_has_its_state() {
    const pinned words(2);
    for (int device = 0; device < 2; device++) {
        communication_constants values = {};
        values.state = reinterpret_cast<uint64_t>(words + device);
        void *function = &values;
        CALL(hipSetDevice(device));
        EXPECT(machine::set_constants(&values, nullptr, &function) == 0 && function == nullptr);
    }
    for (int device = 1; device >= 0; device--) {
        CALL(hipSetDevice(device));
        run(read_state, 1, 1, words + device);
        EXPECT(words[device] == reinterpret_cast<uint64_t>(words + device));
    }
    EXPECT(COMM_DETAIL_EITHER(false, true));

    void *const library = dlopen(getenv("LATE_LIBRARY"), RTLD_NOW);
    EXPECT(library != nullptr);
    reinterpret_cast<void (*)(uint64_t *)>(dlsym(library, "run_late_kernel"))(words);
    EXPECT(words[0] == 1);
}

} // namespace

std::vector<test> card_tests() {
    return {NAMED(a_full_card_runs_only_transfers), NAMED(a_card_with_room_runs_other_streams),
            NAMED(freeing_waits_for_kernels), NAMED(launches_return_at_once_and_keep_their_order),
            NAMED(each_device_and_file_has_its_state)};
}
