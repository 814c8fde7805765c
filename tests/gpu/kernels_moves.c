/* Small copies and atomics. The model of an atomic is the one that the host's memory gets. */
#include "kernels.h"

#include <communication.h>

#include <float.h>
#include <math.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof(array)[0])
#define LONGEST_COPY 1023
#define ALIGNMENTS 16
#define EDGES 10
#define CONTENDERS 1001

static const comm_type_t types[] = {COMM_TYPE_UINT32, COMM_TYPE_UINT64, COMM_TYPE_INT32,
                                    COMM_TYPE_INT64,  COMM_TYPE_FLOAT,  COMM_TYPE_DOUBLE};

static void run_and_destroy(struct communication_move *moves, size_t count) {
    ASSERT_OK(gpu->queue_moves(queue, moves, count));
    ASSERT_OK(gpu->queue_wait(queue));
    pinned_destroy(moves);
}

/* Every size at an alignment that suits it and at a random one, then words at every pair. */
START_TEST(copies_write_exactly_their_bytes) {
    const size_t sized = 2 * LONGEST_COPY;
    const size_t pairs = ALIGNMENTS * ALIGNMENTS;
    const size_t count = sized + 4 * pairs;
    const size_t slot_bytes = LONGEST_COPY + 1 + ALIGNMENTS;
    const struct arena dst = arena_create(count * slot_bytes, _i & 1);
    const struct arena src = arena_create(slot_bytes, _i & 2);
    struct communication_move *const moves = pinned_create(count * sizeof *moves);
    for (size_t i = 0; i < count; i++) {
        const size_t bytes = i < sized ? 1 + i / 2 : (size_t)2 << (i - sized) / pairs;
        const size_t pair = i < sized ? i % 2 * random_below(pairs) : i % pairs;
        const size_t to = i * slot_bytes + pair / ALIGNMENTS;
        const size_t from = pair % ALIGNMENTS;
        moves[i] = (struct communication_move){.dst = dst.address + to,
                                               .src = src.address + from,
                                               .bytes = (uint32_t)bytes,
                                               .operation = COMM_DETAIL_MOVE_COPY};
        memcpy(dst.model + to, src.model + from, bytes);
    }
    run_and_destroy(moves, count);
    arena_finish(&dst);
    arena_finish(&src);
}
END_TEST

START_TEST(only_the_counted_moves_run) {
    const struct arena arena = arena_create(32, false);
    struct communication_move *const moves = pinned_create(2 * sizeof *moves);
    for (size_t i = 0; i < 2; i++) {
        moves[i] = (struct communication_move){.dst = arena.address + 8 * i,
                                               .src = arena.address + 24,
                                               .bytes = 8,
                                               .operation = COMM_DETAIL_MOVE_COPY};
    }
    memcpy(arena.model, arena.model + 24, 8 * (size_t)_i);
    run_and_destroy(moves, (size_t)_i);
    arena_finish(&arena);
}
END_TEST

static uint64_t edge_value(comm_type_t type, size_t which) {
    const double reals[EDGES] = {0.0,  -0.0,        1.5,         -2.25,    0.1,
                                 1e30, FLT_MIN / 4, DBL_MIN / 4, INFINITY, NAN};
    const uint64_t sign = UINT64_C(1) << (8 * communication_type_size(type) - 1);
    const uint64_t integers[EDGES] = {0,
                                      1,
                                      2,
                                      sign - 1,
                                      sign,
                                      sign + 1,
                                      UINT32_MAX,
                                      UINT64_C(0x123456789abcdef0),
                                      UINT64_MAX - 1,
                                      UINT64_MAX};
    return communication_type_is_real(type) ? communication_bits_of_real(type, reals[which])
                                            : integers[which];
}

static bool is_nan(comm_type_t type, const unsigned char *word) {
    uint64_t bits = 0;
    memcpy(&bits, word, communication_type_size(type));
    return communication_type_is_real(type) && isnan(communication_real_of(type, bits));
}

/* Each pair of edge values, on a word of its own. Old values go to odd places, or nowhere. */
static void check_operation(comm_atomic_t operation, comm_type_t type) {
    const size_t count = EDGES * EDGES;
    const size_t bytes = communication_type_size(type);
    const struct arena words = arena_create(count * 2 * bytes, false);
    const struct arena results = arena_create(count * (bytes + 1), operation % 2 == 0);
    for (size_t i = 0; i < count; i++) {
        const uint64_t value = edge_value(type, i / EDGES);
        memcpy(words.model + i * 2 * bytes, &value, bytes);
    }
    arena_upload(&words);

    struct communication_move *const moves = pinned_create(count * sizeof *moves);
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned char *const word = words.model + i * 2 * bytes;
        const struct communication_move move = {
            .dst = i % 7 == 0 ? 0 : results.address + i * (bytes + 1),
            .src = words.address + i * 2 * bytes,
            .operand = edge_value(type, i % EDGES),
            .expected = edge_value(type, (i / EDGES) ^ (i % 3 == 0)),
            .operation = (uint8_t)operation,
            .type = (uint8_t)type};
        const uint64_t old = communication_atomic_apply(operation, type, (uintptr_t)word,
                                                        move.operand, move.expected, 0);
        /* Which NaN a sum gives is up to the hardware. */
        if ((operation == COMM_ATOMIC_ADD || operation == COMM_ATOMIC_SUB) && is_nan(type, word)) {
            memcpy(word, &old, bytes);
            continue;
        }
        if (move.dst != 0) {
            memcpy(results.model + i * (bytes + 1), &old, bytes);
        }
        moves[used++] = move;
    }
    run_and_destroy(moves, used);
    arena_finish(&words);
    arena_finish(&results);
}

START_TEST(atomics_agree_with_the_hosts) {
    const comm_type_t type = types[_i];
    const comm_atomic_t last = communication_type_is_real(type) ? COMM_ATOMIC_MAX : COMM_ATOMIC_XOR;
    for (comm_atomic_t operation = COMM_ATOMIC_LOAD; operation <= last; operation++) {
        check_operation(operation, type);
    }
}
END_TEST

static uint64_t value_of(comm_type_t type, uint64_t number) {
    return communication_type_is_real(type) ? communication_bits_of_real(type, (double)number)
                                            : number;
}

START_TEST(adds_to_one_word_each_see_another_value) {
    const comm_type_t type = types[_i];
    const size_t bytes = communication_type_size(type);
    const struct arena word = arena_create(bytes, false);
    memset(word.model, 0, bytes);
    arena_upload(&word);
    uint64_t *const olds = pinned_create(CONTENDERS * sizeof *olds);
    struct communication_move *const moves = pinned_create(CONTENDERS * sizeof *moves);
    for (size_t i = 0; i < CONTENDERS; i++) {
        olds[i] = 0;
        moves[i] = (struct communication_move){.dst = (uintptr_t)&olds[i],
                                               .src = word.address,
                                               .operand = value_of(type, 1),
                                               .operation = COMM_ATOMIC_ADD,
                                               .type = (uint8_t)type};
    }
    run_and_destroy(moves, CONTENDERS);

    bool seen[CONTENDERS] = {false};
    for (size_t i = 0; i < CONTENDERS; i++) {
        const uint64_t number = communication_type_is_real(type)
                                    ? (uint64_t)communication_real_of(type, olds[i])
                                    : olds[i];
        ck_assert(number < CONTENDERS && !seen[number]);
        seen[number] = true;
    }
    const uint64_t sum = value_of(type, CONTENDERS);
    memcpy(word.model, &sum, bytes);
    pinned_destroy(olds);
    arena_finish(&word);
}
END_TEST

void add_move_tests(TCase *tests) {
    tcase_add_loop_test(tests, copies_write_exactly_their_bytes, 0, 4);
    tcase_add_loop_test(tests, only_the_counted_moves_run, 0, 2);
    tcase_add_loop_test(tests, atomics_agree_with_the_hosts, 0, COUNT(types));
    tcase_add_loop_test(tests, adds_to_one_word_each_see_another_value, 0, COUNT(types));
}
