#include "proxy/errands.h"

#include "base/deputy.h"
#include "base/job.h"
#include "base/observer.h"
#include "batch/behind.h"
#include "collective/agree.h"
#include "completion/failures.h"
#include "completion/fence.h"
#include "completion/handles.h"
#include "completion/pending.h"
#include "copy/word.h"
#include "proxy/names.h"
#include "proxy/refusals.h"

#include <stdlib.h>

/* The status of a fence or a conclusion that is under way. */
#define UNDER_WAY 1
/* The horizon of a crowd that has not been sent. */
#define UNSENT UINT64_MAX
/* With this many errands under way, further words join the crowd. */
#define CROWDED 4

void cm_errands_open(struct errands *errands, struct ring *ring, int device) {
    errands->ring = ring;
    errands->device = device;
    TAILQ_INIT(&errands->active);
    TAILQ_INIT(&errands->crowd);
    TAILQ_INIT(&errands->spare);
}

void cm_errands_look_back(struct errands *errands) {
    cm_mishaps_collect(&errands->mishaps, errands->ring->news->progress.consumed);
}

/* ---- Starting ---- */

/* A kernel's pointer, for the host's call. */
static void *named(const struct errands *errands, size_t role, uint64_t address, size_t bytes) {
    cm_deputy.on_gpu[role].start = address;
    cm_deputy.on_gpu[role].bytes = communication_address_is_global(address) ? 0 : bytes;
    cm_deputy.on_gpu[role].device = errands->device;
    return (void *)(uintptr_t)address;
}

static comm_flags_t flags_for(const struct errand *errand) {
    return errand->in_crowd || (errand->order.header & COMM_DETAIL_UNANSWERED) != 0
               ? COMM_UNORDERED
               : COMM_NONBLOCKING;
}

static comm_status_t start_copy(const struct errands *errands, struct errand *errand) {
    const struct order *const order = &errand->order;
    const struct ring *const ring = errands->ring;
    const bool is_word = (order->header & COMM_DETAIL_TWO_SLOTS) == 0;
    const size_t bytes = is_word ? (size_t)order_type(order) : order->c;
    char *buffer =
        is_word ? (char *)&errand->value
                : ring->staging + communication_desk_position(communication_desk_in(order->header),
                                                              ring->small_desks);
    comm_flags_t flags = flags_for(errand);
    /* Only a batch takes a source at once. For anything else the host's call would block. */
    if (order->d != 0 || bytes > SMALL_BYTES) {
        flags = COMM_NONBLOCKING;
    }
    if (order->b == 0 && flags == COMM_NONBLOCKING && !communication_is_answered(order->header)) {
        errand->staged = malloc(bytes);
        if (errand->staged == NULL) {
            return cm_report(errand->site, EXPLAIN(COMM_ERR_MEMORY, "no memory to start a copy"));
        }
        buffer = memcpy(errand->staged, buffer, bytes);
    }
    void *const dst = order->a != 0 ? named(errands, 0, order->a, bytes) : buffer;
    const void *const src = order->b != 0 ? named(errands, 1, order->b, bytes) : buffer;
    return order->d != 0
               ? communication_copy_signal(dst, src, bytes, 1, (uint64_t *)(uintptr_t)order->d,
                                           order->e, order_operation(order), flags,
                                           errand->site.file, errand->site.line)
               : communication_copy(dst, src, bytes, 1, flags, errand->site.file,
                                    errand->site.line);
}

/* The kernel has made any release itself, and makes any acquire. */
static comm_status_t start_update(const struct errands *errands, struct errand *errand) {
    const struct order *const order = &errand->order;
    void *const old = communication_is_answered(order->header) ? &errand->value
                      : order->d != 0 ? named(errands, 0, order->d, sizeof(uint64_t))
                                      : NULL;
    return communication_atomic(
        order_operation(order), order_type(order), (void *)(uintptr_t)order->a, order->b, order->c,
        old, flags_for(errand) | COMM_RELAXED, errand->site.file, errand->site.line);
}

static comm_status_t start_barrier(comm_team_t team, struct site site) {
    const struct observer *const observer = observer_now();
    return observer != NULL ? observer->on_kernel_barrier(team, site)
                            : cm_barrier_start_for_kernel(team, site);
}

static comm_status_t check_range(const struct errand *errand) {
    const void *const start = (const void *)(uintptr_t)errand->order.a;
    struct place unused;
    return cm_report(errand->site,
                     order_operation(&errand->order) != 0
                         ? cm_word_place(start, errand->order.b, "the signal", &unused)
                         : cm_place_of(start, errand->order.b, true, &unused));
}

static comm_status_t begin(struct errands *errands, struct errand *errand) {
    const struct order *const order = &errand->order;
    switch (order_request(order)) {
    case COMM_DETAIL_PUT_WORD:
        errand->value = order->b;
        return communication_copy((void *)(uintptr_t)order->a, &errand->value, 1,
                                  (size_t)order_type(order), flags_for(errand), errand->site.file,
                                  errand->site.line);
    case COMM_DETAIL_COPY:
        return start_copy(errands, errand);
    case COMM_DETAIL_UPDATE_WORD:
        return start_update(errands, errand);
    case COMM_DETAIL_FENCE:
    case COMM_DETAIL_CONCLUSION:
        cm_send_own();
        errand->horizon = cm_pending_horizon();
        return UNDER_WAY;
    case COMM_DETAIL_BARRIER:
        return start_barrier((comm_team_t)order->a, errand->site);
    case COMM_DETAIL_CHECK:
        return check_range(errand);
    case COMM_DETAIL_RESULT:
        return order->a != 0
                   ? cm_mishaps_of_handle(&errands->mishaps, (comm_status_t)order->a, errand->site)
                   : cm_mishaps_unreported();
    case COMM_DETAIL_REFUSAL:
        /* The thread that made the call has been told. */
        cm_keep_failure(errand->site, cm_refusal_explain(order), NO_THREAD);
        return COMM_OK;
    case COMM_DETAIL_NAME:
        cm_names_learn(&errands->names, order);
        return COMM_OK;
    case COMM_DETAIL_END_JOB:
        if (order->b != 0) {
            communication_exit((int32_t)order->a);
        }
        communication_abort((int32_t)order->a, errand->site.file, errand->site.line);
    }
    cm_fatal("a kernel has overwritten the library's queue; ending the job");
}

/* ---- Finishing ---- */

static void conclude(struct errands *errands, struct errand *errand) {
    const struct order *const order = &errand->order;
    if (communication_is_answered(order->header)) {
        struct communication_reply *const reply =
            &errands->ring->replies[communication_desk_in(order->header)];
        __atomic_store_n(&reply->value, errand->value, __ATOMIC_RELAXED);
        __atomic_store_n(&reply->stamp, order->end << 8 | (uint64_t)-errand->status,
                         __ATOMIC_RELEASE);
    } else if (errand->status != COMM_OK && (order->header & COMM_DETAIL_HAS_HANDLE) != 0) {
        cm_mishaps_add_handle(&errands->mishaps, (struct mishap){order->end, errand->status});
    } else if (errand->status != COMM_OK) {
        cm_mishaps_add_unordered(&errands->mishaps, (struct mishap){order->end, errand->status});
    }
    free(errand->staged);
    errand->staged = NULL;
    TAILQ_INSERT_HEAD(&errands->spare, errand, link);
}

static bool suits_crowd(const struct order *order) {
    const enum communication_request request = order_request(order);
    return communication_is_answered(order->header) &&
           (request == COMM_DETAIL_PUT_WORD || request == COMM_DETAIL_UPDATE_WORD ||
            (request == COMM_DETAIL_COPY && (order->header & COMM_DETAIL_TWO_SLOTS) == 0 &&
             order->a == 0));
}

void cm_errands_start(struct errands *errands, const struct order *order) {
    struct errand *errand = TAILQ_FIRST(&errands->spare);
    if (errand != NULL) {
        TAILQ_REMOVE(&errands->spare, errand, link);
    } else {
        errand = &errands->all[errands->ever_used++];
    }
    errand->order = *order;
    errand->site = cm_names_site(&errands->names, order);
    errand->value = 0;
    errand->horizon = UNSENT;
    errand->in_crowd =
        (errands->active_count >= CROWDED || !TAILQ_EMPTY(&errands->crowd)) && suits_crowd(order);
    errand->status = begin(errands, errand);
    cm_deputy = (struct deputy){.active = true};
    if (errand->status > 0) {
        errands->active_count++;
        TAILQ_INSERT_TAIL(&errands->active, errand, link);
    } else if (errand->status == COMM_OK && errand->in_crowd) {
        TAILQ_INSERT_TAIL(&errands->crowd, errand, link);
    } else {
        conclude(errands, errand);
    }
}

static struct errand *first_over_in_crowd(const struct errands *errands) {
    struct errand *const first = TAILQ_FIRST(&errands->crowd);
    return first != NULL && first->horizon != UNSENT && cm_pending_passed(cm_thread, first->horizon)
               ? first
               : NULL;
}

static comm_status_t result_in_crowd(const struct errands *errands, const struct order *order) {
    const uint64_t remote = order_request(order) == COMM_DETAIL_COPY ? order->b : order->a;
    const int32_t locale = communication_address_is_global(remote)
                               ? (int32_t)communication_address_locale(remote)
                               : cm_job.here;
    return cm_mishaps_since(&errands->mishaps, order->end - 1, locale, locale);
}

/* While one part of the crowd is on its way, the next gathers. */
static bool advance_crowd(struct errands *errands) {
    struct errand *errand = first_over_in_crowd(errands);
    const bool any = errand != NULL;
    if (any) {
        const uint64_t horizon = errand->horizon;
        cm_errands_look_back(errands);
        while ((errand = TAILQ_FIRST(&errands->crowd)) != NULL && errand->horizon == horizon) {
            TAILQ_REMOVE(&errands->crowd, errand, link);
            errand->status = result_in_crowd(errands, &errand->order);
            conclude(errands, errand);
        }
    }
    errand = TAILQ_FIRST(&errands->crowd);
    if (errand != NULL && errand->horizon == UNSENT) {
        cm_send_own();
        const uint64_t horizon = cm_pending_horizon();
        TAILQ_FOREACH (errand, &errands->crowd, link) {
            errand->horizon = horizon;
        }
    }
    return any;
}

/* `*blocked` says that an earlier errand, whose result a fence must know, is not over. */
static bool is_over(const struct errand *errand, bool *blocked) {
    const enum communication_request request = order_request(&errand->order);
    const bool over = request == COMM_DETAIL_FENCE || request == COMM_DETAIL_CONCLUSION
                          ? !*blocked && cm_pending_passed(cm_thread, errand->horizon)
                          : cm_handle_finished(errand->status);
    *blocked |= !over && !communication_is_answered(errand->order.header);
    return over;
}

bool cm_errands_any_over(const struct errands *errands) {
    bool blocked = false;
    const struct errand *errand = NULL;
    TAILQ_FOREACH (errand, &errands->active, link) {
        if (is_over(errand, &blocked)) {
            return true;
        }
    }
    return first_over_in_crowd(errands) != NULL;
}

static void pass(struct errands *errands, uint64_t end) {
    struct communication_progress *const progress = &errands->ring->news->progress;
    if (cm_mishaps_unreported() == COMM_OK) {
        __atomic_store_n(&progress->clean, end, __ATOMIC_RELEASE);
    }
    __atomic_store_n(&progress->passed, 2 * end + (errands->mishaps.failed_handles > 0),
                     __ATOMIC_RELEASE);
}

static comm_status_t take_result(struct errands *errands, const struct errand *errand) {
    const struct order *const order = &errand->order;
    switch (order_request(order)) {
    case COMM_DETAIL_FENCE:
        pass(errands, order->end);
        return COMM_OK;
    case COMM_DETAIL_CONCLUSION:
        cm_errands_look_back(errands);
        return cm_mishaps_since(&errands->mishaps, order->a, (int32_t)(order->b >> 32),
                                (int32_t)(uint32_t)order->b);
    default:
        return cm_handle_result(errand->status, errand->site);
    }
}

bool cm_errands_finish(struct errands *errands) {
    bool any = advance_crowd(errands);
    bool blocked = false;
    for (struct errand *errand = TAILQ_FIRST(&errands->active), *next = NULL; errand != NULL;
         errand = next) {
        next = TAILQ_NEXT(errand, link);
        if (is_over(errand, &blocked)) {
            TAILQ_REMOVE(&errands->active, errand, link);
            errands->active_count--;
            errand->status = take_result(errands, errand);
            conclude(errands, errand);
            any = true;
        }
    }
    return any;
}
