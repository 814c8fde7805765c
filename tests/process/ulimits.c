/* Jobs under low limits. Each either works or fails with a message, which its script reads. */
#include "../support/job.h"
#include "../support/system.h"
#include "workload.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* As ulimit does. With TEST_LOCALE, on that locale alone. */
static void lower(__rlimit_resource_t resource, size_t value) {
    const long rank = system_number("PMIX_RANK", 0);
    if (system_number("TEST_LOCALE", rank) == rank) {
        REQUIRE(setrlimit(resource, &(const struct rlimit){value, value}) == 0, "setrlimit failed");
    }
}

static size_t spare(void) {
    return (size_t)system_number("TEST_SPARE", 0);
}

static void leave_few_descriptors(void) {
    const int lowest_free = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    REQUIRE(lowest_free >= 0 && close(lowest_free) == 0, "no descriptor is free");
    lower(RLIMIT_NOFILE, (size_t)lowest_free + spare());
}

static void leave_few_addresses(void) {
    lower(RLIMIT_AS, system_memory("VmSize") + spare() * MIB);
}

static void work_and_finalize(void) {
    workload_run();
    REQUIRE_OK(comm_finalize());
}

START_TEST(few_descriptors) {
    leave_few_descriptors();
    job_start(1);
    work_and_finalize();
}
END_TEST

/* As when the program itself has opened the rest. */
START_TEST(few_descriptors_after_init) {
    job_start(1);
    leave_few_descriptors();
    work_and_finalize();
}
END_TEST

START_TEST(few_addresses) {
    leave_few_addresses();
    job_start(1);
    work_and_finalize();
}
END_TEST

START_TEST(few_addresses_after_init) {
    job_start(1);
    leave_few_addresses();
    work_and_finalize();
}
END_TEST

START_TEST(a_low_soft_limit_on_descriptors_is_raised) {
    struct rlimit limit;
    ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = 8;
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &limit), 0);
    job_start(2);
    work_and_finalize();
}
END_TEST

/* Granting it unchecked could get the process killed at its cgroup's limit. */
START_TEST(an_allocation_that_cannot_be_checked_is_refused) {
    struct rlimit original;
    job_start(1);
    ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &original), 0);
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(const struct rlimit){3, original.rlim_max}), 0);
    const void *const memory = comm_alloc_local(16, MIB, COMM_HOST);
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &original), 0);
    ck_assert_ptr_null(memory);
    ck_assert_ptr_nonnull(strstr(comm_last_error(), "ulimit -n"));
    work_and_finalize();
}
END_TEST

/* The limit does not bind a process that has CAP_IPC_LOCK. */
START_TEST(no_locked_memory) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct capabilities[_LINUX_CAPABILITY_U32S_3];
    ck_assert_int_eq(syscall(SYS_capget, &header, capabilities), 0);
    capabilities[0].effective &= ~(UINT32_C(1) << CAP_IPC_LOCK);
    ck_assert_int_eq(syscall(SYS_capset, &header, capabilities), 0);
    lower(RLIMIT_MEMLOCK, 0);
    job_start(2);
    work_and_finalize();
}
END_TEST

START_TEST(the_limits_as_they_are) {
    job_start(1);
    work_and_finalize();
}
END_TEST

START_TEST(the_heap_is_larger_than_dev_shm) {
    job_start(2);
    unsigned char *const memory = job_allocate(80 * MIB, COMM_HOST);
    ck_assert_str_eq(comm_route(comm_on(memory, job_next()), memory), "shared-memory");
    work_and_finalize();
}
END_TEST

int main(int argc, char **argv) {
    const TTest *const tests[] = {few_descriptors,
                                  few_descriptors_after_init,
                                  few_addresses,
                                  few_addresses_after_init,
                                  a_low_soft_limit_on_descriptors_is_raised,
                                  an_allocation_that_cannot_be_checked_is_refused,
                                  no_locked_memory,
                                  the_limits_as_they_are,
                                  the_heap_is_larger_than_dev_shm};
    return harness_run_named(argc, argv, tests, COUNT_OF(tests));
}
