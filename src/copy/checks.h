/* The checks of calls that can also be queued on a stream. Called without the engine's lock. */
#ifndef CM_COPY_CHECKS_H
#define CM_COPY_CHECKS_H

#include "batch/place.h"
#include "shape/shape.h"

/* What the checks return for a copy of nothing. */
#define SHAPE_EMPTY 1

/* Completes a shape that has its origins, and one element for a run. */
comm_status_t cm_strided_check(struct shape *shape, const ptrdiff_t dst_strides[],
                               const ptrdiff_t src_strides[], const size_t counts[], int32_t rank,
                               struct span spans[SIDES]);
/* The same for one that also has its index type and indexed side. */
comm_status_t cm_indexed_check(struct shape *shape, const size_t lengths[], int32_t rank,
                               int32_t axis, size_t num_indices, struct span spans[SIDES]);
/* A blocking copy of a shape that has passed. */
comm_status_t cm_strided_now(const struct shape *shape);

struct signal_places {
    struct place word;
    /* Zero for a copy of nothing. */
    struct place dst;
    struct place src;
};

/* For a copy that has passed cm_copy_check. */
comm_status_t cm_signal_check(const void *dst, const void *src, size_t bytes,
                              const uint64_t *signal, comm_signal_t how,
                              struct signal_places *places);

comm_status_t cm_wait_check(const void *p, comm_type_t type, comm_compare_t compare,
                            struct place *place);

#endif
