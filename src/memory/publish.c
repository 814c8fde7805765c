#include "memory/publish.h"

#include "base/status.h"
#include "completion/operation.h"
#include "gpu/runtime.h"
#include "memory/segment.h"
#include "network/network.h"

#include <stdlib.h>
#include <string.h>

/* Peers told at once that a region is going. */
#define DROPS_AT_ONCE 16

/* A peer's question, answered in a task because registering memory is no work for a callback. */
struct question {
    struct task task;
    struct message_header request;
};

struct withdrawal {
    struct operation operation;
    struct region *region;
    size_t unanswered;
    /* A peer that was told is lost, and may live on with the memory mapped. */
    bool unconfirmed;
    struct drop {
        struct task answered;
        struct request request;
        struct withdrawal *withdrawal;
    } drops[DROPS_AT_ONCE];
};

static void register_region(struct region *region) {
    const struct descriptor *const descriptor = &region->descriptor;
    if (region->registration == NULL && !descriptor->on_gpu && descriptor->bytes > 0 &&
        cm_transport->register_memory(region->address, descriptor->bytes, &region->registration,
                                      &region->packed_key) != COMM_OK) {
        NOTICE_ONCE("%s; falling back to active messages", cm_reason());
    }
}

static void answer(const struct message_header *request) {
    struct region *const region = cm_region_find(communication_address_make(
        (uint64_t)cm_job.here, communication_address_offset(request->arguments[0])));
    if (region == NULL) {
        cm_network_reply(request, COMM_ERR_BOUNDS, NULL, 0);
        return;
    }
    const uint64_t asker = (uint64_t)request->source;
    if (region->descriptor.offset >= COMM_DETAIL_LOCAL_HALF &&
        cm_extents_find(&region->attached, asker, 1) == NULL &&
        !cm_extents_add(&region->attached, asker, 1, NULL)) {
        cm_network_reply(request, COMM_ERR_MEMORY, NULL, 0);
        return;
    }
    char reply[sizeof(struct descriptor) + MAX_KEY_BYTES];
    size_t bytes = sizeof region->descriptor;
    memcpy(reply, &region->descriptor, bytes);
    if (request->arguments[1] != 0) {
        register_region(region);
        if (region->registration != NULL) {
            memcpy(reply + bytes, region->packed_key.address, region->packed_key.bytes);
            bytes += region->packed_key.bytes;
        }
    }
    cm_network_reply(request, COMM_OK, reply, bytes);
}

static void answer_question(struct task *task) {
    struct question *const question = CONTAINER_OF(task, struct question, task);
    answer(&question->request);
    free(question);
}

static void handle_attach(struct incoming *message) {
    struct question *const question = malloc(sizeof *question);
    if (question == NULL) {
        cm_network_reply(&message->header, COMM_ERR_MEMORY, NULL, 0);
        return;
    }
    *question = (struct question){.task.run = answer_question, .request = message->header};
    cm_engine_schedule(&question->task);
}

void cm_publish_open(void) {
    cm_network_on(MESSAGE_ATTACH, handle_attach);
}

static void export_gpu_memory(struct descriptor *descriptor, int device) {
    size_t position = 0;
    size_t allocated = 0;
    const int error = cm_gpu()->ipc_export(device, (const void *)(uintptr_t)descriptor->address,
                                           &descriptor->ipc, &position, &allocated);
    if (error != 0 || descriptor->bytes > allocated - position) {
        NOTICE_ONCE("cannot offer GPU memory by IPC (%s); falling back to the network",
                    error != 0 ? cm_gpu()->error_text(error) : "it spans several allocations");
        return;
    }
    descriptor->position = position;
    descriptor->sharing = SHARING_IPC;
}

comm_status_t cm_publish(struct descriptor descriptor, int device, struct region **region) {
    if (descriptor.on_gpu &&
        cm_gpu_status(cm_gpu()->card_of(device, &descriptor.card), "name a card") != COMM_OK) {
        return COMM_ERR_GPU;
    }
    if (descriptor.on_gpu && cm_job.node_size > 1 && cm_settings.shared_memory) {
        export_gpu_memory(&descriptor, device);
    }
    if (descriptor.offset < COMM_DETAIL_LOCAL_HALF && cm_segment_list(&descriptor) != COMM_OK) {
        return COMM_ERR_MEMORY;
    }
    cm_engine_lock();
    *region = cm_region_add(cm_job.here, &descriptor);
    if (*region != NULL) {
        cm_region_settle(*region, (char *)(uintptr_t)descriptor.address, device);
    }
    cm_engine_unlock();
    return *region != NULL ? COMM_OK : EXPLAIN(COMM_ERR_MEMORY, "no memory to record a region");
}

static void unregister(struct region *region) {
    if (region->registration != NULL) {
        cm_transport->unregister_memory(region->registration);
        region->registration = NULL;
    }
    cm_extents_clear(&region->attached);
}

void cm_unregister_all(void) {
    cm_regions_visit(true, unregister);
}

static void finish_when_unpinned(struct task *task) {
    struct withdrawal *const withdrawal = CONTAINER_OF(task, struct withdrawal, operation.task);
    if (withdrawal->region->pins > 0) {
        cm_engine_poll(task);
        return;
    }
    unregister(withdrawal->region);
    cm_operation_finish(&withdrawal->operation);
}

/* Tells the next attached peer, if any. A peer that is lost counts as having answered. */
static void tell_next(struct task *task) {
    struct drop *const drop = CONTAINER_OF(task, struct drop, answered);
    struct withdrawal *const withdrawal = drop->withdrawal;
    struct region *const region = withdrawal->region;
    withdrawal->unconfirmed |=
        drop->request.status != COMM_OK && job_on_this_node(drop->request.locale);
    const struct extent *const next = cm_extents_next(&region->attached, 0);
    if (next != NULL) {
        drop->request = (struct request){
            .message.header = {.type = MESSAGE_DROP, .arguments = {region->window.start}},
            .locale = (int32_t)next->start,
            .then = task,
        };
        cm_extents_remove(&region->attached, next->start);
        cm_network_request(&drop->request);
    } else if (--withdrawal->unanswered == 0) {
        withdrawal->operation.task.run = finish_when_unpinned;
        cm_engine_schedule(&withdrawal->operation.task);
    }
}

static void start_withdrawal(struct task *task) {
    struct withdrawal *const withdrawal = CONTAINER_OF(task, struct withdrawal, operation.task);
    cm_region_unlist(withdrawal->region);
    withdrawal->unanswered = DROPS_AT_ONCE;
    for (size_t i = 0; i < DROPS_AT_ONCE; i++) {
        withdrawal->drops[i].answered.run = tell_next;
        withdrawal->drops[i].withdrawal = withdrawal;
        tell_next(&withdrawal->drops[i].answered);
    }
}

bool cm_withdraw(struct region *region) {
    if (cm_mapping_watcher != NULL) {
        cm_mapping_watcher->going(region->window.start);
    }
    struct withdrawal withdrawal = {.operation.task.run = start_withdrawal, .region = region};
    cm_operation_run(&withdrawal.operation);
    return !withdrawal.unconfirmed;
}
