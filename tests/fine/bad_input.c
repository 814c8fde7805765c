/* Bad input gives its error and names the value, writes nothing, and spares the rest of a batch. */
#include "suites.h"

#include <stdio.h>
#include <string.h>

static void require_named(uint64_t value) {
    char decimal[32];
    char hexadecimal[32];
    (void)snprintf(decimal, sizeof decimal, "%" PRId64, (int64_t)value);
    (void)snprintf(hexadecimal, sizeof hexadecimal, "%#" PRIx64, value);
    REQUIRE(strstr(comm_last_error(), decimal) || strstr(comm_last_error(), hexadecimal),
            "%s is not named in: %s", hexadecimal, comm_last_error());
}

/* `body` gets words of the end's, none of which may change. */
static void expect_nothing_written(struct end end, void (*body)(uint64_t *far)) {
    uint64_t image[8];
    pattern_fill(image, sizeof image, 9);
    poke(end_words(end), image, sizeof image);
    body(end_words(end));
    REQUIRE_OK(comm_fence());
    EXPECT_STORED(end_words(end), image, sizeof image);
}

static void pass_misaligned(uint64_t *far) {
    static const comm_flags_t FLAGS[] = {0, COMM_RELAXED, COMM_NONBLOCKING, COMM_UNORDERED};
    uint64_t *const wide = (uint64_t *)((uintptr_t)far + 4);
    float *const narrow = (float *)((uintptr_t)far + 2);
    uint64_t old = 1;
    for (size_t i = 0; i < COUNT_OF(FLAGS); i++) {
        /* A good one first, so that the bad ones meet an open batch. */
        REQUIRE_STARTED(comm_atomic_add(far, 0, NULL, FLAGS[i]));
        EXPECT_ERROR(comm_atomic_add(wide, 0, NULL, FLAGS[i]), COMM_ERR_ARGUMENT);
        require_named((uintptr_t)wide);
        EXPECT_ERROR(comm_atomic_exchange(wide, 1, &old, FLAGS[i]), COMM_ERR_ARGUMENT);
        EXPECT_ERROR(comm_atomic_store(narrow, 1, FLAGS[i]), COMM_ERR_ARGUMENT);
        require_named((uintptr_t)narrow);
        EXPECT_ERROR(
            comm_copy_signal(far + 2, &old, 1, wide, 1, COMM_SIGNAL_SET, FLAGS[i] & ~COMM_RELAXED),
            COMM_ERR_ARGUMENT);
        require_named((uintptr_t)wide);
    }
    ck_assert_uint_eq(old, 1);
    if (comm_locale_of(far) == comm_here()) {
        EXPECT_ERROR(comm_wait_until(wide, COMM_GE, 0), COMM_ERR_ARGUMENT);
        require_named((uintptr_t)wide);
    }
}

static void refuse_misaligned(struct end end) {
    expect_nothing_written(end, pass_misaligned);
}

START_TEST(a_misaligned_word_is_refused_by_name) {
    drive_each_route(refuse_misaligned);
}
END_TEST

static void pass_bad_flags(uint64_t *far) {
    static const comm_flags_t OF_ATOMICS[] = {
        COMM_RELAXED | COMM_ACQUIRE,   COMM_RELAXED | COMM_RELEASE,
        COMM_UNORDERED | COMM_ACQUIRE, COMM_UNORDERED | COMM_RELEASE,
        COMM_CACHED | COMM_UNCACHED,   COMM_UNORDERED | UINT32_C(1) << 30};
    static const comm_flags_t OF_COPIES[] = {COMM_RELAXED, COMM_ACQUIRE, COMM_RELEASE,
                                             COMM_UNORDERED | COMM_RELAXED};
    uint64_t near = 1;
    for (size_t i = 0; i < COUNT_OF(OF_ATOMICS); i++) {
        EXPECT_ERROR(comm_atomic_add(far, 1, &near, OF_ATOMICS[i]), COMM_ERR_ARGUMENT);
        require_named(OF_ATOMICS[i]);
    }
    for (size_t i = 0; i < COUNT_OF(OF_COPIES); i++) {
        const comm_flags_t flags = OF_COPIES[i];
        EXPECT_ERROR(comm_copy(far, &near, 1, flags), COMM_ERR_ARGUMENT);
        require_named(flags);
        EXPECT_ERROR(comm_copy_signal(far, &near, 1, far + 1, 1, COMM_SIGNAL_SET, flags),
                     COMM_ERR_ARGUMENT);
    }
    ck_assert_uint_eq(near, 1);
}

static void refuse_bad_flags(struct end end) {
    expect_nothing_written(end, pass_bad_flags);
}

START_TEST(flags_that_do_not_apply_are_refused) {
    drive_each_route(refuse_bad_flags);
}
END_TEST

/* The exported calls take as numbers what the macros check when they are compiled. */
#define ATOMIC(operation, type, target)                                                            \
    communication_atomic((operation), (type), (target), 1, 0, NULL, 0, __FILE__, __LINE__)

static void pass_nonsense(uint64_t *far) {
    uint64_t *const null = NULL;
    uint64_t near = 1;
    EXPECT_ERROR(comm_atomic_add(null, 1, &near, 0), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_atomic_add(comm_on(far, -1), 1, NULL, COMM_UNORDERED), COMM_ERR_LOCALE);
    EXPECT_ERROR(comm_atomic_load(far, null, 0), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(ATOMIC(77, COMM_TYPE_UINT64, far), COMM_ERR_ARGUMENT);
    require_named(77);
    EXPECT_ERROR(ATOMIC(COMM_ATOMIC_ADD, COMM_TYPE_INT16, far), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(ATOMIC(COMM_ATOMIC_XOR, COMM_TYPE_DOUBLE, far), COMM_ERR_ARGUMENT);

    EXPECT_ERROR(comm_copy_signal(far, &near, 1, far + 1, 1, 4321, 0), COMM_ERR_ARGUMENT);
    require_named(4321);
    EXPECT_ERROR(comm_copy_signal(far, &near, 1, null, 1, COMM_SIGNAL_SET, 0), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_copy_signal(far, null, 1, far + 1, 1, COMM_SIGNAL_SET, 0), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_copy_signal(far, &near, SIZE_MAX / 8 + 2, far + 1, 1, COMM_SIGNAL_SET, 0),
                 COMM_ERR_ARGUMENT);
    ck_assert_uint_eq(near, 1);
}

static void refuse_nonsense(struct end end) {
    expect_nothing_written(end, pass_nonsense);
}

START_TEST(null_pointers_and_unknown_constants_are_refused) {
    drive_each_route(refuse_nonsense);
    const uint64_t *const null = NULL;
    uint64_t near = 1;
    EXPECT_ERROR(comm_wait_until(null, COMM_EQ, 0), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_wait_until(&near, 4321, 1), COMM_ERR_ARGUMENT);
    require_named(4321);
    EXPECT_ERROR(comm_aggregator_create(0, NULL), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_aggregator_copy(NULL, &near, &near, 1), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_aggregator_flush(NULL), COMM_ERR_ARGUMENT);
}
END_TEST

/* Changes nothing, but makes the next words skip the general checks. */
static void begin_mixed_stream(uint64_t *far) {
    for (int i = 0; i < 2; i++) {
        REQUIRE_OK(comm_atomic_add(far, 0, NULL, COMM_UNORDERED));
        REQUIRE_OK(comm_atomic_or(far, 0, NULL, COMM_UNORDERED));
        REQUIRE_OK(comm_atomic_xor(far, 0, NULL, COMM_UNORDERED));
    }
}

static void pass_nonsense_amid_a_mixture(uint64_t *far) {
    const struct {
        comm_atomic_t operation;
        comm_type_t type;
        size_t skip;
        comm_flags_t flags;
    } calls[] = {{COMM_ATOMIC_ADD, COMM_TYPE_UINT64, 4, 0},
                 {COMM_ATOMIC_STORE, COMM_TYPE_FLOAT, 2, 0},
                 {COMM_ATOMIC_LOAD, COMM_TYPE_UINT64, 0, 0},
                 {COMM_ATOMIC_ADD, COMM_TYPE_INT16, 0, 0},
                 {COMM_ATOMIC_XOR, COMM_TYPE_DOUBLE, 0, 0},
                 {77, COMM_TYPE_UINT64, 0, 0},
                 {COMM_ATOMIC_ADD, COMM_TYPE_UINT64, 0, COMM_RELEASE}};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        begin_mixed_stream(far);
        EXPECT_ERROR(communication_atomic(calls[i].operation, calls[i].type,
                                          (char *)far + calls[i].skip, 1, 0, NULL,
                                          COMM_UNORDERED | calls[i].flags, __FILE__, __LINE__),
                     COMM_ERR_ARGUMENT);
    }
}

static void refuse_nonsense_amid_a_mixture(struct end end) {
    expect_nothing_written(end, pass_nonsense_amid_a_mixture);
}

START_TEST(a_bad_atomic_is_refused_at_once_amid_a_mixed_stream) {
    drive_each_route(refuse_nonsense_amid_a_mixture);
}
END_TEST

static void pass_foreign_words(uint64_t *far) {
    uint64_t *const own = comm_on(far, comm_here());
    const uint64_t before = peek_word(own);
    uint64_t near = 1;
    EXPECT_ERROR(comm_copy_signal(far, &near, 1, own, 1, COMM_SIGNAL_ADD, 0), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_copy_signal(own, &near, 1, far, 1, COMM_SIGNAL_ADD, 0), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_copy_signal(far, own, 1, &near, 1, COMM_SIGNAL_ADD, 0), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_copy_signal(&near, own, 1, far, 1, COMM_SIGNAL_ADD, 0), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_wait_until(far, COMM_GE, 0), COMM_ERR_ARGUMENT);
    ck_assert_uint_eq(near, 1);
    ck_assert_uint_eq(peek_word(own), before);
}

static void refuse_foreign_words(struct end end) {
    if (end.locale != comm_here()) {
        expect_nothing_written(end, pass_foreign_words);
    }
}

START_TEST(a_signal_or_a_wait_on_the_wrong_locale_is_refused) {
    drive_each_route(refuse_foreign_words);
}
END_TEST

static void fetch_into(struct end end) {
    static const comm_flags_t FLAGS[] = {0, COMM_NONBLOCKING, COMM_UNORDERED};
    uint64_t *const old = end_words(end);
    const bool mapped = comm_local(old) != NULL;
    for (size_t i = 0; i < COUNT_OF(FLAGS); i++) {
        uint64_t word = 5;
        poke_word(old, 0);
        if (mapped) {
            REQUIRE_STARTED(comm_atomic_add(&word, 1, old, FLAGS[i]));
        } else {
            EXPECT_ERROR(comm_atomic_add(&word, 1, old, FLAGS[i]), COMM_ERR_ARGUMENT);
        }
        REQUIRE_OK(comm_fence());
        ck_assert_uint_eq(word, mapped ? 6 : 5);
        ck_assert_uint_eq(peek_word(old), mapped ? 5 : 0);
    }
}

START_TEST(an_old_value_goes_only_to_memory_that_is_mapped_here) {
    drive_each_route(fetch_into);
}
END_TEST

enum {
    WORDS = 512
};

enum way {
    PUT_WORD,
    GET_WORD,
    PUT_THREE,
    FORWARD_FROM,
    FORWARD_TO,
    ADD,
    AGGREGATE,
    WAYS
};

/* One operation on `far`. Its other end is `spare` for a third-party copy, and else `near`. */
static comm_status_t start(enum way way, uint64_t *far, uint64_t *spare, uint64_t *near,
                           comm_aggregator_t *aggregator) {
    switch (way) {
    case PUT_WORD:
        return comm_copy(far, near, 1, COMM_UNORDERED);
    case GET_WORD:
        return comm_copy(near, far, 1, COMM_UNORDERED);
    case PUT_THREE:
        return comm_copy_bytes(far, near, 3, COMM_UNORDERED);
    case FORWARD_FROM:
        return comm_copy(spare, far, 1, COMM_UNORDERED);
    case FORWARD_TO:
        return comm_copy(far, spare, 1, COMM_UNORDERED);
    case ADD:
        return comm_atomic_add(far, *near, NULL, COMM_UNORDERED);
    default:
        return comm_aggregator_copy(aggregator, far, near, 1);
    }
}

static void predict(enum way way, uint64_t *far, uint64_t *spare, uint64_t *near) {
    if (way == GET_WORD || way == FORWARD_FROM) {
        *(way == GET_WORD ? near : spare) = *far;
    } else if (way == ADD) {
        *far += *near;
    } else {
        memcpy(far, way == FORWARD_TO ? spare : near, way == PUT_THREE ? 3 : sizeof *far);
    }
}

/* The good copies run up to the region's last word, and the bad one follows on from that. */
static void spoil_batch(uint64_t *far, enum way way, size_t bad_index) {
    struct {
        uint64_t far[WORDS];
        uint64_t spare[WORDS];
        uint64_t near[WORDS + 1];
    } expected;
    uint64_t near[WORDS + 1];
    uint64_t *const spare =
        end_words((struct end){job_previous(), BACKING_EXPOSED, COMM_HOST, false});
    pattern_fill(&expected, sizeof expected, way);
    poke(far, expected.far, sizeof expected.far);
    poke(spare, expected.spare, sizeof expected.spare);
    memcpy(near, expected.near, sizeof near);
    comm_aggregator_t *aggregator = NULL;
    REQUIRE_OK(comm_aggregator_create(0, &aggregator));

    capture_begin();
    comm_status_t status = COMM_OK;
    for (size_t step = 0; step < WORDS; step++) {
        const size_t i = (step + WORDS / 2) % WORDS;
        REQUIRE_OK(start(way, far + i, spare + i, near + i, aggregator));
        predict(way, expected.far + i, expected.spare + i, expected.near + i);
        if (i == WORDS - 1) {
            status = start(way, far + bad_index, spare, near + WORDS, aggregator);
        }
    }
    const comm_status_t later = way == AGGREGATE ? comm_aggregator_flush(aggregator) : comm_fence();
    const int lines = capture_count(capture_end(), "\n");
    REQUIRE(lines == 1 && (status == COMM_OK ? later : status) == COMM_ERR_BOUNDS,
            "way %d gave %" PRId64 ", then %" PRId64 ", and %d lines", way, status, later, lines);

    EXPECT_BYTES(near, expected.near, sizeof near);
    EXPECT_STORED(far, expected.far, sizeof expected.far);
    EXPECT_STORED(spare, expected.spare, sizeof expected.spare);
    REQUIRE_OK(comm_aggregator_destroy(aggregator));
    REQUIRE_OK(comm_fence());
}

static void overrun_with_signals_and_atomics(uint64_t *far) {
    const uint64_t before = peek_word(far);
    uint64_t near[2] = {1, 2};
    EXPECT_ERROR(comm_atomic_add(far + WORDS, 1, near, 0), COMM_ERR_BOUNDS);
    EXPECT_ERROR(comm_copy_signal(far, near, 1, far + WORDS, 1, COMM_SIGNAL_ADD, 0),
                 COMM_ERR_BOUNDS);
    EXPECT_ERROR(comm_copy_signal(far + WORDS - 1, near, 2, far, 1, COMM_SIGNAL_ADD, 0),
                 COMM_ERR_BOUNDS);
    ck_assert_uint_eq(near[0], 1);
    ck_assert_uint_eq(peek_word(far), before);
}

/* An exposure is checked to the byte, even without COMM_CHECK. */
START_TEST(a_bad_address_is_reported_and_the_rest_of_its_batch_arrives) {
    const size_t bytes = WORDS * sizeof(uint64_t);
    for (comm_memory_t where = COMM_HOST; where <= ends_last_memory(); where++) {
        unsigned char *const own = buffer_new(2 * bytes, 0, where);
        buffer_fill(own + bytes, bytes, 1, where);
        uint64_t *const region = comm_expose_symmetric(own, bytes);
        ck_assert_ptr_nonnull(region);
        for (int locale = 0; locale < comm_num_locales() && comm_here() == DRIVER; locale++) {
            for (enum way way = 0; way < WAYS; way++) {
                harness_describe("way %d to %s memory of locale %d", way,
                                 where == COMM_GPU ? "GPU" : "host", locale);
                spoil_batch(comm_on(region, locale), way, WORDS);
                /* As an index of 32 bits, this would pass for word 1. */
                spoil_batch(comm_on(region, locale), way, ((size_t)1 << 32) + 1);
            }
            overrun_with_signals_and_atomics(comm_on(region, locale));
        }
        BARRIER();
        REQUIRE_OK(comm_unexpose(own));
        EXPECT_BUFFER(own + bytes, bytes, 1, where);
        buffer_free(own, where);
    }
}
END_TEST

START_TEST(a_batch_that_was_open_refuses_a_region_that_has_gone) {
    static uint64_t own[WORDS];
    uint64_t *const far = comm_on(comm_expose_symmetric(own, sizeof own), job_next());
    const uint64_t one = 1;
    REQUIRE_OK(comm_copy(far, &one, 1, COMM_UNORDERED));
    BARRIER();
    REQUIRE_OK(comm_unexpose(own));
    capture_begin();
    const comm_status_t status = comm_copy(far + 1, &one, 1, COMM_UNORDERED);
    const comm_status_t later = comm_fence();
    ck_assert_int_eq(capture_count(capture_end(), "\n"), 1);
    ck_assert_int_eq(status == COMM_OK ? later : status, COMM_ERR_BOUNDS);
    BARRIER();
    ck_assert_uint_eq(own[0], 1);
    ck_assert_uint_eq(own[1], 0);
}
END_TEST

void suite_bad_input(void) {
    harness_run_together(a_misaligned_word_is_refused_by_name);
    harness_run_together(flags_that_do_not_apply_are_refused);
    harness_run_together(null_pointers_and_unknown_constants_are_refused);
    harness_run_together(a_bad_atomic_is_refused_at_once_amid_a_mixed_stream);
    harness_run_together(a_signal_or_a_wait_on_the_wrong_locale_is_refused);
    harness_run_together(an_old_value_goes_only_to_memory_that_is_mapped_here);
    harness_run_together(a_bad_address_is_reported_and_the_rest_of_its_batch_arrives);
    harness_run_together(a_batch_that_was_open_refuses_a_region_that_has_gone);
}
