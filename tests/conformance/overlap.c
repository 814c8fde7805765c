/* Overlapping ends behave as they do in memmove. */
#include "batch.h"
#include "suites.h"

#include <stdlib.h>
#include <string.h>

enum {
    DRIVER = 0,
    GUARD_BYTES = 64
};

struct move {
    size_t bytes;
    size_t distance;
};

/* Each is made upwards and downwards, in a place of its own. */
static const struct move MOVES[] = {{8, 0},
                                    {8, 1},
                                    {4, 3},
                                    {100, 1},
                                    {100, 99},
                                    {5000, 8},
                                    {70001, 4097},
                                    {70001, 0},
                                    {70001, 1},
                                    {MIB + 9, 1},
                                    {3 * MIB / 2, MIB + 5}};

static size_t slot_bytes(struct move move) {
    return move.bytes + move.distance + GUARD_BYTES;
}

/* Makes every move within one arena, whose two spellings are `dst` and `src`. */
static void make_moves(unsigned char *dst, const unsigned char *src, bool in_model) {
    size_t slot = GUARD_BYTES;
    for (size_t i = 0; i < 2 * COUNT_OF(MOVES); i++) {
        const struct move move = MOVES[i / 2];
        const size_t to = slot + (i % 2 ? 0 : move.distance);
        const size_t from = slot + (i % 2 ? move.distance : 0);
        slot += slot_bytes(move);
        REQUIRE(slot <= ARENA_BYTES, "the moves do not fit the arena");
        if (in_model) {
            memmove(dst + to, src + from, move.bytes);
        } else {
            batch_copy_and_complete(dst + to, src + from, move.bytes, batch_flags(i));
        }
    }
}

static void expect_memmove(struct end end, unsigned char *dst, const unsigned char *src) {
    static uint64_t seed;
    seed++;
    end_describe(end, end);
    if (end.locale == comm_here()) {
        buffer_fill(end_arena(end), ARENA_BYTES, seed, end.where);
    }
    BARRIER();
    if (comm_here() == DRIVER) {
        make_moves(dst, src, false);
    }
    BARRIER();
    if (end.locale == comm_here()) {
        unsigned char *model = pattern_new(ARENA_BYTES, seed);
        unsigned char *actual = system_allocate(ARENA_BYTES);
        make_moves(model, model, true);
        buffer_move(actual, end_arena(end), ARENA_BYTES, end.where);
        EXPECT_BYTES(actual, model, ARENA_BYTES);
        free(actual);
        free(model);
    }
}

START_TEST(overlap_in_private_memory) {
    for (comm_memory_t where = COMM_HOST; where <= ends_last_memory(); where++) {
        const struct end end = end_private(DRIVER, where);
        expect_memmove(end, end_pointer(end), end_pointer(end));
    }
}
END_TEST

START_TEST(overlap_on_every_route) {
    const struct ends ends = ends_on_each_route(DRIVER);
    for (size_t i = 0; i < ends.count; i++) {
        expect_memmove(ends.at[i], end_pointer(ends.at[i]), end_pointer(ends.at[i]));
    }
}
END_TEST

START_TEST(overlap_between_a_plain_and_a_global_pointer) {
    const struct ends ends = ends_on_each_route(DRIVER);
    for (size_t i = 0; i < ends.count; i++) {
        unsigned char *global = end_pointer(ends.at[i]);
        unsigned char *plain =
            job_broadcast_pointer(comm_here() == DRIVER ? comm_local(global) : NULL, DRIVER);
        ck_assert(plain || ends.at[i].locale != DRIVER);
        if (plain) {
            expect_memmove(ends.at[i], i % 2 ? plain : global, i % 2 ? global : plain);
        }
    }
}
END_TEST

void suite_overlap(void) {
    harness_run_together(overlap_in_private_memory);
    harness_run_together(overlap_on_every_route);
    harness_run_together(overlap_between_a_plain_and_a_global_pointer);
}
