/* Cutting a shape into boxes of bounded size. */
#ifndef CM_SHAPE_BOXES_H
#define CM_SHAPE_BOXES_H

#include "shape/shape.h"

/* The bytes of a run count as one more dimension, after the last. */
struct boxes {
    uint64_t sizes[SHAPE_RANK + 1];
    uint64_t position[SHAPE_RANK + 1];
    bool exhausted;
};

/* Each box has at most `limit` bytes of data and indices together. The limit is above 128. */
void cm_boxes_by_data(struct boxes *boxes, const struct shape *shape, size_t limit);
/* Each has at most `limit` bytes of indices, and any amount of data. */
void cm_boxes_by_indices(struct boxes *boxes, const struct shape *shape, size_t limit);

/* Stores the next box, and returns how many bytes of the shape's indices come before its own. */
uint64_t cm_boxes_next(struct boxes *boxes, const struct shape *shape, struct shape *box);

#endif
