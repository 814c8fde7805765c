/* Every kind of destination with every kind of source. */
#include "batch.h"
#include "suites.h"

#include <string.h>

enum {
    DRIVER = 0
};

START_TEST(every_pairing_copies_at_every_offset) {
    static const size_t SIZES[] = {1,  2,   3,   4,    7,    8,    9,     16,
                                   31, 100, 255, 1000, 4097, 9000, 33000, 70001};
    const size_t count = COUNT_OF(SIZES);
    const struct ends ends = ends_seen_by(DRIVER);
    for (size_t pairing = 0; pairing < ends.count * ends.count; pairing++) {
        struct batch_copy copies[COUNT_OF(SIZES)];
        for (size_t i = 0; i < count; i++) {
            copies[i] = (struct batch_copy){.bytes = SIZES[(i + pairing) % count],
                                            .dst_offset = i,
                                            .src_offset = (7 * i + pairing / 3) % count,
                                            .flags = batch_flags(i + pairing)};
        }
        const struct batch batch = {.driver = DRIVER,
                                    .dst = ends.at[pairing / ends.count],
                                    .src = ends.at[pairing % ends.count]};
        batch_run(batch, copies, count);
    }
}
END_TEST

static void expect_traffic(struct end dst, struct end src, size_t bytes) {
    const uint64_t messages = comm_counter("network-messages");
    const uint64_t carried = comm_counter("network-bytes");
    const int here = comm_here();
    bool right = messages > 0;
    if (strcmp(end_route(dst, src), "network") != 0) {
        right = messages == 0 && carried == 0;
    } else if (dst.locale == here || src.locale == here) {
        right = right && carried >= bytes && carried < 2 * bytes;
    } else if (comm_node_of(dst.locale) != comm_node_of(here) &&
               comm_node_of(src.locale) != comm_node_of(here)) {
        /* The bytes go from owner to owner, and not through the caller. */
        right = right && carried < bytes;
    }
    REQUIRE(right, "%zu bytes by %s counted as %" PRIu64 " messages and %" PRIu64 " bytes", bytes,
            end_route(dst, src), messages, carried);
}

static void expect_route(struct end dst, struct end src) {
    const size_t bytes = 4 * KIB;
    unsigned char *to = end_pointer(dst) + bytes;
    const unsigned char *from = end_pointer(src);
    end_describe(dst, src);
    const char *route = comm_route(to, from);
    REQUIRE(route && strcmp(route, end_route(dst, src)) == 0, "the route is %s, not %s",
            route ? route : "NULL", end_route(dst, src));

    /* The first copy may send messages to attach to the memory. */
    REQUIRE_OK(comm_copy(to, from, bytes, 0));
    comm_counters_reset();
    REQUIRE_OK(comm_copy(to, from, bytes, 0));
    expect_traffic(dst, src, bytes);
}

START_TEST(every_pairing_takes_its_route) {
    const int driver = comm_num_locales() - 1;
    const struct ends ends = ends_seen_by(driver);
    for (size_t pairing = 0; pairing < ends.count * ends.count && comm_here() == driver;
         pairing++) {
        expect_route(ends.at[pairing / ends.count], ends.at[pairing % ends.count]);
    }
}
END_TEST

START_TEST(counters_reset_to_zero) {
    static const char *const NAMES[] = {"network-messages", "network-bytes", "cache-hits",
                                        "cache-misses"};
    comm_counters_reset();
    capture_begin();
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        ck_assert_uint_eq(comm_counter(NAMES[i]), 0);
    }
    ck_assert_str_eq(capture_end(), "");
}
END_TEST

START_TEST(a_count_is_of_elements) {
    struct triple {
        int32_t field[3];
    };
    static const struct triple constants[3] = {{{1, 2, 3}}, {{4, 5, 6}}, {{7, 8, 9}}};
    struct triple *inbox = job_allocate(sizeof constants, COMM_HOST);
    ck_assert_int_eq(comm_copy(comm_on(inbox, job_next()), constants, 2, 0), COMM_OK);
    BARRIER();
    EXPECT_BYTES(inbox, constants, 2 * sizeof *inbox);
    EXPECT_ZEROS(inbox + 2, sizeof *inbox);

    struct triple on_stack[2] = {0};
    ck_assert_int_eq(comm_copy(on_stack, comm_on(inbox, job_next()) + 1, 1, 0), COMM_OK);
    EXPECT_BYTES(on_stack, constants + 1, sizeof *inbox);
    EXPECT_ZEROS(on_stack + 1, sizeof *inbox);
    ck_assert_int_eq(comm_free(inbox), COMM_OK);
}
END_TEST

START_TEST(zero_elements_succeed_whatever_the_pointers) {
    unsigned char byte = 1;
    unsigned char *exposed = end_arena((struct end){.backing = BACKING_EXPOSED});
    unsigned char *const pointers[] = {NULL, &byte, comm_on(exposed, job_next()) + 2 * ARENA_BYTES,
                                       comm_on(exposed, -1), comm_global(&byte)};
    const size_t count = COUNT_OF(pointers);
    for (size_t i = 0; i < count * count; i++) {
        ck_assert_int_eq(comm_copy(pointers[i / count], pointers[i % count], 0, batch_flags(i)),
                         COMM_OK);
    }
    ck_assert_uint_eq(byte, 1);
}
END_TEST

void suite_pairings(void) {
    harness_run_together(every_pairing_copies_at_every_offset);
    harness_run_together(every_pairing_takes_its_route);
    harness_run_together(counters_reset_to_zero);
    harness_run_together(a_count_is_of_elements);
    harness_run_together(zero_elements_succeed_whatever_the_pointers);
}
