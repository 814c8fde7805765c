/* Copies made inside kernels, compiled against this library and against NVSHMEM.
 *
 * Besides the harness's command line, `PROGRAM WORKLOAD...` runs workloads at their usual sizes.
 * Those over TCP need two locales and COMM_SHARED_MEMORY=0, and the others a single process. */
#include "device.h"

extern "C" {
#include "measure.h"
#include "pattern.h"
}

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

namespace {

constexpr size_t KIB = 1 << 10;
constexpr size_t MIB = 1 << 20;

/* A grid, by the bytes that each block moves, so that it suits any size of work. */
struct shape {
    size_t share;
    unsigned threads;
};

constexpr shape shapes[] = {{MIB, 1024}, {256 * KIB, 512}, {64 * KIB, 512}, {16 * KIB, 256}};

struct misalignment {
    size_t dst;
    size_t src;
};

constexpr misalignment misalignments[] = {{4, 0}, {0, 4}, {4, 4}, {0, 8},
                                          {1, 0}, {0, 1}, {5, 5}, {3, 14}};

/* Bytes on each side of a block copy, which it must leave alone. */
constexpr size_t MARGIN = 256;

/* The one argument of every timed kernel. */
struct work {
    long *symmetric;
    /* The origin's ordinary GPU memory. */
    long *local;
    size_t words;
    int peer;
    misalignment off;
    /* How often a launch writes each word. */
    unsigned passes = 1;
};

using kernel_t = void (*)(work);

/* ---- Kernels ---- */

__global__ void put_blocks(work job) {
    const size_t share = job.words * sizeof(long) / gridDim.x;
    const size_t first = MARGIN + blockIdx.x * share;
    device_put_block(reinterpret_cast<char *>(job.symmetric) + first + job.off.dst,
                     reinterpret_cast<const char *>(job.local) + first + job.off.src, share,
                     job.peer);
}

/* Each word gets one put a pass, in an order like pattern_shuffle's but cheap beside a store. */
__global__ void put_randomly(work job) {
    const auto count = static_cast<unsigned>(job.words);
    const unsigned threads = gridDim.x * blockDim.x;
    for (unsigned number = blockIdx.x * blockDim.x + threadIdx.x; number < count * job.passes;
         number += threads) {
        unsigned index = number * 0x9e3779b1U & (count - 1);
        index = (index ^ index >> 11) * 0x85ebca6bU & (count - 1);
        index ^= index >> 13;
        device_put_unordered(job.symmetric + index, PATTERN_WORD(index), job.peer);
    }
}

__global__ void put_and_fence(work job) {
    for (size_t index = 0; index < job.words; index++) {
        device_put_fenced(job.symmetric + index, PATTERN_WORD(index), job.peer);
    }
}

__global__ void copy_one_word(long *dst, const long *src) {
    device_copy_word(dst, src);
}

/* ---- Launching and timing ---- */

struct launch {
    kernel_t kernel;
    work job;
    unsigned blocks = 1;
    unsigned threads = 1;
};

void complete() {
    gpu_require(hipGetLastError());
    gpu_require(hipDeviceSynchronize());
    device_complete();
}

void run_kernels(void *context, size_t repeats) {
    const launch plan = *static_cast<launch *>(context);
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        hipLaunchKernelGGL(plan.kernel, dim3(plan.blocks), dim3(plan.threads), 0, nullptr,
                           plan.job);
    }
    complete();
}

/* Between the same buffers, but always aligned. */
void run_runtime_copies(void *context, size_t repeats) {
    const work job = static_cast<launch *>(context)->job;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        gpu_require(hipMemcpyAsync(job.symmetric, job.local, job.words * sizeof(long),
                                   hipMemcpyDeviceToDevice, nullptr));
    }
    gpu_require(hipDeviceSynchronize());
}

double time_launch(launch plan, double seconds) {
    loop timed = {run_kernels, 0};
    measure_loops(&timed, 1, &plan, seconds);
    return timed.seconds;
}

template <class Kernel>
hipFuncAttributes attributes_of(Kernel kernel) {
    hipFuncAttributes attributes = {};
    gpu_require(hipFuncGetAttributes(&attributes, reinterpret_cast<const void *>(kernel)));
    return attributes;
}

/* The caller times the winner afresh, since the best of several trials may be a lucky one. */
launch best_launch(const task *task, kernel_t kernel, const work &job) {
    const auto most_threads = static_cast<unsigned>(attributes_of(kernel).maxThreadsPerBlock);
    launch best = {kernel, job};
    double shortest = HUGE_VAL;
    for (const shape &grid : shapes) {
        const size_t blocks =
            std::max<size_t>(job.words * job.passes * sizeof(long) / grid.share, 1);
        const launch plan = {kernel, job, static_cast<unsigned>(blocks),
                             std::min(grid.threads, most_threads)};
        const double seconds = time_launch(plan, task->seconds / 4);
        printf("trial %s off %zu,%zu: %u blocks of %u take %.1f us\n", task->key, job.off.dst,
               job.off.src, plan.blocks, plan.threads, seconds * 1e6);
        if (seconds < shortest) {
            shortest = seconds;
            best = plan;
        }
    }
    return best;
}

/* ---- Buffers ---- */

long *patterned_gpu_memory(size_t words) {
    std::vector<long> pattern(words);
    pattern_fill(pattern.data(), words);
    void *memory = nullptr;
    gpu_require(hipMalloc(&memory, words * sizeof(long)));
    gpu_require(hipMemcpy(memory, pattern.data(), words * sizeof(long), hipMemcpyHostToDevice));
    return static_cast<long *>(memory);
}

void clear_on_gpu(long *words, size_t count) {
    gpu_require(hipMemset(words, 0, count * sizeof(long)));
    gpu_require(hipDeviceSynchronize());
}

template <class T>
void read_back(std::vector<T> &copy, const long *on_gpu) {
    gpu_require(hipMemcpy(copy.data(), on_gpu, copy.size() * sizeof(T), hipMemcpyDeviceToHost));
}

bool gpu_holds_pattern(const long *on_gpu, size_t words) {
    std::vector<long> copy(words);
    read_back(copy, on_gpu);
    return pattern_holds(copy.data(), words);
}

/* ---- Within one GPU ---- */

work open_direct(const task *task, size_t spare_bytes) {
    if (device_size() != 1) {
        harness_fail(task->key, "needs a job of one process");
    }
    const size_t bytes = task->bytes + spare_bytes;
    const work job = {device_allocate(bytes),
                      patterned_gpu_memory(bytes / sizeof(long)),
                      task->bytes / sizeof(long),
                      ORIGIN,
                      {}};
    clear_on_gpu(job.symmetric, bytes / sizeof(long));
    return job;
}

void close_direct(const task *task, const work &job) {
    harness_report_route(task, device_route(job.symmetric, job.peer, job.local));
    gpu_require(hipFree(job.local));
    device_free(job.symmetric);
}

/* Runs it once more onto a cleared destination, which the baseline has filled. */
void verify_blocks(const task *task, launch plan, const std::vector<char> &source,
                   std::vector<char> &result) {
    clear_on_gpu(plan.job.symmetric, result.size() / sizeof(long));
    run_kernels(&plan, 1);
    read_back(result, plan.job.symmetric);
    char *const arrived = &result[MARGIN + plan.job.off.dst];
    const auto is_zero = [](char byte) { return byte == 0; };
    harness_verify(task, memcmp(arrived, &source[MARGIN + plan.job.off.src], task->bytes) == 0);
    harness_verify(task, std::all_of(result.data(), arrived, is_zero));
    harness_verify(task,
                   std::all_of(arrived + task->bytes, result.data() + result.size(), is_zero));
}

/* Reports the case that is slowest beside the runtime's copy. */
template <size_t count>
void time_blocks(const task *task, const misalignment (&cases)[count]) {
    work job = open_direct(task, 2 * MARGIN);
    std::vector<char> source(task->bytes + 2 * MARGIN);
    std::vector<char> result(source.size());
    read_back(source, job.local);
    double worst[] = {0, 1};
    for (const misalignment &off : cases) {
        job.off = off;
        launch plan = best_launch(task, put_blocks, job);
        loop loops[] = {{run_kernels, 0}, {run_runtime_copies, 0}};
        measure_loops(loops, 2, &plan, task->seconds);
        verify_blocks(task, plan, source, result);
        printf("case %s off %zu,%zu: %.0f GB/s, %.3fx the runtime's rate\n", task->key, off.dst,
               off.src, static_cast<double>(task->bytes) / loops[0].seconds * 1e-9,
               loops[1].seconds / loops[0].seconds);
        if (loops[0].seconds / loops[1].seconds > worst[0] / worst[1]) {
            worst[0] = loops[0].seconds;
            worst[1] = loops[1].seconds;
        }
    }
    harness_report_time(task, "copy", worst[0]);
    harness_report_time(task, "runtime", worst[1]);
    close_direct(task, job);
}

void block_aligned(const task *task) {
    time_blocks(task, {misalignment{0, 0}});
}

void block_misaligned(const task *task) {
    time_blocks(task, misalignments);
}

void time_words(const task *task, const launch &plan) {
    const work &job = plan.job;
    clear_on_gpu(job.symmetric, job.words);
    const double seconds = time_launch(plan, task->seconds);
    harness_verify(task, gpu_holds_pattern(job.symmetric, job.words));
    harness_report_time(task, "copy", seconds / static_cast<double>(job.words * job.passes));
    close_direct(task, job);
}

void random_put(const task *task) {
    work job = open_direct(task, 0);
    /* Enough that the start of a launch does not count. */
    job.passes = task->bytes >= 8 * MIB ? static_cast<unsigned>(256 * MIB / task->bytes) + 1 : 1;
    time_words(task, best_launch(task, put_randomly, job));
}

void put_fence(const task *task) {
    time_words(task, {put_and_fence, open_direct(task, 0)});
}

void registers(const task *task) {
    const work job = open_direct(task, 0);
    hipLaunchKernelGGL(copy_one_word, dim3(1), dim3(1), 0, nullptr,
                       device_address(job.symmetric, job.peer), job.local);
    complete();
    harness_verify(task, gpu_holds_pattern(job.symmetric, 1));
    const hipFuncAttributes attributes = attributes_of(copy_one_word);
    harness_report_count(task, "registers", static_cast<size_t>(attributes.numRegs));
    harness_report_count(task, "local-bytes", attributes.localSizeBytes);
    close_direct(task, job);
}

/* ---- To the host memory of another locale, which has no GPU in use ---- */

#ifndef BENCH_NVSHMEM

/* The host runs the same two loops as its baseline. */
__host__ __device__ __forceinline__ void put_in_turn(const work &job) {
    for (size_t index = 0; index < job.words; index++) {
        const long value = PATTERN_WORD(index);
        comm_copy(comm_on(job.symmetric + index, job.peer), &value, 1, 0);
    }
}

__host__ __device__ __forceinline__ void get_in_turn(const work &job) {
    for (size_t index = 0; index < job.words; index++) {
        long value = 0;
        comm_copy(&value, comm_on(job.symmetric + index, job.peer), 1, 0);
        job.local[index] = value;
    }
}

__global__ void put_blocking(work job) {
    put_in_turn(job);
}

__global__ void get_blocking(work job) {
    get_in_turn(job);
}

template <void (*copy_in_turn)(const work &)>
void run_on_host(void *context, size_t repeats) {
    work job = static_cast<launch *>(context)->job;
    std::vector<long> local(job.words);
    job.local = local.data();
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        copy_in_turn(job);
    }
}

void barrier() {
    device_require(comm_barrier(COMM_TEAM_ALL));
}

/* The origin's `measure` reports the times, and gives the launch that is then verified alone. */
template <class Measure>
void time_remote(const task *task, bool put, Measure measure) {
    if (device_size() <= TARGET) {
        harness_fail(task->key, "needs two processes or more");
    }
    const bool origin = device_rank() == ORIGIN;
    const bool receiver = device_rank() == (put ? TARGET : ORIGIN);
    const size_t words = task->bytes / sizeof(long);
    const work job = {device_allocate(task->bytes, COMM_HOST),
                      origin ? patterned_gpu_memory(words) : nullptr,
                      words,
                      TARGET,
                      {}};
    pattern_fill(job.symmetric, words);
    barrier();
    launch plan = origin ? measure(job) : launch{};
    barrier();
    if (receiver) {
        put ? pattern_clear(job.symmetric, words) : clear_on_gpu(job.local, words);
    }
    barrier();
    if (origin) {
        run_kernels(&plan, 1);
    }
    barrier();
    if (receiver) {
        harness_verify(task, put ? pattern_holds(job.symmetric, words)
                                 : gpu_holds_pattern(job.local, words));
    }
    if (origin) {
        harness_report_route(task, device_route(job.symmetric, job.peer, job.local));
        gpu_require(hipFree(job.local));
    }
    device_free(job.symmetric);
}

void time_blocking(const task *task, kernel_t kernel, void (*run_host)(void *, size_t)) {
    time_remote(task, kernel == put_blocking, [&](const work &job) {
        launch plan = {kernel, job};
        loop loops[] = {{run_kernels, 0}, {run_host, 0}};
        measure_loops(loops, 2, &plan, task->seconds);
        harness_report_time(task, "copy", loops[0].seconds / static_cast<double>(job.words));
        harness_report_time(task, "host", loops[1].seconds / static_cast<double>(job.words));
        return plan;
    });
}

void tcp_put(const task *task) {
    time_blocking(task, put_blocking, run_on_host<put_in_turn>);
}

void tcp_get(const task *task) {
    time_blocking(task, get_blocking, run_on_host<get_in_turn>);
}

void tcp_unordered(const task *task) {
    time_remote(task, true, [&](const work &job) {
        const launch plan = best_launch(task, put_randomly, job);
        const double seconds = time_launch(plan, task->seconds);
        harness_report_time(task, "copy", seconds / static_cast<double>(job.words));
        return plan;
    });
}

#endif

/* ---- The program ---- */

struct sized_workload {
    workload named;
    size_t usual_bytes;
};

/* A thread alone makes 1024 copies to a launch, which hides the launch. */
constexpr sized_workload sized_workloads[] = {
    {{"kernel-block-aligned", block_aligned}, 256 * MIB},
    {{"kernel-block-misaligned", block_misaligned}, 256 * MIB},
    {{"kernel-random-put", random_put}, 64 * MIB},
    {{"kernel-put-fence", put_fence}, 8 * KIB},
    {{"kernel-registers", registers}, sizeof(long)},
#ifndef BENCH_NVSHMEM
    {{"kernel-tcp-put", tcp_put}, 8 * KIB},
    {{"kernel-tcp-get", tcp_get}, 8 * KIB},
    {{"kernel-tcp-unordered", tcp_unordered}, 64 * MIB},
#endif
};

void use_gpu() {
    if (device_rank() != ORIGIN) {
        return;
    }
    int count = 0;
    if (hipGetDeviceCount(&count) != hipSuccess || count == 0) {
        printf("no-gpu no card of the kind that the kernels were compiled for\n");
        exit(EXIT_NO_GPU);
    }
    gpu_require(hipSetDevice(0));
    device_attach();
}

} // namespace

int main(int argc, char *argv[]) {
    std::vector<std::string> words(argv, argv + argc);
    std::vector<workload> workloads;
    for (const sized_workload &sized : sized_workloads) {
        workloads.push_back(sized.named);
        const std::string name = sized.named.name;
        std::replace(words.begin(), words.end(), name,
                     name + ":" + std::to_string(sized.usual_bytes));
    }
    workloads.push_back({});
    if (argc > 1 && words[1].find(':') != std::string::npos) {
        words.insert(words.begin() + 1, "0.1");
    }
    std::vector<char *> arguments(words.size());
    std::transform(words.begin(), words.end(), arguments.begin(),
                   [](std::string &word) { return word.data(); });
    const workload *const lists[] = {
        workloads.data(),
#ifndef BENCH_NVSHMEM
        tile_workloads(),
        tile_collective_workloads(),
#endif
        nullptr,
    };
    return harness_main(static_cast<int>(arguments.size()), arguments.data(), lists, use_gpu, 1);
}
