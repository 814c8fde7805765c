/* Copying a shape on a GPU. Its sides and indices are that device's memory, or pinned. Indices
 * in its memory come with a `fault`. */
#ifndef CM_SHAPE_KERNEL_H
#define CM_SHAPE_KERNEL_H

#include "routes/work.h"
#include "shape/shape.h"

struct kernel {
    /* The caller sets these, and zeroes the rest. */
    struct shape shape;
    const void *indices;
    int device;
    /* If not NULL, the indices are checked first. This pinned word is left at NO_FAULT, or else
     * nothing is copied and it holds the position of a bad one. */
    uint64_t *fault;
    bool check_only;
    /* Nothing else of its operation is under way, or could be. */
    bool alone;
    /* Takes any failure. */
    struct operation *operation;
    /* Scheduled when it is over. */
    struct task *then;

    struct work work;
    /* For the mailbox: the next run, and how much of it has been posted. */
    uint64_t position[SHAPE_RANK];
    uint64_t run_skip;
};

#define NO_FAULT UINT64_MAX

/* Needs the engine's lock, and may drop it meanwhile. */
void cm_kernel_start(struct kernel *kernel);

/* All of a shape, as the GPU module takes it. */
struct gpu_shape cm_kernel_describe(const struct shape *shape);

#endif
