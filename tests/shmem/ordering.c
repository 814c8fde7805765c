/* Fences, signals, aggregation, locks and threads. */
#include "support.h"

#include "../support/job.h"
#include "../support/system.h"

enum {
    WORDS = 4000,
    THREADS = 3
};

/* The data goes by each kind of put in turn, and the flag by a put or an atomic. */
START_TEST(a_fence_puts_the_data_before_the_flag) {
    static long values[WORDS];
    long *const flag = arena();
    long *const data = flag + 1;
    for (long round = 1; round <= 12; round++) {
        for (size_t i = 0; i < WORDS; i++) {
            values[i] = round;
            if (round % 4 == 0) {
                shmem_long_p(&data[i], round, next);
            } else if (round % 4 == 1) {
                shmem_long_atomic_set(&data[i], round, next);
            }
        }
        if (round % 4 == 2) {
            shmem_long_put_nbi(data, values, WORDS, next);
        } else if (round % 4 == 3) {
            shmem_long_iput(data, values, 1, 1, WORDS, next);
        }
        shmem_fence();
        (round % 3 == 0 ? shmem_long_p : shmem_long_atomic_set)(flag, round, next);
        shmem_long_wait_until(flag, SHMEM_CMP_EQ, round);
        for (size_t i = WORDS; i-- > 0;) {
            EXPECT(data[i] == round);
        }
        shmem_barrier_all();
    }
}
END_TEST

START_TEST(the_last_of_fenced_puts_wins) {
    long *const words = arena();
    for (long i = 1; i <= 100; i++) {
        shmem_ctx_long_put(backwards, words, (long[]){-i, -i}, 2, next_backwards);
        shmem_ctx_fence(backwards);
        shmem_ctx_long_p(backwards, words, i, next_backwards);
        shmem_ctx_fence(backwards);
    }
    shmem_ctx_quiet(backwards);
    EXPECT(shmem_long_g(words, next) == 100);
}
END_TEST

START_TEST(a_quiet_completes_what_a_pe_does_to_itself) {
    long *const words = arena();
    for (int pe = 0; pe < 100 * pes; pe++) {
        shmem_long_atomic_inc(&words[me], pe % pes);
        shmem_long_p(&words[pes + me], pe / pes, pe % pes);
        shmem_fence();
    }
    shmem_quiet();
    EXPECT(words[me] == 100 && words[pes + me] == 99);
}
END_TEST

START_TEST(a_signal_comes_after_its_data) {
    static char values[ARENA_BYTES / 2];
    uint64_t *const signal = arena();
    char *const data = (char *)(signal + 1);
    uint64_t count = 0;
    for (size_t bytes = 1; bytes <= sizeof values; bytes *= 8) {
        values[bytes - 1] = (char)++count;
        shmem_putmem_signal(data, values, bytes, signal, 1, SHMEM_SIGNAL_ADD, next);
        shmem_signal_wait_until(signal, SHMEM_CMP_EQ, count);
        EXPECT(data[bytes - 1] == (char)count);
        shmem_barrier_all();
    }
}
END_TEST

START_TEST(small_operations_share_messages) {
    static long got[WORDS];
    long *const words = arena();
    const double start = system_seconds();
    comm_counters_reset();
    for (size_t i = 0; i < WORDS; i++) {
        shmem_long_p(&words[i * 7 % WORDS], 1, next);
    }
    shmem_quiet();
    for (size_t i = 0; i < WORDS; i++) {
        shmem_long_atomic_add(&words[i * 7 % WORDS], 2, next);
    }
    shmem_quiet();
    for (size_t i = 0; i < WORDS; i++) {
        shmem_long_get_nbi(&got[i], &words[i * 7 % WORDS], 1, next);
    }
    shmem_quiet();
    ck_assert_uint_lt(comm_counter("network-messages"), WORDS / 10 + job_prompt_ticks_since(start));
    for (size_t i = 0; i < WORDS; i++) {
        EXPECT(got[i] == 3);
    }
}
END_TEST

START_TEST(a_lock_admits_one_pe_at_a_time) {
    long *const lock = arena();
    long *const count = lock + 1;
    for (int i = 0; i < 40; i++) {
        if (i % 4 != 0) {
            shmem_set_lock(lock);
        }
        while (i % 4 == 0 && shmem_test_lock(lock) != 0) {
        }
        EXPECT(shmem_test_lock(lock) == 1);
        shmem_long_p(count, shmem_long_g(count, 0) + 1, 0);
        shmem_clear_lock(lock);
    }
    shmem_barrier_all();
    EXPECT(shmem_long_g(count, 0) == 40L * pes && *lock == 0);
}
END_TEST

/* A PE that has joined the queue changes its predecessor's copy of the lock, whose second
 * word PE 0 watches so as to let them join in order. */
START_TEST(a_lock_is_granted_in_turn_and_awaited_without_messages) {
    long *const lock = arena();
    long *const may_join = lock + 1;
    long *const served = lock + 2;
    if (me == 0) {
        shmem_set_lock(lock);
        for (int pe = 1; pe < pes; pe++) {
            const int before = shmem_int_atomic_fetch((int *)lock + 1, pe - 1);
            shmem_long_p(may_join, 1, pe);
            shmem_quiet();
            while (shmem_int_atomic_fetch((int *)lock + 1, pe - 1) == before) {
                system_sleep(0.001);
            }
        }
        system_sleep(0.05);
    } else {
        shmem_long_wait_until(may_join, SHMEM_CMP_EQ, 1);
        comm_counters_reset();
        shmem_set_lock(lock);
        ck_assert_uint_le(comm_counter("network-messages"), 8);
    }
    EXPECT(shmem_long_atomic_fetch_inc(served, 0) == me);
    shmem_clear_lock(lock);
}
END_TEST

static void *count_on_own_context(void *words) {
    shmem_ctx_t context = SHMEM_CTX_INVALID;
    EXPECT(shmem_ctx_create(SHMEM_CTX_PRIVATE | SHMEM_CTX_SERIALIZED, &context) == 0);
    for (size_t i = 0; i < WORDS; i++) {
        shmem_ctx_long_atomic_inc(context, (long *)words + i, next);
    }
    shmem_ctx_destroy(context);
    EXPECT(shmem_long_atomic_fetch((long *)words + WORDS - 1, next) > 0);
    return NULL;
}

START_TEST(threads_work_at_once) {
    long *const words = arena();
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        threads[i] = system_start_thread(count_on_own_context, words);
    }
    shmem_long_wait_until_all(words, WORDS, NULL, SHMEM_CMP_EQ, THREADS);
    for (size_t i = 0; i < THREADS; i++) {
        system_join_thread(threads[i]);
    }
}
END_TEST

void suite_ordering(void) {
    harness_run_together(a_fence_puts_the_data_before_the_flag);
    harness_run_together(the_last_of_fenced_puts_wins);
    harness_run_together(a_quiet_completes_what_a_pe_does_to_itself);
    harness_run_together(a_signal_comes_after_its_data);
    harness_run_together(small_operations_share_messages);
    harness_run_together(a_lock_admits_one_pe_at_a_time);
    harness_run_together(a_lock_is_granted_in_turn_and_awaited_without_messages);
    harness_run_together(threads_work_at_once);
}
