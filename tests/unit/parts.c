/* The parts that need no job: the range set, the message decoder and the log of failures. */
#include "base/extents.h"
#include "base/job.h"
#include "completion/failures.h"
#include "network/message.h"

#include <check.h>
#include <stdlib.h>

enum {
    PLACES = 512
};

static bool model_fit(const bool used[PLACES], uint64_t length, uint64_t *start) {
    uint64_t run = 0;
    for (uint64_t place = 0; place < PLACES; place++) {
        run = used[place] ? 0 : run + 1;
        if (run == length) {
            *start = place + 1 - length;
            return true;
        }
    }
    return false;
}

START_TEST(extents_agree_with_a_bitmap) {
    struct extents set = {0};
    bool used[PLACES] = {false};
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        const uint64_t place = (uint64_t)rand_r(&seed) % PLACES;
        const struct extent *const found = cm_extents_find(&set, place, 1);
        ck_assert(used[place] == (found != NULL));
        uint64_t start = 0;
        uint64_t length = 1 + (uint64_t)rand_r(&seed) % 24;
        if (found != NULL && rand_r(&seed) % 2 == 0) {
            start = found->start;
            length = found->end - start;
            cm_extents_remove(&set, start);
        } else {
            uint64_t expected = 0;
            const bool fits = model_fit(used, length, &expected);
            ck_assert(fits == cm_extents_fit(&set, 0, PLACES, length, &start));
            ck_assert(!fits || (start == expected && cm_extents_add(&set, start, length, NULL)));
            length = fits ? length : 0;
        }
        for (uint64_t i = start; i < start + length; i++) {
            used[i] = !used[i];
        }
    }
    cm_extents_clear(&set);
}
END_TEST

static bool decodes(struct message_header header, size_t header_bytes, size_t bytes, bool offered) {
    static char payload;
    const struct arrival arrival = {&header, header_bytes, bytes, offered ? NULL : &payload,
                                    offered ? &payload : NULL};
    struct incoming message;
    return cm_message_decode(&arrival, &message) == NULL;
}

START_TEST(the_decoder_checks_every_field) {
    cm_job.key = 77;
    cm_job.here = 0;
    cm_job.size = 3;
    const struct message_header good = {.job_key = 77,
                                        .version = PROTOCOL_VERSION,
                                        .type = MESSAGE_PUT,
                                        .source = 2,
                                        .payload_bytes = 8};
    ck_assert(decodes(good, sizeof good, 8, false));
    ck_assert(!decodes(good, sizeof good - 1, 8, false));
    ck_assert(!decodes(good, sizeof good, 9, false));
    ck_assert(!decodes(good, sizeof good, 8, true));
    struct message_header bad[] = {good, good, good, good, good, good, good};
    bad[0].job_key++;
    bad[1].version++;
    bad[2].type = MESSAGE_TYPES;
    bad[3].stream = STREAMS;
    bad[4].source = 3;
    bad[5].source = -1;
    bad[6].source = 0;
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        ck_assert_msg(!decodes(bad[i], sizeof good, 8, false), "header %zu was accepted", i);
    }
    struct message_header bulk = good;
    bulk.payload_bytes = PIECE_BYTES;
    ck_assert(decodes(bulk, sizeof bulk, PIECE_BYTES, true));
    bulk.stream = STREAM_CONTROL;
    ck_assert(!decodes(bulk, sizeof bulk, PIECE_BYTES, true));
    bulk.stream = STREAM_NONE;
    bulk.payload_bytes++;
    ck_assert(!decodes(bulk, sizeof bulk, PIECE_BYTES + 1, true));
}
END_TEST

START_TEST(a_flood_of_failures_hides_none_from_its_thread) {
    const uint64_t self = cm_failures_thread();
    const struct site site = {"here.c", 1};
    cm_failures_add(1, COMM_ERR_GPU, self, site, "ours");
    comm_status_t pushed_out = 0;
    for (comm_status_t handle = 2; handle < 5000; handle++) {
        pushed_out = cm_failures_add(handle, COMM_ERR_BOUNDS, self + 1, site, "theirs");
    }
    ck_assert_int_gt(pushed_out, 1);
    ck_assert_int_eq(cm_failures_take(4999), COMM_ERR_BOUNDS);
    ck_assert_int_eq(cm_failures_take_all(), COMM_ERR_GPU);
    ck_assert_ptr_nonnull(strstr(communication_last_error(), "here.c:1: ours"));
    ck_assert_int_eq(cm_failures_take_all(), COMM_OK);
    cm_failures_clear();
}
END_TEST

int main(void) {
    TCase *const tests = tcase_create("parts");
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, extents_agree_with_a_bitmap);
    tcase_add_test(tests, the_decoder_checks_every_field);
    tcase_add_test(tests, a_flood_of_failures_hides_none_from_its_thread);
    Suite *const suite = suite_create("parts");
    suite_add_tcase(suite, tests);
    SRunner *const runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    const int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
