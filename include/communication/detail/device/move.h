/* Copies between addresses that a kernel reaches. No byte outside either range is touched.
 * Not for direct use. */
#ifndef COMMUNICATION_DETAIL_DEVICE_MOVE_H
#define COMMUNICATION_DETAIL_DEVICE_MOVE_H

#include <communication/detail/device/crew.h>

namespace communication {
namespace kernel {

/* How many pairs a thread loads before it stores the first. */
constexpr uint32_t pairs_in_flight = 4;

COMM_DEVICE_INLINE bool is_word(uint64_t bytes) {
    return bytes == 8 || bytes == 4 || bytes == 2 || bytes == 1;
}

/* Up to 8 bytes, as the low bits of a number. An aligned word is read in one piece. */
template <caching C>
COMM_DEVICE_INLINE uint64_t read_word(uint64_t address, uint32_t bytes) {
    if (is_word(bytes) && (address & (bytes - 1)) == 0) {
        return bytes == 8   ? machine::load_data<C>(at<const uint64_t>(address))
               : bytes == 4 ? machine::load_data<C>(at<const uint32_t>(address))
               : bytes == 2 ? machine::load_data<C>(at<const uint16_t>(address))
                            : machine::load_data<C>(at<const uint8_t>(address));
    }
    uint64_t value = 0;
    COMM_DEVICE_ROLLED
    while (bytes-- > 0) {
        value = value << 8 | machine::load_data<C>(at<const uint8_t>(address + bytes));
    }
    return value;
}

template <caching C>
COMM_DEVICE_INLINE void write_word(uint64_t address, uint32_t bytes, uint64_t value) {
    if (bytes == 8 && address % 8 == 0) {
        machine::store_data<C>(at<uint64_t>(address), value);
    } else if (bytes == 4 && address % 4 == 0) {
        machine::store_data<C>(at<uint32_t>(address), static_cast<uint32_t>(value));
    } else if (bytes == 2 && address % 2 == 0) {
        machine::store_data<C>(at<uint16_t>(address), static_cast<uint16_t>(value));
    } else {
        COMM_DEVICE_ROLLED
        for (; bytes > 0; bytes--, value >>= 8) {
            machine::store_data<C>(at<uint8_t>(address++), static_cast<uint8_t>(value));
        }
    }
}

/* The widest word, of up to 8 bytes, that divides all the numbers that were or-ed into `bits`. */
COMM_DEVICE_INLINE uint32_t common_word(uint64_t bits) {
    const uint32_t low = static_cast<uint32_t>(bits) | 8;
    return low & (0 - low);
}

/* A few bytes, by threads that take turns at the words. It needs few registers. */
template <caching C>
COMM_DEVICE_INLINE void move_words(uint64_t dst, uint64_t src, uint32_t bytes, uint32_t rank,
                                   uint32_t size) {
    const uint32_t word = is_word(bytes) ? bytes : common_word(dst | src | bytes);
    COMM_DEVICE_ROLLED
    for (uint32_t skip = rank * word; skip < bytes; skip += size * word) {
        write_word<C>(dst + skip, word, read_word<C>(src + skip, word));
    }
}

/* The 16 bytes that start `shift` bytes, from 1 to 15, into two adjacent pairs. */
COMM_DEVICE_INLINE pair straddle(pair first, pair second, uint32_t shift) {
    const uint64_t a = shift < 8 ? first.low : first.high;
    const uint64_t b = shift < 8 ? first.high : second.low;
    const uint64_t c = shift < 8 ? second.low : second.high;
    const uint32_t bits = shift % 8 * 8;
    return {a >> bits | b << 1 << (63 - bits), b >> bits | c << 1 << (63 - bits)};
}

template <caching C, bool shifted>
COMM_DEVICE_INLINE pair read_pair(const pair *from, uint32_t shift) {
    const pair first = machine::load_data<C>(from);
    return shifted ? straddle(first, machine::load_data<C>(from + 1), shift) : first;
}

template <caching C, bool shifted, uint32_t loads>
COMM_DEVICE_INLINE void move_pairs(pair *to, const pair *from, uint64_t count, uint32_t shift,
                                   uint32_t rank, uint32_t size) {
    constexpr uint32_t together = shifted ? loads / 2 : loads;
    uint64_t i = rank;
    COMM_DEVICE_ROLLED
    for (; i + (together - 1) * size < count; i += together * size) {
        pair held[together];
        COMM_DEVICE_UNROLL
        for (uint32_t k = 0; k < together; k++) {
            held[k] = read_pair<C, shifted>(from + i + k * size, shift);
        }
        COMM_DEVICE_UNROLL
        for (uint32_t k = 0; k < together; k++) {
            machine::store_data<C>(to + i + k * size, held[k]);
        }
    }
    COMM_DEVICE_ROLLED
    for (; i < count; i += size) {
        machine::store_data<C>(to + i, read_pair<C, shifted>(from + i, shift));
    }
}

/* The share of thread `rank` among `size`, of a copy whose ends do not overlap. Both ends move in
 * aligned pairs however they are misaligned, but for a few bytes at each edge. */
template <caching C, uint32_t loads = pairs_in_flight>
COMM_DEVICE_INLINE void move_apart(uint64_t dst, uint64_t src, uint64_t bytes, uint32_t rank,
                                   uint32_t size) {
    const uint32_t shift = static_cast<uint32_t>((src - dst) % 16);
    uint32_t head = static_cast<uint32_t>((0 - dst) % 16);
    /* A shifted pair is read from two, which must both lie within the source. */
    head += head < shift ? 16 : 0;
    const uint32_t spare = shift != 0 ? 16 - shift : 0;
    if (bytes < head + 16 + spare) {
        move_words<C>(dst, src, static_cast<uint32_t>(bytes), rank, size);
        return;
    }
    const uint64_t count = (bytes - head - spare) / 16;
    const uint64_t tail = head + count * 16;
    pair *const to = at<pair>(dst + head);
    const pair *const from = at<const pair>(src + head - shift);
    if (shift == 0) {
        move_pairs<C, false, loads>(to, from, count, 0, rank, size);
    } else {
        move_pairs<C, true, loads>(to, from, count, shift, rank, size);
    }
    move_words<C>(dst, src, head, rank, size);
    move_words<C>(dst + tail, src + tail, static_cast<uint32_t>(bytes - tail), rank, size);
}

/* In rounds that all read before any writes, from the end that is overwritten first. */
COMM_DEVICE_INLINE void move_overlapping(uint64_t dst, uint64_t src, uint64_t bytes, crew team) {
    const uint32_t word = common_word(dst | src | bytes);
    COMM_DEVICE_ROLLED
    for (uint64_t done = 0; done < bytes; done += team.size() * word) {
        const uint64_t mine = done + team.rank() * word;
        const uint64_t skip = dst < src ? mine : bytes - word - mine;
        const uint64_t value = mine < bytes ? read_word<caching::bypassed>(src + skip, word) : 0;
        team.meet();
        if (mine < bytes) {
            write_word<caching::bypassed>(dst + skip, word, value);
        }
    }
}

/* memmove. The crew has met before it, and meets again before anyone relies on it. */
template <caching C>
COMM_DEVICE_INLINE void move(uint64_t dst, uint64_t src, uint64_t bytes, crew team) {
    if (dst - src < bytes || src - dst < bytes) {
        move_overlapping(dst, src, bytes, team);
    } else {
        move_apart<C>(dst, src, bytes, team.rank(), team.size());
    }
}

} // namespace kernel
} // namespace communication

#endif
