/* Every locale's card is full of blocks that wait for what the previous locale sends. */
#include "model.h"

namespace {

constexpr unsigned THREADS = scaled(8, 256);
constexpr size_t WORDS = scaled(3000, 400000);
constexpr unsigned PARTS = 4;

enum delivery {
    IN_BULK,
    STRIDED,
    IN_ADDED_PARTS,
    BEFORE_AN_ATOMIC
};

/* However it is sent, the signal ends as PARTS. A strided delivery fills the even words. */
struct consignment {
    delivery manner;
    uint64_t *dst;
    const uint64_t *src;
    uint64_t *signal;
};

__host__ __device__ size_t words_in(delivery manner) {
    return manner == IN_BULK ? WORDS : manner == BEFORE_AN_ATOMIC ? 64 : 1000;
}

/* The same calls serve the host and a block. Gives the first failure. */
__host__ __device__ comm_status_t send(const consignment &load, comm_flags_t crew, bool leads) {
    const size_t words = words_in(load.manner);
    comm_status_t status = COMM_OK;
    if (load.manner == STRIDED) {
        const ptrdiff_t strides[] = {2};
        const size_t counts[] = {words / 2};
        status = comm_copy_strided(load.dst, load.src, strides, strides, counts, 1, crew);
    } else if (load.manner == BEFORE_AN_ATOMIC) {
        for (size_t i = 0; i < words && leads && status == COMM_OK; i++) {
            status = comm_copy(load.dst + i, load.src + i, 1, COMM_UNORDERED);
        }
        return leads && status == COMM_OK ? comm_atomic_add(load.signal, PARTS, nullptr, 0)
                                          : status;
    }
    const unsigned parts = load.manner == IN_ADDED_PARTS ? PARTS : 1;
    const size_t each = load.manner == STRIDED ? 0 : words / parts;
    for (unsigned part = 0; part < parts && status == COMM_OK; part++) {
        status =
            comm_copy_signal(load.dst + part * each, load.src + part * each, each, load.signal,
                             PARTS / parts, parts > 1 ? COMM_SIGNAL_ADD : COMM_SIGNAL_SET, crew);
    }
    return status;
}

struct vigil {
    const uint64_t *inbox;
    const uint64_t *bell;
    const uint64_t *expected;
    unsigned *arrivals;
    uint64_t *is_full;
    bool kernel_sends;
};

/* If the kernel sends, the block that arrives last does it, once all cards are full. */
__global__ void fill_and_wait(verdict *outcome, vigil watch, consignment load) {
    __shared__ bool is_last;
    if (threadIdx.x == 0) {
        is_last = atomicAdd(watch.arrivals, 1U) + 1 == gridDim.x;
        if (is_last) {
            kernel_tells(watch.is_full, 1);
        }
        if (is_last && watch.kernel_sends) {
            KERNEL_OK(comm_barrier(COMM_TEAM_ALL));
        }
    }
    __syncthreads();
    if (is_last && watch.kernel_sends) {
        KERNEL_OK(send(load, COMM_BY_BLOCK, threadIdx.x == 0));
    }
    if (threadIdx.x == 0 || blockIdx.x == 0) {
        KERNEL_OK(comm_wait_until(watch.bell, COMM_EQ, PARTS));
    }
    __syncthreads();
    const size_t step = load.manner == STRIDED ? 2 : 1;
    for (size_t i = step * thread_in_grid(); i < words_in(load.manner);
         i += step * gridDim.x * blockDim.x) {
        KERNEL_EXPECT(watch.inbox[i], watch.expected[i], i);
    }
}

void check_delivery(delivery manner, space source, bool kernel_sends) {
    harness_describe("delivery %d from %s", manner, name_of({source, PLAIN}).c_str());
    const size_t words = words_in(manner);
    const uint64_t rung = PARTS;
    const unsigned blocks = resident_blocks(fill_and_wait, THREADS);
    model memory;
    const place dst = memory.claim({SYMMETRIC_GPU, NEXT}, words * 8, "the data");
    const place src = memory.claim({source, PLAIN}, words * 8);
    const place signal = memory.claim_zeros({SYMMETRIC_GPU, NEXT}, 8, "the signal");
    const place arrivals = memory.claim_zeros({DEVICE, PLAIN}, sizeof blocks);
    memory.start();
    for (ptrdiff_t at = 0; at < static_cast<ptrdiff_t>(words * 8); at += 16) {
        memory.expect_copy(dst + at, src + at, manner == STRIDED ? 8 : 16);
    }
    memory.expect_value(signal, &rung, sizeof rung);
    memory.expect_value(arrivals, &blocks, sizeof blocks);
    const pinned<uint64_t> expected(words);
    memcpy(expected.get(), memory.initial(src, 1), words * 8);
    const pinned<uint64_t> is_full(1);

    const consignment load = {manner, dst.as<uint64_t>(), src.as<uint64_t>(),
                              signal.as<uint64_t>()};
    const vigil watch = {dst.plain<uint64_t>(), signal.plain<uint64_t>(),
                         expected.get(),        arrivals.as<unsigned>(),
                         is_full.get(),         kernel_sends};
    START(fill_and_wait, blocks, THREADS, watch, load);
    if (!kernel_sends) {
        system_await(is_full.get(), 1);
        BARRIER();
        REQUIRE_OK(send(load, BY_THREAD, true));
    }
    FINISH();
    memory.check();
}

const delivery DELIVERIES[] = {IN_BULK, STRIDED, IN_ADDED_PARTS, BEFORE_AN_ATOMIC};

START_TEST(full_cards_receive_from_hosts) {
    for (const delivery manner : DELIVERIES) {
        check_delivery(manner, LOCAL_HOST, false);
    }
}
END_TEST

START_TEST(full_cards_receive_gpu_memory_that_hosts_send) {
    check_delivery(IN_BULK, SYMMETRIC_GPU, false);
    check_delivery(IN_ADDED_PARTS, DEVICE, false);
}
END_TEST

START_TEST(full_cards_receive_from_each_other) {
    for (const delivery manner : DELIVERIES) {
        check_delivery(manner, manner % 2 ? DEVICE : SYMMETRIC_GPU, true);
    }
}
END_TEST

} // namespace

void suite_full_card() {
    harness_run_together(full_cards_receive_from_hosts);
    harness_run_together(full_cards_receive_gpu_memory_that_hosts_send);
    harness_run_together(full_cards_receive_from_each_other);
}
