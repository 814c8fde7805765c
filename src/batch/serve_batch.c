/* Carrying out a peer's batch or relay. */
#include "base/job.h"
#include "batch/batch.h"
#include "batch/service.h"
#include "routes/move.h"
#include "routes/serve.h"

#include <stdlib.h>

#define PREFETCH_ENTRIES 12

struct relay {
    struct operation operation;
    struct message_header request;
    uint64_t refused;
};

static char *address_in(const struct region *region, uint64_t offset) {
    return region->address + (offset - region->descriptor.offset);
}

static int8_t device_of(const struct region *region) {
    return (int8_t)(region->descriptor.on_gpu ? region->device : -1);
}

static bool refuse(struct batch_service *service, comm_status_t status, uint64_t offset) {
    if (service->operation.status == COMM_OK) {
        service->operation.status = status;
        service->refused = communication_address_make((uint64_t)cm_job.here, offset);
    }
    return false;
}

/* Takes the next entry. False if that leaves no move to make: it copies host memory, or is
 * refused. A malformed one also ends the batch. */
static bool decode(struct batch_service *service, struct move *move) {
    const size_t left = service->message.header.payload_bytes - service->position;
    const char *const at = service->payload + service->position;
    const struct entry entry = left >= 8 ? entry_read(at) : (struct entry){0};
    const bool copy = entry.operation >= ENTRY_PUT;
    const comm_type_t type = (comm_type_t)(entry.detail & 0xff);
    const size_t bytes = copy ? entry.detail : communication_type_size(type);
    const size_t values =
        copy ? entry.operation == ENTRY_PUT : atomic_values((comm_atomic_t)entry.operation);
    const bool fetches = copy ? entry.operation == ENTRY_GET : (entry.detail & ENTRY_FETCHES) != 0;
    if (left < 8 + values * bytes || bytes == 0 || bytes > BATCH_BYTES ||
        !(copy || atomic_is_valid((comm_atomic_t)entry.operation, type)) ||
        (fetches && service->result_position + 1 + bytes > service->result_bytes)) {
        service->position += left;
        return refuse(service, COMM_ERR_SYSTEM, 0);
    }
    char *const result = fetches ? service->results + service->result_position + 1 : NULL;
    service->position += 8 + values * bytes;
    service->result_position += fetches ? 1 + bytes : 0;

    struct region *const region = cm_region_find_own(entry.offset, bytes);
    if (region == NULL) {
        return refuse(service, COMM_ERR_BOUNDS, entry.offset);
    }
    /* Any other move is made before the lock is dropped. */
    const bool may_wait =
        region->descriptor.on_gpu ||
        (!copy && (entry.detail & ENTRY_AFTER_ALL) != 0 && service->execution.moves > 0);
    if (may_wait && !cm_execution_pin(&service->execution, region)) {
        return refuse(service, COMM_ERR_MEMORY, entry.offset);
    }
    char *const own = address_in(region, entry.offset);
    if (!copy && (uintptr_t)own % bytes != 0) {
        return refuse(service, COMM_ERR_ARGUMENT, entry.offset);
    }
    if (fetches) {
        result[-1] = 1;
    }
    /* A put may be many merged words, and a get be for a cache, which hands them out singly. */
    if (copy && !region->descriptor.on_gpu) {
        if (fetches) {
            cm_read_words(result, own, bytes);
        } else {
            cm_write_words(own, at + 8, bytes);
        }
        return false;
    }
    *move = (struct move){.dst = result,
                          .src = own,
                          .bytes = (uint16_t)bytes,
                          .operation = copy ? COMM_DETAIL_MOVE_COPY : (uint8_t)entry.operation,
                          .type = (uint8_t)type,
                          .dst_device = -1,
                          .src_device = device_of(region)};
    if (entry.operation == ENTRY_PUT) {
        move->dst = own;
        move->dst_device = move->src_device;
        move->src = at + 8;
        move->src_device = -1;
        move->in_order = service->message.header.stream == STREAM_BEHIND;
    } else if (!copy) {
        move->operand = values > 0 ? communication_word_read((uintptr_t)at + 8, bytes) : 0;
        move->expected = values > 1 ? communication_word_read((uintptr_t)at + 8 + bytes, bytes) : 0;
        move->after_all = (entry.detail & ENTRY_AFTER_ALL) != 0;
    }
    return true;
}

/* Asks for the memory of one more entry. Nothing is trusted here, and nothing has to be right. */
static void prefetch_next(struct batch_service *service) {
    if (service->prefetched + 8 > service->message.header.payload_bytes) {
        return;
    }
    const struct entry entry = entry_read(service->payload + service->prefetched);
    const struct region *const region = cm_region_find_own(entry.offset, 1);
    if (region != NULL) {
        __builtin_prefetch(address_in(region, entry.offset));
    }
    service->prefetched +=
        8 + (entry.operation >= ENTRY_PUT
                 ? (entry.operation == ENTRY_PUT ? entry.detail : 0)
                 : atomic_values((comm_atomic_t)entry.operation) * (entry.detail & 0xf));
}

static bool next_entry(struct execution *execution, struct move *move) {
    struct batch_service *const service = CONTAINER_OF(execution, struct batch_service, execution);
    while (service->position < service->message.header.payload_bytes) {
        prefetch_next(service);
        if (decode(service, move)) {
            return true;
        }
    }
    return false;
}

static void batch_done(struct task *task) {
    struct batch_service *const service = CONTAINER_OF(task, struct batch_service, operation.task);
    const struct outcome outcome = {service->operation.status, service->refused};
    memcpy(service->results, &outcome, sizeof outcome);
    const bool empty = outcome.status == COMM_OK && service->result_bytes == sizeof outcome;
    /* After a failed kernel there is no telling which results are good. */
    cm_service_reply(service, service->execution.kernel_failed ? outcome.status : COMM_OK,
                     empty ? 0 : service->result_bytes);
}

static void run_batch(struct batch_service *service) {
    memset(service->results, 0, service->result_bytes);
    service->result_position = sizeof(struct outcome);
    for (int i = 0; i < PREFETCH_ENTRIES; i++) {
        prefetch_next(service);
    }
    service->operation.task.run = batch_done;
    service->execution.next = next_entry;
    cm_execute(&service->execution);
}

void cm_serve_batch(struct incoming *message) {
    const uint64_t result_bytes = message->header.arguments[1];
    if (result_bytes > RESULT_BYTES || message->header.payload_bytes == 0) {
        cm_service_refuse(&message->header, COMM_ERR_SYSTEM);
    } else {
        cm_service_begin(message, sizeof(struct outcome) + result_bytes, run_batch);
    }
}

static void relay_finished(struct operation *operation) {
    struct relay *const relay = CONTAINER_OF(operation, struct relay, operation);
    const struct outcome outcome = {cm_operation_result(operation), relay->refused};
    if (relay->refused != 0) {
        cm_network_reply(&relay->request, COMM_OK, &outcome, sizeof outcome);
    } else {
        cm_network_reply(&relay->request, outcome.status, NULL, 0);
    }
    free(relay);
    cm_serve_count(-1);
}

static bool own_place(struct batch *batch, uint64_t global, size_t bytes, struct place *place) {
    struct region *const region = cm_region_find_own(communication_address_offset(global), bytes);
    if (region == NULL || !cm_execution_pin(&batch->execution, region)) {
        return false;
    }
    *place = (struct place){.address = address_in(region, communication_address_offset(global)),
                            .device = device_of(region)};
    return true;
}

static void fill_relay(struct relay *relay, struct batch *batch, const struct relayed_copy *copies,
                       size_t count) {
    for (const struct relayed_copy *copy = copies; copy < copies + count; copy++) {
        struct place dst = {.global = copy->dst};
        struct place src;
        const bool has_src = copy->bytes > 0 && own_place(batch, copy->src, copy->bytes, &src);
        if (!has_src ||
            (batch->key.kind == BATCH_LOCAL && !own_place(batch, copy->dst, copy->bytes, &dst)) ||
            !cm_batch_add_copy(batch, &dst, &src, copy->bytes)) {
            relay->operation.status = COMM_ERR_BOUNDS;
            relay->refused = has_src ? copy->dst : copy->src;
        }
    }
}

static bool is_on(uint64_t global, uint64_t locale) {
    return communication_address_is_global(global) &&
           communication_address_locale(global) == locale;
}

/* From here on only offsets are used, so a copy that names other locales would go astray. */
static bool all_go_to(const struct relayed_copy *copies, size_t count, uint64_t locale) {
    bool sound = true;
    for (size_t i = 0; i < count; i++) {
        sound &= is_on(copies[i].src, (uint64_t)cm_job.here) && is_on(copies[i].dst, locale) &&
                 copies[i].bytes <= BATCH_BYTES;
    }
    return sound;
}

void cm_serve_relay(struct incoming *message) {
    const struct relayed_copy *const copies = message->data;
    const size_t count = message->header.payload_bytes / sizeof *copies;
    const uint64_t locale = count > 0 ? communication_address_locale(copies->dst) : UINT64_MAX;
    if (locale >= (uint64_t)cm_job.size || count > BATCH_MOVES ||
        message->header.payload_bytes % sizeof *copies != 0 || !all_go_to(copies, count, locale)) {
        cm_network_reply(&message->header, COMM_ERR_SYSTEM, NULL, 0);
        return;
    }
    const enum batch_kind kind = locale == (uint64_t)cm_job.here ? BATCH_LOCAL : BATCH_REMOTE;
    struct relay *const relay = malloc(sizeof *relay);
    struct batch *const batch = cm_batch_create((struct batch_key){kind, (int32_t)locale, 0},
                                                (struct batch_room){BATCH_BYTES, 0, 2 * count});
    if (relay == NULL || batch == NULL) {
        free(relay);
        free(batch);
        cm_network_reply(&message->header, COMM_ERR_MEMORY, NULL, 0);
        return;
    }
    *relay = (struct relay){.operation.finished = relay_finished, .request = message->header};
    cm_serve_count(1);
    fill_relay(relay, batch, copies, count);
    batch->operation.client = CLIENT_PEER;
    cm_batch_start_for(batch, &relay->operation);
}
