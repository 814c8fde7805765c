/* Starting and ending the library. */
#include "shmem/active_sets.h"
#include "shmem/contexts.h"
#include "shmem/environment.h"
#include "shmem/heap.h"
#include "shmem/shortcuts.h"
#include "shmem/statics.h"
#include "shmem/teams.h"

#include <pthread.h>
#include <stdlib.h>

static unsigned long nesting;

static void stop(const char *call) {
    /* This meeting ends the use of teams and memory, even if the program holds Communication open.
     * No call of OpenSHMEM reduces booleans, so a PE that ends early cannot satisfy one. */
    bool is_ending = true;
    shmem_require_ok(communication_all_reduce(COMM_TEAM_ALL, &is_ending, &is_ending, 1,
                                              COMM_TYPE_BOOL, COMM_MIN, 0, call, 0),
                     call);
    cm_shmem_contexts_free(SHMEM_TEAM_INVALID);
    cm_shmem_teams_close();
    cm_shmem_active_sets_close();
    cm_shmem_heap_close();
    cm_shmem_shortcuts_close();
    shmem_require_ok(communication_finalize(call, 0), call);
    cm_shmem.running = false;
}

/* A PE that fails must not wait for the others, which may be waiting for it. */
static void stop_at_exit(int status, void *unused) {
    (void)unused;
    if (cm_shmem.running && status == 0) {
        stop("exit");
        cm_shmem.stopped_at_exit = true;
    }
}

static void disown_child(void) {
    cm_shmem_shortcuts_hide();
    cm_shmem.running = false;
}

/* False if this process cannot join a job. The cause has been printed then, and nothing is held. */
static bool try_start(const char *call) {
    if (cm_shmem.running) {
        nesting++;
        return true;
    }
    if (cm_shmem.my_pe >= 0) {
        cm_shmem_complain(call, cm_shmem_why_not_running());
        return false;
    }
    if (!cm_shmem_environment_check(call)) {
        return false;
    }
    const comm_status_t status = communication_init(call, 0);
    if (status != COMM_OK) {
        cm_shmem_complain(call, comm_strerror(status));
        return false;
    }
    cm_shmem =
        (struct shmem_state){.my_pe = comm_here(), .n_pes = comm_num_locales(), .running = true};
    nesting = 1;
    /* After Communication's own, since exit handlers run in reverse. */
    if (on_exit(stop_at_exit, NULL) != 0 || pthread_atfork(NULL, NULL, disown_child) != 0) {
        cm_shmem_fail(call, "no memory to register handlers for fork and exit");
    }
    cm_shmem_environment_report();
    cm_shmem_statics_open(call);
    cm_shmem_teams_open(cm_shmem_active_sets_open(call), call);
    return true;
}

static void start(const char *call) {
    if (!try_start(call)) {
        communication_abort(EXIT_FAILURE, call, 0);
    }
}

void shmem_init(void) {
    start(__func__);
}

int shmem_init_thread(int requested, int *provided) {
    (void)requested;
    if (!try_start(__func__)) {
        return 1;
    }
    if (provided != NULL) {
        *provided = SHMEM_THREAD_MULTIPLE;
    }
    return 0;
}

void start_pes(int npes) {
    (void)npes;
    if (!cm_shmem.running) {
        start(__func__);
    }
}

void shmem_finalize(void) {
    if (cm_shmem.running && --nesting == 0) {
        stop(__func__);
    } else if (cm_shmem.running) {
        shmem_require_ok(communication_barrier(COMM_TEAM_ALL, __func__, 0), __func__);
    }
}

void shmem_global_exit(int status) {
    comm_exit(status);
}
