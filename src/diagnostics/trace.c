#include "diagnostics/trace.h"

#include "base/job.h"
#include "completion/handles.h"
#include "diagnostics/clocks.h"
#include "diagnostics/funnel.h"
#include "diagnostics/trace_file.h"
#include "diagnostics/trace_json.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define LOG_EVENTS 1024

struct event_log {
    size_t count;
    struct event events[LOG_EVENTS];
};

struct followed {
    struct follower follower;
    struct event event;
};

/* Where finalize has got to. */
struct reader {
    const struct ledger *unnamed;
    bool begun;
    uint64_t position;
    size_t next;
    struct event_log log;
};

static int spill_fd = -1;
static char spill_folder[PATH_MAX];
static _Atomic(uint64_t) spilled_bytes;
/* An errno, after which the trace has a gap and is not written. */
static atomic_int spill_error;
/* Of operations that have ended. It needs the engine's lock. */
static struct event_log *pending_log;

comm_status_t cm_trace_open(void) {
    const char *const folder = getenv("TMPDIR");
    char name[PATH_MAX + sizeof "/comm-trace-XXXXXX"];
    (void)snprintf(spill_folder, sizeof spill_folder, "%s",
                   folder != NULL && *folder != '\0' ? folder : "/tmp");
    (void)snprintf(name, sizeof name, "%s/comm-trace-XXXXXX", spill_folder);
    spill_fd = mkostemp(name, O_CLOEXEC);
    if (spill_fd < 0) {
        return EXPLAIN(COMM_ERR_SYSTEM,
                       "COMM_TRACE needs a temporary file in \"%.200s\": %m; point TMPDIR at a "
                       "folder that can be written",
                       spill_folder);
    }
    unlink(name);
    const comm_status_t status = cm_json_open();
    return status == COMM_OK && cm_job.here == 0 ? cm_trace_file_prepare() : status;
}

void cm_trace_close(void) {
    if (spill_fd >= 0) {
        close(spill_fd);
    }
    spill_fd = -1;
    free(pending_log);
    pending_log = NULL;
    cm_json_close();
    cm_trace_file_close();
}

/* ---- Recording ---- */

/* The events point into this process's memory, which is where they are read again. */
static void spill(struct event_log *log) {
    if (log == NULL) {
        return;
    }
    const char *const data = (const char *)log->events;
    const size_t bytes = log->count * sizeof log->events[0];
    const uint64_t start = atomic_fetch_add_explicit(&spilled_bytes, bytes, memory_order_relaxed);
    for (size_t done = 0;
         done < bytes && atomic_load_explicit(&spill_error, memory_order_relaxed) == 0;) {
        const ssize_t written = pwrite(spill_fd, data + done, bytes - done, (off_t)(start + done));
        if (written >= 0) {
            done += (size_t)written;
        } else if (errno != EINTR) {
            atomic_store_explicit(&spill_error, errno, memory_order_relaxed);
        }
    }
    log->count = 0;
}

static void append(struct event_log **log, const struct event *event) {
    if (*log == NULL && (*log = calloc(1, sizeof **log)) == NULL) {
        atomic_store_explicit(&spill_error, ENOMEM, memory_order_relaxed);
        return;
    }
    (*log)->events[(*log)->count++] = *event;
    if ((*log)->count == LOG_EVENTS) {
        spill(*log);
    }
}

static void ended(struct follower *follower) {
    struct followed *const followed = CONTAINER_OF(follower, struct followed, follower);
    followed->event.end_ns = clock_ns();
    append(&pending_log, &followed->event);
    free(followed);
}

static void follow(comm_status_t handle, const struct event *event) {
    struct followed *const followed = malloc(sizeof *followed);
    if (followed == NULL) {
        atomic_store_explicit(&spill_error, ENOMEM, memory_order_relaxed);
        return;
    }
    *followed = (struct followed){{ended}, *event};
    followed->event.is_pending = true;
    cm_handle_follow(handle, &followed->follower);
}

void cm_trace_visit(const struct visit *visit, uint64_t end_ns, comm_status_t status) {
    const struct event event = {.origin = visit->origin,
                                .start_ns = visit->start_ns,
                                .end_ns = end_ns,
                                .bytes = visit->bytes,
                                .peers = {visit->peers[0], visit->peers[1]},
                                .thread = visit->ledger->number,
                                .flags = (uint8_t)visit->flags,
                                .route = (uint8_t)visit->route,
                                .error = (uint8_t)(status < 0 ? -(uint64_t)status : 0)};
    append(&visit->ledger->log, &event);
    if (status > 0) {
        follow(status, &event);
    }
}

/* ---- Writing ---- */

static comm_status_t explain_spill(int error) {
    errno = error;
    return EXPLAIN(COMM_ERR_SYSTEM,
                   "no trace was written, since its events could not be kept in \"%.200s\": %m; "
                   "point TMPDIR at a folder with room",
                   spill_folder);
}

static comm_status_t spill_all(void) {
    for (struct ledger *ledger = cm_ledgers(); ledger != NULL; ledger = ledger->next) {
        spill(ledger->log);
    }
    cm_engine_lock();
    spill(pending_log);
    cm_engine_unlock();
    const int error = atomic_load_explicit(&spill_error, memory_order_relaxed);
    return error == 0 ? COMM_OK : explain_spill(error);
}

/* Leaves the log empty at the end. */
static comm_status_t refill(struct reader *reader) {
    const uint64_t left =
        atomic_load_explicit(&spilled_bytes, memory_order_relaxed) - reader->position;
    const size_t bytes = smaller(left, sizeof reader->log.events);
    const ssize_t got = pread(spill_fd, reader->log.events, bytes, (off_t)reader->position);
    reader->position += bytes;
    reader->next = 0;
    reader->log.count = bytes / sizeof reader->log.events[0];
    return got == (ssize_t)bytes ? COMM_OK : explain_spill(got < 0 ? errno : EIO);
}

static comm_status_t produce(void *context, char *piece, size_t *bytes) {
    struct reader *const reader = context;
    if (!reader->begun) {
        reader->begun = true;
        *bytes += cm_json_locale(piece);
    }
    while (*bytes + JSON_MOST_BYTES <= FUNNEL_BYTES) {
        if (reader->unnamed != NULL) {
            *bytes += cm_json_thread(piece + *bytes, reader->unnamed);
            reader->unnamed = reader->unnamed->next;
        } else if (reader->next < reader->log.count) {
            *bytes += cm_json_event(piece + *bytes, &reader->log.events[reader->next++]);
        } else if (refill(reader) != COMM_OK) {
            return COMM_ERR_SYSTEM;
        } else if (reader->log.count == 0) {
            break;
        }
    }
    return COMM_OK;
}

static comm_status_t consume(void *context, int32_t locale, const char *piece, size_t bytes) {
    (void)context;
    (void)locale;
    return cm_trace_file_append(piece, bytes);
}

comm_status_t cm_trace_write(void) {
    const bool writes = cm_job.here == 0;
    comm_status_t status = cm_clocks_compare(CLOCKS_AT_END);
    if (status != COMM_OK) {
        return status;
    }
    struct reader *const reader = calloc(1, sizeof *reader);
    status = reader != NULL ? spill_all() : explain_spill(ENOMEM);
    if (reader != NULL) {
        reader->unnamed = cm_ledgers();
    }
    if (status == COMM_OK && writes) {
        status = cm_trace_file_begin();
    }
    status = cm_funnel_run(&(const struct funnel){produce, consume, reader}, status);
    free(reader);
    if (status != COMM_OK) {
        cm_trace_file_close();
        return status;
    }
    if (writes && (status = cm_trace_file_append(JSON_END, strlen(JSON_END))) == COMM_OK) {
        status = cm_trace_file_commit();
    }
    cm_trace_file_close();
    return cm_funnel_agree(status);
}
