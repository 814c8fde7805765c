/* Copying a shape on a GPU. Its sides and indices are that device's memory, or pinned. */
#ifndef CM_SHAPE_KERNEL_H
#define CM_SHAPE_KERNEL_H

#include "completion/operation.h"
#include "routes/pool.h"
#include "shape/shape.h"

struct kernel {
    /* The caller sets these. */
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

    struct task step;
    struct claim queue;
};

#define NO_FAULT UINT64_MAX

/* Needs the engine's lock, and may drop it meanwhile. */
void cm_kernel_start(struct kernel *kernel);

#endif
