/* Copies, loads, stores and atomic adds, between every form of tensor and every pair of locales. */
#include "suite.h"

namespace {

enum class way {
    copy,
    /* In tiles of several patches, by a block of an odd size. */
    large_copy,
    masked_copy,
    registers,
    masked_registers,
    fragments,
    indices,
    add
};

constexpr int64_t FILL = 5;

__host__ __device__ bool is_read(int64_t row, int64_t column) {
    return (row + 2 * column) % 5 != 0;
}

__host__ __device__ bool is_written(int64_t row, int64_t column) {
    return (3 * row + column) % 7 != 1;
}

struct job {
    tensor_view<char> dst;
    tensor_view<char> src;
    tile_offset offset;
    /* Its first bytes are an element. */
    uint64_t fill;
};

template <way how>
constexpr int HEIGHT = how == way::large_copy ? 72 : 16;
template <way how>
constexpr int WIDTH = how == way::large_copy  ? 80
                      : how == way::registers ? 32
                                              : 16;

template <class T, way how>
struct mover {
    using place_t = tile_view<HEIGHT<how>, WIDTH<how>>;

    __device__ static auto tile_at(place_t place) {
        if constexpr (how == way::indices) {
            return indexed_tile<T>(place);
        } else if constexpr (how == way::fragments) {
            return tile<T, fragment_layout>(place);
        } else {
            return tile<T, row_major_layout<HEIGHT<how>, WIDTH<how>, THREADS>>(place);
        }
    }

    __device__ __attribute__((noinline)) static void run(verdict *outcome, const job &work) {
        const auto reads = [](int64_t row, int64_t column) { return is_read(row, column); };
        const auto writes = [](int64_t row, int64_t column) { return is_written(row, column); };
        const tensor_view<T> dst = view_as<T>(work.dst);
        const tensor_view<const T> src = view_as<const T>(work.src);
        T fill;
        memcpy(&fill, &work.fill, sizeof fill);
        for (int64_t number = blockIdx.x;
             number < src.template num_tiles<HEIGHT<how>, WIDTH<how>>(); number += gridDim.x) {
            const place_t place = place_t::numbered(src, number);
            if constexpr (how == way::copy || how == way::large_copy) {
                KERNEL_OK(copy_tile(dst, src, place, work.offset));
            } else if constexpr (how == way::masked_copy) {
                KERNEL_OK(copy_tile(dst, src, place, work.offset, writes));
            } else if constexpr (how == way::masked_registers || how == way::add) {
                auto part = tile_at(place);
                KERNEL_OK(load_tile(part, src, fill, reads));
                if constexpr (how == way::add) {
                    KERNEL_OK(atomic_add_tile(dst, part, work.offset, writes));
                } else {
                    KERNEL_OK(store_tile(dst, part, work.offset, writes));
                }
            } else {
                auto part = tile_at(place);
                KERNEL_OK(load_tile(part, src, fill));
                KERNEL_OK(store_tile(dst, part, work.offset));
            }
        }
    }
};

struct trial {
    int64_t rows;
    int64_t columns;
    form to;
    form from;
    /* How many locales after the caller each end is. With 0 its pointer is plain. */
    int dst_distance;
    int src_distance;
    tile_offset offset;
    /* How much larger dst is than src. */
    int64_t growth;
};

int locale_at(int distance) {
    return (comm_here() + distance + 2 * comm_num_locales()) % comm_num_locales();
}

/* What lands from a row and column of the source's tiles, if anything. */
template <way how>
bool arrives(int64_t *value, const trial &plan, int owner, int64_t row, int64_t column) {
    constexpr bool copies = how <= way::masked_copy;
    constexpr bool masks_loads = how == way::masked_registers || how == way::add;
    const bool in_tiles = row >= 0 && row / HEIGHT<how> <= (plan.rows - 1) / HEIGHT<how> &&
                          column >= 0 && column / WIDTH<how> <= (plan.columns - 1) / WIDTH<how>;
    const bool loaded =
        row < plan.rows && column < plan.columns && (!masks_loads || is_read(row, column));
    *value = loaded ? sample(owner, row, column) : FILL;
    return in_tiles && (loaded || !copies) &&
           (!(masks_loads || how == way::masked_copy) || is_written(row, column));
}

/* A global view of memory that was allocated or exposed symmetrically. */
template <class T>
tensor_view<T> seen_from(const matrix<T> &own, int distance) {
    return distance == 0 ? own.tensor() : own.tensor().on(locale_at(distance));
}

/* Without arenas, both buffers are exact. */
template <class T, way how>
void check_move(mover<T, how>, void (*kernel)(verdict *, int, job), int number, const trial &plan,
                void *dst_arena, void *src_arena) {
    harness_describe("way %d of %zu-byte elements, %" PRId64 " x %" PRId64 ", form %d from %d, "
                     "locale +%d from +%d, offset %" PRId64 ", %" PRId64,
                     static_cast<int>(how), sizeof(T), plan.rows, plan.columns,
                     static_cast<int>(plan.to), static_cast<int>(plan.from), plan.dst_distance,
                     plan.src_distance, plan.offset.rows, plan.offset.columns);
    constexpr int64_t BEFORE = 100;
    matrix<T> dst(std::max<int64_t>(plan.rows + plan.growth, 1),
                  std::max<int64_t>(plan.columns + plan.growth, 1), plan.to, dst_arena);
    matrix<T> src(plan.rows, plan.columns, plan.from, src_arena);
    src.expect([](int64_t row, int64_t column) { return sample(comm_here(), row, column); });
    dst.expect([=](int64_t, int64_t) { return BEFORE; });
    src.upload();
    dst.upload();
    if (!dst_arena) {
        ck_assert(comm_expose_symmetric(dst.start(), dst.bytes()));
        ck_assert(comm_expose_symmetric(src.start(), src.bytes()));
    }
    BARRIER();
    const T fill = element_of<T>(FILL);
    job work = {view_as<char>(seen_from(dst, plan.dst_distance)),
                view_as<char>(seen_from(src, plan.src_distance)), plan.offset, 0};
    memcpy(&work.fill, &fill, sizeof fill);
    const dim3 block = how == way::large_copy ? dim3(scaled(25, 75), 3) : dim3(THREADS / 2, 2);
    RUN(kernel, 2, block, number, work);
    BARRIER();
    const int owner = locale_at(plan.src_distance - plan.dst_distance);
    dst.expect([&](int64_t row, int64_t column) {
        int64_t value = 0;
        return arrives<how>(&value, plan, owner, row - plan.offset.rows,
                            column - plan.offset.columns)
                   ? value + (how == way::add ? BEFORE : 0)
                   : BEFORE;
    });
    dst.verify();
    src.verify();
    if (!dst_arena) {
        REQUIRE_OK(comm_unexpose(src.start()));
        REQUIRE_OK(comm_unexpose(dst.start()));
    }
}

template <class... Movers>
struct mover_list {
    static constexpr int count = sizeof...(Movers);

    static void check(int chosen, const trial &plan, void *dst_arena, void *src_arena) {
        int number = 0;
        ((number++ == chosen
              ? check_move(Movers{}, run_kind<job, Movers...>, chosen, plan, dst_arena, src_arena)
              : void()),
         ...);
    }
};

/* The large copies come first. */
using movers =
    mover_list<mover<float, way::large_copy>, mover<double, way::large_copy>,
               mover<float, way::copy>, mover<float, way::masked_copy>,
               mover<float, way::registers>, mover<float, way::masked_registers>,
               mover<float, way::fragments>, mover<float, way::indices>, mover<float, way::add>,
               mover<int64_t, way::add>, mover<double, way::registers>,
               mover<comm_half_t, way::copy>, mover<comm_half_t, way::registers>,
               mover<uint8_t, way::copy>, mover<uint8_t, way::registers>>;

constexpr size_t ARENA_BYTES = 256 * KIB;

template <class Trials>
void in_arenas(Trials trials) {
    auto *const arena = static_cast<char *>(job_allocate(2 * ARENA_BYTES, COMM_GPU));
    trials(arena, arena + ARENA_BYTES);
    REQUIRE_OK(comm_free(arena));
}

/* Whole tiles in wide words, ragged ones, and a lone element, in each direction. */
START_TEST(every_way_moves_the_usual_tensors) {
    in_arenas([](char *dst, char *src) {
        for (int kind = 0; kind < movers::count; kind++) {
            movers::check(kind, {16, 32, form::dense, form::padded, 1, 0, {}, 0}, dst, src);
            movers::check(kind, {17, 19, form::transposed, form::odd, 0, 1, {}, 0}, dst, src);
            movers::check(kind, {1, 1, form::dense, form::dense, 1, 2, {}, 0}, dst, src);
        }
    });
}
END_TEST

START_TEST(a_transposition_takes_several_patches) {
    in_arenas([](char *dst, char *src) {
        for (int kind = 0; kind < 2; kind++) {
            movers::check(kind, {75, 70, form::transposed, form::dense, 1, 0, {}, 0}, dst, src);
            movers::check(kind, {66, 83, form::odd, form::transposed, 0, 1, {1, -2}, 0}, dst, src);
        }
    });
}
END_TEST

START_TEST(forms_offsets_and_ends_combine) {
    in_arenas([](char *dst, char *src) {
        uint64_t state = static_cast<uint64_t>(comm_num_locales()) << 8 | card.wave_width;
        const auto pick = [&](int least, int most) {
            return least + static_cast<int>(
                               pattern_random_below(&state, static_cast<size_t>(most - least) + 1));
        };
        for (int turn = 0; turn < movers::count * (comm_num_locales() > 1 ? 3 : 8); turn++) {
            const int unit = pick(0, 1) == 0 ? 1 : 4;
            const trial plan = {pick(1, 35),
                                unit * pick(1, 40 / unit),
                                static_cast<form>(pick(0, 4)),
                                static_cast<form>(pick(0, 4)),
                                pick(0, 2),
                                pick(0, 2),
                                {pick(-1, 1) * pick(0, 18), unit * pick(-3, 3)},
                                unit * pick(-2, 4)};
            movers::check(turn % movers::count, plan, dst, src);
        }
    });
}
END_TEST

__global__ void add_from_all(verdict *outcome, tensor_view<int32_t> sums) {
    tile<comm_half_t, fragment_layout> twos(tile_view<16, 16>{});
    for (comm_half_t &value : twos.values) {
        value = {0x4000};
    }
    KERNEL_OK(atomic_add_tile(sums.on(0), twos));
}

START_TEST(adds_from_all_blocks_and_locales_count) {
    in_arenas([](char *arena, char *) {
        constexpr unsigned BLOCKS = scaled(3, 300);
        matrix<int32_t> sums(9, 11, form::odd, arena);
        sums.expect([](int64_t, int64_t) { return 0; });
        sums.upload();
        BARRIER();
        RUN(add_from_all, BLOCKS, THREADS, sums.tensor());
        BARRIER();
        const int64_t total = comm_here() == 0 ? int64_t{2} * BLOCKS * comm_num_locales() : 0;
        sums.expect([=](int64_t, int64_t) { return total; });
        sums.verify();
    });
}
END_TEST

/* A tile of the next locale, through shared memory and back, with its one row repeated. */
__global__ void through_shared(verdict *outcome, tensor_view<float> dst, float *row) {
    __shared__ float staged[16][17];
    const tensor_view<float> middle = {&staged[0][0], 16, 16, 17};
    const tensor_view<float> repeated = {row, dst.rows, dst.columns, 0};
    KERNEL_OK(copy_tile(middle, repeated.on((comm_here() + 1) % comm_num_locales()),
                        tile_view<16, 16>{}));
    KERNEL_OK(copy_tile(dst, middle, tile_view<16, 16>{}));
}

START_TEST(a_view_may_be_of_shared_memory_or_repeat_a_row) {
    in_arenas([](char *dst_arena, char *src_arena) {
        matrix<float> dst(13, 14, form::transposed, dst_arena);
        matrix<float> row(1, 14, form::dense, src_arena);
        row.expect([](int64_t, int64_t column) { return sample(comm_here(), 0, column); });
        row.upload();
        dst.upload();
        BARRIER();
        RUN(through_shared, 1, THREADS, dst.tensor(), row.start());
        dst.expect([](int64_t, int64_t column) { return sample(job_next(), 0, column); });
        dst.verify();
    });
}
END_TEST

/* For a memory checker, and for the owner's check of a remote range. */
START_TEST(buffers_of_exactly_the_tensors_size_suffice) {
    for (int kind = 0; kind < movers::count; kind++) {
        const int distance = kind % 2;
        movers::check(kind, {17, 33, form::dense, form::dense, distance, 1 - distance, {}, 0},
                      nullptr, nullptr);
        movers::check(kind, {3, 5, form::scattered, form::transposed, 0, 0, {}, 0}, nullptr,
                      nullptr);
        movers::check(kind, {1, 1, form::dense, form::dense, 1 - distance, distance, {}, 0},
                      nullptr, nullptr);
    }
}
END_TEST

} // namespace

void suite_moves() {
    harness_run_together(every_way_moves_the_usual_tensors);
    harness_run_together(a_transposition_takes_several_patches);
    harness_run_together(forms_offsets_and_ends_combine);
    harness_run_together(adds_from_all_blocks_and_locales_count);
    harness_run_together(a_view_may_be_of_shared_memory_or_repeat_a_row);
}

void suite_exact() {
    harness_run_together(buffers_of_exactly_the_tensors_size_suffice);
}
