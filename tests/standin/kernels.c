/* Each thread's step is the real kernel's own code. Threads run last to first, so that whoever
 * relies on an order among them fails. */
#include "kernels.h"

#include "../../src/gpu/module/reduction.h"
#include "../../src/gpu/module/steps.h"
#include "ranges.h"
#include "standin.h"

#include <inttypes.h>
#include <string.h>

#define REMEMBERED_RANGES 4

/* Looking a range up takes a lock, which is too slow for every word. */
static _Thread_local struct {
    const char *name;
    int device;
    struct range ranges[REMEMBERED_RANGES];
    unsigned found;
} running;

static const struct range *range_of(uint64_t address) {
    for (unsigned i = 0; i < REMEMBERED_RANGES; i++) {
        if (address - (uintptr_t)running.ranges[i].base < running.ranges[i].bytes) {
            return &running.ranges[i];
        }
    }
    struct range *const range = &running.ranges[running.found++ % REMEMBERED_RANGES];
    /* A GPU may know registered memory by another address than the host does. */
    if (!ranges_find((const void *)address, range) || range->kind == RANGE_REGISTERED) {
        standin_abort("%s touches %#" PRIx64 ", which the runtime did not allocate", running.name,
                      address);
    }
    if (range_is_on_device(range) && !standin_reaches(running.device, range->device)) {
        standin_abort("%s on device %d touches %#" PRIx64 " of device %d without peer access",
                      running.name, running.device, address, range->device);
    }
    return range;
}

char *kernel_reach(uint64_t address, uint64_t bytes, uint64_t alignment) {
    const struct range *const range = range_of(address);
    const uint64_t offset = address - (uintptr_t)range->base;
    if (bytes > range->bytes - offset) {
        standin_abort("%s touches %" PRIu64 " bytes at %#" PRIx64 ", past their allocation's end",
                      running.name, bytes, address);
    }
    if ((address & (alignment - 1)) != 0) {
        standin_abort("%s touches a misaligned word of %" PRIu64 " bytes at %#" PRIx64,
                      running.name, alignment, address);
    }
    return range->contents + offset;
}

bool kernel_run_moves(const union kernel_argument *argument) {
    const struct kernel_moves *const batch = &argument->moves;
    const struct communication_move *const moves = (const struct communication_move *)kernel_reach(
        batch->moves, batch->count * sizeof *moves, _Alignof(struct communication_move));
    for (uint64_t i = batch->count; i-- > 0;) {
        for (uint32_t lane = KERNEL_MOVE_LANES; lane-- > 0;) {
            step_move(&moves[i], lane);
        }
    }
    return true;
}

static bool run_check(const union kernel_argument *argument) {
    for (uint64_t position = argument->check.count; position-- > 0;) {
        (void)step_check(&argument->check, position);
    }
    return true;
}

static bool run_shape(const union kernel_argument *argument) {
    if (is_refused(&argument->shape.verdict)) {
        return true;
    }
    for (uint64_t thread = argument->shape.threads; thread-- > 0;) {
        step_shape(&argument->shape, thread);
    }
    return true;
}

static bool run_reduction(const union kernel_argument *argument) {
    const struct gpu_reduction *const reduction = &argument->reduction;
    for (uint64_t word = (reduction->bytes + sizeof(word128) - 1) / sizeof(word128); word-- > 0;) {
        step_reduction(reduction, word * sizeof(word128));
    }
    return true;
}

const struct cpu_kernel *kernel_named(const char *name) {
    static const struct cpu_kernel kernels[KERNEL_COUNT] = {
        {"communication_kernel_moves", sizeof(struct kernel_moves), kernel_run_moves},
        {"communication_kernel_check", sizeof(struct kernel_check), run_check},
        {"communication_kernel_shape", sizeof(struct kernel_shape), run_shape},
        {"communication_kernel_helper", sizeof(struct gpu_helper), kernel_run_helper},
        {"communication_kernel_gate", sizeof(struct gpu_gate), kernel_run_gate},
        {"communication_kernel_reduction", sizeof(struct gpu_reduction), run_reduction},
    };
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        if (strcmp(kernels[i].name, name) == 0) {
            return &kernels[i];
        }
    }
    return NULL;
}

bool kernel_run(const struct cpu_kernel *kernel, int device,
                const union kernel_argument *argument) {
    memset(&running, 0, sizeof running);
    running.name = kernel->name;
    running.device = device;
    return kernel->run(argument);
}
