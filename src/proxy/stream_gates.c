#include "proxy/stream_gates.h"

#include "base/job.h"
#include "base/observer.h"
#include "base/settings.h"
#include "base/spawn.h"
#include "completion/engine.h"
#include "completion/wait.h"
#include "gpu/devices.h"
#include "routes/mailbox.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PENDING_ERRANDS 256
/* A gate rings no bell, so a deputy that has gone to sleep looks at its cell this often. */
#define LOOK_NS (100 * MICROSECOND)
/* At exit, calls that are still pending get this long after the last one that ended. */
#define EXIT_GRACE_NS SECOND

struct entry {
    struct stream_errand errand;
    /* Its gate could not be launched. */
    atomic_bool cancelled;
    _Alignas(max_align_t) char arguments[ERRAND_ARGUMENT_BYTES];
};

/* A deputy, with its cell and its errands. While idle it may be given another stream. Tickets go on
 * rising then, so a gate that has yet to see its release still does. */
struct agency {
    pthread_t thread;
    struct gpu_gate_cell *cell;
    /* Held from taking a ticket to launching its gate, so that both have one order. */
    pthread_mutex_t sending;

    /* These need the lock. */
    struct gpu_stream stream;
    pthread_t caller;
    unsigned senders;
    uint64_t issued;
    uint64_t released;
    pthread_cond_t called;

    struct entry entries[PENDING_ERRANDS];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t freed = PTHREAD_COND_INITIALIZER;
static struct agency *agencies[MAX_GPUS][GATE_CELLS];
static _Atomic(uint64_t) devices_used;
/* No further gate will be reached. */
static atomic_bool closing;

comm_status_t cm_stream_open(void *handle, struct gpu_stream *stream) {
    const struct gpu_table *gpu = NULL;
    comm_status_t status = job_check_running();
    if (status != COMM_OK || (status = cm_gpu_require(&gpu)) != COMM_OK ||
        (status = cm_gpu_status(gpu->stream_describe(handle, stream), "use the stream")) !=
            COMM_OK) {
        return status;
    }
    if (stream->capturing) {
        return EXPLAIN(
            COMM_ERR_UNSUPPORTED,
            "stream %p is being captured into a graph; make this call outside the capture", handle);
    }
    atomic_fetch_or_explicit(&devices_used, UINT64_C(1) << stream->device, memory_order_relaxed);
    return cm_gpu_prepare(stream->device);
}

/* Under the engine's lock, so that no step which has chosen the runtime is still to call it. */
static void count_gates(int change) {
    cm_engine_lock();
    cm_mailbox_count_gates(change);
    cm_engine_unlock();
}

/* ---- The deputy ---- */

struct gate {
    const struct gpu_gate_cell *cell;
    const struct entry *entry;
    uint64_t ticket;
};

static bool is_reached(const struct gate *gate) {
    /* Pairs with the gate's release, which follows the stream's earlier work. */
    return __atomic_load_n(&gate->cell->reached, __ATOMIC_ACQUIRE) >= gate->ticket;
}

static bool is_cancelled(const struct gate *gate) {
    /* Pairs with cm_stream_send: a later gate is launched only afterwards. */
    return atomic_load_explicit(&gate->entry->cancelled, memory_order_acquire);
}

static bool is_decided(void *context) {
    return is_reached(context) || is_cancelled(context) ||
           atomic_load_explicit(&closing, memory_order_relaxed);
}

static void see_through(struct agency *agency, uint64_t ticket) {
    const struct entry *const entry = &agency->entries[ticket % PENDING_ERRANDS];
    struct gate gate = {agency->cell, entry, ticket};
    cm_deputy = entry->errand.deputy;
    cm_deputy.active = true;
    /* The diagnostics saw the call when it was queued. */
    cm_within_observed = true;
    cm_wait(&(const struct wait){.done = is_decided,
                                 .context = &gate,
                                 .nearby = true,
                                 .needs_no_peer = true,
                                 .look_ns = LOOK_NS});
    if (is_reached(&gate) && !is_cancelled(&gate)) {
        entry->errand.run(entry->arguments, entry->errand.site);
    }
    __atomic_store_n(&agency->cell->released, ticket, __ATOMIC_RELEASE);
    count_gates(-1);
}

static void *run(void *context) {
    struct agency *const agency = context;
    cm_spawn_settle("comm-stream");
    pthread_mutex_lock(&lock);
    while (agency->released < agency->issued ||
           !atomic_load_explicit(&closing, memory_order_relaxed)) {
        if (agency->released == agency->issued) {
            pthread_cond_wait(&agency->called, &lock);
            continue;
        }
        pthread_mutex_unlock(&lock);
        see_through(agency, agency->released + 1);
        pthread_mutex_lock(&lock);
        agency->released++;
        pthread_cond_broadcast(&freed);
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

/* ---- Exit ---- */

static uint64_t count_pending(void) {
    uint64_t pending = 0;
    for (size_t device = 0; device < MAX_GPUS; device++) {
        for (size_t i = 0; i < GATE_CELLS && agencies[device][i] != NULL; i++) {
            pending += agencies[device][i]->issued - agencies[device][i]->released;
        }
    }
    return pending;
}

/* The runtime's exit handlers wait for every gate, and UCX's must not run under a deputy. Opening
 * the gates would let later work send data that never came, so the process ends before them. */
static void drain_at_exit(void) {
    if (job_state() != JOB_RUNNING) {
        return;
    }
    pthread_mutex_lock(&lock);
    uint64_t pending = count_pending();
    for (uint64_t before = UINT64_MAX; pending > 0 && pending < before;) {
        const struct timespec until =
            timespec_of(clock_ns() + larger(EXIT_GRACE_NS, cm_settings.timeout_ns));
        before = pending;
        while ((pending = count_pending()) >= before &&
               pthread_cond_clockwait(&freed, &lock, CLOCK_MONOTONIC, &until) == 0) {
        }
    }
    pthread_mutex_unlock(&lock);
    if (pending > 0) {
        cm_report((struct site){0},
                  EXPLAIN(COMM_ERR_STATE,
                          "the program is exiting, and %zu of its calls on streams cannot end; "
                          "wait for the streams, or call comm_finalize, before it exits",
                          (size_t)pending));
        /* Unlike fflush, this waits for no thread that is blocked in a read. */
        (void)fcloseall();
        _exit(EXIT_FAILURE);
    }
}

/* Handlers run in reverse order, and the runtime has registered its own by the first gate. */
static void watch_for_exit(void) {
    (void)atexit(drain_at_exit);
}

/* ---- The caller ---- */

static comm_status_t found_agency(int device, size_t index) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_exit);
    struct agency *const agency = calloc(1, sizeof *agency);
    if (agency == NULL) {
        return EXPLAIN(COMM_ERR_MEMORY, "no memory for a stream's calls");
    }
    agency->cell = &cm_gpu_gate_cells(device)[index];
    pthread_mutex_init(&agency->sending, NULL);
    pthread_cond_init(&agency->called, NULL);
    const comm_status_t status = cm_spawn(&agency->thread, run, agency);
    if (status != COMM_OK) {
        free(agency);
        return status;
    }
    agencies[device][index] = agency;
    return COMM_OK;
}

/* The stream's own agency, else an idle one, else the place for a new one, else GATE_CELLS. */
static size_t place_for(const struct gpu_stream *stream) {
    struct agency *const *const row = agencies[stream->device];
    size_t idle = GATE_CELLS;
    size_t i = 0;
    for (; i < GATE_CELLS && row[i] != NULL; i++) {
        if (row[i]->stream.handle == stream->handle &&
            (!stream->per_thread || pthread_equal(row[i]->caller, pthread_self()))) {
            return i;
        }
        idle = row[i]->senders == 0 && row[i]->released == row[i]->issued ? i : idle;
    }
    return smaller(idle, i);
}

static comm_status_t engage(const struct gpu_stream *stream, struct agency **agency) {
    pthread_mutex_lock(&lock);
    size_t index = place_for(stream);
    for (; index == GATE_CELLS; index = place_for(stream)) {
        pthread_cond_wait(&freed, &lock);
    }
    const comm_status_t status =
        agencies[stream->device][index] != NULL ? COMM_OK : found_agency(stream->device, index);
    if (status == COMM_OK) {
        *agency = agencies[stream->device][index];
        (*agency)->stream = *stream;
        (*agency)->caller = pthread_self();
        (*agency)->senders++;
    }
    pthread_mutex_unlock(&lock);
    return status;
}

static uint64_t issue(struct agency *agency, const struct stream_errand *errand) {
    count_gates(1);
    pthread_mutex_lock(&lock);
    while (agency->issued - agency->released == PENDING_ERRANDS) {
        pthread_cond_wait(&freed, &lock);
    }
    const uint64_t ticket = ++agency->issued;
    struct entry *const entry = &agency->entries[ticket % PENDING_ERRANDS];
    entry->errand = *errand;
    memcpy(entry->arguments, errand->arguments, errand->argument_bytes);
    atomic_store_explicit(&entry->cancelled, false, memory_order_relaxed);
    pthread_mutex_unlock(&lock);
    pthread_cond_signal(&agency->called);
    return ticket;
}

comm_status_t cm_stream_send(const struct gpu_stream *stream, const struct stream_errand *errand) {
    struct agency *agency = NULL;
    cm_gpu_guard();
    const comm_status_t status = engage(stream, &agency);
    if (status != COMM_OK) {
        return status;
    }
    /* The deputy hears first, since a launch may not return before its kernel has ended. */
    pthread_mutex_lock(&agency->sending);
    const struct gpu_gate gate = {cm_gpu_mailbox(stream->device), cm_gpu_board(stream->device),
                                  agency->cell, issue(agency, errand)};
    const int error = cm_gpu()->stream_gate(stream, &gate);
    if (error != 0) {
        atomic_store_explicit(&agency->entries[gate.ticket % PENDING_ERRANDS].cancelled, true,
                              memory_order_release);
    }
    pthread_mutex_unlock(&agency->sending);

    pthread_mutex_lock(&lock);
    agency->senders--;
    pthread_mutex_unlock(&lock);
    pthread_cond_broadcast(&freed);
    return cm_gpu_status(error, "queue a call on the stream");
}

static void dismiss(struct agency *agency) {
    pthread_cond_signal(&agency->called);
    pthread_join(agency->thread, NULL);
    pthread_cond_destroy(&agency->called);
    pthread_mutex_destroy(&agency->sending);
    free(agency);
}

/* The streams may have been destroyed, so it waits for their devices. That returns early if one has
 * failed, and its gates are then never reached. */
comm_status_t cm_streams_close(void) {
    const uint64_t used = atomic_load_explicit(&devices_used, memory_order_relaxed);
    int error = 0;
    for (int device = 0; device < MAX_GPUS; device++) {
        const int result = (used >> device & 1) != 0 ? cm_gpu()->device_wait(device) : 0;
        error = error != 0 ? error : result;
    }
    pthread_mutex_lock(&lock);
    atomic_store_explicit(&closing, true, memory_order_relaxed);
    pthread_mutex_unlock(&lock);
    for (size_t device = 0; device < MAX_GPUS; device++) {
        for (size_t i = 0; i < GATE_CELLS && agencies[device][i] != NULL; i++) {
            struct agency *const agency = agencies[device][i];
            pthread_mutex_lock(&lock);
            agencies[device][i] = NULL;
            pthread_mutex_unlock(&lock);
            dismiss(agency);
        }
    }
    return cm_gpu_status(error, "finish the calls on its streams");
}
