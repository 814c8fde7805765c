#include "memory/heap.h"

#include "base/job.h"
#include "base/status.h"
#include "gpu/devices.h"
#include "memory/segment.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define HOST_ALIGNMENT 64
/* What the GPU runtimes' own allocators give, and kernels are written for. */
#define GPU_ALIGNMENT 256
/* Odd sizes have failed to export on old ROCm. */
#define GPU_CHUNK_UNIT (2 * MIB)
/* A block of this size gets a chunk to itself, so that freeing it returns the memory. */
#define LARGE_BYTES (8 * MIB)
/* Shared chunks double from the first size to the last. */
#define FIRST_CHUNK_BYTES (16 * MIB)
#define CHUNK_DOUBLINGS 4

struct chunk {
    struct holding holding;
    /* By position in the chunk. */
    struct extents blocks;
    bool shared;
    bool may_stay_mapped;
    TAILQ_ENTRY(chunk) link;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* Oldest first. The symmetric ones are in the same order on every locale. */
static TAILQ_HEAD(, chunk) shared_chunks = TAILQ_HEAD_INITIALIZER(shared_chunks);

static size_t block_bytes(struct heap_request request) {
    return round_up(larger(request.bytes, 1), request.device < 0 ? HOST_ALIGNMENT : GPU_ALIGNMENT);
}

/* Devices differ between locales, so nothing that must agree depends on which one it is. */
static bool same_kind(const struct chunk *chunk, bool symmetric, bool on_gpu) {
    return chunk->holding.symmetric == symmetric && (chunk->holding.device >= 0) == on_gpu;
}

static struct chunk *find_room(struct heap_request request, uint64_t *position) {
    struct chunk *chunk = NULL;
    TAILQ_FOREACH (chunk, &shared_chunks, link) {
        if (request.bytes < LARGE_BYTES && chunk->holding.symmetric == request.symmetric &&
            chunk->holding.device == request.device &&
            cm_extents_fit(&chunk->blocks, 0, chunk->holding.bytes, block_bytes(request),
                           position)) {
            break;
        }
    }
    return chunk;
}

static size_t count_shared(bool symmetric, bool on_gpu, bool empty_only) {
    size_t count = 0;
    const struct chunk *chunk = NULL;
    TAILQ_FOREACH (chunk, &shared_chunks, link) {
        count += same_kind(chunk, symmetric, on_gpu) && (!empty_only || chunk->blocks.root == NULL);
    }
    return count;
}

uint64_t cm_heap_propose(struct heap_request request) {
    uint64_t position = 0;
    pthread_mutex_lock(&lock);
    const struct chunk *const chunk = find_room(request, &position);
    const uint64_t offset = chunk != NULL ? chunk->holding.offset + position : HEAP_NEW_CHUNK;
    pthread_mutex_unlock(&lock);
    return offset;
}

static comm_status_t obtain_memory(struct holding *holding) {
    if (holding->device < 0) {
        return cm_segment_take(holding->bytes, &holding->position, &holding->address);
    }
    void *address = NULL;
    const size_t bytes = round_up(holding->bytes, GPU_CHUNK_UNIT);
    const comm_status_t status =
        cm_gpu_status(cm_gpu()->allocate(holding->device, bytes, &address), "allocate");
    holding->address = address;
    return status == COMM_OK ? COMM_OK
                             : EXPLAIN(status, "no %zu bytes on GPU %d: %s; ask for less", bytes,
                                       holding->device, cm_reason());
}

static void forget(struct chunk *chunk) {
    cm_extents_clear(&chunk->blocks);
    free(chunk);
}

static void destroy(struct chunk *chunk) {
    const struct holding *const holding = &chunk->holding;
    if (holding->device < 0) {
        cm_segment_return(holding->position, holding->address, holding->bytes);
    } else {
        cm_gpu()->release(holding->device, holding->address);
    }
    forget(chunk);
}

/* A chunk that starts with the requested block. */
static comm_status_t make_chunk(struct heap_request request, struct chunk **result) {
    struct chunk *const chunk = calloc(1, sizeof *chunk);
    if (chunk == NULL) {
        return EXPLAIN(COMM_ERR_MEMORY, "no memory to record an allocation");
    }
    chunk->shared = request.bytes < LARGE_BYTES;
    pthread_mutex_lock(&lock);
    const size_t elders = count_shared(request.symmetric, request.device >= 0, false);
    pthread_mutex_unlock(&lock);
    chunk->holding = (struct holding){
        .bytes =
            chunk->shared ? FIRST_CHUNK_BYTES << smaller(elders, CHUNK_DOUBLINGS) : request.bytes,
        .device = request.device,
        .symmetric = request.symmetric};
    comm_status_t status = obtain_memory(&chunk->holding);
    if (status != COMM_OK) {
        free(chunk);
        return status;
    }
    status = cm_extents_add(&chunk->blocks, 0, block_bytes(request), NULL)
                 ? cm_holding_enter(&chunk->holding, chunk->holding.bytes)
                 : EXPLAIN(COMM_ERR_MEMORY, "no memory to record an allocation");
    if (status != COMM_OK) {
        destroy(chunk);
        return status;
    }
    if (chunk->shared) {
        pthread_mutex_lock(&lock);
        TAILQ_INSERT_TAIL(&shared_chunks, chunk, link);
        pthread_mutex_unlock(&lock);
    }
    *result = chunk;
    return COMM_OK;
}

static comm_status_t back_and_zero(const struct block *block, size_t bytes) {
    const struct holding *const holding = &block->chunk->holding;
    if (bytes == 0) {
        return COMM_OK;
    }
    if (holding->device >= 0) {
        return cm_gpu_zero(holding->device, block->address, bytes);
    }
    const comm_status_t status = cm_segment_back(
        holding->position + (block->offset - holding->offset), block->address, bytes);
    if (status == COMM_OK && block->chunk->shared) {
        memset(block->address, 0, bytes);
    }
    return status;
}

static struct block block_at(struct chunk *chunk, uint64_t position) {
    return (struct block){chunk, chunk->holding.address + position,
                          chunk->holding.offset + position, chunk->holding.symmetric};
}

comm_status_t cm_heap_allocate(struct heap_request request, bool new_chunk, struct block *block) {
    uint64_t position = 0;
    comm_status_t status = COMM_OK;
    pthread_mutex_lock(&lock);
    struct chunk *chunk = new_chunk ? NULL : find_room(request, &position);
    if (chunk != NULL && !cm_extents_add(&chunk->blocks, position, block_bytes(request), NULL)) {
        status = EXPLAIN(COMM_ERR_MEMORY, "no memory to record an allocation");
    }
    pthread_mutex_unlock(&lock);
    const bool fresh = chunk == NULL;
    if (fresh) {
        position = 0;
        status = make_chunk(request, &chunk);
    }
    if (status != COMM_OK || chunk == NULL) {
        return status;
    }
    *block = block_at(chunk, position);
    status = back_and_zero(block, request.bytes);
    if (status != COMM_OK) {
        KEEPING_REASON(cm_heap_undo(block, fresh));
    }
    return status;
}

comm_status_t cm_heap_find(const void *pointer, struct block *block) {
    const uintptr_t address = (uintptr_t)pointer;
    const bool global = communication_address_is_global(address);
    const uint64_t offset = communication_address_offset(address);
    const bool ours = !global || offset < COMM_DETAIL_LOCAL_HALF ||
                      communication_address_locale(address) == (uint64_t)cm_job.here;
    /* Chunks are hidden under this lock, so one that is found stays until it is released. */
    pthread_mutex_lock(&lock);
    struct holding *const holding = !ours    ? NULL
                                    : global ? cm_holding_at_offset(offset)
                                             : cm_holding_chunk_at(address);
    bool found = false;
    if (holding != NULL && !holding->exposed) {
        struct chunk *const chunk = CONTAINER_OF(holding, struct chunk, holding);
        const uint64_t position =
            global ? offset - holding->offset : address - (uintptr_t)holding->address;
        const struct extent *const extent = cm_extents_find(&chunk->blocks, position, 1);
        found = extent != NULL && extent->start == position;
        if (extent != NULL) {
            *block = block_at(chunk, extent->start);
        }
    }
    pthread_mutex_unlock(&lock);
    return found ? COMM_OK
                 : EXPLAIN(COMM_ERR_ARGUMENT,
                           "%p is not the start of a live allocation of this locale; pass what "
                           "comm_alloc or comm_alloc_local returned, once",
                           pointer);
}

static void retire(struct chunk *chunk) {
    if (chunk->shared) {
        TAILQ_REMOVE(&shared_chunks, chunk, link);
    }
    cm_holding_hide(&chunk->holding);
}

enum spare {
    SPARE_NONE,
    SPARE_ONE,
    SPARE_ALL
};

static struct chunk *release(const struct block *block, enum spare spare) {
    struct chunk *const chunk = block->chunk;
    pthread_mutex_lock(&lock);
    cm_extents_remove(&chunk->blocks, block->offset - chunk->holding.offset);
    const bool goes =
        chunk->blocks.root == NULL && spare != SPARE_ALL &&
        (spare == SPARE_NONE || !chunk->shared || chunk->holding.bytes > FIRST_CHUNK_BYTES ||
         count_shared(block->symmetric, chunk->holding.device >= 0, true) > 1);
    if (goes) {
        retire(chunk);
    }
    pthread_mutex_unlock(&lock);
    return goes ? chunk : NULL;
}

struct chunk *cm_heap_release(const struct block *block) {
    return release(block, SPARE_ONE);
}

void cm_heap_undo(const struct block *block, bool new_chunk) {
    struct chunk *const chunk = release(block, new_chunk ? SPARE_NONE : SPARE_ALL);
    if (chunk != NULL) {
        cm_heap_discard(chunk);
    }
}

uint64_t cm_heap_chunk_offset(const struct chunk *chunk) {
    return chunk->holding.offset;
}

void cm_heap_keep_memory(struct chunk *chunk) {
    chunk->may_stay_mapped = true;
}

void cm_heap_discard(struct chunk *chunk) {
    const bool unmapped = cm_holding_leave(&chunk->holding) && !chunk->may_stay_mapped;
    /* A lost locale may be alive. A GPU's free under its mapping is undefined, and it could write
     * into whatever took the place of host memory. */
    if (unmapped && (!chunk->holding.symmetric || !job_any_lost())) {
        destroy(chunk);
    } else {
        forget(chunk);
    }
}

void cm_heap_abandon(struct holding *holding) {
    struct chunk *const chunk = CONTAINER_OF(holding, struct chunk, holding);
    pthread_mutex_lock(&lock);
    retire(chunk);
    pthread_mutex_unlock(&lock);
    cm_heap_discard(chunk);
}
