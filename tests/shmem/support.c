#include "support.h"

#include <string.h>

int me;
int pes;
int next;
int previous;
shmem_ctx_t backwards;
int next_backwards;

static void *memory;

void support_start(bool static_arena) {
    static _Alignas(64) char variable[ARENA_BYTES];
    int provided = -1;
    EXPECT(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided) == 0);
    EXPECT(provided == SHMEM_THREAD_MULTIPLE);
    me = shmem_my_pe();
    pes = shmem_n_pes();
    next = (me + 1) % pes;
    previous = (me + pes - 1) % pes;
    next_backwards = pes - 1 - next;
    shmem_team_t team = SHMEM_TEAM_INVALID;
    EXPECT(shmem_team_split_strided(SHMEM_TEAM_WORLD, pes - 1, -1, pes, NULL, 0, &team) == 0);
    EXPECT(shmem_team_create_ctx(team, 0, &backwards) == 0);
    memory = static_arena ? variable : shmem_malloc(ARENA_BYTES);
}

void *arena(void) {
    shmem_barrier_all();
    memset(memory, 0, ARENA_BYTES);
    shmem_barrier_all();
    return memory;
}

void expect(bool holds, const char *text, const char *function, const char *file, int line) {
    if (!holds) {
        harness_fail(file, line, "in %s: %s", function, text);
    }
}
