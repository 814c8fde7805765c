/* A shipment: a shaped copy that the caller cannot make by itself. It resolves both ends, has a GPU
 * check the indices that it holds, and then runs one kernel or a pipeline of parcels. */
#ifndef CM_SHAPE_SHIPMENT_H
#define CM_SHAPE_SHIPMENT_H

#include "memory/attach.h"
#include "shape/boxes.h"
#include "shape/parcel.h"

struct shipment {
    struct operation operation;
    /* Once an end is found to be mapped, its origin is its address here. */
    struct shape shape;
    struct end ends[SIDES];
    struct end indices;

    struct attaching attaching[SIDES];
    enum carriage carriage;
    struct boxes boxes;
    unsigned in_flight;
    /* Holds the word in which a GPU reports a bad index. */
    struct loan verdict;
    struct kernel kernel;
};

/* Makes `shipment->operation` ready to start. The shape's size and spans do not overflow, a global
 * span starts on a valid locale, and indices in host memory have been checked. */
void cm_shipment_prepare(struct shipment *shipment, const struct shape *shape,
                         const struct end ends[SIDES], struct end indices);

#endif
