/* Teams, their contexts, barriers and collectives. */
#include "suite.h"

#include <functional>

namespace {

/* More than a block has threads. */
constexpr int COUNT = THREADS + 5;

struct membership {
    rocshmem_team_t team;
    std::vector<int> pes;
};

/* The world, and its odd PEs. */
void on_each_team(const std::function<void(const membership &)> &check) {
    membership world = {ROCSHMEM_TEAM_WORLD, {}};
    membership odd = {ROCSHMEM_TEAM_INVALID, {}};
    for (int pe = 0; pe < rocshmem_n_pes(); pe++) {
        world.pes.push_back(pe);
        if (pe % 2 != 0) {
            odd.pes.push_back(pe);
        }
    }
    check(world);
    const int size = static_cast<int>(odd.pes.size());
    ck_assert_int_eq(rocshmem_team_split_strided(world.team, 1, 2, size, nullptr, 0, &odd.team),
                     size > 0 ? ROCSHMEM_SUCCESS : ROCSHMEM_ERROR);
    ck_assert((odd.team != ROCSHMEM_TEAM_INVALID) == (rocshmem_my_pe() % 2 != 0));
    check(odd);
    rocshmem_team_destroy(odd.team);
}

/* Each barrier in turn completes a put to the team's next PE. */
__global__ void meet(verdict *outcome, rocshmem_team_t team, int *word) {
    rocshmem_ctx_t ctx;
    KERNEL_EXPECT(rocshmem_wg_team_create_ctx(team, 0, &ctx), 0, 0);
    const int next = (rocshmem_ctx_my_pe(ctx) + 1) % rocshmem_ctx_n_pes(ctx);
    const bool in_world = team == ROCSHMEM_TEAM_WORLD;
    const bool in_first_wave = threadIdx.x < static_cast<unsigned>(warpSize);
    for (int form = 0; form < (in_world ? 18 : 8); form++) {
        if (threadIdx.x == 0) {
            rocshmem_ctx_int_p(ctx, word + form, form + 1, next);
            form == 0   ? rocshmem_ctx_barrier(ctx, team)
            : form == 1 ? rocshmem_ctx_sync(ctx, team)
            : form == 8 ? rocshmem_barrier_all()
            : form == 9 ? rocshmem_sync_all()
                        : void();
        }
        if (in_first_wave) {
            form == 2    ? rocshmem_ctx_barrier_wave(ctx, team)
            : form == 3  ? rocshmem_ctx_sync_wave(ctx, team)
            : form == 10 ? rocshmem_barrier_all_wave()
            : form == 11 ? rocshmem_sync_all_wave()
                         : void();
        }
        form == 4    ? rocshmem_ctx_barrier_wg(ctx, team)
        : form == 5  ? rocshmem_ctx_sync_wg(ctx, team)
        : form == 6  ? rocshmem_wg_team_sync(team)
        : form == 7  ? rocshmem_ctx_wg_team_sync(ctx, team)
        : form == 12 ? rocshmem_barrier_all_wg()
        : form == 13 ? rocshmem_sync_all_wg()
        : form == 14 ? rocshmem_wg_barrier_all()
        : form == 15 ? rocshmem_wg_sync_all()
        : form == 16 ? rocshmem_ctx_wg_barrier_all(ctx)
        : form == 17 ? rocshmem_ctx_wg_sync_all(ctx)
                     : __syncthreads();
        KERNEL_EXPECT(static_cast<volatile int *>(word)[form], form + 1, threadIdx.x);
    }
    rocshmem_wg_ctx_destroy(&ctx);
}

START_TEST(teams_number_their_members_and_meet) {
    on_each_team([](const membership &of) {
        const symmetric<int> words{std::vector<int>(18)};
        if (of.team == ROCSHMEM_TEAM_INVALID) {
            ck_assert_int_eq(rocshmem_team_my_pe(of.team), -1);
            return;
        }
        const int size = rocshmem_team_n_pes(of.team);
        ck_assert_uint_eq(of.pes.size(), static_cast<size_t>(size));
        ck_assert_int_eq(of.pes.at(static_cast<size_t>(rocshmem_team_my_pe(of.team))), comm_here());
        ck_assert_int_eq(rocshmem_team_translate_pe(of.team, size - 1, ROCSHMEM_TEAM_WORLD),
                         of.pes.back());
        ck_assert_int_eq(rocshmem_team_translate_pe(of.team, size, ROCSHMEM_TEAM_WORLD), -1);
        ck_assert_int_eq(rocshmem_team_translate_pe(ROCSHMEM_TEAM_WORLD, 0, of.team),
                         of.pes[0] == 0 ? 0 : -1);
        RUN(meet, 1, THREADS, of.team, words.get());
    });
}
END_TEST

/* Odd PEs start the kernel's barrier first, and even ones the host's. */
__global__ void meet_when_told(verdict *outcome, const uint64_t *told, int *word) {
    kernel_awaits(told, 1);
    rocshmem_int_p(word, 1, next_pe());
    rocshmem_barrier_all();
    KERNEL_EXPECT(rocshmem_int_g(word, rocshmem_my_pe()), 1, 0);
}

START_TEST(the_hosts_barrier_is_not_a_kernels) {
    const symmetric<int> word({0});
    const pinned<uint64_t> told(1);
    START(meet_when_told, 1, 1, told.get(), word.get());
    if (rocshmem_my_pe() % 2 != 0) {
        host_tells(told.get(), 1);
        system_sleep(0.05);
    }
    rocshmem_barrier_all();
    host_tells(told.get(), 1);
    FINISH();
}
END_TEST

enum movement {
    BROADCAST,
    FCOLLECT,
    ALLTOALL
};

__global__ void move_in_block(verdict *, rocshmem_team_t team, short *dest, const short *source,
                              int what, bool older) {
    const rocshmem_ctx_t ctx = ROCSHMEM_CTX_DEFAULT;
    const int root = rocshmem_team_n_pes(team) - 1;
#define IN_BLOCK(name, verb, ...)                                                                  \
    (older ? rocshmem_ctx_##name##_wg_##verb(ctx, team, dest, source, __VA_ARGS__)                 \
           : rocshmem_ctx_##name##_##verb##_wg(ctx, team, dest, source, __VA_ARGS__))
    what == BROADCAST  ? IN_BLOCK(short, broadcast, COUNT, root)
    : what == FCOLLECT ? IN_BLOCK(short, fcollect, COUNT)
                       : IN_BLOCK(short, alltoall, COUNT);
}

/* The third broadcast is the host's. None writes to the root. */
void check_movement(const membership &of, int what, int variant) {
    const size_t room = size_t{COUNT} * static_cast<size_t>(comm_num_locales());
    const symmetric<short> source(values_of<short>(comm_here(), room));
    const symmetric<short> dest{std::vector<short>(room)};
    if (of.team == ROCSHMEM_TEAM_INVALID) {
        return;
    }
    const int members = rocshmem_team_n_pes(of.team);
    if (variant == 2) {
        rocshmem_ctx_short_broadcast(ROCSHMEM_CTX_DEFAULT, of.team, dest.get(), source.get(), COUNT,
                                     members - 1);
    } else {
        RUN(move_in_block, 1, THREADS, of.team, dest.get(), source.get(), what, variant != 0);
    }
    std::vector<short> expected;
    for (size_t i = what == BROADCAST ? of.pes.size() - 1 : 0; i < of.pes.size(); i++) {
        const std::vector<short> theirs = values_of<short>(of.pes[i], room);
        const ptrdiff_t first = what == ALLTOALL ? rocshmem_team_my_pe(of.team) * COUNT : 0;
        expected.insert(expected.end(), theirs.begin() + first, theirs.begin() + first + COUNT);
    }
    if (what == BROADCAST && comm_here() == of.pes.back()) {
        expected.clear();
    }
    expected.resize(room);
    dest.expect(expected);
    source.expect(values_of<short>(comm_here(), room));
}

START_TEST(collectives_move_each_members_share) {
    on_each_team([](const membership &of) {
        for (int what = BROADCAST; what <= ALLTOALL; what++) {
            for (int variant = 0; variant < (what == BROADCAST ? 3 : 2); variant++) {
                check_movement(of, what, variant);
            }
        }
    });
}
END_TEST

#define EVERY_OPERATION(X)                                                                         \
    X(sum, a + b)                                                                                  \
    X(prod, (a * b))                                                                               \
    X(min, std::min(a, b)) X(max, std::max(a, b)) X(and, (a & b)) X(or, a | b) X(xor, a ^ b)

#define REDUCTION(op, expression)                                                                  \
    struct op##_reduction {                                                                        \
        static long combine(long a, long b) {                                                      \
            return expression;                                                                     \
        }                                                                                          \
        static int on_host(rocshmem_team_t team, long *dest, const long *source) {                 \
            return rocshmem_ctx_long_##op##_reduce(ROCSHMEM_CTX_DEFAULT, team, dest, source,       \
                                                   COUNT);                                         \
        }                                                                                          \
        __device__ static int in_block(rocshmem_team_t team, long *dest, const long *source) {     \
            const rocshmem_ctx_t ctx = ROCSHMEM_CTX_DEFAULT;                                       \
            const bool older = dest == source;                                                     \
            return IN_BLOCK(long_##op, reduce, COUNT);                                             \
        }                                                                                          \
    };
EVERY_OPERATION(REDUCTION)

template <class Reduction>
__global__ void reduce(verdict *outcome, rocshmem_team_t team, long *dest, long *source) {
    KERNEL_EXPECT(Reduction::in_block(team, dest, source), ROCSHMEM_SUCCESS, 0);
    KERNEL_EXPECT(Reduction::in_block(team, source, source), ROCSHMEM_SUCCESS, 1);
}

template <class Reduction>
void check_reduction(const membership &of) {
    const symmetric<long> source(values_of<long>(comm_here(), COUNT));
    const symmetric<long> by_host{std::vector<long>(COUNT)};
    const symmetric<long> by_block{std::vector<long>(COUNT)};
    if (of.team == ROCSHMEM_TEAM_INVALID) {
        return;
    }
    ck_assert_int_eq(Reduction::on_host(of.team, by_host.get(), source.get()), ROCSHMEM_SUCCESS);
    RUN(reduce<Reduction>, 1, THREADS, of.team, by_block.get(), source.get());
    std::vector<long> expected = values_of<long>(of.pes[0], COUNT);
    for (size_t i = 1; i < of.pes.size(); i++) {
        const std::vector<long> theirs = values_of<long>(of.pes[i], COUNT);
        std::transform(expected.begin(), expected.end(), theirs.begin(), expected.begin(),
                       Reduction::combine);
    }
    by_host.expect(expected);
    by_block.expect(expected);
    source.expect(expected);
}

START_TEST(reductions_combine_every_member) {
#define CHECK_REDUCTION(op, expression) on_each_team(check_reduction<op##_reduction>);
    EVERY_OPERATION(CHECK_REDUCTION)
}
END_TEST

} // namespace

void rocshmem_collectives() {
    harness_run_together(teams_number_their_members_and_meet);
    harness_run_together(the_hosts_barrier_is_not_a_kernels);
    harness_run_together(collectives_move_each_members_share);
    harness_run_together(reductions_combine_every_member);
}
