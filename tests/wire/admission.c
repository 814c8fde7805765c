/* Who may join a job, and who may open its memory. */
#include "../support/capture.h"
#include "../support/job.h"
#include "../support/system.h"
#include "../support/traffic.h"

#undef KIB
#undef MIB

#include "base/job.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

/* The id of "nobody". */
#define STRANGER 65534

/* The linker sends the card's question here. */
const char *__wrap_communication_version(void);
static const char *release = "1.0.0";

const char *__wrap_communication_version(void) {
    return release;
}

START_TEST(another_release_fails_init_everywhere) {
    release = system_number("PMIX_RANK", 0) == 1 ? "1.0.1" : release;
    EXPECT_ERROR(comm_init(), COMM_ERR_UNSUPPORTED);
    ck_assert_ptr_nonnull(strstr(comm_last_error(), "1.0.0"));
    ck_assert_ptr_nonnull(strstr(comm_last_error(), "1.0.1"));
    release = "1.0.0";
    job_start(2);
    traffic_exchange();
    REQUIRE_OK(comm_finalize());
}
END_TEST

struct forgery {
    int round;
    /* The card is overwritten from here to its end. */
    size_t from;
};

/* Plays a second locale, whose card is ours with a flaw. */
static int forge(const void *mine, void *all, size_t bytes_each, void *context) {
    struct forgery *const forgery = context;
    char *const theirs = (char *)memcpy(all, mine, bytes_each) + bytes_each;
    memcpy(theirs, mine, bytes_each);
    if (forgery->round++ == 0) {
        memcpy(theirs, &(int32_t){1}, sizeof(int32_t));
    } else {
        memset(theirs + forgery->from, 0x7f, bytes_each - forgery->from);
    }
    return 0;
}

/* A card begins with the protocol's number and the release, in 32 bytes, and then its status. */
START_TEST(a_strange_card_fails_init) {
    EXPECT_ERROR(comm_init_with(0, 2, forge, &(struct forgery){.from = 0}), COMM_ERR_UNSUPPORTED);
    EXPECT_ERROR(comm_init_with(0, 2, forge, &(struct forgery){.from = 4}), COMM_ERR_UNSUPPORTED);
    EXPECT_ERROR(comm_init_with(0, 2, forge, &(struct forgery){.from = 32}), COMM_ERR_SYSTEM);
    EXPECT_ERROR(comm_init_with(0, 2, forge, &(struct forgery){.from = 36}), COMM_ERR_SYSTEM);
}
END_TEST

struct attempt {
    char path[64];
    int flags;
    bool as_stranger;
};

/* Runs in a child, and gives the error. The stranger stays in our group, as colleagues are. */
static int try_to_open(void *context) {
    const struct attempt *const attempt = context;
    if (attempt->as_stranger && setuid(STRANGER) != 0) {
        return EINVAL;
    }
    return open(attempt->path, attempt->flags) >= 0 ? 0 : errno;
}

static int error_of(struct attempt *attempt, int flags, bool as_stranger) {
    attempt->flags = flags;
    attempt->as_stranger = as_stranger;
    const int status = system_run_in_child(try_to_open, attempt);
    ck_assert(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void expect_only_ours(struct attempt *attempt) {
    harness_describe("%s", attempt->path);
    ck_assert_int_eq(error_of(attempt, O_RDWR, false), 0);
    ck_assert_int_eq(error_of(attempt, O_RDONLY, true), EACCES);
    ck_assert_int_eq(error_of(attempt, O_WRONLY, true), EACCES);
}

/* UCX has shared memory of its own: files without a name, or System V segments. */
static void expect_no_loose_modes(void) {
    struct shmid_ds segment;
    struct shm_info all;
    const int last = shmctl(0, SHM_INFO, (struct shmid_ds *)(void *)&all);
    for (int index = 0; index <= last; index++) {
        if (shmctl(index, SHM_STAT, &segment) >= 0 && segment.shm_cpid == getpid()) {
            ck_assert_uint_eq(segment.shm_perm.mode & (S_IRWXG | S_IRWXO), 0);
        }
    }
    size_t files = 0;
    for (int fd = STDERR_FILENO + 1; fd < 256; fd++) {
        struct stat file;
        if (fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_nlink == 0) {
            ck_assert_uint_eq(file.st_mode & (S_IRWXG | S_IRWXO), 0);
            files++;
        }
    }
    ck_assert_uint_gt(files, 1);
}

START_TEST(another_user_cannot_open_a_segment) {
    job_start(2);
    traffic_exchange();
    expect_no_loose_modes();
    struct attempt attempt = {.path = "/dev/null"};
    if (job_everywhere(error_of(&attempt, O_RDONLY, true) == 0)) {
        const struct member *const self = &cm_job.members[comm_here()];
        (void)snprintf(attempt.path, sizeof attempt.path, "/proc/%d/fd/%d", self->pid,
                       self->segment_fd);
        expect_only_ours(&attempt);
        /* The child's own descriptor gets past /proc, and so tests the file's mode. */
        (void)snprintf(attempt.path, sizeof attempt.path, "/proc/self/fd/%d", self->segment_fd);
        expect_only_ours(&attempt);
    } else {
        harness_skip("only root can become another user");
    }
    BARRIER();
    REQUIRE_OK(comm_finalize());
}
END_TEST

int main(int argc, char **argv) {
    const TTest *const tests[] = {another_release_fails_init_everywhere, a_strange_card_fails_init,
                                  another_user_cannot_open_a_segment};
    return harness_run_named(argc, argv, tests, COUNT_OF(tests));
}
