#include "completion/progress.h"

#include "base/job.h"
#include "base/spawn.h"
#include "base/status.h"
#include "completion/engine.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define NAP_NS MILLISECOND
/* Callers that poll this often in one nap are keeping up by themselves. */
#define BUSY_CALLS 8
/* The next request of a series usually arrives this soon, and polling saves it a wake-up. */
#define LINGER_NS (30 * MICROSECOND)
/* Calls this close together have no computation between them. Rousing the thread among them made a
 * barrier over TCP a quarter slower. */
#define SERIES_NS (100 * MICROSECOND)
/* How often to look at work that announces no event, such as a GPU copy. */
#define TASK_POLL_NS (20 * MICROSECOND)

static pthread_t thread;
static atomic_bool running;
static int wake_fd = -1;
static atomic_int pollers;
static atomic_uint calls;
/* Set under the engine's lock when the thread is about to sleep until an event. */
static atomic_bool asleep;
static atomic_bool napping;
/* It will not look again until a poller steps down. */
static atomic_bool off_duty;

/* Returns whether a caller ended the sleep. NULL waits for ever. */
static bool sleep_on(int source_fd, const struct timespec *limit) {
    struct pollfd fds[] = {{.fd = wake_fd, .events = POLLIN}, {.fd = source_fd, .events = POLLIN}};
    eventfd_t count = 0;
    return ppoll(fds, COUNT_OF(fds), limit, NULL) > 0 && fds[0].revents != 0 &&
           eventfd_read(wake_fd, &count) == 0;
}

static bool callers_are_busy(unsigned calls_before) {
    return atomic_load_explicit(&pollers, memory_order_relaxed) > 0 ||
           atomic_load_explicit(&calls, memory_order_relaxed) - calls_before >= BUSY_CALLS;
}

bool cm_progress_running(void) {
    return atomic_load_explicit(&running, memory_order_relaxed);
}

/* The end of each nap takes the core from a poller, which costs a round trip 2 to 4%. So during one
 * long wait there are none. Sequentially consistent with stepping down: either we see that the
 * poller has left, or it sees that it must wake us. */
static void sit_out_long_wait(void) {
    atomic_store(&off_duty, true);
    if (atomic_load(&pollers) > 0) {
        sleep_on(-1, NULL);
    }
    atomic_store(&off_duty, false);
}

static void nap_while_callers_are_busy(void) {
    const struct timespec nap = timespec_of(NAP_NS);
    for (;;) {
        const unsigned before = atomic_load_explicit(&calls, memory_order_relaxed);
        atomic_store_explicit(&napping, true, memory_order_relaxed);
        const bool roused = sleep_on(-1, &nap);
        atomic_store_explicit(&napping, false, memory_order_relaxed);
        if (roused || !cm_progress_running() || !callers_are_busy(before)) {
            return;
        }
        if (atomic_load_explicit(&calls, memory_order_relaxed) == before) {
            sit_out_long_wait();
            return;
        }
        /* Calls that only start operations serve nobody. */
        if (atomic_load_explicit(&pollers, memory_order_relaxed) == 0 && cm_engine_try_lock()) {
            cm_engine_pass(true);
            cm_engine_unlock();
        }
    }
}

/* When the next pass is due even without an event, or 0. What is watched is noticed within a
 * quarter of the time that it has taken so far. */
static uint64_t next_look(uint64_t quiet_since) {
    const uint64_t timer = cm_engine_timer();
    if (!cm_engine_is_watching()) {
        return timer;
    }
    const uint64_t now = clock_ns();
    const uint64_t look =
        now + smaller(larger((now - smaller(quiet_since, now)) / 4, TASK_POLL_NS), NAP_NS);
    return timer != 0 ? smaller(timer, look) : look;
}

/* Serves until callers take over. */
static void serve(void) {
    const int source_fd = cm_engine_source() != NULL ? cm_engine_source()->fd : -1;
    unsigned before = 0;
    uint64_t count_until = 0;
    uint64_t linger_until = 0;
    while (cm_progress_running()) {
        if (clock_ns() > count_until) {
            before = atomic_load_explicit(&calls, memory_order_relaxed);
            count_until = clock_ns() + NAP_NS;
        }
        if (callers_are_busy(before)) {
            return;
        }
        if (!cm_engine_try_lock()) {
            sched_yield();
            cm_engine_lock();
        }
        const bool eventful = cm_engine_pass(true);
        linger_until = eventful ? clock_ns() + LINGER_NS : linger_until;
        const bool lingering = eventful || clock_ns() < linger_until;
        const bool armed = !lingering && cm_engine_arm();
        atomic_store_explicit(&asleep, armed, memory_order_relaxed);
        const uint64_t timer = next_look(linger_until);
        cm_engine_unlock();
        if (armed) {
            const bool has_tasks = cm_engine_has_tasks();
            const struct timespec limit =
                timespec_of(has_tasks ? TASK_POLL_NS : timer - smaller(timer, clock_ns()));
            sleep_on(source_fd, has_tasks || timer != 0 ? &limit : NULL);
            atomic_store_explicit(&asleep, false, memory_order_relaxed);
        } else if (!lingering || cm_job.oversubscribed) {
            sched_yield();
        }
    }
}

static void *run(void *has_heap) {
    cm_spawn_settle("comm-progress");
    cm_spawn_take_heap(has_heap);
    for (serve(); cm_progress_running(); serve()) {
        nap_while_callers_are_busy();
    }
    return NULL;
}

comm_status_t cm_progress_start(void) {
    wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wake_fd < 0) {
        return EXPLAIN(COMM_ERR_SYSTEM, "eventfd failed: %s; check ulimit -n", strerror(errno));
    }
    atomic_store_explicit(&running, true, memory_order_relaxed);
    sem_t has_heap;
    sem_init(&has_heap, 0, 0);
    const comm_status_t status = cm_spawn(&thread, run, &has_heap);
    if (status == COMM_OK) {
        cm_spawn_await_heap(&has_heap);
    } else {
        atomic_store_explicit(&running, false, memory_order_relaxed);
        close(wake_fd);
    }
    sem_destroy(&has_heap);
    return status;
}

void cm_progress_stop(void) {
    if (atomic_exchange_explicit(&running, false, memory_order_relaxed)) {
        eventfd_write(wake_fd, 1);
        pthread_join(thread, NULL);
        close(wake_fd);
    }
}

void cm_progress_take_over(void) {
    atomic_fetch_add_explicit(&pollers, 1, memory_order_relaxed);
}

void cm_progress_step_down(void) {
    if (atomic_fetch_sub(&pollers, 1) == 1 && atomic_load(&off_duty) &&
        atomic_exchange(&off_duty, false)) {
        eventfd_write(wake_fd, 1);
    }
}

/* The engine's lock orders `asleep` against the caller's work: either the thread armed after that
 * work and has seen it, or we see here that it sleeps. */
void cm_progress_hand_back(void) {
    if (!cm_engine_disturbed() && !cm_engine_has_tasks()) {
        return;
    }
    atomic_fetch_add_explicit(&calls, 1, memory_order_relaxed);
    if (atomic_load_explicit(&asleep, memory_order_relaxed) &&
        atomic_exchange_explicit(&asleep, false, memory_order_relaxed)) {
        eventfd_write(wake_fd, 1);
    }
}

void cm_progress_rouse(void) {
    if (atomic_load_explicit(&napping, memory_order_relaxed) &&
        atomic_exchange_explicit(&napping, false, memory_order_relaxed)) {
        eventfd_write(wake_fd, 1);
    }
}

void cm_progress_rouse_rarely(void) {
    static _Atomic(uint64_t) not_before;
    if (!atomic_load_explicit(&napping, memory_order_relaxed)) {
        return;
    }
    const uint64_t now = clock_ns();
    const uint64_t due = atomic_load_explicit(&not_before, memory_order_relaxed);
    atomic_store_explicit(&not_before, now >= due ? now + NAP_NS : larger(due, now + SERIES_NS),
                          memory_order_relaxed);
    if (now >= due) {
        cm_progress_rouse();
    }
}
