/* Memory for messages to aim at, and a sound message of every type and path. */
#ifndef TESTS_WIRE_SAMPLES_H
#define TESTS_WIRE_SAMPLES_H

#include "rig.h"

/* It ends in the middle of a word, and has room for a payload that is offered. */
#define TARGET_BYTES (((size_t)40 << 10) + 5)

struct memory {
    /* Exposed, with memory on both sides that is not. */
    uint64_t target;
    /* Symmetric, so that the library asks no peer about it. */
    uint64_t *heap;
};

/* After rig_open. */
struct memory memory_open(comm_memory_t where);
/* Fails if a byte next to the target has changed. */
void memory_check_sides(void);
/* Whether the target has changed since the last call. */
bool memory_has_changed(void);
void memory_close(void);

enum sample {
    SAMPLE_PUT,
    SAMPLE_LONG_PUT,
    SAMPLE_GET,
    SAMPLE_LONG_GET,
    SAMPLE_FORWARD,
    SAMPLE_FORWARD_HERE,
    SAMPLE_ATTACH,
    SAMPLE_DROP,
    SAMPLE_SHAPE_PUT,
    SAMPLE_LONG_SHAPE_PUT,
    SAMPLE_SCATTER,
    SAMPLE_SHAPE_GET,
    SAMPLE_LONG_SHAPE_GET,
    SAMPLE_GATHER,
    SAMPLE_SHAPE_FORWARD,
    SAMPLE_SHAPE_FORWARD_HERE,
    SAMPLE_BATCH,
    SAMPLE_BATCH_BEHIND,
    SAMPLE_LANE,
    SAMPLE_LONG_LANE,
    SAMPLE_CONSECUTIVE_LANE,
    SAMPLE_RELAY,
    SAMPLE_RELAY_HERE,
    SAMPLE_INQUIRY,
    /* These get no reply. */
    SAMPLE_REPLY,
    SAMPLE_SIGNAL,
    SAMPLE_GOODBYE,
    SAMPLE_LETTER,
    SAMPLE_LONG_LETTER,
    SAMPLE_RECEIPT,
    SAMPLE_PATROL,
    SAMPLES
};

/* Those that touch the target reach its last byte, or whole word. The payload is the caller's to
 * change until the next call, and is zero after its first SAMPLE_BYTES. */
struct message sample_make(enum sample sample);
#define SAMPLE_BYTES 320

#endif
