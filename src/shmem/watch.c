#include "shmem/watch.h"

#include "shmem/motion.h"

#include <shmem.h>

_Static_assert(SHMEM_CMP_EQ == COMM_EQ && SHMEM_CMP_NE == COMM_NE && SHMEM_CMP_LT == COMM_LT &&
                   SHMEM_CMP_LE == COMM_LE && SHMEM_CMP_GT == COMM_GT && SHMEM_CMP_GE == COMM_GE,
               "comparisons are passed on as they are");

/* The acquire pairs with the release by which the word's writer orders its earlier puts. */
static uint64_t load(const struct watch *watch, const volatile void *array, size_t index) {
    if (watch->size == 8) {
        return __atomic_load_n((const volatile uint64_t *)array + index, __ATOMIC_ACQUIRE);
    }
    if (watch->size == 4) {
        const uint32_t word =
            __atomic_load_n((const volatile uint32_t *)array + index, __ATOMIC_ACQUIRE);
        return watch->is_signed ? (uint64_t)(int32_t)word : word;
    }
    const uint16_t word =
        __atomic_load_n((const volatile uint16_t *)array + index, __ATOMIC_ACQUIRE);
    return watch->is_signed ? (uint64_t)(int16_t)word : word;
}

static bool is_included(const struct watch *watch, size_t index) {
    return watch->excluded == NULL || watch->excluded[index] == 0;
}

static bool compares(struct watch *watch, size_t index) {
    watch->seen = load(watch, watch->words, index);
    return communication_compare(watch->is_signed ? COMM_TYPE_INT64 : COMM_TYPE_UINT64, watch->seen,
                                 watch->compare,
                                 load(watch, watch->values, watch->has_vector ? index : 0));
}

static bool look_for_all(struct watch *watch) {
    while (watch->result < watch->count &&
           (!is_included(watch, watch->result) || compares(watch, watch->result))) {
        watch->result++;
    }
    return watch->result == watch->count;
}

/* Repeated calls must come to every word that compares. Taking turns would not ensure that when
 * calls on several arrays alternate, so each look starts at a pseudo-random place. */
static bool look_for_any(struct watch *watch) {
    static _Thread_local uint64_t random;
    random = random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    size_t index = watch->count > 0 ? (random >> 24) % watch->count : 0;
    bool is_empty = true;
    watch->result = SIZE_MAX;
    for (size_t left = watch->count; left > 0; left--) {
        if (is_included(watch, index)) {
            is_empty = false;
            if (compares(watch, index)) {
                watch->result = index;
                return true;
            }
        }
        index = index + 1 < watch->count ? index + 1 : 0;
    }
    return is_empty;
}

static bool look_for_some(struct watch *watch) {
    bool is_empty = true;
    for (size_t index = 0; index < watch->count; index++) {
        if (is_included(watch, index)) {
            is_empty = false;
            if (compares(watch, index)) {
                watch->indices[watch->result++] = index;
            }
        }
    }
    return is_empty || watch->result > 0;
}

/* Whether there is nothing more to wait for. */
static int look(void *context) {
    struct watch *const watch = context;
    return watch->quorum == ALL   ? look_for_all(watch)
           : watch->quorum == ANY ? look_for_any(watch)
                                  : look_for_some(watch);
}

static void check(const struct watch *watch, const char *call) {
    if (watch->compare < SHMEM_CMP_EQ || watch->compare > SHMEM_CMP_GE) {
        cm_shmem_fail(call, "%d is no comparison; use one of the SHMEM_CMP constants",
                      watch->compare);
    }
    if (watch->count > 0) {
        motion_twin(watch->words, cm_shmem.my_pe, call);
        cm_shmem_require_pointer(watch->values, "cmp_values", call);
        if (watch->quorum == SOME) {
            cm_shmem_require_pointer(watch->indices, "indices", call);
        }
    }
}

size_t cm_shmem_await(struct watch *watch, const char *call) {
    check(watch, call);
    shmem_require_ok(communication_wait_for(look, watch, call, 0), call);
    return watch->result;
}

/* A program that tests in a loop is waiting, so a test that fails does a round of a wait. */
size_t cm_shmem_test(struct watch *watch, const char *call) {
    check(watch, call);
    if (!look(watch)) {
        shmem_require_ok(communication_poll(call, 0), call);
    }
    return watch->result;
}
