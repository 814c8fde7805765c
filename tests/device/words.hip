/* Copies whose size and flags the compiler knows, and the promises about words and offsets. */
#include "model.h"

#include <cstdio>

namespace {

struct pointers {
    void *dst;
    const void *src;
};

struct unaligned_word {
    unsigned char bytes[8];
};

/* Odd threads pass their element through a local. */
template <class T, comm_flags_t FLAGS>
__global__ void copy_one_each(verdict *outcome, const pointers *pairs, size_t count) {
    const size_t i = thread_in_grid();
    if (i >= count) {
        return;
    }
    T *const dst = static_cast<T *>(pairs[i].dst);
    const T *const src = static_cast<const T *>(pairs[i].src);
    T held;
    if (i % 2) {
        KERNEL_EXPECT(comm_copy(&held, src, 1, FLAGS) >= 0, true, i);
    }
    const comm_status_t status =
        i % 2 ? comm_copy(dst, &held, 1, FLAGS) : comm_copy(dst, src, 1, FLAGS);
    KERNEL_EXPECT(is_accepted(status, FLAGS), true, i);
    KERNEL_OK(comm_wait(status));
}

template <class T, comm_flags_t FLAGS>
void check_constant_copies() {
    static const side ENDS[] = {{DEVICE, PLAIN},       {PINNED, PLAIN},      {SYMMETRIC_GPU, OWN},
                                {SYMMETRIC_GPU, NEXT}, {EXPOSED_HOST, NEXT}, {LOCAL_GPU, NEXT},
                                {SYMMETRIC_HOST, NEXT}};
    harness_describe("elements of %zu bytes with flags %#x", sizeof(T), FLAGS);
    model memory;
    std::vector<std::pair<place, place>> plans;
    for (const side dst : ENDS) {
        for (const side src : ENDS) {
            for (int repeat = 0; repeat < 2; repeat++) {
                const auto skew = static_cast<ptrdiff_t>(plans.size() / 2 * alignof(T) % 16);
                const std::string label = name_of(dst) + " from " + name_of(src);
                plans.emplace_back(memory.claim(dst, 32, label) + skew,
                                   memory.claim(src, 32, label) + 3 * skew % 16);
            }
        }
    }
    memory.start();
    const pinned<pointers> pairs(plans.size());
    for (size_t i = 0; i < plans.size(); i++) {
        pairs[i] = {plans[i].first.bytes(), plans[i].second.bytes()};
        memory.expect_copy(plans[i].first, plans[i].second, sizeof(T));
    }
    const auto kernel = copy_one_each<T, FLAGS>;
    RUN(kernel, 2, 64, pairs.get(), plans.size());
    memory.check();
}

__global__ void copy_within_locals(verdict *outcome, size_t shift) {
    unsigned char bytes[24];
    for (unsigned i = 0; i < sizeof bytes; i++) {
        bytes[i] = static_cast<unsigned char>(i);
    }
    KERNEL_OK(comm_copy(bytes + shift, bytes, 20, COMM_UNORDERED));
    for (size_t i = 0; i < sizeof bytes; i++) {
        KERNEL_EXPECT(bytes[i], i >= shift && i < shift + 20 ? i - shift : i, i);
    }
}

__global__ void copy_nothing(verdict *outcome, uint64_t *null, size_t zero) {
    KERNEL_OK(comm_copy(null, null, 0, 0));
    KERNEL_OK(comm_copy(comm_on(null, -1), null, zero, COMM_BY_BLOCK));
}

constexpr uint64_t EACH_BYTE = UINT64_MAX / 0xff;

/* Every value has eight equal bytes. Block 0 writes and block 1 reads. */
__global__ void race_on_a_word(verdict *outcome, uint64_t *word, size_t one, unsigned rounds) {
    for (unsigned round = 0; round < rounds; round++) {
        uint64_t value = EACH_BYTE * ((threadIdx.x * 37 + round) % 256);
        uint64_t *const dst = blockIdx.x == 0 ? word : &value;
        const uint64_t *const src = blockIdx.x == 0 ? &value : word;
        KERNEL_OK(round % 2 ? comm_copy(dst, src, 1, 0) : comm_copy(dst, src, one, 0));
        KERNEL_EXPECT(value, value % 256 * EACH_BYTE, round);
    }
}

/* Blocking copies need no fence between them. */
__global__ void read_own_writes(verdict *outcome, uint64_t *words, unsigned rounds) {
    uint64_t *const word = words + threadIdx.x;
    for (uint64_t round = 1; round <= rounds; round++) {
        uint64_t seen = 0;
        KERNEL_OK(comm_copy(word, &round, 1, round % 2 ? COMM_CACHED : COMM_UNCACHED));
        KERNEL_OK(comm_copy(&seen, word, 1, round % 4 < 2 ? COMM_CACHED : COMM_UNCACHED));
        KERNEL_EXPECT(seen, round, threadIdx.x);
    }
}

__global__ void copy_by_block(verdict *outcome, void *dst, const void *src, size_t bytes) {
    KERNEL_OK(comm_copy_bytes(dst, src, bytes, COMM_BY_BLOCK));
}

const side TARGETS[] = {
    {SYMMETRIC_GPU, OWN}, {SYMMETRIC_GPU, NEXT}, {SYMMETRIC_HOST, NEXT}, {EXPOSED_HOST, NEXT}};

START_TEST(constant_sizes_work_between_all_ends) {
    check_constant_copies<uint8_t, 0>();
    check_constant_copies<uint16_t, COMM_CACHED>();
    check_constant_copies<float, COMM_NONBLOCKING>();
    check_constant_copies<uint64_t, 0>();
    check_constant_copies<uint64_t, COMM_UNORDERED>();
    check_constant_copies<unaligned_word, COMM_UNCACHED>();
}
END_TEST

START_TEST(locals_may_overlap) {
    RUN(copy_within_locals, 1, 2, size_t{3});
}
END_TEST

START_TEST(zero_elements_need_no_pointers) {
    RUN(copy_nothing, 1, 3, static_cast<uint64_t *>(nullptr), size_t{0});
    REQUIRE_OK(comm_fence());
}
END_TEST

START_TEST(a_word_is_never_torn) {
    for (const side end : TARGETS) {
        harness_describe("%s", name_of(end).c_str());
        model memory;
        const place word = memory.claim_zeros(end, 8);
        memory.start();
        RUN(race_on_a_word, 2, scaled(4, 32), word.as<uint64_t>(), size_t{1}, scaled(10, 40));
        BARRIER();
    }
}
END_TEST

START_TEST(a_thread_reads_its_own_writes) {
    const std::vector<uint64_t> last(5, 8);
    for (const side end : TARGETS) {
        harness_describe("%s", name_of(end).c_str());
        model memory;
        const place words = memory.claim(end, 8 * last.size());
        memory.start();
        memory.expect_value(words, last.data(), 8 * last.size());
        RUN(read_own_writes, 1, 5, words.as<uint64_t>(), 8U);
        memory.check();
    }
}
END_TEST

/* An offset or a size that lost its high bits would land near the start. */
START_TEST(offsets_and_sizes_pass_4_gib) {
    constexpr size_t FAR = 4 * GIB + 5;
    constexpr size_t BYTES = 20000;
    auto *const huge = static_cast<unsigned char *>(job_allocate(FAR + 2 * BYTES, COMM_GPU));
    const pinned<unsigned char> sent(BYTES);
    const pinned<unsigned char> seen(BYTES);
    pattern_fill(sent.get(), BYTES, 4);
    RUN(copy_by_block, 1, 256, comm_on(huge, job_next()) + FAR, sent.get(), BYTES);
    RUN(copy_by_block, 1, 256, seen.get(), comm_on(huge, job_next()) + FAR, BYTES);
    EXPECT_PATTERN(seen.get(), BYTES, 4);
    BARRIER();
    card_move(seen.get(), huge, BYTES);
    EXPECT_ZEROS(seen.get(), BYTES);

    void *twin = nullptr;
    REQUIRE_HIP(hipMalloc(&twin, FAR + BYTES));
    RUN(copy_by_block, 1, 256, twin, comm_global(huge), FAR + BYTES);
    card_move(seen.get(), static_cast<unsigned char *>(twin) + FAR, BYTES);
    EXPECT_PATTERN(seen.get(), BYTES, 4);
    REQUIRE_HIP(hipFree(twin));
    REQUIRE_OK(comm_free(huge));
}
END_TEST

} // namespace

void suite_words() {
    harness_run_together(constant_sizes_work_between_all_ends);
    harness_run_together(locals_may_overlap);
    harness_run_together(zero_elements_need_no_pointers);
    harness_run_together(a_word_is_never_torn);
    harness_run_together(a_thread_reads_its_own_writes);
    const size_t needed = 10 * GIB * static_cast<size_t>(comm_num_locales());
    if (job_everywhere(card.memory_bytes >= needed && !EMULATED)) {
        harness_run_together(offsets_and_sizes_pass_4_gib);
    } else if (comm_here() == 0) {
        puts("not run: offsets past 4 GiB need a card with 10 GiB for each locale");
    }
}
