#include "memory/holding.h"

#include "base/status.h"
#include "gpu/runtime.h"
#include "memory/publish.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* The symmetric half and the local one. A hidden holding keeps its offsets, under no name. */
static struct extents offsets[2];
/* By plain address. A part of a chunk may be exposed too. */
static struct extents chunks;
static struct extents exposures;
static LIST_HEAD(, holding) empty_exposures = LIST_HEAD_INITIALIZER(empty_exposures);

static struct extents *half_of(uint64_t offset) {
    return &offsets[offset >= COMM_DETAIL_LOCAL_HALF];
}

static struct extents *addresses_of(const struct holding *holding) {
    return holding->exposed ? &exposures : &chunks;
}

static struct holding *find(const struct extents *set, uint64_t place) {
    const struct extent *const extent = cm_extents_find(set, place, 1);
    return extent != NULL ? extent->value : NULL;
}

/* Readers of the inline table hold no lock, and retry out of line if the version moves. */
static void write_twin(struct communication_twin *twin, uintptr_t address, uint64_t bytes,
                       uint64_t offset) {
    const uint64_t version = twin->version;
    __atomic_store_n(&twin->version, version + 1, __ATOMIC_RELAXED);
    __atomic_store_n(&twin->address, address, __ATOMIC_RELEASE);
    __atomic_store_n(&twin->bytes, bytes, __ATOMIC_RELEASE);
    __atomic_store_n(&twin->offset, offset, __ATOMIC_RELEASE);
    __atomic_store_n(&twin->version, version + 2, __ATOMIC_RELEASE);
}

static void forget_twins(const struct holding *holding) {
    const uintptr_t start = (uintptr_t)holding->address;
    for (uintptr_t at = start & ~(GRANULE_BYTES - 1); at < start + holding->bytes;
         at += GRANULE_BYTES) {
        struct communication_twin *const twin =
            &communication_table_v1.twins[communication_twin_index(at)];
        if (twin->address == start) {
            write_twin(twin, 0, 0, 0);
        }
    }
}

static comm_status_t record(struct holding *holding, size_t widest) {
    const uint64_t low = holding->symmetric ? 0 : COMM_DETAIL_LOCAL_HALF;
    const uintptr_t start = (uintptr_t)holding->address;
    if (holding->exposed && holding->bytes > 0 &&
        cm_extents_find(&exposures, start, holding->bytes) != NULL) {
        return EXPLAIN(
            COMM_ERR_ARGUMENT,
            "%zu bytes at %p overlap memory that is exposed already; unexpose that first",
            holding->bytes, (void *)holding->address);
    }
    if (widest >= COMM_DETAIL_LOCAL_HALF ||
        !cm_extents_fit(half_of(low), low, low + COMM_DETAIL_LOCAL_HALF, region_span(widest),
                        &holding->offset)) {
        return EXPLAIN(COMM_ERR_MEMORY,
                       "no room for %zu more bytes: a locale has 2 TiB of %s addresses, and each "
                       "exposure or large allocation takes a multiple of 16 MiB, so 131,072 at "
                       "most; release some",
                       widest, holding->symmetric ? "symmetric" : "local");
    }
    if (!cm_extents_add(half_of(low), holding->offset, region_span(widest), holding)) {
        return EXPLAIN(COMM_ERR_MEMORY, "no memory to record a region");
    }
    if (holding->bytes == 0) {
        LIST_INSERT_HEAD(&empty_exposures, holding, among_empty);
    } else if (!cm_extents_add(addresses_of(holding), start, holding->bytes, holding)) {
        cm_extents_remove(half_of(low), holding->offset);
        return EXPLAIN(COMM_ERR_MEMORY, "no memory to record a region");
    }
    return COMM_OK;
}

comm_status_t cm_holding_enter(struct holding *holding, size_t widest) {
    holding->region = NULL;
    pthread_mutex_lock(&lock);
    comm_status_t status = record(holding, widest);
    pthread_mutex_unlock(&lock);
    if (status != COMM_OK) {
        return status;
    }
    const bool in_segment = holding->device < 0 && !holding->exposed;
    /* On AMD only our own GPU memory is known to be fine-grained. */
    const bool coarse = holding->device >= 0 && cm_gpu_runtime() == GPU_RUNTIME_HIP &&
                        cm_holding_chunk_at((uintptr_t)holding->address) == NULL;
    const struct descriptor descriptor = {.offset = holding->offset,
                                          .bytes = holding->bytes,
                                          .address = (uintptr_t)holding->address,
                                          .position = holding->position,
                                          .sharing = in_segment ? SHARING_FILE : SHARING_NONE,
                                          .on_gpu = holding->device >= 0,
                                          .exposed = holding->exposed,
                                          .coarse = coarse};
    status = cm_publish(descriptor, holding->device, &holding->region);
    if (status != COMM_OK) {
        cm_holding_hide(holding);
        cm_holding_leave(holding);
    }
    return status;
}

void cm_holding_hide(struct holding *holding) {
    pthread_mutex_lock(&lock);
    cm_extents_set_value(half_of(holding->offset), holding->offset, NULL);
    if (holding->bytes == 0) {
        LIST_REMOVE(holding, among_empty);
    } else {
        cm_extents_remove(addresses_of(holding), (uintptr_t)holding->address);
        forget_twins(holding);
    }
    pthread_mutex_unlock(&lock);
}

bool cm_holding_leave(struct holding *holding) {
    const bool unmapped = holding->region == NULL || cm_withdraw(holding->region);
    pthread_mutex_lock(&lock);
    cm_extents_remove(half_of(holding->offset), holding->offset);
    pthread_mutex_unlock(&lock);
    return unmapped;
}

static struct holding *empty_exposure_at(uintptr_t address, bool symmetric_only) {
    struct holding *holding = NULL;
    LIST_FOREACH (holding, &empty_exposures, among_empty) {
        if ((uintptr_t)holding->address == address && (holding->symmetric || !symmetric_only)) {
            break;
        }
    }
    return holding;
}

struct holding *cm_holding_chunk_at(uintptr_t address) {
    pthread_mutex_lock(&lock);
    struct holding *const holding = find(&chunks, address);
    pthread_mutex_unlock(&lock);
    return holding;
}

struct holding *cm_holding_exposure_at(uintptr_t address) {
    pthread_mutex_lock(&lock);
    struct holding *holding = find(&exposures, address);
    if (holding == NULL || (uintptr_t)holding->address != address) {
        struct holding *const empty = empty_exposure_at(address, false);
        holding = empty != NULL ? empty : holding;
    }
    pthread_mutex_unlock(&lock);
    return holding;
}

struct holding *cm_holding_at_offset(uint64_t offset) {
    pthread_mutex_lock(&lock);
    struct holding *const holding = find(half_of(offset), offset);
    pthread_mutex_unlock(&lock);
    return holding;
}

struct holding *cm_holding_any(void) {
    pthread_mutex_lock(&lock);
    const struct extent *const any = offsets[0].root != NULL ? offsets[0].root : offsets[1].root;
    struct holding *const holding = any != NULL ? any->value : NULL;
    pthread_mutex_unlock(&lock);
    return holding;
}

static const struct holding *containing(uintptr_t address, bool symmetric_only) {
    const struct holding *const candidates[] = {find(&chunks, address), find(&exposures, address)};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        if (candidates[i] != NULL && (candidates[i]->symmetric || !symmetric_only)) {
            return candidates[i];
        }
    }
    return NULL;
}

bool cm_holding_offset_of(uintptr_t address, bool symmetric_only, uint64_t *offset) {
    pthread_mutex_lock(&lock);
    const struct holding *holding = containing(address, symmetric_only);
    if (holding != NULL && symmetric_only) {
        write_twin(&communication_table_v1.twins[communication_twin_index(address)],
                   (uintptr_t)holding->address, holding->bytes, holding->offset);
    }
    if (holding == NULL) {
        holding = empty_exposure_at(address, symmetric_only);
    }
    /* A pointer just past the end is one that loops compare with. */
    if (holding == NULL && address > 0 && containing(address, false) == NULL) {
        holding = containing(address - 1, symmetric_only);
    }
    if (holding != NULL) {
        *offset = holding->offset + (address - (uintptr_t)holding->address);
    }
    pthread_mutex_unlock(&lock);
    return holding != NULL;
}
