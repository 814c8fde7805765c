#include "base/counters.h"

#include "base/job.h"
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

uint64_t communication_counter(const char *name, const char *file, int32_t line) {
    const struct site site = {file, line};
    if (cm_report(site, job_check_running()) != COMM_OK) {
        return 0;
    }
    for (size_t i = 0; name != NULL && i < COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) == 0) {
            return atomic_load_explicit(&cm_counters[i], memory_order_relaxed);
        }
    }
    cm_report(site, EXPLAIN(COMM_ERR_ARGUMENT, "there is no counter \"%.80s\"; use one of%s",
                            name != NULL ? name : "(null)", all_names));
    return 0;
}

void communication_counters_reset(void) {
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        atomic_store_explicit(&cm_counters[i], 0, memory_order_relaxed);
    }
}
