/* Two locales are stopped amid large gets from a third, whose buffers they then hold between them.
 * A fourth must not take the third for silent. */
#include "fault.h"
#include "stage.h"

#include "../gpu/runtime.h"
#include "../support/buffer.h"
#include "../support/job.h"
#include "../support/system.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define USAGE "usage: --forks 4 STAGE-FILE host|gpu"
#define BYTES (12 * MIB)
#define ROW_BYTES (4 * KIB)
/* For requests to leave, and for their owner to take them up. */
#define SETTLE_SECONDS 0.3

enum {
    WITNESS,
    OWNER,
    FIRST_SILENT,
    LOCALES = 4,
    SEED = 5
};

/* Half of each row, so that its owner must pack it. */
static comm_status_t start_get(unsigned char *dst, const unsigned char *src) {
    const ptrdiff_t strides[] = {ROW_BYTES, 1};
    const size_t counts[] = {BYTES / ROW_BYTES, ROW_BYTES / 2};
    return comm_copy_strided(dst, src, strides, strides, counts, 2, COMM_NONBLOCKING);
}

static void stop(int locale) {
    REQUIRE(kill(stage->processes[locale], SIGSTOP) == 0, "cannot stop locale %d", locale);
    system_await_stopped(stage->processes[locale]);
}

static void resume(int locale) {
    REQUIRE(kill(stage->processes[locale], SIGCONT) == 0, "cannot resume locale %d", locale);
}

static void witness(unsigned char *own, const unsigned char *far) {
    stop(OWNER);
    fault_await_time();
    stage_meet(MEETING_CHECKED, LOCALES - 1);
    system_sleep(SETTLE_SECONDS);
    for (int locale = FIRST_SILENT; locale < LOCALES; locale++) {
        stop(locale);
    }
    resume(OWNER);
    system_sleep(SETTLE_SECONDS);

    unsigned char *const expected = system_allocate(BYTES);
    memcpy(expected, own, BYTES);
    memset(own, 0, BYTES);
    const comm_status_t status = comm_wait(start_get(own, far));
    for (int locale = FIRST_SILENT; locale < LOCALES; locale++) {
        resume(locale);
    }
    REQUIRE_OK(status);
    REQUIRE(memcmp(own, expected, BYTES) == 0, "the get brought other data");
    free(expected);
}

int main(int argc, char **argv) {
    REQUIRE(argc == 5, USAGE);
    const comm_memory_t where = strcmp(argv[4], "gpu") == 0 ? COMM_GPU : COMM_HOST;
    stage_open(argv[3]);
    stage_fork_job(LOCALES);
    const int here = comm_here();
    harness_set_locale(here);
    stage->processes[here] = getpid();
    REQUIRE(where == COMM_HOST || test_gpu_open(), "there is no GPU");
    unsigned char *const shared = job_allocate(BYTES, where);
    const unsigned char *const far = comm_on(shared, OWNER);
    static unsigned char own[BYTES];
    buffer_fill(shared, BYTES, SEED, where);
    BARRIER();
    REQUIRE_OK(comm_wait(start_get(own, far)));
    stage_meet(MEETING_READY, LOCALES);

    if (here == WITNESS) {
        witness(own, far);
    } else if (here != OWNER) {
        system_await(&stage->struck, 1);
        const comm_status_t get = start_get(own, far);
        stage_meet(MEETING_CHECKED, LOCALES - 1);
        /* The owner need give up on only one of the two. */
        (void)comm_wait(get);
    }
    stage_meet(MEETING_FAILED, LOCALES);
    REQUIRE(comm_finalize() < 0, "nobody was given up");
    printf("locale %d survived\n", here);
    return EXIT_SUCCESS;
}
