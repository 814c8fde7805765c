/* An MPI + HIP program that moves its halo exchange to this library, and keeps all the rest: MPI
 * starts the job and reduces, and each rank has a hipMalloc array of a different length.
 *
 * It runs the same steps with either exchange, and checks each against the CPU. */
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <communication/device.h>
#include <hip/hip_runtime.h>
#include <mpi.h>

#include <cstdio>
#include <vector>

constexpr int STEPS = 6;
constexpr unsigned THREADS = 64;

static void require(bool condition) {
    if (!condition) {
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

/* A periodic line of cells is cut into unequal parts. */
static size_t cells_of(int rank) {
    return 40 + 17 * static_cast<size_t>(rank % 5);
}

/* Two copies of a part, which the steps use in turn, each with a halo cell at both ends. */
static unsigned *half_of(unsigned *array, int rank, int step) {
    return array + (step % 2 == 0 ? 0 : cells_of(rank) + 2);
}

struct part {
    int rank;
    int left;
    int right;
    size_t cells;
    unsigned *array;
    /* New: the array's global pointer. */
    unsigned *shared;
};

/* Before: two-sided, and through the host unless this MPI takes GPU memory. */
static void exchange_with_mpi(const part &mine, int step) {
    unsigned *const line = half_of(mine.array, mine.rank, step);
    const auto shift = [](unsigned *halo, int from, const unsigned *edge, int to) {
        unsigned cell = 0;
        require(hipMemcpy(&cell, edge, sizeof cell, hipMemcpyDeviceToHost) == hipSuccess);
        MPI_Sendrecv_replace(&cell, 1, MPI_UNSIGNED, to, 0, from, 0, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
        require(hipMemcpy(halo, &cell, sizeof cell, hipMemcpyHostToDevice) == hipSuccess);
    };
    shift(line + mine.cells + 1, mine.right, line + 1, mine.left);
    shift(line, mine.left, line + mine.cells, mine.right);
}

/* After: from GPU to GPU. The lengths differ, so offsets are added after comm_on. */
static void exchange_with_copies(const part &mine, int step) {
    const unsigned *const line = half_of(mine.array, mine.rank, step);
    unsigned *const left = half_of(comm_on(mine.shared, mine.left), mine.left, step);
    unsigned *const right = half_of(comm_on(mine.shared, mine.right), mine.right, step);
    require(comm_copy(left + cells_of(mine.left) + 1, line + 1, 1, COMM_NONBLOCKING) >= 0);
    require(comm_copy(right, line + mine.cells, 1, COMM_NONBLOCKING) >= 0);
    require(comm_barrier(COMM_TEAM_ALL) == COMM_OK);
}

/* The weights differ so that an edge on the wrong side changes the result. */
__host__ __device__ static unsigned updated(unsigned left, unsigned middle, unsigned right) {
    return 2 * left + middle + 3 * right;
}

__global__ static void advance(unsigned *next, const unsigned *line, size_t cells) {
    for (size_t i = threadIdx.x + 1; i <= cells; i += blockDim.x) {
        next[i] = updated(line[i - 1], line[i], line[i + 1]);
    }
}

/* One rank's cells after some steps, worked out from the whole line by this CPU alone. */
static std::vector<unsigned> on_cpu(int rank, int ranks, int steps) {
    size_t first = 0;
    size_t all = 0;
    for (int other = 0; other < ranks; other++) {
        first = other == rank ? all : first;
        all += cells_of(other);
    }
    std::vector<unsigned> line(all);
    for (unsigned i = 0; i < all; i++) {
        line[i] = i * i % 1009;
    }
    for (int step = 0; step < steps; step++) {
        const std::vector<unsigned> old = line;
        for (size_t i = 0; i < all; i++) {
            line[i] = updated(old[(i + all - 1) % all], old[i], old[(i + 1) % all]);
        }
    }
    return {line.data() + first, line.data() + first + cells_of(rank)};
}

/* Returns whether every rank's result is right. */
static bool simulate(const part &mine, int ranks, void (*exchange)(const part &, int)) {
    std::vector<unsigned> cells = on_cpu(mine.rank, ranks, 0);
    const size_t bytes = mine.cells * sizeof(unsigned);
    require(hipMemcpy(mine.array + 1, cells.data(), bytes, hipMemcpyHostToDevice) == hipSuccess);
    for (int step = 0; step < STEPS; step++) {
        require(hipDeviceSynchronize() == hipSuccess);
        exchange(mine, step);
        hipLaunchKernelGGL(advance, dim3(1), dim3(THREADS), 0, nullptr,
                           half_of(mine.array, mine.rank, step + 1),
                           half_of(mine.array, mine.rank, step), mine.cells);
    }
    require(hipMemcpy(cells.data(), half_of(mine.array, mine.rank, STEPS) + 1, bytes,
                      hipMemcpyDeviceToHost) == hipSuccess);
    int right = cells == on_cpu(mine.rank, ranks, STEPS);
    MPI_Allreduce(MPI_IN_PLACE, &right, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    return right != 0;
}

int main(int argc, char **argv) {
    int rank = 0;
    int ranks = 0;
    int gpus = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    require(hipGetDeviceCount(&gpus) == hipSuccess && hipSetDevice(rank % gpus) == hipSuccess);
    part mine = {rank,   (rank + ranks - 1) % ranks, (rank + 1) % ranks, cells_of(rank), nullptr,
                 nullptr};
    const size_t bytes = 2 * (mine.cells + 2) * sizeof(unsigned);
    require(hipMalloc(&mine.array, bytes) == hipSuccess);
    const bool before = simulate(mine, ranks, exchange_with_mpi);

    /* New: each rank is the locale of the same number, and shares the array that it has. */
    require(comm_init() == COMM_OK);
    mine.shared = static_cast<unsigned *>(comm_expose_symmetric(mine.array, bytes));
    require(mine.shared != nullptr);
    const bool after = simulate(mine, ranks, exchange_with_copies);
    require(comm_unexpose(mine.array) == COMM_OK && comm_finalize() == COMM_OK);

    printf("locale %d advanced %zu cells both ways: %s\n", rank, mine.cells,
           before && after ? "verified" : "WRONG");
    require(hipFree(mine.array) == hipSuccess);
    MPI_Finalize();
    return !(before && after);
}
