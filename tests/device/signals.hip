/* Copies with a signal, and waiting for a word. */
#include "model.h"

namespace {

constexpr uint64_t UNSIGNALLED = 5;

struct message {
    unsigned char *dst;
    const unsigned char *src;
    size_t bytes;
    uint64_t *signal;
    uint64_t value;
    comm_signal_t how;
    comm_flags_t flags;
    /* The same message from the previous locale. */
    const unsigned char *inbox;
    const uint64_t *bell;
    uint64_t rung;
    unsigned char ends[2];
};

/* Block 0 sends, and one thread of block 1 looks at each message as soon as its signal shows. */
__global__ void exchange_messages(verdict *outcome, const message *messages, size_t count,
                                  comm_flags_t crew) {
    const seat mine = seat_of(crew);
    for (size_t i = mine.in_block; i < count && blockIdx.x == 0; i += mine.per_block) {
        const message one = messages[i];
        const comm_status_t status = comm_copy_signal(one.dst, one.src, one.bytes, one.signal,
                                                      one.value, one.how, one.flags | crew);
        KERNEL_EXPECT(is_accepted(status, one.flags) ? COMM_OK : status, COMM_OK, i);
    }
    for (size_t i = 0; i < count && blockIdx.x == 1 && threadIdx.x == 0; i++) {
        const message one = messages[i];
        KERNEL_EXPECT(comm_wait_until(one.bell, COMM_NE, UNSIGNALLED), COMM_OK, i);
        if (one.bytes > 0) {
            KERNEL_EXPECT(peek(outcome, one.inbox + one.bytes - 1, 1), one.ends[1], i);
            KERNEL_EXPECT(peek(outcome, one.inbox, 1), one.ends[0], i);
        }
        KERNEL_EXPECT(peek(outcome, one.bell, sizeof *one.bell), one.rung, i);
    }
}

struct message_plan {
    place dst;
    place src;
    place signal;
    size_t bytes;
};

message prepare(model &memory, const message_plan &plan, uint64_t choice) {
    const comm_signal_t how = choice & 1 ? COMM_SIGNAL_ADD : COMM_SIGNAL_SET;
    const uint64_t value = choice | UINT64_C(1) << 63;
    const uint64_t rung = how == COMM_SIGNAL_ADD ? UNSIGNALLED + value : value;
    const unsigned char *const sent = memory.initial(plan.src, 1);
    memory.expect_copy(plan.dst, plan.src, plan.bytes);
    memory.expect_value(plan.signal, &rung, sizeof rung);
    return {plan.bytes > 0 ? plan.dst.bytes() : nullptr,
            plan.bytes > 0 ? plan.src.bytes() : nullptr,
            plan.bytes,
            plan.signal.as<uint64_t>(),
            value,
            how,
            copy_flags(choice >> 8),
            plan.dst.at_home().bytes(),
            plan.signal.at_home().as<uint64_t>(),
            rung,
            {sent[0], sent[std::max<size_t>(plan.bytes, 1) - 1]}};
}

void check_messages(comm_flags_t crew) {
    static const side SOURCES[] = {{DEVICE, PLAIN}, {SYMMETRIC_GPU, OWN}, {LOCAL_HOST, THIRD}};
    harness_describe("crew %#x", crew);
    model memory;
    std::vector<message_plan> plans;
    uint64_t state = crew;
    for (const space data : {SYMMETRIC_GPU, SYMMETRIC_HOST, LOCAL_GPU, EXPOSED_HOST}) {
        for (const space word : {SYMMETRIC_GPU, SYMMETRIC_HOST, EXPOSED_HOST}) {
            for (const size_t bytes : {0U, 8U, 101U, 3000U, scaled(17000, 300000)}) {
                if (!is_sampled(pattern_random(&state), crew == BY_THREAD ? 2 : 3)) {
                    continue;
                }
                const std::string label =
                    std::to_string(bytes) + " bytes with a signal in " + name_of({word, NEXT});
                const side source = SOURCES[pattern_random_below(&state, COUNT_OF(SOURCES))];
                plans.push_back({memory.claim({data, NEXT}, bytes, label),
                                 memory.claim(source, bytes, label),
                                 memory.claim({word, NEXT}, sizeof(uint64_t), label), bytes});
                memory.preset(plans.back().signal, &UNSIGNALLED, sizeof UNSIGNALLED);
            }
        }
    }
    memory.start();
    const pinned<message> messages(plans.size());
    for (size_t i = 0; i < plans.size(); i++) {
        messages[i] = prepare(memory, plans[i], pattern_random(&state));
    }
    RUN(exchange_messages, 2, crew == BY_THREAD ? 8 : card.wave_width + 2, messages.get(),
        plans.size(), crew);
    memory.check();
}

/* All signals go to one word, and each says that one more word of data is there. */
__global__ void count_arrivals(verdict *outcome, uint64_t *data, uint64_t *signal, unsigned total) {
    const uint64_t number = static_cast<unsigned>(comm_here()) * blockDim.x + threadIdx.x;
    KERNEL_OK(comm_copy_signal(comm_on(data, 0) + number, &number, 1, comm_on(signal, 0), 1,
                               COMM_SIGNAL_ADD, threadIdx.x % 2 ? COMM_UNORDERED : 0));
    __syncthreads();
    if (comm_here() == 0) {
        KERNEL_OK(comm_wait_until(signal, COMM_EQ, total));
        for (unsigned i = threadIdx.x; i < total; i += blockDim.x) {
            KERNEL_EXPECT(data[i], i, i);
        }
    }
}

constexpr comm_compare_t COMPARISONS = COMM_GE + 1;

template <class T>
__global__ void wait_in_turn(verdict *outcome, const T *words, T bound, uint64_t *started) {
    for (comm_compare_t compare = 0; compare < COMPARISONS; compare++) {
        kernel_tells(started, static_cast<uint64_t>(compare) + 1);
        KERNEL_OK(comm_wait_until(words + compare, compare, bound));
    }
    kernel_tells(started, COMPARISONS + 1);
}

/* Each word starts as near to ending its wait as it can be. */
template <class T>
void check_comparisons(side end, T bound) {
    harness_describe("a word of %zu bytes in %s", sizeof(T), name_of(end).c_str());
    const T below = bound - 1;
    const T above = bound + 1;
    const T misses[COMPARISONS] = {above, bound, bound, above, bound, below};
    const T hits[COMPARISONS] = {bound, above, below, bound, above, bound};
    static_assert(COMM_EQ == 0 && COMM_NE == 1 && COMM_LT == 2 && COMM_LE == 3 && COMM_GT == 4);
    model memory;
    const place words = memory.claim(end, sizeof misses);
    memory.preset(words, misses, sizeof misses);
    memory.start();
    const pinned<uint64_t> started(1);
    START(wait_in_turn<T>, 1, 1, words.as<T>(), bound, started.get());
    for (unsigned compare = 0; compare < COMPARISONS; compare++) {
        system_await(started.get(), compare + 1);
        system_sleep(0.002);
        REQUIRE(__atomic_load_n(started.get(), __ATOMIC_ACQUIRE) == compare + 1,
                "comparison %u did not wait", compare);
        REQUIRE_OK(comm_atomic_store(words.as<T>() + compare, hits[compare], 0));
    }
    FINISH();
    BARRIER();
}

__global__ void wait_for_zero(verdict *outcome, const uint64_t *word, comm_status_t expected) {
    KERNEL_EXPECT(comm_wait_until(word, COMM_EQ, 0), expected, 0);
}

START_TEST(whoever_sees_a_signal_sees_its_data) {
    for (const comm_flags_t crew : CREWS) {
        check_messages(crew);
    }
}
END_TEST

START_TEST(signals_from_all_locales_add_up) {
    const unsigned threads = scaled(40, 200);
    const unsigned total = threads * static_cast<unsigned>(comm_num_locales());
    model memory;
    const place data = memory.claim({SYMMETRIC_GPU, PLAIN}, total * sizeof(uint64_t));
    const place signal = memory.claim_zeros({SYMMETRIC_GPU, PLAIN}, sizeof(uint64_t));
    memory.start();
    RUN(count_arrivals, 1, threads, data.as<uint64_t>(), signal.as<uint64_t>(), total);
}
END_TEST

START_TEST(every_comparison_waits_until_it_holds) {
    for (const side end : {side{SYMMETRIC_GPU, PLAIN}, side{SYMMETRIC_HOST, OWN}}) {
        check_comparisons<int32_t>(end, 0);
        check_comparisons<uint64_t>(end, UINT64_C(1) << 63);
        check_comparisons<double>(end, -1.5);
    }
    check_comparisons<int32_t>({LOCAL_GPU, OWN}, 0);
    check_comparisons<int32_t>({EXPOSED_HOST, OWN}, 0);
}
END_TEST

START_TEST(only_cuda_can_wait_on_exposed_device_memory) {
    const bool is_cuda = strcmp(KERNEL_VARIANT, "nvcc") == 0;
    const comm_status_t expected = is_cuda ? COMM_OK : COMM_ERR_UNSUPPORTED;
    model memory;
    const place word = memory.claim_zeros({EXPOSED_GPU, OWN}, sizeof(uint64_t));
    memory.start();
    for (const uint64_t *pointer : {word.as<uint64_t>(), word.plain<uint64_t>()}) {
        capture_begin();
        RUN(wait_for_zero, 1, 1, pointer, expected);
        const comm_status_t fenced = comm_fence();
        capture_end();
        ck_assert_int_eq(fenced, expected);
    }
}
END_TEST

} // namespace

void suite_signals() {
    harness_run_together(whoever_sees_a_signal_sees_its_data);
    harness_run_together(signals_from_all_locales_add_up);
    harness_run_together(every_comparison_waits_until_it_holds);
    harness_run_together(only_cuda_can_wait_on_exposed_device_memory);
}
