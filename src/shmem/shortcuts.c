#include "shmem/shortcuts.h"

#include <stdlib.h>

struct shortcut *cm_shmem_shortcuts[SHORTCUT_SLOTS];

static struct shortcut *all;

/* False if Communication's inline table does not have the region, or is just changing. */
static bool find_region(const void *address, struct communication_twin *region) {
    const struct communication_twin *const twin =
        &communication_table_v1.twins[communication_twin_index((uintptr_t)address)];
    /* This enters it there. */
    (void)communication_on(address, cm_shmem.my_pe);
    region->version = COMM_DETAIL_ACQUIRE(twin->version);
    region->address = COMM_DETAIL_ACQUIRE(twin->address);
    region->bytes = COMM_DETAIL_ACQUIRE(twin->bytes);
    region->offset = COMM_DETAIL_ACQUIRE(twin->offset);
    return (region->version & ~UINT64_C(1)) == COMM_DETAIL_RELAXED(twin->version) &&
           (uintptr_t)address - region->address < region->bytes &&
           region->bytes >= SHORTCUT_ELEMENT_BYTES;
}

static struct shortcut *find_or_make(uintptr_t address) {
    struct shortcut *shortcut = all;
    while (shortcut != NULL && shortcut->address != address) {
        shortcut = shortcut->next;
    }
    const size_t pes = (size_t)cm_shmem.n_pes;
    if (shortcut == NULL &&
        (shortcut = calloc(1, sizeof *shortcut + pes * sizeof(uintptr_t))) != NULL) {
        *shortcut = (struct shortcut){.address = address, .pes = (unsigned)pes, .next = all};
        all = shortcut;
    }
    return shortcut;
}

struct shortcut *cm_shmem_shortcut_take(const void *address) {
    struct communication_twin region;
    struct shortcut *const shortcut =
        find_region(address, &region) ? find_or_make(region.address) : NULL;
    if (shortcut != NULL && shortcut->users++ == 0) {
        shortcut->offset = region.offset;
        __atomic_store_n(&shortcut->span, region.bytes - (SHORTCUT_ELEMENT_BYTES - 1),
                         __ATOMIC_RELEASE);
        for (uintptr_t slot = region.address >> SHORTCUT_SLOT_BITS;
             slot <= (region.address + region.bytes - 1) >> SHORTCUT_SLOT_BITS; slot++) {
            __atomic_store_n(&cm_shmem_shortcuts[slot % SHORTCUT_SLOTS], shortcut,
                             __ATOMIC_RELEASE);
        }
    }
    return shortcut;
}

void cm_shmem_shortcut_return(struct shortcut *shortcut) {
    if (shortcut != NULL && --shortcut->users == 0) {
        __atomic_store_n(&shortcut->span, 0, __ATOMIC_RELAXED);
        __atomic_store_n(&shortcut->has_neighbour, false, __ATOMIC_RELAXED);
        for (size_t pe = 0; pe < shortcut->pes; pe++) {
            __atomic_store_n(&shortcut->mapped[pe], 0, __ATOMIC_RELAXED);
        }
    }
}

void cm_shmem_shortcut_learn(const void *place, int pe) {
    struct shortcut *const shortcut = shortcut_for(place, pe);
    uintptr_t base = 0;
    if (shortcut != NULL &&
        communication_inline_resolve(communication_address_make((uint64_t)pe, shortcut->offset),
                                     shortcut->span + (SHORTCUT_ELEMENT_BYTES - 1), &base)) {
        __atomic_store_n(&shortcut->mapped[pe], base, __ATOMIC_RELEASE);
        if (pe != cm_shmem.my_pe) {
            __atomic_store_n(&shortcut->has_neighbour, true, __ATOMIC_RELAXED);
        }
    }
}

void cm_shmem_shortcuts_hide(void) {
    for (struct shortcut *shortcut = all; shortcut != NULL; shortcut = shortcut->next) {
        __atomic_store_n(&shortcut->span, 0, __ATOMIC_RELAXED);
    }
}

void cm_shmem_shortcuts_close(void) {
    for (size_t slot = 0; slot < SHORTCUT_SLOTS; slot++) {
        __atomic_store_n(&cm_shmem_shortcuts[slot], NULL, __ATOMIC_RELAXED);
    }
    for (struct shortcut *shortcut = all; shortcut != NULL; shortcut = all) {
        all = shortcut->next;
        free(shortcut);
    }
}
