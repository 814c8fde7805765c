#include "base/spawn.h"

#include "base/status.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

comm_status_t cm_spawn(pthread_t *thread, void *(*run)(void *context), void *context) {
    /* Faults must still reach their handlers. */
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    const int error = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error == 0 ? COMM_OK
                      : EXPLAIN(COMM_ERR_SYSTEM,
                                "cannot start a thread: %s; check ulimit -u and ulimit -v",
                                strerror(error));
}

void cm_spawn_take_heap(sem_t *taken) {
    void *volatile block = malloc(1);
    free(block);
    sem_post(taken);
}

void cm_spawn_await_heap(sem_t *taken) {
    while (sem_wait(taken) != 0) {
    }
}

void cm_spawn_settle(const char *name) {
    /* The default slack of 50 us would more than triple the shortest sleep. */
    prctl(PR_SET_TIMERSLACK, 2 * MICROSECOND);
    prctl(PR_SET_NAME, name);
}
