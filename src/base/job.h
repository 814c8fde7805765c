/* Who we are, who the others are, and whether the library is running. */
#ifndef CM_BASE_JOB_H
#define CM_BASE_JOB_H

#include "base/settings.h"

#include <communication/abi.h>

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

/* A global pointer has 20 bits for its locale; the last 256 values mark bad pointers. */
#define MAX_LOCALES 0xfff00

enum job_state {
    JOB_NOT_STARTED,
    JOB_RUNNING,
    JOB_FINALIZED,
    JOB_FORKED
};

enum suspicion {
    SUSPICION_NONE,
    SUSPICION_NEW,
    SUSPICION_SPREAD
};

/* What every locale knows of every other. */
struct member {
    int32_t node;
    /* Where to find its shared memory: a descriptor of its process, and that file's identity. */
    int32_t pid;
    int32_t segment_fd;
    uint64_t segment_inode;
    bool has_rdma;
    atomic_bool lost;
    /* It lives, but has broken with a peer. All then give it up, or a team that has both would
     * wait for ever. Under the engine's lock. */
    bool shunned;
    /* The rest is under that lock too. It waits for our streams to be flushed. */
    bool awaits_flush;
    /* An enum suspicion. */
    uint8_t suspicion;
    /* The second on the clock until which it is known to need no other locale's memory. */
    uint32_t idle_until;
};

/* All but the atomics is written before the state becomes JOB_RUNNING. */
struct job {
    _Atomic(enum job_state) state;
    int32_t here; /* -1 until known */
    int32_t size;
    int32_t node_size;
    /* There are more locales on this machine than cores for them. */
    bool oversubscribed;
    /* Where this locale could run at init, and how many of the machine's cores are its share. */
    cpu_set_t cpus;
    int32_t cores;
    /* No launcher is known to end the job when a locale dies. */
    bool may_keep_survivors;
    /* Random, and in every message. */
    uint64_t key;
    struct member *members;
    atomic_int lost_count;
};

extern struct job cm_job;

/* The acquire pairs with the release that ends init. */
static inline enum job_state job_state(void) {
    return atomic_load_explicit(&cm_job.state, memory_order_acquire);
}

/* Explains why the library is not running. */
void cm_job_explain_state(void);

static inline comm_status_t job_check_running(void) {
    if (job_state() == JOB_RUNNING) {
        return COMM_OK;
    }
    cm_job_explain_state();
    return COMM_ERR_STATE;
}

static inline bool job_on_this_node(int32_t locale) {
    return cm_job.members[locale].node == cm_job.members[cm_job.here].node;
}

/* Whether its memory may be mapped here. The system can still refuse. */
static inline bool job_may_map(int32_t locale) {
    return cm_settings.shared_memory && job_on_this_node(locale);
}

static inline bool job_has_lost(int32_t locale) {
    return atomic_load_explicit(&cm_job.members[locale].lost, memory_order_relaxed);
}

/* The acquire pairs with the release that follows the marking of a member. */
static inline bool job_any_lost(void) {
    return atomic_load_explicit(&cm_job.lost_count, memory_order_acquire) > 0;
}

#endif
