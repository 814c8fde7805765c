/* Activities of the host's threads. */
#include "activity.h"

#include "../support/system.h"

#include <string.h>

enum {
    BATCH_WORDS = 1 << 15
};

static comm_status_t put(const struct task *task) {
    return comm_copy(task->far, task->own, BULK_WORDS, 0);
}

static comm_status_t get(const struct task *task) {
    return comm_copy(task->own, task->far, BULK_WORDS, 0);
}

static comm_status_t poll_until_over(comm_status_t status) {
    while ((status = comm_test(status)) > 0) {
        system_sleep(1e-3);
    }
    return status;
}

static comm_status_t polled_get(const struct task *task) {
    return poll_until_over(comm_copy(task->own, task->far, BULK_WORDS, COMM_NONBLOCKING));
}

static comm_status_t strided_get(const struct task *task) {
    return comm_copy_strided(task->own, task->far, (ptrdiff_t[]){2}, (ptrdiff_t[]){2},
                             (size_t[]){BULK_WORDS / 2}, 1, 0);
}

static comm_status_t forward(const struct task *task) {
    return comm_copy(task->far, task->third, BULK_WORDS, 0);
}

static comm_status_t batch(const struct task *task) {
    comm_status_t status = COMM_OK;
    for (size_t i = 0; i < BATCH_WORDS && status == COMM_OK; i++) {
        status = i % 2 ? comm_copy(task->own + i, task->far + 3 * i, 1, COMM_UNORDERED)
                       : comm_atomic_add(task->far + 3 * i, 1, NULL, COMM_UNORDERED);
    }
    const comm_status_t fenced = comm_fence();
    return status != COMM_OK ? status : fenced;
}

static comm_status_t atomic(const struct task *task) {
    return comm_atomic_add(task->far, 1, task->own, 0);
}

static comm_status_t cached_get(const struct task *task) {
    comm_status_t status = comm_fence();
    for (size_t i = 0; i < BATCH_WORDS && status == COMM_OK; i += 8) {
        status = comm_copy(task->own + i, task->far + i, 1, COMM_CACHED);
    }
    return status;
}

static comm_status_t mapped_get(const struct task *task) {
    return comm_copy(task->own, task->allocated, BULK_WORDS, 0);
}

/* As on a lock whose holder is the victim. */
static comm_status_t spin(const struct task *task) {
    system_sleep(1e-4);
    return comm_atomic_compare_exchange(task->allocated, 1, 2, task->own + 1, 0);
}

static comm_status_t await_word(const struct task *task) {
    return comm_wait_until(task->silent, COMM_NE, 0);
}

static comm_status_t barrier(const struct task *task) {
    (void)task;
    return comm_barrier(COMM_TEAM_ALL);
}

static comm_status_t all_reduce(const struct task *task) {
    return comm_all_reduce(COMM_TEAM_ALL, task->own, task->own, BULK_WORDS, COMM_SUM, 0);
}

static comm_status_t polled_all_to_all(const struct task *task) {
    const size_t share = BULK_WORDS / 2 / (size_t)comm_num_locales();
    return poll_until_over(comm_all_to_all(COMM_TEAM_ALL, task->own, task->own + BULK_WORDS / 2,
                                           share, COMM_NONBLOCKING));
}

static comm_status_t allocate(const struct task *task) {
    (void)task;
    void *const memory = comm_alloc(9, MIB, COMM_HOST);
    if (memory != NULL) {
        return comm_free(memory);
    }
    return strstr(comm_last_error(), "(COMM_ERR_PEER_LOST)") ? COMM_ERR_PEER_LOST
           : strstr(comm_last_error(), "(COMM_ERR_TIMEOUT)") ? COMM_ERR_TIMEOUT
                                                             : COMM_ERR_MEMORY;
}

const struct activity host_activities[] = {
    {"put", put, 0},
    {"get", get, 0},
    {"polled-get", polled_get, 0},
    {"strided-get", strided_get, 0},
    {"forward", forward, 0},
    {"batch", batch, 0},
    {"atomic", atomic, 0},
    {"cached-get", cached_get, 0},
    {"mapped-get", mapped_get, 0},
    {"spin", spin, 0},
    {"wait", await_word, TRAIT_INDIRECT},
    {"barrier", barrier, TRAIT_INDIRECT},
    {"all-reduce", all_reduce, TRAIT_INDIRECT},
    {"polled-all-to-all", polled_all_to_all, TRAIT_INDIRECT},
    {"alloc", allocate, TRAIT_INDIRECT},
    {NULL, NULL, 0},
};
