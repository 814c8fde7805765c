/* Every tile collective on one matrix, with its time and its bytes, beside the host's all-reduce.
 * Each locale should have a card to itself. */
#include "tiles.h"

#include <string>

using namespace communication;

namespace {

constexpr int HEIGHT = 64;
constexpr int WIDTH = 128;
using part_t = tile<float, row_major_layout<HEIGHT, WIDTH, TILE_THREADS>>;

enum class call {
    all_reduce,
    all_gather,
    gather,
    all_to_all,
    reduce_scatter
};

struct collective {
    const char *name;
    call what;
    all_reduce_variant variant = all_reduce_variant::automatic;
};

const collective collectives[] = {
    {"automatic", call::all_reduce},
    {"atomic", call::all_reduce, all_reduce_variant::atomic},
    {"ring", call::all_reduce, all_reduce_variant::ring},
    {"one-shot", call::all_reduce, all_reduce_variant::one_shot},
    {"two-shot", call::all_reduce, all_reduce_variant::two_shot},
    {"spinlock", call::all_reduce, all_reduce_variant::spinlock},
    {"all-gather", call::all_gather},
    {"gather", call::gather},
    {"all-to-all", call::all_to_all},
    {"reduce-scatter", call::reduce_scatter},
};

struct work {
    matrix dst;
    matrix src;
    tile_workspace team;
    collective kind;
};

__global__ void __launch_bounds__(TILE_THREADS, 2) take_part(work job) {
    for (tile_order order(job.team, job.src.num_tiles<HEIGHT, WIDTH>()); order.next();) {
        part_t part(tile_view<HEIGHT, WIDTH>::numbered(job.src, order.number()));
        load_tile(part, job.src);
        if (job.kind.what == call::all_reduce) {
            all_reduce_tile(job.dst, part, order, job.kind.variant);
        } else if (job.kind.what == call::all_gather) {
            all_gather_tile(job.dst, part, order);
        } else if (job.kind.what == call::gather) {
            gather_tile(job.dst, part, order, ORIGIN);
        } else if (job.kind.what == call::all_to_all) {
            all_to_all_tile(job.dst, part, order);
        } else {
            reduce_scatter_tile(job.dst, part, order);
        }
    }
}

void run_in_kernels(void *context, size_t repeats) {
    const work job = *static_cast<work *>(context);
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        hipLaunchKernelGGL(take_part, dim3(job.team.tiles_at_once), dim3(TILE_THREADS), 0, nullptr,
                           job);
    }
    finish_kernels();
}

void run_on_host(void *context, size_t repeats) {
    const work job = *static_cast<work *>(context);
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        device_require(comm_all_reduce(COMM_TEAM_ALL, job.dst.data, job.src.data,
                                       bytes_of(job.src) / sizeof(float), COMM_SUM, 0));
    }
}

/* All members have the same elements. */
bool is_right(const work &job, int64_t share) {
    const call what = job.kind.what;
    const bool sums = what == call::all_reduce || what == call::reduce_scatter;
    const int64_t first =
        what == call::all_to_all || what == call::reduce_scatter ? job.team.rank * share : 0;
    const int factor = sums ? job.team.size : what != call::gather || job.team.rank == ORIGIN;
    return holds(job.dst, [=](int64_t row, int64_t column) {
        return static_cast<float>(factor) *
               element_at(what == call::all_reduce ? row : first + row % share, column);
    });
}

/* One launch more, which is verified. Returns what the whole team moved in it. */
uint64_t bytes_of_one(const task *task, work job, int64_t share) {
    uint64_t before = 0;
    uint64_t moved = 0;
    clear(job.dst);
    device_require(tile_bytes_moved(&before, job.team));
    run_in_kernels(&job, 1);
    device_require(tile_bytes_moved(&moved, job.team));
    harness_verify(task, is_right(job, share));
    moved -= before;
    device_require(comm_all_reduce(COMM_TEAM_ALL, &moved, &moved, 1, COMM_SUM, 0));
    return moved;
}

tile_workspace workspace_for_all_blocks() {
    int gpu = 0;
    int processors = 0;
    int each = 0;
    gpu_require(hipGetDevice(&gpu));
    gpu_require(hipDeviceGetAttribute(&processors, hipDeviceAttributeMultiprocessorCount, gpu));
    gpu_require(hipOccupancyMaxActiveBlocksPerMultiprocessor(&each, take_part, TILE_THREADS, 0));
    auto blocks = static_cast<uint32_t>(processors * each);
    device_require(comm_all_reduce(COMM_TEAM_ALL, &blocks, &blocks, 1, COMM_MIN, 0));
    tile_workspace team;
    device_require(create_tile_workspace(&team, COMM_TEAM_ALL, part_t::workspace_bytes(), blocks));
    return team;
}

void all_collectives(const task *task) {
    const bool reports = device_rank() == ORIGIN;
    if (!choose_gpu() && reports) {
        printf("note %s locales take turns on a card, so the times mean nothing\n", task->key);
    }
    const int64_t side = side_of(task);
    const int64_t share = (side - 1) / device_size() + 1;
    const matrix src = new_matrix(share * device_size(), side);
    const matrix dst = new_matrix(src.rows, side);
    fill(src);
    work job = {dst, src, workspace_for_all_blocks(), {}};
    const double host_seconds = measure_together(run_on_host, &job, task->seconds);
    if (reports) {
        harness_report_time(task, "host-all-reduce", host_seconds);
    }
    for (const collective &kind : collectives) {
        job.kind = kind;
        job.src.rows =
            kind.what == call::all_gather || kind.what == call::gather ? share : src.rows;
        job.dst.rows = kind.what == call::reduce_scatter ? share : dst.rows;
        const double seconds = measure_together(run_in_kernels, &job, task->seconds);
        const uint64_t moved = bytes_of_one(task, job, share);
        if (reports) {
            harness_report_time(task, kind.name, seconds);
            harness_report_count(task, (std::string(kind.name) + "-bytes").c_str(), moved);
        }
    }
    device_require(destroy_tile_workspace(&job.team));
    free_matrix(dst);
    free_matrix(src);
}

} // namespace

const workload *tile_collective_workloads() {
    static const workload list[] = {{"tile-collectives", all_collectives}, {}};
    return list;
}
