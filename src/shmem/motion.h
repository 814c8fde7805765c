/* Every access to another PE's memory, and its ordering. The typed calls only pass their arguments
 * on. `pe` is a number in the world, and any failure ends the job.
 *
 * What does not block leaves at once for an idle PE, is otherwise aggregated, and is complete after
 * cm_shmem_quiet. */
#ifndef CM_SHMEM_MOTION_H
#define CM_SHMEM_MOTION_H

#include "shmem/shortcuts.h"

#include <string.h>

/* The twin of an address on a PE, as a global pointer; or NULL if there is none. */
void *cm_shmem_search_twin(const volatile void *address, int pe);

COMM_DETAIL_INLINE void *motion_find_twin(const volatile void *address, int pe) {
    const struct shortcut *const shortcut = shortcut_for(address, pe);
    return shortcut != NULL
               ? (void *)(uintptr_t)communication_address_make(
                     (unsigned)pe, shortcut->offset + ((uintptr_t)address - shortcut->address))
               : cm_shmem_search_twin(address, pe);
}

/* Ends the job, saying whether the PE or the address is at fault. */
__attribute__((noreturn, cold)) void cm_shmem_refuse(const volatile void *address, int pe,
                                                     const char *call);

COMM_DETAIL_INLINE void *motion_twin(const volatile void *address, int pe, const char *call) {
    void *const twin = motion_find_twin(address, pe);
    if (__builtin_expect(twin == NULL, 0)) {
        cm_shmem_refuse(address, pe, call);
    }
    return twin;
}

/* The source of a put may change on return, and a get has arrived. With _nbi, after a quiet. */
void cm_shmem_put(void *dest, const void *source, size_t count, int pe, size_t size,
                  const char *call);
void cm_shmem_put_nbi(void *dest, const void *source, size_t count, int pe, size_t size,
                      const char *call);
void cm_shmem_get(void *dest, const void *source, size_t count, int pe, size_t size,
                  const char *call);
void cm_shmem_get_nbi(void *dest, const void *source, size_t count, int pe, size_t size,
                      const char *call);

void cm_shmem_iput(void *dest, const void *source, ptrdiff_t dest_stride, ptrdiff_t source_stride,
                   size_t count, int pe, size_t size, const char *call);
void cm_shmem_iget(void *dest, const void *source, ptrdiff_t dest_stride, ptrdiff_t source_stride,
                   size_t count, int pe, size_t size, const char *call);

/* `how` is the program's SHMEM_SIGNAL_SET or SHMEM_SIGNAL_ADD. */
void cm_shmem_put_signal(void *dest, const void *source, size_t count, uint64_t *signal,
                         uint64_t value, int how, int pe, size_t size, bool nbi, const char *call);

/* One element that has no shortcut, and may have one afterwards. A word is passed in a register. */
void cm_shmem_put_element(void *dest, const void *value, int pe, size_t size, const char *call);
void cm_shmem_get_element(void *value, const void *source, int pe, size_t size, const char *call);
void cm_shmem_p32(void *dest, uint32_t bits, int pe, const char *call);
void cm_shmem_p64(void *dest, uint64_t bits, int pe, const char *call);
uint32_t cm_shmem_g32(const void *source, int pe, const char *call);
uint64_t cm_shmem_g64(const void *source, int pe, const char *call);

/* One element of any type. `size` is a constant, so one branch remains, and a word
 * moves by one instruction. */
COMM_DETAIL_INLINE void motion_p(void *dest, const void *value, size_t size, int pe,
                                 const char *call) {
    uintptr_t twin = 0;
    if (size <= SHORTCUT_ELEMENT_BYTES && shortcut_reaches(dest, pe, &twin)) {
        memcpy((void *)twin, value, size);
    } else if (size == 8) {
        cm_shmem_p64(dest, communication_word_read((uintptr_t)value, size), pe, call);
    } else if (size == 4) {
        cm_shmem_p32(dest, (uint32_t)communication_word_read((uintptr_t)value, size), pe, call);
    } else {
        cm_shmem_put_element(dest, value, pe, size, call);
    }
}

COMM_DETAIL_INLINE void motion_g(void *value, const void *source, size_t size, int pe,
                                 const char *call) {
    uintptr_t twin = 0;
    if (size <= SHORTCUT_ELEMENT_BYTES && shortcut_reaches(source, pe, &twin)) {
        memcpy(value, (const void *)twin, size);
    } else if (size == 8) {
        communication_word_write((uintptr_t)value, size, cm_shmem_g64(source, pe, call));
    } else if (size == 4) {
        communication_word_write((uintptr_t)value, size, cm_shmem_g32(source, pe, call));
    } else {
        cm_shmem_get_element(value, source, pe, size, call);
    }
}

/* Atomics on a word of `size` 4 or 8, as bits. All of OpenSHMEM's are the same for every type.
 *
 * An update does not block. It stores the old value in `fetch`, unless that is NULL. */
void cm_shmem_update(comm_atomic_t operation, size_t size, const void *dest, uint64_t operand,
                     uint64_t expected, void *fetch, int pe, const char *call);
/* This one blocks, and comes after the thread's earlier puts and updates to that PE. */
uint64_t cm_shmem_fetch(comm_atomic_t operation, size_t size, const void *dest, uint64_t operand,
                        uint64_t expected, int pe, const char *call);

/* Each PE gets the earlier puts and updates, of any thread, before the later ones. */
void cm_shmem_fence(const char *call);
/* Completes what any thread has started, on any context. */
void cm_shmem_quiet(const char *call);

#endif
