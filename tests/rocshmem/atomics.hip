/* Every atomic, in a sequence whose each result depends on all before it. */
#include "suite.h"

namespace {

/* Each caller has a word of its own on the next PE: a thread and the host, each with a context and
 * without. A sequence returns the number of the first wrong result, or 0. */
constexpr int WORDS = 4;

#define CALL(name, ...)                                                                            \
    (with_context ? rocshmem_ctx_##name(ROCSHMEM_CTX_DEFAULT, word, __VA_ARGS__)                   \
                  : rocshmem_##name(word, __VA_ARGS__))
#define GIVES(expected, ...)                                                                       \
    if (CALL(__VA_ARGS__, pe) != (expected)) {                                                     \
        return step;                                                                               \
    }                                                                                              \
    step++;
#define DOES(...)                                                                                  \
    CALL(__VA_ARGS__, pe);                                                                         \
    rocshmem_quiet();

/* Each takes the word from 6 to 6, but for the first. */
#define ACCESSES(name)                                                                             \
    DOES(name##_atomic_set, 9)                                                                     \
    GIVES(9, name##_atomic_swap, 6)                                                                \
    GIVES(6, name##_atomic_fetch)
#define ARITHMETIC(name)                                                                           \
    ACCESSES(name)                                                                                 \
    DOES(name##_atomic_add, 10)                                                                    \
    DOES(name##_atomic_inc)                                                                        \
    GIVES(17, name##_atomic_fetch_add, 3)                                                          \
    GIVES(20, name##_atomic_fetch_inc)                                                             \
    GIVES(21, name##_atomic_compare_swap, 20, 1)                                                   \
    GIVES(21, name##_atomic_compare_swap, 21, 6)
#define BITWISE(name)                                                                              \
    ARITHMETIC(name)                                                                               \
    DOES(name##_atomic_or, 12)                                                                     \
    DOES(name##_atomic_and, 11)                                                                    \
    DOES(name##_atomic_xor, 3)                                                                     \
    GIVES(9, name##_atomic_fetch_or, 3)                                                            \
    GIVES(11, name##_atomic_fetch_and, 6)                                                          \
    GIVES(2, name##_atomic_fetch_xor, 4)

#define EVERY_WORD(X)                                                                              \
    X(ACCESSES, float, float)                                                                      \
    X(BITWISE, uint64, uint64_t)                                                                   \
    IF_EMULATED(X(ACCESSES, double, double) X(ARITHMETIC, int, int) X(ARITHMETIC, long, long)      \
                    X(ARITHMETIC, longlong, long long) X(ARITHMETIC, size,                         \
                                                         size_t) X(ARITHMETIC, ptrdiff, ptrdiff_t) \
                        X(BITWISE, uint, unsigned) X(BITWISE, ulong, unsigned long)                \
                            X(BITWISE, ulonglong, unsigned long long) X(BITWISE, int32, int32_t)   \
                                X(BITWISE, int64, int64_t) X(BITWISE, uint32, uint32_t))

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define SEQUENCE(steps, name, T)                                                                   \
    struct name##_sequence {                                                                       \
        using type = T;                                                                            \
        ANYWHERE static int run(T *word, bool with_context) {                                      \
            const int pe = next_pe();                                                              \
            int step = 1;                                                                          \
            steps(name) return 0;                                                                  \
        }                                                                                          \
    };
/* NOLINTEND(bugprone-macro-parentheses) */
EVERY_WORD(SEQUENCE)

template <class Sequence>
__global__ void run_sequence(verdict *outcome, typename Sequence::type *words) {
    KERNEL_EXPECT(Sequence::run(words + threadIdx.x, threadIdx.x != 0), 0, threadIdx.x);
}

template <class Sequence>
void check_sequence(const char *name) {
    using T = typename Sequence::type;
    harness_describe("%s", name);
    const symmetric<T> words{std::vector<T>(WORDS)};
    RUN(run_sequence<Sequence>, 1, 2, words.get());
    ck_assert_int_eq(Sequence::run(words.get() + 2, false), 0);
    ck_assert_int_eq(Sequence::run(words.get() + 3, true), 0);
    rocshmem_barrier_all();
    words.expect(std::vector<T>(WORDS, 6));
}

START_TEST(every_atomic_gives_its_result) {
#define CHECK_SEQUENCE(steps, name, T) check_sequence<name##_sequence>(#name);
    EVERY_WORD(CHECK_SEQUENCE)
}
END_TEST

__global__ void count_everywhere(verdict *outcome, uint64_t *counter) {
    for (int pe = 0; pe < rocshmem_n_pes(); pe++) {
        rocshmem_uint64_atomic_inc(counter, pe);
    }
    rocshmem_barrier_all_wg();
    const int total = static_cast<int>(THREADS) * rocshmem_n_pes();
    KERNEL_EXPECT(rocshmem_signal_fetch(counter), total, 0);
    KERNEL_EXPECT(rocshmem_signal_fetch_wave(counter), total, 1);
    KERNEL_EXPECT(rocshmem_signal_fetch_wg(counter), total, 2);
}

START_TEST(a_barrier_completes_every_threads_atomics) {
    const symmetric<uint64_t> counter({0});
    RUN(count_everywhere, 1, THREADS, counter.get());
    ck_assert_uint_eq(rocshmem_signal_fetch(counter.get()),
                      THREADS * static_cast<uint64_t>(comm_num_locales()));
}
END_TEST

} // namespace

void rocshmem_atomics() {
    harness_run_together(every_atomic_gives_its_result);
    harness_run_together(a_barrier_completes_every_threads_atomics);
}
