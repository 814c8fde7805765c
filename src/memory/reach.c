#include "memory/reach.h"

#include "completion/operation.h"
#include "memory/attach.h"

#define REMEMBERED 64

struct search {
    struct operation operation;
    struct attaching attaching;
    uint64_t global;
    size_t bytes;
    struct reach *reach;
    /* The region could not be mapped this time, and may be the next. */
    bool is_provisional;
};

/* Good until any region goes. */
struct memo {
    uint64_t version;
    struct reach reach;
};

static _Thread_local struct memo memos[REMEMBERED];

static void search_step(struct task *task) {
    struct search *const search = CONTAINER_OF(task, struct search, operation.task);
    const comm_status_t status = cm_attach(&search->attaching, search->global, search->bytes);
    if (status == ATTACH_PENDING) {
        return;
    }
    struct region *const region = search->attaching.region;
    if (status == COMM_OK) {
        *search->reach = (struct reach){.start = region->window.start,
                                        .bytes = region->descriptor.bytes,
                                        .address = region->address,
                                        .device = region->descriptor.on_gpu ? region->device : -1,
                                        .locale = region->locale,
                                        .on_gpu = region->descriptor.on_gpu,
                                        .exposed = region->descriptor.exposed,
                                        .alignment = (uint8_t)region->descriptor.address};
        search->is_provisional =
            region->mapping == MAPPING_UNTRIED && !search->attaching.leaves_unmapped;
        region->pins--;
    }
    cm_operation_fail(&search->operation, status);
    cm_operation_finish(&search->operation);
}

static bool needs_no_question(uint64_t global) {
    cm_engine_lock();
    const bool known = cm_attach_without_asking(global);
    cm_engine_unlock();
    return known;
}

static struct memo *memo_for(uint64_t global) {
    return &memos[communication_window_index(global) * REMEMBERED >> COMM_DETAIL_WINDOW_BITS];
}

const struct reach *cm_reach_remembered(uint64_t global, size_t bytes) {
    const struct memo *const memo = memo_for(global);
    const uint64_t skip = global - memo->reach.start;
    return skip < memo->reach.bytes && bytes <= memo->reach.bytes - skip &&
                   memo->version == cm_regions_version()
               ? &memo->reach
               : NULL;
}

comm_status_t cm_reach(uint64_t global, size_t bytes, bool may_wait, struct reach *reach) {
    const struct reach *const remembered = cm_reach_remembered(global, bytes);
    if (remembered != NULL) {
        *reach = *remembered;
        return COMM_OK;
    }
    const uint64_t version = cm_regions_version();
    if (!may_wait && !needs_no_question(global)) {
        return REACH_UNKNOWN;
    }
    struct search search = {
        .operation.task.run = search_step, .global = global, .bytes = bytes, .reach = reach};
    search.attaching.then = &search.operation.task;
    const comm_status_t status = cm_operation_run(&search.operation);
    if (status == COMM_OK && !search.is_provisional) {
        *memo_for(global) = (struct memo){version, *reach};
    }
    return status;
}
