#include "proxy/ring.h"

#include "base/status.h"
#include "gpu/runtime.h"

/* Every fence of the host reads a mark for each stretch. */
#define MOST_BYTES (16 * MIB)
#define SLOTS_PER_DESK 8
#define STRETCH COMM_DETAIL_STRETCH_SLOTS

comm_status_t cm_ring_open(struct ring *ring, int device) {
    const uint64_t wanted = smaller(cm_settings.kernel_queue_bytes, MOST_BYTES);
    const uint64_t ring_bytes = UINT64_C(1) << (63 - __builtin_clzll(wanted));
    ring->slot_count = ring_bytes / sizeof *ring->slots;
    ring->small_desks = smaller(ring->slot_count / SLOTS_PER_DESK, COMM_DETAIL_SMALL_DESKS);
    const uint64_t desks = ring->small_desks + ring->small_desks / COMM_DETAIL_SMALL_PER_LARGE;
    const size_t marks_bytes = 2 * ring->slot_count / STRETCH * sizeof(uint64_t);
    const size_t slots_at = round_up(sizeof *ring->news + marks_bytes, 4 * KIB);
    const size_t replies_at = slots_at + ring_bytes;
    const size_t staging_at = round_up(replies_at + desks * sizeof *ring->replies, 4 * KIB);
    const size_t bytes = staging_at + communication_desk_position(desks, ring->small_desks);
    void *block = NULL;
    const int error = cm_gpu()->allocate_pinned(device, bytes, &block);
    if (error != 0) {
        return cm_gpu_status(error, "pin the queue for kernels");
    }
    char *const base = memset(block, 0, staging_at);
    ring->news = block;
    ring->slots = (void *)(base + slots_at);
    ring->replies = (void *)(base + replies_at);
    ring->staging = base + staging_at;
    return COMM_OK;
}

void cm_ring_close(struct ring *ring, int device) {
    if (ring->news != NULL) {
        cm_gpu()->release_pinned(device, ring->news);
    }
}

/* Waves that share a stretch overwrite each other's marks, so its later slots are read too. */
uint64_t cm_ring_horizon(const struct ring *ring) {
    const uint64_t *const marks = (const void *)(ring->news + 1);
    const uint64_t consumed = __atomic_load_n(&ring->news->progress.consumed, __ATOMIC_ACQUIRE);
    const uint64_t limit = consumed + ring->slot_count;
    for (uint64_t stretch = (limit - 1) / STRETCH + 1; stretch-- > consumed / STRETCH;) {
        const uint64_t mark = __atomic_load_n(
            &marks[stretch & (2 * ring->slot_count / STRETCH - 1)], __ATOMIC_RELAXED);
        if (mark > stretch * STRETCH) {
            uint64_t end = larger(mark, consumed);
            for (uint64_t ticket = end; ticket < smaller((stretch + 1) * STRETCH, limit);
                 ticket++) {
                uint64_t words[4];
                end = ring_read_slot(ring, ticket, words) ? ticket + 1 : end;
            }
            return end;
        }
    }
    return 0;
}
