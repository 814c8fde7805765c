/* A 5-point stencil on a periodic grid, with all its steps and halo exchanges in one kernel.
 *
 * The grid is cut into strips of rows, a few to each locale. A strip sends its edges to its two
 * neighbours and waits for theirs, in the same way whether they are on this GPU or another node. */
#include "gpu_job.h"

#include <algorithm>
#include <vector>

constexpr int STRIPS_EACH = 3;
constexpr int ROWS = 4;
constexpr int COLUMNS = 48;
constexpr int STEPS = 6;
constexpr unsigned THREADS = 64;

/* Steps use the two halves in turn. A neighbour needs this strip's edge to go on, so it is never
 * more than a step ahead, and cannot overwrite a halo that is still being read. */
struct strip {
    /* The first row and the last are halos. */
    unsigned cells[2][ROWS + 2][COLUMNS];
    uint64_t arrived[2];
};

/* The weights differ so that an edge on the wrong side changes the result. */
__host__ __device__ static unsigned updated(const unsigned *above, const unsigned *row,
                                            const unsigned *below, int column) {
    return row[column] + 2 * above[column] + 3 * below[column] +
           5 * row[(column + COLUMNS - 1) % COLUMNS] + 7 * row[(column + 1) % COLUMNS];
}

/* The global pointer to a strip, by its number in the whole grid. */
__device__ static strip *strip_at(strip *strips, int number) {
    const int all = STRIPS_EACH * comm_num_locales();
    number = (number + all) % all;
    return comm_on(strips, number / STRIPS_EACH) + number % STRIPS_EACH;
}

__device__ static void send_edges(strip *strips, int index, int half) {
    strip *const above = strip_at(strips, comm_here() * STRIPS_EACH + index - 1);
    strip *const below = strip_at(strips, comm_here() * STRIPS_EACH + index + 1);
    comm_copy_signal(above->cells[half][ROWS + 1], strips[index].cells[half][1], COLUMNS,
                     &above->arrived[half], 1, COMM_SIGNAL_ADD, COMM_BY_BLOCK);
    comm_copy_signal(below->cells[half][0], strips[index].cells[half][ROWS], COLUMNS,
                     &below->arrived[half], 1, COMM_SIGNAL_ADD, COMM_BY_BLOCK);
}

__device__ static void sweep(strip *mine, int step) {
    const int half = step % 2;
    if (threadIdx.x == 0) {
        comm_wait_until(&mine->arrived[half], COMM_GE, 2 * static_cast<uint64_t>(step / 2 + 1));
    }
    __syncthreads();
    const auto &cells = mine->cells[half];
    for (unsigned cell = threadIdx.x; cell < ROWS * COLUMNS; cell += blockDim.x) {
        const unsigned row = cell / COLUMNS + 1;
        const auto column = static_cast<int>(cell % COLUMNS);
        mine->cells[1 - half][row][column] =
            updated(cells[row - 1], cells[row], cells[row + 1], column);
    }
}

/* A block with several strips sends all their edges before it waits for any. */
__global__ static void __launch_bounds__(THREADS) run_steps(strip *strips) {
    for (int step = 0; step < STEPS; step++) {
        for (unsigned index = blockIdx.x; index < STRIPS_EACH; index += gridDim.x) {
            send_edges(strips, static_cast<int>(index), step % 2);
        }
        for (unsigned index = blockIdx.x; index < STRIPS_EACH; index += gridDim.x) {
            sweep(&strips[index], step);
        }
    }
}

/* The whole grid after some steps, worked out by this CPU alone. */
static std::vector<unsigned> whole_grid(int steps) {
    const int rows = comm_num_locales() * STRIPS_EACH * ROWS;
    std::vector<unsigned> grid(static_cast<size_t>(rows) * COLUMNS);
    for (unsigned cell = 0; cell < grid.size(); cell++) {
        grid[cell] = cell * cell % 1009;
    }
    for (int step = 0; step < steps; step++) {
        const std::vector<unsigned> old = grid;
        const auto old_row = [&](int row) {
            return &old[static_cast<size_t>((row + rows) % rows) * COLUMNS];
        };
        auto cell = grid.begin();
        for (int row = 0; row < rows; row++) {
            for (int column = 0; column < COLUMNS; column++) {
                *cell++ = updated(old_row(row - 1), old_row(row), old_row(row + 1), column);
            }
        }
    }
    return grid;
}

int main() {
    const int gpu = start_job();
    strip *const strips = symmetric_on_gpu<strip>(STRIPS_EACH);
    constexpr size_t cells = size_t{ROWS} * COLUMNS;
    const size_t first = static_cast<size_t>(comm_here()) * STRIPS_EACH;
    const std::vector<unsigned> initial = whole_grid(0);
    for (size_t index = 0; index < STRIPS_EACH; index++) {
        require(comm_copy(strips[index].cells[0][1], &initial[(first + index) * cells], cells, 0));
    }

    /* Blocks wait for each other, so all must be running at once: one to a multiprocessor is safe.
     */
    int multiprocessors = 0;
    require(hipDeviceGetAttribute(&multiprocessors, hipDeviceAttributeMultiprocessorCount, gpu));
    const dim3 blocks(static_cast<unsigned>(std::min(multiprocessors, STRIPS_EACH)));
    hipLaunchKernelGGL(run_steps, blocks, dim3(THREADS), 0, nullptr, strips);
    finish_kernels();

    const std::vector<unsigned> expected = whole_grid(STEPS);
    bool right = true;
    for (size_t index = 0; index < STRIPS_EACH; index++) {
        unsigned result[cells];
        require(comm_copy(result, strips[index].cells[STEPS % 2][1], cells, 0));
        right = right && std::equal(result, result + cells, &expected[(first + index) * cells]);
    }
    printf("locale %d took %d steps on %d strips: %s\n", comm_here(), STEPS, STRIPS_EACH,
           right ? "verified" : "WRONG");
    return comm_finalize() != COMM_OK || !right;
}
