/* A bucket sort: each locale takes one range of keys, gets them from all the others, and sorts
 * them.
 *
 * One all-to-all exchanges the counts, and a second the keys. */
#include <communication.h>

#include <stdio.h>
#include <stdlib.h>

#define KEYS_EACH 50000

static void require(int condition) {
    if (!condition) {
        comm_abort(1);
    }
}

static void *allocate(size_t count, size_t size) {
    void *const memory = calloc(count + 1, size);
    require(memory != NULL);
    return memory;
}

static size_t bucket_of(uint32_t key) {
    return (size_t)((uint64_t)key * (uint64_t)comm_num_locales() >> 32);
}

static int ascending(const void *left, const void *right) {
    const uint32_t a = *(const uint32_t *)left;
    const uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* Returns this locale's share of the sorted keys, and stores its length. */
static uint32_t *sort(const uint32_t keys[KEYS_EACH], size_t *count) {
    const size_t locales = (size_t)comm_num_locales();
    size_t *const to_send = allocate(locales, sizeof *to_send);
    size_t *const to_get = allocate(locales, sizeof *to_get);
    size_t *const next = allocate(locales, sizeof *next);
    uint32_t *const outgoing = allocate(KEYS_EACH, sizeof *outgoing);
    for (size_t i = 0; i < KEYS_EACH; i++) {
        to_send[bucket_of(keys[i])]++;
    }
    for (size_t bucket = 1; bucket < locales; bucket++) {
        next[bucket] = next[bucket - 1] + to_send[bucket - 1];
    }
    for (size_t i = 0; i < KEYS_EACH; i++) {
        outgoing[next[bucket_of(keys[i])]++] = keys[i];
    }

    require(comm_all_to_all(COMM_TEAM_ALL, to_get, to_send, 1, 0) == COMM_OK);
    *count = 0;
    for (size_t locale = 0; locale < locales; locale++) {
        *count += to_get[locale];
    }
    uint32_t *const share = allocate(*count, sizeof *share);
    require(comm_all_to_all_counts(COMM_TEAM_ALL, share, to_get, outgoing, to_send, 0) == COMM_OK);
    qsort(share, *count, sizeof *share, ascending);

    free(to_send);
    free(to_get);
    free(next);
    free(outgoing);
    return share;
}

/* Of all locales' keys together, whatever their order. */
static uint64_t fingerprint(const uint32_t *keys, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t mixed = (keys[i] + UINT64_C(1)) * 0x9e3779b97f4a7c15U;
        sum += mixed ^ mixed >> 29;
    }
    require(comm_all_reduce(COMM_TEAM_ALL, &sum, &sum, 1, COMM_SUM, 0) == COMM_OK);
    return sum;
}

/* The scan gives the largest key of all lower locales. */
static int is_in_order(const uint32_t *share, size_t count) {
    const uint32_t last = count > 0 ? share[count - 1] : 0;
    uint32_t before = 0;
    require(comm_exclusive_scan(COMM_TEAM_ALL, &before, &last, 1, COMM_MAX, 0) == COMM_OK);
    for (size_t i = 0; i < count; before = share[i++]) {
        if (share[i] < before) {
            return 0;
        }
    }
    return 1;
}

int main(void) {
    if (comm_init() != COMM_OK) {
        return 1;
    }
    static uint32_t keys[KEYS_EACH];
    uint64_t random = (uint64_t)comm_here();
    for (size_t i = 0; i < KEYS_EACH; i++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        keys[i] = (uint32_t)(random >> 32);
    }

    size_t count = 0;
    uint32_t *const share = sort(keys, &count);

    const uint64_t before = fingerprint(keys, KEYS_EACH);
    const uint64_t after = fingerprint(share, count);
    const int right = is_in_order(share, count) && before == after;
    printf("locale %d sorted %zu keys: %s\n", comm_here(), count, right ? "verified" : "WRONG");
    free(share);
    return comm_finalize() != COMM_OK || !right;
}
