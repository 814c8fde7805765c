/* All that the device code needs of a GPU. Not for direct use.
 *
 * No vendor's builtin or assembly appears above this file, so a test can run the rest on a CPU by
 * naming its own version in COMM_DETAIL_MACHINE_HEADER. */
#ifndef COMMUNICATION_DETAIL_DEVICE_MACHINE_H
#define COMMUNICATION_DETAIL_DEVICE_MACHINE_H

#include <communication/detail/device/layout.h>

#include <stddef.h>
#include <stdint.h>

namespace communication {
namespace machine {

/* Who an access or a fence is ordered with. */
enum class scope {
    block,
    gpu,
    system
};

/* How a load or store of data treats the GPU's caches. */
enum class caching {
    allowed,
    bypassed
};

/* One bit for each lane of a wave. */
using lanes = uint64_t;

/* The widest word. Loads take an aligned one in one piece. */
struct alignas(16) pair {
    uint64_t low;
    uint64_t high;
};

/* Ordinary accesses, of memory that may have any type. */
template <class D>
COMM_DETAIL_PURE D load_plainly(const D *word) {
    const void *const bytes = word;
    D value;
    __builtin_memcpy(&value, __builtin_assume_aligned(bytes, sizeof value), sizeof value);
    return value;
}

template <class D>
COMM_DETAIL_PURE void store_plainly(D *word, D value) {
    const void *const bytes = word;
    __builtin_memcpy(__builtin_assume_aligned(bytes, sizeof value), &value, sizeof value);
}

} // namespace machine
} // namespace communication

/* Each version defines COMM_DEVICE_INLINE and COMM_DEVICE_CALL, for a function that is always or
 * never inlined; COMM_DEVICE_UNROLL and COMM_DEVICE_ROLLED, for loops; and these in
 * communication::machine. W is an unsigned word, of 4 or 8 bytes for a read-modify-write. All
 * accesses are relaxed.
 *
 *   thread_in_block()            counted over all dimensions
 *   wave_width, lane
 *   active()                     the lanes that are running this very instruction
 *   ballot(among, condition)     all of `among` must call it, as with the next three
 *   shuffle(among, value, from)
 *   wave_barrier(among)          also orders their accesses
 *   in_lockstep                  whether `among` may be a result of active() in those three
 *   any_waiting(among, waiting)  the condition of a waiting loop. Where lanes run in lockstep it is
 *                                the same for all, so that none is parked while it holds something.
 *   block_barrier(), block_cell()   the latter is a pair in shared memory
 *   is_private(p), is_shared(p)  whether only this thread, or this block, can reach it
 *   load<scope>(W *), store<scope>(W *, W)
 *   load_pair<scope>(p)
 *   load_stale(p)                a pair, perhaps as old as the kernel's start, whatever the fences
 *   load_data<caching>(D *), store_data<caching>(D *, D)   D is a W or a pair
 *   fetch_add<scope>, exchange<scope>, compare_exchange<scope>   all that PCIe carries
 *   fetch_max(uint64_t *, value) on this GPU's own memory
 *   release<scope>(), acquire<scope>(), fence<scope>()   the last is sequentially consistent
 *   pause(ns), clock_ns(), trap()
 *   constants()                  this source file's copy, for the GPU that runs it
 *   set_constants                the host's communication_setter_t for that copy */
#if defined(COMM_DETAIL_MACHINE_HEADER)
#include COMM_DETAIL_MACHINE_HEADER
#elif defined(__CUDACC__)
#include <communication/detail/device/machine_cuda.h>
#elif defined(__HIP__)
#include <communication/detail/device/machine_hip.h>
#else
#error "<communication/device.h> is for sources that hipcc or nvcc compiles"
#endif

namespace communication {
namespace machine {

/* These too are counted over all dimensions. */
COMM_DEVICE_INLINE uint32_t block_threads() {
    return blockDim.x * blockDim.y * blockDim.z;
}

COMM_DEVICE_INLINE uint64_t block_in_grid() {
    return (uint64_t{blockIdx.z} * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}

COMM_DEVICE_INLINE uint64_t grid_blocks() {
    return uint64_t{gridDim.x} * gridDim.y * gridDim.z;
}

} // namespace machine
} // namespace communication

#endif
