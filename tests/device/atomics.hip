/* Every atomic operation, and many of them on one word. */
#include "model.h"

#include <thread>

namespace {

template <class T>
struct update {
    T *target;
    comm_atomic_t operation;
    T operand;
    T expected;
    /* Where the old value goes: nowhere, here directly, or here by way of a local. */
    T *old;
    bool through_local;
    comm_flags_t flags;
};

/* Each scope is more code at every call, so only two types, one of each size, try them. */
template <class T>
constexpr comm_flags_t TRIED_FLAGS = DEFERRED | COMM_RELAXED | COMM_ACQUIRE | COMM_RELEASE |
                                     (std::is_same_v<T, int32_t> || std::is_same_v<T, double>
                                          ? COMM_SCOPE_GPU | COMM_SCOPE_BLOCK
                                          : 0);

template <class T>
__device__ comm_status_t start_update(const update<T> &task, T *old) {
    const comm_flags_t flags = task.flags & TRIED_FLAGS<T>;
    if constexpr (std::is_integral_v<T>) {
        switch (task.operation) {
        case COMM_ATOMIC_AND:
            return comm_atomic_and(task.target, task.operand, old, flags);
        case COMM_ATOMIC_OR:
            return comm_atomic_or(task.target, task.operand, old, flags);
        case COMM_ATOMIC_XOR:
            return comm_atomic_xor(task.target, task.operand, old, flags);
        }
    }
    switch (task.operation) {
    case COMM_ATOMIC_LOAD:
        return comm_atomic_load(task.target, old, flags);
    case COMM_ATOMIC_STORE:
        return comm_atomic_store(task.target, task.operand, flags);
    case COMM_ATOMIC_EXCHANGE:
        return comm_atomic_exchange(task.target, task.operand, old, flags);
    case COMM_ATOMIC_COMPARE_EXCHANGE:
        return comm_atomic_compare_exchange(task.target, task.expected, task.operand, old, flags);
    case COMM_ATOMIC_ADD:
        return comm_atomic_add(task.target, task.operand, old, flags);
    case COMM_ATOMIC_SUB:
        return comm_atomic_sub(task.target, task.operand, old, flags);
    case COMM_ATOMIC_MIN:
        return comm_atomic_min(task.target, task.operand, old, flags);
    default:
        return comm_atomic_max(task.target, task.operand, old, flags);
    }
}

template <class T>
__global__ void update_all(verdict *outcome, const update<T> *tasks, size_t count) {
    const size_t i = thread_in_grid();
    if (i >= count) {
        return;
    }
    const update<T> task = tasks[i];
    T local = 0;
    const comm_status_t status = start_update(task, task.through_local ? &local : task.old);
    KERNEL_EXPECT(is_accepted(status, task.flags) ? COMM_OK : status, COMM_OK, i);
    if (task.through_local) {
        KERNEL_EXPECT(complete(status, task.flags), COMM_OK, i);
        *task.old = local;
    }
}

template <class T>
T result_of(const update<T> &task, T before) {
    if constexpr (std::is_integral_v<T>) {
        switch (task.operation) {
        case COMM_ATOMIC_AND:
            return before & task.operand;
        case COMM_ATOMIC_OR:
            return before | task.operand;
        case COMM_ATOMIC_XOR:
            return before ^ task.operand;
        }
    }
    switch (task.operation) {
    case COMM_ATOMIC_LOAD:
        return before;
    case COMM_ATOMIC_COMPARE_EXCHANGE:
        return before == task.expected ? task.operand : before;
    case COMM_ATOMIC_ADD:
        return before + task.operand;
    case COMM_ATOMIC_SUB:
        return before - task.operand;
    case COMM_ATOMIC_MIN:
        return std::min(before, task.operand);
    case COMM_ATOMIC_MAX:
        return std::max(before, task.operand);
    default:
        return task.operand;
    }
}

/* Of either sign and nearly the full width, but no signed sum of two overflows. */
template <class T>
T random_value(uint64_t *state) {
    const auto bits = static_cast<int64_t>(pattern_random(state));
    if constexpr (std::is_integral_v<T>) {
        return static_cast<T>(bits >> (66 - 8 * sizeof(T)));
    } else {
        return static_cast<T>(bits >> 48) / 4;
    }
}

const side WORDS[] = {{DEVICE, PLAIN},        {SYMMETRIC_GPU, PLAIN}, {SYMMETRIC_GPU, OWN},
                      {SYMMETRIC_GPU, NEXT},  {LOCAL_GPU, NEXT},      {SYMMETRIC_HOST, OWN},
                      {SYMMETRIC_HOST, NEXT}, {EXPOSED_HOST, NEXT},   {PINNED, PLAIN}};
const comm_flags_t FLAGS[] = {0,
                              COMM_RELAXED,
                              COMM_ACQUIRE,
                              COMM_RELEASE,
                              COMM_UNORDERED,
                              COMM_NONBLOCKING,
                              COMM_NONBLOCKING | COMM_RELAXED,
                              DEFERRED,
                              COMM_SCOPE_GPU,
                              COMM_SCOPE_BLOCK | COMM_RELAXED,
                              COMM_SCOPE_GPU | COMM_UNORDERED};

template <class T>
class updates {
  public:
    void add(comm_atomic_t operation, side end, comm_flags_t flags, uint64_t *state) {
        const std::string label = "operation " + std::to_string(operation) + " on " + name_of(end) +
                                  ", flags " + std::to_string(flags);
        const uint64_t choice = pattern_random(state);
        const plan one = {memory.claim(end, 2 * sizeof(T), label) + (choice & 1 ? sizeof(T) : 0),
                          memory.claim({choice & 2 ? DEVICE : PINNED, PLAIN}, sizeof(T), label),
                          random_value<T>(state)};
        const bool fetches =
            operation == COMM_ATOMIC_LOAD || (operation != COMM_ATOMIC_STORE && choice & 12);
        memory.preset(one.target, &one.before, sizeof(T));
        plans.push_back(one);
        tasks.push_back({one.target.template as<T>(), operation, random_value<T>(state),
                         choice & 16 ? one.before : one.before + 1,
                         fetches ? one.old.template as<T>() : nullptr, fetches && choice & 32,
                         flags});
    }

    void run() {
        memory.start();
        for (size_t i = 0; i < tasks.size(); i++) {
            const T after = result_of(tasks[i], plans[i].before);
            memory.expect_value(plans[i].target, &after, sizeof after);
            if (tasks[i].old) {
                memory.expect_value(plans[i].old, &plans[i].before, sizeof(T));
            }
        }
        const pinned<update<T>> list(tasks);
        RUN(update_all<T>, static_cast<unsigned>(tasks.size() / 64 + 1), 64, list.get(),
            tasks.size());
        memory.check();
    }

  private:
    struct plan {
        place target;
        place old;
        T before;
    };

    model memory;
    std::vector<plan> plans;
    std::vector<update<T>> tasks;
};

template <class T>
void check_operations(const char *type) {
    harness_describe("%s", type);
    const comm_atomic_t last = std::is_integral_v<T> ? COMM_ATOMIC_XOR : COMM_ATOMIC_MAX;
    uint64_t state = sizeof(T) + strlen(type);
    updates<T> all;
    for (comm_atomic_t operation = COMM_ATOMIC_LOAD; operation <= last; operation++) {
        for (const side end : WORDS) {
            for (comm_flags_t flags : FLAGS) {
                /* PCIe has no system scope for host memory that the library does not know. */
                flags |= end.kind == PINNED && (flags & COMM_SCOPE_BLOCK) == 0 ? COMM_SCOPE_GPU : 0;
                if ((flags & ~TRIED_FLAGS<T>) == 0 && is_sampled(pattern_random(&state), 4)) {
                    all.add(operation, end, flags, &state);
                }
            }
        }
    }
    all.run();
}

struct counters {
    uint64_t tickets;
    double halves;
};

__global__ void contend(verdict *outcome, counters *shared, uint64_t *taken, unsigned rounds) {
    for (unsigned round = 0; round < rounds; round++) {
        uint64_t ticket = 0;
        KERNEL_OK(comm_atomic_add(&shared->tickets, 1, &ticket, round % 2 ? 0 : COMM_RELAXED));
        KERNEL_OK(comm_atomic_add(&shared->halves, 0.5, nullptr, COMM_UNORDERED));
        taken[thread_in_grid() * rounds + round] = ticket;
    }
}

/* Locale 0 counts how often each ticket was drawn. */
void expect_each_ticket_once(const std::vector<uint64_t> &mine, size_t total) {
    auto *const draws = static_cast<uint32_t *>(job_allocate(total * sizeof(uint32_t), COMM_HOST));
    for (const uint64_t ticket : mine) {
        REQUIRE(ticket < total, "ticket %" PRIu64 " of %zu was drawn", ticket, total);
        REQUIRE_OK(comm_atomic_add(comm_on(draws, 0) + ticket, 1, nullptr, COMM_UNORDERED));
    }
    BARRIER();
    for (size_t ticket = 0; ticket < total && comm_here() == 0; ticket++) {
        REQUIRE(draws[ticket] == 1, "ticket %zu was drawn %u times", ticket, draws[ticket]);
    }
    REQUIRE_OK(comm_free(draws));
}

void check_contention(comm_memory_t where) {
    harness_describe("%s memory", where == COMM_GPU ? "GPU" : "host");
    const unsigned blocks = scaled(2, 16);
    const unsigned threads = scaled(20, 64);
    const unsigned rounds = 4;
    const size_t by_kernel = size_t{blocks} * threads * rounds;
    const size_t by_host = 20;
    const size_t by_owner = where == COMM_HOST ? 500 : 0;
    auto *const memory = static_cast<counters *>(job_allocate(sizeof(counters), where));
    counters *const shared = comm_on(memory, 0);
    const pinned<uint64_t> taken(by_kernel);
    std::vector<uint64_t> tickets(by_host);
    std::vector<uint64_t> owners(comm_here() == 0 ? by_owner : 0);

    START(contend, blocks, threads, shared, taken.get(), rounds);
    std::thread owner([&] {
        for (uint64_t &ticket : owners) {
            ticket = __atomic_fetch_add(&memory->tickets, 1, __ATOMIC_RELAXED);
            system_sleep(1e-5);
        }
    });
    for (uint64_t &ticket : tickets) {
        REQUIRE_OK(comm_atomic_add(&shared->tickets, 1, &ticket, COMM_RELAXED));
        REQUIRE_OK(comm_atomic_add(&shared->halves, 0.5, nullptr, COMM_UNORDERED));
    }
    owner.join();
    FINISH();
    BARRIER();

    const size_t by_library = (by_kernel + by_host) * static_cast<size_t>(comm_num_locales());
    counters seen;
    REQUIRE_OK(comm_copy(&seen, shared, 1, COMM_UNCACHED));
    ck_assert_uint_eq(seen.tickets, by_library + by_owner);
    REQUIRE(2 * seen.halves == static_cast<double>(by_library), "the sum is %g", seen.halves);
    tickets.insert(tickets.end(), taken.get(), taken.get() + by_kernel);
    tickets.insert(tickets.end(), owners.begin(), owners.end());
    expect_each_ticket_once(tickets, by_library + by_owner);
    REQUIRE_OK(comm_free(memory));
}

/* Each block has a word of its own, and all share the one after those. */
__global__ void count_in_scopes(verdict *outcome, uint32_t *words) {
    __shared__ uint32_t arrivals;
    if (threadIdx.x == 0) {
        arrivals = 0;
    }
    __syncthreads();
    KERNEL_OK(comm_atomic_add(&arrivals, 1, nullptr, COMM_SCOPE_BLOCK));
    KERNEL_OK(comm_atomic_add(words + blockIdx.x, 1, nullptr, COMM_SCOPE_BLOCK | COMM_RELAXED));
    KERNEL_OK(comm_atomic_add(words + gridDim.x, 1, nullptr, COMM_SCOPE_GPU));
    __syncthreads();
    KERNEL_EXPECT(arrivals, blockDim.x, blockIdx.x);
}

__global__ void count_crews(verdict *outcome, uint64_t *word, comm_flags_t crew) {
    const seat mine = seat_of(crew);
    uint64_t old = 99;
    KERNEL_OK(comm_atomic_add(word + mine.in_block, 3, nullptr, crew));
    KERNEL_OK(comm_atomic_load(word + mine.in_block, &old, crew));
    KERNEL_EXPECT(old, 3, threadIdx.x);
}

START_TEST(every_operation_works_on_every_type_with_every_flag) {
    check_operations<int32_t>("int32_t");
    check_operations<uint32_t>("uint32_t");
    check_operations<int64_t>("int64_t");
    check_operations<uint64_t>("uint64_t");
    check_operations<float>("float");
    check_operations<double>("double");
}
END_TEST

START_TEST(kernels_and_hosts_contend_for_one_word) {
    check_contention(COMM_GPU);
    check_contention(COMM_HOST);
}
END_TEST

START_TEST(narrow_scopes_are_atomic_within_them) {
    const uint32_t counts[] = {70, 70, 70, 210};
    model memory;
    const place words = memory.claim_zeros({SYMMETRIC_GPU, OWN}, sizeof counts);
    memory.start();
    memory.expect_value(words, counts, sizeof counts);
    RUN(count_in_scopes, 3, 70, words.as<uint32_t>());
    memory.check();
}
END_TEST

START_TEST(a_crew_makes_one_atomic) {
    const uint64_t counts[] = {3, 3};
    for (const space kind : {SYMMETRIC_GPU, EXPOSED_HOST}) {
        model memory;
        const place by_waves = memory.claim_zeros({kind, NEXT}, sizeof counts, "waves");
        const place by_block = memory.claim_zeros({kind, NEXT}, sizeof counts, "the block");
        memory.start();
        memory.expect_value(by_waves, counts, sizeof counts);
        memory.expect_value(by_block, counts, sizeof counts[0]);
        RUN(count_crews, 1, card.wave_width + 2, by_waves.as<uint64_t>(), COMM_BY_WAVE);
        RUN(count_crews, 1, card.wave_width + 2, by_block.as<uint64_t>(), COMM_BY_BLOCK);
        memory.check();
    }
}
END_TEST

} // namespace

void suite_atomics() {
    harness_run_together(every_operation_works_on_every_type_with_every_flag);
    harness_run_together(kernels_and_hosts_contend_for_one_word);
    harness_run_together(narrow_scopes_are_atomic_within_them);
    harness_run_together(a_crew_makes_one_atomic);
}
