/* Memory and code that appear while the job, or a kernel, is running. */
#include "model.h"
#include "plugin.h"

#include <dlfcn.h>
#include <unistd.h>

#include <climits>
#include <thread>

namespace {

constexpr size_t WORDS = 100;

/* The signal's value is a global pointer. The last word there is the kernel's to add to. */
__global__ void use_later_memory(verdict *outcome, const uint64_t *signal, uint64_t *started) {
    kernel_tells(started, 1);
    KERNEL_OK(comm_wait_until(signal, COMM_NE, 0));
    auto *const words = reinterpret_cast<uint64_t *>(*signal);
    uint64_t values[WORDS];
    for (size_t i = 0; i < WORDS; i++) {
        values[i] = 3 * i;
    }
    KERNEL_EXPECT(comm_locale_of(words), (comm_here() + 1) % comm_num_locales(), 0);
    KERNEL_OK(comm_copy(words, values, WORDS, 0));
    KERNEL_OK(comm_atomic_add(words + WORDS - 1, 1, values, 0));
    KERNEL_EXPECT(values[0], 3 * (WORDS - 1), 0);
    KERNEL_EXPECT(peek(outcome, words + WORDS - 1, sizeof *words), values[0] + 1, 0);
}

__global__ void exchange_when_told(verdict *outcome, uint64_t *data, uint64_t *signal,
                                   uint64_t *turn) {
    const int next = (comm_here() + 1) % comm_num_locales();
    uint64_t values[WORDS];
    for (size_t i = 0; i < WORDS; i++) {
        values[i] = i;
    }
    kernel_tells(turn, 1);
    kernel_awaits(turn, 2);
    KERNEL_OK(comm_copy_signal(comm_on(data, next), values, WORDS, comm_on(signal, next), 1,
                               COMM_SIGNAL_ADD, 0));
    KERNEL_OK(comm_wait_until(signal, COMM_EQ, 1));
    KERNEL_EXPECT(data[WORDS - 1], WORDS - 1, 0);
}

/* Nothing else may launch this one. */
__global__ void arrive_late(int *here) {
    *here = comm_here() + 1;
}

START_TEST(a_kernel_reaches_memory_that_is_younger) {
    for (const comm_memory_t where : {COMM_HOST, COMM_GPU}) {
        harness_describe("%s memory", where == COMM_GPU ? "GPU" : "host");
        model memory;
        const place signal = memory.claim_zeros({SYMMETRIC_GPU, PLAIN}, sizeof(uint64_t));
        memory.start();
        const pinned<uint64_t> started(1);
        START(use_later_memory, 1, 1, signal.as<uint64_t>(), started.get());
        system_await(started.get(), 1);
        BARRIER();

        /* So much cannot come from a chunk that the kernel already knows. */
        auto *const later = static_cast<uint64_t *>(comm_alloc_local(9 * MIB, 1, where));
        ck_assert_ptr_nonnull(later);
        uint64_t *const nothing = nullptr;
        REQUIRE_OK(
            comm_copy_signal(nothing, nothing, 0, comm_on(signal.as<uint64_t>(), job_previous()),
                             reinterpret_cast<uint64_t>(comm_global(later)), COMM_SIGNAL_SET, 0));
        FINISH();
        BARRIER();
        uint64_t seen[WORDS];
        card_move(seen, later, sizeof seen);
        for (size_t i = 0; i < WORDS; i++) {
            REQUIRE(seen[i] == 3 * i + (i == WORDS - 1), "word %zu is %" PRIu64, i, seen[i]);
        }
        REQUIRE_OK(comm_free(later));
    }
}
END_TEST

/* Loading a kernel may wait for those that are running, with the runtime's locks held. */
START_TEST(a_first_launch_does_not_stop_a_waiting_kernel) {
    model memory;
    const place data = memory.claim({SYMMETRIC_GPU, PLAIN}, WORDS * sizeof(uint64_t));
    const place signal = memory.claim_zeros({SYMMETRIC_GPU, PLAIN}, sizeof(uint64_t));
    memory.start();
    const pinned<uint64_t> turn(1);
    const pinned<int> here(1);
    hipStream_t other = nullptr;
    REQUIRE_HIP(hipStreamCreateWithFlags(&other, hipStreamNonBlocking));
    START(exchange_when_told, 1, 1, data.as<uint64_t>(), signal.as<uint64_t>(), turn.get());
    system_await(turn.get(), 1);
    BARRIER();
    std::thread teller([&turn] {
        system_sleep(0.05);
        host_tells(turn.get(), 2);
    });
    hipLaunchKernelGGL(arrive_late, dim3(1), dim3(1), 0, other, here.get());
    REQUIRE_HIP(hipStreamSynchronize(other));
    teller.join();
    FINISH();
    ck_assert_int_eq(here[0], comm_here() + 1);
    REQUIRE_HIP(hipStreamDestroy(other));
}
END_TEST

std::string plugin_path() {
    char program[PATH_MAX] = "";
    REQUIRE(readlink("/proc/self/exe", program, sizeof program - 1) > 0, "the program has no path");
    return std::string(program, strrchr(program, '/')) + "/plugin-" KERNEL_VARIANT ".so";
}

/* Memory comes and goes while the library is closed, when nothing may call into it. */
START_TEST(a_library_opened_later_has_working_kernels) {
    const std::string path = plugin_path();
    const pinned<comm_status_t> status(1);
    for (const comm_memory_t where : {COMM_GPU, COMM_HOST}) {
        auto *const word = static_cast<uint64_t *>(job_allocate(9 * MIB, where));
        void *const library = dlopen(path.c_str(), RTLD_NOW);
        REQUIRE(library, "%s", dlerror());
        const auto put = reinterpret_cast<decltype(&plugin_put)>(dlsym(library, "plugin_put"));
        REQUIRE(put, "%s", dlerror());
        status[0] = COMM_ERR_SYSTEM;
        put(card.stream, comm_on(word, job_next()), 70, status.get());
        FINISH();
        REQUIRE_OK(status[0]);
        BARRIER();
        uint64_t seen = 0;
        card_move(&seen, word, sizeof seen);
        ck_assert_uint_eq(seen, 70 + static_cast<unsigned>(job_previous()));
        ck_assert_int_eq(dlclose(library), 0);
        REQUIRE_OK(comm_free(word));
        REQUIRE_OK(comm_attach_gpu());
    }
}
END_TEST

} // namespace

void suite_first_launch() {
    harness_run_together(a_first_launch_does_not_stop_a_waiting_kernel);
}

void suite_loading() {
    harness_run_together(a_kernel_reaches_memory_that_is_younger);
    harness_run_together(a_library_opened_later_has_working_kernels);
}
