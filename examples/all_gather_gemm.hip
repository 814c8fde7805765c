/* C = A B, where each locale has some rows of A, and wants all rows of C for its own columns of B.
 *
 * A block gathers a band of rows from every locale and multiplies them, while others still gather.
 */
#include "gemm.h"

using namespace communication;

constexpr int64_t ROWS_EACH = 41;
constexpr int64_t COLUMNS_EACH = 19;
constexpr int64_t DEPTH = 37;

using band_tile = tile<float, row_major_layout<SIDE, SIDE, THREADS>>;

__global__ static void __launch_bounds__(THREADS)
    gather_and_multiply(tensor_view<float> c, tensor_view<float> whole_a, tensor_view<float> own_a,
                        tensor_view<float> b, tile_workspace workspace) {
    for (tile_order order(workspace, (own_a.rows + SIDE - 1) / SIDE); order.next();) {
        for (int64_t step = 0; step * SIDE < own_a.columns; step++) {
            band_tile part(tile_view<SIDE, SIDE>{order.number(), step});
            load_tile(part, own_a);
            all_gather_tile(whole_a, part, order);
        }
        for (int member = 0; member < workspace.size; member++) {
            /* Rows past a member's share belong to another block. */
            tensor_view<float> share = whole_a.from(member * own_a.rows, 0);
            tensor_view<float> product = c.from(member * own_a.rows, 0);
            share.rows = product.rows = own_a.rows;
            for (int64_t column = 0; column < c.columns; column += SIDE) {
                const accumulators own = multiply(share, b, order.number() * SIDE, column);
                store_tile(product, tile_from(own.sums, own.rows, own.columns));
            }
        }
    }
}

int main() {
    start_job();
    const int64_t rows = comm_num_locales() * ROWS_EACH;
    const int64_t first_column = comm_here() * COLUMNS_EACH;
    const tensor_view<float> own_a =
        part_on_gpu(a_at, ROWS_EACH, DEPTH, comm_here() * ROWS_EACH, 0);
    const tensor_view<float> b = part_on_gpu(b_at, DEPTH, COLUMNS_EACH, 0, first_column);
    const tensor_view<float> whole_a = matrix_on_gpu(rows, DEPTH);
    const tensor_view<float> c = matrix_on_gpu(rows, COLUMNS_EACH);
    tile_workspace workspace;
    require(create_tile_workspace(&workspace, COMM_TEAM_ALL, band_tile::workspace_bytes()));

    hipLaunchKernelGGL(gather_and_multiply, dim3(2), dim3(THREADS), 0, nullptr, c, whole_a, own_a,
                       b, workspace);
    finish_kernels();

    const bool right = is_product(c, DEPTH, first_column);
    printf("locale %d multiplied the rows of %d locales: %s\n", comm_here(), comm_num_locales(),
           right ? "verified" : "WRONG");
    require(destroy_tile_workspace(&workspace));
    return comm_finalize() != COMM_OK || !right;
}
