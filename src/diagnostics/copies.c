/* Observing the calls that move data between two addresses. Arguments that a call will refuse are
 * passed on unexamined, so that it words the refusal. */
#include "batch/wire.h"
#include "copy/checks.h"
#include "copy/copy.h"
#include "diagnostics/movement.h"
#include "memory/address.h"

static struct movement begin(enum call_name call, comm_flags_t flags, const char *file,
                             int32_t line) {
    return (struct movement){.visit = cm_visit_begin(call, flags, file, line)};
}

static void describe_run(struct movement *movement, const void *dst, const void *src, size_t count,
                         size_t size) {
    size_t bytes = 0;
    if (cm_copy_check(dst, src, count, size, movement->visit.flags, &bytes) == COMM_OK) {
        movement->spans[SIDE_DST] = (struct span){(uintptr_t)dst, bytes};
        movement->spans[SIDE_SRC] = (struct span){(uintptr_t)src, bytes};
        movement->visit.bytes = bytes;
    }
}

/* `checked` is the result of the check that completed the shape and stored its spans. */
static void describe_shape(struct movement *movement, const struct shape *shape,
                           comm_status_t checked) {
    if (checked == COMM_OK) {
        movement->shape = shape;
        movement->visit.bytes = cm_shape_bytes(shape);
    } else {
        memset(movement->spans, 0, sizeof movement->spans);
    }
}

static struct span span_if_valid(const void *start, size_t bytes) {
    return (struct span){(uintptr_t)start,
                         cm_address_check(start, bytes, "") == COMM_OK ? bytes : 0};
}

/* ---- Copies ---- */

comm_status_t cm_observe_copy(void *dst, const void *src, size_t count, size_t size,
                              comm_flags_t flags, const char *file, int32_t line) {
    struct movement movement = begin(CALL_copy, flags, file, line);
    describe_run(&movement, dst, src, count, size);
    const struct cache_counts before = cm_cache_counts();
    comm_status_t status = cm_movement_admit(&movement);
    if (status == COMM_OK &&
        (status = communication_copy(dst, src, count, size, flags, file, line)) >= 0) {
        cm_movement_review_copy(&movement, before);
    }
    return cm_movement_conclude(&movement, status);
}

comm_status_t cm_observe_aggregator_copy(comm_aggregator_t *aggregator, void *dst, const void *src,
                                         size_t count, size_t size, const char *file,
                                         int32_t line) {
    struct movement movement = begin(CALL_aggregator_copy, COMM_UNORDERED, file, line);
    describe_run(&movement, dst, src, count, size);
    comm_status_t status = cm_movement_admit(&movement);
    if (status == COMM_OK) {
        status = communication_aggregator_copy(aggregator, dst, src, count, size, file, line);
    }
    return cm_movement_conclude(&movement, status);
}

comm_status_t cm_observe_copy_signal(void *dst, const void *src, size_t count, size_t size,
                                     uint64_t *signal, uint64_t value, comm_signal_t how,
                                     comm_flags_t flags, const char *file, int32_t line) {
    struct movement movement = begin(CALL_copy_signal, flags, file, line);
    describe_run(&movement, dst, src, count, size);
    movement.signal = span_if_valid(signal, sizeof *signal);
    comm_status_t status = cm_movement_admit(&movement);
    if (status == COMM_OK) {
        status =
            communication_copy_signal(dst, src, count, size, signal, value, how, flags, file, line);
    }
    return cm_movement_conclude(&movement, status);
}

comm_status_t cm_observe_atomic(comm_atomic_t operation, comm_type_t type, void *target,
                                uint64_t operand, uint64_t expected, void *old, comm_flags_t flags,
                                const char *file, int32_t line) {
    struct movement movement = begin(CALL_atomic, flags, file, line);
    if (atomic_is_valid(operation, type)) {
        movement.visit.bytes = communication_type_size(type);
        movement.spans[SIDE_DST] = span_if_valid(target, movement.visit.bytes);
        movement.spans[SIDE_SRC].bytes =
            old != NULL ? span_if_valid(old, movement.visit.bytes).bytes : 0;
        movement.spans[SIDE_SRC].start = (uintptr_t)old;
    }
    const bool ordered = (flags & (COMM_RELAXED | COMM_UNORDERED)) == 0;
    if (ordered) {
        const bool only_acquires = (flags & (COMM_ACQUIRE | COMM_RELEASE)) == COMM_ACQUIRE;
        cm_sources_settle(only_acquires ? SOURCES_SIGNALLED : SOURCES_OWN, movement.visit.ledger);
        movement.visit.ledger->acquires++;
    }
    comm_status_t status = cm_movement_admit_unwatched(&movement);
    if (status == COMM_OK) {
        status = communication_atomic(operation, type, target, operand, expected, old, flags, file,
                                      line);
    }
    /* The program usually needs these two answers before it can go on. */
    if (status >= 0 && operation != COMM_ATOMIC_LOAD && operation != COMM_ATOMIC_COMPARE_EXCHANGE) {
        cm_movement_count_message(&movement, false);
    }
    return cm_movement_conclude(&movement, status);
}

/* ---- Shapes ---- */

comm_status_t cm_observe_copy_strided(void *dst, const void *src, const ptrdiff_t dst_strides[],
                                      const ptrdiff_t src_strides[], const size_t counts[],
                                      int32_t rank, size_t size, comm_flags_t flags,
                                      const char *file, int32_t line) {
    struct movement movement = begin(CALL_copy_strided, flags, file, line);
    struct shape shape = {.origins = {(uintptr_t)dst, (uintptr_t)src}, .run_bytes = size};
    describe_shape(
        &movement, &shape,
        cm_strided_check(&shape, dst_strides, src_strides, counts, rank, movement.spans));
    comm_status_t status = cm_movement_admit(&movement);
    if (status == COMM_OK) {
        status = communication_copy_strided(dst, src, dst_strides, src_strides, counts, rank, size,
                                            flags, file, line);
    }
    return cm_movement_conclude(&movement, status);
}

#define DEFINE_INDEXED(name, side)                                                                 \
    comm_status_t cm_observe_##name(void *dst, const void *src, const size_t lengths[],            \
                                    int32_t rank, int32_t axis, const void *indices,               \
                                    comm_type_t index_type, size_t num_indices, size_t size,       \
                                    comm_flags_t flags, const char *file, int32_t line) {          \
        struct movement movement = begin(CALL_##name, flags, file, line);                          \
        struct shape shape = {.origins = {(uintptr_t)dst, (uintptr_t)src},                         \
                              .run_bytes = size,                                                   \
                              .index_type = index_type,                                            \
                              .indexed_side = (side)};                                             \
        describe_shape(                                                                            \
            &movement, &shape,                                                                     \
            cm_indexed_check(&shape, lengths, rank, axis, num_indices, movement.spans));           \
        if (movement.shape != NULL) {                                                              \
            movement.indices = span_if_valid(indices, shape_index_bytes(&shape));                  \
        }                                                                                          \
        comm_status_t status = cm_movement_admit(&movement);                                       \
        if (status == COMM_OK) {                                                                   \
            status = communication_##name(dst, src, lengths, rank, axis, indices, index_type,      \
                                          num_indices, size, flags, file, line);                   \
        }                                                                                          \
        return cm_movement_conclude(&movement, status);                                            \
    }

DEFINE_INDEXED(copy_gather, SIDE_SRC)
DEFINE_INDEXED(copy_scatter, SIDE_DST)

/* ---- On a stream ---- */

comm_status_t cm_observe_copy_on_stream(void *dst, const void *src, size_t count, size_t size,
                                        comm_flags_t flags, void *stream, const char *file,
                                        int32_t line) {
    struct movement movement = begin(CALL_copy_on_stream, flags, file, line);
    describe_run(&movement, dst, src, count, size);
    comm_status_t status = cm_movement_admit_unwatched(&movement);
    if (status == COMM_OK) {
        status = communication_copy_on_stream(dst, src, count, size, flags, stream, file, line);
    }
    return cm_movement_conclude(&movement, status);
}

comm_status_t cm_observe_copy_signal_on_stream(void *dst, const void *src, size_t count,
                                               size_t size, uint64_t *signal, uint64_t value,
                                               comm_signal_t how, comm_flags_t flags, void *stream,
                                               const char *file, int32_t line) {
    struct movement movement = begin(CALL_copy_signal_on_stream, flags, file, line);
    describe_run(&movement, dst, src, count, size);
    movement.signal = span_if_valid(signal, sizeof *signal);
    comm_status_t status = cm_movement_admit_unwatched(&movement);
    if (status == COMM_OK) {
        status = communication_copy_signal_on_stream(dst, src, count, size, signal, value, how,
                                                     flags, stream, file, line);
    }
    return cm_movement_conclude(&movement, status);
}

comm_status_t cm_observe_copy_strided_on_stream(void *dst, const void *src,
                                                const ptrdiff_t dst_strides[],
                                                const ptrdiff_t src_strides[],
                                                const size_t counts[], int32_t rank, size_t size,
                                                comm_flags_t flags, void *stream, const char *file,
                                                int32_t line) {
    struct movement movement = begin(CALL_copy_strided_on_stream, flags, file, line);
    struct shape shape = {.origins = {(uintptr_t)dst, (uintptr_t)src}, .run_bytes = size};
    describe_shape(
        &movement, &shape,
        cm_strided_check(&shape, dst_strides, src_strides, counts, rank, movement.spans));
    comm_status_t status = cm_movement_admit_unwatched(&movement);
    if (status == COMM_OK) {
        status = communication_copy_strided_on_stream(dst, src, dst_strides, src_strides, counts,
                                                      rank, size, flags, stream, file, line);
    }
    return cm_movement_conclude(&movement, status);
}
