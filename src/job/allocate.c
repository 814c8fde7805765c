/* The public calls that allocate and free. */
#include "base/job.h"
#include "collective/agree.h"
#include "completion/fence.h"
#include "gpu/devices.h"
#include "job/release.h"
#include "memory/headroom.h"
#include "memory/heap.h"

#include <inttypes.h>

static comm_status_t make_request(size_t count, size_t size, comm_memory_t where,
                                  struct heap_request *request) {
    if (where != COMM_HOST && where != COMM_GPU) {
        return EXPLAIN(COMM_ERR_ARGUMENT, "%d is no kind of memory; use COMM_HOST or COMM_GPU",
                       where);
    }
    if (__builtin_mul_overflow(count, size, &request->bytes)) {
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "%zu elements of %zu bytes overflow; check for a negative count", count,
                       size);
    }
    if (request->bytes >= COMM_DETAIL_LOCAL_HALF) {
        return EXPLAIN(COMM_ERR_MEMORY,
                       "%zu bytes is more than a locale's 2 TiB of addresses; ask for less",
                       request->bytes);
    }
    request->device = -1;
    if (where == COMM_HOST) {
        return request->symmetric ? cm_headroom_check_node(request->bytes) : COMM_OK;
    }
    const comm_status_t status = cm_gpu_current_device(&request->device);
    return status != COMM_OK ? status : cm_gpu_prepare(request->device);
}

/* The locales first agree on the size and the place, and then on whether all of them got it. */
static comm_status_t allocate_symmetric(size_t count, size_t size, comm_memory_t where,
                                        struct block *block) {
    const enum occasion occasion = where == COMM_GPU ? OCCASION_ALLOC_GPU : OCCASION_ALLOC_HOST;
    cm_complete_pending();
    struct heap_request request = {.symmetric = true};
    comm_status_t status = make_request(count, size, where, &request);
    const uint64_t proposal = status == COMM_OK ? cm_heap_propose(request) : HEAP_NEW_CHUNK;
    uint64_t most[AGREED_VALUES] = {request.bytes, ~request.bytes, proposal, ~proposal};
    status = cm_agree(cm_team_all(), occasion, status, most);
    if (status != COMM_OK) {
        return status;
    }
    if (most[0] != ~most[1]) {
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "locales asked comm_alloc for sizes from %" PRIu64 " to %" PRIu64
                       " bytes; pass the same everywhere, or use comm_alloc_local",
                       ~most[1], most[0]);
    }
    /* Proposals differ when locales have moved between their GPUs differently. */
    const bool new_chunk = most[2] != ~most[3] || proposal == HEAP_NEW_CHUNK;
    const comm_status_t own = cm_heap_allocate(request, new_chunk, block);
    status = cm_agree(cm_team_all(), occasion, own, NULL);
    if (own == COMM_OK && status != COMM_OK) {
        KEEPING_REASON(cm_heap_undo(block, new_chunk));
    }
    return status;
}

void *communication_alloc(size_t count, size_t size, comm_memory_t where, const char *file,
                          int32_t line) {
    struct block block = {0};
    comm_status_t status = job_check_running();
    if (status == COMM_OK) {
        status = allocate_symmetric(count, size, where, &block);
    }
    return cm_report((struct site){file, line}, status) == COMM_OK ? block.address : NULL;
}

void *communication_alloc_local(size_t count, size_t size, comm_memory_t where, const char *file,
                                int32_t line) {
    struct block block = {0};
    struct heap_request request = {.symmetric = false};
    comm_status_t status = job_check_running();
    if (status == COMM_OK && (status = make_request(count, size, where, &request)) == COMM_OK) {
        status = cm_heap_allocate(request, false, &block);
    }
    return cm_report((struct site){file, line}, status) == COMM_OK ? block.address : NULL;
}

static comm_status_t free_symmetric(const struct block *block, comm_status_t own) {
    comm_status_t status = cm_release_agree(OCCASION_FREE, own, block->offset);
    struct chunk *const chunk = status == COMM_OK ? cm_heap_release(block) : NULL;
    if (chunk == NULL) {
        return status;
    }
    status = cm_release_twins(OCCASION_FREE, cm_heap_chunk_offset(chunk));
    KEEPING_REASON(cm_heap_discard(chunk));
    /* The next allocation may need the memory that slower locales are still returning. */
    return status != COMM_OK ? status : cm_agree(cm_team_all(), OCCASION_FREE, COMM_OK, NULL);
}

static comm_status_t free_block(const void *p) {
    struct block block = {0};
    const comm_status_t status = cm_heap_find(p, &block);
    if (block.symmetric) {
        return free_symmetric(&block, status);
    }
    struct chunk *const chunk = status == COMM_OK ? cm_heap_release(&block) : NULL;
    if (chunk != NULL) {
        cm_heap_discard(chunk);
    }
    return status;
}

comm_status_t communication_free(void *p, const char *file, int32_t line) {
    const comm_status_t status = job_check_running();
    return cm_report((struct site){file, line},
                     status == COMM_OK && p != NULL ? free_block(p) : status);
}
