/* The public wait for a word. */
#include "base/job.h"
#include "base/settings.h"
#include "batch/wire.h"
#include "completion/fence.h"
#include "completion/wait.h"
#include "copy/copy.h"
#include "copy/word.h"
#include "network/network.h"

#include <inttypes.h>
#include <stdio.h>

/* A peer's plain store rings no bell, so the word is looked at this often. */
#define LOOK_NS (500 * MICROSECOND)
/* Each look at GPU memory is a copy, so looks grow further apart from this. */
#define FIRST_GPU_LOOK_NS (2 * MICROSECOND)

struct watch {
    struct place place;
    comm_type_t type;
    comm_compare_t compare;
    uint64_t value;
    uint64_t seen;
};

static bool holds(const struct watch *watch) {
    const comm_type_t type = watch->type;
    const bool less = communication_is_less(type, watch->seen, watch->value);
    const bool greater = communication_is_less(type, watch->value, watch->seen);
    const bool equal =
        communication_type_is_real(type)
            ? communication_real_of(type, watch->seen) == communication_real_of(type, watch->value)
            : watch->seen == watch->value;
    const bool outcomes[] = {
        [COMM_EQ] = equal,         [COMM_NE] = !equal,  [COMM_LT] = less,
        [COMM_LE] = less || equal, [COMM_GT] = greater, [COMM_GE] = greater || equal};
    return outcomes[watch->compare];
}

static bool any_lost(void *unused) {
    (void)unused;
    return atomic_load_explicit(&cm_job.lost_count, memory_order_acquire) > 0;
}

static bool look_at_host(void *context) {
    struct watch *const watch = context;
    watch->seen = communication_atomic_apply(COMM_ATOMIC_LOAD, watch->type,
                                             (uintptr_t)watch->place.address, 0, 0, false);
    return holds(watch) || any_lost(NULL);
}

static comm_status_t watch_gpu(struct watch *watch) {
    const uint64_t start = clock_ns();
    const size_t size = communication_type_size(watch->type);
    for (uint64_t pause = FIRST_GPU_LOOK_NS;; pause = smaller(pause + pause / 4, LOOK_NS)) {
        uint64_t word = 0;
        const comm_status_t status = cm_copy_now(&word, watch->place.address, size);
        watch->seen = communication_word_read((uintptr_t)&word, size);
        if (status != COMM_OK || holds(watch) || any_lost(NULL) ||
            (cm_settings.timeout_ns != 0 && clock_ns() - start >= cm_settings.timeout_ns)) {
            return status;
        }
        cm_wait(&(const struct wait){.done = any_lost, .limit_ns = pause});
    }
}

static const char *show(char text[32], comm_type_t type, uint64_t bits) {
    if (communication_type_is_real(type)) {
        (void)snprintf(text, 32, "%g", communication_real_of(type, bits));
    } else if (type == COMM_TYPE_INT32 || type == COMM_TYPE_INT64) {
        (void)snprintf(text, 32, "%" PRId64,
                       type == COMM_TYPE_INT32 ? (int32_t)bits : (int64_t)bits);
    } else {
        (void)snprintf(text, 32, "%" PRIu64, bits);
    }
    return text;
}

static comm_status_t explain_giving_up(const struct watch *watch) {
    for (int32_t locale = 0; any_lost(NULL) && locale < cm_job.size; locale++) {
        if (job_has_lost(locale)) {
            cm_engine_lock();
            cm_network_explain_loss(locale);
            cm_engine_unlock();
            return COMM_ERR_PEER_LOST;
        }
    }
    char texts[2][32];
    static const char *const signs[] = {"==", "!=", "<", "<=", ">", ">="};
    return EXPLAIN(COMM_ERR_TIMEOUT,
                   "waited %g s for the word at %p to be %s %s, and it is %s; check that its "
                   "signal is sent, or raise COMM_TIMEOUT",
                   (double)cm_settings.timeout_ns / (double)SECOND, (void *)watch->place.address,
                   signs[watch->compare], show(texts[0], watch->type, watch->value),
                   show(texts[1], watch->type, watch->seen));
}

static comm_status_t wait_until(const void *p, struct watch *watch) {
    if (job_check_running() != COMM_OK) {
        return COMM_ERR_STATE;
    }
    if (!atomic_is_valid(COMM_ATOMIC_LOAD, watch->type) || watch->compare < COMM_EQ ||
        watch->compare > COMM_GE) {
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "there is no comparison %d on type %#x; use COMM_EQ to COMM_GE, on a 32- or "
                       "64-bit integer, a float or a double",
                       watch->compare, (unsigned)watch->type);
    }
    comm_status_t status =
        cm_word_place(p, communication_type_size(watch->type), "the word", &watch->place);
    if (status != COMM_OK) {
        return status;
    }
    if (watch->place.reach.locale != cm_job.here) {
        return EXPLAIN(COMM_ERR_ARGUMENT, "the word is on locale %d; wait on a word of this one",
                       watch->place.reach.locale);
    }
    cm_send_own();
    if (watch->place.device >= 0) {
        status = watch_gpu(watch);
    } else {
        cm_network_expect_traffic(1);
        cm_wait(&(const struct wait){.done = look_at_host,
                                     .context = watch,
                                     .nearby = cm_settings.shared_memory &&
                                               cm_job.node_size == cm_job.size,
                                     .limit_ns = cm_settings.timeout_ns,
                                     .look_ns = LOOK_NS});
        cm_network_expect_traffic(-1);
    }
    if (cm_thread != NULL) {
        thread_acquire(cm_thread);
    }
    return status != COMM_OK || holds(watch) ? status : explain_giving_up(watch);
}

comm_status_t communication_wait_until(const void *p, comm_type_t type, comm_compare_t compare,
                                       uint64_t value, const char *file, int32_t line) {
    const uint64_t mask = communication_type_size(type) == 8 ? UINT64_MAX : UINT32_MAX;
    struct watch watch = {.type = type, .compare = compare, .value = value & mask};
    return cm_report((struct site){file, line}, wait_until(p, &watch));
}
