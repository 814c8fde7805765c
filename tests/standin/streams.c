/* Work is done by whichever thread polls or waits once it is due. A worker does what nobody asks
 * after; it naps instead of being woken for each copy, which would cost two context switches. */
#include "streams.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_SECOND 1000000000U
#define NAP_NS 1000000U
/* A shorter sleep would mostly be the timer's slack. */
#define SHORTEST_SLEEP_NS 200000U
/* The most that one poll does, so that polls return promptly and large copies land in parts. */
#define SLICE_BYTES ((size_t)1 << 20)
#define HIGHEST_PRIORITY (-1)
#define LOWEST_PRIORITY 1

struct pending {
    STAILQ_ENTRY(pending) link;
    struct work rest;
    uint64_t due_ns;
    uint64_t ticket;
};

struct ihipStream_t {
    LIST_ENTRY(ihipStream_t) link;
    STAILQ_HEAD(, pending) queue;
    int device;
    /* Takes turns with its device's null stream. */
    bool blocking;
    bool prioritised;
    /* A thread is working on the head of the queue, without the lock. */
    bool running;
    hipError_t unreported;
};

/* Which streams a wait is for, relative to a given one. */
enum scope {
    SCOPE_STREAM,
    SCOPE_BLOCKING,
    SCOPE_DEVICE,
    SCOPE_ALL,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t submitted = PTHREAD_COND_INITIALIZER;
static pthread_cond_t advanced = PTHREAD_COND_INITIALIZER;
static LIST_HEAD(, ihipStream_t) streams;
static struct ihipStream_t null_streams[STANDIN_DEVICES];
static uint64_t last_ticket;
static size_t pending_count;

static uint64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static void pause_unlocked(uint64_t ns) {
    pthread_mutex_unlock(&lock);
    if (ns < SHORTEST_SLEEP_NS) {
        sched_yield();
    } else {
        const struct timespec length = {.tv_nsec = (long)(ns < NAP_NS ? ns : NAP_NS)};
        nanosleep(&length, NULL);
    }
    pthread_mutex_lock(&lock);
}

static void enlist(hipStream_t stream) {
    STAILQ_INIT(&stream->queue);
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&streams, stream, link);
    pthread_mutex_unlock(&lock);
}

static void make_null_streams(void) {
    for (int device = 0; device < STANDIN_DEVICES; device++) {
        null_streams[device] = (struct ihipStream_t){.device = device, .blocking = true};
        enlist(&null_streams[device]);
    }
}

static hipStream_t resolve(hipStream_t stream) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_null_streams);
    return stream != NULL ? stream : &null_streams[standin_current_device()];
}

/* Holes read as zeros, so clearing gigabytes of device memory takes none of the host's. */
static bool punch_hole(char *start, size_t bytes) {
    const size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    return bytes >= SLICE_BYTES && ((uintptr_t)start | bytes) % page_bytes == 0 &&
           madvise(start, bytes, MADV_REMOVE) == 0;
}

static void do_part(struct work *work, size_t bytes) {
    if (work->src != NULL) {
        memmove(work->dst, work->src, bytes);
        work->src += bytes;
    } else if (!work->clears_device || !punch_hole(work->dst, bytes)) {
        memset(work->dst, work->value, bytes);
    }
    work->dst += bytes;
    work->bytes -= bytes;
}

/* Does one slice of the work that was due at `time_ns`, if there is any. Drops the lock meanwhile;
 * the stream outlives that, because the work stays queued until it is done. */
static bool advance(hipStream_t stream, uint64_t time_ns) {
    size_t budget = SLICE_BYTES;
    bool progressed = false;
    while (budget > 0 && !stream->running) {
        struct pending *const head = STAILQ_FIRST(&stream->queue);
        if (head == NULL || head->due_ns > time_ns) {
            break;
        }
        if (head->rest.fails) {
            stream->unreported = hipErrorIllegalAddress;
        } else {
            const size_t bytes = head->rest.bytes < budget ? head->rest.bytes : budget;
            budget -= bytes;
            stream->running = true;
            pthread_mutex_unlock(&lock);
            if (head->rest.kernel != NULL) {
                kernel_run(head->rest.kernel, stream->device, &head->rest.argument);
            } else {
                do_part(&head->rest, bytes);
            }
            pthread_mutex_lock(&lock);
            stream->running = false;
        }
        if (head->rest.fails || head->rest.bytes == 0) {
            STAILQ_REMOVE_HEAD(&stream->queue, link);
            pending_count--;
            free(head);
        }
        progressed = true;
    }
    if (progressed) {
        pthread_cond_broadcast(&advanced);
    }
    return progressed;
}

static bool advance_neglected(void) {
    const uint64_t time_ns = now_ns() - NAP_NS / 2;
    bool progressed = false;
    hipStream_t stream = NULL;
    LIST_FOREACH (stream, &streams, link) {
        progressed = advance(stream, time_ns) || progressed;
    }
    return progressed;
}

static void *run_worker(void *unused) {
    (void)unused;
    pthread_mutex_lock(&lock);
    for (;;) {
        if (advance_neglected()) {
            continue;
        }
        const uint64_t seen = last_ticket;
        pause_unlocked(NAP_NS);
        while (pending_count == 0 && last_ticket == seen) {
            pthread_cond_wait(&submitted, &lock);
        }
    }
    return NULL;
}

static void start_worker(void) {
    /* The program's signals are not for this thread. */
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t worker;
    if (pthread_create(&worker, NULL, run_worker, NULL) != 0) {
        standin_abort("cannot start the worker thread");
    }
    pthread_detach(worker);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

static bool is_in_scope(hipStream_t stream, enum scope scope, hipStream_t given) {
    switch (scope) {
    case SCOPE_STREAM:
        return stream == given;
    case SCOPE_BLOCKING:
        return stream->device == given->device && stream->blocking;
    case SCOPE_DEVICE:
        return stream->device == given->device;
    case SCOPE_ALL:
        break;
    }
    return true;
}

static hipStream_t find_unfinished(enum scope scope, hipStream_t given, uint64_t ticket) {
    hipStream_t stream = NULL;
    LIST_FOREACH (stream, &streams, link) {
        const struct pending *const head = STAILQ_FIRST(&stream->queue);
        if (head != NULL && head->ticket <= ticket && is_in_scope(stream, scope, given)) {
            break;
        }
    }
    return stream;
}

/* Later work is left out, so that other threads cannot prolong the wait for ever. */
static void finish(enum scope scope, hipStream_t given) {
    pthread_mutex_lock(&lock);
    const uint64_t ticket = last_ticket;
    for (hipStream_t stream = find_unfinished(scope, given, ticket); stream != NULL;
         stream = find_unfinished(scope, given, ticket)) {
        const uint64_t due_ns = STAILQ_FIRST(&stream->queue)->due_ns;
        const uint64_t time_ns = now_ns();
        if (stream->running) {
            pthread_cond_wait(&advanced, &lock);
        } else if (!advance(stream, time_ns)) {
            pause_unlocked(due_ns - time_ns);
        }
    }
    pthread_mutex_unlock(&lock);
}

static void finish_stream(hipStream_t stream) {
    finish(stream == &null_streams[stream->device] ? SCOPE_BLOCKING : SCOPE_STREAM, stream);
}

/* Keeps the order between a null stream and the blocking streams of its device. */
static void await_turn(hipStream_t stream) {
    hipStream_t null_stream = &null_streams[stream->device];
    if (stream == null_stream) {
        finish(SCOPE_BLOCKING, stream);
    } else if (stream->blocking) {
        finish(SCOPE_STREAM, null_stream);
    }
}

static hipError_t take_failure(hipStream_t stream) {
    const hipError_t error = stream->unreported;
    stream->unreported = hipSuccess;
    return error;
}

bool stream_is_the_librarys(hipStream_t stream) {
    return resolve(stream)->prioritised;
}

int stream_device(hipStream_t stream) {
    return resolve(stream)->device;
}

void stream_require_own_device(hipStream_t stream) {
    if (stream_is_the_librarys(stream) && stream_device(stream) != standin_current_device()) {
        standin_abort("work for a stream of device %d while device %d is current",
                      stream_device(stream), standin_current_device());
    }
}

void stream_submit(hipStream_t stream, const struct work *work) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_worker);
    stream = resolve(stream);
    await_turn(stream);

    struct pending *const pending = malloc(sizeof *pending);
    if (pending == NULL) {
        standin_abort("no memory to queue a copy");
    }
    pthread_mutex_lock(&lock);
    *pending = (struct pending){
        .rest = *work, .due_ns = now_ns() + standin_settings.delay_ns, .ticket = ++last_ticket};
    STAILQ_INSERT_TAIL(&stream->queue, pending, link);
    pending_count++;
    pthread_mutex_unlock(&lock);
    pthread_cond_signal(&submitted);
}

void stream_perform(hipStream_t stream, const struct work *work) {
    stream = resolve(stream);
    await_turn(stream);
    finish(SCOPE_STREAM, stream);
    struct work whole = *work;
    do_part(&whole, whole.bytes);
}

void streams_finish_all(void) {
    finish(SCOPE_ALL, resolve(NULL));
}

static hipError_t create(hipStream_t *stream, unsigned flags, bool prioritised) {
    *stream = malloc(sizeof **stream);
    if (*stream == NULL) {
        return standin_result(hipErrorOutOfMemory);
    }
    **stream = (struct ihipStream_t){.device = standin_current_device(),
                                     .blocking = (flags & hipStreamNonBlocking) == 0,
                                     .prioritised = prioritised};
    enlist(*stream);
    return hipSuccess;
}

hipError_t hipStreamCreate(hipStream_t *stream) {
    STANDIN_ENTER();
    return create(stream, hipStreamDefault, false);
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned int flags) {
    STANDIN_ENTER();
    return create(stream, flags, false);
}

hipError_t hipStreamCreateWithPriority(hipStream_t *stream, unsigned int flags, int priority) {
    STANDIN_ENTER();
    return create(stream, flags, priority <= HIGHEST_PRIORITY);
}

hipError_t hipDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority) {
    STANDIN_ENTER();
    *leastPriority = LOWEST_PRIORITY;
    *greatestPriority = HIGHEST_PRIORITY;
    return hipSuccess;
}

hipError_t hipStreamDestroy(hipStream_t stream) {
    STANDIN_ENTER();
    if (stream == NULL) {
        return standin_result(hipErrorInvalidHandle);
    }
    finish(SCOPE_STREAM, stream);
    pthread_mutex_lock(&lock);
    LIST_REMOVE(stream, link);
    pthread_mutex_unlock(&lock);
    free(stream);
    return hipSuccess;
}

hipError_t hipStreamQuery(hipStream_t stream) {
    STANDIN_ENTER();
    stream = resolve(stream);
    pthread_mutex_lock(&lock);
    if (stream->running) {
        /* A launcher may have bound that thread to this one's core. */
        pause_unlocked(0);
    }
    advance(stream, now_ns());
    const hipError_t error = STAILQ_EMPTY(&stream->queue) ? take_failure(stream) : hipErrorNotReady;
    pthread_mutex_unlock(&lock);
    return standin_result(error);
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
    STANDIN_ENTER();
    stream = resolve(stream);
    finish_stream(stream);
    pthread_mutex_lock(&lock);
    const hipError_t error = take_failure(stream);
    pthread_mutex_unlock(&lock);
    return standin_result(error);
}

hipError_t hipDeviceSynchronize(void) {
    STANDIN_ENTER();
    finish(SCOPE_DEVICE, resolve(NULL));
    return hipSuccess;
}
