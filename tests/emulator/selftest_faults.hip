/* Mistakes that the emulator must report. */
#include "selftest.h"

#include <sched.h>
#include <thread>

namespace {

__global__ void wait_for_last_lane(uint64_t *word) {
    if (threadIdx.x < 7) {
        while (machine::load<scope::gpu>(word) == 0) {
        }
    } else {
        machine::store<scope::gpu>(word, uint64_t{1});
    }
}

void sibling_spin() {
    run(wait_for_last_lane, 1, 8, pinned(1));
}

constexpr uint64_t slots = 32;

/* A slot is handed on only once the whole wave has one, which a wave wider than the ring cannot. */
__global__ void take_tickets(uint64_t *words) {
    const uint64_t ticket = atomicAdd(&words[slots], 1);
    while (machine::load<scope::gpu>(&words[ticket % slots]) != ticket / slots) {
    }
    machine::store<scope::gpu>(&words[ticket % slots], ticket / slots + 1);
}

void ticket_queue() {
    const pinned words(slots + 1);
    run(take_tickets, 1, 128, words);
    EXPECT(words[0] == 4 && words[slots - 1] == 4);
}

__global__ void meet_in_two_places(uint64_t *words) {
    if (threadIdx.x % 2 == 0) {
        words[0] = machine::ballot(0xff, true);
    } else {
        words[1] = machine::ballot(0xff, true);
    }
}

void split_ballot() {
    run(meet_in_two_places, 1, 8, pinned(2));
}

__global__ void wait_at_different_barriers() {
    if (threadIdx.x == 0) {
        __syncthreads();
    } else {
        machine::wave_barrier(0xff);
    }
}

void split_barrier() {
    run(wait_at_different_barriers, 1, 8);
}

__global__ void read_pair(const void *address) {
    machine::load_data<machine::caching::allowed>(static_cast<const machine::pair *>(address));
}

void misaligned_pair() {
    run(read_pair, 1, 1, pinned(4) + 1);
}

void pageable_memory() {
    const machine::pair on_host = {};
    run(read_pair, 1, 1, &on_host);
}

void host_access() {
    uint64_t *gpu = nullptr;
    CALL(hipMalloc(&gpu, 16));
    run(read_pair, 1, 1, gpu);
    fprintf(stderr, "the kernel has read it\n");
    *static_cast<volatile uint64_t *>(gpu) = 1;
}

enum class flaw {
    none,
    no_release,
    early_release,
    narrow_release,
    no_acquire,
    no_barrier,
};

enum word {
    request,
    posted,
    reply,
    answered,
    result,
    word_count
};

/* One lane writes a request, and another posts it and reads the host's reply. */
__global__ void ask(uint64_t *words, flaw mistake) {
    if (mistake == flaw::early_release) {
        machine::release<scope::system>();
    }
    if (threadIdx.x == 0) {
        words[request] = 20;
    }
    if (mistake != flaw::no_barrier) {
        machine::wave_barrier(3);
    }
    if (threadIdx.x == 0) {
        return;
    }
    if (mistake == flaw::narrow_release) {
        machine::release<scope::gpu>();
    } else if (mistake != flaw::no_release && mistake != flaw::early_release) {
        machine::release<scope::system>();
    }
    machine::store<scope::system>(&words[posted], uint64_t{1});
    while (machine::load<scope::system>(&words[answered]) == 0) {
        machine::pause(100);
    }
    if (mistake != flaw::no_acquire) {
        machine::acquire<scope::system>();
    }
    words[result] = words[reply];
}

template <flaw mistake>
void exchange() {
    const pinned words(word_count);
    hipLaunchKernelGGL(ask, 1, 2, 0, nullptr, words, mistake);
    while (__atomic_load_n(&words[posted], __ATOMIC_ACQUIRE) == 0) {
        sched_yield();
    }
    words[reply] = words[request] + 1;
    __atomic_store_n(&words[answered], 1, __ATOMIC_RELEASE);
    CALL(hipDeviceSynchronize());
    EXPECT(words[result] == 21);
}

__global__ void post(uint64_t *words) {
    machine::store<scope::system>(&words[posted], uint64_t{1});
}

/* What the host wrote before the launch needs no release in the kernel. */
void launch_releases() {
    const pinned words(word_count);
    std::thread proxy([&words] {
        while (__atomic_load_n(&words[posted], __ATOMIC_ACQUIRE) == 0) {
            sched_yield();
        }
        EXPECT(words[request] == 20);
    });
    words[request] = 20;
    run(post, 1, 1, words);
    proxy.join();
}

} // namespace

std::vector<test> fault_tests() {
    return {NAMED(sibling_spin),
            NAMED(ticket_queue),
            NAMED(split_ballot),
            NAMED(split_barrier),
            NAMED(misaligned_pair),
            NAMED(pageable_memory),
            NAMED(host_access),
            NAMED(launch_releases),
            {"sound_exchange", exchange<flaw::none>},
            {"no_release", exchange<flaw::no_release>},
            {"early_release", exchange<flaw::early_release>},
            {"narrow_release", exchange<flaw::narrow_release>},
            {"no_acquire", exchange<flaw::no_acquire>},
            {"no_barrier", exchange<flaw::no_barrier>}};
}
