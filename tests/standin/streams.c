/* Work is done by whichever thread polls or waits once it is due. A worker does what nobody asks
 * after; it naps instead of being woken for each copy, which would cost two context switches.
 * A stream that has had a grid of the program's has a thread of its own, to wait for those. */
#include "streams.h"

#include "card.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <time.h>

#define NAP_NS 1000000U
/* A shorter sleep would mostly be the timer's slack. */
#define SHORTEST_SLEEP_NS 200000U
/* How soon a kernel that is waiting runs again. */
#define GATE_TURN_NS 10000U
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
    bool has_runner;
    bool destroyed;
    pthread_t runner;
    pthread_cond_t given_work;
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
static bool library_held;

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
    pthread_cond_init(&stream->given_work, NULL);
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

/* The stream whose work must come before the first of this one, if any. A null stream and the
 * blocking streams of its device take turns. */
static hipStream_t find_predecessor(hipStream_t stream, uint64_t ticket,
                                    struct stream_place after) {
    hipStream_t null_stream = &null_streams[stream->device];
    hipStream_t found = NULL;
    if (stream->blocking) {
        found = find_unfinished(stream == null_stream ? SCOPE_BLOCKING : SCOPE_STREAM, null_stream,
                                ticket - 1);
    }
    return found != NULL ? found : find_unfinished(SCOPE_STREAM, after.stream, after.ticket);
}

static bool is_held_back(hipStream_t stream, const struct work *work) {
    if (stream->prioritised &&
        (library_held || (standin_settings.lazy_loading && card_is_busy(stream->device)))) {
        return true;
    }
    return work->takes_multiprocessor && card_is_full(stream->device);
}

static bool can_start(hipStream_t stream, const struct pending *head) {
    return !is_held_back(stream, &head->rest) &&
           find_predecessor(stream, head->ticket, head->rest.after) == NULL &&
           (head->rest.grid == NULL || pthread_equal(pthread_self(), stream->runner));
}

/* Does one slice of the work that was due at `time_ns`, if any can start. Drops the lock meanwhile;
 * the stream outlives that, because the work stays queued until it is done. */
static bool advance(hipStream_t stream, uint64_t time_ns) {
    size_t budget = SLICE_BYTES;
    bool progressed = false;
    while (budget > 0 && !stream->running) {
        struct pending *const head = STAILQ_FIRST(&stream->queue);
        if (head == NULL || head->due_ns > time_ns || !can_start(stream, head)) {
            break;
        }
        bool waiting = false;
        if (head->rest.fails) {
            stream->unreported = hipErrorIllegalAddress;
        } else {
            const size_t bytes = head->rest.bytes < budget ? head->rest.bytes : budget;
            budget -= bytes;
            stream->running = true;
            pthread_mutex_unlock(&lock);
            waiting = !work_do(&head->rest, stream->device, bytes);
            pthread_mutex_lock(&lock);
            stream->running = false;
        }
        if (waiting) {
            /* It is resident now. */
            head->rest.takes_multiprocessor = false;
            head->due_ns = standin_now_ns() + GATE_TURN_NS;
        } else if (head->rest.fails || head->rest.bytes == 0) {
            STAILQ_REMOVE_HEAD(&stream->queue, link);
            pending_count--;
            free(head);
        }
        progressed = true;
        pthread_cond_broadcast(&advanced);
    }
    return progressed;
}

/* Does some of what a stream's first work is waiting for, or waits a little. */
static void push_on(hipStream_t stream) {
    const struct pending *const head = STAILQ_FIRST(&stream->queue);
    hipStream_t predecessor = find_predecessor(stream, head->ticket, head->rest.after);
    const uint64_t time_ns = standin_now_ns();
    if (predecessor != NULL) {
        push_on(predecessor);
    } else if (head->due_ns > time_ns) {
        pause_unlocked(head->due_ns - time_ns);
    } else if (!advance(stream, time_ns)) {
        pthread_cond_wait(&advanced, &lock);
    }
}

static void *run_runner(void *argument) {
    hipStream_t stream = argument;
    pthread_mutex_lock(&lock);
    while (!stream->destroyed) {
        if (STAILQ_EMPTY(&stream->queue)) {
            pthread_cond_wait(&stream->given_work, &lock);
        } else {
            push_on(stream);
        }
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

static bool advance_neglected(void) {
    const uint64_t time_ns = standin_now_ns() - NAP_NS / 2;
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
    pthread_detach(standin_start_thread(run_worker, NULL));
}

static void finish_up_to(enum scope scope, hipStream_t given, uint64_t ticket) {
    for (hipStream_t stream = find_unfinished(scope, given, ticket); stream != NULL;
         stream = find_unfinished(scope, given, ticket)) {
        push_on(stream);
    }
}

/* Later work is left out, so that other threads cannot prolong the wait for ever. */
static void finish(enum scope scope, hipStream_t given) {
    pthread_mutex_lock(&lock);
    finish_up_to(scope, given, last_ticket);
    pthread_mutex_unlock(&lock);
}

static void finish_stream(hipStream_t stream) {
    finish(stream == &null_streams[stream->device] ? SCOPE_BLOCKING : SCOPE_STREAM, stream);
}

static hipError_t take_failure(hipStream_t stream) {
    const hipError_t error = stream->unreported;
    stream->unreported = hipSuccess;
    return error;
}

void standin_hold_library(bool held) {
    pthread_mutex_lock(&lock);
    library_held = held;
    pthread_cond_broadcast(&advanced);
    pthread_mutex_unlock(&lock);
}

int hipGetStreamDeviceId(hipStream_t stream) {
    STANDIN_ENTER();
    return stream_device(stream);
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

struct stream_place stream_submit(hipStream_t stream, const struct work *work) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_worker);
    stream = resolve(stream);

    struct pending *const pending = malloc(sizeof *pending);
    if (pending == NULL) {
        standin_abort("no memory to queue a copy");
    }
    pthread_mutex_lock(&lock);
    const struct stream_place place = {.stream = stream, .ticket = ++last_ticket};
    /* Waking the threads that run a grid is delay enough. */
    const uint64_t delay_ns = work->grid != NULL ? 0 : standin_settings.delay_ns;
    *pending = (struct pending){
        .rest = *work, .due_ns = standin_now_ns() + delay_ns, .ticket = place.ticket};
    STAILQ_INSERT_TAIL(&stream->queue, pending, link);
    pending_count++;
    if (work->grid != NULL && !stream->has_runner) {
        stream->runner = standin_start_thread(run_runner, stream);
        stream->has_runner = true;
    }
    pthread_cond_signal(&stream->given_work);
    pthread_mutex_unlock(&lock);
    pthread_cond_signal(&submitted);
    return place;
}

void stream_perform(hipStream_t stream, const struct work *work) {
    stream = resolve(stream);
    finish_stream(stream);
    if (stream->blocking) {
        finish(SCOPE_STREAM, &null_streams[stream->device]);
    }
    pthread_mutex_lock(&lock);
    while (is_held_back(stream, work)) {
        pthread_cond_wait(&advanced, &lock);
    }
    pthread_mutex_unlock(&lock);
    struct work whole = *work;
    work_do(&whole, stream->device, whole.bytes);
}

bool stream_has_passed(struct stream_place place) {
    pthread_mutex_lock(&lock);
    hipStream_t stream = find_unfinished(SCOPE_STREAM, place.stream, place.ticket);
    if (stream != NULL && advance(stream, standin_now_ns())) {
        stream = find_unfinished(SCOPE_STREAM, place.stream, place.ticket);
    }
    pthread_mutex_unlock(&lock);
    return stream == NULL;
}

void stream_await(struct stream_place place) {
    pthread_mutex_lock(&lock);
    finish_up_to(SCOPE_STREAM, place.stream, place.ticket);
    pthread_mutex_unlock(&lock);
}

void streams_notice_room(void) {
    pthread_mutex_lock(&lock);
    pthread_cond_broadcast(&advanced);
    pthread_mutex_unlock(&lock);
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
    stream->destroyed = true;
    pthread_cond_signal(&stream->given_work);
    pthread_cond_broadcast(&advanced);
    pthread_mutex_unlock(&lock);
    if (stream->has_runner) {
        pthread_join(stream->runner, NULL);
    }
    pthread_cond_destroy(&stream->given_work);
    free(stream);
    return hipSuccess;
}

static void (*before_queries)(void);

void standin_before_queries(void (*call)(void)) {
    __atomic_store_n(&before_queries, call, __ATOMIC_RELEASE);
}

hipError_t hipStreamQuery(hipStream_t stream) {
    STANDIN_ENTER();
    void (*const before)(void) = __atomic_load_n(&before_queries, __ATOMIC_ACQUIRE);
    if (before != NULL) {
        before();
    }
    stream = resolve(stream);
    pthread_mutex_lock(&lock);
    if (stream->running) {
        /* A launcher may have bound that thread to this one's core. */
        pause_unlocked(0);
    }
    advance(stream, standin_now_ns());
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
