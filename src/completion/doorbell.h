/* Where a locale's waiting threads sleep. It lies in shared memory, so that peers can ring it. */
#ifndef CM_COMPLETION_DOORBELL_H
#define CM_COMPLETION_DOORBELL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct doorbell {
    _Atomic(uint32_t) rings;
    _Atomic(uint32_t) sleepers;
    /* Its locale has passed finalize's last barrier, so its process may end. */
    atomic_bool retired;
};

/* This locale's. */
extern struct doorbell *cm_doorbell;

/* Moves it, or with NULL makes it private again, while no other thread uses the engine. */
void cm_doorbell_place(struct doorbell *bell);

void cm_doorbell_wake(struct doorbell *bell);

/* Call after making true what a thread may be waiting for. */
static inline void doorbell_ring(struct doorbell *bell) {
    /* With the sleeper's fence: either we see the sleeper, or it sees what we did. */
    atomic_thread_fence(memory_order_seq_cst);
    if (atomic_load_explicit(&bell->sleepers, memory_order_relaxed) != 0) {
        cm_doorbell_wake(bell);
    }
}

/* Sleeps on this locale's bell for at most `ns`, unless `done`. Returns whether it rang. */
bool cm_doorbell_sleep(bool (*done)(void *context), void *context, uint64_t ns);

#endif
