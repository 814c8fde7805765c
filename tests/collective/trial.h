/* A trial is one collective call on made-up data, with a check of every word that it wrote. */
#ifndef TESTS_COLLECTIVE_TRIAL_H
#define TESTS_COLLECTIVE_TRIAL_H

#include "../support/harness.h"

enum call {
    CALL_BROADCAST,
    CALL_REDUCE,
    CALL_ALL_REDUCE,
    CALL_REDUCE_SCATTER,
    CALL_SCAN,
    CALL_ALL_GATHER,
    CALL_ALL_GATHER_COUNTS,
    CALL_ALL_TO_ALL,
    CALL_ALL_TO_ALL_COUNTS,
    CALLS
};

/* Where the buffers come from. */
enum origin {
    ORIGIN_MALLOC,
    ORIGIN_LIBRARY,
    ORIGIN_GPU,
    ORIGIN_LIBRARY_GPU,
    /* Each buffer of each member from another of those in use. */
    ORIGIN_MIXED,
    ORIGINS
};

/* A mistake that one member makes. */
enum mistake {
    MISTAKE_NONE,
    MISTAKE_NULL_SRC,
    MISTAKE_NULL_DST,
    MISTAKE_GLOBAL_DST,
    MISTAKE_NO_OPERATION,
    MISTAKE_FLAGS,
    MISTAKES
};

#define MOST_MEMBERS 64

struct trial {
    /* Equal on all members. With counts, `count` is the largest. */
    comm_team_t team;
    enum call call;
    size_t count;
    uint32_t seed;
    enum origin origin;
    bool in_place;
    /* This member's own. */
    comm_flags_t flags;
    enum mistake mistake;

    struct holder {
        uint32_t *words;
        size_t count;
        enum origin origin;
    } dst, src;
    size_t dst_counts[MOST_MEMBERS];
    size_t src_counts[MOST_MEMBERS];
};

/* Starts the job, with GPU buffers or without. */
void trials_start_job(bool with_gpu);
bool trials_have(enum origin origin);

int trial_root(const struct trial *trial);

/* In this order. The result of the call may be a handle. */
void trial_prepare(struct trial *trial);
comm_status_t trial_call(struct trial *trial);
/* One of these ends it. The second requires that the call has written nothing. */
void trial_verify(struct trial *trial);
void trial_verify_untouched(struct trial *trial);
void trial_discard(struct trial *trial);

/* All of it, for a call that must succeed. */
void trial_run(struct trial trial);

#endif
