/* The public calls that allocate and free. */
#include "base/job.h"
#include "base/observer.h"
#include "base/reserve.h"
#include "base/settings.h"
#include "collective/agree.h"
#include "completion/fence.h"
#include "diagnostics/allocations.h"
#include "job/release.h"
#include "memory/headroom.h"
#include "memory/heap.h"
#include "proxy/catalogue.h"
#include "proxy/kernels.h"

#include <inttypes.h>

static comm_status_t make_request(size_t count, size_t size, comm_memory_t where,
                                  struct heap_request *request) {
    if (where != COMM_HOST && where != COMM_GPU) {
        return EXPLAIN(COMM_ERR_ARGUMENT, "%d is no kind of memory; use COMM_HOST or COMM_GPU",
                       where);
    }
    if (check_length(count, size, SIZE_MAX, &request->bytes) != COMM_OK) {
        return COMM_ERR_ARGUMENT;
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
    return cm_kernels_use_current(&request->device);
}

static void *hand_over(const struct block *block, comm_status_t status, struct site site) {
    if (cm_report(site, status) != COMM_OK) {
        return NULL;
    }
    cm_reserve_top_up();
    cm_catalogue_enter_own(block->offset);
    return block->address;
}

/* With COMM_CHECK a gap follows each block, so that an overrun does not land in the next. */
static struct heap_request with_gap(struct heap_request request) {
    request.bytes += cm_settings.check ? cm_allocation_gap(request.bytes) : 0;
    return request;
}

static comm_status_t take_block(struct heap_request request, bool new_chunk, struct block *block,
                                struct site site) {
    comm_status_t status = cm_heap_allocate(with_gap(request), new_chunk, block);
    if (status == COMM_OK && cm_settings.check &&
        (status = cm_allocation_enter(block, request.bytes, site)) != COMM_OK) {
        KEEPING_REASON(cm_heap_undo(block, new_chunk));
    }
    return status;
}

/* The locales first agree on the size and the place, and then on whether all of them got it. */
static comm_status_t allocate_symmetric(size_t count, size_t size, comm_memory_t where,
                                        struct block *block, struct site site) {
    const enum occasion occasion = where == COMM_GPU ? OCCASION_ALLOC_GPU : OCCASION_ALLOC_HOST;
    cm_complete_pending();
    struct heap_request request = {.symmetric = true};
    comm_status_t status = make_request(count, size, where, &request);
    const uint64_t proposal =
        status == COMM_OK ? cm_heap_propose(with_gap(request)) : HEAP_NEW_CHUNK;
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
    const comm_status_t own = take_block(request, new_chunk, block, site);
    status = cm_agree(cm_team_all(), occasion, own, NULL);
    if (own == COMM_OK && status != COMM_OK) {
        cm_allocation_forget(block);
        /* A locale that came late may have succeeded, and be using the block. */
        if (status == COMM_ERR_TIMEOUT) {
            cm_heap_keep_memory(block->chunk);
        }
        KEEPING_REASON(cm_heap_undo(block, new_chunk));
    }
    return status;
}

void *communication_alloc(size_t count, size_t size, comm_memory_t where, const char *file,
                          int32_t line) {
    OBSERVE(alloc, count, size, where, file, line);
    struct block block = {0};
    comm_status_t status = job_check_running();
    if (status == COMM_OK) {
        status = allocate_symmetric(count, size, where, &block, (struct site){file, line});
    }
    return hand_over(&block, status, (struct site){file, line});
}

void *communication_alloc_local(size_t count, size_t size, comm_memory_t where, const char *file,
                                int32_t line) {
    OBSERVE(alloc_local, count, size, where, file, line);
    struct block block = {0};
    struct heap_request request = {.symmetric = false};
    comm_status_t status = job_check_running();
    if (status == COMM_OK && (status = make_request(count, size, where, &request)) == COMM_OK) {
        status = take_block(request, false, &block, (struct site){file, line});
    }
    return hand_over(&block, status, (struct site){file, line});
}

/* Collective if the block is symmetric. */
static comm_status_t release(const struct block *block) {
    struct chunk *const chunk = cm_heap_release(block);
    if (chunk == NULL) {
        return COMM_OK;
    }
    const comm_status_t status =
        block->symmetric ? cm_release_twins(OCCASION_FREE, cm_heap_chunk_offset(chunk)) : COMM_OK;
    if (status != COMM_OK) {
        cm_heap_keep_memory(chunk);
    }
    KEEPING_REASON(cm_heap_discard(chunk));
    /* The next allocation may need the memory that slower locales are still returning. */
    return status != COMM_OK || !block->symmetric
               ? status
               : cm_agree(cm_team_all(), OCCASION_FREE, COMM_OK, NULL);
}

/* Symmetric blocks leave the quarantine in the same call on every locale. */
static comm_status_t quarantine(const struct block *block, struct site site) {
    comm_status_t status = cm_allocation_retire(block, site);
    struct block old;
    while (status == COMM_OK && cm_allocation_take_expired(block->symmetric, &old)) {
        status = release(&old);
    }
    return status;
}

static comm_status_t free_block(const void *p, struct site site) {
    struct block block = {0};
    comm_status_t status = cm_heap_find(p, &block);
    if (cm_settings.check && block.chunk != NULL && cm_allocation_check_live(&block) != COMM_OK) {
        return COMM_ERR_ARGUMENT;
    }
    if (block.symmetric) {
        status = cm_release_agree(OCCASION_FREE, status, block.offset);
    }
    if (status != COMM_OK) {
        return status;
    }
    return cm_settings.check ? quarantine(&block, site) : release(&block);
}

comm_status_t communication_free(void *p, const char *file, int32_t line) {
    OBSERVE(free, p, file, line);
    const comm_status_t status = job_check_running();
    return cm_report((struct site){file, line}, status == COMM_OK && p != NULL
                                                    ? free_block(p, (struct site){file, line})
                                                    : status);
}
