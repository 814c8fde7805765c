/* Where a pointer leads, for a kernel. Not for direct use. */
#ifndef COMMUNICATION_DETAIL_DEVICE_ADDRESSES_H
#define COMMUNICATION_DETAIL_DEVICE_ADDRESSES_H

#include <communication/detail/device/queue.h>

namespace communication {
namespace kernel {

struct sighting {
    /* 0 if there is none. */
    uint64_t target;
    /* The bytes from there to the region's end, and its traits. */
    uint64_t size;

    COMM_DEVICE_INLINE uint64_t room() const {
        return size & COMM_DETAIL_SIZE_MASK;
    }

    COMM_DEVICE_INLINE bool has(uint64_t traits) const {
        return (size & traits) == traits;
    }
};

/* Stale entries come from the nearest cache, which no fence empties, so only lasting ones count. */
template <bool stale>
COMM_DEVICE_INLINE sighting look_up(const communication_entry *table, uint64_t address,
                                    uint32_t cell_bits, uint64_t bytes, uint64_t traits) {
    traits |= stale ? COMM_DETAIL_LASTING : 0;
    COMM_DEVICE_ROLLED
    for (uint32_t i = communication_entry_index(address >> cell_bits);;
         i = (i + 1) % COMM_DETAIL_TABLE_ENTRIES) {
        const pair range = stale ? machine::load_stale(&table[i].start)
                                 : machine::load_pair<scope::gpu>(&table[i].start);
        const pair place = stale ? machine::load_stale(&table[i].start_again)
                                 : machine::load_pair<scope::gpu>(&table[i].start_again);
        const uint64_t skip = address - range.low;
        const sighting found = {place.high + skip, range.high - skip};
        if (skip <= (range.high & COMM_DETAIL_SIZE_MASK) && found.room() >= bytes &&
            found.has(traits) && place.low == range.low && place.high != 0) {
            return found;
        }
        if (range.low == 0) {
            return {0, 0};
        }
    }
}

/* Like a look-up, but of the size it gives only COMM_DETAIL_ATOMIC. A lone thread takes several
 * cycles for each instruction that depends on the last, so these two do not branch. */
COMM_DEVICE_INLINE sighting cut_to(uint64_t global, uint64_t bytes) {
    const uint32_t neighbour =
        static_cast<uint32_t>(communication_address_locale(global) - constants().first_neighbour);
    uint32_t found = COMM_DETAIL_SHORTCUTS;
    uint64_t position = 0;
    COMM_DEVICE_UNROLL
    for (uint32_t i = 0; i < COMM_DETAIL_SHORTCUTS; i++) {
        const communication_shortcut &chunk = constants().shortcuts[i];
        const uint64_t skip = communication_address_offset(global) - chunk.offset;
        const bool inside = (skip < chunk.bytes) & (skip + bytes <= chunk.bytes);
        found = inside ? i : found;
        position = inside ? skip : position;
    }
    const uint64_t twin = constants()
                              .shortcuts[found % COMM_DETAIL_SHORTCUTS]
                              .twins[neighbour % COMM_DETAIL_SHORTCUT_LOCALES];
    const bool leads = (found < COMM_DETAIL_SHORTCUTS) &
                       (neighbour < COMM_DETAIL_SHORTCUT_LOCALES) & (twin != 0) &
                       (communication_address_is_global(global) != 0);
    return {leads ? (twin & ~uint64_t{1}) + position : 0, twin % 2 * COMM_DETAIL_ATOMIC};
}

/* The offset of plain symmetric memory, or COMM_DETAIL_LOCAL_HALF if no shortcut has it. */
COMM_DEVICE_INLINE uint64_t cut_from(uint64_t plain) {
    uint64_t offset = COMM_DETAIL_LOCAL_HALF;
    COMM_DEVICE_UNROLL
    for (const communication_shortcut &chunk : constants().shortcuts) {
        offset = plain - chunk.plain < chunk.bytes ? plain - chunk.plain + chunk.offset : offset;
    }
    return offset;
}

template <bool stale>
COMM_DEVICE_INLINE sighting find_global(uint64_t global, uint64_t bytes, uint64_t traits) {
    return communication_address_locale(global) - constants().first_near < constants().num_near
               ? look_up<stale>(state()->globals, global, COMM_DETAIL_GRANULE_BITS, bytes, traits)
               : sighting{0, 0};
}

COMM_DEVICE_INLINE sighting find_lasting_plain(uint64_t plain, uint64_t traits) {
    return look_up<true>(state()->plains, plain, COMM_DETAIL_GRANULE_BITS, 1, traits);
}

/* As on the host, the heap comes before exposures. With no bytes, a region's end counts too. */
COMM_DEVICE_CALL sighting find_plain(uint64_t plain, uint32_t bytes, uint64_t traits) {
    sighting found = {0, 0};
    COMM_DEVICE_ROLLED
    for (uint32_t round = 0; round < 3 && found.target == 0; round++) {
        found = look_up<false>(state()->plains, plain,
                               round < 2 ? COMM_DETAIL_GRANULE_BITS : COMM_DETAIL_FINE_CELL_BITS,
                               bytes, round == 0 ? traits | COMM_DETAIL_LASTING : traits);
    }
    return found;
}

/* The global name of this locale's plain memory, or 0. */
COMM_DEVICE_INLINE uint64_t name_of(uint64_t plain, uint64_t traits) {
    const uint64_t quick = find_lasting_plain(plain, traits | COMM_DETAIL_OWN).target;
    if (quick != 0) {
        return quick;
    }
    const uint64_t inside = find_plain(plain, 1, traits | COMM_DETAIL_OWN).target;
    if (inside != 0) {
        return inside;
    }
    /* A pointer just past the end is one that loops compare with. */
    const sighting edge = find_plain(plain, 0, traits | COMM_DETAIL_OWN);
    return edge.target != 0 && find_plain(plain, 1, COMM_DETAIL_OWN).target == 0 ? edge.target : 0;
}

COMM_DEVICE_INLINE int32_t here() {
    return state() != nullptr ? static_cast<int32_t>(constants().here) : int32_t{COMM_ERR_STATE};
}

COMM_DEVICE_INLINE int32_t num_locales() {
    return state() != nullptr ? static_cast<int32_t>(constants().num_locales)
                              : int32_t{COMM_ERR_STATE};
}

COMM_DEVICE_CALL uint64_t on_slowly(uint64_t address, int32_t locale) {
    if (state() != nullptr && static_cast<uint32_t>(locale) >= constants().num_locales) {
        return communication_address_on_no_locale(locale);
    }
    const uint64_t name = state() == nullptr || communication_address_is_global(address)
                              ? 0
                              : name_of(address, COMM_DETAIL_SYMMETRIC);
    return name != 0 ? communication_address_make(static_cast<uint32_t>(locale),
                                                  communication_address_offset(name))
                     : communication_address_bad(COMM_DETAIL_NOT_SYMMETRIC);
}

COMM_DEVICE_INLINE void *on(const volatile void *p, int32_t locale) {
    const uint64_t address = number_of(p);
    const uint64_t near = cut_from(address);
    const uint64_t offset =
        communication_address_is_global(address) ? communication_address_offset(address) : near;
    const uint32_t index = static_cast<uint32_t>(locale);
    const bool is_quick = (offset < COMM_DETAIL_LOCAL_HALF) & (index < constants().num_locales);
    return at<void>(is_quick ? communication_address_make(index, offset)
                             : on_slowly(address, locale));
}

COMM_DEVICE_INLINE void *global(const volatile void *p) {
    const uint64_t name = communication_address_is_global(number_of(p)) ? number_of(p)
                          : state() != nullptr                          ? name_of(number_of(p), 0)
                                                                        : 0;
    return at<void>(name != 0 ? name : communication_address_bad(COMM_DETAIL_NOT_SHARED));
}

/* Nothing valid lies in the first page, or has the top bit without being global. */
COMM_DEVICE_INLINE bool is_plain(uint64_t address) {
    return static_cast<int64_t>(address) >= 4096;
}

COMM_DEVICE_INLINE uint64_t find_quickly(uint64_t global, uint64_t bytes, uint64_t traits) {
    const sighting near = cut_to(global, bytes);
    return near.target != 0 && near.has(traits) ? near.target
                                                : find_global<true>(global, bytes, traits).target;
}

/* The address of a range, if the quickest look finds it. Else 0. */
COMM_DEVICE_INLINE uint64_t reach_quickly(uint64_t address, uint64_t bytes) {
    return is_plain(address) ? address : address >> 63 != 0 ? find_quickly(address, bytes, 0) : 0;
}

/* What `reach` returns for a range that only the proxy can get at. Higher numbers are addresses,
 * and lower ones an objection. */
constexpr uint64_t out_of_reach = 64;

COMM_DEVICE_INLINE bool is_objection(uint64_t reached) {
    return reached < out_of_reach;
}

COMM_DEVICE_INLINE communication_problem problem_in(uint64_t reached) {
    return static_cast<communication_problem>(reached);
}

/* The problem with a pointer as such, or `out_of_reach`. */
COMM_DEVICE_INLINE uint64_t vet(uint64_t address) {
    const uint64_t locale = communication_address_locale(address);
    if (is_plain(address) ||
        (communication_address_is_global(address) && locale < constants().num_locales)) {
        return out_of_reach;
    }
    return !communication_address_is_global(address) || locale == COMM_DETAIL_NOT_SYMMETRIC ||
                   locale == COMM_DETAIL_NOT_SHARED
               ? COMM_DETAIL_PROBLEM_POINTER
               : COMM_DETAIL_PROBLEM_LOCALE;
}

COMM_DEVICE_CALL sighting reach(uint64_t address, uint64_t bytes) {
    if (is_plain(address)) {
        return {is_plain(address + bytes) ? address : uint64_t{COMM_DETAIL_PROBLEM_POINTER}, 0};
    }
    const uint64_t verdict = vet(address);
    if (is_objection(verdict)) {
        return {verdict, 0};
    }
    sighting found = find_global<true>(address, 0, 0);
    if (found.target == 0) {
        found = find_global<false>(address, 0, 0);
    }
    return {found.target == 0      ? out_of_reach
            : found.room() < bytes ? uint64_t{COMM_DETAIL_PROBLEM_BOUNDS}
                                   : found.target,
            found.size};
}

COMM_DEVICE_INLINE uint64_t locale_of(uint64_t address) {
    return is_plain(address) ? constants().here : communication_address_locale(address);
}

COMM_DEVICE_INLINE int32_t locale_of(const volatile void *g, site caller) {
    if (state() == nullptr) {
        return COMM_ERR_STATE;
    }
    const uint64_t verdict = vet(number_of(g));
    return is_objection(verdict)
               ? static_cast<int32_t>(refuse({problem_in(verdict), number_of(g), 0}, caller))
               : static_cast<int32_t>(locale_of(number_of(g)));
}

COMM_DEVICE_INLINE void *local(const volatile void *g, const char *file, int32_t line) {
    const uint64_t address = number_of(g);
    if (state() == nullptr || !communication_address_is_global(address)) {
        return state() != nullptr ? at<void>(address) : nullptr;
    }
    const uint64_t quick = reach_quickly(address, 0);
    const uint64_t reached = quick != 0 ? quick : reach(address, 0).target;
    if (is_objection(reached)) {
        refuse({problem_in(reached), address, 0}, site_of(file, line));
    }
    return reached > out_of_reach ? at<void>(reached) : nullptr;
}

} // namespace kernel
} // namespace communication

#endif
