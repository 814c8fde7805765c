/* An ordinary GEMM's inner loop, which knows nothing of tiles, and the CPU's side of the examples.
 */
#ifndef EXAMPLES_GEMM_H
#define EXAMPLES_GEMM_H

#include "gpu_job.h"

#include <communication/tile.h>

#include <vector>

/* A block makes a square of the product, and each thread some of its rows in some of its columns.
 */
constexpr int SIDE = 32;
constexpr int THREADS = 64;
constexpr int EACH = 4;
constexpr int APART = SIDE / EACH;

struct accumulators {
    int64_t rows[EACH];
    int64_t columns[EACH];
    float sums[EACH][EACH];
};

/* The square at a row and column of a times b. */
__device__ inline accumulators multiply(communication::tensor_view<float> a,
                                        communication::tensor_view<float> b, int64_t first_row,
                                        int64_t first_column) {
    accumulators own = {};
    for (int i = 0; i < EACH; i++) {
        own.rows[i] = first_row + threadIdx.x / APART + i * APART;
        own.columns[i] = first_column + threadIdx.x % APART + i * APART;
    }
    for (int64_t k = 0; k < a.columns; k++) {
        float left[EACH];
        float right[EACH];
        for (int i = 0; i < EACH; i++) {
            left[i] = own.rows[i] < a.rows ? a.data[own.rows[i] * a.row_stride + k] : 0;
            right[i] = own.columns[i] < b.columns ? b.data[k * b.row_stride + own.columns[i]] : 0;
        }
        for (int i = 0; i < EACH * EACH; i++) {
            own.sums[i / EACH][i % EACH] += left[i / EACH] * right[i % EACH];
        }
    }
    return own;
}

/* Small integers, so that every order of summing gives the same floats. */
inline float a_at(int64_t row, int64_t k) {
    return static_cast<float>((row * row + 3 * k) % 17 - 8);
}

inline float b_at(int64_t k, int64_t column) {
    return static_cast<float>((5 * k + k * column + column) % 13 - 6);
}

/* Collective and zeroed. */
inline communication::tensor_view<float> matrix_on_gpu(int64_t rows, int64_t columns) {
    return {symmetric_on_gpu<float>(static_cast<size_t>(rows * columns)), rows, columns};
}

/* A part of the whole matrix that `element` gives. */
inline communication::tensor_view<float> part_on_gpu(float (*element)(int64_t, int64_t),
                                                     int64_t rows, int64_t columns,
                                                     int64_t first_row, int64_t first_column) {
    std::vector<float> cells;
    for (int64_t i = 0; i < rows * columns; i++) {
        cells.push_back(element(first_row + i / columns, first_column + i % columns));
    }
    const communication::tensor_view<float> part = matrix_on_gpu(rows, columns);
    require(comm_copy(part.data, cells.data(), cells.size(), 0));
    return part;
}

/* Whether c holds the whole product's columns from `first_column` on. */
inline bool is_product(communication::tensor_view<float> c, int64_t depth, int64_t first_column) {
    std::vector<float> cells(static_cast<size_t>(c.rows * c.columns));
    require(comm_copy(cells.data(), c.data, cells.size(), 0));
    bool right = true;
    for (int64_t i = 0; i < c.rows * c.columns; i++) {
        float sum = 0;
        for (int64_t k = 0; k < depth; k++) {
            sum += a_at(i / c.columns, k) * b_at(k, first_column + i % c.columns);
        }
        right = right && cells[static_cast<size_t>(i)] == sum;
    }
    return right;
}

#endif
