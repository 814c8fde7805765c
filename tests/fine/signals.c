/* Whoever sees a signal sees its copy, and each signal is applied once. */
#include "suites.h"

#include <sched.h>
#include <stdlib.h>

enum {
    MOST_COPIES = 128,
    /* The signals lie below the data, at the start of an arena's second half. */
    SIGNAL_BYTES = MOST_COPIES * sizeof(uint64_t),
    BEFORE = 5,
    OPERAND = 7
};

struct volley {
    struct end dst;
    struct end src;
    struct end signals;
    const size_t *sizes;
    size_t count;
    const comm_flags_t *flags;
    size_t flag_count;
    uint64_t seed;
};

static size_t offset_of(const struct volley *volley, size_t copy) {
    size_t offset = 0;
    for (size_t i = 0; i < copy; i++) {
        offset += volley->sizes[i];
    }
    return offset;
}

static uint64_t *signal_of(const struct volley *volley, size_t copy) {
    return (uint64_t *)(end_pointer(volley->signals) + HALF_BYTES) + copy;
}

static comm_signal_t how_of(size_t copy) {
    return copy % 2 ? COMM_SIGNAL_ADD : COMM_SIGNAL_SET;
}

static void require_signal(size_t copy, uint64_t value) {
    REQUIRE(value == (how_of(copy) == COMM_SIGNAL_ADD ? BEFORE + OPERAND : OPERAND),
            "signal %zu is %" PRIu64, copy, value);
}

static void send(const struct volley *volley) {
    for (size_t i = 0; i < volley->count; i++) {
        const size_t at = offset_of(volley, i);
        const comm_flags_t flags = volley->flags[(i + volley->seed) % volley->flag_count];
        const comm_status_t status =
            comm_copy_signal(end_pointer(volley->dst) + HALF_BYTES + SIGNAL_BYTES + at,
                             end_pointer(volley->src) + at, volley->sizes[i], signal_of(volley, i),
                             OPERAND, how_of(i), flags);
        REQUIRE(status == COMM_OK ||
                    (status > 0 && (flags & COMM_NONBLOCKING) && !(flags & COMM_UNORDERED)),
                "copy %zu with flags %#" PRIx32 " gave %" PRId64, i, flags, status);
    }
}

/* Checks each copy as soon as its signal shows, in whatever order that happens. */
static void receive(const struct volley *volley, size_t total) {
    unsigned char *const expected = pattern_new(total, volley->seed);
    unsigned char *const actual = system_allocate(total);
    bool seen[MOST_COPIES] = {false};
    for (size_t left = volley->count; left > 0; sched_yield()) {
        for (size_t i = 0; i < volley->count; i++) {
            uint64_t value = BEFORE;
            if (!seen[i]) {
                REQUIRE_OK(comm_atomic_load(signal_of(volley, i), &value, COMM_ACQUIRE));
            }
            if (value != BEFORE) {
                const size_t at = offset_of(volley, i);
                buffer_move(actual, end_arena(volley->dst) + HALF_BYTES + SIGNAL_BYTES + at,
                            volley->sizes[i], volley->dst.where);
                EXPECT_BYTES(actual, expected + at, volley->sizes[i]);
                require_signal(i, value);
                seen[i] = true;
                left--;
            }
        }
    }
    free(actual);
    free(expected);
}

static void run_volley(struct volley volley) {
    static uint64_t seed;
    volley.seed = ++seed;
    const struct ends places = ends_shared_by(volley.dst.locale);
    volley.signals = places.at[seed % 7 % places.count];
    const size_t total = offset_of(&volley, volley.count);
    REQUIRE(volley.count <= MOST_COPIES && SIGNAL_BYTES + total <= HALF_BYTES, "it does not fit");
    const bool receiver = comm_here() == volley.dst.locale;
    end_describe(volley.dst, volley.src);

    uint64_t signals[MOST_COPIES];
    for (size_t i = 0; i < MOST_COPIES; i++) {
        signals[i] = BEFORE;
    }
    if (receiver) {
        poke(signal_of(&volley, 0), signals, sizeof signals);
    }
    if (comm_here() == volley.src.locale) {
        buffer_fill(end_arena(volley.src), total, seed, volley.src.where);
    }
    BARRIER();
    if (comm_here() == DRIVER) {
        send(&volley);
    }
    if (receiver) {
        receive(&volley, total);
    }
    BARRIER();
    if (receiver) {
        poke(signals, signal_of(&volley, 0), sizeof signals);
        for (size_t i = 0; i < volley.count; i++) {
            require_signal(i, signals[i]);
        }
    }
}

START_TEST(every_flag_signals_between_every_pair_of_ends) {
    static const size_t SIZES[] = {8, 0, 1, 7, 1023, 1024, 32000, 32 * KIB, 40001};
    static const comm_flags_t FLAGS[] = {0, COMM_NONBLOCKING, COMM_CACHED, COMM_UNORDERED,
                                         COMM_UNORDERED | COMM_NONBLOCKING};
    const struct ends dsts = ends_on_each_route(DRIVER);
    const struct ends srcs = ends_of_driver();
    for (size_t i = 0; i < dsts.count * srcs.count; i++) {
        run_volley((struct volley){.dst = dsts.at[i / srcs.count],
                                   .src = srcs.at[i % srcs.count],
                                   .sizes = SIZES,
                                   .count = COUNT_OF(SIZES),
                                   .flags = FLAGS,
                                   .flag_count = COUNT_OF(FLAGS)});
    }
}
END_TEST

START_TEST(many_nonblocking_copies_are_each_whole_when_their_signal_shows) {
    const struct ends dsts = ends_on_each_route(DRIVER);
    uint64_t random = 0;
    size_t sizes[MOST_COPIES] = {2 * MIB + 3};
    for (size_t i = 0; i < dsts.count; i++) {
        for (size_t k = 1; k < MOST_COPIES; k++) {
            sizes[k] = pattern_random_below(&random, (size_t)2 << k % 17);
        }
        run_volley(
            (struct volley){.dst = dsts.at[i],
                            .src = end_private(DRIVER, i % 3 ? COMM_HOST : ends_last_memory()),
                            .sizes = sizes,
                            .count = MOST_COPIES,
                            .flags = &(const comm_flags_t){COMM_NONBLOCKING},
                            .flag_count = 1});
    }
}
END_TEST

static void signal_alone(struct end end) {
    uint64_t *const signal = end_words(end);
    char *const null = NULL;
    char near = 0;
    REQUIRE_OK(comm_copy_signal(null, null, 0, signal, UINT64_MAX, COMM_SIGNAL_SET, COMM_UNCACHED));
    ck_assert_uint_eq(peek_word(signal), UINT64_MAX);
    REQUIRE_OK(
        comm_wait(comm_copy_signal(&near, &near, 0, signal, 3, COMM_SIGNAL_ADD, COMM_NONBLOCKING)));
    ck_assert_uint_eq(peek_word(signal), 2);
    REQUIRE_OK(comm_copy_signal(null, null, 0, signal, 4, COMM_SIGNAL_ADD, COMM_UNORDERED));
    REQUIRE_OK(comm_fence());
    ck_assert_uint_eq(peek_word(signal), 6);
}

START_TEST(with_zero_elements_the_signal_alone_names_the_locale) {
    drive_each_route(signal_alone);
}
END_TEST

START_TEST(signals_and_atomics_from_all_locales_add_up) {
    enum {
        EACH = 50
    };
    const size_t total = EACH * (size_t)comm_num_locales();
    const struct ends ends = ends_shared_by(0);
    for (size_t i = 0; i < ends.count; i++) {
        uint64_t *const signal = end_words(ends.at[i]);
        uint64_t *const image = (uint64_t *)pattern_new(total * sizeof *image, i);
        end_describe(ends.at[i], ends.at[i]);
        if (comm_here() == 0) {
            poke_word(signal, 0);
        }
        BARRIER();
        for (size_t at = (size_t)comm_here(); at < total; at += (size_t)comm_num_locales()) {
            REQUIRE_STARTED(comm_copy_signal(signal + 1 + at, image + at, 1, signal, 2,
                                             COMM_SIGNAL_ADD, COMM_NONBLOCKING));
            REQUIRE_OK(comm_atomic_add(signal, 1, NULL, COMM_UNORDERED));
        }
        if (comm_here() == 0) {
            REQUIRE_OK(comm_wait_until(signal, COMM_EQ, 3 * total));
            EXPECT_STORED(signal + 1, image, total * sizeof *image);
        }
        BARRIER();
        free(image);
    }
}
END_TEST

/* Nobody waits for a handle, so the acknowledgements must find their own way. */
START_TEST(a_token_goes_round_the_ring) {
    enum {
        LAPS = 25
    };
    static uint64_t tokens[LAPS];
    const struct ends ends = ends_shared_by(comm_here());
    for (size_t i = 0; i < ends.count; i++) {
        uint64_t *const own = end_words(ends.at[i]);
        uint64_t *const next = comm_on(own, job_next());
        pattern_fill(tokens, sizeof tokens, i);
        poke_word(own, 0);
        BARRIER();
        for (uint64_t lap = 0; lap < LAPS; lap++) {
            for (int step = 0; step < 2; step++) {
                if ((step == 0) == (comm_here() == 0)) {
                    REQUIRE_STARTED(comm_copy_signal(next + 1, tokens + lap, 1, next, lap + 1,
                                                     COMM_SIGNAL_SET, COMM_NONBLOCKING));
                } else {
                    REQUIRE_OK(comm_wait_until(own, COMM_GT, lap));
                    EXPECT_STORED(own + 1, tokens + lap, sizeof *own);
                }
            }
        }
        BARRIER();
    }
}
END_TEST

void suite_signals(void) {
    harness_run_together(every_flag_signals_between_every_pair_of_ends);
    harness_run_together(many_nonblocking_copies_are_each_whole_when_their_signal_shows);
    harness_run_together(with_zero_elements_the_signal_alone_names_the_locale);
    harness_run_together(signals_and_atomics_from_all_locales_add_up);
    harness_run_together(a_token_goes_round_the_ring);
}
