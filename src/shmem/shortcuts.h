/* From a symmetric address to its twin on a PE, in a few loads and with no lock.
 *
 * A shortcut describes one of Communication's regions, for as long as the program has memory in it.
 * It only saves time: whatever it does not know takes the general way. While a diagnostic is on
 * no twin is known to be mapped, so that it sees every access. */
#ifndef CM_SHMEM_SHORTCUTS_H
#define CM_SHMEM_SHORTCUTS_H

#include "shmem/state.h"

#define SHORTCUT_SLOTS 8192
#define SHORTCUT_SLOT_BITS 21
#define SHORTCUT_ELEMENT_BYTES 8

/* A thread may come upon one at any time, so it is never freed while the library runs, and is
 * reused only for a region at the same address. */
struct shortcut {
    uintptr_t address;
    /* An element that starts within this many bytes lies in the region. 0 while not in use. */
    uint64_t span;
    uint64_t offset;
    unsigned pes;
    /* Another PE's twin is in this process, so that PE probably stores straight into this one. */
    bool has_neighbour;
    size_t users;
    struct shortcut *next;
    /* For each PE, where its twin of the region is in this process; 0 if not known to be here. */
    uintptr_t mapped[];
};

extern __attribute__((visibility("hidden"))) struct shortcut *cm_shmem_shortcuts[SHORTCUT_SLOTS];

/* For symmetric memory that is about to be given to the program, and with the result, which may be
 * NULL, before it is released. One thread calls these at a time. */
struct shortcut *cm_shmem_shortcut_take(const void *address);
void cm_shmem_shortcut_return(struct shortcut *shortcut);

/* Makes all unreachable, as in a forked child. Closing also frees them. */
void cm_shmem_shortcuts_hide(void);
void cm_shmem_shortcuts_close(void);

/* After an access has gone the general way, notes whether that has mapped the PE's memory. */
void cm_shmem_shortcut_learn(const void *place, int pe);

/* The one for an address and an existing PE, or NULL. */
COMM_DETAIL_INLINE struct shortcut *shortcut_for(const volatile void *place, int pe) {
    const uintptr_t address = (uintptr_t)place;
    /* Both acquires pair with the releases in cm_shmem_shortcut_take. */
    struct shortcut *const shortcut =
        COMM_DETAIL_ACQUIRE(cm_shmem_shortcuts[(address >> SHORTCUT_SLOT_BITS) % SHORTCUT_SLOTS]);
    return COMM_DETAIL_LIKELY(shortcut != NULL &&
                              address - shortcut->address < COMM_DETAIL_ACQUIRE(shortcut->span) &&
                              (unsigned)pe < shortcut->pes)
               ? shortcut
               : NULL;
}

/* Whether the twin of an element is known to be in this process; if so, stores its address. */
COMM_DETAIL_INLINE bool shortcut_reaches(const volatile void *place, int pe, uintptr_t *twin) {
    const struct shortcut *const shortcut = shortcut_for(place, pe);
    if (shortcut == NULL) {
        return false;
    }
    const uintptr_t skip = (uintptr_t)place - shortcut->address;
    const uintptr_t base = COMM_DETAIL_ACQUIRE(shortcut->mapped[(unsigned)pe]);
    *twin = base + skip;
    return COMM_DETAIL_LIKELY(base != 0);
}

#endif
