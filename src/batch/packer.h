/* A record's buffers: lanes for words of one kind, and batches for everything else.
 * Private to this folder. Only the record's thread appends. Any thread may send. */
#ifndef CM_BATCH_PACKER_H
#define CM_BATCH_PACKER_H

#include "batch/batch.h"

struct lane_state;

struct packer {
    struct thread_record *record;
    /* An aggregator's choice, or 0. */
    size_t buffer_bytes;
    struct communication_aggregator aggregator;

    /* NULL until first needed. The owner changes them under the engine's lock. */
    struct communication_lane *lanes;
    struct lane_state **lane_states;

    /* Guards the open batches, and is taken after the engine's lock. */
    atomic_flag busy;
    size_t slots;
    struct batch **open;
    /* Batches of cached writes that are open or under way. */
    atomic_size_t behind;

    /* Under the engine's lock. */
    unsigned idle_ticks;
};

/* packer.c. The first is called without the engine's lock, the others with it. */
struct packer *cm_packer_of(struct thread_record *record);
/* Has the timer send what the record buffers from now on. */
void cm_packer_note_buffering(struct packer *packer);
/* Keeps a failure of buffered work, explained on this thread, for a flush or a fence. */
void cm_packer_fail(struct packer *packer, comm_status_t status, uint64_t thread, struct site site);

/* lane.c. The first is called without the lock, and returns whether a lane has taken the word. */
bool cm_lane_take(struct packer *packer, const struct place *target,
                  const struct word_update *update, char *result, struct site site);
/* Sends what is published. Returns whether there was any. */
bool cm_lanes_send(struct packer *packer);
/* Sends the owner's next append out of line. */
void cm_lanes_close(struct packer *packer);
/* Closes all lanes, and frees each buffer once it is sent. The owner must not be appending. */
void cm_lanes_vacate(struct packer *packer);

#endif
