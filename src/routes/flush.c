#include "routes/flush.h"

#include "base/spawn.h"
#include "base/status.h"
#include "completion/engine.h"
#include "completion/wait.h"
#include "routes/patrol.h"

/* These two need the engine's lock. */
static struct task flushing;
static bool is_flushing;
static atomic_bool has_flushed;
static atomic_int flushes_answered;
static atomic_bool told_to_flush;

static void *flush(void *unused) {
    cm_flush_streams();
    atomic_store_explicit(&has_flushed, true, memory_order_relaxed);
    return unused;
}

static void answer_once_flushed(struct task *task) {
    if (!atomic_load_explicit(&has_flushed, memory_order_relaxed)) {
        cm_engine_watch(task);
        return;
    }
    is_flushing = false;
    /* Finalize may have closed the network meanwhile. */
    for (int32_t locale = 0; cm_engine_source() != NULL && locale < cm_job.size; locale++) {
        if (cm_job.members[locale].awaits_flush) {
            cm_job.members[locale].awaits_flush = false;
            cm_patrol_notify(locale, NOTICE_FLUSHED, cm_job.here);
        }
    }
}

/* A full pipe or a stream's lock can hold up a flush for good, so it gets a thread. */
static void start_flush(struct task *task) {
    pthread_t flusher;
    atomic_store_explicit(&has_flushed, false, memory_order_relaxed);
    task->run = answer_once_flushed;
    cm_engine_watch(task);
    if (cm_spawn(&flusher, flush, NULL) == COMM_OK) {
        pthread_detach(flusher);
    } else {
        cm_engine_unlock();
        flush(NULL);
        cm_engine_lock();
    }
}

static void flush_for(int32_t locale) {
    atomic_store_explicit(&told_to_flush, true, memory_order_relaxed);
    cm_job.members[locale].awaits_flush = true;
    if (!is_flushing) {
        is_flushing = true;
        flushing.run = start_flush;
        cm_engine_schedule(&flushing);
    }
}

static void handle_flushed(int32_t source) {
    (void)source;
    atomic_fetch_add_explicit(&flushes_answered, 1, memory_order_relaxed);
    cm_engine_note_event();
}

void cm_flush_open(void) {
    cm_patrol_on(NOTICE_FLUSH, flush_for);
    cm_patrol_on(NOTICE_FLUSHED, handle_flushed);
}

static bool all_have_flushed(void *unused) {
    (void)unused;
    return atomic_load_explicit(&flushes_answered, memory_order_relaxed) +
               atomic_load_explicit(&cm_job.lost_count, memory_order_relaxed) >=
           cm_job.size - 1;
}

/* A locale that has been told leaves the telling to the sender, whose end of the job it awaits. */
void cm_flush_peers(void) {
    cm_engine_lock();
    for (int32_t distance = 1;
         distance < cm_job.size && !atomic_load_explicit(&told_to_flush, memory_order_relaxed);
         distance++) {
        if (!job_has_lost(locale_ahead(cm_job.here, distance))) {
            cm_patrol_notify(locale_ahead(cm_job.here, distance), NOTICE_FLUSH, cm_job.here);
        }
    }
    cm_engine_run();
    cm_engine_unlock();
    cm_wait(&(const struct wait){
        .done = all_have_flushed, .needs_no_peer = true, .limit_ns = FLUSH_NS});
}
