/* comm_order keeps every way of writing before every other. */
#include "suites.h"

enum way {
    BY_WORD,
    BY_SHORT,
    BY_PROMPT_WORD,
    BY_PROMPT_PAGE,
    BY_ATOMIC,
    BY_BLOCKING_ATOMIC,
    BY_NONBLOCKING_ATOMIC,
    BY_LONG_LANE,
    BY_BLOCKING_COPY,
    BY_NONBLOCKING_COPY,
    BY_STRIDES,
    BY_SIGNAL,
    BY_LONG_SIGNAL,
    BY_CACHE,
    BY_AGGREGATOR,
    BY_THIRD_PARTY,
    BY_OTHER_THREAD,
    WAYS
};

/* Too many for an eager message. */
#define WORDS 8192

/* Every way stores `values[0]` in `far[0]`. Some also write the next WORDS. */
struct writing {
    uint64_t *far;
    uint64_t *values;
    /* Has the same value, on another locale if there is one. */
    uint64_t *third;
};

static comm_aggregator_t *aggregator;

static void write_as_thread(size_t thread, void *context) {
    const struct writing *const writing = context;
    (void)thread;
    REQUIRE_OK(comm_copy(writing->far, writing->values, 1, COMM_UNORDERED));
}

static comm_status_t write_by(enum way way, struct writing writing) {
    uint64_t *const far = writing.far;
    const uint64_t *const values = writing.values;
    switch (way) {
    case BY_WORD:
    case BY_SHORT:
        return comm_copy(far, values, way == BY_WORD ? 1 : 3, COMM_UNORDERED);
    case BY_PROMPT_WORD:
    case BY_PROMPT_PAGE:
        return comm_copy(far, values, way == BY_PROMPT_WORD ? 1 : 200,
                         COMM_UNORDERED | COMM_PROMPT);
    case BY_ATOMIC:
        return comm_atomic_store(far, values[0], COMM_UNORDERED);
    case BY_BLOCKING_ATOMIC:
        return comm_atomic_store(far, values[0], COMM_RELAXED);
    case BY_NONBLOCKING_ATOMIC:
        return comm_atomic_store(far, values[0], COMM_NONBLOCKING);
    case BY_LONG_LANE:
        for (size_t i = 0; i < WORDS; i++) {
            REQUIRE_OK(comm_copy(far + scattered(i, WORDS), values, 1, COMM_UNORDERED));
        }
        return COMM_OK;
    case BY_BLOCKING_COPY:
        return comm_copy(far, values, 2, COMM_UNCACHED);
    case BY_NONBLOCKING_COPY:
        return comm_copy(far, values, WORDS, COMM_NONBLOCKING);
    case BY_STRIDES:
        return comm_copy_strided(far, values, (ptrdiff_t[]){2}, (ptrdiff_t[]){1}, (size_t[]){4}, 1,
                                 COMM_NONBLOCKING);
    case BY_SIGNAL:
    case BY_LONG_SIGNAL:
        return comm_copy_signal(far, values, way == BY_SIGNAL ? 1 : WORDS, far + WORDS, 1,
                                COMM_SIGNAL_ADD, COMM_UNORDERED | COMM_NONBLOCKING);
    case BY_CACHE:
        return comm_copy(far, values, 1, COMM_CACHED);
    case BY_AGGREGATOR:
        return comm_aggregator_copy(aggregator, far, values, 1);
    case BY_THIRD_PARTY:
        return comm_copy(far, writing.third, 1, COMM_UNORDERED);
    default:
        crew_join(crew_start(1, write_as_thread, &writing));
        return COMM_OK;
    }
}

static struct writing prepare(struct end end, size_t which) {
    static uint64_t values[2][WORDS];
    static uint64_t last;
    const struct end third = {(end.locale + comm_num_locales() - 1) % comm_num_locales(),
                              BACKING_EXPOSED, COMM_HOST, false};
    const struct writing writing = {end_words(end), values[which],
                                    end_words(third) + HALF_BYTES / sizeof last + which};
    writing.values[0] = ++last;
    poke_word(writing.third, last);
    return writing;
}

static void (*slow_down)(int locale);

/* Only the first write is delayed, so the second would overtake it. */
static void write_twice(int locale, enum way first_way, struct writing first, enum way second_way,
                        struct writing second) {
    harness_describe("way %d and then way %d, to locale %d", first_way, second_way, locale);
    slow_down(locale);
    REQUIRE_STARTED(write_by(first_way, first));
    REQUIRE_OK(comm_order());
    slow_down(-1);
    REQUIRE_STARTED(write_by(second_way, second));
}

static void overwrite(struct end end, enum way first_way, enum way second_way) {
    const struct writing first = prepare(end, 0);
    const struct writing second = prepare(end, 1);
    write_twice(end.locale, first_way, first, second_way, second);
    REQUIRE_OK(comm_fence());
    REQUIRE(peek_word(end_words(end)) == second.values[0], "the later write did not win");
}

/* A locale's allocated memory may be mapped here while its exposed memory is not. */
static void announce_in_other_memory(struct end end, enum way way) {
    struct end other = end;
    other.backing = end.backing == BACKING_EXPOSED ? BACKING_ALLOCATED : BACKING_EXPOSED;
    const struct writing data = prepare(end, 0);
    write_twice(end.locale, way, data, BY_BLOCKING_ATOMIC, prepare(other, 1));
    REQUIRE(peek_word(data.far) == data.values[0], "the flag came before the data");
    REQUIRE_OK(comm_fence());
}

static void read_back(struct end end, enum way way) {
    const struct writing data = prepare(end, 0);
    harness_describe("way %d and then a get, from locale %d", way, end.locale);
    slow_down(end.locale);
    REQUIRE_STARTED(write_by(way, data));
    REQUIRE_OK(comm_order());
    slow_down(-1);
    REQUIRE(peek_word(data.far) == data.values[0], "the get came before the write");
    REQUIRE_OK(comm_fence());
}

static void check_route(struct end end) {
    for (enum way way = 0; way < WAYS; way++) {
        overwrite(end, way, BY_PROMPT_WORD);
        overwrite(end, BY_WORD, way);
        overwrite(end, way, way);
        announce_in_other_memory(end, way);
        read_back(end, way);
    }
}

void order_check(void (*slow)(int locale)) {
    slow_down = slow;
    REQUIRE_OK(comm_aggregator_create(0, &aggregator));
    drive_each_route(check_route);
    REQUIRE_OK(comm_aggregator_destroy(aggregator));
}

static void leave_as_it_is(int locale) {
    (void)locale;
}

START_TEST(a_write_after_comm_order_follows_those_before_it) {
    order_check(leave_as_it_is);
}
END_TEST

/* More rounds than there are credits, and than comm_order lets be under way. */
static void count_in_order(struct end end) {
    enum {
        ROUNDS = 1200
    };
    static uint64_t seen[ROUNDS];
    uint64_t *const word = end_words(end);
    const uint64_t rounds = end.where == COMM_GPU ? ROUNDS / 16 : ROUNDS;
    poke_word(word, 0);
    for (uint64_t i = 0; i < rounds; i++) {
        REQUIRE_OK(comm_atomic_exchange(word, i + 1, &seen[i],
                                        COMM_UNORDERED | (i % 3 == 0 ? 0 : COMM_PROMPT)));
        REQUIRE_OK(comm_order());
    }
    REQUIRE_OK(comm_fence());
    for (uint64_t i = 0; i < rounds; i++) {
        REQUIRE(seen[i] == i, "exchange %" PRIu64 " found %" PRIu64, i, seen[i]);
    }
}

START_TEST(a_long_chain_stays_in_order) {
    drive_each_route(count_in_order);
}
END_TEST

void suite_order(void) {
    harness_run_together(a_write_after_comm_order_follows_those_before_it);
    harness_run_together(a_long_chain_stays_in_order);
}
