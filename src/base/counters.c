#include "base/counters.h"

#include "base/job.h"
#include "base/settings.h"
#include "base/status.h"

#include <string.h>

_Atomic(uint64_t) cm_counters[COUNTER_COUNT];

static const char *const names[] = {
#define X(id, name) name,
    COUNTERS(X)
#undef X
};

#define X(id, name) " " name
static const char all_names[] = COUNTERS(X);
#undef X

static uint64_t (*_Atomic thread_sums[COUNTER_SOURCES])(enum counter counter);

void cm_counters_include(enum counter_source source, uint64_t (*sum)(enum counter counter)) {
    atomic_store_explicit(&thread_sums[source], sum, memory_order_relaxed);
}

static uint64_t kept_by_threads(size_t counter) {
    uint64_t total = 0;
    for (size_t source = 0; source < COUNTER_SOURCES; source++) {
        uint64_t (*const sum)(enum counter) =
            atomic_load_explicit(&thread_sums[source], memory_order_relaxed);
        total += sum != NULL ? sum((enum counter)counter) : 0;
    }
    return total;
}

uint64_t communication_counter(const char *name, const char *file, int32_t line) {
    const struct site site = {file, line};
    if (cm_report(site, job_check_running()) != COMM_OK) {
        return 0;
    }
    for (size_t i = 0; name != NULL && i < COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) == 0) {
            if (i >= COUNTER_MEMCPY_CALLS && !cm_settings.report) {
                NOTICE_ONCE("the counter \"%s\" stays 0; set COMM_REPORT=on to count routes", name);
            }
            /* Pairs with the reset, so that the threads' counts are no older than those it saw. */
            const uint64_t shared = atomic_load_explicit(&cm_counters[i], memory_order_acquire);
            return shared + kept_by_threads(i);
        }
    }
    cm_report(site, EXPLAIN(COMM_ERR_ARGUMENT, "there is no counter \"%.80s\"; use one of%s",
                            name != NULL ? name : "(null)", all_names));
    return 0;
}

void communication_counters_reset(void) {
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        /* Only its thread may write a thread's count, so this cancels it instead. */
        atomic_store_explicit(&cm_counters[i], -kept_by_threads(i), memory_order_release);
    }
}
