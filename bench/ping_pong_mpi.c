/* A word goes back and forth by MPI_Send and MPI_Recv. The time is that of one way. */
#include "backend.h"
#include "harness.h"
#include "measure.h"

struct game {
    long turn;
    long wrong;
};

static inline void hit(int peer, long word) {
    MPI_Send(&word, 1, MPI_LONG, peer, 0, MPI_COMM_WORLD);
}

static inline long await(int peer) {
    long word = 0;
    MPI_Recv(&word, 1, MPI_LONG, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return word;
}

static void rallies(void *context, size_t repeats) {
    struct game *const game = context;
    const int here = backend_rank();
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        const long turn = ++game->turn;
        if (here == ORIGIN) {
            hit(TARGET, turn);
            game->wrong |= await(TARGET) ^ -turn;
        } else if (here == TARGET) {
            hit(ORIGIN, -await(ORIGIN));
        }
    }
}

static void ping_pong(const struct task *task) {
    if (task->bytes != sizeof(long)) {
        harness_fail(task->key, "moves one word");
    }
    struct game game = {0};
    const double seconds = measure_together(rallies, &game, task->seconds);
    harness_verify(task, game.wrong == 0);
    if (backend_rank() == ORIGIN) {
        harness_report_time(task, "copy", seconds / 2);
    }
}

const struct workload ping_pong_workloads[] = {
    {"ping-pong", ping_pong},
    {0},
};
