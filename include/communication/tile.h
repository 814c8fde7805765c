/* Tiles of a tensor, moved and reduced by the blocks of a HIP or CUDA kernel. For C++17.
 *
 * In namespace communication, each with its contract where it is defined:
 *
 *   views.h         tensor_view, tile_view
 *   tiles.h         tile, row_major_layout, index_layout, tile_from
 *   registers.h     load_tile, store_tile, atomic_add_tile
 *   copy.h          copy_tile
 *   workspace.h     tile_workspace, and the host's calls on it
 *   order.h         tile_order
 *   collectives.h   all_reduce_tile, all_gather_tile, gather_tile, all_to_all_tile,
 *                   reduce_scatter_tile
 *   chiplets.h      remap_for_chiplets
 *
 * As with COMM_BY_BLOCK, the whole block makes each call with the same views, synchronises on entry
 * and on return, and gets one status. A call that is refused has written nothing, and the host's
 * next fence reports it. */
#ifndef COMMUNICATION_TILE_H
#define COMMUNICATION_TILE_H

#if __cplusplus < 201703L
#error "<communication/tile.h> needs -std=c++17 or later"
#endif

#include <communication/detail/tile/chiplets.h>
#include <communication/detail/tile/collectives.h>
#include <communication/detail/tile/copy.h>
#include <communication/device.h>

#endif
