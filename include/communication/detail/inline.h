/* The inline path: a table look-up, a bounds check and a move. Not for direct use.
 *
 * The table's layout is ABI, hence the version in its name. While it is all zero every call goes
 * out of line, so a later release can keep old programs working by leaving this version empty. */
#ifndef COMMUNICATION_DETAIL_INLINE_H
#define COMMUNICATION_DETAIL_INLINE_H

#include <communication/detail/arithmetic.h>

#ifdef __cplusplus
extern "C" {
#endif

#define COMM_DETAIL_RELAXED(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)
#define COMM_DETAIL_ACQUIRE(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)

#define COMM_DETAIL_WINDOW_BITS 13
#define COMM_DETAIL_TWINS 1024
#define COMM_DETAIL_HOST_HINTS 8192
#define COMM_DETAIL_HOST_RANGES 64
/* Nothing valid lies in the first page; a host range counts such pages in its low bits. */
#define COMM_DETAIL_PAGE_BITS 12
#define COMM_DETAIL_RANGE_BITS 28
/* Longer copies go out of line, where the call costs nothing measurable. */
#define COMM_DETAIL_INLINE_BYTES (UINT64_C(1) << 20)

/* Global addresses that are host memory mapped in this process. A window's start never changes,
 * and its size is stored last and is 0 while unmapped, so readers need no lock. */
struct communication_window {
    uint64_t start;
    uint64_t bytes;
    uintptr_t address;
};

/* Plain addresses of symmetric memory, under a sequence lock: `version` is odd during a write. */
struct communication_twin {
    uint64_t version;
    uintptr_t address;
    uint64_t bytes;
    uint64_t offset;
};

/* The arrays are caches, indexed by a hash of the address. Any entry that covers it is right. */
struct communication_table {
    /* Where no GPU exists, this many bytes past the first page are known to be host memory. */
    uint64_t host_span;
    int32_t here;
    int32_t num_locales;
    /* Otherwise these mappings are, each packed as first page and number of pages. */
    uint64_t host_ranges[COMM_DETAIL_HOST_RANGES];
    uint8_t host_hints[COMM_DETAIL_HOST_HINTS];
    const struct communication_window *windows[1 << COMM_DETAIL_WINDOW_BITS];
    struct communication_twin twins[COMM_DETAIL_TWINS];
};

COMM_API extern struct communication_table communication_table_v1;

/* memmove, tuned for sizes above this. */
#define COMM_DETAIL_TUNED_ABOVE 2048
COMM_API void communication_move_v1(void *dst, const void *src, size_t bytes);

#ifdef __cplusplus
}
#endif

COMM_DETAIL_INLINE uint64_t communication_window_index(uint64_t address) {
    return (address >> COMM_DETAIL_GRANULE_BITS) * UINT64_C(0x9e3779b97f4a7c15) >>
           (64 - COMM_DETAIL_WINDOW_BITS);
}

COMM_DETAIL_INLINE uint64_t communication_twin_index(uint64_t address) {
    return (address >> COMM_DETAIL_GRANULE_BITS) % COMM_DETAIL_TWINS;
}

COMM_DETAIL_INLINE uint64_t communication_host_hint_index(uint64_t address) {
    return (address >> 21) % COMM_DETAIL_HOST_HINTS;
}

COMM_DETAIL_INLINE int communication_host_range_holds(uint64_t range, uint64_t address) {
    return (address >> COMM_DETAIL_PAGE_BITS) - (range >> COMM_DETAIL_RANGE_BITS) <
           (range & ((UINT64_C(1) << COMM_DETAIL_RANGE_BITS) - 1));
}

/* Whether a plain or global range is known to be host memory here; if so, stores its address. */
COMM_DETAIL_INLINE int communication_inline_resolve(uint64_t address, uint64_t bytes,
                                                    uintptr_t *host) {
    const struct communication_table *const table = &communication_table_v1;
    if (address >> 63) {
        /* Both acquires pair with the releases that publish a window. */
        const struct communication_window *const window =
            COMM_DETAIL_ACQUIRE(table->windows[communication_window_index(address)]);
        if (!COMM_DETAIL_LIKELY(window)) {
            return 0;
        }
        const uint64_t limit = COMM_DETAIL_ACQUIRE(window->bytes);
        const uint64_t skip = address - window->start;
        *host = COMM_DETAIL_RELAXED(window->address) + skip;
        return COMM_DETAIL_LIKELY(skip < limit) && COMM_DETAIL_LIKELY(bytes <= limit - skip);
    }
    *host = address;
    if (COMM_DETAIL_LIKELY(address - (UINT64_C(1) << COMM_DETAIL_PAGE_BITS) <
                           COMM_DETAIL_RELAXED(table->host_span))) {
        return 1;
    }
    const uint8_t hint =
        COMM_DETAIL_RELAXED(table->host_hints[communication_host_hint_index(address)]);
    return communication_host_range_holds(COMM_DETAIL_RELAXED(table->host_ranges[hint]), address);
}

typedef uint16_t communication_word16_t __attribute__((may_alias, aligned(1)));
typedef uint32_t communication_word32_t __attribute__((may_alias, aligned(1)));
typedef uint64_t communication_word64_t __attribute__((may_alias, aligned(1)));

/* memmove, except that a word moves in one piece and the compiler can neither drop nor hoist it. */
COMM_DETAIL_INLINE void communication_inline_move(uintptr_t dst, uintptr_t src, size_t bytes) {
    /* Hides where the addresses came from, or GCC warns of sizes that the checks rule out. */
    __asm__ volatile("" : "+r"(dst), "+r"(src) : : "memory");
    if (bytes == 8) {
        *COMM_DETAIL_POINTER(volatile communication_word64_t *, dst) =
            *COMM_DETAIL_POINTER(const volatile communication_word64_t *, src);
    } else if (bytes == 4) {
        *COMM_DETAIL_POINTER(volatile communication_word32_t *, dst) =
            *COMM_DETAIL_POINTER(const volatile communication_word32_t *, src);
    } else if (bytes == 2) {
        *COMM_DETAIL_POINTER(volatile communication_word16_t *, dst) =
            *COMM_DETAIL_POINTER(const volatile communication_word16_t *, src);
    } else if (bytes > COMM_DETAIL_TUNED_ABOVE) {
        communication_move_v1(COMM_DETAIL_POINTER(void *, dst),
                              COMM_DETAIL_POINTER(const void *, src), bytes);
    } else {
        __builtin_memmove(COMM_DETAIL_POINTER(void *, dst), COMM_DETAIL_POINTER(const void *, src),
                          bytes);
    }
    __asm__ volatile("" : : : "memory");
}

/* The offset of plain symmetric memory if the table knows it, else COMM_DETAIL_LOCAL_HALF. */
COMM_DETAIL_INLINE uint64_t communication_inline_twin(uintptr_t address) {
    const struct communication_twin *const twin =
        &communication_table_v1.twins[communication_twin_index(address)];
    /* Each acquire keeps the second look at the version behind it. */
    const uint64_t version = COMM_DETAIL_ACQUIRE(twin->version);
    const uint64_t skip = address - COMM_DETAIL_ACQUIRE(twin->address);
    const uint64_t bytes = COMM_DETAIL_ACQUIRE(twin->bytes);
    const uint64_t offset = COMM_DETAIL_ACQUIRE(twin->offset);
    return COMM_DETAIL_LIKELY(skip < bytes &&
                              (version & ~UINT64_C(1)) == COMM_DETAIL_RELAXED(twin->version))
               ? offset + skip
               : COMM_DETAIL_LOCAL_HALF;
}

COMM_DETAIL_INLINE void *communication_inline_on(uintptr_t address, int32_t locale) {
    const uint64_t offset = communication_address_is_global(address)
                                ? communication_address_offset(address)
                                : communication_inline_twin(address);
    const uint32_t index = COMM_DETAIL_CONVERT(uint32_t, locale);
    if (COMM_DETAIL_LIKELY(
            offset < COMM_DETAIL_LOCAL_HALF &&
            index < COMM_DETAIL_CONVERT(uint32_t,
                                        COMM_DETAIL_RELAXED(communication_table_v1.num_locales)))) {
        return COMM_DETAIL_POINTER(void *, communication_address_make(index, offset));
    }
    return communication_on(COMM_DETAIL_POINTER(const void *, address), locale);
}

COMM_DETAIL_INLINE int communication_inline_here(const char *file, int32_t line) {
    return COMM_DETAIL_LIKELY(COMM_DETAIL_ACQUIRE(communication_table_v1.num_locales) > 0)
               ? communication_table_v1.here
               : communication_here(file, line);
}

COMM_DETAIL_INLINE int communication_inline_num_locales(const char *file, int32_t line) {
    const int32_t count = COMM_DETAIL_RELAXED(communication_table_v1.num_locales);
    return COMM_DETAIL_LIKELY(count > 0) ? count : communication_num_locales(file, line);
}

#endif
