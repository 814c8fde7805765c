/* Index-gather: every locale reads random words of a table that is spread over all of them.
 *
 * The loop is the one you would write for shared memory. COMM_UNORDERED lets the library pack its
 * reads into a few large messages. */
#include <communication.h>

#include <stdio.h>

#define WORDS_EACH 10000
#define READS 100000

static long entry(long index) {
    return 3 * index + 1;
}

int main(void) {
    static long indices[READS];
    static long results[READS];
    if (comm_init() != COMM_OK) {
        return 1;
    }
    const int here = comm_here();
    const int locales = comm_num_locales();

    /* Word i lies on locale i % locales. */
    long *const table = comm_alloc(WORDS_EACH, sizeof *table, COMM_HOST);
    if (!table) {
        comm_abort(1);
    }
    for (long place = 0; place < WORDS_EACH; place++) {
        table[place] = entry(place * locales + here);
    }
    uint64_t random = (uint64_t)here;
    for (int i = 0; i < READS; i++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        indices[i] = (long)(random >> 33) % ((long)WORDS_EACH * locales);
    }
    comm_barrier(COMM_TEAM_ALL);

    for (int i = 0; i < READS; i++) {
        const long *const share = comm_on(table, (int)(indices[i] % locales));
        comm_copy(&results[i], share + indices[i] / locales, 1, COMM_UNORDERED);
    }
    /* Only now do the results hold anything, and this is where a failed read would show. */
    if (comm_fence() != COMM_OK) {
        comm_abort(1);
    }

    int wrong = 0;
    for (int i = 0; i < READS; i++) {
        wrong += results[i] != entry(indices[i]);
    }
    printf("locale %d gathered %d words: %s\n", here, READS, wrong ? "WRONG" : "verified");
    return comm_finalize() != COMM_OK || wrong;
}
