/* A refused call gives its status on every member, writes nothing, names its line, reaches the
 * host's fence, and leaves the workspace fit for use. */
#include "suite.h"

namespace {

using small_tile = tile<float, row_major_layout<8, 8, THREADS>>;
constexpr size_t SMALL_BYTES = small_tile::workspace_bytes();

/* Ends a capture, which must name a line of this file once, and have the words. */
void expect_reported(comm_status_t status, comm_status_t expected, int line,
                     const char *words = "") {
    const char *const text = capture_end();
    char site[sizeof __FILE__ + 32];
    snprintf(site, sizeof site, "%s:%d:", __FILE__, line);
    REQUIRE(status == expected, "line %d gave %" PRId64 ", after: %s", line, status, text);
    REQUIRE(capture_count(text, site) == 1, "%s is not named once in: %s", site, text);
    REQUIRE(strstr(text, words), "\"%s\" is not in: %s", words, text);
}

#define EXPECT_REFUSED(...)                                                                        \
    (capture_begin(), expect_reported(__VA_ARGS__, COMM_ERR_ARGUMENT, __LINE__))

/* The kernel notes its line, and the host's fence gives its status. */
template <class Launch>
void expect_refusal(comm_status_t expected, const char *words, Launch launch) {
    const pinned<int> line(1);
    capture_begin();
    launch(line.get());
    FINISH();
    expect_reported(comm_fence(), expected, line[0], words);
}

#define NOTED(...) (*line = __LINE__, (__VA_ARGS__))

/* ---- Views ---- */

enum class use {
    store,
    add,
    copy_to,
    masked_copy_to,
    load,
    copy_from
};

__global__ void use_view(verdict *outcome, int *line, use how, tensor_view<float> bad,
                         tensor_view<float> good, comm_status_t expected) {
    const auto any = [](int64_t, int64_t) { return true; };
    small_tile part(tile_view<8, 8>{});
    part.values[0] = 3;
    const tile_view<8, 8> corner = {};
    const comm_status_t status = how == use::store     ? NOTED(store_tile(bad, part))
                                 : how == use::add     ? NOTED(atomic_add_tile(bad, part))
                                 : how == use::copy_to ? NOTED(copy_tile(bad, good, corner))
                                 : how == use::load    ? NOTED(load_tile(part, bad))
                                 : how == use::copy_from
                                     ? NOTED(copy_tile(good, bad, corner))
                                     : NOTED(copy_tile(bad, good, corner, {}, any));
    KERNEL_EXPECT(status, expected, thread_in_block());
    KERNEL_EXPECT(part.values[0], 3, thread_in_block());
}

START_TEST(a_bad_view_is_refused) {
    matrix<float> victim(8, 8, form::dense);
    matrix<float> good(8, 8, form::dense);
    good.expect([](int64_t row, int64_t column) { return row + column; });
    victim.upload();
    good.upload();
    float *const own = victim.start();
    ck_assert(comm_expose_symmetric(own, victim.bytes()));
    float *const far = comm_on(own, job_next());
    const struct {
        tensor_view<float> view;
        comm_status_t status;
    } cases[] = {
        {{nullptr, 8, 8}, COMM_ERR_ARGUMENT},
        {{}, COMM_ERR_ARGUMENT},
        {tensor_view<float>{nullptr, 8, 8}.from(4, 4).on(0), COMM_ERR_ARGUMENT},
        {good.tensor().on(0), COMM_ERR_ARGUMENT},
        {victim.tensor().on(comm_num_locales()), COMM_ERR_LOCALE},
        {{reinterpret_cast<float *>(reinterpret_cast<char *>(far) + 2), 2, 2}, COMM_ERR_ARGUMENT},
        {{far, -1, 8}, COMM_ERR_ARGUMENT},
        {{own, 0, -8}, COMM_ERR_ARGUMENT},
        {{own, INT64_MAX, 8}, COMM_ERR_ARGUMENT},
        {{far, int64_t{1} << 32, int64_t{1} << 32}, COMM_ERR_ARGUMENT},
        {{own, 2, 8, INT64_MIN}, COMM_ERR_ARGUMENT},
        {{far, 2, 2, int64_t{1} << 60, int64_t{1} << 60}, COMM_ERR_ARGUMENT},
        /* The tile itself would fit. */
        {{far, 9, 8}, COMM_ERR_BOUNDS},
        {{far, 8, 8, 8, 0}, COMM_ERR_ARGUMENT},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const use last = cases[i].view.column_stride == 0 ? use::masked_copy_to : use::copy_from;
        for (int how = 0; how <= static_cast<int>(last); how++) {
            harness_describe("view %zu in use %d", i, how);
            expect_refusal(cases[i].status, "", [&](int *line) {
                START(use_view, 1, THREADS, line, static_cast<use>(how), cases[i].view,
                      good.tensor(), cases[i].status);
            });
        }
    }
    for (const use how : {use::store, use::add, use::load}) {
        expect_refusal(COMM_ERR_ARGUMENT, "has 32 threads, and the tile's layout is for 64;",
                       [&](int *line) {
                           START(use_view, 1, THREADS / 2, line, how, victim.tensor(),
                                 good.tensor(), COMM_ERR_ARGUMENT);
                       });
    }
    const pinned<int> unused(1);
    for (const use how : {use::store, use::add, use::copy_to, use::copy_from}) {
        RUN(use_view, 1, THREADS, unused.get(), how, tensor_view<float>{far, 0, 8}, good.tensor(),
            COMM_OK);
    }
    REQUIRE_OK(comm_unexpose(own));
    victim.verify();
    good.verify();
}
END_TEST

/* ---- Collectives ---- */

enum class act {
    all_reduce,
    all_reduce_doubles,
    all_gather,
    gather,
    all_to_all,
    reduce_scatter,
    without_a_tile
};

struct part_played {
    act what;
    tensor_view<float> dst;
    /* The variant or the root. */
    int choice = 0;
    /* Of the member's message. */
    const char *words = "";
};

/* Tile 0 is refused. Tile 1 follows it on the same channel, and must not be. */
__global__ void refuse_then_reduce(verdict *outcome, int *line, tile_workspace workspace,
                                   part_played role) {
    const auto variant = static_cast<all_reduce_variant>(role.choice);
    small_tile part(tile_view<8, 8>{});
    tile<double, row_major_layout<8, 8, THREADS>> doubles(tile_view<8, 8>{});
    part.values[0] = 1;
    tile_order order(workspace, 2);
    if (role.what != act::without_a_tile) {
        order.next();
    }
    const comm_status_t status =
        role.what == act::all_reduce_doubles
            ? NOTED(all_reduce_tile(role.dst, doubles, order, variant))
        : role.what == act::all_gather     ? NOTED(all_gather_tile(role.dst, part, order))
        : role.what == act::gather         ? NOTED(gather_tile(role.dst, part, order, role.choice))
        : role.what == act::all_to_all     ? NOTED(all_to_all_tile(role.dst, part, order))
        : role.what == act::reduce_scatter ? NOTED(reduce_scatter_tile(role.dst, part, order))
                                           : NOTED(all_reduce_tile(role.dst, part, order, variant));
    KERNEL_EXPECT(status, COMM_ERR_ARGUMENT, thread_in_block());
    KERNEL_EXPECT(part.values[0], 1, thread_in_block());
    KERNEL_EXPECT(order.next(), true, 0);
    KERNEL_OK(all_reduce_tile(part, order, all_reduce_variant::two_shot));
    KERNEL_EXPECT(part.values[0], workspace.size, thread_in_block());
}

START_TEST(a_bad_collective_is_refused_on_all) {
    tile_workspace team;
    REQUIRE_OK(create_tile_workspace(&team, COMM_TEAM_ALL, SMALL_BYTES, 1));
    matrix<float> victim(8 * team.size, 8, form::dense);
    victim.upload();
    const tensor_view<float> good = victim.tensor();
    const tensor_view<float> null = {nullptr, good.rows, 8};
    const int last = team.size - 1;
    const char *const too_large = "sends 512 bytes, and the workspace is for 256;";
    const char *const differs = "failed this tile collective or made another;";
    /* What the last member does, and what the others do. */
    std::vector<std::pair<part_played, part_played>> cases = {
        {{act::all_reduce_doubles, good, 0, too_large},
         {act::all_reduce_doubles, good, 0, too_large}},
        {{act::all_reduce_doubles, good, 2, too_large}, {act::all_reduce, good, 2, differs}},
        {{act::all_reduce, good, 6, "no variant 6 "}, {act::all_reduce, good, 0, differs}},
        {{act::all_gather, null}, {act::all_gather, good}},
        {{act::gather, null, last}, {act::gather, good, last}},
        {{act::gather, good, team.size, "is no rank"}, {act::gather, good, -1, "root -1 is no"}},
        {{act::all_to_all, {good.data, INT64_MAX, 8}}, {act::all_to_all, good}},
        {{act::reduce_scatter, null}, {act::reduce_scatter, good}},
        {{act::without_a_tile, good, 0, "no tile in hand"}, {act::without_a_tile, good}},
    };
    for (int variant = 1; variant <= 5; variant++) {
        cases.push_back({{act::all_reduce, null, variant}, {act::all_reduce, good, variant}});
        if (last > 0) {
            cases.push_back(
                {{act::all_reduce, good, variant % 5 + 1}, {act::all_reduce, good, variant}});
        }
    }
    if (last > 0) {
        cases.push_back({{act::all_gather, good}, {act::all_to_all, good}});
        cases.push_back({{act::gather, good, last}, {act::gather, good, 0}});
        cases.push_back({{act::all_gather, good.from(1, 0), 0, "equal shares;"},
                         {act::all_gather, good.from(1, 0)}});
        cases.push_back({{act::reduce_scatter, good.from(1, 0)}, {act::reduce_scatter, good}});
    }
    for (size_t i = 0; i < cases.size(); i++) {
        harness_describe("case %zu", i);
        const part_played role = team.rank == last ? cases[i].first : cases[i].second;
        expect_refusal(COMM_ERR_ARGUMENT, role.words,
                       [&](int *line) { START(refuse_then_reduce, 1, THREADS, line, team, role); });
    }
    victim.verify();
    REQUIRE_OK(destroy_tile_workspace(&team));
}
END_TEST

/* Tiles of the same corner and bytes, whose elements are elsewhere on member 0. */
__global__ void reduce_unlike_tiles(verdict *outcome, int *line, tile_workspace workspace,
                                    bool by_indices) {
    const bool is_odd = workspace.rank == 0;
    small_tile square(tile_view<8, 8>{});
    tile<float, row_major_layout<4, 16, THREADS>> wide(tile_view<4, 16>{});
    auto indexed = indexed_tile<float>({is_odd ? 1 : 0, 0});
    for (tile_order order(workspace, 1); order.next();) {
        const comm_status_t status = by_indices ? NOTED(all_reduce_tile(indexed, order))
                                     : is_odd   ? NOTED(all_reduce_tile(wide, order))
                                                : NOTED(all_reduce_tile(square, order));
        KERNEL_EXPECT(status, COMM_ERR_ARGUMENT, thread_in_block());
    }
}

START_TEST(layouts_that_differ_are_refused) {
    tile_workspace team;
    REQUIRE_OK(create_tile_workspace(&team, COMM_TEAM_ALL, 4 * SMALL_BYTES, 1));
    for (const bool by_indices : {false, true}) {
        expect_refusal(COMM_ERR_ARGUMENT, "one place, type and layout", [&](int *line) {
            START(reduce_unlike_tiles, 1, THREADS, line, team, by_indices);
        });
    }
    REQUIRE_OK(destroy_tile_workspace(&team));
}
END_TEST

__global__ void take_in_vain(verdict *outcome, int *line, tile_workspace workspace, int64_t count) {
    *line = __LINE__ + 1;
    tile_order order(workspace, count);
    KERNEL_EXPECT(order.status(), COMM_ERR_ARGUMENT, 0);
    KERNEL_EXPECT(order.next(), false, 0);
}

START_TEST(a_bad_workspace_is_refused) {
    tile_workspace team;
    uint64_t moved = 0;
    const bool is_last = comm_here() == comm_num_locales() - 1;
    EXPECT_ERROR(create_tile_workspace(&team, COMM_TEAM_NONE, 64), ANY_ERROR);
    EXPECT_REFUSED(create_tile_workspace(nullptr, COMM_TEAM_ALL, 64));
    EXPECT_REFUSED(create_tile_workspace(&team, COMM_TEAM_ALL, is_last ? 0 : 64));
    EXPECT_REFUSED(create_tile_workspace(&team, COMM_TEAM_ALL, SIZE_MAX));
    EXPECT_REFUSED(create_tile_workspace(&team, COMM_TEAM_ALL, 64, 0));
    if (comm_num_locales() > 1) {
        EXPECT_REFUSED(create_tile_workspace(&team, COMM_TEAM_ALL, is_last ? 8 : 64));
    }
    EXPECT_REFUSED(destroy_tile_workspace(&team));
    EXPECT_REFUSED(tile_bytes_moved(&moved, team));
    expect_refusal(COMM_ERR_ARGUMENT, "workspace is empty;",
                   [&](int *line) { START(take_in_vain, 1, THREADS, line, team, 1); });
    REQUIRE_OK(create_tile_workspace(&team, COMM_TEAM_ALL, 64));
    expect_refusal(COMM_ERR_ARGUMENT, "count of tiles is -1;",
                   [&](int *line) { START(take_in_vain, 1, THREADS, line, team, -1); });
    REQUIRE_OK(destroy_tile_workspace(&team));
    ck_assert_ptr_null(team.memory);
}
END_TEST

/* ---- Other calls' failures ---- */

/* The copy has two strips, and the gather a store for each member. */
__global__ void write_after_an_overrun(verdict *outcome, int *line, tile_workspace workspace,
                                       tensor_view<float> copied, tensor_view<float> gathered,
                                       tensor_view<float> src) {
    const auto any = [](int64_t, int64_t) { return true; };
    small_tile part(tile_view<8, 8>{});
    if (thread_in_block() == 0) {
        float *const beyond = gathered.address(gathered.rows + 1, 0);
        const float value = 1;
        KERNEL_EXPECT(NOTED(comm_copy(beyond, &value, 1, COMM_UNORDERED)) <= 0, true, 0);
    }
    KERNEL_OK(load_tile(part, src));
    const comm_status_t status = copy_tile(copied, src, tile_view<8, 128>{}, {}, any);
    KERNEL_EXPECT(status == COMM_OK || status == COMM_ERR_BOUNDS, true, 0);
    for (tile_order order(workspace, 1); order.next();) {
        KERNEL_EXPECT(all_gather_tile(gathered, part, order), status, 0);
    }
}

/* Through the proxy, their fence returns the overrun. */
START_TEST(an_earlier_failure_cuts_no_call_short) {
    tile_workspace team;
    REQUIRE_OK(create_tile_workspace(&team, COMM_TEAM_ALL, SMALL_BYTES, 1));
    matrix<float> src(8, 2, form::dense);
    matrix<float> dst(8 + 8 * team.size, 2, form::dense);
    const auto value = [](int64_t row, int64_t column) { return row % 8 * 2 + column; };
    src.expect(value);
    src.upload();
    dst.upload();
    ck_assert(comm_expose_symmetric(dst.start(), dst.bytes()));
    const tensor_view<float> far = dst.tensor().on(job_next());
    expect_refusal(COMM_ERR_BOUNDS, "", [&](int *line) {
        START(write_after_an_overrun, 1, THREADS, line, team, far, far.from(8, 0), src.tensor());
    });
    BARRIER();
    REQUIRE_OK(comm_unexpose(dst.start()));
    dst.expect(value);
    dst.verify();
    REQUIRE_OK(destroy_tile_workspace(&team));
}
END_TEST

/* ---- Members that drop out ---- */

__global__ void reduce_once(verdict *outcome, int *line, tile_workspace workspace, int64_t count,
                            bool skips, comm_status_t expected) {
    small_tile part(tile_view<8, 8>{});
    part.values[0] = 1;
    for (tile_order order(workspace, count); order.next() && !skips;) {
        KERNEL_EXPECT(NOTED(all_reduce_tile(part, order)), expected, thread_in_block());
        KERNEL_EXPECT(part.values[0], expected == COMM_OK ? workspace.size : 1, thread_in_block());
    }
}

/* Member 0's order is refused or empty, or it skips the call. Its next launch is like the others'
 * first. */
START_TEST(launches_never_pair_with_earlier_ones) {
    for (const int64_t count : {-1, 0, 1}) {
        harness_describe("a count of %" PRId64, count);
        const pinned<int> unused(1);
        tile_workspace team;
        REQUIRE_OK(create_tile_workspace(&team, COMM_TEAM_ALL, SMALL_BYTES, 1));
        RUN(reduce_once, 2, THREADS, unused.get(), team, 1, false, COMM_OK);
        if (team.rank == 0) {
            capture_begin();
            RUN(reduce_once, 2, THREADS, unused.get(), team, count, true, COMM_OK);
            const comm_status_t fenced = comm_fence();
            capture_end();
            ck_assert_int_eq(fenced, count < 0 ? COMM_ERR_ARGUMENT : COMM_OK);
        }
        for (const comm_status_t status : {COMM_ERR_ARGUMENT, COMM_ERR_STATE}) {
            expect_refusal(
                status, status == COMM_ERR_STATE ? "out of step;" : "in another launch",
                [&](int *line) { START(reduce_once, 2, THREADS, line, team, 1, false, status); });
        }
        REQUIRE_OK(destroy_tile_workspace(&team));
    }
}
END_TEST

/* ---- Adds that fail ---- */

__global__ void reduce_atomically(verdict *outcome, tile_workspace workspace,
                                  comm_status_t expected) {
    small_tile part(tile_view<8, 8>{});
    for (tile_order order(workspace, 1); order.next();) {
        KERNEL_EXPECT(all_reduce_tile(part, order, all_reduce_variant::atomic), expected, 0);
    }
}

/* Member 1's workspace is exposed only up to the middle of its sum, so half the adds to it fail. */
START_TEST(a_sum_that_misses_adds_fails_on_all) {
    REQUIRE(comm_num_locales() == 2, "it needs two locales, over TCP");
    tile_workspace team = tiling::lay_out(COMM_TEAM_ALL, comm_here(), 2, SMALL_BYTES, 1);
    const size_t whole = team.first_channel + team.channel_bytes;
    const size_t cut = team.first_channel + team.first_slot + team.slot_bytes + SMALL_BYTES / 2;
    const pinned<char> memory(whole);
    team.memory = memory.get();
    REQUIRE_OK(comm_expose(team.memory, team.rank == 0 ? whole : cut));
    char *const exposed = comm_global(team.memory);
    void *const members[] = {job_broadcast_pointer(exposed, 0), job_broadcast_pointer(exposed, 1)};
    memcpy(team.memory + sizeof(tiling::workspace_head), static_cast<const void *>(members),
           sizeof members);
    const comm_status_t expected = team.rank == 0 ? COMM_ERR_BOUNDS : COMM_ERR_ARGUMENT;
    capture_begin();
    RUN(reduce_atomically, 1, THREADS, team, expected);
    const comm_status_t fenced = comm_fence();
    capture_end();
    ck_assert_int_eq(fenced, expected);
    BARRIER();
    REQUIRE_OK(comm_unexpose(team.memory));
}
END_TEST

/* ---- Timeouts ---- */

__global__ void reduce_alone(verdict *outcome, tile_workspace workspace, tensor_view<float> dst) {
    for (tile_order order(workspace, 40); order.next();) {
        small_tile part(tile_view<8, 8>{});
        KERNEL_EXPECT(all_reduce_tile(dst, part, order), COMM_ERR_TIMEOUT, 0);
    }
}

/* The later tiles, and the next launch, fail without sending or waiting again. */
START_TEST(a_missing_member_ends_in_a_timeout) {
    REQUIRE(getenv("COMM_TIMEOUT") && comm_num_locales() == 2,
            "it needs COMM_TIMEOUT and two locales");
    constexpr uint32_t AT_ONCE = 2;
    tile_workspace team;
    REQUIRE_OK(create_tile_workspace(&team, COMM_TEAM_ALL, SMALL_BYTES, AT_ONCE));
    auto *const over = static_cast<uint64_t *>(job_allocate(sizeof(uint64_t), COMM_HOST));
    matrix<float> victim(8, 8, form::dense);
    victim.upload();
    for (int launch = 0; launch < 2 && team.rank == 0; launch++) {
        uint64_t moved = 0;
        RUN(reduce_alone, 3, THREADS, team, victim.tensor());
        ck_assert_int_eq(comm_fence(), COMM_ERR_TIMEOUT);
        REQUIRE_OK(tile_bytes_moved(&moved, team));
        ck_assert_uint_le(moved, AT_ONCE * SMALL_BYTES);
    }
    /* A barrier would time out meanwhile. */
    team.rank == 0 ? job_signal(over, 1, 1) : system_await(over, 1);
    REQUIRE_OK(comm_free(over));
    victim.verify();
    REQUIRE_OK(destroy_tile_workspace(&team));
}
END_TEST

START_TEST(a_workspace_that_a_member_may_still_use_is_kept) {
    comm_team_t both = COMM_TEAM_NONE;
    tile_workspace team;
    REQUIRE_OK(comm_team_split(COMM_TEAM_ALL, 0, 0, &both));
    REQUIRE_OK(create_tile_workspace(&team, both, SMALL_BYTES, 1));
    char *const memory = team.memory;
    auto *const over = static_cast<uint64_t *>(job_allocate(sizeof(uint64_t), COMM_HOST));
    if (team.rank == 0) {
        EXPECT_ERROR(destroy_tile_workspace(&team), COMM_ERR_TIMEOUT);
        ck_assert_ptr_null(team.memory);
        job_signal(over, 1, 1);
    } else {
        system_await(over, 1);
    }
    REQUIRE_OK(comm_free(over));
    REQUIRE_OK(comm_free(memory));
}
END_TEST

} // namespace

void suite_refusals() {
    harness_run_together(a_bad_view_is_refused);
    harness_run_together(a_bad_collective_is_refused_on_all);
    harness_run_together(a_bad_workspace_is_refused);
    harness_run_together(an_earlier_failure_cuts_no_call_short);
    if (comm_num_locales() > 1) {
        harness_run_together(layouts_that_differ_are_refused);
        harness_run_together(launches_never_pair_with_earlier_ones);
    }
}

void suite_failed_adds() {
    harness_run_together(a_sum_that_misses_adds_fails_on_all);
}

void suite_timeouts() {
    harness_run_together(a_missing_member_ends_in_a_timeout);
    harness_run_together(a_workspace_that_a_member_may_still_use_is_kept);
}
