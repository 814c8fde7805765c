/* Ending the job on purpose, from one locale. */
#include "base/job.h"
#include "base/spawn.h"
#include "base/status.h"
#include "base/util.h"
#include "routes/flush.h"

#include <errno.h>
#include <semaphore.h>

static void *flush(void *flushed) {
    cm_flush_streams();
    sem_post(flushed);
    return NULL;
}

/* A thread that waits for input holds its stream's lock, so a flush of all may never return. */
static void flush_in_time(sem_t *flushed) {
    const struct timespec end = timespec_of(clock_ns() + FLUSH_NS);
    pthread_t flusher;
    sem_init(flushed, 0, 0);
    if (cm_spawn(&flusher, flush, flushed) == COMM_OK) {
        pthread_detach(flusher);
        while (sem_clockwait(flushed, CLOCK_MONOTONIC, &end) != 0 && errno == EINTR) {
        }
    }
}

void communication_exit(int32_t exit_code) {
    sem_t flushed;
    flush_in_time(&flushed);
    if (job_state() == JOB_RUNNING && cm_job.size > 1) {
        cm_flush_peers();
    }
    cm_end_job(exit_code);
}
