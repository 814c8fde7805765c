/* C = A B, with the inner dimension split among the locales and the all-reduce inside the kernel.
 *
 * A block sums its tile over the job as soon as it has multiplied it, while others still multiply.
 */
#include "gemm.h"

using namespace communication;

constexpr int64_t ROWS = 70;
constexpr int64_t COLUMNS = 45;
constexpr int64_t DEPTH_EACH = 11;

using product_tile = tile<float, index_layout<EACH, EACH>>;

__global__ static void __launch_bounds__(THREADS)
    multiply_and_reduce(tensor_view<float> c, tensor_view<float> a, tensor_view<float> b,
                        tile_workspace workspace) {
    for (tile_order order(workspace, c.num_tiles<SIDE, SIDE>()); order.next();) {
        const auto place = tile_view<SIDE, SIDE>::numbered(c, order.number());
        const accumulators own = multiply(a, b, place.row(0), place.column(0));
        all_reduce_tile(c, tile_from(own.sums, own.rows, own.columns), order);
    }
}

int main() {
    start_job();
    const int64_t first = comm_here() * DEPTH_EACH;
    const tensor_view<float> a = part_on_gpu(a_at, ROWS, DEPTH_EACH, 0, first);
    const tensor_view<float> b = part_on_gpu(b_at, DEPTH_EACH, COLUMNS, first, 0);
    const tensor_view<float> c = matrix_on_gpu(ROWS, COLUMNS);
    tile_workspace workspace;
    require(
        create_tile_workspace(&workspace, COMM_TEAM_ALL, product_tile::workspace_bytes(THREADS)));

    /* Any number of blocks is safe. */
    hipLaunchKernelGGL(multiply_and_reduce, dim3(4), dim3(THREADS), 0, nullptr, c, a, b, workspace);
    finish_kernels();

    const bool right = is_product(c, comm_num_locales() * DEPTH_EACH, 0);
    printf("locale %d summed %d partial products: %s\n", comm_here(), comm_num_locales(),
           right ? "verified" : "WRONG");
    require(destroy_tile_workspace(&workspace));
    return comm_finalize() != COMM_OK || !right;
}
