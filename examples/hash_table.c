/* A hash table with linear probing, spread over all locales and filled by all at once.
 *
 * A compare-exchange claims a slot, so there is no lock and the slot's owner takes no part.
 * Lookups come after a barrier, when nothing changes any more, so they may use the cache. */
#include <communication.h>

#include <stdbool.h>
#include <stdio.h>

#define KEYS_EACH 200
/* With half of the slots empty, every search ends soon. */
#define SLOTS_EACH (2 * KEYS_EACH)
#define EMPTY 0

struct slot {
    uint64_t key;
    double value;
};

static void require(comm_status_t status) {
    if (status != COMM_OK) {
        comm_abort(1);
    }
}

/* A global pointer to the slot that a search for `key` tries after `probes` others. */
static struct slot *slot_for(struct slot *table, uint64_t key, uint64_t probes) {
    const uint64_t hash = key * key * 0x9e3779b97f4a7c15U >> 32;
    const uint64_t index = (hash + probes) % ((uint64_t)comm_num_locales() * SLOTS_EACH);
    return comm_on(table, (int)(index / SLOTS_EACH)) + index % SLOTS_EACH;
}

static void insert(struct slot *table, uint64_t key, double value) {
    for (uint64_t probes = 0;; probes++) {
        struct slot *const slot = slot_for(table, key, probes);
        uint64_t found = EMPTY;
        /* Relaxed, or each claim would first wait for the values that are still on their way. */
        require(comm_atomic_compare_exchange(&slot->key, EMPTY, key, &found, COMM_RELAXED));
        if (found == EMPTY || found == key) {
            require(comm_copy(&slot->value, &value, 1, COMM_UNORDERED));
            return;
        }
    }
}

static bool look_up(struct slot *table, uint64_t key, double *value) {
    for (uint64_t probes = 0;; probes++) {
        struct slot slot = {0};
        require(comm_copy(&slot, slot_for(table, key, probes), 1, COMM_CACHED));
        if (slot.key == key || slot.key == EMPTY) {
            *value = slot.value;
            return slot.key == key;
        }
    }
}

/* Always odd, so that even keys are known to be absent. */
static uint64_t key_of(int locale, int number) {
    return 2 * ((uint64_t)locale * KEYS_EACH + (uint64_t)number) + 1;
}

int main(void) {
    if (comm_init() != COMM_OK) {
        return 1;
    }
    const int here = comm_here();
    const int next = (here + 1) % comm_num_locales();
    struct slot *const table = comm_alloc(SLOTS_EACH, sizeof *table, COMM_HOST);
    if (!table) {
        comm_abort(1);
    }

    for (int number = 0; number < KEYS_EACH; number++) {
        const uint64_t key = key_of(here, number);
        insert(table, key, (double)key / 2);
    }
    require(comm_barrier(COMM_TEAM_ALL));

    int wrong = 0;
    for (int number = 0; number < KEYS_EACH; number++) {
        const uint64_t key = key_of(next, number);
        double value = 0;
        wrong += !look_up(table, key, &value) || value != (double)key / 2;
        wrong += look_up(table, key + 1, &value);
    }
    printf("locale %d looked up the keys of locale %d: %s\n", here, next,
           wrong ? "WRONG" : "verified");
    return comm_finalize() != COMM_OK || wrong;
}
