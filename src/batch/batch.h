/* A batch: small operations of any kind, as one operation. It gathers what it must from memory
 * here, exchanges at most one message, and delivers the results. */
#ifndef CM_BATCH_BATCH_H
#define CM_BATCH_BATCH_H

#include "batch/execute.h"
#include "batch/place.h"
#include "batch/wire.h"
#include "completion/pending.h"
#include "network/network.h"

enum batch_kind {
    BATCH_LOCAL,  /* every end is mapped here */
    BATCH_REMOTE, /* one end of each is on `locale` */
    BATCH_BEHIND, /* cached writes to `locale`, which apply in order */
    BATCH_RELAY,  /* from `locale` to `far_locale` */
};

struct batch_key {
    enum batch_kind kind;
    int32_t locale;
    int32_t far_locale;
};

struct batch_room {
    size_t wire_bytes;
    size_t result_bytes;
    size_t moves;
};

struct word_update {
    comm_atomic_t operation;
    comm_type_t type;
    uint64_t operand;
    uint64_t expected;
    /* As for a move. */
    bool after_all;
};

struct batch {
    struct operation operation;
    struct batch_key key;
    bool unhurried;
    struct batch_room room;
    struct batch_room used;
    /* For a relay, the size of the batch that its receiver will make. */
    size_t relayed_bytes;
    /* The last entry, if it is a put that the next may extend. */
    char *last_put;
    size_t widest_word;

    char *wire;
    char *results;
    /* Those before the message from the front, those after it from the back. */
    struct move *moves;
    size_t moves_before;
    size_t moves_done;
    struct execution execution;
    struct request request;

    /* Finishes with it, if it was started for one. */
    struct operation *parent;
    /* While it collects for a record, or is under way for one. */
    struct pending pending;
    struct site site;
    uint64_t thread;
};

size_t cm_batch_footprint(struct batch_room room);

/* Room for one copy of `bytes` and one atomic. */
struct batch_room cm_batch_room_for_one(size_t bytes);

/* One malloc'd block, whose operation is ready to start once it is filled. NULL is explained. */
struct batch *cm_batch_create(struct batch_key key, struct batch_room room);

/* The same in the caller's memory, of its footprint. */
struct batch *cm_batch_create_in(void *memory, struct batch_key key, struct batch_room room);

/* Which batch takes a copy. */
struct batch_key cm_batch_key_of_copy(const struct place *dst, const struct place *src);
/* Which takes an atomic. It runs where its word lives, so a peer's GPU is left to that peer. */
struct batch_key cm_batch_key_of_atomic(const struct place *target);

/* These return false if there is no room. A source in host memory is read at once.
 * `old` is NULL or mapped here. */
bool cm_batch_add_copy(struct batch *batch, const struct place *dst, const struct place *src,
                       size_t bytes);
bool cm_batch_add_put(struct batch *batch, uint64_t dst, const char *src, int device, size_t bytes);
bool cm_batch_add_get(struct batch *batch, char *dst, int device, uint64_t src, size_t bytes);
bool cm_batch_add_atomic(struct batch *batch, const struct place *target,
                         const struct word_update *update, const struct place *old);
bool cm_batch_add_remote_atomic(struct batch *batch, uint64_t target,
                                const struct word_update *update, const struct place *old);

/* With the engine's lock: sends a batch or a lane as a counted request. Returns whether that lines
 * it up, which it does not if a later write could be a plain store into the locale's memory. */
bool cm_batch_request(struct request *request);

/* With the engine's lock: starts it as the last step of another operation, and frees it after. */
void cm_batch_start_for(struct batch *batch, struct operation *parent);

/* Applies an atomic to mapped host memory. `old` is host memory or NULL. */
static inline void cm_update_host(char *word, const struct word_update *update, char *old) {
    const uint64_t before = communication_atomic_apply(
        update->operation, update->type, (uintptr_t)word, update->operand, update->expected, false);
    if (old != NULL) {
        communication_word_write((uintptr_t)old, communication_type_size(update->type), before);
    }
}

#endif
