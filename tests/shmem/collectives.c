/* Collectives in every spelling, over a team and over active sets. */
#include "support.h"

#include <complex.h>
#include <string.h>

#define UNTOUCHED 0xee
#define BUFFER_BYTES (4 * KIB)

static long work[SHMEM_SYNC_SIZE];
/* Symmetric. */
static unsigned char *source;
static unsigned char *dest;

/* Those who take part. */
static struct {
    shmem_team_t team;
    int start;
    int log_stride;
    int size;
    int rank;
} group;

#define SET group.start, group.log_stride, group.size

static void use_backward_team(void) {
    source = arena();
    dest = source + BUFFER_BYTES;
    shmem_ctx_get_team(backwards, &group.team);
    group.size = pes;
    group.rank = pes - 1 - me;
}

/* Returns whether this PE is a member. */
static bool use_set(int start, int log_stride, int size) {
    group.start = start;
    group.log_stride = log_stride;
    group.size = size;
    group.rank = (me - start) / (1 << log_stride);
    return me >= start && (me - start) % (1 << log_stride) == 0 && group.rank < size;
}

enum movement {
    BROADCAST,
    BROADCAST_TO_OTHERS,
    COLLECT,
    FCOLLECT,
    ALLTOALL,
    ALLTOALLS
};

static unsigned char pattern(size_t rank, size_t byte) {
    return (unsigned char)((37 * rank + byte) % 199);
}

static void *fresh_dest(void) {
    for (size_t i = 0; i < BUFFER_BYTES; i++) {
        source[i] = pattern((size_t)group.rank, i);
    }
    return memset(dest, UNTOUCHED, BUFFER_BYTES);
}

/* Counts are 2, but each member's rank in a collect. The root is the last member, and the strides
 * are 3 in `dest` and 2 in `source`. */
static void expect_moved(enum movement movement, size_t size) {
    unsigned char wanted[BUFFER_BYTES];
    memset(wanted, UNTOUCHED, sizeof wanted);
    const size_t members = (size_t)group.size;
    const size_t own = (size_t)group.rank;
    const bool is_broadcast = movement == BROADCAST || movement == BROADCAST_TO_OTHERS;
    size_t at = 0;
    for (size_t rank = is_broadcast ? members - 1 : 0; rank < members; rank++) {
        const bool is_left_out = movement == BROADCAST_TO_OTHERS && rank == own;
        for (size_t i = 0; !is_left_out && i < (movement == COLLECT ? rank : 2); i++, at++) {
            const size_t from = movement >= ALLTOALL ? 2 * own + i : i;
            for (size_t byte = 0; byte < size; byte++) {
                wanted[(movement == ALLTOALLS ? 3 : 1) * at * size + byte] =
                    pattern(rank, (movement == ALLTOALLS ? 2 : 1) * from * size + byte);
            }
        }
    }
    REQUIRE(memcmp(dest, wanted, sizeof wanted) == 0, "movement %d of %zu-byte elements is wrong",
            movement, size);
}

/* Small enough for the product to fit every type. */
static int operand(int rank, int index) {
    return rank < 3 ? (rank + index) % 3 + 2 + index / 2 * (rank == 0) : 1;
}

static int reduced(const char *operation, int index) {
    int result = operand(0, index);
    for (int rank = 1; rank < group.size; rank++) {
        const int value = operand(rank, index);
        result = strcmp(operation, "_and") == 0   ? result & value
                 : strcmp(operation, "_or") == 0  ? result | value
                 : strcmp(operation, "_xor") == 0 ? result ^ value
                 : strcmp(operation, "_max") == 0 ? (value > result ? value : result)
                 : strcmp(operation, "_min") == 0 ? (value < result ? value : result)
                 : strcmp(operation, "_sum") == 0 ? result + value
                                                  : result * value;
    }
    return result;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */

#define BUFFERS(T) (T *)fresh_dest(), (const T *)(void *)source

#define OVER_TEAM(T, size, name, form)                                                             \
    EXPECT(shmem##name##_broadcast##form(group.team, BUFFERS(T), 2, pes - 1) == 0);                \
    expect_moved(BROADCAST, size);                                                                 \
    EXPECT(shmem##name##_collect##form(group.team, BUFFERS(T), (size_t)group.rank) == 0);          \
    expect_moved(COLLECT, size);                                                                   \
    EXPECT(shmem##name##_fcollect##form(group.team, BUFFERS(T), 2) == 0);                          \
    expect_moved(FCOLLECT, size);                                                                  \
    EXPECT(shmem##name##_alltoall##form(group.team, BUFFERS(T), 2) == 0);                          \
    expect_moved(ALLTOALL, size);                                                                  \
    EXPECT(shmem##name##_alltoalls##form(group.team, BUFFERS(T), 3, 2, 2) == 0);                   \
    expect_moved(ALLTOALLS, size);
#define OF_TYPE(T, name, unused) OVER_TEAM(T, sizeof(T), name, )

#define OVER_SET(bits)                                                                             \
    shmem_broadcast##bits(BUFFERS(void), 2, group.size - 1, SET, work);                            \
    expect_moved(BROADCAST_TO_OTHERS, bits / 8);                                                   \
    shmem_collect##bits(BUFFERS(void), (size_t)group.rank, SET, work);                             \
    expect_moved(COLLECT, bits / 8);                                                               \
    shmem_fcollect##bits(BUFFERS(void), 2, SET, work);                                             \
    expect_moved(FCOLLECT, bits / 8);                                                              \
    shmem_alltoall##bits(BUFFERS(void), 2, SET, work);                                             \
    expect_moved(ALLTOALL, bits / 8);                                                              \
    shmem_alltoalls##bits(BUFFERS(void), 3, 2, 2, SET, work);                                      \
    expect_moved(ALLTOALLS, bits / 8);

#define REDUCTION(T, op, call)                                                                     \
    {                                                                                              \
        T *const in = (void *)source;                                                              \
        T *const out = (void *)dest;                                                               \
        in[0] = (T)operand(group.rank, 0);                                                         \
        in[1] = (T)operand(group.rank, 2);                                                         \
        call;                                                                                      \
        EXPECT((out[0] == (T)reduced(#op, 0)) & (out[1] == (T)reduced(#op, 2)));                   \
    }
#define REDUCE(T, name, op) REDUCTION(T, op, shmem##name##op##_reduce(group.team, out, in, 2))
#define TO_ALL(T, name, op)                                                                        \
    REDUCTION(T, op, shmem##name##op##_to_all(out, in, 2, SET, out + 2, work))

/* NOLINTEND(bugprone-macro-parentheses) */

START_TEST(team_collectives_move_every_type) {
    use_backward_team();
    SHMEM_DETAIL_STANDARD(OF_TYPE, ~)
    OVER_TEAM(void, 1, , mem)
    OF_TYPE(short, , ~)
}
END_TEST

START_TEST(team_reductions_combine_every_type) {
    use_backward_team();
    SHMEM_DETAIL_MASKING(REDUCE, _and)
    SHMEM_DETAIL_MASKING(REDUCE, _or)
    SHMEM_DETAIL_MASKING(REDUCE, _xor)
    SHMEM_DETAIL_STANDARD(REDUCE, _max)
    SHMEM_DETAIL_STANDARD(REDUCE, _min)
    SHMEM_DETAIL_SUMMING(REDUCE, _sum)
    SHMEM_DETAIL_SUMMING(REDUCE, _prod)
    REDUCE(int8_t, , _and)
    REDUCE(size_t, , _or)
    REDUCE(int, , _xor)
    REDUCE(char, , _max)
    REDUCE(long double, , _min)
    REDUCE(float complex, , _sum)
    REDUCE(double, , _prod)
}
END_TEST

START_TEST(reductions_mind_signs_and_work_in_place) {
    long *const number = arena();
    unsigned long *const natural = (unsigned long *)number + 1;
    double complex *const turn = (void *)(number + 2);
    *number = -me;
    *natural = (unsigned long)-me;
    *turn = I;
    shmem_long_max_reduce(SHMEM_TEAM_WORLD, number, number, 1);
    shmem_ulong_max_reduce(SHMEM_TEAM_WORLD, natural, natural, 1);
    shmem_complexd_prod_reduce(SHMEM_TEAM_WORLD, turn, turn, 1);
    EXPECT(*number == 0 && *natural == (pes > 1 ? (unsigned long)-1 : 0));
    EXPECT(*turn == ((const double complex[]){1, I, -1, -I})[pes % 4]);
    EXPECT(shmem_long_sum_reduce(SHMEM_TEAM_WORLD, NULL, NULL, 0) == 0);
}
END_TEST

START_TEST(a_collective_may_write_over_its_source) {
    int *const words = arena();
    for (int pe = 0; pe < pes; pe++) {
        words[pe] = 100 * me + pe;
    }
    shmem_int_alltoall(SHMEM_TEAM_WORLD, words, words, 1);
    EXPECT(words[next] == 100 * next + me);
    shmem_int_fcollect(SHMEM_TEAM_WORLD, words, words, 1);
    EXPECT(words[next] == next);
    words[0] = -me;
    shmem_int_collect(SHMEM_TEAM_WORLD, words, words, 1);
    EXPECT(words[next] == -next);
}
END_TEST

static void try_movements_over_set(void) {
    SHMEM_DETAIL_OLD_SIZES(OVER_SET)
    TO_ALL(int, _int, _sum)
    shmem_sync(SET, work);
}

/* Sets overlap, and a PE goes on to its next one while others are still in theirs. */
START_TEST(every_active_set_works_without_the_other_pes) {
    use_backward_team();
    for (int log_stride = 0; 1 << log_stride <= pes; log_stride++) {
        for (int start = 0; start < pes; start++) {
            for (int size = 1; start + ((size - 1) << log_stride) < pes; size++) {
                if (use_set(start, log_stride, size)) {
                    try_movements_over_set();
                }
            }
        }
    }
    for (size_t i = 0; i < COUNT_OF(work); i++) {
        EXPECT(work[i] == SHMEM_SYNC_VALUE);
    }
}
END_TEST

START_TEST(active_sets_reduce_every_type) {
    use_backward_team();
    if (use_set(pes > 2, 0, pes - (pes > 2))) {
        SHMEM_DETAIL_OLD_MASKING(TO_ALL, _and)
        SHMEM_DETAIL_OLD_MASKING(TO_ALL, _or)
        SHMEM_DETAIL_OLD_MASKING(TO_ALL, _xor)
        SHMEM_DETAIL_OLD_COMPARING(TO_ALL, _max)
        SHMEM_DETAIL_OLD_COMPARING(TO_ALL, _min)
        SHMEM_DETAIL_OLD_SUMMING(TO_ALL, _sum)
        SHMEM_DETAIL_OLD_SUMMING(TO_ALL, _prod)
    }
}
END_TEST

START_TEST(a_barrier_over_a_set_completes_its_puts) {
    int *const word = arena();
    if (use_set(0, 1, (pes + 1) / 2)) {
        for (int round = 1; round <= 10; round++) {
            shmem_int_p(word, round, 2 * ((group.rank + 1) % group.size));
            shmem_barrier(SET, work);
            EXPECT(*word == round);
            shmem_barrier(SET, work);
        }
    }
}
END_TEST

void suite_collectives(void) {
    harness_run_together(team_collectives_move_every_type);
    harness_run_together(team_reductions_combine_every_type);
    harness_run_together(reductions_mind_signs_and_work_in_place);
    harness_run_together(a_collective_may_write_over_its_source);
    harness_run_together(every_active_set_works_without_the_other_pes);
    harness_run_together(active_sets_reduce_every_type);
    harness_run_together(a_barrier_over_a_set_completes_its_puts);
}
