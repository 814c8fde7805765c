/* What a kernel calls to take turns with the other lanes. */
#include "lane.h"

#include "block.h"
#include "report.h"
#include "sanitizers.h"

#include <ctime>

EMULATOR_PER_THREAD dim3 threadIdx;

namespace emulator {

EMULATOR_PER_THREAD lane *running_lane;

namespace {

/* Must be inlined into the function that the kernel called, whose frame it reads. */
EMULATOR_INLINE lane &stop_for(request wanted, uint64_t among = 0, uint64_t value = 0) {
    if (running_lane == nullptr) {
        stop("host code called a function that is for kernels");
    }
    lane &self = *running_lane;
    const auto *const own = static_cast<const frame *>(__builtin_frame_address(0));
    self.wanted = wanted;
    self.among = among;
    self.value = value;
    self.where.set(own->return_address, own->caller);
    self.own_wave->pass_on(self);
    return self;
}

EMULATOR_INLINE uint64_t including_self(uint64_t among) {
    if ((among >> running_lane->number & 1) == 0) {
        stop("a lane is not among those that it names in a wave operation");
    }
    return among;
}

__attribute__((noinline)) void end_turn(lane &self, const activation &running, uintptr_t latch) {
    self.wanted = request::step;
    self.among = 0;
    self.where.set(end_of_loop(running.block, latch), running.own_frame);
    self.own_wave->pass_on(self);
}

} // namespace

/* g++ calls this at the start of each basic block. */
extern "C" void __sanitizer_cov_trace_pc() {
    lane *const self = running_lane;
    if (self == nullptr) {
        return;
    }
    const auto *const own = static_cast<const frame *>(__builtin_frame_address(0));
    const activation now = {own->caller, own->caller->return_address, own->return_address};
    activation *top = self->innermost;
    while (top->own_frame < now.own_frame) {
        top--;
    }
    if (top->own_frame != now.own_frame) {
        if (++top == self->activations + deepest_call) {
            stop("a kernel's calls are nested too deeply");
        }
        top->return_address = 0;
    }
    const uintptr_t previous = top->return_address == now.return_address ? top->block : 0;
    *top = now;
    self->innermost = top;
    if (now.block <= previous) {
        end_turn(*self, *top, previous);
    }
}

void run_lane() {
    arrive();
    for (lane &self = *running_lane;;) {
        self.innermost = self.activations;
        self.activations[0].own_frame = static_cast<const frame *>(__builtin_frame_address(0));
        take_over(&own_block->start_key);
        own_block->kernel->run();
        hand_over(&own_block->end_key);
        self.order.forget();
        self.wanted = request::end;
        self.own_wave->pass_on(self);
    }
}

uint32_t thread_in_block() {
    return running_lane->thread;
}

uint32_t lane_in_wave() {
    return running_lane->number;
}

void step() {
    stop_for(request::step);
}

uint64_t vote(bool condition) {
    return stop_for(request::vote, 0, condition ? 1 : 0).own_wave->votes;
}

uint64_t ballot(uint64_t among, bool condition) {
    return stop_for(request::vote, including_self(among), condition ? 1 : 0).own_wave->votes &
           among;
}

uint64_t read_lane(uint64_t value, uint32_t from) {
    const wave &own = *stop_for(request::read, 0, value).own_wave;
    return from < widest_wave && (own.active >> from & 1) != 0 ? own.values[from] : value;
}

uint64_t shuffle(uint64_t among, uint64_t value, uint32_t from) {
    if (from >= widest_wave || (among >> from & 1) == 0) {
        stop("a shuffle reads lane %u, which takes no part in it", from);
    }
    return stop_for(request::read, including_self(among), value).own_wave->values[from];
}

void wave_barrier(uint64_t among) {
    const wave *const key = running_lane->own_wave;
    hand_over(key);
    stop_for(request::step, including_self(among));
    take_over(key);
}

uint32_t block_barrier(bool condition) {
    /* A lane may reach the next barrier before another has left this one. */
    const char *const key = &own_block->barrier_keys[own_block->barriers_passed % 2];
    hand_over(key);
    own_block->arriving_count += condition ? 1 : 0;
    stop_for(request::block_barrier);
    take_over(key);
    return own_block->passed_count;
}

void pause() {
    stop_for(request::pause);
}

uint64_t clock_ns() {
    running_lane->own_wave->watch.spins = 0;
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return static_cast<uint64_t>(now.tv_sec) * 1000000000U + static_cast<uint64_t>(now.tv_nsec);
}

} // namespace emulator
