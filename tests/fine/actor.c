/* One thread's random program in the model test. Pending operations are ordered against nothing,
 * so it completes those that conflict with the next one, by the least that suffices. Completed
 * ones it must see, cached or not. */
#include "model.h"
#include "suites.h"

#include <stdlib.h>
#include <string.h>

enum {
    STEPS = 200,
    SLOTS = 24
};

/* Stands for the actor's aggregator where flags are expected. */
#define AGGREGATED (UINT32_C(1) << 31)

struct operation {
    bool pending;
    const char *name;
    int step;
    comm_flags_t flags;
    comm_status_t handle;
    const struct segment *reads;
    const struct segment *writes;
    /* The local end, and what its first bytes must be on completion. */
    _Alignas(8) unsigned char local[LONGEST_SEGMENT];
    unsigned char expected[LONGEST_SEGMENT];
    size_t result_bytes;
    /* Instead, for a counter, the range of its old value. */
    uint64_t least;
    uint64_t span;
};

struct actor {
    const struct epoch *epoch;
    int index;
    bool live;
    uint64_t random;
    int step;
    unsigned char *image;
    const struct segment *last;
    comm_aggregator_t *aggregator;
    struct operation slots[SLOTS];
};

/* A rehearsal makes the same choices, but no calls. */
#define LIVE(actor, call) ((actor)->live ? (call) : COMM_OK)

static size_t below(struct actor *actor, size_t limit) {
    return pattern_random_below(&actor->random, limit);
}

static uint64_t word_at(const unsigned char *bytes) {
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static void check(const struct actor *actor, struct operation *operation) {
    operation->pending = false;
    if (actor->live) {
        const bool right =
            operation->span > 0
                ? word_at(operation->local) - operation->least < operation->span
                : memcmp(operation->local, operation->expected, operation->result_bytes) == 0;
        const struct segment *segment = operation->reads ? operation->reads : operation->writes;
        REQUIRE(right,
                "step %d of actor %d, %s with flags %#" PRIx32 " at byte %zu of table %zu (owner "
                "%d), has a wrong result",
                operation->step, actor->index, operation->name, operation->flags,
                segment->at % TABLE_BYTES, segment->at / TABLE_BYTES, segment->owner);
    }
}

static void check_pending(struct actor *actor, comm_flags_t required_flags) {
    for (struct operation *operation = actor->slots; operation < actor->slots + SLOTS;
         operation++) {
        if (operation->pending && (operation->flags & required_flags) == required_flags) {
            check(actor, operation);
        }
    }
}

static void fence(struct actor *actor) {
    REQUIRE_OK(LIVE(actor, comm_fence()));
    check_pending(actor, 0);
}

static void complete(struct actor *actor, struct operation *operation) {
    if (operation->flags & AGGREGATED) {
        REQUIRE_OK(LIVE(actor, comm_aggregator_flush(actor->aggregator)));
        check_pending(actor, AGGREGATED);
    } else if (operation->flags & COMM_UNORDERED) {
        fence(actor);
    } else {
        REQUIRE_OK(LIVE(actor, comm_wait(operation->handle)));
        check(actor, operation);
    }
}

static struct operation *begin(struct actor *actor, const char *name, comm_flags_t flags,
                               const struct segment *writes, const struct segment *reads) {
    struct operation *const next = &actor->slots[actor->step % SLOTS];
    for (struct operation *other = actor->slots; other < actor->slots + SLOTS; other++) {
        const bool conflicts = (writes && writes->owner != COUNTER &&
                                (other->writes == writes || other->reads == writes)) ||
                               (reads && other->writes == reads);
        if (other->pending && (conflicts || other == next)) {
            complete(actor, other);
        }
    }
    *next = (struct operation){
        .name = name, .step = actor->step, .flags = flags, .reads = reads, .writes = writes};
    return next;
}

static void end(struct actor *actor, struct operation *operation, comm_status_t status) {
    const comm_flags_t flags = operation->flags;
    REQUIRE(status == COMM_OK ||
                (status > 0 && (flags & COMM_NONBLOCKING) && !(flags & COMM_UNORDERED)),
            "%s with flags %#" PRIx32 " gave %" PRId64, operation->name, flags, status);
    operation->handle = status;
    operation->pending = true;
    if (!(flags & (COMM_NONBLOCKING | COMM_UNORDERED | AGGREGATED))) {
        check(actor, operation);
    }
}

/* One with that owner. Coming back to the last one, or one near it, makes operations meet. */
static const struct segment *choose(struct actor *actor, int owner) {
    const struct epoch *epoch = actor->epoch;
    const size_t first = actor->last && below(actor, 3) ? (size_t)(actor->last - epoch->segments)
                                                        : below(actor, epoch->count);
    for (size_t i = 0; i < epoch->count; i++) {
        const struct segment *segment = &epoch->segments[(first + i) % epoch->count];
        if (segment->owner == owner) {
            actor->last = owner == actor->index ? segment : actor->last;
            return segment;
        }
    }
    return NULL;
}

static const struct segment *choose_readable(struct actor *actor) {
    return choose(actor, below(actor, 3) ? actor->index : READ_ONLY);
}

static comm_flags_t choose_flags(struct actor *actor, bool may_aggregate) {
    static const comm_flags_t SETS[] = {0,
                                        COMM_CACHED,
                                        COMM_CACHED,
                                        COMM_CACHED,
                                        COMM_UNCACHED,
                                        COMM_NONBLOCKING,
                                        COMM_NONBLOCKING | COMM_CACHED,
                                        COMM_UNORDERED,
                                        COMM_UNORDERED | COMM_CACHED,
                                        COMM_UNORDERED | COMM_NONBLOCKING};
    const size_t i = below(actor, COUNT_OF(SETS) + may_aggregate);
    return i < COUNT_OF(SETS) ? SETS[i] : AGGREGATED;
}

static comm_flags_t choose_atomic_flags(struct actor *actor) {
    static const comm_flags_t SETS[] = {0,
                                        COMM_RELAXED,
                                        COMM_RELAXED,
                                        COMM_ACQUIRE,
                                        COMM_RELEASE,
                                        COMM_UNORDERED,
                                        COMM_UNORDERED,
                                        COMM_NONBLOCKING,
                                        COMM_NONBLOCKING | COMM_RELAXED};
    return SETS[below(actor, COUNT_OF(SETS))];
}

struct range {
    size_t skip;
    size_t bytes;
};

/* Its bytes are 0 if the segment has no aligned word of that size. */
static struct range choose_word(struct actor *actor, const struct segment *segment, size_t size) {
    const size_t first = (size - segment->at % size) % size;
    if (first + size > segment->bytes) {
        return (struct range){0, 0};
    }
    return (struct range){first + below(actor, (segment->bytes - first) / size) * size, size};
}

static struct range choose_range(struct actor *actor, const struct segment *segment) {
    const size_t kind = below(actor, 4);
    const struct range word = choose_word(actor, segment, below(actor, 2) ? 8 : 4);
    if (kind == 0 && word.bytes > 0) {
        return word;
    }
    const size_t skip = kind == 1 ? 0 : below(actor, segment->bytes);
    return (struct range){skip,
                          kind == 1 ? segment->bytes : 1 + below(actor, segment->bytes - skip)};
}

static comm_status_t copy(const struct actor *actor, unsigned char *dst, const unsigned char *src,
                          size_t bytes, comm_flags_t flags) {
    return LIVE(actor, flags == AGGREGATED
                           ? comm_aggregator_copy(actor->aggregator, dst, src, bytes)
                           : comm_copy(dst, src, bytes, flags));
}

static void add_to_image(struct actor *actor, size_t at, uint64_t amount) {
    const uint64_t sum = word_at(actor->image + at) + amount;
    memcpy(actor->image + at, &sum, sizeof sum);
}

static void put(struct actor *actor, const struct segment *own) {
    const bool signalled = below(actor, 6) == 0;
    const comm_flags_t flags = choose_flags(actor, !signalled);
    const struct range range = choose_range(actor, own);
    struct operation *operation = begin(actor, "a put", flags, own, NULL);
    unsigned char *const dst = own->global + range.skip;
    pattern_fill(operation->local, range.bytes, pattern_random(&actor->random));
    memcpy(actor->image + own->at + range.skip, operation->local, range.bytes);
    if (signalled) {
        uint64_t *const signal = (uint64_t *)(own->global - own->at % TABLE_BYTES);
        add_to_image(actor, own->at - own->at % TABLE_BYTES, 1);
        end(actor, operation,
            LIVE(actor, comm_copy_signal(dst, operation->local, range.bytes, signal, 1,
                                         COMM_SIGNAL_ADD, flags)));
    } else {
        end(actor, operation, copy(actor, dst, operation->local, range.bytes, flags));
    }
}

static void get(struct actor *actor, const struct segment *from) {
    const comm_flags_t flags = choose_flags(actor, true);
    const struct range range = choose_range(actor, from);
    struct operation *operation = begin(actor, "a get", flags, NULL, from);
    memcpy(operation->expected, actor->image + from->at + range.skip, range.bytes);
    operation->result_bytes = range.bytes + (range.bytes < LONGEST_SEGMENT);
    end(actor, operation,
        copy(actor, operation->local, from->global + range.skip, range.bytes, flags));
}

static void forward(struct actor *actor, const struct segment *own, const struct segment *from) {
    const comm_flags_t flags = choose_flags(actor, true);
    const struct range dst = choose_range(actor, own);
    const struct range src = choose_range(actor, from);
    const size_t bytes = dst.bytes < src.bytes ? dst.bytes : src.bytes;
    struct operation *operation = begin(actor, "a third-party copy", flags, own, from);
    memmove(actor->image + own->at + dst.skip, actor->image + from->at + src.skip, bytes);
    end(actor, operation,
        copy(actor, own->global + dst.skip, from->global + src.skip, bytes, flags));
}

static void stride(struct actor *actor, const struct segment *segment, bool write) {
    const comm_flags_t flags = choose_flags(actor, false);
    const struct range range = choose_range(actor, segment);
    const size_t gap = 1 + below(actor, 5);
    const size_t count = (range.bytes + gap - 1) / gap;
    const bool backwards = below(actor, 3) == 0;
    const size_t first = range.skip + (backwards ? (count - 1) * gap : 0);
    const ptrdiff_t far_stride = backwards ? -(ptrdiff_t)gap : (ptrdiff_t)gap;
    const ptrdiff_t dense = 1;
    struct operation *operation =
        begin(actor, "a strided copy", flags, write ? segment : NULL, write ? NULL : segment);
    unsigned char *const far = segment->global + first;
    unsigned char *const modelled = actor->image + segment->at + first;
    pattern_fill(operation->local, count, pattern_random(&actor->random));
    for (size_t i = 0; i < count; i++) {
        if (write) {
            modelled[(ptrdiff_t)i * far_stride] = operation->local[i];
        }
        operation->expected[i] = modelled[(ptrdiff_t)i * far_stride];
    }
    operation->result_bytes = count;
    end(actor, operation,
        LIVE(actor, comm_copy_strided(write ? far : operation->local,
                                      write ? operation->local : far, write ? &far_stride : &dense,
                                      write ? &dense : &far_stride, &count, 1, flags)));
}

static void update(struct actor *actor, const struct segment *own) {
    const struct range range = choose_word(actor, own, 4);
    if (range.bytes == 0) {
        return;
    }
    const comm_flags_t flags = choose_atomic_flags(actor);
    const size_t kind = below(actor, 4);
    const uint32_t operand = (uint32_t)pattern_random(&actor->random);
    struct operation *operation = begin(actor, "an atomic", flags, own, NULL);
    uint32_t *const target = (uint32_t *)(own->global + range.skip);
    uint32_t *const old = (uint32_t *)operation->local;
    uint32_t word = 0;
    memcpy(&word, actor->image + own->at + range.skip, sizeof word);
    memcpy(operation->expected, &word, sizeof word);
    operation->result_bytes = sizeof word;
    const uint32_t results[] = {word, word + operand, operand, operand};
    memcpy(actor->image + own->at + range.skip, &results[kind], sizeof word);
    end(actor, operation,
        LIVE(actor, kind == 0   ? comm_atomic_load(target, old, flags)
                    : kind == 1 ? comm_atomic_add(target, operand, old, flags)
                    : kind == 2 ? comm_atomic_exchange(target, operand, old, flags)
                                : comm_atomic_compare_exchange(target, word, operand, old, flags)));
}

static void count(struct actor *actor, const struct segment *counter) {
    const comm_flags_t flags = choose_atomic_flags(actor);
    const uint64_t amount = 1 + below(actor, 3);
    struct operation *operation = begin(actor, "an add to a counter", flags, counter, NULL);
    add_to_image(actor, counter->at, amount);
    if (actor->live) {
        operation->least = word_at(actor->epoch->before + counter->at);
        operation->span =
            word_at(actor->epoch->after + counter->at) - operation->least - amount + 1;
    }
    end(actor, operation,
        LIVE(actor, comm_atomic_add((uint64_t *)counter->global, amount,
                                    (uint64_t *)operation->local, flags)));
}

static void take_step(struct actor *actor) {
    const size_t kind = below(actor, 40);
    const struct segment *const from = choose_readable(actor);
    const struct segment *const own = choose(actor, actor->index);
    if (!own || !from || kind < 3) {
        count(actor, choose(actor, COUNTER));
    } else if (kind < 13) {
        put(actor, own);
    } else if (kind < 27) {
        get(actor, from);
    } else if (kind < 30) {
        forward(actor, own, from);
    } else if (kind < 34) {
        stride(actor, kind % 2 ? own : from, kind % 2);
    } else if (kind < 38) {
        update(actor, own);
    } else if (kind < 39) {
        REQUIRE_OK(LIVE(actor, comm_prefetch(own->global, own->bytes)));
    } else {
        fence(actor);
    }
}

static struct actor *run(const struct epoch *epoch, int index, unsigned char *image, bool live) {
    struct actor *actor = system_allocate(sizeof *actor);
    actor->epoch = epoch;
    actor->index = index;
    actor->live = live;
    actor->image = image;
    actor->random = epoch->seed << 32 ^ (uint64_t)epoch->number << 24 ^ (uint64_t)index;
    REQUIRE_OK(LIVE(actor, comm_aggregator_create(index % 2 ? 0 : 2 * KIB, &actor->aggregator)));
    for (; actor->step < STEPS; actor->step++) {
        take_step(actor);
    }
    return actor;
}

void actor_rehearse(const struct epoch *epoch, int index, unsigned char *image) {
    free(run(epoch, index, image, false));
}

struct actor *actor_perform(const struct epoch *epoch, int index) {
    unsigned char *image = system_allocate(epoch->image_bytes);
    memcpy(image, epoch->before, epoch->image_bytes);
    return run(epoch, index, image, true);
}

void actor_retire(struct actor *actor) {
    check_pending(actor, 0);
    REQUIRE_OK(comm_aggregator_destroy(actor->aggregator));
    free(actor->image);
    free(actor);
}
