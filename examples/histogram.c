/* A histogram whose bins are spread over all locales, each of which counts samples of its own.
 *
 * Unordered atomics travel in batches, and the owner of a bin applies them. */
#include <communication.h>

#include <stdio.h>

#define BINS_EACH 1000
#define SAMPLES 100000

/* Any locale can repeat another's samples from its seed, which is how the result is checked. */
static long next_bin(uint64_t *random) {
    *random = *random * 6364136223846793005U + 1442695040888963407U;
    return (long)(*random >> 33) % ((long)BINS_EACH * comm_num_locales());
}

static int count_wrong_bins(const long *bins) {
    long expected[BINS_EACH] = {0};
    for (int locale = 0; locale < comm_num_locales(); locale++) {
        uint64_t random = (uint64_t)locale;
        for (int i = 0; i < SAMPLES; i++) {
            const long bin = next_bin(&random);
            expected[bin % BINS_EACH] += bin / BINS_EACH == comm_here();
        }
    }
    int wrong = 0;
    for (int bin = 0; bin < BINS_EACH; bin++) {
        wrong += bins[bin] != expected[bin];
    }
    return wrong;
}

int main(void) {
    if (comm_init() != COMM_OK) {
        return 1;
    }
    /* The bins come zeroed, and every locale has its own by the time that this returns. */
    long *const bins = comm_alloc(BINS_EACH, sizeof *bins, COMM_HOST);
    if (!bins) {
        comm_abort(1);
    }

    uint64_t random = (uint64_t)comm_here();
    for (int i = 0; i < SAMPLES; i++) {
        const long bin = next_bin(&random);
        long *const share = comm_on(bins, (int)(bin / BINS_EACH));
        comm_atomic_add(share + bin % BINS_EACH, 1, NULL, COMM_UNORDERED);
    }
    /* A fence would complete this locale's adds; the barrier also waits for the others'. */
    if (comm_barrier(COMM_TEAM_ALL) != COMM_OK) {
        comm_abort(1);
    }

    const int wrong = count_wrong_bins(bins);
    printf("locale %d holds %d bins: %s\n", comm_here(), BINS_EACH, wrong ? "WRONG" : "verified");
    return comm_finalize() != COMM_OK || wrong;
}
