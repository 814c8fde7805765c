/* The threads that make one call together. Not for direct use. */
#ifndef COMMUNICATION_DETAIL_DEVICE_CREW_H
#define COMMUNICATION_DETAIL_DEVICE_CREW_H

#include <communication/abi.h>
#include <communication/detail/device/machine.h>

namespace communication {
namespace kernel {

using machine::caching;
using machine::lanes;
using machine::pair;
using machine::scope;

template <class T>
COMM_DEVICE_INLINE T *at(uint64_t address) {
    return reinterpret_cast<T *>(address);
}

COMM_DEVICE_INLINE uint64_t number_of(const volatile void *p) {
    return reinterpret_cast<uint64_t>(p);
}

COMM_DEVICE_INLINE uint64_t smaller(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

COMM_DEVICE_INLINE uint32_t count_lanes(lanes some) {
    return static_cast<uint32_t>(__builtin_popcountll(some));
}

COMM_DEVICE_INLINE lanes lanes_below(uint32_t lane) {
    return lane < 64 ? (lanes{1} << lane) - 1 : ~lanes{0};
}

COMM_DEVICE_INLINE uint32_t first_lane(lanes some) {
    return count_lanes((some - 1) & ~some);
}

/* One thread, its wave or its block. */
class crew {
  public:
    COMM_DEVICE_INLINE explicit crew(comm_flags_t flags)
        : kind(flags & (COMM_BY_WAVE | COMM_BY_BLOCK)) {
    }

    COMM_DEVICE_INLINE bool is_alone() const {
        return kind == 0;
    }

    COMM_DEVICE_INLINE uint32_t rank() const {
        return is_alone() ? 0 : kind == COMM_BY_WAVE ? machine::lane() : machine::thread_in_block();
    }

    COMM_DEVICE_INLINE bool leads() const {
        return rank() == 0;
    }

    COMM_DEVICE_INLINE uint32_t size() const {
        return is_alone() ? 1 : kind == COMM_BY_WAVE ? wave_threads() : machine::block_threads();
    }

    COMM_DEVICE_INLINE void meet() const {
        if (kind == COMM_BY_WAVE) {
            machine::wave_barrier(lanes_below(wave_threads()));
        } else if (!is_alone()) {
            machine::block_barrier();
        }
    }

    /* Meets, and gives everyone the leader's values. */
    COMM_DEVICE_INLINE pair share(pair values) const {
        if (kind == COMM_BY_WAVE) {
            const lanes all = lanes_below(wave_threads());
            machine::wave_barrier(all);
            return {machine::shuffle(all, values.low, 0), machine::shuffle(all, values.high, 0)};
        }
        if (!is_alone()) {
            if (leads()) {
                *machine::block_cell() = values;
            }
            machine::block_barrier();
            values = *machine::block_cell();
            machine::block_barrier();
        }
        return values;
    }

    COMM_DEVICE_INLINE comm_status_t share(comm_status_t status) const {
        return static_cast<comm_status_t>(share(pair{static_cast<uint64_t>(status), 0}).low);
    }

    /* Meets, and gives everyone the largest value of any. */
    COMM_DEVICE_INLINE uint64_t largest(uint64_t value) const {
        if (kind == COMM_BY_WAVE) {
            const lanes all = lanes_below(wave_threads());
            machine::wave_barrier(all);
            for (lanes left = machine::ballot(all, value != 0); left != 0;) {
                const uint64_t other = machine::shuffle(all, value, first_lane(left));
                value = other > value ? other : value;
                left = machine::ballot(all, value > other);
            }
        } else if (!is_alone()) {
            uint64_t *const cell = &machine::block_cell()->low;
            if (leads()) {
                *cell = 0;
            }
            machine::block_barrier();
            if (value != 0) {
                machine::fetch_max(cell, value);
            }
            machine::block_barrier();
            value = *cell;
            machine::block_barrier();
        }
        return value;
    }

  private:
    /* A block's last wave may be short. */
    COMM_DEVICE_INLINE static uint32_t wave_threads() {
        const uint32_t first = machine::thread_in_block() - machine::lane();
        return static_cast<uint32_t>(
            smaller(machine::block_threads() - first, machine::wave_width()));
    }

    comm_flags_t kind;
};

} // namespace kernel
} // namespace communication

#endif
