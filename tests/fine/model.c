#include "model.h"

#include "suites.h"

#include <stdlib.h>
#include <string.h>

enum {
    THREADS = 3,
    EPOCHS = 8
};

struct world {
    size_t kinds;
    size_t tables;
    int actors;
    struct epoch epoch;
    unsigned char *before;
    unsigned char *after;
    pthread_barrier_t threads;
};

static struct end table_end(const struct world *world, size_t table) {
    return ends_shared_by((int)(table / world->kinds)).at[table % world->kinds];
}

static size_t choose_length(uint64_t *random) {
    static const size_t LIMITS[] = {4, 16, 16, 40, 40, 100, 200};
    return pattern_random_below(random, 60) == 0
               ? LONGEST_SEGMENT - pattern_random_below(random, 300)
               : 1 + pattern_random_below(random,
                                          LIMITS[pattern_random_below(random, COUNT_OF(LIMITS))]);
}

/* A table starts with a counter, which also serves as the signal of copies into it. */
static void cut_table(struct world *world, size_t table, uint64_t *random) {
    unsigned char *const global = end_pointer(table_end(world, table));
    for (size_t at = 0; at < TABLE_BYTES;) {
        struct segment segment = {table * TABLE_BYTES + at, choose_length(random), global + at,
                                  (int)pattern_random_below(random, (size_t)world->actors)};
        if (at % 8 == 0 && (at == 0 || pattern_random_below(random, 4) == 0)) {
            segment.owner = COUNTER;
            segment.bytes = 8;
        } else if (pattern_random_below(random, 5) == 0) {
            segment.owner = READ_ONLY;
        }
        if (segment.bytes > TABLE_BYTES - at) {
            segment.bytes = TABLE_BYTES - at;
        }
        world->epoch.segments[world->epoch.count++] = segment;
        at += segment.bytes;
    }
}

static void plan_epoch(struct world *world, int number) {
    struct epoch *epoch = &world->epoch;
    uint64_t random = epoch->seed * EPOCHS + (uint64_t)number;
    harness_describe("epoch %d with TEST_SEED=%" PRIu64, number, epoch->seed);
    epoch->number = number;
    epoch->count = 0;
    for (size_t table = 0; table < world->tables; table++) {
        cut_table(world, table, &random);
    }
    memcpy(world->before, world->after, epoch->image_bytes);
    for (int actor = 0; actor < world->actors; actor++) {
        actor_rehearse(epoch, actor, world->after);
    }
}

static void verify_own_tables(const struct world *world) {
    unsigned char actual[TABLE_BYTES];
    for (size_t i = 0; i < world->kinds; i++) {
        const size_t table = (size_t)comm_here() * world->kinds + i;
        const struct end end = table_end(world, table);
        buffer_move(actual, end_arena(end), TABLE_BYTES, end.where);
        for (size_t at = 0; at < TABLE_BYTES; at++) {
            const unsigned char expected = world->after[table * TABLE_BYTES + at];
            REQUIRE(actual[at] == expected, "byte %zu of table %zu is 0x%02x, not 0x%02x", at,
                    table, actual[at], expected);
        }
    }
}

/* The threads live through all epochs, and so do their caches. One of them calls the barrier. */
static void act(size_t thread, void *context) {
    struct world *world = context;
    for (int number = 0; number < EPOCHS; number++) {
        const bool leader = thread == (size_t)number % THREADS;
        if (leader) {
            plan_epoch(world, number);
            BARRIER();
        }
        pthread_barrier_wait(&world->threads);
        struct actor *actor = actor_perform(&world->epoch, comm_here() * THREADS + (int)thread);
        pthread_barrier_wait(&world->threads);
        if (leader) {
            BARRIER();
            verify_own_tables(world);
        }
        pthread_barrier_wait(&world->threads);
        actor_retire(actor);
        pthread_barrier_wait(&world->threads);
    }
}

START_TEST(a_random_program_does_what_the_memory_model_promises) {
    struct world world = {.kinds = ends_shared_by(0).count, .actors = comm_num_locales() * THREADS};
    world.tables = world.kinds * (size_t)comm_num_locales();
    const size_t bytes = world.tables * TABLE_BYTES;
    const uint64_t seed = job_broadcast((uint64_t)system_number("TEST_SEED", 1), 0);
    world.before = system_allocate(bytes);
    world.after = pattern_new(bytes, seed);
    world.epoch = (struct epoch){.seed = seed,
                                 .image_bytes = bytes,
                                 .before = world.before,
                                 .after = world.after,
                                 .segments = system_allocate(bytes * sizeof(struct segment))};
    for (size_t i = 0; i < world.kinds; i++) {
        const size_t table = (size_t)comm_here() * world.kinds + i;
        poke(end_arena(table_end(&world, table)), world.after + table * TABLE_BYTES, TABLE_BYTES);
    }
    ck_assert_int_eq(pthread_barrier_init(&world.threads, NULL, THREADS), 0);
    crew_join(crew_start(THREADS, act, &world));
    pthread_barrier_destroy(&world.threads);
    free(world.epoch.segments);
    free(world.after);
    free(world.before);
}
END_TEST

void suite_model(void) {
    harness_run_together(a_random_program_does_what_the_memory_model_promises);
}
