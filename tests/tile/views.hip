/* What needs no other locale: views, layouts, conversions and the remap. */
#include "suite.h"

#include <numeric>

namespace {

START_TEST(views_move_and_count_their_tiles) {
    float cells[200];
    const tensor_view<float> view = {cells, 7, 9, 11};
    ck_assert_int_eq((tensor_view<float>{cells, 7, 9}.row_stride), 9);
    ck_assert_ptr_eq(view.address(2, 3), cells + 25);
    ck_assert_ptr_eq(view.transposed().address(3, 2), cells + 25);
    ck_assert_ptr_eq(view.moved_by(100).address(2, 3), cells + 125);
    ck_assert_ptr_eq(view.from(2, 3).address(1, 1), cells + 37);
    ck_assert(view.from(2, 3).rows == 5 && view.from(2, 3).columns == 6);
    ck_assert(view.from(8, 0).rows == 0 && !view.from(8, 0).contains(0, 0));
    ck_assert(view.contains(6, 8) && !view.contains(7, 8) && !view.contains(0, -1));
    ck_assert_ptr_null((tensor_view<float>{nullptr, 7, 9}.from(2, 3).data));
    ck_assert_int_eq((view.num_tiles<4, 4>()), 6);
    ck_assert_int_eq((view.num_tiles<7, 9>()), 1);
    ck_assert_int_eq((view.from(7, 0).num_tiles<1, 1>()), 0);
    constexpr int64_t VAST = int64_t{1} << 32;
    const tensor_view<float> bad_views[] = {{cells, -1, 9},        {cells, 0, -9},
                                            {cells, VAST, VAST},   {cells, VAST, VAST, 0, 0},
                                            {cells, INT64_MAX, 8}, {cells, 2, 8, INT64_MIN}};
    for (const tensor_view<float> &bad : bad_views) {
        ck_assert_int_eq((bad.num_tiles<1, 1>()), -1);
    }
    ck_assert_int_eq((tensor_view<float>{cells, VAST, 8}.num_tiles<1, 4>()), 2 * VAST);

    const auto last = tile_view<4, 4>::numbered(view, 5);
    ck_assert(last.row(1) == 5 && last.column(0) == 8);
    ck_assert(last.is_valid(view, 2, 0) && !last.is_valid(view, 3, 0) &&
              !last.is_valid(view, 0, 1));
    ck_assert(!last.is_valid(view, -1, 0));
    ck_assert_ptr_eq(last.address(view, 1, 0), cells + 63);

    auto *const symmetric = static_cast<float *>(job_allocate(sizeof cells, COMM_GPU));
    const tensor_view<float> twin = tensor_view<float>{symmetric, 7, 9}.on(job_next());
    ck_assert_ptr_eq(twin.address(1, 2), comm_on(symmetric + 11, job_next()));
    REQUIRE_OK(comm_free(symmetric));
}
END_TEST

template <class Layout>
__global__ void count_holders(verdict *outcome, tensor_view<unsigned> counts) {
    const tile<float, Layout> part(tile_view<Layout::height, Layout::width>{1, 1});
    for (int i = 0; i < part.count; i++) {
        if (part.is_valid(counts, i)) {
            KERNEL_EXPECT(part.address(counts, i) - counts.data,
                          part.row(i) * counts.row_stride + part.column(i), thread_in_block());
            atomicAdd(part.address(counts, i), 1U);
        }
    }
}

/* The tensor ends within the tile, or goes on past it. */
template <class Layout>
void check_holders(int64_t beyond) {
    matrix<unsigned> counts(2 * Layout::height + beyond, 2 * Layout::width + beyond, form::dense);
    counts.expect([](int64_t, int64_t) { return 0; });
    counts.upload();
    RUN(count_holders<Layout>, 1, Layout::threads, counts.tensor());
    counts.expect([](int64_t row, int64_t column) {
        return row / Layout::height == 1 && column / Layout::width == 1;
    });
    counts.verify();
}

START_TEST(each_element_is_held_once) {
    for (const int64_t beyond : {-1, 3}) {
        check_holders<row_major_layout<16, 32, THREADS>>(beyond);
        check_holders<row_major_layout<5, 7, 33>>(beyond);
        check_holders<row_major_layout<9, 24, 10, 8>>(beyond);
        check_holders<row_major_layout<1, 1, THREADS>>(beyond);
    }
}
END_TEST

template <class To, class From>
__global__ void convert_row(verdict *outcome, tensor_view<To> dst, tensor_view<From> src) {
    tile<float, row_major_layout<1, 8 * THREADS, THREADS, 8>> part(
        tile_view<1, 8 * THREADS>{0, blockIdx.x});
    KERNEL_OK(load_tile(part, src));
    KERNEL_OK(store_tile(dst, part));
}

template <class To, class From>
std::vector<To> converted(const std::vector<From> &values) {
    const pinned<From> from(values);
    const pinned<To> to(values.size());
    const auto length = static_cast<int64_t>(values.size());
    const auto kernel = convert_row<To, From>;
    RUN(kernel, static_cast<unsigned>(length / (8 * THREADS) + 1), THREADS,
        tensor_view<To>{to.get(), 1, length, 8}, tensor_view<From>{from.get(), 1, length, 8});
    return {to.get(), to.get() + length};
}

/* Finite numbers and their negatives, and the floats at and beside the midpoints between them. */
template <class Narrow>
void check_conversions(int fraction_bits) {
    const unsigned infinity = 0x7fffU >> fraction_bits << fraction_bits;
    std::vector<Narrow> narrow;
    for (unsigned bits = 0; bits < infinity;
         bits += bits < 40 || bits + 40 > infinity ? 1 : scaled(37, 1)) {
        narrow.push_back({static_cast<uint16_t>(bits)});
        narrow.push_back({static_cast<uint16_t>(bits | 0x8000)});
    }
    const std::vector<float> wide = converted<float>(narrow);
    std::vector<float> hard = {1e-30F, -1e30F, 3.4e38F};
    for (size_t i = 0; i < wide.size(); i++) {
        const int least = 2 - (1 << (14 - fraction_bits));
        const int exponent = std::max(wide[i] != 0 ? std::ilogb(wide[i]) : least, least);
        const float unit = std::ldexp(1.0F, exponent - fraction_bits);
        REQUIRE(nearest_narrow(wide[i], fraction_bits) == narrow[i].bits &&
                    std::fmod(wide[i], unit) == 0,
                "%#x became %a", narrow[i].bits, wide[i]);
        const float middle = wide[i] + std::copysign(unit / 2, wide[i]);
        hard.insert(hard.end(), {wide[i], middle, std::nextafter(middle, 0.0F),
                                 std::nextafter(middle, 2 * middle)});
    }
    const std::vector<Narrow> rounded = converted<Narrow>(hard);
    for (size_t i = 0; i < hard.size(); i++) {
        REQUIRE(rounded[i].bits == nearest_narrow(hard[i], fraction_bits), "%a became %#x", hard[i],
                rounded[i].bits);
    }
    const std::vector<float> odd = converted<float>(converted<Narrow, float>({-INFINITY, NAN}));
    ck_assert(odd[0] == -INFINITY && std::isnan(odd[1]));
}

START_TEST(narrow_types_round_to_the_nearest_even) {
    check_conversions<comm_half_t>(10);
    check_conversions<comm_bfloat16_t>(7);
}
END_TEST

START_TEST(the_remap_is_a_permutation) {
    for (uint32_t blocks = 0; blocks < 70; blocks++) {
        std::vector<uint32_t> numbers(blocks);
        std::iota(numbers.begin(), numbers.end(), 0);
        for (const uint32_t dies : {0U, 1U, 2U, 3U, 6U, 8U, 71U, 1U << 16, UINT32_MAX}) {
            for (const uint32_t chunk : {0U, 1U, 2U, 3U, 4U, 9U, 1U << 16, UINT32_MAX}) {
                std::vector<uint32_t> mapped = numbers;
                for (uint32_t &block : mapped) {
                    block = remap_for_chiplets(block, blocks, dies, chunk);
                }
                std::sort(mapped.begin(), mapped.end());
                REQUIRE(mapped == numbers, "%u blocks, %u dies, chunks of %u", blocks, dies, chunk);
            }
        }
    }
}
END_TEST

START_TEST(the_remap_gives_each_die_runs) {
    const uint32_t expected[] = {0, 2, 4, 1, 3, 5, 6, 8, 10, 7, 9, 11, 12, 14, 15, 13};
    for (uint32_t block = 0; block < COUNT_OF(expected); block++) {
        ck_assert_uint_eq(remap_for_chiplets(block, COUNT_OF(expected), 3, 2), expected[block]);
    }
    ck_assert_uint_eq(remap_for_chiplets(UINT32_MAX - 7, UINT32_MAX, 8, 4), UINT32_MAX - 28);
}
END_TEST

} // namespace

void suite_views() {
    harness_run_together(views_move_and_count_their_tiles);
    harness_run_together(each_element_is_held_once);
    harness_run_together(narrow_types_round_to_the_nearest_even);
    harness_run_together(the_remap_is_a_permutation);
    harness_run_together(the_remap_gives_each_die_runs);
}
