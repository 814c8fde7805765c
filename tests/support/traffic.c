#include "traffic.h"

#include "job.h"
#include "pattern.h"
#include "system.h"

#include <stdlib.h>

#define TRAFFIC_BYTES (2 * MIB + 1)

struct traffic traffic_create(void) {
    const struct traffic traffic = {job_allocate(TRAFFIC_BYTES, COMM_HOST),
                                    system_allocate(TRAFFIC_BYTES)};
    REQUIRE(comm_expose_symmetric(traffic.exposed, TRAFFIC_BYTES), "the exposure failed");
    return traffic;
}

void traffic_destroy(struct traffic traffic) {
    REQUIRE_OK(comm_free(traffic.allocated));
    REQUIRE_OK(comm_unexpose(traffic.exposed));
    free(traffic.exposed);
}

static void put_and_get(unsigned char *far, size_t bytes, uint64_t seed) {
    unsigned char *out = pattern_new(bytes, seed);
    unsigned char *back = system_allocate(bytes);
    REQUIRE_OK(comm_copy(far, out, bytes, 0));
    REQUIRE_OK(comm_copy(back, far, bytes, 0));
    EXPECT_BYTES(back, out, bytes);
    free(back);
    free(out);
}

void traffic_send(struct traffic traffic, int locale) {
    const size_t sizes[] = {8, 20000, TRAFFIC_BYTES};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        put_and_get(comm_on(traffic.allocated, locale), sizes[i], sizes[i] + (size_t)locale);
        put_and_get(comm_on(traffic.exposed, locale), sizes[i], sizes[i] + (size_t)locale);
    }
}

void traffic_verify(struct traffic traffic) {
    EXPECT_PATTERN(traffic.allocated, TRAFFIC_BYTES, TRAFFIC_BYTES + (size_t)comm_here());
    EXPECT_PATTERN(traffic.exposed, TRAFFIC_BYTES, TRAFFIC_BYTES + (size_t)comm_here());
}

void traffic_exchange(void) {
    const struct traffic traffic = traffic_create();
    traffic_send(traffic, job_next());
    BARRIER();
    traffic_verify(traffic);
    traffic_destroy(traffic);
}
