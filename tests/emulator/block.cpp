#include "block.h"

#include "report.h"
#include "sanitizers.h"

#include <algorithm>
#include <ctime>
#include <memory>
#include <sys/prctl.h>

EMULATOR_PER_THREAD dim3 blockIdx;
EMULATOR_PER_THREAD dim3 blockDim;
EMULATOR_PER_THREAD dim3 gridDim;
EMULATOR_PER_THREAD int warpSize;

namespace emulator {

EMULATOR_PER_THREAD block *own_block;

namespace {

/* Sleeping hands the core to the awaited thread more surely than yielding does. */
constexpr long shortest_nap_ns = 10000;
constexpr long longest_nap_ns = 500000;

struct grid : standin_grid {
    std::unique_ptr<body> kernel;
    dim3 size;
    dim3 block_size;
    size_t shared_bytes;
};

uint64_t volume(dim3 size) {
    return uint64_t{size.x} * size.y * size.z;
}

dim3 index_in(dim3 size, uint64_t number) {
    return {static_cast<uint32_t>(number % size.x), static_cast<uint32_t>(number / size.x % size.y),
            static_cast<uint32_t>(number / size.x / size.y)};
}

void start_waves(block &self) {
    const auto threads = static_cast<uint32_t>(volume(blockDim));
    const auto width = static_cast<uint32_t>(warpSize);
    for (uint32_t i = 0; i < threads; i++) {
        if (self.lanes[i] == nullptr) {
            self.lanes[i] = new lane{};
            self.lanes[i]->thread = i;
            self.lanes[i]->context.create(run_lane, i);
        }
        self.lanes[i]->index = index_in(blockDim, i);
    }
    self.wave_count = (threads + width - 1) / width;
    for (uint32_t i = 0; i < self.wave_count; i++) {
        self.waves[i].start(&self.lanes[i * width], std::min(width, threads - i * width));
    }
}

void nap(block &self) {
    self.nap_ns = std::clamp(self.nap_ns + self.nap_ns / 2, shortest_nap_ns, longest_nap_ns);
    const timespec length = {0, self.nap_ns};
    nanosleep(&length, nullptr);
}

void run_waves(block &self) {
    for (bool passes_barrier = false;;) {
        outcome busiest = outcome::ended;
        /* Last to first, so that whoever relies on an order among waves fails. */
        for (uint32_t i = self.wave_count; i-- > 0;) {
            wave &next = self.waves[i];
            if (next.state < outcome::at_barrier || passes_barrier) {
                next.run();
            }
            busiest = std::min(busiest, next.state);
        }
        passes_barrier = busiest == outcome::at_barrier;
        if (passes_barrier) {
            self.barriers_passed++;
            self.passed_count = self.arriving_count;
            self.arriving_count = 0;
        } else if (busiest == outcome::waiting) {
            nap(self);
        } else if (busiest == outcome::ended) {
            return;
        }
    }
}

void run_block(const standin_grid *base, int device, uint64_t number) {
    const grid &own = *static_cast<const grid *>(base);
    if (own_block == nullptr) {
        own_block = new block{};
        own_block->scheduler.adopt_thread();
        prctl(PR_SET_TIMERSLACK, shortest_nap_ns);
    }
    block &self = *own_block;
    self.kernel = own.kernel.get();
    self.device = device;
    self.nap_ns = 0;
    self.memory.start(own.kernel->shared_variable(), own.shared_bytes);
    gridDim = own.size;
    blockDim = own.block_size;
    blockIdx = index_in(own.size, number);
    warpSize = standin_wave_width();
    start_waves(self);
    witness_launch();
    hand_over(&self.start_key);
    run_waves(self);
    take_over(&self.end_key);
}

void release_grid(standin_grid *base) {
    delete static_cast<grid *>(base);
}

} // namespace

void launch(body *kernel, dim3 grid_size, dim3 block_size, size_t shared_bytes,
            hipStream_t stream) {
    const bool fits = volume(block_size) > 0 && volume(block_size) <= STANDIN_BLOCK_THREADS &&
                      shared_bytes <= STANDIN_SHARED_BYTES;
    standin_launch(new grid{{fits ? volume(grid_size) : 0, run_block, release_grid},
                            std::unique_ptr<body>(kernel),
                            grid_size,
                            block_size,
                            shared_bytes},
                   stream);
}

int device() {
    return own_block->device;
}

} // namespace emulator
