/* Copying a shape whose sides and checked indices are all in mapped host memory. */
#ifndef CM_SHAPE_HOST_H
#define CM_SHAPE_HOST_H

#include "shape/shape.h"

/* Fastest for a simplified shape. It needs no lock. */
void cm_shape_copy_host(const struct shape *shape, const void *indices);

/* Simplifies it first. It needs the engine's lock, and drops it for a long copy. */
void cm_shape_copy_unlocked(struct shape shape, const void *indices);

#endif
