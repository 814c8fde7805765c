#include "completion/engine.h"

#include "base/util.h"
#include "completion/doorbell.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static atomic_int queueing;
static const struct engine_source *source;
static struct task_queue ready = STAILQ_HEAD_INITIALIZER(ready);
static struct task_queue polled = STAILQ_HEAD_INITIALIZER(polled);
static struct task_queue watched = STAILQ_HEAD_INITIALIZER(watched);
static struct task *timed;
static uint64_t timer;
static void (*patrol)(uint64_t waited_ns);
static uint64_t next_patrol;
/* Counts events, to tell a useful pass from an empty one. */
static unsigned events;
static unsigned events_announced;
/* Written under the lock, and read without it as hints. */
static atomic_bool has_tasks;
static atomic_bool disturbed;

void cm_engine_set_source(const struct engine_source *new_source) {
    source = new_source;
}

const struct engine_source *cm_engine_source(void) {
    return source;
}

void cm_engine_lock(void) {
    if (pthread_mutex_trylock(&lock) != 0) {
        atomic_fetch_add_explicit(&queueing, 1, memory_order_relaxed);
        pthread_mutex_lock(&lock);
        atomic_fetch_sub_explicit(&queueing, 1, memory_order_relaxed);
    }
}

bool cm_engine_try_lock(void) {
    return atomic_load_explicit(&queueing, memory_order_relaxed) == 0 &&
           pthread_mutex_trylock(&lock) == 0;
}

void cm_engine_unlock(void) {
    const bool news = events != events_announced;
    events_announced = events;
    atomic_store_explicit(&has_tasks, !STAILQ_EMPTY(&ready) || !STAILQ_EMPTY(&polled),
                          memory_order_relaxed);
    pthread_mutex_unlock(&lock);
    if (news) {
        doorbell_ring(cm_doorbell);
    }
}

void cm_engine_schedule(struct task *task) {
    events++;
    STAILQ_INSERT_TAIL(&ready, task, link);
}

void cm_engine_schedule_first(struct task *task) {
    events++;
    STAILQ_INSERT_HEAD(&ready, task, link);
}

void cm_engine_poll(struct task *task) {
    STAILQ_INSERT_TAIL(&polled, task, link);
}

void cm_engine_watch(struct task *task) {
    STAILQ_INSERT_TAIL(&watched, task, link);
    /* The progress thread may be asleep without a limit. */
    cm_engine_disturb();
}

bool cm_engine_is_watching(void) {
    return !STAILQ_EMPTY(&watched);
}

void cm_engine_set_timer(struct task *task, uint64_t when) {
    timed = task;
    timer = when;
    /* The progress thread may be asleep without a limit. */
    cm_engine_disturb();
}

void cm_engine_hasten_timer(uint64_t when) {
    if (when < timer) {
        cm_engine_set_timer(timed, when);
    }
}

void cm_engine_set_patrol(void (*new_patrol)(uint64_t waited_ns), bool regular) {
    patrol = new_patrol;
    next_patrol = regular ? clock_ns() : 0;
    if (regular) {
        cm_engine_disturb();
    }
}

void cm_engine_patrol(uint64_t waited_ns) {
    if (patrol != NULL) {
        patrol(waited_ns);
    }
}

uint64_t cm_engine_timer(void) {
    return timer != 0 && next_patrol != 0 ? smaller(timer, next_patrol) : timer | next_patrol;
}

void cm_engine_run(void) {
    while (!STAILQ_EMPTY(&ready)) {
        struct task *const task = STAILQ_FIRST(&ready);
        STAILQ_REMOVE_HEAD(&ready, link);
        task->run(task);
    }
}

bool cm_engine_pass(bool with_source) {
    const unsigned before = events;
    if (with_source && source != NULL) {
        cm_engine_disturb();
        const unsigned handled = source->progress();
        events += handled;
    }
    if (timer != 0 && clock_ns() >= timer) {
        timer = 0;
        cm_engine_poll(timed);
    }
    if (next_patrol != 0 && clock_ns() >= next_patrol) {
        next_patrol = clock_ns() + PATROL_NS;
        patrol(0);
    }
    STAILQ_CONCAT(&ready, &polled);
    STAILQ_CONCAT(&ready, &watched);
    cm_engine_run();
    return events != before;
}

void cm_engine_note_event(void) {
    events++;
}

void cm_engine_disturb(void) {
    atomic_store_explicit(&disturbed, true, memory_order_relaxed);
}

bool cm_engine_arm(void) {
    if (!STAILQ_EMPTY(&ready) || (source != NULL && !source->arm())) {
        return false;
    }
    atomic_store_explicit(&disturbed, false, memory_order_relaxed);
    return true;
}

bool cm_engine_has_tasks(void) {
    return atomic_load_explicit(&has_tasks, memory_order_relaxed);
}

bool cm_engine_disturbed(void) {
    return atomic_load_explicit(&disturbed, memory_order_relaxed);
}
