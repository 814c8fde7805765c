#include "memory.h"

#include "block.h"
#include "report.h"
#include "sanitizers.h"

#include <iterator>

namespace emulator {
namespace {

uintptr_t number_of(const volatile void *address) {
    return reinterpret_cast<uintptr_t>(address);
}

__attribute__((noinline)) void find_reachable(uintptr_t address, size_t bytes) {
    block_memory &memory = own_block->memory;
    span found = {};
    if (!standin_find_reachable(own_block->device, reinterpret_cast<const void *>(address),
                                &found.first, &found.end)) {
        /* A __device__ variable is like any other static one here. */
        found = segment_around(address);
    }
    if (!found.holds(address, bytes)) {
        stop("%zu bytes at %p are not in memory that device %d reaches", bytes,
             reinterpret_cast<void *>(address), own_block->device);
    }
    memory.reachable[memory.reachable_found++ % std::size(memory.reachable)] = found;
}

} // namespace

void block_memory::start(const void *module_variable, size_t shared_bytes) {
    if (module_variable != shared_variable) {
        shared_variable = module_variable;
        shared = thread_storage_around(number_of(module_variable));
    }
    dynamic = {number_of(dynamic_bytes), number_of(dynamic_bytes) + shared_bytes};
    for (span &known : reachable) {
        known = {};
    }
    reachable_found = 0;
    block_number++;
}

void *dynamic_shared() {
    return own_block->memory.dynamic_bytes;
}

bool is_private(const void *address) {
    return running_lane->context.holds(address);
}

bool is_shared(const void *address) {
    const block_memory &memory = own_block->memory;
    return memory.shared.holds(number_of(address)) || memory.dynamic.holds(number_of(address));
}

void check_word(const volatile void *address, size_t bytes) {
    const uintptr_t number = number_of(address);
    if ((number & (bytes - 1)) != 0) {
        stop("a word of %zu bytes at %p is misaligned", bytes, const_cast<void *>(address));
    }
    for (const span &known : own_block->memory.reachable) {
        if (known.holds(number, bytes)) {
            return;
        }
    }
    /* The stand-in's lock would order the lane with host threads, and so hide races. */
    const void *const plain = const_cast<const void *>(address);
    if (!is_private(plain) && !is_shared(plain) && !watches_threads()) {
        find_reachable(number, bytes);
    }
}

void load_stale(const void *address, uint64_t *low, uint64_t *high) {
    block_memory &memory = own_block->memory;
    auto &line = memory.stale[number_of(address) / 16 % std::size(memory.stale)];
    if (line.address != number_of(address) || line.block_number != memory.block_number) {
        check_word(address, sizeof line.words);
        const auto *const words = static_cast<const uint64_t *>(address);
        line.words[0] = __atomic_load_n(words, __ATOMIC_ACQUIRE);
        line.words[1] = __atomic_load_n(words + 1, __ATOMIC_RELAXED);
        line.address = number_of(address);
        line.block_number = memory.block_number;
    }
    *low = line.words[0];
    *high = line.words[1];
}

} // namespace emulator
