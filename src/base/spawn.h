/* Threads of our own. */
#ifndef CM_BASE_SPAWN_H
#define CM_BASE_SPAWN_H

#include <communication/abi.h>

#include <pthread.h>
#include <semaphore.h>

/* Starts a thread that gets none of the program's signals, or explains why not. */
comm_status_t cm_spawn(pthread_t *thread, void *(*run)(void *context), void *context);

/* A new thread's first act. The name has at most 15 characters. */
void cm_spawn_settle(const char *name);

/* A thread's first malloc takes 64 MiB of addresses. The thread makes it with the first of these,
 * and its starter waits with the second, so that what is left under ulimit -v can be checked. */
void cm_spawn_take_heap(sem_t *taken);
void cm_spawn_await_heap(sem_t *taken);

#endif
