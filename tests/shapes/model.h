/* A shaped copy described as data, which can be made both by the library and element by element. */
#ifndef TESTS_SHAPES_MODEL_H
#define TESTS_SHAPES_MODEL_H

#include "../conformance/ends.h"

enum {
    MAX_RANK = 8
};

/* dst is in the first half of its arena, and src in the second half of its own. */
#define HALF_BYTES (ARENA_BYTES / 2)

enum kind {
    STRIDED,
    GATHER,
    SCATTER,
    KINDS
};

struct model {
    enum kind kind;
    size_t size;
    int rank;
    /* For a gather or scatter, the shape. */
    size_t counts[MAX_RANK];
    ptrdiff_t dst_strides[MAX_RANK];
    ptrdiff_t src_strides[MAX_RANK];

    int axis;
    comm_type_t index_type;
    comm_memory_t index_memory;
    /* A scatter has no more than its axis is long, and they differ. */
    size_t num_indices;

    comm_flags_t flags;
    uint64_t seed;
};

/* A small one of the given kind. */
struct model model_random(uint64_t *state, enum kind kind);

/* The bytes that dst and src span. */
void model_extents(const struct model *model, size_t *dst_bytes, size_t *src_bytes);

/* Makes the copy between two arenas, and requires the model's bytes in dst and around it. */
void model_verify(const struct model *model, struct end dst, struct end src);

/* Makes the copy between two buffers of exactly its extents, and requires likewise. */
void model_verify_exact(const struct model *model, unsigned char *dst, unsigned char *src);

#endif
