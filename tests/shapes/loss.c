/* Shapes under way to a peer that stops answering. */
#include "suites.h"

#include "../support/system.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    COPIES = 4,
    COUNT = 1 << 18
};

static bool is_loss(comm_status_t status) {
    return status == COMM_ERR_TIMEOUT || status == COMM_ERR_PEER_LOST;
}

/* Together they need more buffers than there are, so some are still waiting for one. */
static void copy_with_stopped(pid_t peer, uint64_t *far, uint64_t *own) {
    comm_status_t statuses[COPIES];
    ck_assert_int_eq(kill(peer, SIGSTOP), 0);
    system_await_stopped(peer);
    for (size_t i = 0; i < COPIES; i++) {
        statuses[i] = comm_copy_strided((i % 2 ? far : own) + i, (i % 2 ? own : far) + i,
                                        (ptrdiff_t[]){COPIES}, (ptrdiff_t[]){COPIES},
                                        (size_t[]){COUNT}, 1, COMM_NONBLOCKING);
        ck_assert_int_gt(statuses[i], 0);
    }
    if (comm_num_locales() > 2) {
        REQUIRE_OK(comm_copy_strided(comm_on(far, 2), own + COPIES * COUNT, (ptrdiff_t[]){2},
                                     (ptrdiff_t[]){0}, (size_t[]){COUNT}, 1, 0));
        ck_assert_msg(comm_test(statuses[0]) > 0, "the stopped peer held up another");
    }
    for (size_t i = 0; i < COPIES; i++) {
        ck_assert(is_loss(comm_wait(statuses[i])));
    }
    ck_assert_int_eq(kill(peer, SIGCONT), 0);
}

START_TEST(a_lost_peer_ends_its_shapes) {
    const size_t bytes = (size_t)COPIES * COUNT * sizeof(uint64_t);
    job_start(2);
    uint64_t *const shared = job_allocate(bytes, COMM_HOST);
    uint64_t *const own = system_allocate(bytes + sizeof *own);
    if (is_driver()) {
        system_await(shared, 1);
        copy_with_stopped((pid_t)shared[0], comm_on(shared, 1), own);
    } else if (comm_here() == 1) {
        /* It may be stopped before it hears that this has arrived. */
        own[0] = (uint64_t)getpid();
        REQUIRE_OK(comm_copy(comm_on(shared, 0), own, 1, COMM_NONBLOCKING | COMM_UNORDERED));
    }
    ck_assert(is_loss(comm_finalize()));
    free(own);
}
END_TEST

void suite_loss(void) {
    harness_run(a_lost_peer_ends_its_shapes);
}
