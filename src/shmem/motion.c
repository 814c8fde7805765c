#include "shmem/motion.h"

#include "shmem/statics.h"

#include <shmem.h>

_Static_assert(SHMEM_SIGNAL_SET == COMM_SIGNAL_SET && SHMEM_SIGNAL_ADD == COMM_SIGNAL_ADD,
               "signal operations are passed on as they are");

#define PROMPTLY (COMM_UNORDERED | COMM_PROMPT)
#define NBI (PROMPTLY | COMM_NONBLOCKING)

/* Up to this many words of a strided put go one by one. That takes less time than the strided
 * copy's round trip, or within the node than its checks. */
#define FEW_WORDS 512
#define FEW_MAPPED_WORDS 8

void *cm_shmem_search_twin(const volatile void *address, int pe) {
    void *const twin = communication_inline_on((uintptr_t)address, pe);
    return communication_address_locale((uintptr_t)twin) == (uint64_t)pe &&
                   (unsigned)pe < (unsigned)cm_shmem.n_pes
               ? twin
               : NULL;
}

void cm_shmem_refuse(const volatile void *address, int pe, const char *call) {
    cm_shmem_require_running(call);
    if (pe < 0 || pe >= cm_shmem.n_pes) {
        cm_shmem_fail(call, "PE %d does not exist; use 0 to %d", pe, cm_shmem.n_pes - 1);
    }
    cm_shmem_fail(call,
                  "the address %p is not symmetric; use memory from shmem_malloc, or a writable "
                  "global or static variable of the executable",
                  (void *)(uintptr_t)address);
}

/* A constant is read here, since every PE has the same. */
COMM_DETAIL_INLINE const void *readable_twin(const void *source, int pe, const char *call) {
    const void *const twin = motion_find_twin(source, pe);
    if (__builtin_expect(twin != NULL, 1)) {
        return twin;
    }
    if (pe < 0 || pe >= cm_shmem.n_pes || !cm_shmem_is_constant(source)) {
        cm_shmem_refuse(source, pe, call);
    }
    return source;
}

COMM_DETAIL_INLINE void put(void *dest, const void *source, size_t count, size_t size, int pe,
                            comm_flags_t flags, const char *call) {
    if (count > 0) {
        shmem_require_ok(communication_inline_copy(motion_twin(dest, pe, call), source, count, size,
                                                   flags, call, 0),
                         call);
    }
}

COMM_DETAIL_INLINE void get(void *dest, const void *source, size_t count, size_t size, int pe,
                            comm_flags_t flags, const char *call) {
    if (count > 0) {
        shmem_require_ok(communication_inline_copy(dest, readable_twin(source, pe, call), count,
                                                   size, flags, call, 0),
                         call);
    }
}

void cm_shmem_put(void *dest, const void *source, size_t count, int pe, size_t size,
                  const char *call) {
    put(dest, source, count, size, pe, PROMPTLY, call);
}

void cm_shmem_put_nbi(void *dest, const void *source, size_t count, int pe, size_t size,
                      const char *call) {
    put(dest, source, count, size, pe, NBI, call);
}

void cm_shmem_get(void *dest, const void *source, size_t count, int pe, size_t size,
                  const char *call) {
    get(dest, source, count, size, pe, COMM_UNCACHED, call);
}

void cm_shmem_get_nbi(void *dest, const void *source, size_t count, int pe, size_t size,
                      const char *call) {
    get(dest, source, count, size, pe, NBI, call);
}

void cm_shmem_put_element(void *dest, const void *value, int pe, size_t size, const char *call) {
    cm_shmem_put(dest, value, 1, pe, size, call);
    cm_shmem_shortcut_learn(dest, pe);
}

void cm_shmem_get_element(void *value, const void *source, int pe, size_t size, const char *call) {
    cm_shmem_get(value, source, 1, pe, size, call);
    cm_shmem_shortcut_learn(source, pe);
}

/* Most words that come here join a lane. */
COMM_DETAIL_INLINE void put_word(void *dest, uint64_t bits, comm_type_t type, int pe,
                                 const char *call) {
    struct communication_lane *const lanes = communication_thread_v1.lanes;
    if (lanes == NULL || !communication_lane_append(lanes, (uintptr_t)motion_twin(dest, pe, call),
                                                    COMM_ATOMIC_STORE, type, bits, 0, 0)) {
        uint64_t word = 0;
        communication_word_write((uintptr_t)&word, communication_type_size(type), bits);
        cm_shmem_put_element(dest, &word, pe, communication_type_size(type), call);
    }
}

void cm_shmem_p32(void *dest, uint32_t bits, int pe, const char *call) {
    put_word(dest, bits, COMM_TYPE_UINT32, pe, call);
}

void cm_shmem_p64(void *dest, uint64_t bits, int pe, const char *call) {
    put_word(dest, bits, COMM_TYPE_UINT64, pe, call);
}

uint32_t cm_shmem_g32(const void *source, int pe, const char *call) {
    uint32_t bits = 0;
    cm_shmem_get_element(&bits, source, pe, sizeof bits, call);
    return bits;
}

uint64_t cm_shmem_g64(const void *source, int pe, const char *call) {
    uint64_t bits = 0;
    cm_shmem_get_element(&bits, source, pe, sizeof bits, call);
    return bits;
}

/* All of them must be within one region, or some could be written before one is refused. */
static bool is_few_words(const void *dest, ptrdiff_t dest_stride, size_t count, int pe,
                         size_t size) {
    const struct shortcut *const shortcut = shortcut_for(dest, pe);
    uintptr_t unused = 0;
    return (size == 4 || size == 8) && shortcut != NULL &&
           count <= (shortcut_reaches(dest, pe, &unused) ? FEW_MAPPED_WORDS : FEW_WORDS) &&
           dest_stride > 0 && dest_stride <= INT32_MAX &&
           shortcut_for((const void *)((uintptr_t)dest + (count - 1) * (size_t)dest_stride * size),
                        pe) == shortcut;
}

void cm_shmem_iput(void *dest, const void *source, ptrdiff_t dest_stride, ptrdiff_t source_stride,
                   size_t count, int pe, size_t size, const char *call) {
    if (count == 0) {
        return;
    }
    void *const twin = motion_twin(dest, pe, call);
    if (is_few_words(dest, dest_stride, count, pe, size)) {
        for (size_t i = 0; i < count; i++) {
            shmem_require_ok(
                communication_inline_copy(
                    (void *)((uintptr_t)twin + i * (size_t)dest_stride * size),
                    (const void *)((uintptr_t)source + i * (size_t)source_stride * size), 1, size,
                    PROMPTLY, call, 0),
                call);
        }
    } else {
        shmem_require_ok(communication_copy_strided(twin, source, &dest_stride, &source_stride,
                                                    &count, 1, size, PROMPTLY, call, 0),
                         call);
    }
    cm_shmem_shortcut_learn(dest, pe);
}

void cm_shmem_iget(void *dest, const void *source, ptrdiff_t dest_stride, ptrdiff_t source_stride,
                   size_t count, int pe, size_t size, const char *call) {
    if (count > 0) {
        shmem_require_ok(communication_copy_strided(dest, readable_twin(source, pe, call),
                                                    &dest_stride, &source_stride, &count, 1, size,
                                                    COMM_UNCACHED, call, 0),
                         call);
    }
}

void cm_shmem_put_signal(void *dest, const void *source, size_t count, uint64_t *signal,
                         uint64_t value, int how, int pe, size_t size, bool nbi, const char *call) {
    if (how != SHMEM_SIGNAL_SET && how != SHMEM_SIGNAL_ADD) {
        cm_shmem_fail(call, "%d is no way to signal; use SHMEM_SIGNAL_SET or SHMEM_SIGNAL_ADD",
                      how);
    }
    void *const word = motion_twin(signal, pe, call);
    shmem_require_ok(communication_inline_copy_signal(
                         count > 0 ? motion_twin(dest, pe, call) : word, source, count, size, word,
                         value, how, nbi ? NBI : PROMPTLY, call, 0),
                     call);
}

/* The only atomic that needs no twin. Any other is refused. */
__attribute__((cold, noinline)) static void load_constant(comm_atomic_t operation, size_t size,
                                                          const void *source, void *value, int pe,
                                                          const char *call) {
    if (operation != COMM_ATOMIC_LOAD) {
        cm_shmem_refuse(source, pe, call);
    }
    cm_shmem_get(value, source, 1, pe, size, call);
}

/* Each size has its own copy of the inline path. */
COMM_DETAIL_INLINE void apply(comm_atomic_t operation, size_t size, const void *dest,
                              uint64_t operand, uint64_t expected, void *old, int pe,
                              comm_flags_t flags, const char *call) {
    const void *const word = motion_find_twin(dest, pe);
    if (__builtin_expect(word == NULL, 0)) {
        load_constant(operation, size, dest, old, pe, call);
        return;
    }
    shmem_require_ok(size == 8 ? communication_inline_atomic(operation, COMM_TYPE_UINT64, word,
                                                             operand, expected, old, flags, call, 0)
                               : communication_inline_atomic(operation, COMM_TYPE_UINT32, word,
                                                             (uint32_t)operand, (uint32_t)expected,
                                                             old, flags, call, 0),
                     call);
}

void cm_shmem_update(comm_atomic_t operation, size_t size, const void *dest, uint64_t operand,
                     uint64_t expected, void *fetch, int pe, const char *call) {
    apply(operation, size, dest, operand, expected, fetch, pe, PROMPTLY, call);
}

uint64_t cm_shmem_fetch(comm_atomic_t operation, size_t size, const void *dest, uint64_t operand,
                        uint64_t expected, int pe, const char *call) {
    uint64_t old = 0;
    if (communication_thread_v1.unsettled) {
        cm_shmem_fence(call);
    }
    apply(operation, size, dest, operand, expected, &old, pe, COMM_RELAXED, call);
    return communication_word_read((uintptr_t)&old, size);
}

void cm_shmem_fence(const char *call) {
    shmem_require_ok(communication_order(call, 0), call);
}

void cm_shmem_quiet(const char *call) {
    shmem_require_ok(communication_fence(call, 0), call);
}
