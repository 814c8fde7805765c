/* Pressure on the queue between kernels and the host. No two threads here race on data, so this
 * suite also suits ThreadSanitizer. On the emulator, COMM_KERNEL_QUEUE makes the queue overflow. */
#include "model.h"

namespace {

struct piece {
    void *dst;
    const void *src;
    size_t bytes;
    comm_flags_t flags;
};

/* Lanes of one wave take different branches, and go round a different number of times. */
__global__ void copy_pieces(verdict *outcome, const piece *pieces, size_t count) {
    for (size_t i = thread_in_grid(); i < count; i += size_t{gridDim.x} * blockDim.x) {
        const piece one = pieces[i];
        if (i % 3 == 0) {
            const comm_status_t status = comm_copy_bytes(one.dst, one.src, one.bytes, one.flags);
            KERNEL_EXPECT(i % 2 ? comm_wait(status) : status < 0, COMM_OK, i);
        } else {
            KERNEL_EXPECT(comm_copy_bytes(one.dst, one.src, one.bytes, one.flags) >= 0, true, i);
        }
        if (i % 97 == 0) {
            KERNEL_OK(comm_fence());
        }
    }
}

struct way {
    side dst;
    side src;
    comm_flags_t flags;
};

const side NEAR = {DEVICE, PLAIN};
const side FAR = {EXPOSED_HOST, NEXT};

/* Piece i goes the way that is at i modulo their number. */
void check_pieces(const std::vector<way> &ways, size_t count, size_t bytes, unsigned blocks,
                  unsigned threads) {
    harness_describe("%zu pieces of %zu bytes in %u blocks", count, bytes, blocks);
    model memory;
    std::vector<std::pair<place, place>> starts;
    const size_t each = (count / ways.size() + 1) * bytes;
    for (const way &one : ways) {
        const std::string label =
            "from " + name_of(one.src) + ", flags " + std::to_string(one.flags);
        starts.emplace_back(memory.claim(one.dst, each, label), memory.claim(one.src, each, label));
    }
    memory.start();
    const pinned<piece> pieces(count);
    for (size_t i = 0; i < count; i++) {
        const auto offset = static_cast<ptrdiff_t>(i / ways.size() * bytes);
        const place dst = starts[i % ways.size()].first + offset;
        const place src = starts[i % ways.size()].second + offset;
        pieces[i] = {dst.bytes(), src.bytes(), bytes, ways[i % ways.size()].flags};
        memory.expect_copy(dst, src, bytes);
    }
    RUN(copy_pieces, blocks, threads, pieces.get(), count);
    memory.check();
}

/* Without a fence or a wait, nothing but a full queue holds these back. */
__global__ void flood(verdict *outcome, uint64_t *sums, uint64_t *got, const uint64_t *table,
                      unsigned rounds) {
    const unsigned me = thread_in_grid();
    for (unsigned round = 0; round < rounds; round++) {
        KERNEL_OK(comm_atomic_add(sums + me, round + 1, nullptr, COMM_UNORDERED));
        KERNEL_OK(comm_copy(got + me * rounds + round, table + me * rounds + round, 1, DEFERRED));
    }
}

START_TEST(requests_may_outnumber_the_slots) {
    constexpr unsigned BLOCKS = scaled(2, 128);
    constexpr unsigned THREADS = BLOCKS * scaled(70, 128);
    constexpr unsigned ROUNDS = scaled(4, 8);
    constexpr size_t BYTES = sizeof(uint64_t) * THREADS;
    const std::vector<uint64_t> totals(THREADS, ROUNDS * (ROUNDS + 1) / 2);
    model memory;
    const place sums = memory.claim_zeros(FAR, BYTES, "sums");
    const place got = memory.claim(NEAR, ROUNDS * BYTES, "gets");
    const place table = memory.claim(FAR, ROUNDS * BYTES);
    memory.start();
    memory.expect_value(sums, totals.data(), BYTES);
    memory.expect_copy(got, table, ROUNDS * BYTES);
    RUN(flood, BLOCKS, THREADS / BLOCKS, sums.as<uint64_t>(), got.as<uint64_t>(),
        table.as<uint64_t>(), ROUNDS);
    memory.check();
}
END_TEST

START_TEST(payloads_may_outgrow_the_staging) {
    const std::vector<way> ways = {{FAR, NEAR, COMM_UNORDERED},
                                   {NEAR, FAR, 0},
                                   {FAR, NEAR, COMM_NONBLOCKING},
                                   {FAR, NEAR, 0},
                                   {NEAR, FAR, COMM_UNORDERED}};
    check_pieces(ways, scaled(200, 40000), scaled(200, 1000), scaled(2, 100), scaled(70, 128));
    check_pieces(ways, scaled(10, 1000), 20001, scaled(1, 10), scaled(10, 100));
}
END_TEST

START_TEST(lanes_of_one_wave_take_different_routes) {
    const std::vector<way> ways = {{NEAR, NEAR, 0},
                                   {FAR, NEAR, 0},
                                   {{SYMMETRIC_GPU, NEXT}, NEAR, COMM_UNORDERED},
                                   {NEAR, {SYMMETRIC_HOST, NEXT}, 0},
                                   {NEAR, FAR, COMM_NONBLOCKING},
                                   {FAR, {LOCAL_HOST, THIRD}, 0},
                                   {{PINNED, PLAIN}, {LOCAL_GPU, NEXT}, COMM_UNORDERED}};
    for (const size_t bytes : {size_t{8}, size_t{40}}) {
        check_pieces(ways, 150, bytes, 1, 64);
    }
}
END_TEST

constexpr unsigned BRANCHES = 4;
constexpr size_t RUN_BYTES = 12;

/* Each has its own code, so that lanes in different ones never run together. */
template <unsigned BRANCH>
__device__ __noinline__ void put_runs(verdict *outcome, char *far, const char *near,
                                      unsigned rounds) {
    for (size_t round = 0; round < rounds; round++) {
        const size_t at = (round * gridDim.x * blockDim.x + thread_in_grid()) * RUN_BYTES;
        KERNEL_EXPECT(comm_copy(far + at, near + at, RUN_BYTES, COMM_UNORDERED), COMM_OK, BRANCH);
    }
}

__global__ void put_runs_apart(verdict *outcome, char *far, const char *near, unsigned rounds) {
    const unsigned branch = threadIdx.x % BRANCHES;
    if (branch == 0) {
        put_runs<0>(outcome, far, near, rounds);
    } else if (branch == 1) {
        put_runs<1>(outcome, far, near, rounds);
    } else if (branch == 2) {
        put_runs<2>(outcome, far, near, rounds);
    } else {
        put_runs<3>(outcome, far, near, rounds);
    }
    __syncthreads();
}

/* Some hold tickets while their siblings wait for the desks behind those. */
START_TEST(lanes_in_different_branches_share_the_desks) {
    constexpr unsigned BLOCKS = scaled(1, 3);
    constexpr unsigned THREADS = scaled(70, 100);
    constexpr unsigned ROUNDS = scaled(2, 100);
    constexpr size_t BYTES = RUN_BYTES * BLOCKS * THREADS * ROUNDS;
    for (unsigned repeat = 0; repeat < scaled(1, 5); repeat++) {
        model memory;
        const place dst = memory.claim(FAR, BYTES);
        const place src = memory.claim(NEAR, BYTES);
        memory.start();
        memory.expect_copy(dst, src, BYTES);
        RUN(put_runs_apart, BLOCKS, THREADS, dst.as<char>(), src.as<char>(), ROUNDS);
        memory.check();
    }
}
END_TEST

START_TEST(blocks_that_do_not_fit_get_their_turn) {
    constexpr unsigned THREADS = 8;
    const unsigned blocks = 2 * resident_blocks(copy_pieces, THREADS) + 1;
    check_pieces({{FAR, NEAR, 0}, {NEAR, FAR, 0}}, size_t{blocks} * THREADS, 8, blocks, THREADS);
}
END_TEST

} // namespace

void suite_queue() {
    harness_run_together(requests_may_outnumber_the_slots);
    harness_run_together(payloads_may_outgrow_the_staging);
    harness_run_together(lanes_of_one_wave_take_different_routes);
    harness_run_together(lanes_in_different_branches_share_the_desks);
    harness_run_together(blocks_that_do_not_fit_get_their_turn);
}
