/* Two jobs of two locales on one node, which this program starts itself. They use the same global
 * addresses, and each has a message of its own delivered to the other, as a reused port might. */
#include "../support/job.h"

#undef KIB
#undef MIB

#include "base/job.h"
#include "completion/wait.h"
#include "network/network.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    JOBS = 2,
    SIZE = 2,
    MOST_BYTES = 1 << 16
};

static struct {
    pthread_barrier_t everyone;
    struct {
        char given[MOST_BYTES];
        char address[MOST_BYTES];
        uint64_t key;
    } locales[JOBS][SIZE];
} * shared;

static int job;
static int rank;
static struct message_header last_put;
static atomic_bool completed;

static void meet_everyone(void) {
    pthread_barrier_wait(&shared->everyone);
}

static int exchange(const void *mine, void *all, size_t bytes_each, void *unused) {
    (void)unused;
    REQUIRE(bytes_each <= MOST_BYTES, "a card has %zu bytes", bytes_each);
    memcpy(shared->locales[job][rank].given, mine, bytes_each);
    meet_everyone();
    for (size_t i = 0; i < SIZE; i++) {
        memcpy((char *)all + i * bytes_each, shared->locales[job][i].given, bytes_each);
    }
    meet_everyone();
    return 0;
}

static comm_status_t open_and_tell(const struct transport_events *events, size_t header_bytes,
                                   struct transport_facts *facts) {
    const comm_status_t status = cm_ucx_transport.open(events, header_bytes, facts);
    const struct buffer address = facts->addresses[REACH_CARDS];
    REQUIRE(status == COMM_OK && address.bytes <= MOST_BYTES, "UCX gave no usable address");
    memcpy(shared->locales[job][rank].address, address.address, address.bytes);
    return status;
}

static void send_and_note(struct link *link, const void *header, size_t header_bytes,
                          struct buffer payload, struct completion *completion) {
    if (((const struct message_header *)header)->type == MESSAGE_PUT) {
        memcpy(&last_put, header, sizeof last_put);
    }
    cm_ucx_transport.send(link, header, header_bytes, payload, completion);
}

static void complete(struct completion *completion, comm_status_t status) {
    (void)completion;
    REQUIRE_OK(status);
    atomic_store(&completed, true);
    cm_engine_note_event();
}

static bool has_completed(void *unused) {
    (void)unused;
    return atomic_load(&completed);
}

static bool has_refused(void *unused) {
    (void)unused;
    return comm_counter("network-refusals") > 0;
}

static void unlock_and_await_completion(void) {
    cm_engine_disturb();
    cm_engine_unlock();
    cm_wait(&(const struct wait){.done = has_completed});
    atomic_store(&completed, false);
}

static void repeat_put_to_the_other_job(uint64_t value) {
    struct completion completion = {complete};
    struct link *link = NULL;
    cm_engine_lock();
    REQUIRE_OK(
        cm_ucx_transport.connect(shared->locales[1 - job][1 - rank].address, false, NULL, &link));
    cm_ucx_transport.send(link, &last_put, sizeof last_put,
                          (struct buffer){.address = &value, .bytes = sizeof value}, &completion);
    unlock_and_await_completion();
    cm_wait(&(const struct wait){.done = has_refused});
    meet_everyone();
    cm_engine_lock();
    cm_ucx_transport.disconnect(link, false, &completion);
    unlock_and_await_completion();
    meet_everyone();
}

START_TEST(two_jobs_cannot_reach_each_other) {
    static struct transport transport;
    static uint64_t exposed;
    transport = cm_ucx_transport;
    transport.open = open_and_tell;
    transport.send = send_and_note;
    cm_transport = &transport;
    REQUIRE_OK(comm_init_with(rank, SIZE, exchange, NULL));
    shared->locales[job][rank].key = cm_job.key;
    uint64_t *const allocated = job_allocate(sizeof *allocated, COMM_HOST);
    uint64_t *const remote = comm_on((uint64_t *)comm_expose_symmetric(&exposed, 8), 1 - rank);

    const uint64_t value = 100 + (uint64_t)job;
    REQUIRE_OK(comm_copy(comm_on(allocated, 1 - rank), &value, 1, 0));
    REQUIRE_OK(comm_copy(remote, &value, 1, 0));
    ck_assert_str_eq(comm_route(comm_on(allocated, 1 - rank), &value), "shared-memory");
    ck_assert_uint_eq(last_put.arguments[0], (uintptr_t)remote);
    meet_everyone();
    ck_assert_uint_eq(shared->locales[job][1 - rank].key, cm_job.key);
    ck_assert_uint_ne(shared->locales[1 - job][rank].key, cm_job.key);

    repeat_put_to_the_other_job(value);
    BARRIER();
    ck_assert_uint_eq(comm_counter("network-refusals"), 1);
    ck_assert_uint_eq(*allocated, value);
    ck_assert_uint_eq(exposed, value);
    REQUIRE_OK(comm_finalize());
}
END_TEST

int main(void) {
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(shared != MAP_FAILED, "mmap failed");
    pthread_barrierattr_t attributes;
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&shared->everyone, &attributes, JOBS * SIZE);
    for (int i = 0; i < JOBS * SIZE; i++) {
        const pid_t child = fork();
        REQUIRE(child >= 0, "fork failed");
        if (child == 0) {
            job = i / SIZE;
            rank = i % SIZE;
            harness_set_locale(rank);
            harness_run(two_jobs_cannot_reach_each_other);
            return EXIT_SUCCESS;
        }
    }
    /* After a failure, the others end by their own watchdogs. */
    bool passed = true;
    for (int status = 0; wait(&status) > 0;) {
        passed &= status == 0;
    }
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
