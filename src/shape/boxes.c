#include "shape/boxes.h"

#include "base/util.h"

/* A long run is cut at multiples of this, so that no word is split. */
#define CUT_BYTES 64

void cm_boxes_by_data(struct boxes *boxes, const struct shape *shape, size_t limit) {
    *boxes = (struct boxes){0};
    uint64_t width = shape_index_width(shape);
    uint64_t room = limit;
    uint64_t bytes = smaller(shape->run_bytes, (room - width) / CUT_BYTES * CUT_BYTES);
    boxes->sizes[shape->rank] = bytes;
    for (size_t i = shape->rank; i-- > 0; width = 0) {
        boxes->sizes[i] = smaller(shape->counts[i], room / (bytes + width));
        room -= boxes->sizes[i] * width;
        bytes *= boxes->sizes[i];
    }
}

void cm_boxes_by_indices(struct boxes *boxes, const struct shape *shape, size_t limit) {
    *boxes = (struct boxes){0};
    for (size_t i = 0; i < shape->rank; i++) {
        boxes->sizes[i] = shape->counts[i];
    }
    boxes->sizes[shape->rank] = shape->run_bytes;
    if (shape->index_type != NO_INDICES) {
        boxes->sizes[shape->rank - 1] = limit / shape_index_width(shape);
    }
}

static void step(struct boxes *boxes, const struct shape *shape) {
    for (size_t i = shape->rank + 1; i-- > 0;) {
        boxes->position[i] += boxes->sizes[i];
        if (boxes->position[i] < (i == shape->rank ? shape->run_bytes : shape->counts[i])) {
            return;
        }
        boxes->position[i] = 0;
    }
    boxes->exhausted = true;
}

uint64_t cm_boxes_next(struct boxes *boxes, const struct shape *shape, struct shape *box) {
    const size_t rank = shape->rank;
    const uint64_t *const position = boxes->position;
    *box = *shape;
    box->run_bytes = smaller(boxes->sizes[rank], shape->run_bytes - position[rank]);
    for (size_t i = 0; i < rank; i++) {
        box->counts[i] = smaller(boxes->sizes[i], shape->counts[i] - position[i]);
    }
    for (enum side side = SIDE_DST; side < SIDES; side++) {
        box->origins[side] += position[rank];
        const size_t strided = shape_is_indexed(shape, side) ? rank - 1 : rank;
        for (size_t i = 0; i < strided; i++) {
            box->origins[side] += position[i] * (uint64_t)shape->strides[side][i];
        }
    }
    const uint64_t skip = rank > 0 ? position[rank - 1] * shape_index_width(shape) : 0;
    step(boxes, shape);
    return skip;
}
