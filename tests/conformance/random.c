/* Random copies, which every locale also makes with memmove in a model of the whole job. */
#include "batch.h"
#include "suites.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_SEED = 20240229,
    ROUNDS = 12,
    COPIES_PER_ROUND = 60,
    WINDOW_BITS = 17,
    WINDOW_BYTES = 1 << WINDOW_BITS,
    WINDOWS_PER_LOCALE = BACKINGS * (COMM_GPU + 1)
};

static size_t window_index(struct end end) {
    return (size_t)end.locale * WINDOWS_PER_LOCALE + (size_t)end.backing * (COMM_GPU + 1) +
           (size_t)end.where;
}

static unsigned char *window(unsigned char *model, struct end end) {
    return model + window_index(end) * WINDOW_BYTES;
}

static void copy_at_random(unsigned char *model, uint64_t *state, int driver) {
    const struct ends ends = ends_seen_by(driver);
    const struct end dst = ends.at[pattern_random_below(state, ends.count)];
    const bool may_overlap = pattern_random_below(state, 5) == 0;
    const struct end src = may_overlap ? dst : ends.at[pattern_random_below(state, ends.count)];
    const size_t limit = (size_t)2 << pattern_random_below(state, WINDOW_BITS);
    const size_t bytes = pattern_random_below(state, limit);
    const size_t room = (may_overlap ? limit : WINDOW_BYTES) - bytes;
    const size_t to = pattern_random_below(state, room + 1);
    const size_t from = pattern_random_below(state, room + 1);
    const comm_flags_t flags = batch_flags(pattern_random(state));

    memmove(window(model, dst) + to, window(model, src) + from, bytes);
    if (driver == comm_here()) {
        batch_copy_and_complete(end_pointer(dst) + to, end_pointer(src) + from, bytes, flags);
    }
}

START_TEST(random_copies_match_memmove) {
    static unsigned char actual[WINDOW_BYTES];
    const uint64_t seed = job_broadcast((uint64_t)system_number("TEST_SEED", DEFAULT_SEED), 0);
    unsigned char *model =
        pattern_new((size_t)comm_num_locales() * WINDOWS_PER_LOCALE * WINDOW_BYTES, seed);
    const struct ends ends = ends_seen_by(comm_here());
    for (size_t i = 0; i < ends.count && ends.at[i].plain; i++) {
        buffer_move(end_arena(ends.at[i]), window(model, ends.at[i]), WINDOW_BYTES,
                    ends.at[i].where);
    }

    uint64_t state = seed;
    for (int round = 0; round < ROUNDS; round++) {
        harness_describe("round %d of TEST_SEED=%" PRIu64, round, seed);
        BARRIER();
        for (int i = 0; i < COPIES_PER_ROUND; i++) {
            copy_at_random(model, &state, round % comm_num_locales());
        }
        BARRIER();
        for (size_t i = 0; i < ends.count && ends.at[i].plain; i++) {
            buffer_move(actual, end_arena(ends.at[i]), WINDOW_BYTES, ends.at[i].where);
            EXPECT_BYTES(actual, window(model, ends.at[i]), WINDOW_BYTES);
        }
    }
    free(model);
}
END_TEST

void suite_random(void) {
    harness_run_together(random_copies_match_memmove);
}
