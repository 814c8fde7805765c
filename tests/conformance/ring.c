#include "ring.h"

#include "suites.h"

#include <stdlib.h>

unsigned char *ring_next_pointer(void *own) {
    static void **inbox;
    if (!inbox) {
        inbox = job_allocate(sizeof *inbox, COMM_HOST);
    }
    void *global = comm_global(own);
    BARRIER();
    REQUIRE_OK(comm_copy(comm_on(inbox, job_previous()), &global, 1, 0));
    BARRIER();
    return *inbox;
}

void ring_exchange(unsigned char *next, const unsigned char *own, size_t bytes,
                   comm_memory_t where) {
    static uint64_t seed;
    seed += (uint64_t)comm_num_locales();
    unsigned char *data = pattern_new(bytes, seed + (uint64_t)job_next());
    unsigned char *back = system_allocate(bytes);
    BARRIER();
    REQUIRE_OK(comm_copy(next, data, bytes, 0));
    REQUIRE_OK(comm_copy(back, next, bytes, 0));
    EXPECT_BYTES(back, data, bytes);
    BARRIER();
    EXPECT_BUFFER(own, bytes, seed + (uint64_t)comm_here(), where);
    BARRIER();
    free(back);
    free(data);
}
