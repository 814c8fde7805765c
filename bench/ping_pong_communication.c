/* A word goes back and forth in nonblocking signalled copies. The time is that of one way. */
#include "backend.h"
#include "harness.h"
#include "measure.h"

/* On one cache line, as a program that cares for latency would have it. */
struct mailbox {
    long word;
    uint64_t signal;
};

struct game {
    struct mailbox *mine;
    struct mailbox *theirs;
    uint64_t turn;
    long wrong;
    /* A nonblocking copy's source must outlast it. The answer shows that it has been read. */
    long ball;
};

static inline void hit(struct game *game, uint64_t turn, long word) {
    game->ball = word;
    comm_copy_signal(&game->theirs->word, &game->ball, 1, &game->theirs->signal, turn,
                     COMM_SIGNAL_SET, COMM_NONBLOCKING);
}

static inline long await(const struct game *game, uint64_t turn) {
    backend_require(comm_wait_until(&game->mine->signal, COMM_GE, turn));
    return game->mine->word;
}

static void rallies(void *context, size_t repeats) {
    struct game *const game = context;
    const int here = comm_here();
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        const uint64_t turn = ++game->turn;
        if (here == ORIGIN) {
            hit(game, turn, (long)turn);
            game->wrong |= await(game, turn) ^ -(long)turn;
        } else if (here == TARGET) {
            hit(game, turn, -await(game, turn));
        }
    }
}

static void ping_pong(const struct task *task) {
    if (task->bytes != sizeof(long)) {
        harness_fail(task->key, "moves one word");
    }
    const struct window window =
        backend_allocate(sizeof(struct mailbox), comm_here() == ORIGIN ? TARGET : ORIGIN);
    struct game game = {
        .mine = (struct mailbox *)window.mine,
        .theirs = (struct mailbox *)window.remote,
    };
    const double seconds = measure_together(rallies, &game, task->seconds);
    backend_barrier(window);
    harness_verify(task, game.wrong == 0);
    if (comm_here() == ORIGIN) {
        harness_report_time(task, "copy", seconds / 2);
        harness_report_route(task, backend_route(window));
    }
    backend_release(window);
}

const struct workload ping_pong_workloads[] = {
    {"ping-pong", ping_pong},
    {0},
};
