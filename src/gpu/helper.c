#include "gpu/helper.h"

#include "base/spawn.h"
#include "gpu/devices.h"

#include <stdatomic.h>

/* A helper whose job is done has ended this soon after, unless it never got to run. */
#define ENDING_NS (10 * MICROSECOND)
#define FIRST_PAUSE_NS (10 * MICROSECOND)
#define LONGEST_PAUSE_NS MILLISECOND

struct launcher {
    /* Never held during a call to the runtime. */
    pthread_mutex_t lock;
    pthread_cond_t summoned;
    struct gpu_helper wanted;
    bool started;
    bool stopping;
    pthread_t thread;

    /* Held by whoever calls the runtime. */
    pthread_mutex_t turn;
    /* The last job that got a helper or an error, and whether a helper may still be queued. */
    uint64_t attended;
    bool outstanding;

    /* The thread could not start, so those who ask for errors look for them. */
    atomic_bool unwatched;
    atomic_int error;
    _Atomic(uint64_t) failed;
};

static struct launcher launchers[MAX_GPUS];

static void set_up(void) {
    for (size_t i = 0; i < MAX_GPUS; i++) {
        pthread_mutex_init(&launchers[i].lock, NULL);
        pthread_mutex_init(&launchers[i].turn, NULL);
        pthread_cond_init(&launchers[i].summoned, NULL);
    }
}

static struct launcher *launcher_of(int device) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    return &launchers[device];
}

static bool is_done(const struct gpu_helper *helper) {
    return __atomic_load_n(&helper->mailbox->done, __ATOMIC_RELAXED) >= helper->number;
}

/* With the turn: looks at the last helper, and launches this one if that has ended. */
static void attend(struct launcher *launcher, const struct gpu_helper *helper) {
    struct gpu_queue *const queue = cm_gpu_helper_queue((int)(launcher - launchers));
    bool idle = !launcher->outstanding;
    int error = idle ? 0 : cm_gpu()->queue_poll(queue, &idle);
    if (idle && launcher->attended < helper->number && !is_done(helper)) {
        launcher->attended = helper->number;
        error = cm_gpu()->queue_helper(queue, helper);
        idle = false;
    }
    launcher->outstanding = !idle && error == 0;
    if (error != 0) {
        launcher->attended = larger(launcher->attended, helper->number);
        atomic_store_explicit(&launcher->error, error, memory_order_relaxed);
        /* Pairs with cm_helper_error. */
        atomic_store_explicit(&launcher->failed, launcher->attended, memory_order_release);
    }
}

/* Returns whether there is anything left to watch. */
static bool take_turn(struct launcher *launcher, const struct gpu_helper *helper) {
    if (is_done(helper)) {
        return false;
    }
    pthread_mutex_lock(&launcher->turn);
    attend(launcher, helper);
    const bool outstanding = launcher->outstanding;
    pthread_mutex_unlock(&launcher->turn);
    return outstanding;
}

static void *run(void *context) {
    struct launcher *const launcher = context;
    cm_spawn_settle("comm-launcher");
    uint64_t pause = FIRST_PAUSE_NS;
    pthread_mutex_lock(&launcher->lock);
    while (!launcher->stopping) {
        const struct gpu_helper helper = launcher->wanted;
        pthread_mutex_unlock(&launcher->lock);
        const bool watching = take_turn(launcher, &helper);
        pthread_mutex_lock(&launcher->lock);
        if (launcher->wanted.number == helper.number && !launcher->stopping) {
            if (watching) {
                const struct timespec until = timespec_of(clock_ns() + pause);
                pthread_cond_clockwait(&launcher->summoned, &launcher->lock, CLOCK_MONOTONIC,
                                       &until);
            } else {
                pthread_cond_wait(&launcher->summoned, &launcher->lock);
            }
        }
        pause = launcher->wanted.number == helper.number ? smaller(2 * pause, LONGEST_PAUSE_NS)
                                                         : FIRST_PAUSE_NS;
    }
    pthread_mutex_unlock(&launcher->lock);
    return NULL;
}

/* Sees that the job never gets a helper, unless it has one or may be getting one now. */
static bool call_off(struct launcher *launcher, uint64_t number) {
    if (pthread_mutex_trylock(&launcher->turn) != 0) {
        return false;
    }
    const bool called_off = launcher->attended < number;
    launcher->attended = larger(launcher->attended, number);
    pthread_mutex_unlock(&launcher->turn);
    return called_off;
}

comm_status_t cm_helper_summon(int device, const struct gpu_helper *helper) {
    struct launcher *const launcher = launcher_of(device);
    pthread_mutex_lock(&launcher->lock);
    launcher->wanted = *helper;
    const comm_status_t status =
        launcher->started ? COMM_OK : cm_spawn(&launcher->thread, run, launcher);
    launcher->started = status == COMM_OK;
    pthread_mutex_unlock(&launcher->lock);
    pthread_cond_signal(&launcher->summoned);
    /* A job cannot be taken back from a helper that the waiting thread has launched. */
    const bool unwatched = status != COMM_OK && !call_off(launcher, helper->number);
    atomic_store_explicit(&launcher->unwatched, unwatched, memory_order_relaxed);
    return unwatched ? COMM_OK : status;
}

bool cm_helper_launch(int device, const struct gpu_helper *helper) {
    struct launcher *const launcher = launcher_of(device);
    const uint64_t deadline = clock_ns() + ENDING_NS;
    bool attended = false;
    do {
        if (pthread_mutex_trylock(&launcher->turn) == 0) {
            attend(launcher, helper);
            attended = launcher->attended >= helper->number;
            pthread_mutex_unlock(&launcher->turn);
        }
    } while (!attended && !is_done(helper) && clock_ns() < deadline);
    return attended;
}

int cm_helper_error(int device, uint64_t number) {
    struct launcher *const launcher = &launchers[device];
    /* The caller's lock orders this with the summons, which wrote `wanted`. */
    if (atomic_load_explicit(&launcher->unwatched, memory_order_relaxed) &&
        launcher->wanted.number == number && pthread_mutex_trylock(&launcher->turn) == 0) {
        attend(launcher, &launcher->wanted);
        pthread_mutex_unlock(&launcher->turn);
    }
    return atomic_load_explicit(&launcher->failed, memory_order_acquire) == number
               ? atomic_load_explicit(&launcher->error, memory_order_relaxed)
               : 0;
}

void cm_helpers_close(void) {
    for (int device = 0; device < MAX_GPUS; device++) {
        if (!cm_gpu_is_prepared(device)) {
            continue;
        }
        struct launcher *const launcher = launcher_of(device);
        pthread_mutex_lock(&launcher->lock);
        const bool started = launcher->started;
        launcher->stopping = true;
        pthread_mutex_unlock(&launcher->lock);
        if (started) {
            pthread_cond_signal(&launcher->summoned);
            pthread_join(launcher->thread, NULL);
        }
    }
}
