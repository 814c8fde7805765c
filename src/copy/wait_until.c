/* The public waits for a word, and for any condition on memory. */
#include "base/job.h"
#include "base/observer.h"
#include "base/settings.h"
#include "batch/wire.h"
#include "completion/fence.h"
#include "completion/wait.h"
#include "copy/checks.h"
#include "copy/copy.h"
#include "copy/word.h"
#include "network/network.h"

#include <inttypes.h>
#include <stdio.h>

/* A peer's plain store rings no bell, so the word is looked at this often. */
#define LOOK_NS (500 * MICROSECOND)
/* These cover a neighbour's answer. The waiting loop's clock and pause would double its time. */
#define QUICK_LOOKS 256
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
    return communication_compare(watch->type, watch->seen, watch->compare, watch->value);
}

static bool any_lost(void *unused) {
    (void)unused;
    return job_any_lost();
}

static bool look_at_host(void *context) {
    struct watch *const watch = context;
    watch->seen = communication_atomic_apply(COMM_ATOMIC_LOAD, watch->type,
                                             (uintptr_t)watch->place.address, 0, 0, false);
    return holds(watch) || job_any_lost();
}

/* A thread that has been sending messages probably waits for one, even within a node. */
static inline void watch_host(bool (*look)(void *context), void *context) {
    const bool nearby = cm_settings.shared_memory && cm_job.node_size == cm_job.size &&
                        !communication_thread_v1.unsettled;
    for (int i = 0; nearby && !cm_job.oversubscribed && i < QUICK_LOOKS; i++) {
        if (look(context)) {
            return;
        }
    }
    cm_network_expect_traffic(1);
    cm_wait(&(const struct wait){.done = look,
                                 .context = context,
                                 .nearby = nearby,
                                 .limit_ns = cm_settings.timeout_ns,
                                 .look_ns = LOOK_NS});
    cm_network_expect_traffic(-1);
}

static comm_status_t watch_gpu(struct watch *watch) {
    const uint64_t start = clock_ns();
    const size_t size = communication_type_size(watch->type);
    for (uint64_t pause = FIRST_GPU_LOOK_NS;; pause = smaller(pause + pause / 4, LOOK_NS)) {
        uint64_t word = 0;
        const comm_status_t status = cm_copy_now(&word, watch->place.address, size);
        watch->seen = communication_word_read((uintptr_t)&word, size);
        if (status != COMM_OK || holds(watch) || job_any_lost() ||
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
    if (job_any_lost()) {
        return cm_network_explain_any_loss();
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

comm_status_t cm_wait_check(const void *p, comm_type_t type, comm_compare_t compare,
                            struct place *place) {
    if (job_check_running() != COMM_OK) {
        return COMM_ERR_STATE;
    }
    if (!atomic_is_valid(COMM_ATOMIC_LOAD, type) || compare < COMM_EQ || compare > COMM_GE) {
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "there is no comparison %d on type %#x; use COMM_EQ to COMM_GE, on a 32- or "
                       "64-bit integer, a float or a double",
                       compare, (unsigned)type);
    }
    const comm_status_t status = cm_word_place(p, communication_type_size(type), "the word", place);
    if (status != COMM_OK) {
        return status;
    }
    if (place->reach.locale != cm_job.here) {
        return EXPLAIN(COMM_ERR_ARGUMENT, "the word is on locale %d; wait on a word of this one",
                       place->reach.locale);
    }
    return COMM_OK;
}

static comm_status_t wait_until(const void *p, struct watch *watch) {
    comm_status_t status = cm_wait_check(p, watch->type, watch->compare, &watch->place);
    if (status != COMM_OK) {
        return status;
    }
    cm_send_own();
    if (watch->place.device >= 0) {
        status = watch_gpu(watch);
    } else {
        watch_host(look_at_host, watch);
    }
    thread_acquire_own();
    return status != COMM_OK || holds(watch) ? status : explain_giving_up(watch);
}

comm_status_t communication_wait_until(const void *p, comm_type_t type, comm_compare_t compare,
                                       uint64_t value, const char *file, int32_t line) {
    OBSERVE(wait_until, p, type, compare, value, file, line);
    const uint64_t mask = communication_type_size(type) == 8 ? UINT64_MAX : UINT32_MAX;
    struct watch watch = {.type = type, .compare = compare, .value = value & mask};
    return cm_report((struct site){file, line}, wait_until(p, &watch));
}

struct question {
    comm_condition_t condition;
    void *context;
    bool has_held;
};

static bool ask(void *context) {
    struct question *const question = context;
    question->has_held = question->has_held || question->condition(question->context) != 0;
    return question->has_held || job_any_lost();
}

static comm_status_t wait_for(struct question *question) {
    if (job_check_running() != COMM_OK) {
        return COMM_ERR_STATE;
    }
    if (question->condition == NULL) {
        return EXPLAIN(COMM_ERR_ARGUMENT, "the condition is NULL; give a function to ask");
    }
    cm_send_own();
    watch_host(ask, question);
    thread_acquire_own();
    if (question->has_held) {
        return COMM_OK;
    }
    return job_any_lost() ? cm_network_explain_any_loss()
                          : EXPLAIN(COMM_ERR_TIMEOUT,
                                    "waited %g s for a condition on this locale's memory; check "
                                    "that its signal is sent, or raise COMM_TIMEOUT",
                                    (double)cm_settings.timeout_ns / (double)SECOND);
}

comm_status_t communication_wait_for(comm_condition_t condition, void *context, const char *file,
                                     int32_t line) {
    OBSERVE(wait_for, condition, context, file, line);
    return cm_report((struct site){file, line},
                     wait_for(&(struct question){.condition = condition, .context = context}));
}

comm_status_t communication_poll(const char *file, int32_t line) {
    comm_status_t status = job_check_running();
    if (status == COMM_OK) {
        cm_send_own();
        cm_patrol_now_and_then();
        /* Last, since it hands the network back to the progress thread. */
        cm_wait_once();
        status = job_any_lost() ? cm_network_explain_any_loss() : COMM_OK;
    }
    return cm_report((struct site){file, line}, status);
}
