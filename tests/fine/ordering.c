/* A writer sends data to a holder and a flag to a reader, who then must find the data. */
#include "suites.h"

#include <sched.h>

enum write {
    WRITE_CACHED,
    WRITE_UNORDERED,
    WRITE_NONBLOCKING,
    WRITE_UNORDERED_ATOMIC,
    WRITE_NONBLOCKING_ATOMIC,
    WRITE_SIGNAL,
    WRITES
};

enum release {
    RELEASE_BY_DEFAULT,
    RELEASE_BY_FLAG,
    RELEASE_NONBLOCKING,
    RELEASE_BY_FENCE,
    RELEASES
};

enum acquire {
    ACQUIRE_BY_WAITING,
    ACQUIRE_BY_DEFAULT,
    ACQUIRE_BY_FLAG,
    ACQUIRE_NONBLOCKING,
    ACQUIRE_BY_FENCE,
    ACQUIRES
};

static void write_data(uint64_t *data, const uint64_t *value, enum write write) {
    static const comm_flags_t FLAGS[WRITES] = {COMM_CACHED,
                                               COMM_UNORDERED,
                                               COMM_NONBLOCKING,
                                               COMM_UNORDERED,
                                               COMM_NONBLOCKING | COMM_RELAXED,
                                               COMM_NONBLOCKING};
    if (write == WRITE_SIGNAL) {
        REQUIRE_STARTED(
            comm_copy_signal(data, value, 1, data + 1, 1, COMM_SIGNAL_SET, FLAGS[write]));
    } else if (write >= WRITE_UNORDERED_ATOMIC) {
        REQUIRE_STARTED(comm_atomic_store(data, *value, FLAGS[write]));
    } else {
        REQUIRE_STARTED(comm_copy(data, value, 1, FLAGS[write]));
    }
}

static void raise_flag(uint64_t *flag, uint64_t value, enum release release) {
    static const comm_flags_t FLAGS[RELEASES] = {0, COMM_RELEASE, COMM_RELEASE | COMM_NONBLOCKING,
                                                 COMM_RELAXED};
    if (release == RELEASE_BY_FENCE) {
        REQUIRE_OK(comm_fence());
    }
    REQUIRE_OK(comm_wait(comm_atomic_store(flag, value, FLAGS[release])));
}

static void await_flag(const uint64_t *flag, uint64_t value, enum acquire acquire) {
    static const comm_flags_t FLAGS[ACQUIRES] = {0, 0, COMM_ACQUIRE,
                                                 COMM_ACQUIRE | COMM_NONBLOCKING, COMM_RELAXED};
    if (acquire == ACQUIRE_BY_WAITING) {
        REQUIRE_OK(comm_wait_until(flag, COMM_EQ, value));
        return;
    }
    for (uint64_t seen = 0; seen != value; sched_yield()) {
        REQUIRE_OK(comm_wait(comm_atomic_load(flag, &seen, FLAGS[acquire])));
    }
    if (acquire == ACQUIRE_BY_FENCE) {
        REQUIRE_OK(comm_fence());
    }
}

static void pass_messages(int writer, int holder, int reader, void (*slow_down)(int locale)) {
    static uint64_t value = UINT64_C(0x0123456789abcdef);
    const struct ends data_ends = ends_shared_by(holder);
    const struct ends flag_ends = ends_shared_by(reader);
    uint64_t *const ready = job_allocate(sizeof *ready, COMM_HOST);
    for (size_t i = 0; i < (size_t)WRITES * RELEASES; i++) {
        const enum write write = (enum write)(i / RELEASES);
        const enum release release = (enum release)(i % RELEASES);
        const enum acquire acquire = (enum acquire)(i % ACQUIRES);
        uint64_t *const data = end_words(data_ends.at[(i + write) % data_ends.count]);
        uint64_t *const flag = end_words(flag_ends.at[i / 3 % flag_ends.count]) + 1024;
        harness_describe("write %d from locale %d to %d, release %d, and acquire %d on locale %d",
                         write, writer, holder, release, acquire, reader);
        value++;
        uint64_t seen = 0;
        if (comm_here() == reader) {
            /* Leaves the old value in the cache, and tells the writer without acquiring. */
            REQUIRE_OK(comm_copy(&seen, data, 1, COMM_CACHED));
            REQUIRE_OK(comm_atomic_store(comm_on(ready, writer), value, COMM_RELEASE));
        }
        if (comm_here() == writer) {
            REQUIRE_OK(comm_wait_until(ready, COMM_EQ, value));
            slow_down(holder);
            write_data(data, &value, write);
            raise_flag(flag, value, release);
            slow_down(-1);
        }
        if (comm_here() == reader) {
            await_flag(flag, value, acquire);
            REQUIRE_OK(comm_copy(&seen, data, 1, COMM_CACHED));
            REQUIRE(seen == value, "the reader found %#" PRIx64 ", not %#" PRIx64, seen, value);
        }
        BARRIER();
    }
    REQUIRE_OK(comm_free(ready));
}

/* With two locales on a node, each of the three legs is in turn the one within it. */
void ordering_check(void (*slow_down)(int locale)) {
    const int neighbour = 1 % comm_num_locales();
    const int last = comm_num_locales() - 1;
    pass_messages(0, last, neighbour, slow_down);
    pass_messages(0, neighbour, last, slow_down);
    pass_messages(last, 0, neighbour, slow_down);
}

static void leave_alone(int locale) {
    (void)locale;
}

START_TEST(release_and_acquire_hold_across_routes) {
    ordering_check(leave_alone);
}
END_TEST

void suite_ordering(void) {
    harness_run_together(release_and_acquire_hold_across_routes);
}
