/* The collectives' results and traffic, and one workspace for any series of them. */
#include "suite.h"

#include <functional>
#include <memory>

namespace {

/* The first six are the variants of the all-reduce. */
enum class call {
    automatic,
    atomic,
    ring,
    one_shot,
    two_shot,
    spinlock,
    all_gather,
    gather,
    all_to_all,
    reduce_scatter
};

constexpr int CALLS = 10;
const char *const NAMES[CALLS] = {"automatic",  "atomic",        "ring",       "one-shot",
                                  "two-shot",   "spinlock",      "all-gather", "gather",
                                  "all-to-all", "reduce-scatter"};

struct trial {
    call what;
    /* Of one member's share, or of the whole tensor in an all-reduce. */
    int64_t rows;
    int64_t columns;
    split_by axis = split_by::rows;
    form kind = form::dense;
    int root = 0;
    int seed = 0;
    unsigned blocks = 2;
};

/* Stands for a tile by a kernel's own indices. */
struct own_indices : fragment_layout {};

struct job {
    tensor_view<char> dst;
    tensor_view<char> src;
    tile_workspace workspace;
    trial plan;
};

template <class T, class Layout>
struct caller {
    using place_t = tile_view<Layout::height, Layout::width>;

    __device__ static auto tile_at(place_t place) {
        if constexpr (std::is_same_v<Layout, own_indices>) {
            return indexed_tile<T>(place);
        } else {
            return tile<T, Layout>(place);
        }
    }

    __device__ __attribute__((noinline)) static void run(verdict *outcome, const job &work) {
        const tensor_view<T> dst = view_as<T>(work.dst);
        const tensor_view<T> src = view_as<T>(work.src);
        const trial &plan = work.plan;
        for (tile_order order(work.workspace,
                              src.template num_tiles<Layout::height, Layout::width>());
             order.next();) {
            auto part = tile_at(place_t::numbered(src, order.number()));
            KERNEL_OK(load_tile(part, src));
            if (plan.what == call::all_gather) {
                KERNEL_OK(all_gather_tile(dst, part, order, plan.axis));
            } else if (plan.what == call::gather) {
                KERNEL_OK(gather_tile(work.workspace.rank == plan.root ? dst : tensor_view<T>{},
                                      part, order, plan.root, plan.axis));
            } else if (plan.what == call::all_to_all) {
                KERNEL_OK(all_to_all_tile(dst, part, order, plan.axis));
            } else if (plan.what == call::reduce_scatter) {
                KERNEL_OK(reduce_scatter_tile(dst, part, order, plan.axis));
            } else {
                KERNEL_OK(
                    all_reduce_tile(dst, part, order, static_cast<all_reduce_variant>(plan.what)));
            }
        }
    }
};

/* What a member should find at a row and column of its result. */
int64_t result_at(const trial &plan, const tile_workspace &team, int64_t row, int64_t column) {
    int64_t &index = plan.axis == split_by::rows ? row : column;
    const int64_t share = plan.axis == split_by::rows ? plan.rows : plan.columns;
    const auto sender = static_cast<int>(index / share);
    const bool scatters = plan.what == call::all_to_all || plan.what == call::reduce_scatter;
    index = index % share + (scatters ? team.rank * share : 0);
    if (plan.what >= call::all_gather && plan.what != call::reduce_scatter) {
        return sample(sender, row, column, plan.seed);
    }
    int64_t sum = 0;
    for (int member = 0; member < team.size; member++) {
        sum += sample(member, row, column, plan.seed);
    }
    return sum;
}

/* A collective with its buffers, which are exact. It needs no barrier, before or after. */
struct prepared {
    std::function<void()> start;
    std::function<void()> verify;
};

template <class T, class Layout>
prepared prepare_as(caller<T, Layout>, void (*kernel)(verdict *, int, job), int number,
                    const trial &plan, const tile_workspace &team) {
    const auto tensor = [&](bool whole, form kind) {
        const int shares = whole ? team.size : 1;
        return std::make_shared<matrix<T>>(
            plan.rows * (plan.axis == split_by::rows ? shares : 1),
            plan.columns * (plan.axis == split_by::rows ? 1 : shares), kind);
    };
    const auto dst =
        tensor(plan.what >= call::all_gather && plan.what != call::reduce_scatter, plan.kind);
    const auto src = tensor(plan.what >= call::all_to_all, form::dense);
    src->expect(
        [&](int64_t row, int64_t column) { return sample(team.rank, row, column, plan.seed); });
    src->upload();
    dst->upload();
    if (plan.what != call::gather || team.rank == plan.root) {
        dst->expect(
            [&](int64_t row, int64_t column) { return result_at(plan, team, row, column); });
    }
    const job work = {view_as<char>(dst->tensor()), view_as<char>(src->tensor()), team, plan};
    return {[=] { START(kernel, plan.blocks, Layout::threads, number, work); },
            [=] {
                harness_describe("%s of %zu-byte elements, %" PRId64 " x %" PRId64 ", seed %d",
                                 NAMES[static_cast<int>(plan.what)], sizeof(T), plan.rows,
                                 plan.columns, plan.seed);
                dst->verify();
                src->verify();
            }};
}

/* Back to back, so that members are in different launches at once. */
void run_all(const std::vector<prepared> &series) {
    for (const prepared &one : series) {
        one.start();
    }
    FINISH();
    for (const prepared &one : series) {
        one.verify();
    }
}

using usual_layout = row_major_layout<8, 32, THREADS>;
/* Its bytes are no multiple of 16, and leave most members' chunks empty. */
using tiny_layout = row_major_layout<1, 3, 3>;
/* More than a desk holds. */
using large_layout = row_major_layout<36, 128, 192>;

template <class... Callers>
prepared prepare_one_of(int chosen, const trial &plan, const tile_workspace &team) {
    prepared made;
    int number = 0;
    ((number++ == chosen
          ? void(made = prepare_as(Callers{}, run_kind<job, Callers...>, chosen, plan, team))
          : void()),
     ...);
    return made;
}

/* Places in the list below. All but the large one are small kinds. */
constexpr int USUAL = 0;
constexpr int TINY = 4;
constexpr int KINDS = 6;
constexpr int LARGE = 6;

constexpr auto prepare =
    prepare_one_of<caller<float, usual_layout>, caller<double, fragment_layout>,
                   caller<comm_half_t, usual_layout>, caller<comm_bfloat16_t, own_indices>,
                   caller<int32_t, tiny_layout>, caller<uint64_t, usual_layout>,
                   caller<float, large_layout>>;

tile_workspace workspace_for(comm_team_t team, size_t tile_bytes, uint32_t tiles_at_once) {
    tile_workspace made;
    REQUIRE_OK(create_tile_workspace(&made, team, tile_bytes, tiles_at_once));
    REQUIRE(made.size > 0, "the team has %d members", made.size);
    return made;
}

constexpr size_t USUAL_BYTES = tile<double, usual_layout>::workspace_bytes();

/* A few tiles, none of them whole. Members have different grids. */
prepared varied(int what, int kind, int seed, const tile_workspace &team) {
    const bool is_tiny = kind == TINY;
    const bool by_rows = seed % 3 != 0;
    const bool has_shares = what >= static_cast<int>(call::all_to_all);
    const int64_t rows = has_shares && by_rows ? 3 : 10;
    const int64_t columns = has_shares && !by_rows ? 5 : 19;
    return prepare(kind,
                   {static_cast<call>(what), is_tiny ? 1 : rows, is_tiny ? 2 : columns,
                    by_rows ? split_by::rows : split_by::columns, static_cast<form>(seed % 5),
                    seed % team.size, seed, 1 + static_cast<unsigned>(seed + team.rank) % 3},
                   team);
}

/* Small teams try every type with every call, and larger ones each call with a type or two. */
START_TEST(every_call_gives_the_right_result) {
    tile_workspace team = workspace_for(COMM_TEAM_ALL, USUAL_BYTES, 4);
    const int kinds = team.size <= 2 ? KINDS : team.size <= 4 ? 2 : 1;
    std::vector<prepared> series;
    series.reserve(size_t{CALLS} * KINDS);
    for (int turn = 0; turn < CALLS * kinds; turn++) {
        series.push_back(varied(turn % CALLS, (turn % CALLS + turn / CALLS + team.size) % KINDS,
                                turn + turn / CALLS, team));
    }
    run_all(series);
    REQUIRE_OK(destroy_tile_workspace(&team));
}
END_TEST

START_TEST(a_tensor_may_be_one_element) {
    tile_workspace team = workspace_for(COMM_TEAM_ALL, USUAL_BYTES, 1);
    std::vector<prepared> series;
    series.reserve(CALLS);
    for (int what = 0; what < CALLS; what++) {
        series.push_back(prepare(USUAL, {static_cast<call>(what), 1, 1}, team));
    }
    run_all(series);
    REQUIRE_OK(destroy_tile_workspace(&team));
}
END_TEST

/* Two teams at once, whose ranks run against their locales. */
START_TEST(any_team_will_do) {
    comm_team_t half = COMM_TEAM_NONE;
    REQUIRE_OK(comm_team_split(COMM_TEAM_ALL, comm_here() % 2, -comm_here(), &half));
    tile_workspace team = workspace_for(half, USUAL_BYTES, 2);
    ck_assert(team.rank == comm_team_rank(half) && team.size == comm_team_size(half));
    std::vector<prepared> series;
    series.reserve(CALLS);
    for (int what = 0; what < CALLS; what++) {
        series.push_back(varied(what, what % KINDS, what + comm_here() % 2, team));
    }
    run_all(series);
    REQUIRE_OK(destroy_tile_workspace(&team));
    REQUIRE_OK(comm_team_free(half));
}
END_TEST

/* ---- Reuse ---- */

/* On one channel, each call follows each other, with other types and shapes. */
START_TEST(any_call_may_follow_any_other) {
    tile_workspace team = workspace_for(COMM_TEAM_ALL, USUAL_BYTES, 1);
    std::vector<prepared> series;
    for (int first = 1; first < CALLS; first++) {
        for (int second = first; second < CALLS; second++) {
            for (const int what : {first, second}) {
                const auto seed = static_cast<int>(series.size());
                const int kind = (seed + seed / KINDS) % KINDS;
                series.push_back(prepare(kind,
                                         {static_cast<call>(what), 1, 3, split_by::rows,
                                          form::dense, seed % team.size, seed, 1},
                                         team));
            }
        }
    }
    run_all(series);
    REQUIRE_OK(destroy_tile_workspace(&team));
}
END_TEST

/* Tile n makes n % 3 all-reduces, and each member is slow at other times. */
__global__ void reduce_unevenly(verdict *outcome, tile_workspace workspace, int64_t count,
                                unsigned *taken, bool takes_one) {
    tile_order order(workspace, count);
    while (order.next()) {
        const int64_t number = order.number();
        for (int64_t turn = 0; turn < number % 3; turn++) {
            tile<int64_t, row_major_layout<1, THREADS, THREADS>> part(tile_view<1, THREADS>{});
            const int64_t common = (number * 3 + turn) * THREADS + thread_in_block();
            part.values[0] = common * (workspace.rank + 1);
            if ((number + turn + workspace.rank) % 4 == 0) {
                machine::pause(50000);
            }
            const auto variant = static_cast<all_reduce_variant>(1 + (number + turn) % 5);
            KERNEL_OK(all_reduce_tile(part, order, variant));
            KERNEL_EXPECT(part.values[0], common * workspace.size * (workspace.size + 1) / 2,
                          static_cast<uint64_t>(number));
        }
        if (thread_in_block() == 0) {
            atomicAdd(&taken[number], 1U);
        }
        if (takes_one) {
            return;
        }
    }
}

/* With a block for each tile, and with a few that loop. */
START_TEST(more_tiles_than_resident_blocks_all_finish) {
    const unsigned resident = resident_blocks(reduce_unevenly, THREADS);
    const unsigned count = 2 * resident + 7;
    tile_workspace team = workspace_for(COMM_TEAM_ALL, THREADS * sizeof(int64_t), resident * 3 / 4);
    matrix<unsigned> taken(1, count, form::dense);
    taken.expect([](int64_t, int64_t) { return 0; });
    taken.upload();
    for (int launch = 0; launch < 2; launch++) {
        const bool takes_one = (launch + team.rank) % 2 == 0;
        START(reduce_unevenly, takes_one ? count : resident / 2 + 1, THREADS, team, count,
              taken.start(), takes_one);
        START(reduce_unevenly, 3, THREADS, team, 0, taken.start(), false);
    }
    FINISH();
    taken.expect([](int64_t, int64_t) { return 2; });
    taken.verify();
    REQUIRE_OK(destroy_tile_workspace(&team));
}
END_TEST

/* Sums whose last bits depend on their order. */
__global__ void reduce_inexactly(verdict *outcome, tensor_view<float> sums,
                                 tile_workspace workspace) {
    const all_reduce_variant variants[] = {all_reduce_variant::one_shot,
                                           all_reduce_variant::two_shot, all_reduce_variant::ring};
    for (tile_order order(workspace, sums.rows); order.next();) {
        tile<float, row_major_layout<1, THREADS, THREADS>> part(
            tile_view<1, THREADS>{order.number()});
        part.values[0] = 1 / static_cast<float>(3 + 7 * workspace.rank + part.column(0));
        KERNEL_OK(all_reduce_tile(sums, part, order, variants[order.number()]));
    }
}

START_TEST(ordered_variants_give_all_members_the_same_bits) {
    tile_workspace team = workspace_for(COMM_TEAM_ALL, THREADS * sizeof(float), 3);
    const pinned<float> sums(3 * THREADS);
    RUN(reduce_inexactly, 3, THREADS, tensor_view<float>{sums.get(), 3, THREADS}, team);
    std::vector<float> first(sums.get(), sums.get() + 3 * THREADS);
    REQUIRE_OK(comm_broadcast(COMM_TEAM_ALL, first.data(), first.size(), 0, 0));
    EXPECT_BYTES(sums.get(), first.data(), first.size() * sizeof(float));
    for (size_t i = 0; i < first.size(); i++) {
        float in_order = 0;
        for (int rank = 0; rank < team.size; rank++) {
            in_order += 1 / static_cast<float>(3 + 7 * rank + static_cast<int>(i % THREADS));
        }
        REQUIRE(std::fabs(first[i] - in_order) < 1e-6F, "sum %zu is %a, not %a", i, first[i],
                in_order);
    }
    REQUIRE_OK(destroy_tile_workspace(&team));
}
END_TEST

/* ---- Traffic ---- */

/* How many tiles' worth the whole team moves for each tile. */
uint64_t formula(call what, uint64_t members, uint64_t tile_bytes) {
    if (what == call::automatic) {
        what = members <= 2 || tile_bytes * (members - 1) <= 32 * KIB ? call::one_shot
                                                                      : call::two_shot;
    }
    return (members - 1) * (what == call::ring || what == call::two_shot ? 2
                            : what == call::spinlock                     ? 2 * members
                            : what >= call::gather                       ? 1
                                                                         : members);
}

uint64_t bytes_so_far(const tile_workspace &team) {
    uint64_t moved = 0;
    REQUIRE_OK(tile_bytes_moved(&moved, team));
    return moved;
}

/* Where all goes over the network, its own count must agree too, but for the words that describe
 * each message, and for the index that goes with each atomic. */
START_TEST(each_call_moves_the_bytes_of_its_formula) {
    constexpr uint64_t TILE_BYTES = tile<float, large_layout>::workspace_bytes();
    tile_workspace team = workspace_for(COMM_TEAM_ALL, TILE_BYTES, 2);
    const auto members = static_cast<uint64_t>(team.size);
    const char *const route = comm_route(comm_on(team.memory, job_next()), team.memory);
    const bool all_far = job_everywhere(strcmp(route, "network") == 0);
    for (int number = 0; number < CALLS; number++) {
        const auto what = static_cast<call>(number);
        const prepared one =
            prepare(LARGE, {what, large_layout::height, large_layout::width}, team);
        const uint64_t before = bytes_so_far(team);
        BARRIER();
        comm_counters_reset();
        run_all({one});
        uint64_t bytes[] = {comm_counter("network-bytes"), bytes_so_far(team) - before};
        REQUIRE_OK(comm_all_reduce(COMM_TEAM_ALL, bytes, bytes, 2, COMM_SUM, 0));
        const uint64_t tiles = what >= call::all_to_all ? members : 1;
        const uint64_t expected = formula(what, members, TILE_BYTES) * tiles * TILE_BYTES;
        if (team.rank == 0) {
            printf("%-14s %d members, %" PRIu64 " tiles of %" PRIu64 " B: moved %" PRIu64
                   " B, formula %" PRIu64 " B, network %" PRIu64 " B\n",
                   NAMES[number], team.size, tiles, TILE_BYTES, bytes[1], expected, bytes[0]);
        }
        ck_assert_uint_eq(bytes[1], expected);
        if (all_far) {
            ck_assert_uint_ge(bytes[0], expected);
            ck_assert_uint_le(bytes[0], expected * (what == call::atomic ? 8 : 1) +
                                            tiles * members * members * 512);
        }
    }
    REQUIRE_OK(destroy_tile_workspace(&team));
}
END_TEST

} // namespace

void suite_collectives() {
    harness_run_together(every_call_gives_the_right_result);
}

void suite_reuse() {
    harness_run_together(a_tensor_may_be_one_element);
    harness_run_together(any_team_will_do);
    harness_run_together(any_call_may_follow_any_other);
    harness_run_together(more_tiles_than_resident_blocks_all_finish);
    harness_run_together(ordered_variants_give_all_members_the_same_bits);
}

void suite_bytes() {
    harness_run_together(each_call_moves_the_bytes_of_its_formula);
}
