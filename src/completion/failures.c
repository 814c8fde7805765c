#include "completion/failures.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#define KEPT 1024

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
    entry = malloc(sizeof *entry);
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

/* Marks a failure as told to this thread, and makes it the result unless there is one. */
static void tell(struct failure *failure, comm_status_t *result) {
    failure->anyone_told = true;
    failure->thread_told |= failure->thread == cm_failures_thread();
    if (*result == COMM_OK) {
        *result = failure->status;
        cm_set_last_error((struct site){failure->file, failure->line}, failure->status,
                          failure->reason != NULL ? failure->reason : "a copy failed");
    }
}

static bool is_news(const struct failure *failure) {
    return !failure->anyone_told ||
           (failure->thread == cm_failures_thread() && !failure->thread_told);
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
