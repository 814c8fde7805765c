/* Tests of <communication/tile.h>. Each suite is collective, and runs in a job of any shape, on a
 * card or on the emulator. */
#ifndef TESTS_TILE_SUITE_H
#define TESTS_TILE_SUITE_H

#include "../device/suite.h"

#include <communication/tile.h>

#include <cmath>

using namespace communication;

void suite_views();
void suite_moves();
void suite_exact();
void suite_collectives();
void suite_reuse();
void suite_bytes();
void suite_refusals();
void suite_large();
/* It needs two locales, over TCP. */
void suite_failed_adds();
/* It needs COMM_TIMEOUT. */
void suite_timeouts();

constexpr int THREADS = 64;

/* The nearest 16-bit number with so many bits of fraction, by arithmetic and not by bits. */
inline uint16_t nearest_narrow(double value, int fraction_bits) {
    const int bias = (1 << (14 - fraction_bits)) - 1;
    const int exponent = std::max(value != 0 ? std::ilogb(value) : -bias, 1 - bias);
    const double steps = std::nearbyint(std::ldexp(std::fabs(value), fraction_bits - exponent));
    const double bits = std::ldexp(exponent + bias - 1, fraction_bits) + steps;
    return static_cast<uint16_t>(std::min(bits, std::ldexp(2 * bias + 1, fraction_bits)) +
                                 (std::signbit(value) ? 0x8000 : 0));
}

template <class T>
T element_of(int64_t value) {
    if constexpr (std::is_same_v<T, comm_half_t>) {
        return {nearest_narrow(static_cast<double>(value), 10)};
    } else if constexpr (std::is_same_v<T, comm_bfloat16_t>) {
        return {nearest_narrow(static_cast<double>(value), 7)};
    } else {
        return static_cast<T>(value);
    }
}

/* Of 8 bits and a sign, so that every type holds it, and scaled so that no 16-bit one holds a sum.
 */
inline int64_t sample(int owner, int64_t row, int64_t column, int seed = 0) {
    auto state = static_cast<uint64_t>(((seed * 64 + owner) * int64_t{4096} + row) * 4096 + column);
    const uint64_t random = pattern_random(&state);
    return (static_cast<int64_t>(random % 511) - 255) * (1 << (random >> 32) % 5);
}

/* How a tensor lies in its buffer. */
enum class form {
    dense,
    /* Rows are a multiple of 16 bytes apart. */
    padded,
    odd,
    transposed,
    /* Backwards, and with gaps between the elements. */
    scattered
};

/* A tensor in GPU memory, and what its whole buffer should hold. */
template <class T>
class matrix {
  public:
    /* Without an arena it gets a buffer of exactly its size. */
    matrix(int64_t rows, int64_t columns, form kind, void *arena = nullptr)
        : view{nullptr, rows, columns}, owns(!arena) {
        if (kind == form::padded || kind == form::odd) {
            view.row_stride = kind == form::odd ? (columns + 1) | 1 : (columns + 16) / 16 * 16;
        } else if (kind == form::transposed) {
            view = tensor_view<T>{nullptr, columns, rows}.transposed();
        } else if (kind == form::scattered) {
            view = {nullptr, rows, columns, -2 * columns - 1, 2};
            origin = (rows - 1) * -view.row_stride;
        }
        const int64_t span =
            (rows - 1) * std::abs(view.row_stride) + (columns - 1) * view.column_stride + 1;
        model.assign(static_cast<size_t>(span + (owns ? 0 : MARGIN)), element_of<T>(77));
        REQUIRE_HIP(owns ? hipMalloc(&arena, bytes()) : hipSuccess);
        buffer = static_cast<T *>(arena);
        view.data = buffer + origin;
    }
    matrix(const matrix &) = delete;
    matrix &operator=(const matrix &) = delete;
    ~matrix() {
        REQUIRE_HIP(owns ? hipFree(buffer) : hipSuccess);
    }

    size_t bytes() const {
        return model.size() * sizeof(T);
    }

    T &expected(int64_t row, int64_t column) {
        return model[static_cast<size_t>(origin + row * view.row_stride +
                                         column * view.column_stride)];
    }

    /* `value` gives an integer for a row and a column. */
    template <class Value>
    void expect(Value value) {
        for (int64_t row = 0; row < view.rows; row++) {
            for (int64_t column = 0; column < view.columns; column++) {
                expected(row, column) = element_of<T>(value(row, column));
            }
        }
    }

    void upload() const {
        card_move(buffer, model.data(), bytes());
    }

    void verify() const {
        std::vector<T> actual(model.size());
        card_move(actual.data(), buffer, bytes());
        EXPECT_BYTES(actual.data(), model.data(), bytes());
    }

    tensor_view<T> tensor() const {
        return view;
    }

    T *start() const {
        return buffer;
    }

  private:
    static constexpr int64_t MARGIN = 64;

    tensor_view<T> view;
    bool owns;
    int64_t origin = 0;
    T *buffer = nullptr;
    std::vector<T> model;
};

template <class T, class U>
__host__ __device__ tensor_view<T> view_as(const tensor_view<U> &view) {
    return {reinterpret_cast<T *>(view.data), view.rows, view.columns, view.row_stride,
            view.column_stride};
}

/* Runs one of several kinds of work. As kernels of their own, each would have the GPU's compiler go
 * through all of the library's code again. */
template <class Work, class... Kinds>
__global__ void __launch_bounds__(256) run_kind(verdict *outcome, int chosen, Work work) {
    int number = 0;
    ((number++ == chosen ? Kinds::run(outcome, work) : void()), ...);
}

/* A 16 x 16 tile as a matrix instruction leaves it in 64 threads: two runs of two in each. */
struct fragment_layout {
    static constexpr int height = 16;
    static constexpr int width = 16;
    static constexpr int threads = THREADS;
    static constexpr int count = 4;
    static constexpr int run = 2;

    __device__ int row(int value) const {
        return static_cast<int>(thread_in_block() % 32 / 4) + value / 2 * 8;
    }

    __device__ int column(int value) const {
        return static_cast<int>(thread_in_block() / 32 * 8 + thread_in_block() % 4 * 2) + value % 2;
    }
};

/* A 16 x 16 tile of zeros by a kernel's own indices, with the rows backwards. */
template <class T>
__device__ tile<T, index_layout<2, 2>> indexed_tile(tile_view<16, 16> place) {
    const auto thread = static_cast<int>(thread_in_block());
    const T values[2][2] = {};
    const int64_t rows[] = {place.row(15 - thread / 8), place.row(7 - thread / 8)};
    const int64_t columns[] = {place.column(thread % 8), place.column(thread % 8 + 8)};
    return tile_from(values, rows, columns);
}

#endif
