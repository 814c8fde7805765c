/* A tensor of more than 4 GiB, and of more than 2^32 elements. */
#include "suite.h"

namespace {

constexpr int64_t SIDE = 65601;
constexpr int TILE = 64;
using place_t = tile_view<TILE, TILE>;
using tile_t = tile<uint8_t, row_major_layout<TILE, TILE, THREADS>>;

__device__ uint8_t mark(int locale, int64_t row, int64_t column) {
    return static_cast<uint8_t>(1 + (locale + 3 * row + 7 * column) % 251);
}

enum class step {
    store,
    copy,
    transpose,
    reduce
};

/* On the tiles from row and column `first` on. Each step leaves `mark` of some locale in dst, or
 * the sum of all. */
__global__ void take_step(verdict *outcome, step what, tensor_view<uint8_t> dst,
                          tensor_view<uint8_t> src, int64_t first, tile_workspace workspace) {
    const int next = (comm_here() + 1) % comm_num_locales();
    const int64_t across = (SIDE - 1) / TILE + 1 - first;
    for (tile_order order(workspace, across * across); order.next();) {
        const place_t place = {first + order.number() / across, first + order.number() % across};
        if (what == step::store) {
            tile_t part(place);
            for (int i = 0; i < part.count; i++) {
                part.values[i] = mark(comm_here(), part.row(i), part.column(i));
            }
            KERNEL_OK(store_tile(dst.on(next), part));
        } else if (what == step::reduce) {
            tile<int32_t, row_major_layout<TILE, TILE, THREADS>> part(place);
            KERNEL_OK(load_tile(part, src));
            KERNEL_OK(all_reduce_tile(dst, part, order));
        } else {
            KERNEL_OK(copy_tile(what == step::copy ? dst : dst.transposed(), src.on(next), place));
        }
    }
}

/* By plain loads. A block takes a row at a time. */
__global__ void check_step(verdict *outcome, step what, const uint8_t *cells, int64_t first) {
    const int locales = comm_num_locales();
    for (int64_t row = first * TILE + blockIdx.x; row < SIDE; row += gridDim.x) {
        for (int64_t column = first * TILE + threadIdx.x; column < SIDE; column += blockDim.x) {
            unsigned expected = what == step::store
                                    ? mark((comm_here() + locales - 1) % locales, row, column)
                                : what == step::copy      ? mark(comm_here(), row, column)
                                : what == step::transpose ? mark(comm_here(), column, row)
                                                          : 0;
            for (int locale = 0; what == step::reduce && locale < locales; locale++) {
                expected += mark(locale, row, column);
            }
            KERNEL_EXPECT(cells[row * SIDE + column], expected % 256,
                          static_cast<uint64_t>(row * SIDE + column));
        }
    }
}

/* What would be slow keeps to the far corner, in which 2^32 is passed. */
START_TEST(offsets_do_not_wrap) {
    const auto tensor = [] {
        return tensor_view<uint8_t>{static_cast<uint8_t *>(job_allocate(SIDE * SIDE, COMM_GPU)),
                                    SIDE, SIDE};
    };
    const tensor_view<uint8_t> stored = tensor();
    const tensor_view<uint8_t> result = tensor();
    tile_workspace team;
    REQUIRE_OK(create_tile_workspace(&team, COMM_TEAM_ALL, TILE * TILE * sizeof(int32_t), 1024));
    const bool is_near = job_everywhere(comm_local(comm_on(stored.data, job_next())) != nullptr);
    for (const step what : {step::store, step::copy, step::transpose, step::reduce}) {
        harness_describe("step %d", static_cast<int>(what));
        const int64_t first = is_near && !EMULATED && what != step::reduce ? 0 : SIDE / TILE - 3;
        const tensor_view<uint8_t> dst = what == step::store ? stored : result;
        RUN(take_step, scaled(2, 2048), THREADS, what, dst, stored, first, team);
        BARRIER();
        RUN(check_step, scaled(2, 2048), THREADS, what, dst.data, first);
        BARRIER();
    }
    REQUIRE_OK(destroy_tile_workspace(&team));
    REQUIRE_OK(comm_free(result.data));
    REQUIRE_OK(comm_free(stored.data));
}
END_TEST

} // namespace

void suite_large() {
    harness_run_together(offsets_do_not_wrap);
}
