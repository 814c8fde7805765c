/* The memory through which a team's tile collectives go. Part of <communication/tile.h>.
 *
 *   head, each member's global pointer, channels
 *   a channel: head, two sets of one flag for each member, the outbox, two inboxes
 *
 * The outbox is one slot, and an inbox has one for each member. */
#ifndef COMMUNICATION_DETAIL_TILE_WORKSPACE_H
#define COMMUNICATION_DETAIL_TILE_WORKSPACE_H

#include <communication/detail/tile/views.h>

#include <cstdio>
#include <vector>

namespace communication {

/* A handle, which kernels take by value. One kernel of each member uses it at a time. */
struct tile_workspace {
    /* This locale's place in the team. */
    int rank = 0;
    int size = 0;
    size_t tile_bytes = 0;
    uint32_t tiles_at_once = 0;

    /* The rest is the library's. */
    comm_team_t team = COMM_TEAM_NONE;
    char *memory = nullptr;
    uint64_t first_channel = 0;
    uint64_t channel_bytes = 0;
    uint64_t first_slot = 0;
    uint64_t slot_bytes = 0;
};

namespace tiling {

struct workspace_head {
    /* Of the running kernel: the tiles that have been asked for, and the blocks that are done. */
    uint64_t drawn;
    uint64_t finished;
    /* The kernels that have ended their tile_order, whether or not it gave a tile. */
    uint64_t launches;
    /* A negated error, after which the members no longer agree on their rounds. */
    uint64_t broken;
    uint64_t bytes_moved;
};

struct channel_head {
    /* The running kernel's tiles that are done with it. */
    uint64_t passed;
    /* Its collectives since the workspace was made. */
    uint64_t rounds;
    uint64_t lock;
};

COMM_DETAIL_GENERIC constexpr uint64_t round_up(uint64_t bytes, uint64_t unit) {
    return (bytes + unit - 1) / unit * unit;
}

COMM_DETAIL_GENERIC constexpr uint64_t inbox_slots(uint64_t members) {
    return members > 2 ? members : 2;
}

inline tile_workspace lay_out(comm_team_t team, int rank, int size, size_t tile_bytes,
                              uint32_t tiles_at_once) {
    constexpr uint64_t line = 128;
    const auto members = static_cast<uint64_t>(size);
    tile_workspace made = {rank, size, tile_bytes, tiles_at_once, team};
    made.first_channel = round_up(sizeof(workspace_head) + members * sizeof(char *), line);
    made.first_slot = round_up(sizeof(channel_head) + 2 * members * sizeof(uint64_t), line);
    /* A slot is also cut into a chunk of whole pairs for each member. */
    made.slot_bytes = round_up(round_up(tile_bytes, members * sizeof(machine::pair)), line);
    made.channel_bytes = made.first_slot + (1 + 2 * inbox_slots(members)) * made.slot_bytes;
    return made;
}

inline comm_status_t refuse_on_host(const char *reason, call_site caller) {
    /* In one write, or members' lines could mix. */
    char line[1024];
    (void)snprintf(line, sizeof line, "communication: locale %d: %.700s:%d: %.200s\n", comm_here(),
                   caller.file, caller.line, reason);
    (void)fputs(line, stderr);
    return COMM_ERR_ARGUMENT;
}

/* Gives every member the worst of their statuses. Unlike a barrier, it returns no failure of
 * earlier calls. */
inline comm_status_t meet(comm_team_t team, comm_status_t own, call_site caller) {
    const comm_status_t status = communication_all_reduce(team, &own, &own, 1, COMM_TYPE_INT64,
                                                          COMM_MIN, 0, caller.file, caller.line);
    return status != COMM_OK ? status : own;
}

/* Collective. Tells this member's kernels where the others are, and maps those on its node. */
inline comm_status_t introduce(const tile_workspace &made, call_site caller) {
    const auto count = static_cast<size_t>(made.size);
    std::vector<char *> members(count);
    char *const own = made.memory ? comm_global(made.memory) : nullptr;
    comm_status_t status = communication_all_gather(made.team, members.data(), &own, 1, sizeof own,
                                                    0, caller.file, caller.line);
    for (size_t i = 0; i < count && status == COMM_OK; i++) {
        status = members[i] ? COMM_OK : COMM_ERR_MEMORY;
    }
    if (status != COMM_OK) {
        return status;
    }
    for (size_t i = 0; i < count; i++) {
        (void)comm_local(members[i]);
    }
    status = comm_copy_bytes(made.memory + sizeof(workspace_head), members.data(),
                             count * sizeof own, 0);
    return meet(made.team, status, caller);
}

/* Collective. A member that never came may still write to the memory, which is then kept. The
 * neighbours' unmapping waits for their kernels, so none goes on until all have freed. */
inline comm_status_t give_back(const tile_workspace &made, call_site caller) {
    const comm_status_t met = meet(made.team, COMM_OK, caller);
    if (met != COMM_OK) {
        return met;
    }
    const comm_status_t freed = communication_free(made.memory, caller.file, caller.line);
    const comm_status_t parted = meet(made.team, COMM_OK, caller);
    return freed != COMM_OK ? freed : parted;
}

} // namespace tiling

/* Collective over the team, with the same arguments on all, and on the current GPU. `tile_bytes` is
 * the largest workspace_bytes of the tiles that it is for. Further tiles than `tiles_at_once` wait
 * their turn when they reach a collective. It takes about
 * tile_bytes * tiles_at_once * (2 * members + 1) bytes, and never needs clearing. */
inline comm_status_t create_tile_workspace(tile_workspace *out, comm_team_t team, size_t tile_bytes,
                                           uint32_t tiles_at_once = 128,
                                           call_site caller = call_site::here()) {
    constexpr size_t most_bytes = size_t{1} << 24;
    constexpr uint32_t most_tiles = uint32_t{1} << 16;
    const int size = communication_team_size(team, caller.file, caller.line);
    if (size < 0) {
        return size;
    }
    const bool is_valid = out && tile_bytes - 1 < most_bytes && tiles_at_once - 1 < most_tiles;
    const uint64_t wish = is_valid ? uint64_t{tiles_at_once} << 32 | tile_bytes : 0;
    /* The largest wish, and the complement of the smallest. */
    uint64_t extremes[] = {wish, ~wish};
    comm_status_t status = communication_all_reduce(team, extremes, extremes, 2, COMM_TYPE_UINT64,
                                                    COMM_MAX, 0, caller.file, caller.line);
    if (status != COMM_OK) {
        return status;
    }
    if (!is_valid) {
        return tiling::refuse_on_host("a tile workspace needs a place for its handle, tiles of 1 "
                                      "byte to 16 MiB, and 1 to 65536 of them at once",
                                      caller);
    }
    if (extremes[0] != ~extremes[1]) {
        return tiling::refuse_on_host(
            "the members ask for different tile workspaces; pass the same sizes on all", caller);
    }
    tile_workspace made =
        tiling::lay_out(team, comm_team_rank(team), size, tile_bytes, tiles_at_once);
    const size_t bytes = made.first_channel + tiles_at_once * made.channel_bytes;
    /* Kernels find symmetric memory sooner, but only the whole job can allocate it. */
    const auto allocate = team == COMM_TEAM_ALL ? communication_alloc : communication_alloc_local;
    made.memory = static_cast<char *>(allocate(bytes, 1, COMM_GPU, caller.file, caller.line));
    status = tiling::introduce(made, caller);
    if (status == COMM_OK) {
        *out = made;
    } else {
        (void)tiling::give_back(made, caller);
    }
    return status;
}

/* Collective over its team, once this member's kernels that use it have ended. Empties the handle.
 */
inline comm_status_t destroy_tile_workspace(tile_workspace *workspace,
                                            call_site caller = call_site::here()) {
    if (!workspace || !workspace->memory) {
        return tiling::refuse_on_host("there is no tile workspace to destroy", caller);
    }
    const comm_status_t fenced = communication_fence(caller.file, caller.line);
    const comm_status_t freed = tiling::give_back(*workspace, caller);
    *workspace = {};
    return freed != COMM_OK ? freed : fenced;
}

/* The bytes of elements that this member's ended kernels have put to, added to or got from others,
 * in all the workspace's collectives. */
inline comm_status_t tile_bytes_moved(uint64_t *out, const tile_workspace &workspace,
                                      call_site caller = call_site::here()) {
    if (!workspace.memory) {
        return tiling::refuse_on_host("there is no tile workspace; create it first", caller);
    }
    const auto *const head = reinterpret_cast<const tiling::workspace_head *>(workspace.memory);
    return copy(out, &head->bytes_moved, 1, 0, caller.file, caller.line);
}

} // namespace communication

#endif
