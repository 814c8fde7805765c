/* Release, acquire and barriers, between the kernels of different locales. */
#include "model.h"

namespace {

constexpr unsigned WORDS = 12;

/* One locale's view of a stream of messages round the ring. */
struct channel {
    uint64_t *data_out;
    uint64_t *flag_out;
    const uint64_t *data_in;
    const uint64_t *flag_in;
    bool is_plain;
    unsigned rounds;
};

__device__ uint64_t word_of(unsigned round, unsigned index) {
    return round * 1000 + index + 1;
}

__device__ void expect_word(verdict *outcome, const channel &link, unsigned round, unsigned index) {
    const uint64_t *const word = link.data_in + round * WORDS + index;
    uint64_t seen = 0;
    if (link.is_plain) {
        seen = *word;
    } else {
        KERNEL_OK(comm_copy(&seen, word, 1, COMM_CACHED));
    }
    KERNEL_EXPECT(seen, word_of(round, index), round);
}

__device__ void put_word(verdict *outcome, const channel &link, unsigned round, unsigned index) {
    const uint64_t value = word_of(round, index);
    KERNEL_OK(comm_copy(link.data_out + round * WORDS + index, &value, 1, COMM_UNORDERED));
}

/* Block 0 writes to the next locale, and block 1 reads what the previous one wrote. */
__global__ void pass_messages(verdict *outcome, channel link) {
    for (unsigned round = 0; round < link.rounds && blockIdx.x == 0; round++) {
        for (unsigned index = 0; index < WORDS; index++) {
            put_word(outcome, link, round, index);
        }
        KERNEL_OK(round % 2 ? comm_atomic_add(link.flag_out, 1, nullptr, 0)
                            : comm_atomic_store(link.flag_out, round + 1, COMM_RELEASE));
    }
    for (unsigned round = 0; round < link.rounds && blockIdx.x == 1; round++) {
        for (uint64_t seen = 0; round % 4 < 2 && seen <= round && outcome->line == 0;) {
            KERNEL_OK(comm_atomic_load(link.flag_in, &seen, COMM_ACQUIRE));
        }
        if (round % 4 >= 2) {
            KERNEL_OK(comm_wait_until(link.flag_in, COMM_GT, round));
        }
        for (unsigned index = WORDS; index-- > 0;) {
            expect_word(outcome, link, round, index);
        }
    }
}

/* The barrier's caller has made none of the puts. */
__global__ void meet_in_rounds(verdict *outcome, channel link, comm_team_t team) {
    for (unsigned round = 0; round < link.rounds; round++) {
        if (threadIdx.x < WORDS) {
            put_word(outcome, link, round, threadIdx.x);
        }
        __syncthreads();
        if (threadIdx.x + 1 == blockDim.x) {
            KERNEL_OK(comm_barrier(team));
        }
        __syncthreads();
        if (threadIdx.x < WORDS) {
            expect_word(outcome, link, round, threadIdx.x);
        }
    }
}

__global__ void meet_once(verdict *outcome, uint64_t *passed) {
    KERNEL_OK(comm_barrier(COMM_TEAM_ALL));
    kernel_tells(passed, 1);
}

channel open_channel(model &memory, space data_kind, space flag_kind, unsigned rounds) {
    harness_describe("data in %s, and the flag in %s", name_of({data_kind, NEXT}).c_str(),
                     name_of({flag_kind, NEXT}).c_str());
    const place data = memory.claim_zeros({data_kind, NEXT}, sizeof(uint64_t) * rounds * WORDS);
    const place flag = memory.claim_zeros({flag_kind, NEXT}, sizeof(uint64_t));
    memory.start();
    const bool is_plain = is_on_gpu(data_kind);
    return {data.as<uint64_t>(),
            flag.as<uint64_t>(),
            is_plain ? data.plain<uint64_t>() : data.at_home().as<uint64_t>(),
            flag.at_home().as<uint64_t>(),
            is_plain,
            rounds};
}

START_TEST(a_release_covers_pending_puts_on_any_route) {
    for (const space data : {SYMMETRIC_GPU, LOCAL_GPU, SYMMETRIC_HOST, EXPOSED_HOST}) {
        for (const space flag : {SYMMETRIC_GPU, SYMMETRIC_HOST}) {
            model memory;
            const channel link = open_channel(memory, data, flag, 4);
            RUN(pass_messages, 2, 1, link);
            BARRIER();
        }
    }
}
END_TEST

START_TEST(a_barrier_covers_the_puts_before_it) {
    for (const comm_team_t team : {COMM_TEAM_ALL, COMM_TEAM_NODE}) {
        const int next = comm_team_locale(team, (comm_team_rank(team) + 1) % comm_team_size(team));
        for (const space data : {SYMMETRIC_GPU, EXPOSED_HOST}) {
            model memory;
            channel link = open_channel(memory, data, data, 3);
            link.data_out = comm_on(link.data_out, next);
            RUN(meet_in_rounds, 1, WORDS + 1, link, team);
            BARRIER();
        }
    }
}
END_TEST

/* The last locale comes late, and from its host. */
START_TEST(a_barrier_waits_for_every_member) {
    const pinned<uint64_t> passed(1);
    auto *const late = static_cast<uint64_t *>(job_allocate(sizeof(uint64_t), COMM_HOST));
    if (comm_here() + 1 == comm_num_locales()) {
        system_sleep(0.05);
        for (int locale = 0; locale < comm_num_locales(); locale++) {
            job_signal(late, locale, 1);
        }
        BARRIER();
    } else {
        START(meet_once, 1, 1, passed.get());
        system_await(passed.get(), 1);
        ck_assert_uint_eq(__atomic_load_n(late, __ATOMIC_ACQUIRE), 1);
        FINISH();
    }
    REQUIRE_OK(comm_free(late));
}
END_TEST

} // namespace

void suite_ordering() {
    harness_run_together(a_release_covers_pending_puts_on_any_route);
    harness_run_together(a_barrier_covers_the_puts_before_it);
    harness_run_together(a_barrier_waits_for_every_member);
}
