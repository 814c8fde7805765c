/* Which tile suits which block, on a GPU of several dies. Part of <communication/tile.h>. */
#ifndef COMMUNICATION_DETAIL_TILE_CHIPLETS_H
#define COMMUNICATION_DETAIL_TILE_CHIPLETS_H

#include <communication/detail/either.h>

namespace communication {

/* Such a GPU runs block b on die b % dies. This renumbers the blocks so that each die gets runs of
 * `chunk` consecutive numbers, and one shorter run of those that are left over. It is a permutation
 * of 0 to blocks - 1 for any arguments: with no dies or no chunk, the identity. */
COMM_DETAIL_GENERIC constexpr uint32_t remap_for_chiplets(uint32_t block, uint32_t blocks,
                                                          uint32_t dies, uint32_t chunk) {
    if (block >= blocks || dies == 0 || chunk == 0) {
        return block;
    }
    /* The stretch in which each die has one run. */
    const uint32_t stretch = uint64_t{dies} * chunk < blocks ? dies * chunk : blocks;
    const uint32_t first = block - block % stretch;
    const uint32_t length = blocks - first < stretch ? blocks - first : stretch;
    const uint32_t die = block % dies;
    const uint32_t longer_runs = length % dies;
    return first + die * (length / dies) + (die < longer_runs ? die : longer_runs) +
           (block - first) / dies;
}

} // namespace communication

#endif
