/* Threads of every locale, and the owner's own C11 atomics, all on one word. */
#include "suites.h"

#include <sched.h>
#include <stdatomic.h>

enum {
    THREADS = 2,
    ADDS = 600,
    LOCKINGS = 10
};

/* Zeroed before each contest. The lock guards the two counts. */
struct prize {
    _Atomic uint64_t tickets;
    _Atomic uint64_t sum_of_tickets;
    _Atomic double real;
    _Atomic uint32_t narrow;
    _Atomic uint32_t lock;
    uint64_t counts[2];
};

struct contest {
    struct prize *prize;
    /* One turn of the owner's thread that does not use the library. */
    void (*native_turn)(struct prize *prize);
    struct prize *own;
    atomic_bool over;
    uint64_t native_turns;
};

static void compete_natively(size_t thread, void *context) {
    struct contest *contest = context;
    (void)thread;
    do {
        for (int i = 0; i < 100; i++) {
            contest->native_turn(contest->own);
            contest->native_turns++;
        }
        sched_yield();
    } while (!atomic_load(&contest->over) && contest->native_turns < UINT32_MAX / 8);
}

/* The owner calls `verify` with the number of turns that all have taken. */
static void run_contests(void (*compete)(size_t thread, void *prize), uint64_t turns,
                         void (*native_turn)(struct prize *prize),
                         void (*verify)(const struct prize *prize, uint64_t turns)) {
    const struct ends ends = ends_shared_by(0);
    for (size_t i = 0; i < ends.count; i++) {
        const struct end end = ends.at[i];
        const bool owner = comm_here() == end.locale;
        struct contest contest = {.prize = (struct prize *)end_pointer(end),
                                  .native_turn = native_turn,
                                  .own = (struct prize *)end_arena(end)};
        end_describe(end, end);
        if (owner) {
            poke_zeros(contest.own, sizeof *contest.own);
        }
        BARRIER();
        struct crew *native =
            crew_start(owner && end.where == COMM_HOST, compete_natively, &contest);
        crew_join(crew_start(THREADS, compete, contest.prize));
        BARRIER();
        atomic_store(&contest.over, true);
        crew_join(native);
        if (owner) {
            struct prize prize;
            buffer_move(&prize, contest.own, sizeof prize, end.where);
            verify(&prize, contest.native_turns + turns * THREADS * (uint64_t)comm_num_locales());
        }
    }
}

static void add(size_t thread, void *context) {
    static const comm_flags_t WAITING[] = {0, COMM_RELAXED, COMM_NONBLOCKING};
    struct prize *prize = context;
    uint64_t tickets[ADDS];
    for (size_t i = 0; i < ADDS; i++) {
        const comm_flags_t flags =
            i % 20 ? COMM_UNORDERED : WAITING[(i + thread) % COUNT_OF(WAITING)];
        REQUIRE_STARTED(comm_atomic_add(&prize->tickets, 1, &tickets[i], flags));
        REQUIRE_STARTED(comm_atomic_add(&prize->real, 0.5, NULL, flags));
        REQUIRE_STARTED(comm_atomic_sub(&prize->narrow, 3, NULL, flags));
    }
    REQUIRE_OK(comm_fence());
    uint64_t sum = 0;
    for (size_t i = 0; i < ADDS; i++) {
        sum += tickets[i];
    }
    REQUIRE_OK(comm_atomic_add(&prize->sum_of_tickets, sum, NULL, 0));
}

static void add_natively(struct prize *prize) {
    atomic_fetch_add(&prize->sum_of_tickets, atomic_fetch_add(&prize->tickets, 1));
    atomic_fetch_sub(&prize->narrow, 3);
    double real = atomic_load(&prize->real);
    while (!atomic_compare_exchange_weak(&prize->real, &real, real + 0.5)) {
    }
}

static void verify_sums(const struct prize *prize, uint64_t turns) {
    ck_assert_uint_eq(prize->tickets, turns);
    ck_assert_uint_eq(prize->sum_of_tickets, turns * (turns - 1) / 2);
    ck_assert_double_eq(prize->real, 0.5 * (double)turns);
    ck_assert_uint_eq(prize->narrow, (uint32_t)(0 - 3 * turns));
}

START_TEST(sums_lose_nothing_and_hand_out_each_value_once) {
    run_contests(add, ADDS, add_natively, verify_sums);
}
END_TEST

/* Nothing but the lock's own release and acquire completes the writes and refreshes the reads. */
static void count_under_lock(size_t thread, void *context) {
    static const comm_flags_t WRITES[] = {COMM_CACHED, COMM_UNORDERED, COMM_UNCACHED};
    struct prize *prize = context;
    for (size_t i = 0; i < LOCKINGS; i++) {
        for (uint32_t holder = 1; holder != 0; sched_yield()) {
            REQUIRE_OK(comm_atomic_compare_exchange(&prize->lock, 0, 1, &holder,
                                                    i % 2 ? COMM_ACQUIRE : 0));
        }
        uint64_t counts[2] = {0};
        REQUIRE_OK(comm_copy(counts, prize->counts, 2, COMM_CACHED));
        REQUIRE(counts[0] == counts[1], "the lock's last holder has not finished");
        for (size_t k = 0; k < 2; k++) {
            counts[k]++;
            REQUIRE_OK(comm_copy(&prize->counts[k], &counts[k], 1,
                                 WRITES[(i + thread + k) % COUNT_OF(WRITES)]));
        }
        REQUIRE_OK(comm_atomic_store(&prize->lock, 0, i % 2 ? COMM_RELEASE : 0));
    }
}

static void count_natively(struct prize *prize) {
    while (!atomic_compare_exchange_strong(&prize->lock, &(uint32_t){0}, 1)) {
        sched_yield();
    }
    prize->counts[0]++;
    prize->counts[1]++;
    atomic_store(&prize->lock, 0);
}

static void verify_counts(const struct prize *prize, uint64_t turns) {
    ck_assert_uint_eq(prize->counts[0], turns);
    ck_assert_uint_eq(prize->counts[1], turns);
    ck_assert_uint_eq(prize->lock, 0);
}

START_TEST(a_compare_exchange_lock_excludes_everyone_else) {
    run_contests(count_under_lock, LOCKINGS, count_natively, verify_counts);
}
END_TEST

void suite_contention(void) {
    harness_run_together(sums_lose_nothing_and_hand_out_each_value_once);
    harness_run_together(a_compare_exchange_lock_excludes_everyone_else);
}
