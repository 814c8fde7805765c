#include "wave.h"

#include "block.h"
#include "report.h"

#include "../standin/grid.h"

namespace emulator {
namespace {

/* Few enough that waves interleave, and enough that their stacks stay in the cache. */
constexpr uint32_t steps_in_turn = 64;
constexpr uint64_t steps_between_probes = 256;

uint64_t lowest(uint64_t some) {
    return some & (0 - some);
}

uint64_t digest_of_stack(const fiber &context) {
    uint64_t mixed = 0;
    for (const auto *word = static_cast<const uint64_t *>(context.stack_pointer);
         context.holds(word); word++) {
        mixed = mixed * 0x9E3779B97F4A7C15U + *word;
    }
    return mixed;
}

} // namespace

void wave::start(lane *const *own_lanes, uint32_t count) {
    lanes = own_lanes;
    groups[0] = 0;
    for (uint32_t i = 0; i < count; i++) {
        lanes[i]->own_wave = this;
        lanes[i]->number = i;
        lanes[i]->wanted = request::step;
        lanes[i]->among = 0;
        lanes[i]->where.depth = 1;
        groups[0] |= uint64_t{1} << i;
    }
    group_count = 1;
    state = outcome::working;
    watch = {};
}

fiber &wave::next_fiber() {
    if (to_run == 0) {
        running_lane = nullptr;
        return own_block->scheduler;
    }
    running_lane = &first_of(to_run);
    to_run &= to_run - 1;
    threadIdx = running_lane->index;
    return running_lane->context;
}

void wave::pass_on(lane &self) {
    switch_fiber(self.context, next_fiber());
}

bool wave::can_go_on(uint64_t group) const {
    if (first_of(group).wanted == request::block_barrier) {
        return state == outcome::at_barrier;
    }
    uint64_t needed = 0;
    if (first_of(group).among != 0) {
        for (uint64_t left = group; left != 0; left &= left - 1) {
            needed |= first_of(left).among;
        }
    }
    return (needed & ~group) == 0;
}

/* Adds lanes that are at one place to the group there, or as a new one. */
void wave::file(uint64_t group) {
    const place &where = first_of(group).where;
    uint32_t index = group_count;
    for (; index > 0; index--) {
        const place &other = first_of(groups[index - 1]).where;
        if (other.digest == where.digest) {
            groups[index - 1] |= group;
            return;
        }
        if (where.precedes(other)) {
            break;
        }
    }
    for (uint32_t i = group_count++; i > index; i--) {
        groups[i] = groups[i - 1];
    }
    groups[index] = group;
}

void wave::run_group(uint32_t index) {
    active = groups[index];
    for (group_count--; index < group_count; index++) {
        groups[index] = groups[index + 1];
    }
    const request wanted = first_of(active).wanted;
    if (wanted == request::vote || wanted == request::read) {
        votes = 0;
        for (uint64_t left = active; left != 0; left &= left - 1) {
            const lane &one = first_of(left);
            values[one.number] = one.value;
            votes |= one.value != 0 ? lowest(left) : 0;
        }
    }
    to_run = active;
    switch_fiber(own_block->scheduler, next_fiber());

    for (uint64_t unfiled = active; unfiled != 0;) {
        const uint64_t digest = first_of(unfiled).where.digest;
        uint64_t together = 0;
        for (uint64_t left = unfiled; left != 0; left &= left - 1) {
            const lane &one = first_of(left);
            if (one.wanted == request::end) {
                unfiled &= ~lowest(left);
            } else if (one.where.digest == digest) {
                together |= lowest(left);
            }
        }
        if (together != 0) {
            unfiled &= ~together;
            file(together);
        }
    }
}

bool wave::is_spinning(uint64_t group) {
    const uint64_t digest = first_of(group).where.digest;
    const bool probes = ++watch.steps % steps_between_probes == 0;
    if (!probes && digest != watch.digest) {
        return false;
    }
    uint64_t stacks = group;
    for (uint64_t left = group; left != 0; left &= left - 1) {
        stacks = stacks * 31 + digest_of_stack(first_of(left).context);
    }
    const bool spinning = !probes && stacks == watch.stacks;
    if (!probes) {
        watch.spins = spinning ? watch.spins + 1 : 0;
    }
    watch.digest = probes ? digest : 0;
    watch.stacks = stacks;
    return spinning;
}

void wave::run() {
    for (uint32_t steps = 0; steps < steps_in_turn && group_count > 0; steps++) {
        uint32_t index = group_count;
        while (index > 0 && !can_go_on(groups[index - 1])) {
            index--;
        }
        if (index == 0) {
            if (group_count > 1 || first_of(groups[0]).wanted != request::block_barrier) {
                report_hang("lanes wait for others that have ended or are elsewhere");
            }
            state = outcome::at_barrier;
            return;
        }
        const uint64_t group = groups[--index];
        const bool pauses = first_of(group).wanted == request::pause;
        const bool spins = !pauses && state != outcome::at_barrier && is_spinning(group);
        /* With no lane behind it, a group can only be waiting for something outside its wave. */
        if (spins && index > 0 && watch.spins >= standin_hang_spins()) {
            report_hang("lanes spin without pausing, and keep their siblings from running");
        }
        if (pauses) {
            watch = {};
        }
        /* A pause comes between the request and the lanes' next look. */
        if ((pauses || spins) && state != outcome::waiting) {
            state = outcome::waiting;
            return;
        }
        state = outcome::working;
        run_group(index);
    }
    state = group_count > 0 ? outcome::working : outcome::ended;
}

} // namespace emulator
