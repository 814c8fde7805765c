/* The public strided copy, gather and scatter. */
#include "base/job.h"
#include "base/observer.h"
#include "cache/cache.h"
#include "completion/handles.h"
#include "completion/pending.h"
#include "completion/progress.h"
#include "copy/checks.h"
#include "copy/copy.h"
#include "memory/address.h"
#include "routes/transfer.h"
#include "shape/host.h"
#include "shape/indices.h"
#include "shape/shipment.h"

#include <communication/detail/copy.h>

#include <inttypes.h>
#include <stdlib.h>

/* A nonblocking copy of this size has later parcels, which the progress thread should send. */
#define ROUSE_BYTES (64 * KIB)

static const char *const ROLES[SIDES] = {"dst", "src"};

static comm_status_t check_rank(int32_t rank, const size_t counts[], const char *name) {
    if (rank < 1 || rank > SHAPE_RANK) {
        return EXPLAIN(COMM_ERR_ARGUMENT, "rank %d is out of range; use 1 to %d", rank, SHAPE_RANK);
    }
    return counts != NULL
               ? COMM_OK
               : EXPLAIN(COMM_ERR_ARGUMENT, "%s is NULL; pass an array of %d", name, rank);
}

/* Multiplies `*bytes` by one entry of an array of counts. */
static comm_status_t scale(uint64_t *bytes, const size_t counts[], size_t i, const char *name) {
    if (__builtin_mul_overflow(*bytes, counts[i], bytes) || *bytes > PTRDIFF_MAX) {
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "%s[%zu] is %zu, with which the size overflows; check for a negative count",
                       name, i, counts[i]);
    }
    return COMM_OK;
}

/* Takes over one side's strides. The shape has its counts, and one element for a run. */
static comm_status_t take_strides(struct shape *shape, enum side side, const ptrdiff_t strides[]) {
    if (strides == NULL) {
        return EXPLAIN(COMM_ERR_ARGUMENT, "%s_strides is NULL; pass an array of %" PRIu64,
                       ROLES[side], shape->rank);
    }
    uint64_t extent = shape->run_bytes;
    for (size_t i = 0; i < shape->rank; i++) {
        const uint64_t count = shape->counts[i];
        int64_t stride = 0;
        uint64_t reach = 0;
        if (count > 1 && side == SIDE_DST && strides[i] == 0) {
            return EXPLAIN(COMM_ERR_ARGUMENT,
                           "dst_strides[%zu] is 0, so %" PRIu64
                           " elements would land on one; only src may repeat",
                           i, count);
        }
        if (count > 1 && (__builtin_mul_overflow(strides[i], shape->run_bytes, &stride) ||
                          __builtin_mul_overflow(count - 1, magnitude(stride), &reach) ||
                          __builtin_add_overflow(extent, reach, &extent) || extent > PTRDIFF_MAX)) {
            return EXPLAIN(COMM_ERR_ARGUMENT,
                           "%s_strides[%zu] is %td, with which the extent of %" PRIu64
                           " elements overflows; strides count elements, not bytes",
                           ROLES[side], i, strides[i], count);
        }
        shape->strides[side][i] = stride;
    }
    return COMM_OK;
}

static comm_status_t describe_strided(struct shape *shape, const ptrdiff_t dst_strides[],
                                      const ptrdiff_t src_strides[], const size_t counts[],
                                      int32_t rank) {
    comm_status_t status = check_rank(rank, counts, "counts");
    if (status != COMM_OK) {
        return status;
    }
    shape->rank = (uint64_t)rank;
    bool empty = shape->run_bytes == 0;
    for (size_t i = 0; i < shape->rank; i++) {
        shape->counts[i] = counts[i];
        empty |= counts[i] == 0;
    }
    if (empty) {
        return SHAPE_EMPTY;
    }
    uint64_t bytes = shape->run_bytes;
    for (size_t i = 0; i < shape->rank && status == COMM_OK; i++) {
        status = scale(&bytes, counts, i, "counts");
    }
    if (status != COMM_OK || (status = take_strides(shape, SIDE_DST, dst_strides)) != COMM_OK) {
        return status;
    }
    return take_strides(shape, SIDE_SRC, src_strides);
}

/* A dense array is three dimensions at most: those before the axis, the axis, and one run. */
static comm_status_t describe_dense(struct shape *shape, const size_t lengths[], size_t rank,
                                    size_t axis, size_t num_indices) {
    uint64_t bytes = shape->run_bytes;
    uint64_t rows = 1;
    for (size_t i = 0; i < rank; i++) {
        const comm_status_t status = scale(&bytes, lengths, i, "shape");
        if (status != COMM_OK) {
            return status;
        }
        rows *= i < axis ? lengths[i] : 1;
        shape->run_bytes *= i > axis ? lengths[i] : 1;
    }
    shape->rank = rows > 1 ? 2 : 1;
    shape->index_limit = lengths[axis];
    shape->counts[0] = rows;
    shape->counts[shape->rank - 1] = num_indices;
    if (cm_shape_bytes(shape) == 0 || num_indices > PTRDIFF_MAX / sizeof(uint64_t)) {
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "%zu indices make the size overflow; check for a negative count",
                       num_indices);
    }
    for (enum side side = SIDE_DST; side < SIDES; side++) {
        const uint64_t length = shape_is_indexed(shape, side) ? lengths[axis] : num_indices;
        shape->strides[side][0] = (int64_t)(length * shape->run_bytes);
        shape->strides[side][shape->rank - 1] = (int64_t)shape->run_bytes;
    }
    return COMM_OK;
}

static comm_status_t describe_indexed(struct shape *shape, const size_t lengths[], int32_t rank,
                                      int32_t axis, size_t num_indices) {
    const comm_status_t status = check_rank(rank, lengths, "shape");
    if (status != COMM_OK) {
        return status;
    }
    if (axis < 0 || axis >= rank) {
        return EXPLAIN(COMM_ERR_ARGUMENT, "axis %d is out of range; use 0 to %d", axis, rank - 1);
    }
    if (!cm_index_type_is_valid(shape->index_type)) {
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "index type %#x is invalid; use an integer of 8 to 64 bits",
                       (unsigned)shape->index_type);
    }
    bool empty = shape->run_bytes == 0 || num_indices == 0;
    for (int32_t i = 0; i < rank; i++) {
        empty |= i != axis && lengths[i] == 0;
    }
    if (empty) {
        return SHAPE_EMPTY;
    }
    if (lengths[axis] == 0) {
        return EXPLAIN(COMM_ERR_BOUNDS, "shape[%d] is 0, so every index is outside the axis", axis);
    }
    return describe_dense(shape, lengths, (size_t)rank, (size_t)axis, num_indices);
}

/* Finds the memory that holds the indices, and checks them unless that is a GPU's. */
static comm_status_t take_indices(const struct shape *shape, const void *indices, struct end *end) {
    if (communication_address_is_global((uintptr_t)indices)) {
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "indices is the global pointer %p; copy them to this locale first", indices);
    }
    comm_status_t status = cm_address_check(indices, shape_index_bytes(shape), "indices");
    if (status != COMM_OK || (status = cm_end_of(indices, end)) != COMM_OK) {
        return status;
    }
    return end->kind == END_GPU ? COMM_OK : cm_indices_check(shape, indices);
}

static comm_status_t check_side(const struct shape *shape, enum side side, struct span *span) {
    const uint64_t origin = shape->origins[side];
    cm_shape_span(shape, side, span);
    const uint64_t below = origin - span->start;
    if (below > 0) {
        const comm_status_t status = cm_address_check((void *)(uintptr_t)origin, 0, ROLES[side]);
        if (status != COMM_OK) {
            return status;
        }
        /* Past its offset, a global pointer would become another locale's. */
        const bool global = communication_address_is_global(origin);
        if (below > (global ? communication_address_offset(origin) : origin)) {
            return EXPLAIN(global ? COMM_ERR_BOUNDS : COMM_ERR_ARGUMENT,
                           "negative strides reach %" PRIu64 " bytes below %s at %#" PRIx64
                           ", where there is no memory; check the strides and the counts",
                           below, ROLES[side], origin);
        }
    }
    return cm_address_check((void *)(uintptr_t)span->start, span->bytes, ROLES[side]);
}

static comm_status_t check_sides(const struct shape *shape, struct span spans[SIDES]) {
    const comm_status_t status = check_side(shape, SIDE_DST, &spans[SIDE_DST]);
    return status != COMM_OK ? status : check_side(shape, SIDE_SRC, &spans[SIDE_SRC]);
}

static comm_status_t ship(const struct shape *shape, const struct end ends[SIDES],
                          struct end indices, comm_flags_t flags, struct site site) {
    if (ends[SIDE_DST].kind == END_REMOTE || ends[SIDE_SRC].kind == END_REMOTE) {
        cm_pending_catch_up();
    }
    if ((flags & COMM_NONBLOCKING) == 0) {
        struct shipment shipment;
        cm_shipment_prepare(&shipment, shape, ends, indices);
        return cm_operation_run(&shipment.operation);
    }
    struct shipment *const shipment = malloc(sizeof *shipment);
    if (shipment == NULL) {
        return EXPLAIN(COMM_ERR_MEMORY, "no memory to start a copy");
    }
    cm_shipment_prepare(shipment, shape, ends, indices);
    const comm_status_t status = cm_handle_start(&shipment->operation, site);
    if (status > 0 && cm_shape_bytes(shape) >= ROUSE_BYTES) {
        cm_progress_rouse();
    }
    return status > 0 && (flags & COMM_UNORDERED) != 0 ? COMM_OK : status;
}

static comm_status_t copy(struct shape *shape, const struct span spans[SIDES], struct end indices,
                          comm_flags_t flags, struct site site) {
    struct end ends[SIDES];
    uintptr_t starts[SIDES];
    bool on_host = indices.kind != END_GPU;
    for (enum side side = SIDE_DST; side < SIDES; side++) {
        const struct span span = spans[side];
        const comm_status_t status = cm_end_of((void *)(uintptr_t)span.start, &ends[side]);
        if (status != COMM_OK) {
            return status;
        }
        starts[side] = span.start;
        if (ends[side].kind == END_REMOTE) {
            cm_cache_bypass(span.start, span.bytes, side == SIDE_DST);
            on_host &= cm_region_resolve_host(span.start, span.bytes, &starts[side]);
        }
        on_host &= ends[side].kind != END_GPU;
    }
    if (!on_host) {
        return ship(shape, ends, indices, flags, site);
    }
    for (size_t side = 0; side < SIDES; side++) {
        shape->origins[side] += starts[side] - spans[side].start;
    }
    cm_shape_copy_host(shape, indices.address);
    return COMM_OK;
}

comm_status_t cm_strided_check(struct shape *shape, const ptrdiff_t dst_strides[],
                               const ptrdiff_t src_strides[], const size_t counts[], int32_t rank,
                               struct span spans[SIDES]) {
    const comm_status_t status = describe_strided(shape, dst_strides, src_strides, counts, rank);
    return status != COMM_OK ? status : check_sides(shape, spans);
}

comm_status_t cm_strided_now(const struct shape *shape) {
    struct shape own = *shape;
    struct span spans[SIDES];
    cm_shape_span(shape, SIDE_DST, &spans[SIDE_DST]);
    cm_shape_span(shape, SIDE_SRC, &spans[SIDE_SRC]);
    return copy(&own, spans, (struct end){.kind = END_HOST}, 0, (struct site){0});
}

comm_status_t communication_copy_strided(void *dst, const void *src, const ptrdiff_t dst_strides[],
                                         const ptrdiff_t src_strides[], const size_t counts[],
                                         int32_t rank, size_t size, comm_flags_t flags,
                                         const char *file, int32_t line) {
    OBSERVE(copy_strided, dst, src, dst_strides, src_strides, counts, rank, size, flags, file,
            line);
    const struct site site = {file, line};
    comm_status_t status = copy_check_flags(flags);
    if (status != COMM_OK) {
        return cm_report(site, status);
    }
    struct shape shape = {.origins = {(uintptr_t)dst, (uintptr_t)src}, .run_bytes = size};
    struct span spans[SIDES];
    status = cm_strided_check(&shape, dst_strides, src_strides, counts, rank, spans);
    if (status != COMM_OK) {
        return status == SHAPE_EMPTY ? COMM_OK : cm_report(site, status);
    }
    cm_shape_simplify(&shape);
    if (shape.rank == 0) {
        return communication_copy((void *)(uintptr_t)shape.origins[SIDE_DST],
                                  (void *)(uintptr_t)shape.origins[SIDE_SRC],
                                  shape.run_bytes / size, size, flags, file, line);
    }
    status = copy(&shape, spans, (struct end){.kind = END_HOST}, flags, site);
    return status >= 0 ? status : cm_report(site, status);
}

comm_status_t cm_indexed_check(struct shape *shape, const size_t lengths[], int32_t rank,
                               int32_t axis, size_t num_indices, struct span spans[SIDES]) {
    const comm_status_t status = describe_indexed(shape, lengths, rank, axis, num_indices);
    return status != COMM_OK ? status : check_sides(shape, spans);
}

static comm_status_t copy_indexed(enum side indexed_side, void *dst, const void *src,
                                  const size_t lengths[], int32_t rank, int32_t axis,
                                  const void *indices, comm_type_t index_type, size_t num_indices,
                                  size_t size, comm_flags_t flags, struct site site) {
    comm_status_t status = copy_check_flags(flags);
    if (status != COMM_OK) {
        return cm_report(site, status);
    }
    struct shape shape = {.origins = {(uintptr_t)dst, (uintptr_t)src},
                          .run_bytes = size,
                          .index_type = index_type,
                          .indexed_side = indexed_side};
    struct span spans[SIDES];
    struct end list;
    status = cm_indexed_check(&shape, lengths, rank, axis, num_indices, spans);
    if (status != COMM_OK || (status = take_indices(&shape, indices, &list)) != COMM_OK) {
        return status == SHAPE_EMPTY ? COMM_OK : cm_report(site, status);
    }
    status = copy(&shape, spans, list, flags, site);
    return status >= 0 ? status : cm_report(site, status);
}

comm_status_t communication_copy_gather(void *dst, const void *src, const size_t shape[],
                                        int32_t rank, int32_t axis, const void *indices,
                                        comm_type_t index_type, size_t num_indices, size_t size,
                                        comm_flags_t flags, const char *file, int32_t line) {
    OBSERVE(copy_gather, dst, src, shape, rank, axis, indices, index_type, num_indices, size, flags,
            file, line);
    return copy_indexed(SIDE_SRC, dst, src, shape, rank, axis, indices, index_type, num_indices,
                        size, flags, (struct site){file, line});
}

comm_status_t communication_copy_scatter(void *dst, const void *src, const size_t shape[],
                                         int32_t rank, int32_t axis, const void *indices,
                                         comm_type_t index_type, size_t num_indices, size_t size,
                                         comm_flags_t flags, const char *file, int32_t line) {
    OBSERVE(copy_scatter, dst, src, shape, rank, axis, indices, index_type, num_indices, size,
            flags, file, line);
    return copy_indexed(SIDE_DST, dst, src, shape, rank, axis, indices, index_type, num_indices,
                        size, flags, (struct site){file, line});
}
