/* Releases and acquires. Every call is made without the engine's lock. */
#ifndef CM_COMPLETION_FENCE_H
#define CM_COMPLETION_FENCE_H

#include "base/status.h"

/* Registers what to call first, for work that has been asked for but not started. */
void cm_fence_on_start(void (*catch_up)(void));

/* A release and an acquire for the whole locale. Failures stay for cm_fence. */
void cm_complete_pending(void);

/* Its halves, for a caller that orders its own loads and stores between them. */
void cm_release_all(void);
void cm_acquire_all(void);

/* Sends what any thread has buffered. */
void cm_send_all(void);

/* comm_fence. An error has been printed, and becomes this thread's last. */
comm_status_t cm_fence(void);

/* Sends what this thread has buffered. */
void cm_send_own(void);

/* If this thread has used an aggregator, completes them all: which ones is not known. */
void cm_complete_aggregators(void);

/* A release and an acquire for this thread alone. Failures stay for cm_fence. */
void cm_complete_own(void);

#endif
