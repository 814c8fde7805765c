/* How a chore is shared out. It needs COMM_COPY_THREADS of 2 or more. */
#include "routes/porters.h"

#include "../support/job.h"
#include "../support/system.h"

#include <stdlib.h>

enum {
    LENGTH = 1001,
    STEP = 10
};

struct tally {
    pthread_t owner;
    /* The owner's parts wait for a porter's, which then takes this long. */
    bool insists;
    double porter_seconds;
    uint64_t porter_came;
    unsigned char visits[LENGTH];
};

static void visit(void *context, size_t first, size_t count) {
    struct tally *const tally = context;
    if (!pthread_equal(pthread_self(), tally->owner)) {
        __atomic_store_n(&tally->porter_came, 1, __ATOMIC_RELEASE);
        system_sleep(tally->porter_seconds);
    } else if (tally->insists && count < LENGTH) {
        system_await(&tally->porter_came, 1);
    }
    REQUIRE(first + count <= LENGTH, "a part ends at %zu", first + count);
    for (size_t i = first; i < first + count; i++) {
        tally->visits[i]++;
    }
}

/* Returns whether a porter came. The tally is freed at once, so that a late porter shows. */
static bool share(bool insists, double porter_seconds) {
    struct tally *const tally = system_allocate(sizeof *tally);
    *tally = (struct tally){
        .owner = pthread_self(), .insists = insists, .porter_seconds = porter_seconds};
    cm_porters_share(&(const struct chore){visit, tally, LENGTH, STEP});
    for (size_t i = 0; i < LENGTH; i++) {
        REQUIRE(tally->visits[i] == 1, "%zu was visited %d times", i, tally->visits[i]);
    }
    const bool came = tally->porter_came != 0;
    free(tally);
    return came;
}

START_TEST(a_late_porter_is_awaited_and_then_all_rest) {
    job_start(1);
    ck_assert(share(true, 0.1));
    const double late_at = system_seconds();
    const bool came = share(true, 0);
    ck_assert(!came || system_seconds() - late_at > 0.5);
    while (!share(true, 0)) {
        system_sleep(0.01);
    }
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

static void *share_often(void *unused) {
    for (int i = 0; i < 3000; i++) {
        share(i % 8 == 0, 0);
    }
    return unused;
}

START_TEST(chores_of_several_threads_are_whole_through_finalize) {
    ck_assert(!share(true, 0));
    job_start(1);
    const pthread_t others[] = {system_start_thread(share_often, NULL),
                                system_start_thread(share_often, NULL)};
    share_often(NULL);
    const pthread_t last = system_start_thread(share_often, NULL);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
    system_join_thread(others[0]);
    system_join_thread(others[1]);
    system_join_thread(last);
    ck_assert(!share(true, 0));
}
END_TEST

int main(int argc, char **argv) {
    const TTest *const tests[] = {a_late_porter_is_awaited_and_then_all_rest,
                                  chores_of_several_threads_are_whole_through_finalize};
    return harness_run_named(argc, argv, tests, COUNT_OF(tests));
}
