/* The elements of tiles: their conversions, and their way to and from memory. Not for direct use.
 */
#ifndef COMMUNICATION_DETAIL_TILE_ELEMENTS_H
#define COMMUNICATION_DETAIL_TILE_ELEMENTS_H

#include <communication/device.h>

#include <type_traits>

namespace communication {
namespace tiling {

using kernel::at;
using kernel::number_of;
using machine::caching;
using machine::pair;
using machine::scope;

template <size_t bytes>
using word_t = std::conditional_t<
    bytes == 16, pair,
    std::conditional_t<bytes == 8, uint64_t,
                       std::conditional_t<bytes == 4, uint32_t,
                                          std::conditional_t<bytes == 2, uint16_t, uint8_t>>>>;

template <class T>
constexpr bool is_element = sizeof(T) <= 8 && sizeof(word_t<sizeof(T)>) == sizeof(T);

template <class T>
constexpr comm_type_t type_code = detail::reduced_type<std::remove_cv_t<T>>::value;

template <class T>
constexpr bool is_narrow = type_code<T> == COMM_TYPE_HALF || type_code<T> == COMM_TYPE_BFLOAT16;

/* The type in which T is summed. */
template <class T>
using sum_t = std::conditional_t<is_narrow<T>, float, T>;

template <class T>
constexpr bool is_summable = type_code<T> == COMM_TYPE_FLOAT || type_code<T> == COMM_TYPE_DOUBLE ||
                             (detail::is_integer<T>::value && (sizeof(T) == 4 || sizeof(T) == 8));

template <class To, class From>
COMM_DEVICE_INLINE To same_bits(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    __builtin_memcpy(static_cast<void *>(&to), &from, sizeof to);
    return to;
}

/* ---- 16-bit types that have no conversions of their own ---- */

COMM_DEVICE_INLINE float value_of_half(uint32_t bits) {
    const uint32_t exponent = bits >> 10 & 31;
    const uint32_t fraction = bits & 1023;
    const float size =
        exponent == 0
            ? static_cast<float>(fraction) * 0x1p-24F
            : same_bits<float>((exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13);
    return bits >> 15 != 0 ? -size : size;
}

/* Drops the low bits, rounding to the nearest with ties to even. */
COMM_DEVICE_INLINE uint32_t round_off(uint32_t bits, uint32_t dropped) {
    return (bits + (1U << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
}

COMM_DEVICE_INLINE uint32_t nearest_half(uint32_t size) {
    const uint32_t exponent = size >> 23;
    return exponent > 142    ? 0x7c00
           : exponent > 112  ? round_off(size - (112U << 23), 13)
           : exponent >= 102 ? round_off((size & 0x7fffff) | 0x800000, 126 - exponent)
                             : 0;
}

template <class T>
constexpr bool converts_itself =
    std::is_constructible_v<float, T> &&std::is_constructible_v<T, float>;

template <class To, class From>
COMM_DEVICE_INLINE To convert(From value) {
    if constexpr (std::is_same_v<To, From>) {
        return value;
    } else if constexpr (is_narrow<From> && converts_itself<From>) {
        return convert<To>(static_cast<float>(value));
    } else if constexpr (is_narrow<From>) {
        const uint32_t bits = same_bits<uint16_t>(value);
        return convert<To>(type_code<From> == COMM_TYPE_HALF ? value_of_half(bits)
                                                             : same_bits<float>(bits << 16));
    } else if constexpr (is_narrow<To> && converts_itself<To>) {
        return static_cast<To>(static_cast<float>(value));
    } else if constexpr (is_narrow<To>) {
        const uint32_t bits = same_bits<uint32_t>(static_cast<float>(value));
        const uint32_t size = bits & 0x7fffffff;
        const uint32_t rounded = size > 0x7f800000                 ? 0x7fff
                                 : type_code<To> == COMM_TYPE_HALF ? nearest_half(size)
                                                                   : round_off(size, 16);
        return same_bits<To>(static_cast<uint16_t>(bits >> 31 << 15 | rounded));
    } else {
        return static_cast<To>(value);
    }
}

/* ---- Memory ---- */

/* How many of `count` adjacent elements one access can move. */
template <class T, int count>
constexpr int per_access = (count & -count) * sizeof(T) < 16 ? count & -count : int{16 / sizeof(T)};

/* Converts `count` values to Stored, and writes them in one aligned access. */
template <class Stored, int count, class T>
COMM_DEVICE_INLINE void write_elements(uint64_t address, const T *values) {
    using word = word_t<count * sizeof(Stored)>;
    uint64_t halves[2] = {0, 0};
    COMM_DEVICE_UNROLL
    for (size_t i = 0; i < count; i++) {
        const uint64_t bits = same_bits<word_t<sizeof(Stored)>>(convert<Stored>(values[i]));
        halves[i * sizeof(Stored) / 8] |= bits << i * sizeof(Stored) % 8 * 8;
    }
    if constexpr (sizeof(word) == sizeof(pair)) {
        machine::store_data<caching::bypassed>(at<pair>(address), pair{halves[0], halves[1]});
    } else {
        machine::store_data<caching::bypassed>(at<word>(address), static_cast<word>(halves[0]));
    }
}

template <class Stored, int count, class T>
COMM_DEVICE_INLINE void read_elements(T *values, uint64_t address) {
    using word = word_t<count * sizeof(Stored)>;
    using element = word_t<sizeof(Stored)>;
    pair both = {0, 0};
    if constexpr (sizeof(word) == sizeof(pair)) {
        both = machine::load_data<caching::bypassed>(at<const pair>(address));
    } else {
        both.low = machine::load_data<caching::bypassed>(at<const word>(address));
    }
    COMM_DEVICE_UNROLL
    for (size_t i = 0; i < count; i++) {
        const uint64_t half = i * sizeof(Stored) < 8 ? both.low : both.high;
        values[i] =
            convert<T>(same_bits<Stored>(static_cast<element>(half >> i * sizeof(Stored) % 8 * 8)));
    }
}

} // namespace tiling
} // namespace communication

#endif
