#include "ordering.h"

#include "block.h"
#include "sanitizers.h"

#include <atomic>
#include <iterator>

namespace emulator {
namespace {

void become(void *identity) {
    __tsan_switch_to_fiber(identity, __tsan_switch_to_fiber_no_sync);
}

void inform(ordering::witness &witness, const fiber &running) {
    if (witness.identity == nullptr) {
        witness.identity = __tsan_create_fiber(0);
    }
    witness.informed = true;
    __tsan_switch_to_fiber(witness.identity, 0);
    become(running.thread_sanitizer);
}

void publish(const ordering::witness &witness, const volatile void *key) {
    if (witness.informed) {
        become(witness.identity);
        hand_over(key);
        become(running_lane->context.thread_sanitizer);
    }
}

} // namespace

void witness_launch() {
    if (watches_threads()) {
        inform(own_block->for_launch, own_block->scheduler);
    }
}

void release(bool system_wide) {
    own_block->nap_ns = 0;
    if (watches_threads()) {
        inform(system_wide ? running_lane->order.for_system : running_lane->order.for_gpu,
               running_lane->context);
    }
}

void acquire(bool system_wide) {
    ordering &order = running_lane->order;
    for (uint32_t i = 0; i < order.loaded_count; i++) {
        take_over(standin_gpu_key(order.loaded[i]));
        if (system_wide) {
            take_over(order.loaded[i]);
        }
    }
    /* Otherwise a later acquire would take what was published since the load. */
    if (system_wide) {
        order.loaded_count = 0;
    }
}

void full_fence(bool system_wide) {
    acquire(system_wide);
    std::atomic_thread_fence(std::memory_order_seq_cst);
    release(system_wide);
}

void will_store(const volatile void *address) {
    const ordering &order = running_lane->order;
    publish(order.for_system.informed ? order.for_system : own_block->for_launch, address);
    publish(order.for_system, standin_gpu_key(address));
    publish(order.for_gpu, standin_gpu_key(address));
}

void has_loaded(const volatile void *address) {
    ordering &order = running_lane->order;
    /* The latest is kept first, and the oldest is dropped. */
    const volatile void *moved = address;
    for (uint32_t i = 0; i < order.loaded_count; i++) {
        std::swap(moved, order.loaded[i]);
        if (moved == address) {
            return;
        }
    }
    if (order.loaded_count < std::size(order.loaded)) {
        order.loaded[order.loaded_count++] = moved;
    }
}

} // namespace emulator
