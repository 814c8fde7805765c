/* comm_wait_until, for every comparison and type. */
#include "suites.h"
#include "types.h"

#include <stdatomic.h>

/* A wait for `value` must outlast `before`, and end at `after`. */
struct change {
    comm_compare_t compare;
    int64_t value;
    int64_t before;
    int64_t after;
};

static const struct change CHANGES[] = {{COMM_EQ, 5, 6, 5}, {COMM_NE, 5, 5, 4}, {COMM_LT, 5, 5, 4},
                                        {COMM_LE, 5, 6, 5}, {COMM_GT, 5, 5, 6}, {COMM_GE, 5, 4, 5}};

/* Comparing bits, or with the wrong sign, gets these wrong. */
static const struct change SIGNED_CHANGES[] = {{COMM_GT, 1, -1, 2}, {COMM_LE, -3, -2, -4}};
static const struct change UNSIGNED_CHANGES[] = {{COMM_LT, 1, -1, 0}, {COMM_GE, -2, 7, -1}};

struct store {
    const struct word_type *type;
    void *word;
    int64_t number;
    bool by_copy;
};

static void store_soon(size_t thread, void *context) {
    const struct store *store = context;
    (void)thread;
    /* Gives a wait that ends too soon the time to show it. */
    system_sleep(500e-6);
    if (store->by_copy) {
        uint64_t image = 0;
        store->type->set(&image, store->number);
        poke(store->word, &image, store->type->size);
    } else {
        REQUIRE_OK(store->type->atomic(COMM_ATOMIC_STORE, store->word, store->number, 0, NULL, 0));
    }
}

static void await_change(struct end end, const struct word_type *type, struct change change) {
    static size_t turn;
    const int writer = (int)(++turn / 2 % (size_t)comm_num_locales());
    const bool owner = comm_here() == end.locale;
    struct store store = {type, end_pointer(end) + type->size, change.after, turn % 2};
    const void *const own = turn % 3 ? end_arena(end) + type->size : store.word;
    harness_describe("comparison %d of %s in %s memory with %" PRId64 ", written by locale %d",
                     change.compare, type->name, end.where == COMM_GPU ? "GPU" : "host",
                     change.value, writer);
    unsigned char image[24];
    pattern_fill(image, sizeof image, turn);
    type->set(image + type->size, change.before);
    if (owner) {
        poke(end_arena(end), image, sizeof image);
    }
    BARRIER();
    struct crew *crew = crew_start(comm_here() == writer, store_soon, &store);
    if (owner) {
        REQUIRE_OK(type->wait_until(own, change.compare, change.value));
        uint64_t word = 0;
        REQUIRE_OK(type->atomic(COMM_ATOMIC_LOAD, store.word, 0, 0, &word, COMM_RELAXED));
        type->set(image, change.after);
        EXPECT_BYTES(&word, image, type->size);
        /* Now it holds from the start. */
        REQUIRE_OK(type->wait_until(own, change.compare, change.value));
    }
    crew_join(crew);
    BARRIER();
}

START_TEST(a_wait_ends_when_its_comparison_holds_and_no_sooner) {
    size_t turn = 0;
    for (comm_memory_t where = COMM_HOST; where <= ends_last_memory(); where++) {
        for (const struct word_type *type = word_types; type < word_types + WORD_TYPES; type++) {
            const struct change *more = type->has_sign ? SIGNED_CHANGES : UNSIGNED_CHANGES;
            for (size_t i = 0; i < COUNT_OF(CHANGES) + COUNT_OF(SIGNED_CHANGES); i++) {
                const enum backing backing = turn++ % 5 < 3 ? BACKING_ALLOCATED : BACKING_EXPOSED;
                await_change((struct end){0, backing, where, false}, type,
                             i < COUNT_OF(CHANGES) ? CHANGES[i] : more[i - COUNT_OF(CHANGES)]);
            }
        }
    }
}
END_TEST

struct note {
    _Atomic int32_t flag;
    int text;
};

static void write_note(size_t thread, void *context) {
    struct note *note = context;
    (void)thread;
    /* Long enough for the waiter to stop spinning, and nothing will wake it. */
    system_sleep(0.05);
    note->text = 42;
    atomic_store_explicit(&note->flag, -1, memory_order_release);
}

START_TEST(a_wait_sees_a_store_that_bypasses_the_library) {
    struct note note = {0};
    struct crew *crew = crew_start(1, write_note, &note);
    REQUIRE_OK(comm_wait_until(&note.flag, COMM_LT, 0));
    ck_assert_int_eq(note.text, 42);
    crew_join(crew);
}
END_TEST

void suite_waits(void) {
    harness_run_together(a_wait_ends_when_its_comparison_holds_and_no_sooner);
    harness_run_together(a_wait_sees_a_store_that_bypasses_the_library);
}
