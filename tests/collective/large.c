/* Counts past 2^31. */
#include "suites.h"

/* The period is prime, so that data from 2^31 or 2^32 elements away differs. */
#define PERIOD 251
#define LARGE_COUNT (2 * GIB + 4099)

static void fill(uint8_t *bytes, size_t count, int factor) {
    for (size_t i = 0, phase = 0; i < count; i++, phase = phase + 1 < PERIOD ? phase + 1 : 0) {
        bytes[i] = (uint8_t)(phase * (size_t)factor);
    }
}

static void expect(const uint8_t *bytes, size_t count, size_t first, int factor) {
    for (size_t i = 0, phase = first % PERIOD; i < count;
         i++, phase = phase + 1 < PERIOD ? phase + 1 : 0) {
        REQUIRE(bytes[i] == (uint8_t)(phase * (size_t)factor), "byte %zu is wrong", i);
    }
}

static void try_large(uint8_t *bytes) {
    const int own = comm_here() + 1;
    fill(bytes, LARGE_COUNT, own);
    REQUIRE_OK(comm_all_reduce(COMM_TEAM_ALL, bytes, bytes, LARGE_COUNT, COMM_SUM, 0));
    expect(bytes, LARGE_COUNT, 0, 3);
    fill(bytes, LARGE_COUNT, own);
    REQUIRE_OK(comm_broadcast(COMM_TEAM_ALL, bytes, LARGE_COUNT, 1, 0));
    expect(bytes, LARGE_COUNT, 0, 2);
    REQUIRE_OK(comm_reduce(COMM_TEAM_ALL, bytes, bytes, LARGE_COUNT, COMM_SUM, 1, 0));
    expect(bytes, LARGE_COUNT, 0, 2 * own);
    REQUIRE_OK(comm_exclusive_scan(COMM_TEAM_ALL, bytes, bytes, LARGE_COUNT, COMM_SUM, 0));
    expect(bytes, LARGE_COUNT, 0, 2 * comm_here());

    fill(bytes, 2 * LARGE_COUNT, own);
    REQUIRE_OK(comm_reduce_scatter(COMM_TEAM_ALL, bytes, bytes, LARGE_COUNT, COMM_SUM, 0));
    expect(bytes, LARGE_COUNT, (size_t)comm_here() * LARGE_COUNT, 3);
    uint8_t *const place = bytes + (size_t)comm_here() * LARGE_COUNT;
    fill(place, LARGE_COUNT, own);
    REQUIRE_OK(comm_all_gather(COMM_TEAM_ALL, bytes, place, LARGE_COUNT, 0));
    expect(bytes, LARGE_COUNT, 0, 1);
    expect(bytes + LARGE_COUNT, LARGE_COUNT, 0, 2);

    const size_t counts[] = {comm_here() == 1 ? LARGE_COUNT : 0,
                             comm_here() == 0 ? LARGE_COUNT : 0};
    fill(bytes, LARGE_COUNT, own + 2);
    REQUIRE_OK(
        comm_all_to_all_counts(COMM_TEAM_ALL, bytes + LARGE_COUNT, counts, bytes, counts, 0));
    expect(bytes + LARGE_COUNT, LARGE_COUNT, 0, 5 - own);
}

START_TEST(counts_may_pass_two_to_the_31) {
    ck_assert_int_eq(comm_num_locales(), 2);
    uint8_t *const plain = system_allocate(2 * LARGE_COUNT);
    try_large(plain);
    free(plain);
    if (comm_team_size(COMM_TEAM_NODE) == 2) {
        uint8_t *const shared = job_allocate(2 * LARGE_COUNT, COMM_HOST);
        try_large(shared);
        REQUIRE_OK(comm_free(shared));
    }
}
END_TEST

void suite_large(void) {
    harness_run_together(counts_may_pass_two_to_the_31);
}
