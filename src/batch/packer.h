/* A record's buffers: lanes for words of one kind, and batches for everything else.
 * Private to this folder. Only the record's thread appends. Any thread may send. */
#ifndef CM_BATCH_PACKER_H
#define CM_BATCH_PACKER_H

#include "batch/batch.h"

struct lane_state;

/* One operation on its way into a batch: a copy, or with `update` an atomic on `dst`. */
struct addition {
    struct batch_key key;
    const struct place *dst;
    const struct place *src;
    size_t bytes;
    const struct word_update *update;
    const struct place *old;
};

struct packer {
    struct thread_record *record;
    /* An aggregator's choice, or 0. */
    size_t buffer_bytes;
    struct communication_aggregator aggregator;

    /* NULL until first needed. The owner changes them under the engine's lock. */
    struct communication_lane *lanes;
    struct lane_state **lane_states;
    /* The owner's alone: how many more words may join a batch without trying to open a lane. */
    unsigned mixed_words;

    /* Guards the open batches, and is taken after the engine's lock. */
    atomic_flag busy;
    size_t slots;
    struct batch **open;
    /* Batches of cached writes that are open or under way. */
    atomic_size_t behind;

    /* It has used COMM_PROMPT; it has since begun to buffer, and has not been seen to stop. */
    atomic_bool prompt;
    atomic_bool streaming;
    /* Prompt operations under way, each in a batch of its own. */
    atomic_uint alone;
    /* The owner's alone: when it last found nothing buffered for a prompt operation's locale. */
    uint64_t prompted_at;
    /* How many it has sent alone since cm_pending_waits took this value. */
    unsigned waits_seen;
    unsigned unawaited;
    /* The last of them left while another was unanswered. */
    bool followed;

    /* Under the engine's lock. */
    unsigned idle_ticks;
};

/* packer.c. The first two are called without the engine's lock, the others with it. */
struct packer *cm_packer_of(struct thread_record *record);
/* False if the batch is NULL, is of another key or has no room. */
bool cm_addition_add(struct batch *batch, const struct addition *addition);
/* Has the timer send what the record buffers from now on. */
void cm_packer_note_buffering(struct packer *packer);
/* Keeps a failure of buffered work, explained on this thread, for a flush or a fence. */
void cm_packer_fail(struct packer *packer, comm_status_t status, uint64_t thread, struct site site);

/* lane.c. The first is called without the lock, and returns whether a lane has taken the word. */
bool cm_lane_take(struct packer *packer, const struct place *target,
                  const struct word_update *update, char *result, struct site site);
/* Sends what is published, and returns its bytes. */
size_t cm_lanes_send(struct packer *packer);
/* Sends the owner's next append out of line. */
void cm_lanes_close(struct packer *packer);
/* Closes all lanes, and frees each buffer once it is sent. The owner must not be appending. */
void cm_lanes_vacate(struct packer *packer);

/* prompt.c, without the lock. */
/* Whether an operation to a locale for which nothing is buffered should leave at once. */
bool cm_prompt_claim(struct packer *packer, int32_t locale);
/* Sends it in a batch of its own. False if there is no memory for that. */
bool cm_prompt_send(struct packer *packer, const struct addition *addition, struct site site);

#endif
