/* Aggregators: their buffer sizes, and each way of completing their copies. */
#include "stream.h"
#include "suites.h"

static comm_aggregator_t *create(size_t buffer_bytes) {
    comm_aggregator_t *aggregator = NULL;
    REQUIRE_OK(comm_aggregator_create(buffer_bytes, &aggregator));
    REQUIRE(aggregator, "there is no aggregator");
    return aggregator;
}

static void flush(comm_aggregator_t *aggregator) {
    REQUIRE_OK(comm_aggregator_flush(aggregator));
}

static void destroy(comm_aggregator_t *aggregator) {
    REQUIRE_OK(comm_aggregator_destroy(aggregator));
}

static void flush_as_thread(size_t thread, void *aggregator) {
    (void)thread;
    flush(aggregator);
}

static void flush_elsewhere(comm_aggregator_t *aggregator) {
    crew_join(crew_start(1, flush_as_thread, aggregator));
}

static void fence_as_thread(size_t thread, void *context) {
    (void)thread;
    (void)context;
    REQUIRE_OK(comm_fence());
}

static void fence_elsewhere(comm_aggregator_t *aggregator) {
    crew_join(crew_start(1, fence_as_thread, aggregator));
}

static comm_aggregator_t *lasting;

static void copy_and_flush(struct end dst, struct end src) {
    stream_run_mixed((struct stream){dst, src, lasting, 0, flush});
}

START_TEST(one_aggregator_serves_every_pair_of_ends) {
    lasting = create(0);
    drive_each_pair(copy_and_flush);
    destroy(lasting);
}
END_TEST

static void complete_each_way(struct end end) {
    void (*const ways[])(comm_aggregator_t *) = {NULL, fence_elsewhere, flush_elsewhere, destroy};
    const struct end own = end_private(DRIVER, COMM_HOST);
    for (int get = 0; get < 2; get++) {
        comm_aggregator_t *const aggregator = create(0);
        for (size_t i = 0; i < COUNT_OF(ways); i++) {
            stream_run_mixed(
                (struct stream){get ? own : end, get ? end : own, aggregator, 0, ways[i]});
        }
    }
}

START_TEST(a_fence_a_flush_or_destruction_completes_its_copies) {
    drive_each_route(complete_each_way);
}
END_TEST

static void try_buffer_sizes(struct end end) {
    static const size_t BUFFERS[] = {1, 100, 4097, 16 * MIB, SIZE_MAX};
    size_t sizes[400];
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        sizes[i] = i % 50 == 49 ? 1023 : 8;
    }
    const struct end own = end_private(DRIVER, COMM_HOST);
    for (size_t i = 0; i < COUNT_OF(BUFFERS); i++) {
        comm_aggregator_t *const aggregator = create(BUFFERS[i]);
        stream_run((struct stream){end, own, aggregator, 0, flush}, sizes, COUNT_OF(sizes));
        stream_run((struct stream){own, end, aggregator, 0, destroy}, sizes, COUNT_OF(sizes));
    }
}

START_TEST(any_buffer_size_works) {
    drive_each_route(try_buffer_sizes);
}
END_TEST

START_TEST(hundreds_of_aggregators_hold_copies_at_once) {
    enum {
        COUNT = 300
    };
    comm_aggregator_t *aggregators[COUNT];
    uint64_t expected[COUNT];
    uint64_t back[COUNT] = {0};
    uint64_t *const far = end_words((struct end){job_next(), BACKING_EXPOSED, COMM_HOST, false});
    pattern_fill(expected, sizeof expected, 3);
    poke(far, expected, sizeof expected);
    for (size_t i = 0; i < COUNT; i++) {
        aggregators[i] = create(0);
        flush(aggregators[i]);
        REQUIRE_OK(comm_aggregator_copy(aggregators[i], back + i, far + i, 1));
    }
    for (size_t i = 0; i < COUNT; i++) {
        const size_t which = i * 7 % COUNT;
        destroy(aggregators[which]);
        EXPECT_BYTES(back + which, expected + which, sizeof *back);
    }
    destroy(NULL);
}
END_TEST

void suite_aggregators(void) {
    harness_run_together(one_aggregator_serves_every_pair_of_ends);
    harness_run_together(a_fence_a_flush_or_destruction_completes_its_copies);
    harness_run_together(any_buffer_size_works);
    harness_run_together(hundreds_of_aggregators_hold_copies_at_once);
}
