/* The engine runs every operation that cannot finish at once.
 *
 * An operation is a state machine that never blocks. One lock guards them all, with the network
 * and the regions. Whoever holds it may advance them: a thread that waits, or the progress thread.
 */
#ifndef CM_COMPLETION_ENGINE_H
#define CM_COMPLETION_ENGINE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

/* A step. It runs under the lock and outside the network's callbacks, and may drop the lock around
 * slow work. A task is in at most one queue. */
struct task {
    STAILQ_ENTRY(task) link;
    void (*run)(struct task *task);
};

STAILQ_HEAD(task_queue, task);

/* The network, as the engine sees it. Each call is made under the lock. */
struct engine_source {
    /* Returns the number of events handled. */
    unsigned (*progress)(void);
    /* True if `fd` will now announce the next event; false if there is work to do first. */
    bool (*arm)(void);
    /* Gives up on each peer that has owed an answer for longer than COMM_TIMEOUT. */
    void (*expire)(void);
    int fd;
};

/* The time between the patrol's regular rounds. */
#define PATROL_NS (500 * MILLISECOND)

/* Set while no other thread uses the engine. NULL for none. */
void cm_engine_set_source(const struct engine_source *source);
const struct engine_source *cm_engine_source(void);

void cm_engine_lock(void);
void cm_engine_unlock(void);
/* For pollers: fails also while a thread is queueing for the lock, which they would starve. */
bool cm_engine_try_lock(void);

/* These need the lock. */

/* Runs the task soon. */
void cm_engine_schedule(struct task *task);
/* Runs the task before those already scheduled. */
void cm_engine_schedule_first(struct task *task);
/* Runs the task in the next pass, and keeps passes coming, for work that announces no event. */
void cm_engine_poll(struct task *task);
/* Runs the task in the next pass, for work that waits for another process and announces no event.
 * While nothing happens, the progress thread makes those passes ever more rarely. */
void cm_engine_watch(struct task *task);
bool cm_engine_is_watching(void);
/* Runs the task in the first pass after a time. There is one timer. */
void cm_engine_set_timer(struct task *task, uint64_t when);
/* Makes the timer due by then, if it is set. */
void cm_engine_hasten_timer(uint64_t when);
/* Sets what looks for lost locales, or NULL, and whether passes call it regularly, with 0. */
void cm_engine_set_patrol(void (*patrol)(uint64_t waited_ns), bool regular);
/* Calls it for a wait that has lasted this long. */
void cm_engine_patrol(uint64_t waited_ns);
/* When the timer or the patrol is next due, or 0. */
uint64_t cm_engine_timer(void);
/* Runs what has been scheduled. */
void cm_engine_run(void);
/* One pass over the tasks, and the source if asked. Returns whether anything happened. */
bool cm_engine_pass(bool with_source);
/* Notes that something a thread may be waiting for has happened. Scheduling does so too. */
void cm_engine_note_event(void);
/* Notes that the source has been used since it was armed. */
void cm_engine_disturb(void);
/* Arms the source. False if there is work to do first. */
bool cm_engine_arm(void);

/* These need no lock. */
bool cm_engine_has_tasks(void);
bool cm_engine_disturbed(void);

#endif
