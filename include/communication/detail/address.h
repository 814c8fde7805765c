/* The layout of a global pointer. Not for direct use.
 *
 *   63   62..56        55   54..42       41      40..0
 *   1    locale high   1    locale low   local   offset
 *
 * Bit 63 makes a dereference fault on x86-64. Bit 55 does so on arm64, which ignores the top byte.
 * Bit 41 divides a locale's offsets into a symmetric half and a local one. */
#ifndef COMMUNICATION_DETAIL_ADDRESS_H
#define COMMUNICATION_DETAIL_ADDRESS_H

#include <stdint.h>

/* Marks what both the host and kernels call. */
#if defined(__HIP__)
#define COMM_DETAIL_ANYWHERE __attribute__((host, device))
#elif defined(__CUDACC__)
#define COMM_DETAIL_ANYWHERE __host__ __device__
#else
#define COMM_DETAIL_ANYWHERE
#endif

#define COMM_DETAIL_INLINE static inline __attribute__((always_inline, unused))
#define COMM_DETAIL_PURE COMM_DETAIL_ANYWHERE COMM_DETAIL_INLINE
#define COMM_DETAIL_MARKER UINT64_C(0x8080000000000000)
#define COMM_DETAIL_LOCAL_HALF (UINT64_C(1) << 41)
#define COMM_DETAIL_OFFSET_MASK ((UINT64_C(1) << 42) - 1)
/* Regions start on multiples of 2^24 bytes. */
#define COMM_DETAIL_GRANULE_BITS 24

COMM_DETAIL_PURE int communication_address_is_global(uint64_t address) {
    return (address & COMM_DETAIL_MARKER) == COMM_DETAIL_MARKER;
}

COMM_DETAIL_PURE uint64_t communication_address_make(uint64_t locale, uint64_t offset) {
    return COMM_DETAIL_MARKER | (locale >> 13 & 0x7f) << 56 | (locale & 0x1fff) << 42 | offset;
}

COMM_DETAIL_PURE uint64_t communication_address_locale(uint64_t address) {
    return (address >> 56 & 0x7f) << 13 | (address >> 42 & 0x1fff);
}

COMM_DETAIL_PURE uint64_t communication_address_offset(uint64_t address) {
    return address & COMM_DETAIL_OFFSET_MASK;
}

/* A bad pointer keeps its cause in the locale field, where arithmetic does not reach: a locale that
 * does not exist, a small negative one as such, or one of these. */
#define COMM_DETAIL_NOT_SYMMETRIC 0xfff00
#define COMM_DETAIL_NOT_SHARED 0xfff01
#define COMM_DETAIL_WILD_LOCALE 0xfff02
#define COMM_DETAIL_LOCALE_FIELD 0x100000

/* It lies in the middle of the local half, so that comm_on cannot make it good again. */
COMM_DETAIL_PURE uint64_t communication_address_bad(uint64_t cause) {
    return communication_address_make(cause, COMM_DETAIL_LOCAL_HALF + COMM_DETAIL_LOCAL_HALF / 2);
}

COMM_DETAIL_PURE uint64_t communication_address_on_no_locale(int32_t locale) {
    const int fits = locale > COMM_DETAIL_WILD_LOCALE - COMM_DETAIL_LOCALE_FIELD &&
                     locale < COMM_DETAIL_NOT_SYMMETRIC;
    return communication_address_bad((fits ? locale : COMM_DETAIL_WILD_LOCALE) &
                                     (COMM_DETAIL_LOCALE_FIELD - 1));
}

#endif
