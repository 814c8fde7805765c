/* Every put and get, by threads in divergent code, waves, blocks and the host. */
#include "suite.h"

namespace {

enum form {
    PUT,
    PUT_NBI,
    PUT_SIGNAL,
    PUT_SIGNAL_NBI,
    GET,
    GET_NBI,
    /* These go element by element, and have no crews. */
    P,
    G,
    FORMS
};

enum caller {
    THREAD,
    WAVE,
    BLOCK,
    HOST,
    CALLERS
};

/* Each form fills a row, but for its last element. Callers take a row's slices in turn. */
constexpr size_t SLICE = 5;
constexpr size_t SLICES = 3;
constexpr size_t ROW = SLICE * SLICES + 1;
constexpr size_t ROWS = size_t{2} * FORMS * CALLERS;

template <class T>
struct order {
    int form;
    bool with_context;
    rocshmem_ctx_t ctx;
    T *dest;
    const T *source;
    uint64_t *signal;
    int pe;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define EITHER_WAY(name, ...)                                                                      \
    (o.with_context ? rocshmem_ctx_##name(o.ctx, __VA_ARGS__) : rocshmem_##name(__VA_ARGS__))
#define RANGE(name) EITHER_WAY(name, o.dest, o.source, count, o.pe)
#define SIGNAL(name)                                                                               \
    EITHER_WAY(name, o.dest, o.source, count, o.signal, 1, ROCSHMEM_SIGNAL_ADD, o.pe)
#define RANGES(put, get, suffix)                                                                   \
    (o.form == PUT              ? RANGE(put##suffix)                                               \
     : o.form == PUT_NBI        ? RANGE(put##_nbi##suffix)                                         \
     : o.form == PUT_SIGNAL     ? SIGNAL(put##_signal##suffix)                                     \
     : o.form == PUT_SIGNAL_NBI ? SIGNAL(put##_signal_nbi##suffix)                                 \
     : o.form == GET            ? RANGE(get##suffix)                                               \
                                : RANGE(get##_nbi##suffix))

#define FAMILY(family, T, put, get, word)                                                          \
    struct family {                                                                                \
        using type = T;                                                                            \
        ANYWHERE static void alone(const order<T> &o, size_t count) {                              \
            for (size_t i = 0; o.form >= P && i < count; i++) {                                    \
                T value = static_cast<T>(                                                          \
                    EITHER_WAY(word##_g, o.source + i, o.form == G ? o.pe : rocshmem_my_pe()));    \
                EITHER_WAY(word##_p, o.dest + i, value, o.form == P ? o.pe : rocshmem_my_pe());    \
            }                                                                                      \
            o.form < P ? RANGES(put, get, ) : void();                                              \
        }                                                                                          \
        __device__ static void together(const order<T> &o, size_t count, int who) {                \
            who == WAVE ? RANGES(put, get, _wave) : RANGES(put, get, _wg);                         \
        }                                                                                          \
    };
/* NOLINTEND(bugprone-macro-parentheses) */

#define TYPED_FAMILY(name, T) FAMILY(name##_family, T, name##_put, name##_get, name)
EVERY_TYPE(TYPED_FAMILY)
FAMILY(mem_family, signed char, putmem, getmem, schar)

ANYWHERE bool exists(int who, int form) {
    return form < P || who == THREAD || who == HOST;
}

ANYWHERE size_t row_of(int who, int variant) {
    return static_cast<size_t>(who) * 2 * FORMS + static_cast<size_t>(variant);
}

template <class T>
ANYWHERE order<T> order_for(order<T> base, int who, int variant, size_t slice) {
    base.form = variant / 2;
    base.with_context = variant % 2 != 0;
    base.dest += row_of(who, variant) * ROW + slice * SLICE;
    base.source += slice * SLICE;
    base.signal += row_of(who, variant);
    return base;
}

template <class Family>
__global__ void copy_rows(verdict *outcome, order<typename Family::type> base) {
    __shared__ rocshmem_ctx_t ctx;
    rocshmem_wg_init();
    KERNEL_EXPECT(rocshmem_wg_ctx_create(ROCSHMEM_CTX_WG_PRIVATE, &ctx), 0, 0);
    base.ctx = ctx;
    base.pe = next_pe();
    /* Neighbouring lanes make different calls. */
    if (threadIdx.x < 2 * FORMS * SLICES) {
        Family::alone(order_for(base, THREAD, static_cast<int>(threadIdx.x % (2 * FORMS)),
                                threadIdx.x / (2 * FORMS)),
                      SLICE);
    }
    for (int who = WAVE; who <= BLOCK; who++) {
        const seat mine = seat_of(who == WAVE ? COMM_BY_WAVE : COMM_BY_BLOCK);
        for (int variant = 0; variant < 2 * P; variant++) {
            for (size_t slice = mine.in_block; slice < SLICES; slice += mine.per_block) {
                Family::together(order_for(base, who, variant, slice), SLICE, who);
            }
        }
    }
    rocshmem_wg_ctx_destroy(&ctx);
    rocshmem_wg_finalize();
}

template <class Family>
void check_family(const char *name) {
    using T = typename Family::type;
    harness_describe("%s", name);
    const symmetric<T> source(values_of<T>(rocshmem_my_pe(), ROW));
    const symmetric<T> dest{std::vector<T>(ROWS * ROW)};
    const symmetric<uint64_t> signals{std::vector<uint64_t>(ROWS)};
    order<T> base = {PUT, false, {}, dest.get(), source.get(), signals.get(), next_pe()};
    RUN(copy_rows<Family>, 1, THREADS, base);
    ck_assert_int_eq(rocshmem_ctx_create(0, &base.ctx), ROCSHMEM_SUCCESS);
    for (size_t i = 0; i < size_t{2} * FORMS * SLICES; i++) {
        Family::alone(order_for(base, HOST, static_cast<int>(i / SLICES), i % SLICES), SLICE);
    }
    rocshmem_ctx_destroy(base.ctx);
    rocshmem_barrier_all();

    std::vector<T> rows(ROWS * ROW);
    std::vector<uint64_t> counts(ROWS);
    for (int who = 0; who < CALLERS; who++) {
        for (int variant = 0; variant < 2 * FORMS && exists(who, variant / 2); variant++) {
            const int form = variant / 2;
            const bool gets = form == GET || form == GET_NBI || form == G;
            const std::vector<T> row = values_of<T>(gets ? next_pe() : previous_pe(), ROW - 1);
            std::copy(row.begin(), row.end(), &rows[row_of(who, variant) * ROW]);
            counts[row_of(who, variant)] =
                form == PUT_SIGNAL || form == PUT_SIGNAL_NBI ? SLICES : 0;
        }
    }
    dest.expect(rows);
    signals.expect(counts);
}

START_TEST(every_form_moves_its_elements) {
#define CHECK_FAMILY(name, T) check_family<name##_family>(#name);
    EVERY_TYPE(CHECK_FAMILY)
    check_family<mem_family>("mem");
}
END_TEST

constexpr size_t LONG_COUNT = 3000;

/* The source is overwritten as soon as a put returns, and the flag follows a fence. */
__global__ void reuse_source(verdict *outcome, double *dest, double *source, int *flag) {
    rocshmem_double_put_wg(dest, source, LONG_COUNT, next_pe());
    for (size_t i = threadIdx.x; i < LONG_COUNT; i += blockDim.x) {
        source[i] = 0;
    }
    if (threadIdx.x == 0) {
        rocshmem_fence();
        rocshmem_int_p(flag, 1, next_pe());
        rocshmem_int_wait_until(flag, ROCSHMEM_CMP_EQ, 1);
        KERNEL_EXPECT(dest[LONG_COUNT - 1] != 0, true, 0);
    }
}

START_TEST(a_put_is_done_with_its_source) {
    const symmetric<double> source(values_of<double>(rocshmem_my_pe(), LONG_COUNT));
    const symmetric<double> dest{std::vector<double>(LONG_COUNT)};
    const symmetric<int> flag({0});
    RUN(reuse_source, 1, THREADS, dest.get(), source.get(), flag.get());
    dest.expect(values_of<double>(previous_pe(), LONG_COUNT));
    rocshmem_barrier_all();

    const std::vector<double> zeros(LONG_COUNT);
    rocshmem_double_put(source.get(), dest.get(), LONG_COUNT, next_pe());
    card_move(dest.get(), zeros.data(), LONG_COUNT * sizeof(double));
    rocshmem_barrier_all();
    const int sender = (previous_pe() + rocshmem_n_pes() - 1) % rocshmem_n_pes();
    source.expect(values_of<double>(sender, LONG_COUNT));
}
END_TEST

} // namespace

void rocshmem_copies() {
    harness_run_together(every_form_moves_its_elements);
    harness_run_together(a_put_is_done_with_its_source);
}
