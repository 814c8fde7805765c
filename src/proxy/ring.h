/* The host's side of a GPU's queue. detail/device/layout.h describes it. */
#ifndef CM_PROXY_RING_H
#define CM_PROXY_RING_H

#include <communication/detail/device/layout.h>

#include <stdbool.h>

/* One block of pinned memory. */
struct ring {
    struct communication_news *news;
    struct communication_slot *slots;
    struct communication_reply *replies;
    char *staging;
    uint64_t slot_count;
    uint64_t small_desks;
};

/* A request, with its operands whole again. */
struct order {
    uint64_t header;
    uint64_t a;
    uint64_t b;
    /* An address on the GPU. */
    uint64_t file;
    uint64_t c;
    uint64_t d;
    uint64_t e;
    /* The ticket after it. */
    uint64_t end;
};

comm_status_t cm_ring_open(struct ring *ring, int device);
void cm_ring_close(struct ring *ring, int device);

/* The ticket after the last unanswered request that an ended kernel has made, or any lower one
 * if the proxy has read them all. Any thread may ask. */
uint64_t cm_ring_horizon(const struct ring *ring);

static inline bool ring_read_slot(const struct ring *ring, uint64_t ticket, uint64_t words[4]) {
    const struct communication_slot *const slot = &ring->slots[ticket & (ring->slot_count - 1)];
    const uint64_t lap = communication_lap_of(ticket, ring->slot_count);
    uint64_t wrong = 0;
    for (size_t i = 0; i < 4; i++) {
        /* Pairs with the kernel's release of the data that it has staged or named. */
        words[i] = __atomic_load_n(&slot->words[i], __ATOMIC_ACQUIRE) ^ lap;
        wrong |= words[i];
    }
    for (size_t i = 1; i < 4; i++) {
        words[i] |= words[0] >> (COMM_DETAIL_TOP_BITS_SHIFT + i - 1) << 63;
    }
    return (wrong & COMM_DETAIL_LAP) == 0;
}

/* False if the request at a ticket has not all arrived. */
static inline bool ring_read(const struct ring *ring, uint64_t ticket, struct order *order) {
    uint64_t first[4];
    uint64_t second[4] = {0};
    if (!ring_read_slot(ring, ticket++, first) ||
        ((first[0] & COMM_DETAIL_TWO_SLOTS) != 0 && !ring_read_slot(ring, ticket++, second))) {
        return false;
    }
    *order = (struct order){first[0],  first[1],  first[2],  first[3],
                            second[1], second[2], second[3], ticket};
    return true;
}

static inline enum communication_request order_request(const struct order *order) {
    return (enum communication_request)(order->header & COMM_DETAIL_REQUEST_MASK);
}

static inline int32_t order_operation(const struct order *order) {
    return (int32_t)(order->header >> COMM_DETAIL_OPERATION_SHIFT & 0xf);
}

static inline int32_t order_type(const struct order *order) {
    return (int32_t)(order->header >> COMM_DETAIL_TYPE_SHIFT & 0x3f);
}

#endif
