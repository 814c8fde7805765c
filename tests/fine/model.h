/* The model test. Threads of every locale, the actors, work on a few small tables in epochs that
 * barriers separate. Each epoch cuts the tables anew into segments that share cache lines, and says
 * who may write each one. So the program has no race, and every result follows from the seed: each
 * locale learns what the others will do by rehearsing them. */
#ifndef TESTS_FINE_MODEL_H
#define TESTS_FINE_MODEL_H

#include "tools.h"

enum {
    TABLE_BYTES = 3 * 1024,
    LONGEST_SEGMENT = 1200,
    /* A segment's owner is an actor or one of these. All actors add to a counter. */
    READ_ONLY = -1,
    COUNTER = -2
};

struct segment {
    /* In an image, which holds the tables one after another. */
    size_t at;
    size_t bytes;
    unsigned char *global;
    int owner;
};

struct epoch {
    uint64_t seed;
    int number;
    size_t image_bytes;
    const unsigned char *before;
    const unsigned char *after;
    size_t count;
    struct segment *segments;
};

struct actor;

/* Applies an actor's operations to `image`, without the library. */
void actor_rehearse(const struct epoch *epoch, int index, unsigned char *image);

/* Makes them for real and checks their results. It leaves some of them pending. */
struct actor *actor_perform(const struct epoch *epoch, int index);

/* After a barrier: checks those too, and frees the actor. */
void actor_retire(struct actor *actor);

#endif
