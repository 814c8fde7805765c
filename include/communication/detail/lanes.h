/* The inline append of unordered operations. Not for direct use; its layout is ABI.
 *
 * A lane packs one kind of operation on one region of one locale, as a 32-bit index and any
 * operands. Only its thread appends, without a lock. Other threads may send what it has published,
 * and may close it. Whatever does not suit an open lane goes out of line, which may open one. */
#ifndef COMMUNICATION_DETAIL_LANES_H
#define COMMUNICATION_DETAIL_LANES_H

#include <communication/detail/inline.h>

#define COMM_DETAIL_LANES 256
/* A lane's mode is a type, an operation and these. 0 is a closed lane. */
#define COMM_DETAIL_MODE_FETCHES UINT32_C(0x10000)
#define COMM_DETAIL_MODE_REPEATS UINT32_C(0x20000)

#ifdef __cplusplus
extern "C" {
#endif

struct communication_lane {
    uint32_t mode;
    /* The words that it reaches, from a global address. */
    uint32_t words;
    uint64_t start;
    /* In a repeating mode every record has this operand, and does not carry it. */
    uint64_t operand;
    /* The records before the cursor are published. */
    char *cursor;
    char *end;
    /* In a fetching mode, where to note the next record's destination. */
    uintptr_t *results;
    uint64_t reserved[2];
};

/* Only its own thread uses this. */
struct communication_thread {
    /* NULL sends its unordered operations out of line. */
    struct communication_lane *lanes;
    /* It may have operations under way or lines cached, so a release or acquire has work to do. */
    uint32_t unsettled;
    /* It may have cached writes under way, which later operations must not overtake. */
    uint32_t writes_behind;
    /* It has copied through an aggregator since its last release. */
    uint32_t aggregating;
};

struct communication_aggregator {
    struct communication_lane *lanes;
};

COMM_API extern __thread struct communication_thread communication_thread_v1;

/* Has a record sent that was published while another thread closed its lane. */
COMM_API void communication_lane_closed_v1(void);

#ifdef __cplusplus
}
#endif

COMM_DETAIL_INLINE uint32_t communication_lane_mode(comm_atomic_t operation, comm_type_t type,
                                                    int fetches) {
    return COMM_DETAIL_CONVERT(uint32_t, type | operation << 8) |
           (fetches ? COMM_DETAIL_MODE_FETCHES : 0);
}

COMM_DETAIL_INLINE uint64_t communication_lane_index(uint64_t global) {
    return (global >> 42) % COMM_DETAIL_LANES;
}

/* A word of 4 or 8 bytes, as the low bits of a number. */
COMM_DETAIL_INLINE uint64_t communication_word_read(uintptr_t address, size_t size) {
    return size == 8 ? *COMM_DETAIL_POINTER(const communication_word64_t *, address)
                     : *COMM_DETAIL_POINTER(const communication_word32_t *, address);
}

COMM_DETAIL_INLINE void communication_word_write(uintptr_t address, size_t size, uint64_t bits) {
    if (size == 8) {
        *COMM_DETAIL_POINTER(communication_word64_t *, address) = bits;
    } else {
        *COMM_DETAIL_POINTER(communication_word32_t *, address) =
            COMM_DETAIL_CONVERT(uint32_t, bits);
    }
}

/* Returns whether the operation suits its lane and now is in it. `result` is 0 or host memory. */
COMM_DETAIL_INLINE int communication_lane_append(struct communication_lane *lanes, uint64_t global,
                                                 comm_atomic_t operation, comm_type_t type,
                                                 uint64_t operand, uint64_t expected,
                                                 uintptr_t result) {
    struct communication_lane *const lane = &lanes[communication_lane_index(global)];
    const size_t size = communication_type_size(type);
    const uint32_t mode = COMM_DETAIL_RELAXED(lane->mode);
    const uint32_t wanted = communication_lane_mode(operation, type, result != 0);
    /* Rotating makes a misaligned offset too large. */
    const uint64_t skip = global - lane->start;
    const uint64_t index = size == 8 ? skip >> 3 | skip << 61 : skip >> 2 | skip << 62;
    char *cursor = lane->cursor;
    const int repeats =
        operation >= COMM_ATOMIC_ADD &&
        ((mode == (wanted | COMM_DETAIL_MODE_REPEATS)) & (lane->operand == operand));
    if (!COMM_DETAIL_LIKELY((repeats | (mode == wanted)) && index < lane->words &&
                            cursor != lane->end)) {
        return 0;
    }
    communication_word_write(COMM_DETAIL_NUMBER(cursor), 4, index);
    cursor += 4;
    if (operation != COMM_ATOMIC_LOAD && !repeats) {
        communication_word_write(COMM_DETAIL_NUMBER(cursor), size, operand);
        cursor += size;
    }
    if (operation == COMM_ATOMIC_COMPARE_EXCHANGE) {
        communication_word_write(COMM_DETAIL_NUMBER(cursor), size, expected);
        cursor += size;
    }
    if (result != 0) {
        *lane->results++ = result;
    }
    /* Pairs with the acquire of whichever thread sends the records. */
    __atomic_store_n(&lane->cursor, cursor, __ATOMIC_RELEASE);
    __asm__ volatile("" : : : "memory");
    if (!COMM_DETAIL_LIKELY(COMM_DETAIL_RELAXED(lane->mode) != 0)) {
        communication_lane_closed_v1();
    }
    return 1;
}

/* A copy of one aligned word is packed as a relaxed store or load. */
COMM_DETAIL_INLINE int communication_lane_copy(struct communication_lane *lanes, uintptr_t dst,
                                               uintptr_t src, size_t bytes) {
    const comm_type_t type = bytes == 8 ? COMM_TYPE_UINT64 : COMM_TYPE_UINT32;
    uintptr_t host = 0;
    if (!lanes || (bytes != 8 && bytes != 4)) {
        return 0;
    }
    if (dst >> 63) {
        if (!communication_inline_resolve(src, bytes, &host)) {
            return 0;
        }
        __asm__("" : "+r"(host));
        return communication_lane_append(lanes, dst, COMM_ATOMIC_STORE, type,
                                         communication_word_read(host, bytes), 0, 0);
    }
    return communication_inline_resolve(dst, bytes, &host) &&
           communication_lane_append(lanes, src, COMM_ATOMIC_LOAD, type, 0, 0, host);
}

#endif
