/* Puts and gets in every spelling. */
#include "support.h"

#include <string.h>

/* The arena has a row for each call, of which the call changes only some elements. */
enum {
    ROW = 8,
    PUT = 0 * ROW,
    PUT_NBI = 1 * ROW,
    SIGNALLED = 2 * ROW,
    SIGNALLED_NBI = 3 * ROW,
    STRIDED = 4 * ROW,
    ELEMENTS = 5 * ROW,
    WIDEST = 16
};

struct trial {
    size_t size;
    /* Symmetric. */
    void *far;
    uint64_t *signal;
    _Alignas(WIDEST) unsigned char mine[ROW * WIDEST];
    _Alignas(WIDEST) unsigned char got[ELEMENTS * WIDEST];
};

static unsigned char pattern(int pe, size_t byte) {
    return (unsigned char)(1 + (31 * (size_t)pe + byte) % 255);
}

static struct trial *begin(size_t size) {
    static struct trial trial;
    char *const memory = arena();
    trial = (struct trial){.size = size, .far = memory + WIDEST, .signal = (void *)memory};
    for (size_t i = 0; i < sizeof trial.mine; i++) {
        trial.mine[i] = pattern(me, i);
    }
    return &trial;
}

/* Each row starts with elements 0 to 2 of that PE's, but the last has 0, 2 and 4 at 0, 3 and 6. */
static void expect_rows(const unsigned char *rows, size_t size, int pe, bool has_strided) {
    for (size_t at = 0; at < ELEMENTS; at++) {
        const size_t column = at % ROW;
        const bool is_set = at < STRIDED ? column < 3 : has_strided && column % 3 == 0;
        const size_t element = at < STRIDED ? column : column / 3 * 2;
        for (size_t i = 0; i < size; i++) {
            REQUIRE(rows[at * size + i] == (is_set ? pattern(pe, element * size + i) : 0),
                    "byte %zu of element %zu is wrong", i, at);
        }
    }
}

static void end(const struct trial *trial, bool has_strided) {
    shmem_ctx_quiet(backwards);
    shmem_barrier_all();
    expect_rows(trial->far, trial->size, previous, has_strided);
    expect_rows(trial->got, trial->size, me, has_strided);
    EXPECT(*trial->signal == 42);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */

#define AT(T, array, index) ((T *)(void *)((char *)trial->array + (index)*trial->size))

/* The gets read back what the puts wrote. */
#define CONTIGUOUS(T, size, CALL, name, put, get)                                                  \
    harness_describe("%s", #CALL #name #put);                                                      \
    trial = begin(size);                                                                           \
    CALL(name, put, AT(T, far, PUT), AT(T, mine, 0), 3);                                           \
    CALL(name, put##_nbi, AT(T, far, PUT_NBI), AT(T, mine, 0), 3);                                 \
    CALL(name, put##_signal, AT(T, far, SIGNALLED), AT(T, mine, 0), 3, trial->signal, 40,          \
         SHMEM_SIGNAL_SET);                                                                        \
    shmem_quiet();                                                                                 \
    CALL(name, put##_signal_nbi, AT(T, far, SIGNALLED_NBI), AT(T, mine, 0), 3, trial->signal, 2,   \
         SHMEM_SIGNAL_ADD);                                                                        \
    shmem_quiet();                                                                                 \
    CALL(name, get, AT(T, got, PUT), AT(T, far, PUT), SIGNALLED);                                  \
    CALL(name, get##_nbi, AT(T, got, SIGNALLED), AT(T, far, SIGNALLED), ROW + 3);

#define WITH_STRIDES(T, size, CALL, name, form)                                                    \
    CONTIGUOUS(T, size, CALL, name, _put##form, _get##form)                                        \
    CALL(name, _iput##form, AT(T, far, STRIDED), AT(T, mine, 0), 3, 2, 3);                         \
    shmem_quiet();                                                                                 \
    CALL(name, _iget##form, AT(T, got, STRIDED), AT(T, far, STRIDED), 3, 3, 1);                    \
    CALL(name, _iget##form, AT(T, got, STRIDED + 6), AT(T, far, STRIDED + 6), -3, -3, 2);          \
    end(trial, true);

#define OF_TYPE(T, name, CALL)                                                                     \
    WITH_STRIDES(T, sizeof(T), CALL, name, )                                                       \
    trial = begin(sizeof(T));                                                                      \
    CALL(name, _p, AT(T, far, 1), (T)-3);                                                          \
    shmem_barrier_all();                                                                           \
    EXPECT(CALL(name, _g, AT(const T, far, 1)) == (T)-3);                                          \
    EXPECT(*AT(T, far, 1) == (T)-3);                                                               \
    EXPECT(*AT(T, far, 0) + *AT(T, far, 2) == 0);

#define OF_SIZE(bits)                                                                              \
    WITH_STRIDES(void, bits / 8, TYPED, , bits)                                                    \
    WITH_STRIDES(void, bits / 8, TYPED_CONTEXT, , bits)

/* NOLINTEND(bugprone-macro-parentheses) */

START_TEST(typed_puts_and_gets_move_their_elements) {
    const struct trial *trial = NULL;
    SHMEM_DETAIL_STANDARD(OF_TYPE, TYPED)
    SHMEM_DETAIL_STANDARD(OF_TYPE, TYPED_CONTEXT)
}
END_TEST

START_TEST(generic_puts_and_gets_choose_by_type) {
    const struct trial *trial = NULL;
    OF_TYPE(char, , GENERIC)
    OF_TYPE(uint16_t, , GENERIC_CONTEXT)
    OF_TYPE(float, , GENERIC)
    OF_TYPE(long long, , GENERIC_CONTEXT)
    OF_TYPE(long double, , GENERIC)
}
END_TEST

START_TEST(sized_puts_and_gets_move_their_bytes) {
    const struct trial *trial = NULL;
    SHMEM_DETAIL_SIZES(OF_SIZE)
    CONTIGUOUS(void, 1, TYPED, , _putmem, _getmem)
    end(trial, false);
    CONTIGUOUS(void, 1, TYPED_CONTEXT, , _putmem, _getmem)
    end(trial, false);
}
END_TEST

START_TEST(no_elements_need_no_memory) {
    uint64_t *const signal = arena();
    shmem_putmem(NULL, NULL, 0, next);
    shmem_getmem(NULL, NULL, 0, next);
    shmem_long_iput(NULL, NULL, 1, 1, 0, next);
    shmem_long_iget(NULL, NULL, 1, 1, 0, next);
    shmem_putmem_signal(NULL, NULL, 0, signal, 7, SHMEM_SIGNAL_ADD, next);
    EXPECT(shmem_signal_wait_until(signal, SHMEM_CMP_GT, 0) == 7);
}
END_TEST

START_TEST(a_put_is_done_with_its_source_on_return) {
    const size_t most = 3 * MIB;
    unsigned char *const far = shmem_malloc(most + 1);
    unsigned char *const source = shmem_malloc(most);
    for (size_t bytes = 3; bytes <= most; bytes *= 32) {
        memset(source, me + 1, bytes);
        shmem_putmem(far + 1, source, bytes, next);
        memset(source, 0, bytes);
        shmem_barrier_all();
        EXPECT(far[1] == previous + 1 && memcmp(far + 1, far + 2, bytes - 1) == 0);
        shmem_barrier_all();
    }
    shmem_free(source);
    shmem_free(far);
}
END_TEST

void suite_rma(void) {
    harness_run_together(typed_puts_and_gets_move_their_elements);
    harness_run_together(generic_puts_and_gets_choose_by_type);
    harness_run_together(sized_puts_and_gets_move_their_bytes);
    harness_run_together(no_elements_need_no_memory);
    harness_run_together(a_put_is_done_with_its_source_on_return);
}
