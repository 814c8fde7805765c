/* The module's kernels, run on the CPU. */
#ifndef CM_TESTS_STANDIN_KERNELS_H
#define CM_TESTS_STANDIN_KERNELS_H

#include "../../src/gpu/module/kernels.h"

#include <stddef.h>

union kernel_argument {
    struct kernel_moves moves;
    struct kernel_check check;
    struct kernel_shape shape;
    struct gpu_helper helper;
    struct gpu_gate gate;
    struct gpu_reduction reduction;
};

struct cpu_kernel {
    const char *name;
    size_t argument_bytes;
    /* False if it is still waiting, and must be run again. */
    bool (*run)(const union kernel_argument *argument);
};

/* NULL if there is none of that name. */
const struct cpu_kernel *kernel_named(const char *name);
/* Aborts if it touches anything but pinned memory and the device memory that `device` reaches. */
bool kernel_run(const struct cpu_kernel *kernel, int device, const union kernel_argument *argument);

bool kernel_run_moves(const union kernel_argument *argument);
bool kernel_run_helper(const union kernel_argument *argument);
bool kernel_run_gate(const union kernel_argument *argument);

#endif
