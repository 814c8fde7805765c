#include "completion/failures.h"

#include "base/deputy.h"
#include "base/reserve.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#define KEPT 1024
#define COMPARED 32

struct failure {
    comm_status_t handle;
    comm_status_t status;
    uint64_t thread;
    /* A copy, since the caller's need only outlive the operation. */
    char *file;
    int32_t line;
    char *reason;
    bool anyone_told;
    bool thread_told;
};

/* A failure pushed out of the log before its thread was told. Each thread has at most one. */
struct overdue {
    TAILQ_ENTRY(overdue) link;
    struct failure failure;
};

static struct failure log_entries[KEPT];
static _Atomic(uint64_t) count;
static TAILQ_HEAD(, overdue) overdue_list = TAILQ_HEAD_INITIALIZER(overdue_list);

uint64_t cm_failures_count(void) {
    return atomic_load_explicit(&count, memory_order_relaxed);
}

uint64_t cm_failures_thread(void) {
    static _Atomic(uint64_t) threads;
    static _Thread_local uint64_t self;
    if (self == 0) {
        self = atomic_fetch_add_explicit(&threads, 1, memory_order_relaxed) + 1;
    }
    return self;
}

static void forget(struct failure *failure) {
    free(failure->file);
    free(failure->reason);
    *failure = (struct failure){0};
}

static void push_out(struct failure *failure) {
    if (failure->handle == 0 || failure->thread_told) {
        forget(failure);
        return;
    }
    struct overdue *entry = NULL;
    TAILQ_FOREACH (entry, &overdue_list, link) {
        if (entry->failure.thread == failure->thread) {
            entry->failure.anyone_told &= failure->anyone_told;
            entry->failure.thread_told = false;
            /* It stands for several now, so a wait on one handle must not settle it. */
            entry->failure.handle = 0;
            forget(failure);
            return;
        }
    }
    entry = VITAL(malloc(sizeof *entry));
    if (entry == NULL) {
        cm_fatal("no memory to keep a failed copy's status; ending the job");
    }
    entry->failure = *failure;
    TAILQ_INSERT_TAIL(&overdue_list, entry, link);
}

comm_status_t cm_failures_add(comm_status_t handle, comm_status_t status, uint64_t thread,
                              struct site site, const char *reason) {
    struct failure *const entry = &log_entries[cm_failures_count() % KEPT];
    const comm_status_t pushed_out = entry->handle;
    push_out(entry);
    *entry = (struct failure){.handle = handle,
                              .status = status,
                              .thread = thread,
                              .file = site.file != NULL ? strdup(site.file) : NULL,
                              .line = site.line,
                              .reason = strdup(reason)};
    atomic_fetch_add_explicit(&count, 1, memory_order_relaxed);
    return pushed_out;
}

bool cm_failures_repeat(comm_status_t status, uint64_t thread, struct site site) {
    const uint64_t end = cm_failures_count();
    for (uint64_t i = end - smaller(end, COMPARED); i < end && site.file != NULL; i++) {
        const struct failure *const failure = &log_entries[i % KEPT];
        if (!failure->anyone_told && failure->status == status && failure->thread == thread &&
            failure->line == site.line && failure->file != NULL &&
            strcmp(failure->file, site.file) == 0) {
            return true;
        }
    }
    return false;
}

comm_status_t cm_failures_next(uint64_t *position, comm_status_t handle) {
    const uint64_t end = cm_failures_count();
    if (end - *position > KEPT) {
        *position = end - KEPT;
        return COMM_ERR_HANDLE;
    }
    while (*position < end) {
        const struct failure *const failure = &log_entries[(*position)++ % KEPT];
        if (failure->handle == handle) {
            return failure->status;
        }
    }
    return COMM_OK;
}

static bool is_own_and_untold(const struct failure *failure) {
    return !failure->anyone_told && failure->thread == cm_failures_thread();
}

comm_status_t cm_failures_untold(void) {
    const struct overdue *entry = NULL;
    TAILQ_FOREACH (entry, &overdue_list, link) {
        if (is_own_and_untold(&entry->failure)) {
            return entry->failure.status;
        }
    }
    const uint64_t end = cm_failures_count();
    for (uint64_t i = end - smaller(end, KEPT); i < end; i++) {
        if (is_own_and_untold(&log_entries[i % KEPT])) {
            return log_entries[i % KEPT].status;
        }
    }
    return COMM_OK;
}

/* Marks a failure as told to this thread, and makes it the result unless there is one. */
static void tell(struct failure *failure, comm_status_t *result) {
    failure->anyone_told |= !cm_deputy.active;
    failure->thread_told |= !cm_deputy.active && failure->thread == cm_failures_thread();
    if (*result == COMM_OK) {
        *result = failure->status;
        cm_set_last_error((struct site){failure->file, failure->line}, failure->status,
                          failure->reason != NULL ? failure->reason : "a copy failed");
    }
}

static bool is_news(const struct failure *failure) {
    return !failure->anyone_told ||
           (!cm_deputy.active && failure->thread == cm_failures_thread() && !failure->thread_told);
}

/* Tells of the given handle's failure, or with 0 of all news, oldest first. */
static comm_status_t take(comm_status_t handle) {
    comm_status_t result = COMM_OK;
    for (struct overdue *entry = TAILQ_FIRST(&overdue_list), *next = NULL; entry != NULL;
         entry = next) {
        next = TAILQ_NEXT(entry, link);
        if (handle != 0 ? entry->failure.handle == handle : is_news(&entry->failure)) {
            tell(&entry->failure, &result);
        }
        if (entry->failure.thread_told) {
            TAILQ_REMOVE(&overdue_list, entry, link);
            forget(&entry->failure);
            free(entry);
        }
    }
    const uint64_t end = cm_failures_count();
    for (uint64_t i = end - smaller(end, KEPT); i < end; i++) {
        struct failure *const failure = &log_entries[i % KEPT];
        if (handle != 0 ? failure->handle == handle : is_news(failure)) {
            tell(failure, &result);
        }
    }
    return result;
}

comm_status_t cm_failures_take(comm_status_t handle) {
    return take(handle);
}

comm_status_t cm_failures_take_all(void) {
    return take(0);
}

void cm_failures_clear(void) {
    while (!TAILQ_EMPTY(&overdue_list)) {
        struct overdue *const entry = TAILQ_FIRST(&overdue_list);
        TAILQ_REMOVE(&overdue_list, entry, link);
        forget(&entry->failure);
        free(entry);
    }
    for (size_t i = 0; i < KEPT; i++) {
        forget(&log_entries[i]);
    }
}
