/* Atomics in every spelling. */
#include "support.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */

/* The word has a neighbour on each side, which must stay 0. */
#define BEGIN(T, CALL, name)                                                                       \
    {                                                                                              \
        harness_describe("%s", #CALL #name);                                                       \
        T *const word = (T *)arena() + 1;                                                          \
        T old[3] = {0};
#define END(T, last)                                                                               \
    shmem_barrier_all();                                                                           \
    EXPECT(*word == (T)(last));                                                                    \
    EXPECT(word[-1] + word[1] + old[0] + old[2] == 0);                                             \
    }
#define NBI(CALL, name, call, before, ...)                                                         \
    CALL(name, call, &old[1], __VA_ARGS__);                                                        \
    shmem_quiet();                                                                                 \
    EXPECT(old[1] == (before));

#define COUNTING(T, name, CALL)                                                                    \
    BEGIN(T, CALL, name)                                                                           \
    CALL(name, _atomic_add, word, 5);                                                              \
    CALL(name, _atomic_inc, word);                                                                 \
    EXPECT(CALL(name, _atomic_fetch_add, word, (T)-2) == 6);                                       \
    EXPECT(CALL(name, _atomic_fetch_inc, word) == 4);                                              \
    NBI(CALL, name, _atomic_fetch_add_nbi, 5, word, 3)                                             \
    NBI(CALL, name, _atomic_fetch_inc_nbi, 8, word)                                                \
    EXPECT(CALL(name, _atomic_compare_swap, word, 1, 2) == 9);                                     \
    EXPECT(CALL(name, _atomic_compare_swap, word, 9, (T)-7) == 9);                                 \
    NBI(CALL, name, _atomic_compare_swap_nbi, (T)-7, word, (T)-7, 11)                              \
    END(T, 11)

#define MOVING(T, name, CALL)                                                                      \
    BEGIN(T, CALL, name)                                                                           \
    CALL(name, _atomic_set, word, (T)-3);                                                          \
    EXPECT(CALL(name, _atomic_fetch, (const T *)word) == (T)-3);                                   \
    EXPECT(CALL(name, _atomic_swap, word, (T)4.5) == (T)-3);                                       \
    NBI(CALL, name, _atomic_swap_nbi, (T)4.5, word, 6)                                             \
    NBI(CALL, name, _atomic_fetch_nbi, 6, word)                                                    \
    END(T, 6)

#define BITWISE(T, name, CALL)                                                                     \
    BEGIN(T, CALL, name)                                                                           \
    CALL(name, _atomic_xor, word, 0x03);                                                           \
    EXPECT(CALL(name, _atomic_fetch_or, word, 0x06) == 0x03);                                      \
    CALL(name, _atomic_or, word, 0x0c);                                                            \
    EXPECT(CALL(name, _atomic_fetch_xor, word, 0x11) == 0x0f);                                     \
    CALL(name, _atomic_and, word, 0x3c);                                                           \
    EXPECT(CALL(name, _atomic_fetch_and, word, 0x19) == 0x1c);                                     \
    NBI(CALL, name, _atomic_fetch_or_nbi, 0x18, word, 0x09)                                        \
    NBI(CALL, name, _atomic_fetch_xor_nbi, 0x19, word, 0x03)                                       \
    NBI(CALL, name, _atomic_fetch_and_nbi, 0x1a, word, 0x13)                                       \
    CALL(name, _atomic_xor, word, 0x03);                                                           \
    END(T, 0x11)

#define OLD_COUNTING(T, name, CALL)                                                                \
    BEGIN(T, CALL, name)                                                                           \
    CALL(name, _add, word, 5);                                                                     \
    CALL(name, _inc, word);                                                                        \
    EXPECT(CALL(name, _fadd, word, (T)-2) == 6);                                                   \
    EXPECT(CALL(name, _finc, word) == 4);                                                          \
    EXPECT(CALL(name, _cswap, word, 5, (T)-1) == 5);                                               \
    END(T, -1)

#define OLD_MOVING(T, name, CALL)                                                                  \
    BEGIN(T, CALL, name)                                                                           \
    CALL(name, _set, word, (T)-3);                                                                 \
    EXPECT(CALL(name, _fetch, word) == (T)-3);                                                     \
    EXPECT(CALL(name, _swap, word, (T)4.5) == (T)-3);                                              \
    END(T, 4.5)

/* NOLINTEND(bugprone-macro-parentheses) */

START_TEST(typed_atomics_give_old_values_and_leave_new_ones){
    SHMEM_DETAIL_COUNTING(COUNTING, TYPED) SHMEM_DETAIL_MOVING(MOVING, TYPED)
        SHMEM_DETAIL_BITWISE(BITWISE, TYPED)} END_TEST

    START_TEST(atomics_on_a_context_use_its_numbers){
        SHMEM_DETAIL_COUNTING(COUNTING, TYPED_CONTEXT) SHMEM_DETAIL_MOVING(MOVING, TYPED_CONTEXT)
            SHMEM_DETAIL_BITWISE(BITWISE, TYPED_CONTEXT)} END_TEST

    START_TEST(generic_atomics_choose_by_type){
        COUNTING(int, , GENERIC) COUNTING(size_t, , GENERIC_CONTEXT) MOVING(float, , GENERIC)
            MOVING(double, , GENERIC_CONTEXT) BITWISE(int64_t, , GENERIC)
                BITWISE(unsigned, , GENERIC_CONTEXT)} END_TEST

    START_TEST(the_older_atomics_work) {
    SHMEM_DETAIL_COUNTING(OLD_COUNTING, TYPED)
    SHMEM_DETAIL_MOVING(OLD_MOVING, TYPED)
    OLD_COUNTING(long, , GENERIC)
    OLD_MOVING(float, , GENERIC)
    long *const word = arena();
    EXPECT((shmem_swap)(word, 5, next) == 0);
    EXPECT((shmem_swap)(word, 6, next) == 5);
}
END_TEST

START_TEST(no_update_is_lost_among_all_pes_and_the_owner) {
    enum {
        ROUNDS = 200
    };
    long *const sum = arena();
    long *const ticket = sum + 1;
    int *const taken = (int *)(sum + 2);
    for (int i = 0; i < ROUNDS; i++) {
        shmem_long_atomic_add(sum, 3, 0);
        shmem_int_atomic_inc(&taken[shmem_long_atomic_fetch_inc(ticket, 0)], 0);
    }
    shmem_barrier_all();
    EXPECT(shmem_long_g(sum, 0) == 3L * ROUNDS * pes);
    for (int i = 0; me == 0 && i < ROUNDS * pes; i++) {
        EXPECT(taken[i] == 1);
    }
}
END_TEST

void suite_atomics(void) {
    harness_run_together(typed_atomics_give_old_values_and_leave_new_ones);
    harness_run_together(atomics_on_a_context_use_its_numbers);
    harness_run_together(generic_atomics_choose_by_type);
    harness_run_together(the_older_atomics_work);
    harness_run_together(no_update_is_lost_among_all_pes_and_the_owner);
}
