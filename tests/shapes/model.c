#include "model.h"

#include "../support/buffer.h"
#include "../support/pattern.h"
#include "../support/system.h"

#include <stdlib.h>
#include <string.h>

enum {
    MARGIN = 64,
    RANDOM_ELEMENTS = 400
};

static const comm_flags_t FLAGS[] = {0,
                                     COMM_UNCACHED,
                                     COMM_CACHED,
                                     COMM_NONBLOCKING,
                                     COMM_NONBLOCKING | COMM_CACHED,
                                     COMM_UNORDERED,
                                     COMM_UNORDERED | COMM_NONBLOCKING};
static const comm_type_t TYPES[] = {COMM_TYPE_UINT8,  COMM_TYPE_INT8,   COMM_TYPE_UINT16,
                                    COMM_TYPE_INT16,  COMM_TYPE_UINT32, COMM_TYPE_INT32,
                                    COMM_TYPE_UINT64, COMM_TYPE_INT64};
static const size_t SIZES[] = {1, 2, 3, 4, 8, 8, 16, 24};

#define PICK(state, array) (array)[pattern_random_below((state), COUNT_OF(array))]

/* Nests the dimensions in some order, some with gaps and some backwards. */
static void random_strides(uint64_t *state, const struct model *model, ptrdiff_t strides[],
                           bool may_repeat) {
    int order[MAX_RANK] = {0};
    const bool shuffled = pattern_random_below(state, 2) == 0;
    for (int i = 0; i < model->rank; i++) {
        const size_t place = shuffled ? pattern_random_below(state, (size_t)i + 1) : (size_t)i;
        order[i] = order[place];
        order[place] = i;
    }
    size_t stride = 1;
    for (int i = model->rank - 1; i >= 0; i--) {
        stride += pattern_random_below(state, 3) == 0 ? 1 + pattern_random_below(state, 2) : 0;
        const size_t choice = pattern_random_below(state, 8);
        strides[order[i]] = (ptrdiff_t)stride * (choice < 2 ? -1 : choice > 2 || !may_repeat);
        stride *= model->counts[order[i]];
    }
}

struct model model_random(uint64_t *state, enum kind kind) {
    struct model model = {.kind = kind};
    model.size = PICK(state, SIZES);
    model.flags = PICK(state, FLAGS);
    model.index_type = PICK(state, TYPES);
    model.seed = pattern_random(state);
    model.rank = 1 + (int)pattern_random_below(state, pattern_random_below(state, 2) ? 3 : 8);
    size_t room = RANDOM_ELEMENTS;
    for (int i = 0; i < model.rank; i++) {
        const size_t most = model.rank > 3 ? 3 : 20;
        model.counts[i] = 1 + pattern_random_below(state, most < room ? most : room);
        room /= model.counts[i];
    }
    random_strides(state, &model, model.dst_strides, false);
    random_strides(state, &model, model.src_strides, true);
    model.axis = (int)pattern_random_below(state, (size_t)model.rank);
    model.num_indices =
        1 + pattern_random_below(state, model.counts[model.axis] * (kind == GATHER ? 2 : 1));
    model.index_memory = pattern_random_below(state, 2) ? ends_last_memory() : COMM_HOST;
    return model;
}

/* One end, in bytes. */
struct layout {
    ptrdiff_t strides[MAX_RANK];
    size_t origin;
    size_t extent;
};

static struct layout layout_of(const struct model *model, bool dst) {
    struct layout layout = {.extent = model->size};
    size_t dense = 1;
    for (int i = model->rank - 1; i >= 0; i--) {
        const bool listed = model->kind == (dst ? GATHER : SCATTER) && i == model->axis;
        const size_t count = listed ? model->num_indices : model->counts[i];
        const ptrdiff_t given = dst ? model->dst_strides[i] : model->src_strides[i];
        layout.strides[i] =
            (model->kind == STRIDED ? given : (ptrdiff_t)dense) * (ptrdiff_t)model->size;
        const size_t reach = (count - 1) * (size_t)labs(layout.strides[i]);
        layout.extent += reach;
        layout.origin += layout.strides[i] < 0 ? reach : 0;
        dense *= count;
    }
    return layout;
}

void model_extents(const struct model *model, size_t *dst_bytes, size_t *src_bytes) {
    *dst_bytes = layout_of(model, true).extent;
    *src_bytes = layout_of(model, false).extent;
}

static size_t *choose_indices(const struct model *model) {
    const size_t length = model->counts[model->axis];
    size_t *const indices = system_allocate((length + model->num_indices) * sizeof *indices);
    uint64_t state = model->seed;
    for (size_t i = 0; i < length && model->kind == SCATTER; i++) {
        const size_t place = pattern_random_below(&state, i + 1);
        indices[i] = indices[place];
        indices[place] = i;
    }
    for (size_t i = 0; i < model->num_indices && model->kind == GATHER; i++) {
        indices[i] = pattern_random_below(&state, length);
    }
    return indices;
}

static void *encode_indices(const struct model *model, const size_t indices[]) {
    const size_t width = (size_t)(model->index_type & COMM_TYPE_SIZE_MASK);
    const size_t bytes = width * model->num_indices;
    unsigned char *const image = system_allocate(bytes);
    for (size_t i = 0; i < model->num_indices; i++) {
        const uint8_t u8 = (uint8_t)indices[i];
        const uint16_t u16 = (uint16_t)indices[i];
        const uint32_t u32 = (uint32_t)indices[i];
        const void *const forms[] = {[1] = &u8, [2] = &u16, [4] = &u32, [8] = &indices[i]};
        memcpy(image + i * width, forms[width], width);
    }
    void *const encoded = buffer_new(bytes, 0, model->index_memory);
    buffer_move(encoded, image, bytes, model->index_memory);
    free(image);
    return encoded;
}

/* Both copies take the lowest address of each end. */
static void copy_by_element(const struct model *model, unsigned char *dst,
                            const unsigned char *src) {
    const struct layout to = layout_of(model, true);
    const struct layout from = layout_of(model, false);
    size_t *const indices = choose_indices(model);
    for (size_t element = 0;; element++) {
        ptrdiff_t dst_offset = (ptrdiff_t)to.origin;
        ptrdiff_t src_offset = (ptrdiff_t)from.origin;
        size_t rest = element;
        for (int i = 0; i < model->rank; i++) {
            const bool listed = model->kind != STRIDED && i == model->axis;
            const size_t count = listed ? model->num_indices : model->counts[i];
            const size_t position = rest % count;
            const size_t index = listed ? indices[position] : position;
            dst_offset += to.strides[i] * (ptrdiff_t)(model->kind == SCATTER ? index : position);
            src_offset += from.strides[i] * (ptrdiff_t)(model->kind == GATHER ? index : position);
            rest /= count;
        }
        if (rest > 0) {
            break;
        }
        memcpy(dst + dst_offset, src + src_offset, model->size);
    }
    free(indices);
}

static void copy_by_library(const struct model *model, unsigned char *dst,
                            const unsigned char *src) {
    struct model given = *model;
    void *encoded = NULL;
    comm_status_t status = COMM_OK;
    dst += layout_of(model, true).origin;
    src += layout_of(model, false).origin;
    if (model->kind == STRIDED) {
        status =
            communication_copy_strided(dst, src, given.dst_strides, given.src_strides, given.counts,
                                       model->rank, model->size, model->flags, __FILE__, __LINE__);
    } else {
        size_t *const indices = choose_indices(model);
        encoded = encode_indices(model, indices);
        free(indices);
        status = (model->kind == GATHER ? communication_copy_gather : communication_copy_scatter)(
            dst, src, given.counts, model->rank, model->axis, encoded, model->index_type,
            model->num_indices, model->size, model->flags, __FILE__, __LINE__);
    }
    /* The arrays are free on return. */
    explicit_bzero(&given, sizeof given);
    const bool may_pend = (model->flags & (COMM_NONBLOCKING | COMM_UNORDERED)) == COMM_NONBLOCKING;
    REQUIRE_OK(may_pend ? comm_wait(status) : status);
    if ((model->flags & (COMM_UNORDERED | COMM_CACHED)) != 0) {
        REQUIRE_OK(comm_fence());
    }
    if (encoded != NULL) {
        buffer_free(encoded, model->index_memory);
    }
}

static void verify(const struct model *model, unsigned char *dst, unsigned char *src,
                   size_t margin) {
    const size_t dst_bytes = layout_of(model, true).extent + 2 * margin;
    const size_t src_bytes = layout_of(model, false).extent;
    REQUIRE(dst_bytes < HALF_BYTES - MARGIN && src_bytes < HALF_BYTES - MARGIN, "it is too large");
    unsigned char *const expected = pattern_new(dst_bytes, model->seed);
    unsigned char *const source = pattern_new(src_bytes, ~model->seed);
    unsigned char *const actual = system_allocate(dst_bytes);
    REQUIRE_OK(comm_copy(dst, expected, dst_bytes, COMM_UNCACHED));
    REQUIRE_OK(comm_copy(src, source, src_bytes, COMM_UNCACHED));
    copy_by_library(model, dst + margin, src);
    copy_by_element(model, expected + margin, source);
    REQUIRE_OK(comm_copy(actual, dst, dst_bytes, COMM_UNCACHED));
    REQUIRE(memcmp(actual, expected, dst_bytes) == 0,
            "wrong bytes from kind %d, rank %d, size %zu, flags %#x, seed %" PRIu64, model->kind,
            model->rank, model->size, model->flags, model->seed);
    free(actual);
    free(source);
    free(expected);
}

void model_verify(const struct model *model, struct end dst, struct end src) {
    const size_t skew = model->seed % 4 == 1 ? model->seed / 4 % 16 : 0;
    end_describe(dst, src);
    verify(model, end_pointer(dst) + skew, end_pointer(src) + HALF_BYTES + skew * 3 % 16, MARGIN);
}

void model_verify_exact(const struct model *model, unsigned char *dst, unsigned char *src) {
    verify(model, dst, src, 0);
}
