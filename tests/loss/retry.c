/* Two locales lose each other during comm_init, and try again. */
#include "../support/job.h"
#include "../support/system.h"

#undef KIB
#undef MIB

#include "base/status.h"
#include "network/network.h"

#include <stdatomic.h>

static const struct transport *inner;
static atomic_bool refusing = true;

static void send_or_refuse(struct link *link, const void *header, size_t header_bytes,
                           struct buffer payload, struct completion *completion) {
    if (((const struct message_header *)header)->type == MESSAGE_SIGNAL && atomic_load(&refusing)) {
        completion->done(completion, EXPLAIN(COMM_ERR_SYSTEM, "the test refuses a message"));
        return;
    }
    inner->send(link, header, header_bytes, payload, completion);
}

START_TEST(a_loss_in_a_failed_init_is_forgotten) {
    static struct transport unreliable;
    inner = cm_transport;
    unreliable = *inner;
    unreliable.send = send_or_refuse;
    cm_transport = &unreliable;
    ck_assert_int_eq(comm_init(), COMM_ERR_PEER_LOST);
    atomic_store(&refusing, false);

    job_start(2);
    uint64_t *const word = job_allocate(sizeof *word, COMM_HOST);
    if (comm_here() == 0) {
        system_sleep(0.1);
        REQUIRE_OK(comm_atomic_store(comm_on(word, 1), 1, 0));
    } else {
        REQUIRE_OK(comm_wait_until(word, COMM_EQ, 1));
        ck_assert_uint_eq(*word, 1);
    }
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

int main(int argc, char **argv) {
    const TTest *const tests[] = {a_loss_in_a_failed_init_is_forgotten};
    return harness_run_named(argc, argv, tests, COUNT_OF(tests));
}
