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

#define COMM_DETAIL_INLINE static inline __attribute__((always_inline, unused))
#define COMM_DETAIL_MARKER UINT64_C(0x8080000000000000)
#define COMM_DETAIL_LOCAL_HALF (UINT64_C(1) << 41)
#define COMM_DETAIL_OFFSET_MASK ((UINT64_C(1) << 42) - 1)
/* Regions start on multiples of 2^24 bytes. */
#define COMM_DETAIL_GRANULE_BITS 24

COMM_DETAIL_INLINE int communication_address_is_global(uint64_t address) {
    return (address & COMM_DETAIL_MARKER) == COMM_DETAIL_MARKER;
}

COMM_DETAIL_INLINE uint64_t communication_address_make(uint64_t locale, uint64_t offset) {
    return COMM_DETAIL_MARKER | (locale >> 13 & 0x7f) << 56 | (locale & 0x1fff) << 42 | offset;
}

COMM_DETAIL_INLINE uint64_t communication_address_locale(uint64_t address) {
    return (address >> 56 & 0x7f) << 13 | (address >> 42 & 0x1fff);
}

COMM_DETAIL_INLINE uint64_t communication_address_offset(uint64_t address) {
    return address & COMM_DETAIL_OFFSET_MASK;
}

#endif
