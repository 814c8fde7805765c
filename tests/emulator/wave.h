/* Lanes in lockstep. Those at one place form a group, and only the earliest group runs. */
#ifndef TESTS_EMULATOR_WAVE_H
#define TESTS_EMULATOR_WAVE_H

#include "lane.h"

namespace emulator {

constexpr uint32_t widest_wave = 64;

/* Why a wave gives up its thread. */
enum class outcome : uint8_t {
    working,
    waiting,
    at_barrier,
    ended,
};

/* A group spins if it comes back to a place with its stacks unchanged. */
struct spin_watch {
    uint64_t steps;
    /* Of the place that it is expected back at, or 0. */
    uint64_t digest;
    uint64_t stacks;
    uint64_t spins;
};

struct wave {
    lane *const *lanes;
    /* From the latest in the program to the earliest. */
    uint64_t groups[widest_wave];
    uint32_t group_count;
    /* The group that is running, and its lanes that have yet to. */
    uint64_t active;
    uint64_t to_run;
    /* What the group brought to its vote or shuffle. */
    uint64_t votes;
    uint64_t values[widest_wave];
    outcome state;
    spin_watch watch;

    void start(lane *const *own_lanes, uint32_t count);
    /* Runs it for a while, and sets `state`. If that was `at_barrier`, it passes the barrier. */
    void run();
    /* Called by a lane that has set its request. Returns when that is granted. */
    void pass_on(lane &self);

    lane &first_of(uint64_t group) const {
        return *lanes[__builtin_ctzll(group)];
    }

  private:
    fiber &next_fiber();
    bool can_go_on(uint64_t group) const;
    void run_group(uint32_t index);
    void file(uint64_t group);
    bool is_spinning(uint64_t group);
};

} // namespace emulator

#endif
