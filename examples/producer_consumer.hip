/* Every locale streams messages to the next, through a ring of a few slots in that one's GPU.
 *
 * A signal tells the consumer that a slot is full, and a credit tells the producer that it is free
 * again. The two are waves of one block, so each is sure to be running while the other waits. */
#include "gpu_job.h"

#include <vector>

constexpr unsigned MESSAGES = 12;
constexpr unsigned SLOTS = 4;
constexpr unsigned WORDS = 100;

struct message {
    unsigned words[WORDS];
};

/* Each counter lies with the locale that waits on it. */
struct ring {
    message slots[SLOTS];
    uint64_t filled;
    uint64_t credits;
};

__host__ __device__ static unsigned content(int producer, unsigned number, unsigned word) {
    return (static_cast<unsigned>(producer) * MESSAGES + number) * WORDS + word + 1;
}

__device__ static void produce(ring *mine, unsigned lane, unsigned lanes) {
    __shared__ message draft;
    ring *const theirs = comm_on(mine, (comm_here() + 1) % comm_num_locales());
    for (unsigned number = 0; number < MESSAGES; number++) {
        for (unsigned word = lane; word < WORDS; word += lanes) {
            draft.words[word] = content(comm_here(), number, word);
        }
        if (number >= SLOTS) {
            comm_wait_until(&mine->credits, COMM_GT, number - SLOTS);
        }
        /* The wave makes this call together. Whoever sees the signal sees the message. */
        comm_copy_signal(&theirs->slots[number % SLOTS], &draft, 1, &theirs->filled, 1,
                         COMM_SIGNAL_ADD, COMM_BY_WAVE);
    }
}

__device__ static void consume(ring *mine, message *received, unsigned lane) {
    ring *const theirs = comm_on(mine, (comm_here() + comm_num_locales() - 1) % comm_num_locales());
    for (unsigned number = 0; number < MESSAGES; number++) {
        comm_wait_until(&mine->filled, COMM_GT, number);
        comm_copy(&received[number], &mine->slots[number % SLOTS], 1, COMM_BY_WAVE);
        /* Every lane has read its part by now, so one can give the slot back. */
        if (lane == 0) {
            comm_atomic_add(&theirs->credits, 1, nullptr, COMM_RELEASE);
        }
    }
}

__global__ static void stream_messages(ring *mine, message *received) {
    const unsigned lanes = blockDim.x / 2;
    if (threadIdx.x < lanes) {
        produce(mine, threadIdx.x, lanes);
    } else {
        consume(mine, received, threadIdx.x - lanes);
    }
}

int main() {
    const int gpu = start_job();
    int lanes = 0;
    require(hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, gpu));
    ring *const mine = symmetric_on_gpu<ring>(1);
    message *received = nullptr;
    require(hipMalloc(&received, MESSAGES * sizeof(message)));

    const dim3 two_waves(2 * static_cast<unsigned>(lanes));
    hipLaunchKernelGGL(stream_messages, dim3(1), two_waves, 0, nullptr, mine, received);
    finish_kernels();

    std::vector<message> messages(MESSAGES);
    require(comm_copy(messages.data(), received, MESSAGES, 0));
    const int producer = (comm_here() + comm_num_locales() - 1) % comm_num_locales();
    bool right = true;
    for (unsigned number = 0; number < MESSAGES; number++) {
        for (unsigned word = 0; word < WORDS; word++) {
            right = right && messages[number].words[word] == content(producer, number, word);
        }
    }
    printf("locale %d got %u messages from locale %d through %u slots: %s\n", comm_here(), MESSAGES,
           producer, SLOTS, right ? "verified" : "WRONG");

    /* Freeing GPU memory waits for the card, so first let every locale's kernel end. */
    require(comm_barrier(COMM_TEAM_ALL));
    require(hipFree(received));
    return comm_finalize() != COMM_OK || !right;
}
