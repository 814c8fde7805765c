/* One layer of a mixture of experts. Every locale has some tokens and some experts; each token
 * goes to two experts, wherever they are, and their answers come back to be combined.
 *
 * A receiver cannot know how many tokens to expect, so the signal carries the count. An expert
 * that gets none still gets its signal, from a copy of zero elements, and need not guess. */
#include "gpu_job.h"

#include <vector>

constexpr int EXPERTS_EACH = 4;
constexpr int TOKENS = 10;
constexpr unsigned FEATURES = 32;

struct token {
    float features[FEATURES];
};

/* What passes one way between one locale and one expert. */
struct parcel {
    token tokens[TOKENS];
    /* One more than the number of tokens, so zero until they have come. */
    uint64_t signal;
};

/* ---- The model, in numbers that floats hold exactly ---- */

__host__ __device__ static float input(int locale, int number, unsigned feature) {
    return static_cast<float>(locale % 100 * TOKENS + number) + static_cast<float>(feature) / 32;
}

/* A token's first or second expert. No token likes the last one of a locale. */
__host__ __device__ static int gate(int locale, int number, int choice) {
    constexpr int liked_each = EXPERTS_EACH - 1;
    const int liked = (locale + number * number + choice) % (liked_each * comm_num_locales());
    return liked / liked_each * EXPERTS_EACH + liked % liked_each;
}

__host__ __device__ static float answer(int expert, float feature) {
    return feature * static_cast<float>(expert % 32 + 2) + 1;
}

__host__ __device__ static float blend(float first, float second) {
    return 0.75F * first + 0.25F * second;
}

/* ---- The kernels. A thread has one feature, and only waits for earlier kernels. ---- */

__device__ static bool goes_to(int expert, int number) {
    return gate(comm_here(), number, 0) == expert || gate(comm_here(), number, 1) == expert;
}

__device__ static void send(parcel *theirs, const token *tokens, size_t count) {
    comm_copy_signal(theirs->tokens, tokens, count, &theirs->signal, count + 1, COMM_SIGNAL_SET,
                     COMM_BY_BLOCK);
}

/* Returns the number of tokens. */
__device__ static size_t receive(const parcel *mine) {
    return comm_wait_until(&mine->signal, COMM_NE, 0) == COMM_OK ? mine->signal - 1 : 0;
}

/* A block for each expert of the job. */
__global__ static void dispatch(parcel *questions) {
    __shared__ token packed[TOKENS];
    const auto expert = static_cast<int>(blockIdx.x);
    size_t count = 0;
    for (int number = 0; number < TOKENS; number++) {
        if (goes_to(expert, number)) {
            packed[count++].features[threadIdx.x] = input(comm_here(), number, threadIdx.x);
        }
    }
    const int place = comm_here() * EXPERTS_EACH + expert % EXPERTS_EACH;
    send(comm_on(questions, expert / EXPERTS_EACH) + place, packed, count);
}

/* A block for each pair of a sender and an expert of this locale. */
__global__ static void run_experts(const parcel *questions, parcel *answers) {
    __shared__ token packed[TOKENS];
    const auto place = static_cast<int>(blockIdx.x);
    const int expert = comm_here() * EXPERTS_EACH + place % EXPERTS_EACH;
    const size_t count = receive(&questions[place]);
    for (size_t index = 0; index < count; index++) {
        packed[index].features[threadIdx.x] =
            answer(expert, questions[place].tokens[index].features[threadIdx.x]);
    }
    send(comm_on(answers, place / EXPERTS_EACH) + expert, packed, count);
}

/* Answers come in the order in which the tokens were packed. */
__device__ static float answer_to(const parcel *answers, int number, int choice) {
    const int expert = gate(comm_here(), number, choice);
    int index = 0;
    for (int earlier = 0; earlier < number; earlier++) {
        index += goes_to(expert, earlier);
    }
    receive(&answers[expert]);
    return answers[expert].tokens[index].features[threadIdx.x];
}

/* A block for each token. */
__global__ static void combine(const parcel *answers, token *outputs) {
    const auto number = static_cast<int>(blockIdx.x);
    outputs[number].features[threadIdx.x] =
        blend(answer_to(answers, number, 0), answer_to(answers, number, 1));
}

/* ---- The host ---- */

static bool are_right(const token *on_gpu) {
    token outputs[TOKENS];
    require(comm_copy(outputs, on_gpu, TOKENS, 0));
    bool right = true;
    for (int number = 0; number < TOKENS; number++) {
        for (unsigned feature = 0; feature < FEATURES; feature++) {
            const float given = input(comm_here(), number, feature);
            const float expected = blend(answer(gate(comm_here(), number, 0), given),
                                         answer(gate(comm_here(), number, 1), given));
            right = right && outputs[number].features[feature] == expected;
        }
    }
    return right;
}

static int count_empty(const parcel *on_gpu, size_t count) {
    std::vector<parcel> parcels(count);
    require(comm_copy(parcels.data(), on_gpu, count, 0));
    int empty = 0;
    for (const parcel &each : parcels) {
        empty += each.signal == 1;
    }
    return empty;
}

int main() {
    start_job();
    const auto experts = static_cast<unsigned>(EXPERTS_EACH * comm_num_locales());
    parcel *const questions = symmetric_on_gpu<parcel>(experts);
    parcel *const answers = symmetric_on_gpu<parcel>(experts);
    token *const outputs = symmetric_on_gpu<token>(TOKENS);

    hipLaunchKernelGGL(dispatch, dim3(experts), dim3(FEATURES), 0, nullptr, questions);
    hipLaunchKernelGGL(run_experts, dim3(experts), dim3(FEATURES), 0, nullptr, questions, answers);
    hipLaunchKernelGGL(combine, dim3(TOKENS), dim3(FEATURES), 0, nullptr, answers, outputs);
    finish_kernels();

    const bool right = are_right(outputs);
    printf("locale %d routed %d tokens, and %d of the %u parcels that it got were empty: %s\n",
           comm_here(), TOKENS, count_empty(questions, experts), experts,
           right ? "verified" : "WRONG");
    return comm_finalize() != COMM_OK || !right;
}
