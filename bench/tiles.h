/* What the workloads on tiles share. A workload's size is that of a square matrix of floats. */
#ifndef BENCH_TILES_H
#define BENCH_TILES_H

#include "device.h"

extern "C" {
#include "measure.h"
}

#include <communication/tile.h>

#include <cmath>
#include <vector>

using matrix = communication::tensor_view<float>;

constexpr int TILE_THREADS = 256;

/* The locales of a node take its GPUs in turn. Returns whether each has one to itself. */
inline bool choose_gpu() {
    int gpus = 0;
    gpu_require(hipGetDeviceCount(&gpus));
    gpu_require(hipSetDevice(comm_team_rank(COMM_TEAM_NODE) % gpus));
    return comm_team_size(COMM_TEAM_NODE) <= gpus;
}

inline int64_t side_of(const task *task) {
    return std::lround(std::sqrt(static_cast<double>(task->bytes) / sizeof(float)));
}

inline size_t bytes_of(const matrix &dense) {
    return static_cast<size_t>(dense.rows * dense.columns) * sizeof(float);
}

/* Collective, symmetric and zeroed. */
inline matrix new_matrix(int64_t rows, int64_t columns) {
    return {reinterpret_cast<float *>(device_allocate(bytes_of({nullptr, rows, columns}))), rows,
            columns};
}

inline void free_matrix(const matrix &whole) {
    device_require(comm_free(whole.data));
}

/* Small integers, whose sums and products are exact. */
inline float element_at(int64_t row, int64_t column) {
    return static_cast<float>((row * 7 + column * 3 + row * column) % 31 - 15);
}

inline void fill(const matrix &dense) {
    std::vector<float> cells(bytes_of(dense) / sizeof(float));
    auto cell = cells.begin();
    for (int64_t row = 0; row < dense.rows; row++) {
        for (int64_t column = 0; column < dense.columns; column++) {
            *cell++ = element_at(row, column);
        }
    }
    device_require(comm_copy(dense.data, cells.data(), cells.size(), 0));
}

inline void clear(const matrix &dense) {
    gpu_require(hipMemset(dense.data, 0, bytes_of(dense)));
    gpu_require(hipDeviceSynchronize());
}

/* Compares every `step`th element of a matrix on any locale with `expected` of its row and column.
 */
template <class Expected>
bool holds(const matrix &dense, Expected expected, int64_t step = 1) {
    std::vector<float> cells(bytes_of(dense) / sizeof(float));
    device_require(comm_copy(cells.data(), dense.data, cells.size(), 0));
    bool right = true;
    for (int64_t i = 0; i < dense.rows * dense.columns; i += step) {
        right &= cells[static_cast<size_t>(i)] == expected(i / dense.columns, i % dense.columns);
    }
    return right;
}

inline void finish_kernels() {
    gpu_require(hipGetLastError());
    gpu_require(hipDeviceSynchronize());
    device_complete();
}

#endif
