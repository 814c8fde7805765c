/* Tile copies to a peer beside the runtime's copy, and a GEMM's stores through tiles beside its
 * own. */
#include "tiles.h"

using namespace communication;

namespace {

/* ---- Copies ---- */

struct tile_shape {
    int height;
    int width;
};

constexpr tile_shape tile_shapes[] = {{16, 256}, {32, 512}, {64, 64}, {128, 128}};

/* One kernel for all shapes, since each would have its own copy of the library's code. */
__global__ void __launch_bounds__(TILE_THREADS, 4) copy_tiles(matrix dst, matrix src, int height) {
    if (height == 16) {
        copy_tile(dst, src, tile_view<16, 256>{blockIdx.y, blockIdx.x});
    } else if (height == 32) {
        copy_tile(dst, src, tile_view<32, 512>{blockIdx.y, blockIdx.x});
    } else if (height == 64) {
        copy_tile(dst, src, tile_view<64, 64>{blockIdx.y, blockIdx.x});
    } else {
        copy_tile(dst, src, tile_view<128, 128>{blockIdx.y, blockIdx.x});
    }
}

struct copying {
    matrix dst;
    matrix src;
    tile_shape shape;
};

dim3 grid_for(const matrix &whole, int height, int width) {
    return {static_cast<unsigned>((whole.columns - 1) / width + 1),
            static_cast<unsigned>((whole.rows - 1) / height + 1)};
}

void run_tile_copies(void *context, size_t repeats) {
    const copying job = *static_cast<copying *>(context);
    const dim3 grid = grid_for(job.src, job.shape.height, job.shape.width);
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        hipLaunchKernelGGL(copy_tiles, grid, dim3(TILE_THREADS), 0, nullptr, job.dst, job.src,
                           job.shape.height);
    }
    finish_kernels();
}

/* The same bytes between the same buffers, in one piece. */
void run_whole_copies(void *context, size_t repeats) {
    const copying job = *static_cast<copying *>(context);
    float *const mapped = comm_local(job.dst.data);
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        gpu_require(hipMemcpyAsync(mapped, job.src.data, bytes_of(job.src), hipMemcpyDeviceToDevice,
                                   nullptr));
    }
    gpu_require(hipDeviceSynchronize());
}

/* The winner is timed afresh, since the best of several trials may be a lucky one. */
tile_shape best_shape(const task *task, copying job) {
    tile_shape best = tile_shapes[0];
    double shortest = HUGE_VAL;
    for (const tile_shape &shape : tile_shapes) {
        job.shape = shape;
        loop trial = {run_tile_copies, 0};
        measure_loops(&trial, 1, &job, task->seconds / 4);
        printf("trial %s: tiles of %d x %d take %.1f us\n", task->key, shape.height, shape.width,
               trial.seconds * 1e6);
        best = trial.seconds < shortest ? shape : best;
        shortest = std::fmin(trial.seconds, shortest);
    }
    return best;
}

void time_copy(const task *task, int64_t side, bool transposes) {
    if (device_size() <= TARGET) {
        harness_fail(task->key, "needs two processes or more");
    }
    choose_gpu();
    const matrix src = new_matrix(side, side);
    const matrix dst = new_matrix(side, side);
    copying job = {transposes ? dst.on(TARGET).transposed() : dst.on(TARGET), src, tile_shapes[0]};
    if (device_rank() == ORIGIN) {
        if (!comm_local(job.dst.data)) {
            harness_fail(task->key, "needs a peer whose GPU memory can be mapped");
        }
        fill(src);
        job.shape = best_shape(task, job);
        loop loops[] = {{run_tile_copies, 0}, {run_whole_copies, 0}};
        measure_loops(loops, 2, &job, task->seconds);
        harness_report_time(task, "copy", loops[0].seconds);
        harness_report_time(task, "runtime", loops[1].seconds);
        harness_report_route(task, comm_route(job.dst.data, src.data));
        clear({comm_local(job.dst.data), side, side});
        run_tile_copies(&job, 1);
        harness_verify(task, holds(dst.on(TARGET), [=](int64_t row, int64_t column) {
                           return transposes ? element_at(column, row) : element_at(row, column);
                       }));
    }
    free_matrix(dst);
    free_matrix(src);
}

void straight_copy(const task *task) {
    time_copy(task, side_of(task), false);
}

void transposing_copy(const task *task) {
    time_copy(task, side_of(task), true);
}

void ragged_copy(const task *task) {
    time_copy(task, (side_of(task) - 1) | 1, false);
}

/* ---- A GEMM ---- */

constexpr int SQUARE = 128;
constexpr int SLICE = 8;

/* Each thread has four squares of 4 x 4, half a tile apart. */
struct gemm_layout {
    static constexpr int height = SQUARE;
    static constexpr int width = SQUARE;
    static constexpr int threads = TILE_THREADS;
    static constexpr int count = 64;
    static constexpr int run = 4;

    __device__ static int spread(unsigned group, int index) {
        return static_cast<int>(group % 16 * 4) + index / 4 * (SQUARE / 2) + index % 4;
    }

    __device__ int row(int value) const {
        return spread(threadIdx.x / 16, value / 8);
    }

    __device__ int column(int value) const {
        return spread(threadIdx.x, value % 8);
    }
};

struct alignas(16) quad {
    float at[4];
};

/* c = a' b, for dense matrices whose side is a multiple of SQUARE. */
template <bool through_tiles>
__global__ void __launch_bounds__(TILE_THREADS, 2)
    multiply(matrix c, const quad *a, const quad *b) {
    __shared__ quad slices[2][2][SLICE][SQUARE / 4];
    tile<float, gemm_layout> sums(tile_view<SQUARE, SQUARE>{blockIdx.y, blockIdx.x});
    const auto across = static_cast<unsigned>(c.columns / 4);
    const unsigned depth = threadIdx.x / 32;
    const unsigned lane = threadIdx.x % 32;
    unsigned in_a = depth * across + blockIdx.y * 32 + lane;
    quad next_a = a[in_a];
    quad next_b = b[in_a + (blockIdx.x - blockIdx.y) * 32];
    for (unsigned slice = 0; slice < across * 4 / SLICE; slice++) {
        auto &staged = slices[slice % 2];
        staged[0][depth][lane] = next_a;
        staged[1][depth][lane] = next_b;
        __syncthreads();
        if (slice + 1 < across * 4 / SLICE) {
            in_a += SLICE * across;
            next_a = a[in_a];
            next_b = b[in_a + (blockIdx.x - blockIdx.y) * 32];
        }
        COMM_DEVICE_UNROLL
        for (int k = 0; k < SLICE; k++) {
            const quad left[] = {staged[0][k][threadIdx.x / 16],
                                 staged[0][k][threadIdx.x / 16 + 16]};
            const quad right[] = {staged[1][k][threadIdx.x % 16],
                                  staged[1][k][threadIdx.x % 16 + 16]};
            COMM_DEVICE_UNROLL
            for (int i = 0; i < sums.count; i++) {
                sums.values[i] += left[i / 32].at[i / 8 % 4] * right[i / 4 % 2].at[i % 4];
            }
        }
    }
    if constexpr (through_tiles) {
        store_tile(c.on(comm_here()), sums);
    } else {
        quad *const corner =
            reinterpret_cast<quad *>(c.data) + (blockIdx.y * SQUARE * across + blockIdx.x * 32);
        COMM_DEVICE_UNROLL
        for (int i = 0; i < sums.count; i += 4) {
            corner[sums.layout.row(i) * static_cast<int>(across) + sums.layout.column(i) / 4] = {
                {sums.values[i], sums.values[i + 1], sums.values[i + 2], sums.values[i + 3]}};
        }
    }
}

struct multiplying {
    matrix product;
    matrix factor;
};

template <bool through_tiles>
void run_gemms(void *context, size_t repeats) {
    const multiplying job = *static_cast<multiplying *>(context);
    const auto *const factor = reinterpret_cast<const quad *>(job.factor.data);
    const dim3 grid = grid_for(job.product, SQUARE, SQUARE);
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        hipLaunchKernelGGL(multiply<through_tiles>, grid, dim3(TILE_THREADS), 0, nullptr,
                           job.product, factor, factor);
    }
    finish_kernels();
}

void gemm(const task *task) {
    const int64_t side = side_of(task);
    if (side % SQUARE != 0 ||
        side * side * int64_t{sizeof(float)} != static_cast<int64_t>(task->bytes)) {
        harness_fail(task->key, "needs a square matrix of floats whose side is a multiple of 128");
    }
    choose_gpu();
    multiplying job = {new_matrix(side, side), new_matrix(side, side)};
    fill(job.factor);
    loop loops[] = {{run_gemms<true>, 0}, {run_gemms<false>, 0}};
    measure_loops(loops, 2, &job, task->seconds);
    harness_report_time(task, "copy", loops[0].seconds);
    harness_report_time(task, "plain", loops[1].seconds);
    harness_report_route(task, comm_route(job.product.on(comm_here()).data, job.factor.data));
    const auto product_at = [side](int64_t row, int64_t column) {
        float sum = 0;
        for (int64_t k = 0; k < side; k++) {
            sum += element_at(k, row) * element_at(k, column);
        }
        return sum;
    };
    for (const loop &timed : loops) {
        clear(job.product);
        timed.run(&job, 1);
        harness_verify(task, holds(job.product, product_at, side / 2 + 1));
    }
    free_matrix(job.factor);
    free_matrix(job.product);
}

} // namespace

const workload *tile_workloads() {
    static const workload list[] = {
        {"tile-copy", straight_copy},
        {"tile-transpose", transposing_copy},
        {"tile-ragged", ragged_copy},
        {"tile-gemm", gemm},
        {},
    };
    return list;
}
