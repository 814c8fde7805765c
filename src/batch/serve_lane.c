/* Carrying out a peer's lane. */
#include "batch/apply.h"
#include "batch/service.h"
#include "routes/move.h"

static uint32_t mode_of(const struct message_header *request) {
    return (uint32_t)request->arguments[0];
}

static size_t stride_of(uint32_t mode) {
    return larger(4, mode_record_bytes(mode) - ((mode & MODE_CONSECUTIVE) != 0 ? 4 : 0));
}

static char *memory_of(const struct batch_service *service) {
    const uint64_t offset = communication_address_offset(service->message.header.arguments[1]);
    return service->region->address + (offset - service->region->descriptor.offset);
}

static uint64_t words_of(const struct batch_service *service) {
    const struct region *const region = service->region;
    const size_t size = communication_type_size(mode_type(mode_of(&service->message.header)));
    return (uint64_t)(region->address + region->descriptor.bytes - memory_of(service)) / size;
}

/* For GPU memory. Consecutive words go a stretch at a time. */
static bool next_record(struct execution *execution, struct move *move) {
    struct batch_service *const service = CONTAINER_OF(execution, struct batch_service, execution);
    const struct message_header *const request = &service->message.header;
    const uint32_t mode = mode_of(request);
    const size_t size = communication_type_size(mode_type(mode));
    const size_t stride = stride_of(mode);
    const int8_t device = (int8_t)service->region->device;
    while (service->position < request->payload_bytes) {
        const size_t position = service->position;
        const char *const at = service->payload + position;
        if ((mode & MODE_CONSECUTIVE) != 0) {
            const size_t bytes = smaller(request->payload_bytes - position, 256);
            service->position += bytes;
            *move = (struct move){.dst = memory_of(service) + position,
                                  .src = at,
                                  .bytes = (uint16_t)bytes,
                                  .operation = COMM_DETAIL_MOVE_COPY,
                                  .dst_device = device,
                                  .src_device = -1};
            return true;
        }
        service->position += stride;
        const uint64_t index = communication_word_read((uintptr_t)at, 4);
        if (index >= words_of(service)) {
            service->operation.status = COMM_ERR_BOUNDS;
            continue;
        }
        *move = (struct move){
            .dst = service->result_bytes > 0 ? service->results + position / stride * size : NULL,
            .src = memory_of(service) + index * size,
            .operand = stride > 4 ? communication_word_read((uintptr_t)at + 4, size)
                                  : request->arguments[2],
            .expected =
                stride > 4 + size ? communication_word_read((uintptr_t)at + 4 + size, size) : 0,
            .bytes = (uint16_t)size,
            .operation = (uint8_t)mode_operation(mode),
            .type = (uint8_t)mode_type(mode),
            .dst_device = -1,
            .src_device = device};
        return true;
    }
    return false;
}

static void lane_done(struct task *task) {
    struct batch_service *const service = CONTAINER_OF(task, struct batch_service, operation.task);
    cm_service_reply(service, service->operation.status, service->result_bytes);
}

static void run_lane(struct batch_service *service) {
    const struct message_header *const request = &service->message.header;
    const uint32_t mode = mode_of(request);
    const size_t size = communication_type_size(mode_type(mode));
    const bool consecutive = (mode & MODE_CONSECUTIVE) != 0;
    struct region *const region =
        cm_region_find_own(communication_address_offset(request->arguments[1]),
                           consecutive ? request->payload_bytes : size);
    service->region = region;
    if (region == NULL || (uintptr_t)memory_of(service) % size != 0) {
        cm_service_reply(service, COMM_ERR_BOUNDS, 0);
    } else if (!cm_execution_pin(&service->execution, region)) {
        cm_service_reply(service, COMM_ERR_MEMORY, 0);
    } else if (region->descriptor.on_gpu) {
        service->operation.task.run = lane_done;
        service->execution.next = next_record;
        cm_execute(&service->execution);
    } else if (consecutive) {
        cm_write_words(memory_of(service), service->payload, request->payload_bytes);
        cm_service_reply(service, COMM_OK, 0);
    } else {
        const struct lane_records lane = {mode,
                                          request->arguments[2],
                                          service->payload,
                                          request->payload_bytes / stride_of(mode),
                                          service->results,
                                          NULL};
        const bool all = cm_apply_lane(&lane, memory_of(service), words_of(service));
        cm_service_reply(service, all ? COMM_OK : COMM_ERR_BOUNDS, service->result_bytes);
    }
}

static bool mode_is_valid(uint32_t mode) {
    const comm_atomic_t operation = mode_operation(mode);
    const uint32_t flags = mode & ~UINT32_C(0xffff);
    const uint32_t allowed =
        COMM_DETAIL_MODE_FETCHES | (operation >= COMM_ATOMIC_ADD ? COMM_DETAIL_MODE_REPEATS : 0);
    return atomic_is_valid(operation, mode_type(mode)) &&
           ((flags & ~allowed) == 0 ||
            (flags == MODE_CONSECUTIVE && operation == COMM_ATOMIC_STORE));
}

void cm_serve_lane(struct incoming *message) {
    const struct message_header *const request = &message->header;
    const uint32_t mode = mode_of(request);
    if (!mode_is_valid(mode) || request->payload_bytes == 0 ||
        request->payload_bytes > LANE_BYTES || request->payload_bytes % stride_of(mode) != 0) {
        cm_service_refuse(request, COMM_ERR_SYSTEM);
        return;
    }
    const size_t count = request->payload_bytes / stride_of(mode);
    const bool fetches = (mode & COMM_DETAIL_MODE_FETCHES) != 0;
    cm_service_begin(message, fetches ? count * communication_type_size(mode_type(mode)) : 0,
                     run_lane);
}
