#include "suite.h"

card_state card;

void card_require(hipError_t error, const char *call, const char *file, int line) {
    if (error != hipSuccess) {
        harness_fail(file, line, "%s gave: %s", call, hipGetErrorString(error));
    }
}

void card_open() {
    int device = 0;
    hipDeviceProp_t properties;
    void *outcome = nullptr;
    REQUIRE_HIP(hipGetDevice(&device));
    REQUIRE_HIP(hipGetDeviceProperties(&properties, device));
    REQUIRE_HIP(hipStreamCreateWithFlags(&card.stream, hipStreamNonBlocking));
    REQUIRE_HIP(
        hipHostMalloc(&outcome, sizeof(verdict), hipHostMallocMapped | hipHostMallocCoherent));
    card.outcome = static_cast<verdict *>(outcome);
    *card.outcome = {};
    card.wave_width = static_cast<unsigned>(properties.warpSize);
    card.processors = static_cast<unsigned>(properties.multiProcessorCount);
    card.memory_bytes = properties.totalGlobalMem;
}

void card_close() {
    REQUIRE_HIP(hipStreamDestroy(card.stream));
    REQUIRE_HIP(hipHostFree(card.outcome));
}

void card_move(void *dst, const void *src, size_t bytes) {
    REQUIRE_HIP(hipMemcpyAsync(dst, src, bytes, hipMemcpyDefault, card.stream));
    REQUIRE_HIP(hipStreamSynchronize(card.stream));
}

void card_finish(const char *file, int line) {
    card_require(hipStreamSynchronize(card.stream), "the kernel", file, line);
    const verdict wrong = *card.outcome;
    if (wrong.line != 0) {
        harness_fail(file, line,
                     "the kernel's line %d got %" PRId64 ", not %" PRId64 ", for item %" PRIu64,
                     wrong.line, wrong.actual, wrong.expected, wrong.item);
    }
}

comm_flags_t copy_flags(size_t turn) {
    static const comm_flags_t TIMINGS[] = {0, COMM_NONBLOCKING, COMM_UNORDERED, DEFERRED};
    static const comm_flags_t HINTS[] = {0, COMM_UNCACHED, COMM_CACHED};
    return TIMINGS[turn % COUNT_OF(TIMINGS)] | HINTS[turn % COUNT_OF(HINTS)];
}

bool is_sampled(size_t number, unsigned period) {
    uint64_t state =
        number << 16 | static_cast<unsigned>(comm_num_locales()) << 8 | card.wave_width;
    return !EMULATED || pattern_random_below(&state, period) == 0;
}
