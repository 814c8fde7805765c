/* The order in which blocks take tiles. Part of <communication/tile.h>.
 *
 * Every member hands out tiles by rising number, to blocks that are running. Tile n uses channel
 * n % tiles_at_once, after the lower tiles of that channel. So the lowest tile that is unfinished
 * anywhere waits for no other, and is in hand, done or next on every member. */
#ifndef COMMUNICATION_DETAIL_TILE_ORDER_H
#define COMMUNICATION_DETAIL_TILE_ORDER_H

#include <communication/detail/tile/survey.h>
#include <communication/detail/tile/workspace.h>

namespace communication {
namespace tiling {

COMM_DEVICE_INLINE workspace_head *head_of(const tile_workspace &space) {
    return at<workspace_head>(number_of(space.memory));
}

/* From the start of any member's workspace. */
COMM_DEVICE_INLINE uint64_t channel_offset(const tile_workspace &space, uint64_t tile_number) {
    return space.first_channel + tile_number % space.tiles_at_once * space.channel_bytes;
}

COMM_DEVICE_INLINE channel_head *channel_of(const tile_workspace &space, uint64_t tile_number) {
    return at<channel_head>(number_of(space.memory) + channel_offset(space, tile_number));
}

/* A failure of the library leaves a round unfinished, so the workspace is of no more use. */
COMM_DEVICE_INLINE comm_status_t note_failure(workspace_head *head, comm_status_t status) {
    if (status != COMM_OK) {
        machine::store<scope::gpu>(&head->broken, finding_of(status));
    }
    return status;
}

/* One thread's. An acquire, once the word is at least `least`. */
COMM_DEVICE_CALL comm_status_t await_word(workspace_head *head, const uint64_t *word,
                                          uint64_t least, call_site caller) {
    if (machine::load<scope::system>(word) >= least) {
        machine::acquire<scope::system>();
        return COMM_OK;
    }
    const comm_status_t broken = status_of(kernel::peek(head->broken));
    return broken != COMM_OK
               ? broken
               : note_failure(head, kernel::wait_until(word, COMM_TYPE_UINT64, COMM_GE, least,
                                                       caller.file, caller.line));
}

/* One thread's. */
COMM_DEVICE_INLINE comm_status_t await_channel(const tile_workspace &space, uint64_t tile_number,
                                               call_site caller) {
    return await_word(head_of(space), &channel_of(space, tile_number)->passed,
                      tile_number / space.tiles_at_once, caller);
}

} // namespace tiling

/* Hands the numbers below `count` to the blocks of a kernel, in one order on all members, however
 * many blocks each has or can run at once:
 *
 *   for (tile_order order(workspace, count); order.next();) { ... order.number() ... }
 *
 * Every block of the kernel makes exactly one for the workspace, with all its threads. A block may
 * stop early, if others take the rest. For each number, all members call the same collectives. */
class tile_order {
  public:
    COMM_DEVICE_INLINE tile_order(const tile_workspace &workspace, int64_t count,
                                  call_site caller = call_site::here())
        : space(workspace), total(count), site(caller) {
        if (space.memory == nullptr || total < 0 || kernel::state() == nullptr) {
            refusal = tiling::refuse(total < 0 ? COMM_DETAIL_PROBLEM_TILE_COUNT
                                               : COMM_DETAIL_PROBLEM_TILE_NO_WORKSPACE,
                                     static_cast<uint64_t>(total), 0, caller);
        }
    }

    tile_order(const tile_order &) = delete;
    tile_order &operator=(const tile_order &) = delete;

    /* The kernel's last block leaves the order ready for the next launch, even a refused one. */
    COMM_DEVICE_INLINE ~tile_order() {
        if (space.memory == nullptr) {
            return;
        }
        pass_on();
        if (!tiling::block().leads()) {
            return;
        }
        tiling::workspace_head *const head = tiling::head_of(space);
        const uint64_t blocks = machine::grid_blocks();
        machine::release<machine::scope::gpu>();
        if (machine::fetch_add<machine::scope::gpu>(&head->finished, uint64_t{1}) + 1 == blocks) {
            machine::acquire<machine::scope::gpu>();
            const uint64_t used = kernel::smaller(kernel::peek(head->drawn), space.tiles_at_once);
            COMM_DEVICE_ROLLED
            for (uint64_t i = 0; i < used; i++) {
                clear(tiling::channel_of(space, i)->passed);
            }
            clear(head->drawn);
            clear(head->finished);
            machine::fetch_add<machine::scope::gpu>(&head->launches, uint64_t{1});
        }
    }

    /* Ends the block's work on its tile, and takes another. False if none is left. */
    COMM_DEVICE_INLINE bool next() {
        if (refusal != COMM_OK) {
            return false;
        }
        pass_on();
        uint64_t drawn = 0;
        if (tiling::block().leads()) {
            drawn = machine::fetch_add<machine::scope::gpu>(&tiling::head_of(space)->drawn,
                                                            uint64_t{1});
        }
        drawn = tiling::block().share(machine::pair{drawn, 0}).low;
        taken = drawn < static_cast<uint64_t>(total) ? static_cast<int64_t>(drawn) : -1;
        return taken >= 0;
    }

    /* -1 while the block has no tile. */
    COMM_DEVICE_INLINE int64_t number() const {
        return taken;
    }

    COMM_DEVICE_INLINE int64_t count() const {
        return total;
    }

    COMM_DEVICE_INLINE const tile_workspace &workspace() const {
        return space;
    }

    /* An error if the workspace was never made or the count is negative. It then gives no tile. */
    COMM_DEVICE_INLINE comm_status_t status() const {
        return refusal;
    }

  private:
    COMM_DEVICE_INLINE static void clear(uint64_t &word) {
        machine::store<machine::scope::gpu>(&word, uint64_t{0});
    }

    /* A tile that made no collective still keeps its place in the line for its channel. */
    COMM_DEVICE_INLINE void pass_on() {
        if (taken < 0) {
            return;
        }
        const auto done = static_cast<uint64_t>(taken);
        tiling::block().meet();
        if (tiling::block().leads()) {
            tiling::await_channel(space, done, site);
            machine::release<machine::scope::gpu>();
            machine::fetch_add<machine::scope::gpu>(&tiling::channel_of(space, done)->passed,
                                                    uint64_t{1});
        }
        taken = -1;
    }

    tile_workspace space;
    int64_t total;
    call_site site;
    int64_t taken = -1;
    comm_status_t refusal = COMM_OK;
};

} // namespace communication

#endif
