#include "proxy/catalogue.h"

#include "base/job.h"
#include "base/status.h"
#include "completion/engine.h"
#include "gpu/devices.h"
#include "memory/reach.h"
#include "memory/region.h"
#include "proxy/constants.h"
#include "proxy/table.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum pinning {
    PINNING_UNTRIED,
    PINNING_DONE,
    PINNING_FAILED
};

struct item {
    uint64_t global;
    struct descriptor descriptor;
    bool is_own;
    char *address;
    int device;
    enum pinning pinning;
    int pinned_by;
};

struct view {
    struct table globals;
    struct table plains;
    uint32_t card;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* By global start. */
static struct extents items;
static struct view views[MAX_GPUS];
static uint64_t attached;

#define FOR_EACH_DEVICE(device, devices)                                                           \
    for (int(device) = 0; (device) < MAX_GPUS; (device)++)                                         \
        if (((devices) >> (device)&1) != 0)

static bool is_symmetric(const struct item *item) {
    return item->descriptor.offset < COMM_DETAIL_LOCAL_HALF;
}

/* Removing such a region waits for kernels. Nobody's comm_free should wait for another locale's. */
static bool is_lasting(const struct item *item) {
    return !item->descriptor.exposed && (item->is_own || is_symmetric(item));
}

static bool suits_shortcut(const struct item *item) {
    return is_symmetric(item) && is_lasting(item);
}

static int32_t locale_of(const struct item *item) {
    return (int32_t)communication_address_locale(item->global);
}

static char *host_address_for(struct item *item, int device) {
    void *address = NULL;
    int error = 0;
    if (!is_lasting(item) || item->pinning == PINNING_FAILED) {
        return NULL;
    }
    if (item->pinning == PINNING_UNTRIED) {
        const size_t bytes = round_up(item->descriptor.bytes, (uint64_t)getpagesize());
        error = cm_gpu()->register_host(device, item->address, bytes, &address);
        item->pinning = error == 0 ? PINNING_DONE : PINNING_FAILED;
        item->pinned_by = device;
    } else {
        error = cm_gpu()->host_alias(device, item->address, &address);
    }
    if (error != 0) {
        NOTICE_ONCE("cannot map host memory for kernels (%s); they reach it through the proxy",
                    cm_gpu()->error_text(error));
    }
    return error == 0 ? address : NULL;
}

/* Where a device reaches the region, or NULL. */
static char *address_for(struct item *item, int device) {
    if (!item->descriptor.on_gpu) {
        return host_address_for(item, device);
    }
    bool access = item->device == device;
    bool atomics = false;
    /* An import is mapped for one device alone. */
    if (!access && item->is_own &&
        cm_gpu()->peer_abilities(device, item->device, &access, &atomics) == 0 && access) {
        cm_gpu_connect(device, item->device);
    }
    return access ? item->address : NULL;
}

/* A card that this process cannot see cannot be asked about, so its atomics go to its owner. So do
 * those on another card's coarse-grained memory, which would not be atomic against that card's. */
static bool has_atomics(const struct item *item, int device) {
    int count = 0;
    if (!item->descriptor.on_gpu || item->descriptor.card == views[device].card) {
        return item->descriptor.on_gpu;
    }
    if (item->descriptor.coarse) {
        return false;
    }
    cm_gpu()->device_count(&count);
    for (int peer = 0; peer < count; peer++) {
        uint32_t card = 0;
        bool access = false;
        bool atomics = false;
        if (cm_gpu()->card_of(peer, &card) == 0 && card == item->descriptor.card) {
            return cm_gpu()->peer_abilities(device, peer, &access, &atomics) == 0 && atomics;
        }
    }
    return false;
}

static uint64_t size_and_traits(const struct item *item, int device, bool reached) {
    return item->descriptor.bytes | (is_lasting(item) ? COMM_DETAIL_LASTING : 0) |
           (reached && has_atomics(item, device) ? COMM_DETAIL_ATOMIC : 0) |
           (item->is_own ? COMM_DETAIL_OWN : 0) | (is_symmetric(item) ? COMM_DETAIL_SYMMETRIC : 0) |
           (item->descriptor.coarse ? COMM_DETAIL_COARSE : 0);
}

static void show(struct item *item, int device) {
    struct view *const view = &views[device];
    const uintptr_t plain = (uintptr_t)item->address;
    const uintptr_t reached = (uintptr_t)address_for(item, device);
    const uint64_t size = size_and_traits(item, device, reached != 0);
    /* Its plain address comes first, since atomics must know what that is. */
    comm_status_t status = cm_table_add(&view->plains, plain, size, item->global);
    if (status == COMM_OK && reached != 0 && reached != plain) {
        status = cm_table_add(&view->plains, reached, size, item->global);
    }
    if (status == COMM_OK && reached != 0) {
        status = cm_table_add(&view->globals, item->global, size, reached);
    }
    if (status != COMM_OK) {
        NOTICE_ONCE("%s; kernels reach further regions only by global pointers, through the proxy",
                    cm_reason());
    }
    if (suits_shortcut(item)) {
        const struct communication_shortcut chunk = {
            .bytes = item->descriptor.bytes, .offset = item->descriptor.offset, .plain = plain};
        cm_constants_add_twin(device, locale_of(item), &chunk,
                              reached + ((size & COMM_DETAIL_ATOMIC) != 0));
    }
}

static void hide(struct item *item, int device) {
    struct view *const view = &views[device];
    const uint64_t bytes = item->descriptor.bytes;
    const uintptr_t reached = (uintptr_t)address_for(item, device);
    cm_table_remove(&view->plains, (uintptr_t)item->address, bytes, item->global);
    cm_table_remove(&view->plains, reached, bytes, item->global);
    cm_table_remove(&view->globals, item->global, bytes, reached);
    if (suits_shortcut(item)) {
        cm_constants_remove_twin(device, locale_of(item), item->descriptor.offset);
    }
}

static struct item *item_at(uint64_t global) {
    const struct extent *const extent = cm_extents_find(&items, global, 1);
    return extent != NULL ? extent->value : NULL;
}

/* Returns whether the region is new, and some GPU has been told. */
static bool enter(const struct region *region) {
    const struct item entered = {.global = region->window.start,
                                 .descriptor = region->descriptor,
                                 .is_own = region->locale == cm_job.here,
                                 .address = region->address,
                                 .device = region->device};
    if (entered.address == NULL ||
        !(entered.is_own || entered.descriptor.on_gpu || is_lasting(&entered))) {
        return false;
    }
    pthread_mutex_lock(&lock);
    struct item *const item = item_at(entered.global) == NULL ? malloc(sizeof *item) : NULL;
    const bool added = item != NULL && cm_extents_add(&items, entered.global, 1, item);
    if (added) {
        *item = entered;
        FOR_EACH_DEVICE(device, attached) {
            show(item, device);
        }
    } else {
        free(item);
    }
    const bool told = added && attached != 0;
    pthread_mutex_unlock(&lock);
    return told;
}

static void enter_peers(const struct region *region) {
    enter(region);
}

static void unpin(struct item *item) {
    if (item->pinning == PINNING_DONE) {
        cm_gpu()->unregister_host(item->pinned_by, item->address);
    }
    item->pinning = PINNING_UNTRIED;
}

static void leave(uint64_t global) {
    pthread_mutex_lock(&lock);
    struct item *const item = item_at(global);
    const uint64_t devices = item != NULL ? attached : 0;
    FOR_EACH_DEVICE(device, devices) {
        hide(item, device);
    }
    if (item != NULL) {
        cm_extents_remove(&items, global);
    }
    pthread_mutex_unlock(&lock);
    if (item == NULL) {
        return;
    }
    FOR_EACH_DEVICE(device, is_lasting(item) ? devices : 0) {
        cm_gpu()->device_wait(device);
        if (item->is_own && suits_shortcut(item)) {
            cm_constants_free_shortcut(device, item->descriptor.offset);
        }
    }
    unpin(item);
    free(item);
}

void cm_catalogue_open(void) {
    static const struct mapping_watcher watcher = {enter_peers, leave};
    cm_mapping_watcher = &watcher;
}

/* Mapping a region enters it. One that cannot be mapped is left to the proxy. */
static void map_twins(uint64_t offset) {
    for (int32_t locale = 0; locale < cm_job.size && cm_settings.shared_memory; locale++) {
        struct reach unused;
        if (locale != cm_job.here && job_on_this_node(locale) && !job_has_lost(locale)) {
            cm_reach(communication_address_make((uint64_t)locale, offset), 0, true, &unused);
        }
    }
}

void cm_catalogue_enter_own(uint64_t offset) {
    /* It stays while its caller's allocation does. */
    const struct region *const region =
        cm_region_find(communication_address_make((uint64_t)cm_job.here, offset));
    if (enter(region) && offset < COMM_DETAIL_LOCAL_HALF) {
        map_twins(region->descriptor.offset);
    }
}

/* The first of our own symmetric regions from an offset on, or COMM_DETAIL_LOCAL_HALF. */
static uint64_t next_symmetric(uint64_t offset) {
    const uint64_t base = communication_address_make((uint64_t)cm_job.here, 0);
    pthread_mutex_lock(&lock);
    const struct extent *const next = cm_extents_next(&items, base + offset);
    offset =
        next != NULL ? smaller(next->start - base, COMM_DETAIL_LOCAL_HALF) : COMM_DETAIL_LOCAL_HALF;
    pthread_mutex_unlock(&lock);
    return offset;
}

#define FOR_EACH_ITEM(extent)                                                                      \
    for (const struct extent *(extent) = cm_extents_next(&items, 0); (extent) != NULL;             \
         (extent) = cm_extents_next(&items, (extent)->end))

comm_status_t cm_catalogue_attach(int device, struct communication_state *state) {
    struct view *const view = &views[device];
    comm_status_t status = cm_gpu_status(cm_gpu()->card_of(device, &view->card), "name a card");
    if (status != COMM_OK ||
        (status = cm_table_open(&view->globals, device, state->globals, false)) != COMM_OK ||
        (status = cm_table_open(&view->plains, device, state->plains, true)) != COMM_OK) {
        cm_table_close(&view->globals);
        return status;
    }
    pthread_mutex_lock(&lock);
    attached |= UINT64_C(1) << device;
    /* Our own regions come first, since they open the shortcuts. */
    for (int own = 1; own >= 0; own--) {
        FOR_EACH_ITEM(extent) {
            struct item *const item = extent->value;
            if (item->is_own == own) {
                show(item, device);
            }
        }
    }
    pthread_mutex_unlock(&lock);
    for (uint64_t offset = next_symmetric(0); offset < COMM_DETAIL_LOCAL_HALF;
         offset = next_symmetric(offset + 1)) {
        map_twins(offset);
    }
    return COMM_OK;
}

void cm_catalogue_detach_all(void) {
    pthread_mutex_lock(&lock);
    FOR_EACH_ITEM(extent) {
        unpin(extent->value);
    }
    FOR_EACH_DEVICE(device, attached) {
        cm_table_close(&views[device].globals);
        cm_table_close(&views[device].plains);
    }
    attached = 0;
    pthread_mutex_unlock(&lock);
}
