#include "shape/shipment.h"

#include "base/job.h"
#include "routes/transfer.h"
#include "shape/host.h"
#include "shape/indices.h"
#include "shape/wire.h"

#include <stdlib.h>

/* Parcels of one shipment under way at once: one is packed while others travel and are unpacked. */
#define DEPTH 4
/* Small enough to stay in the CPU's cache between packing and sending. */
#define HOST_PARCEL_BYTES (256 * KIB)
/* What fits one such parcel goes as eager ones, which overlap: over TCP, 128 KiB took 30% less. */
#define EAGER_SHIPMENT_BYTES HOST_PARCEL_BYTES

static struct shipment *shipment_of(struct task *task) {
    return CONTAINER_OF(task, struct shipment, operation.task);
}

static void finish(struct task *task) {
    struct shipment *const shipment = shipment_of(task);
    cm_ends_release(shipment->attaching);
    cm_operation_finish(&shipment->operation);
}

static bool has_end(const struct shipment *shipment, enum end_kind kind) {
    return shipment->ends[SIDE_DST].kind == kind || shipment->ends[SIDE_SRC].kind == kind;
}

static void issue_parcels(struct shipment *shipment);

static void parcel_finished(struct parcel *parcel) {
    struct shipment *const shipment = CONTAINER_OF(parcel->operation, struct shipment, operation);
    free(parcel);
    shipment->in_flight--;
    issue_parcels(shipment);
}

static void issue_parcels(struct shipment *shipment) {
    while (shipment->in_flight < DEPTH && !shipment->boxes.exhausted &&
           shipment->operation.status == COMM_OK) {
        struct parcel *const parcel = malloc(sizeof *parcel);
        if (parcel == NULL) {
            cm_operation_fail(&shipment->operation,
                              EXPLAIN(COMM_ERR_MEMORY, "no memory to go on with a copy"));
            break;
        }
        *parcel = (struct parcel){.ends = shipment->ends,
                                  .indices = shipment->indices,
                                  .carriage = shipment->carriage,
                                  .operation = &shipment->operation,
                                  .finished = parcel_finished};
        const uint64_t skip = cm_boxes_next(&shipment->boxes, &shipment->shape, &parcel->box);
        parcel->indices.address = (char *)((uintptr_t)parcel->indices.address + skip);
        parcel->alone = shipment->in_flight == 0 && shipment->boxes.exhausted;
        shipment->in_flight++;
        cm_parcel_start(parcel);
    }
    if (shipment->in_flight == 0) {
        finish(&shipment->operation.task);
    }
}

static size_t parcel_bytes(const struct shipment *shipment) {
    const struct shape *const shape = &shipment->shape;
    for (size_t side = 0; side < SIDES; side++) {
        const struct end *const end = &shipment->ends[side];
        /* Each parcel costs a launch. */
        if (end->kind == END_GPU || (end->region != NULL && end->region->descriptor.on_gpu)) {
            return PIECE_BYTES;
        }
    }
    return cm_shape_bytes(shape) + shape_index_bytes(shape) <= EAGER_SHIPMENT_BYTES
               ? EAGER_BYTES
               : HOST_PARCEL_BYTES;
}

static void start_parcels(struct shipment *shipment) {
    if (shipment->carriage == CARRY_PACKED) {
        cm_boxes_by_data(&shipment->boxes, &shipment->shape,
                         parcel_bytes(shipment) - WIRE_OVERHEAD);
    } else {
        /* A forwarded parcel is eager, so that the forward credits bound what its owner keeps. */
        const size_t limit = shipment->carriage == CARRY_FORWARDED ? EAGER_BYTES : PIECE_BYTES;
        cm_boxes_by_indices(&shipment->boxes, &shipment->shape, limit - WIRE_OVERHEAD);
    }
    issue_parcels(shipment);
}

/* Runs a kernel that is all that the shipment has under way, and then its next step. */
static void run_kernel(struct shipment *shipment, struct kernel kernel,
                       void (*next)(struct task *task)) {
    shipment->operation.task.run = next;
    shipment->kernel = kernel;
    shipment->kernel.alone = true;
    shipment->kernel.operation = &shipment->operation;
    shipment->kernel.then = &shipment->operation.task;
    cm_kernel_start(&shipment->kernel);
}

struct verdict {
    uint64_t position;
    uint64_t index;
};

static struct verdict *verdict_of(const struct shipment *shipment) {
    return (struct verdict *)(void *)cm_loan_buffer(&shipment->verdict);
}

static void refuse_index(struct task *task) {
    struct shipment *const shipment = shipment_of(task);
    const struct verdict *const verdict = verdict_of(shipment);
    cm_operation_fail(&shipment->operation,
                      cm_index_explain(&shipment->shape, verdict->position, &verdict->index));
    cm_loan_return(&shipment->verdict);
    finish(task);
}

static void take_verdict(struct task *task) {
    struct shipment *const shipment = shipment_of(task);
    struct verdict *const verdict = verdict_of(shipment);
    if (shipment->operation.status == COMM_OK && verdict->position != NO_FAULT) {
        const size_t width = shape_index_width(&shipment->shape);
        const char *const index = shipment->indices.address + verdict->position * width;
        const struct shape fetch = {.origins = {(uintptr_t)&verdict->index, (uintptr_t)index},
                                    .run_bytes = width};
        run_kernel(shipment, (struct kernel){.shape = fetch, .device = shipment->indices.device},
                   refuse_index);
        return;
    }
    cm_loan_return(&shipment->verdict);
    if (shipment->kernel.check_only) {
        start_parcels(shipment);
    } else {
        finish(task);
    }
}

/* If the indices' GPU holds both ends too, the same call makes the copy. */
static void check_on_device(struct task *task) {
    struct shipment *const shipment = shipment_of(task);
    const int device = shipment->indices.device;
    run_kernel(shipment,
               (struct kernel){.shape = shipment->shape,
                               .indices = shipment->indices.address,
                               .device = device,
                               .fault = &verdict_of(shipment)->position,
                               .check_only = shipment->carriage != CARRY_ON_DEVICE ||
                                             shipment->ends[SIDE_DST].device != device},
               take_verdict);
}

static enum carriage carriage_between(const struct end *dst, const struct end *src) {
    if (dst->kind == END_REMOTE && src->kind == END_REMOTE) {
        return CARRY_FORWARDED;
    }
    return dst->kind == END_GPU && src->kind == END_GPU && dst->device == src->device
               ? CARRY_ON_DEVICE
               : CARRY_PACKED;
}

static void run_route(struct shipment *shipment) {
    struct task *const task = &shipment->operation.task;
    const struct end *const dst = &shipment->ends[SIDE_DST];
    shipment->operation.nearby = !has_end(shipment, END_REMOTE);
    shipment->carriage = carriage_between(dst, &shipment->ends[SIDE_SRC]);
    if (shipment->indices.kind == END_GPU && shipment->operation.client == CLIENT_DEPUTY) {
        cm_operation_fail(&shipment->operation,
                          EXPLAIN(COMM_ERR_UNSUPPORTED,
                                  "indices in GPU memory cannot be checked "
                                  "while the GPU waits; stage them on the host"));
        finish(task);
    } else if (shipment->indices.kind == END_GPU) {
        task->run = check_on_device;
        shipment->verdict = (struct loan){.bytes = sizeof(struct verdict),
                                          .use = STAGING_LOCAL,
                                          .peer = cm_job.here,
                                          .pinned = true,
                                          .then = task};
        if (cm_loan_take(&shipment->verdict)) {
            check_on_device(task);
        }
    } else if (shipment->carriage == CARRY_ON_DEVICE && shipment->shape.index_type == NO_INDICES) {
        run_kernel(shipment, (struct kernel){.shape = shipment->shape, .device = dst->device},
                   finish);
    } else if (has_end(shipment, END_REMOTE) || has_end(shipment, END_GPU)) {
        start_parcels(shipment);
    } else {
        cm_shape_copy_unlocked(shipment->shape, shipment->indices.address);
        finish(task);
    }
}

static comm_status_t resolve_end(struct shipment *shipment, enum side side) {
    struct end *const end = &shipment->ends[side];
    if (end_is_resolved(end)) {
        return COMM_OK;
    }
    struct span span;
    cm_shape_span(&shipment->shape, side, &span);
    const comm_status_t status =
        cm_end_resolve(end, &shipment->attaching[side], span.start, span.bytes);
    if (end->kind != END_REMOTE) {
        shipment->shape.origins[side] += (uintptr_t)end->address - span.start;
    }
    return status;
}

static void resolve(struct task *task) {
    struct shipment *const shipment = shipment_of(task);
    comm_status_t status = resolve_end(shipment, SIDE_DST);
    if (status == COMM_OK) {
        status = resolve_end(shipment, SIDE_SRC);
    }
    if (status == COMM_OK) {
        run_route(shipment);
    } else if (status != ATTACH_PENDING) {
        cm_operation_fail(&shipment->operation, status);
        finish(task);
    }
}

void cm_shipment_prepare(struct shipment *shipment, const struct shape *shape,
                         const struct end ends[SIDES], struct end indices) {
    struct task *const task = &shipment->operation.task;
    *shipment = (struct shipment){.operation = {.task.run = resolve, .client = client_here()},
                                  .shape = *shape,
                                  .ends = {ends[SIDE_DST], ends[SIDE_SRC]},
                                  .indices = indices,
                                  .attaching = {{.then = task}, {.then = task}}};
}
