/* One thread of a kernel. */
#ifndef TESTS_EMULATOR_LANE_H
#define TESTS_EMULATOR_LANE_H

#include "fiber.h"
#include "ordering.h"
#include "place.h"

#include <emulator/calls.h>

namespace emulator {

/* Why a lane has stopped. */
enum class request : uint8_t {
    step,
    vote,
    read,
    pause,
    block_barrier,
    end,
};

/* A running function, and the basic block that it entered last. */
struct activation {
    const frame *own_frame;
    uintptr_t return_address;
    uintptr_t block;
};

struct wave;

struct lane {
    fiber context;
    activation *innermost;
    wave *own_wave;
    dim3 index;
    uint32_t thread;
    uint32_t number;

    request wanted;
    /* The lanes that must be at the same place before it goes on. */
    uint64_t among;
    uint64_t value;
    place where;

    /* The first is above every frame. */
    activation activations[deepest_call];
    ordering order;
};

/* Where each lane's fiber starts. It runs a thread of one kernel after another. */
void run_lane();

} // namespace emulator

#endif
