/* A stream-ordered exchange between kernels that have never run. A runtime that loads lazily then
 * holds all other work on the GPU until the stream's gate has ended. */
#include "../support/job.h"
#include "../support/system.h"

#include <hip/hip_runtime.h>

#define MUST(call) REQUIRE((call) == hipSuccess, "%s failed", #call)

constexpr uint32_t count = 300000;
constexpr uint32_t threads = 64;

template <int round>
__global__ void pack(uint32_t *outbox, uint32_t locale) {
    for (uint32_t i = threadIdx.x; i < count; i += threads) {
        outbox[i] = i * round + locale;
    }
}

/* Each round needs a larger stack, for which the runtime also blocks other threads' calls. */
template <int round>
__global__ void unpack(const uint32_t *inbox, uint32_t locale, uint32_t step, uint32_t *wrong) {
    volatile uint32_t stack[500 * round];
    for (uint32_t i = threadIdx.x * step; i < count; i += threads * step) {
        stack[i % (500 * round)] = inbox[i];
        if (stack[i % (500 * round)] != i * round + locale) {
            *wrong = i + 1;
        }
    }
}

enum class manner {
    barrier,
    signal,
    strided
};

template <int round>
static void exchange(manner how) {
    hipStream_t stream = nullptr;
    MUST(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    auto *const outbox = static_cast<uint32_t *>(job_allocate(4 * (2 * count + 4), COMM_GPU));
    uint32_t *const inbox = outbox + count;
    uint32_t *const wrong = inbox + count;
    auto *const arrived = reinterpret_cast<uint64_t *>(wrong + 2);
    uint32_t *const there = comm_on(inbox, job_next());
    const ptrdiff_t strides[] = {3};
    const size_t counts[] = {count / 3};

    hipLaunchKernelGGL(pack<round>, 1, threads, 0, stream, outbox,
                       static_cast<uint32_t>(comm_here()));
    if (how == manner::signal) {
        REQUIRE_OK(comm_copy_signal_on_stream(there, outbox, count, comm_on(arrived, job_next()), 1,
                                              COMM_SIGNAL_ADD, 0, stream));
        REQUIRE_OK(comm_wait_until_on_stream(arrived, COMM_EQ, 1, stream));
    } else {
        REQUIRE_OK(
            how == manner::strided
                ? comm_copy_strided_on_stream(there, outbox, strides, strides, counts, 1, 0, stream)
                : comm_copy_on_stream(there, outbox, count, 0, stream));
        REQUIRE_OK(comm_barrier_on_stream(COMM_TEAM_ALL, stream));
    }
    hipLaunchKernelGGL(unpack<round>, 1, threads, 0, stream, inbox,
                       static_cast<uint32_t>(job_previous()), how == manner::strided ? 3U : 1U,
                       wrong);
    MUST(hipStreamSynchronize(stream));

    uint32_t position = 0;
    REQUIRE_OK(comm_copy(&position, wrong, 1, 0));
    REQUIRE(position == 0, "element %u is wrong in round %d", position - 1, round);
    REQUIRE_OK(comm_free(outbox));
    MUST(hipStreamDestroy(stream));
}

__global__ void acknowledge(uint64_t *word) {
    ++*word;
}

static void *signal_late(void *word) {
    const uint64_t value = 7;
    system_sleep(0.05);
    REQUIRE_OK(comm_copy(comm_on(static_cast<uint64_t *>(word), job_next()), &value, 1, 0));
    return nullptr;
}

/* From another thread, since the launch itself may block. */
static void signal_from_the_host() {
    auto *const word = static_cast<uint64_t *>(job_allocate(sizeof(uint64_t), COMM_GPU));
    uint64_t value = 1;
    /* Mapping a peer's memory calls the runtime, so that is done first. */
    REQUIRE_OK(comm_copy(&value, comm_on(word, job_next()), 1, 0));
    BARRIER();
    REQUIRE_OK(comm_wait_until_on_stream(word, COMM_EQ, 7, nullptr));
    const pthread_t sender = system_start_thread(signal_late, word);
    hipLaunchKernelGGL(acknowledge, 1, 1, 0, nullptr, word);
    system_join_thread(sender);
    MUST(hipStreamSynchronize(nullptr));
    REQUIRE_OK(comm_copy(&value, word, 1, 0));
    REQUIRE(value == 8, "the word is %" PRIu64, value);
    REQUIRE_OK(comm_free(word));
}

START_TEST(a_first_launch_after_a_call_does_not_deadlock) {
    job_start(1);
    int gpus = 0;
    MUST(hipGetDeviceCount(&gpus));
    MUST(hipSetDevice(comm_team_rank(COMM_TEAM_NODE) % gpus));
    exchange<1>(manner::barrier);
    exchange<2>(manner::signal);
    exchange<3>(manner::strided);
    signal_from_the_host();
    REQUIRE_OK(comm_finalize());
}
END_TEST

int main() {
    harness_run(a_first_launch_after_a_call_does_not_deadlock);
}
