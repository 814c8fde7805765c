/* A record's buffers: lanes for words of one kind, and batches for everything else.
 * Private to this folder. Only the record's thread appends. Any thread may send. */
#ifndef CM_BATCH_PACKER_H
#define CM_BATCH_PACKER_H

#include "batch/batch.h"

#include <sched.h>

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

static inline void packer_lock(struct packer *packer) {
    while (atomic_flag_test_and_set_explicit(&packer->busy, memory_order_acquire)) {
        sched_yield();
    }
}

static inline void packer_unlock(struct packer *packer) {
    atomic_flag_clear_explicit(&packer->busy, memory_order_release);
}

static inline size_t packer_slot(const struct packer *packer, struct batch_key key) {
    return (4 * (size_t)key.locale + key.kind + 28 * (size_t)key.far_locale) & (packer->slots - 1);
}

/* Needs the lock of the batches. NULL if none is open. */
static inline struct batch *packer_batch_to(const struct packer *packer, enum batch_kind kind,
                                            int32_t locale) {
    struct batch *const batch =
        packer->open[packer_slot(packer, (struct batch_key){kind, locale, 0})];
    return batch != NULL && batch->key.locale == locale ? batch : NULL;
}

/* Whether both ends of an atomic are mapped host memory, in which case it has been applied. */
static inline bool addition_apply_on_host(const struct addition *addition) {
    const struct place *const old = addition->old;
    if (addition->update == NULL || !place_is_host(addition->dst) ||
        (old != NULL && !place_is_host(old))) {
        return false;
    }
    cm_update_host(addition->dst->address, addition->update, old != NULL ? old->address : NULL);
    return true;
}

/* packer.c. The first four are called without the engine's lock, the others with it. */
struct packer *cm_packer_of(struct thread_record *record);
/* False if the batch is NULL, is of another key or has no room. */
bool cm_addition_add(struct batch *batch, const struct addition *addition);
/* Opens a batch for it, and sends the one whose slot that takes. */
comm_status_t cm_packer_add_to_new(struct packer *packer, const struct addition *addition,
                                   struct site site);
/* Has the timer tick soon, for a prompt thread that begins to buffer. */
void cm_packer_begin_stream(struct packer *packer);
/* Also needs the lock of the batches. Returns whether one was open there. */
bool cm_packer_send_slot(struct packer *packer, size_t slot);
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

/* Puts an operation into a lane or a batch, or applies it. */
typedef comm_status_t buffering_t(struct packer *packer, const struct addition *addition,
                                  struct site site);

/* prompt.c, without the lock. Sends a prompt operation at once, or gives it to `buffer`. */
comm_status_t cm_prompt_send_or_buffer(struct packer *packer, const struct addition *addition,
                                       buffering_t *buffer, struct site site);

#endif
