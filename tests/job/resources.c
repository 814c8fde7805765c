/* How much memory the library takes, and what it does when the system withholds something. */
#include "../support/capture.h"
#include "../support/job.h"
#include "../support/pattern.h"
#include "../support/system.h"
#include "../support/traffic.h"

#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static void copy_a_lot(unsigned char *exposed, unsigned char *own, size_t bytes) {
    unsigned char *next = comm_on(exposed, job_next());
    REQUIRE_OK(comm_copy(next, own, bytes, 0));
    REQUIRE_OK(comm_copy(own, next, bytes, 0));
    REQUIRE_OK(comm_copy(next + 1, next, bytes - 1, 0));
    REQUIRE_OK(comm_copy(next, comm_on(exposed, job_previous()), bytes, 0));
    const size_t pieces[] = {8, 4 * KIB, 30 * KIB, MIB};
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        for (size_t at = 0; at + pieces[i] <= bytes && at < 10000 * pieces[i]; at += pieces[i]) {
            REQUIRE_OK(comm_copy(next + at, own + at, pieces[i], COMM_UNORDERED));
        }
        for (size_t at = 0; at + pieces[i] <= bytes && at < 10000 * pieces[i]; at += pieces[i]) {
            REQUIRE(comm_copy(own + at, next + at, pieces[i], COMM_NONBLOCKING) >= 0,
                    "a nonblocking copy failed");
        }
        BARRIER();
    }
}

START_TEST(the_library_stays_within_its_memory_bound) {
    const size_t bytes = 64 * MIB;
    unsigned char *exposed = pattern_new(bytes, 1);
    unsigned char *own = pattern_new(bytes, 2);
    const size_t before = system_memory("VmRSS") - system_memory("RssFile");

    job_start(2);
    ck_assert_ptr_nonnull(comm_expose_symmetric(exposed, bytes));
    copy_a_lot(exposed, own, bytes);
    /* Pages of code are not the library's memory. */
    const size_t used = system_memory("VmHWM") - system_memory("RssFile") - before;
    printf("locale %d used %zu KiB\n", comm_here(), used / KIB);
    ck_assert_uint_lt(used, 16 * MIB + 256 * KIB * (size_t)(comm_num_locales() - 1));
    ck_assert_int_eq(comm_finalize(), COMM_OK);
    free(own);
    free(exposed);
}
END_TEST

static void expect_the_job_to_go_on(void) {
    unsigned char *memory = job_allocate(32 * MIB, COMM_HOST);
    pattern_fill(memory, 32 * MIB, 1);
    ck_assert_int_eq(comm_free(memory), COMM_OK);
    traffic_exchange();
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}

static void allocate_with_the_last_locale_limited(size_t bytes) {
    struct rlimit original;
    ck_assert_int_eq(getrlimit(RLIMIT_AS, &original), 0);
    if (comm_here() == comm_num_locales() - 1) {
        const struct rlimit lowered = {bytes, original.rlim_max};
        ck_assert_int_eq(setrlimit(RLIMIT_AS, &lowered), 0);
        EXPECT_NOTHING(comm_alloc_local(256, MIB, COMM_HOST));
    }
    EXPECT_NOTHING(comm_alloc(256, MIB, COMM_HOST));
    ck_assert_int_eq(setrlimit(RLIMIT_AS, &original), 0);
}

START_TEST(an_allocation_that_one_locale_cannot_map_fails_on_all) {
    job_start(1);
    traffic_exchange();
    allocate_with_the_last_locale_limited(system_memory("VmSize") + 128 * MIB);
    expect_the_job_to_go_on();
}
END_TEST

static bool join_cgroup(const char *directory) {
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/cgroup.procs", directory ? directory : "");
    FILE *file = fopen(path, "we");
    if (!file) {
        return false;
    }
    const bool written = fprintf(file, "%ld\n", (long)getpid()) > 0;
    return fclose(file) == 0 && written;
}

/* A failure here is death: the kernel kills a process that passes its cgroup's limit. */
static void allocate_until_refused(size_t limit) {
    const size_t bytes = limit / 8;
    void *blocks[8];
    size_t count = 0;
    for (;; count++) {
        REQUIRE(count < COUNT_OF(blocks), "more than the limit was granted");
        blocks[count] = comm_alloc_local(bytes, 1, COMM_HOST);
        if (!blocks[count]) {
            break;
        }
    }
    ck_assert_uint_gt(count, 0);
    for (size_t i = 0; i < count; i++) {
        memset(blocks[i], 1, bytes);
    }
    for (size_t i = 0; i < count; i++) {
        ck_assert_int_eq(comm_free(blocks[i]), COMM_OK);
    }
}

START_TEST(an_allocation_beyond_the_cgroups_limit_is_refused) {
    const size_t limit = (size_t)system_number("TEST_CGROUP_BYTES", 0);
    const bool joined = join_cgroup(getenv("TEST_CGROUP"));
    job_start(2);
    if (job_everywhere(joined)) {
        EXPECT_NOTHING(comm_alloc_local(2, limit, COMM_HOST));
        /* Each locale's share would fit, but not both. */
        EXPECT_NOTHING(comm_alloc(limit / 5 * 3, 1, COMM_HOST));
        if (comm_here() == 0) {
            allocate_until_refused(limit);
        }
        BARRIER();
    } else {
        harness_skip("the locales may not join the cgroup");
    }
    expect_the_job_to_go_on();
}
END_TEST

/* Only a process with CAP_SYS_PTRACE may open the files of one that is not dumpable. */
static void hide_from_other_locales(void) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct capabilities[_LINUX_CAPABILITY_U32S_3];
    ck_assert_int_eq(syscall(SYS_capget, &header, capabilities), 0);
    capabilities[0].effective &= ~(UINT32_C(1) << CAP_SYS_PTRACE);
    ck_assert_int_eq(syscall(SYS_capset, &header, capabilities), 0);
    ck_assert_int_eq(prctl(PR_SET_DUMPABLE, 0), 0);
}

START_TEST(locales_that_cannot_share_memory_fall_back_and_say_so_once) {
    hide_from_other_locales();
    capture_begin();
    job_start(2);
    traffic_exchange();
    unsigned char *own = job_allocate(8 * MIB, COMM_HOST);
    for (int locale = 0; locale < comm_num_locales(); locale++) {
        const unsigned char one = 1;
        ck_assert_int_eq(comm_copy(comm_on(own, locale) + comm_here(), &one, 1, 0), COMM_OK);
    }
    BARRIER();
    ck_assert_uint_eq(own[job_next()], 1);
    ck_assert_str_eq(comm_route(comm_on(own, job_next()), own), "network");
    ck_assert_ptr_null(comm_local(comm_on(own, job_next())));
    ck_assert_int_eq(comm_barrier(COMM_TEAM_NODE), COMM_OK);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
    const char *messages = capture_end();
    ck_assert_msg(capture_count(messages, "falling back") == 1, "the locale said: %s", messages);
    /* LeakSanitizer traces the process when it exits. */
    ck_assert_int_eq(prctl(PR_SET_DUMPABLE, 1), 0);
}
END_TEST

int main(int argc, char **argv) {
    const TTest *const tests[] = {the_library_stays_within_its_memory_bound,
                                  an_allocation_that_one_locale_cannot_map_fails_on_all,
                                  an_allocation_beyond_the_cgroups_limit_is_refused,
                                  locales_that_cannot_share_memory_fall_back_and_say_so_once};
    return harness_run_named(argc, argv, tests, COUNT_OF(tests));
}
