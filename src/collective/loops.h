/* Reductions on the CPU. */
#ifndef CM_COLLECTIVE_LOOPS_H
#define CM_COLLECTIVE_LOOPS_H

#include <communication/abi.h>

#include <stdbool.h>

#define OPERATIONS (COMM_XOR + 1)

/* Each loop is compiled for all of these that the architecture has. */
enum vector_unit {
    UNIT_BASELINE,
    UNIT_AVX2,
    UNIT_AVX512,
    VECTOR_UNITS
};

/* `dst` is one of the operands, or overlaps neither. */
typedef void (*reduction_loop_t)(void *dst, const void *left, const void *right, size_t bytes);

struct element {
    const char *name;
    size_t bytes;
    size_t alignment;
    bool suits_gpu;
    /* NULL for an operation that the type does not have. */
    reduction_loop_t loops[VECTOR_UNITS][OPERATIONS];
    void (*identity)(void *dst, comm_op_t op);
};

/* NULL if that is no type. */
const struct element *cm_element_of(comm_type_t type);

/* The best that this CPU has. */
enum vector_unit cm_vector_unit(void);

/* For a type that exists. NULL if it has no such operation, which the next call explains. */
reduction_loop_t cm_reduction_loop(comm_type_t type, comm_op_t op);
comm_status_t cm_reduction_explain(const struct element *element, comm_op_t op);
const char *cm_reduction_name(comm_op_t op);

/* Fills with the element that the operation leaves others unchanged by. */
void cm_reduction_fill(comm_type_t type, comm_op_t op, void *dst, size_t bytes);

#endif
