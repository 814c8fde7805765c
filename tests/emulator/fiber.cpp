#include "fiber.h"

#include "report.h"
#include "sanitizers.h"

#include <pthread.h>
#include <sys/mman.h>

/* Pushes the registers that a call preserves, changes stacks, and pops the other fiber's. */
extern "C" void emulator_change_stack(void **from, void *to);
asm(R"(
    .pushsection .text
    .globl emulator_change_stack
    .hidden emulator_change_stack
    .type emulator_change_stack, @function
emulator_change_stack:
    .irp name, rbp, rbx, r12, r13, r14, r15
    push %\name
    .endr
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    .irp name, r15, r14, r13, r12, rbx, rbp
    pop %\name
    .endr
    ret
    .size emulator_change_stack, . - emulator_change_stack
    .popsection
)");

namespace emulator {
namespace {

constexpr size_t mapping_bytes = size_t{256} << 10;
constexpr size_t guard_bytes = size_t{16} << 10;
constexpr size_t saved_registers = 6;

} // namespace

void fiber::adopt_thread() {
    pthread_attr_t attributes;
    void *bottom = nullptr;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) {
        stop("cannot find a thread's stack");
    }
    pthread_attr_getstack(&attributes, &bottom, &stack_bytes);
    pthread_attr_destroy(&attributes);
    stack_bottom = static_cast<char *>(bottom);
    thread_sanitizer = watches_threads() ? __tsan_get_current_fiber() : nullptr;
}

void fiber::create(void (*entry)(), uint32_t number) {
    char *const mapping = static_cast<char *>(mmap(nullptr, mapping_bytes, PROT_READ | PROT_WRITE,
                                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0));
    if (mapping == MAP_FAILED || mprotect(mapping, guard_bytes, PROT_NONE) != 0) {
        stop("no memory for a lane's stack");
    }
    /* Stacks that all ended on a page would compete for the same few sets of the cache. */
    char *const top = mapping + mapping_bytes - size_t{number % 64} * 320;
    stack_bottom = mapping + guard_bytes;
    stack_bytes = static_cast<size_t>(top - stack_bottom);
    void **const slots = reinterpret_cast<void **>(top);
    slots[-2] = reinterpret_cast<void *>(entry);
    stack_pointer = slots - 2 - saved_registers;
    thread_sanitizer = watches_threads() ? __tsan_create_fiber(0) : nullptr;
}

void arrive() {
    if (&__sanitizer_finish_switch_fiber != nullptr) {
        __sanitizer_finish_switch_fiber(nullptr, nullptr, nullptr);
    }
}

void switch_fiber(fiber &from, fiber &to) {
    if (&__sanitizer_start_switch_fiber == nullptr && !watches_threads()) {
        emulator_change_stack(&from.stack_pointer, to.stack_pointer);
        return;
    }
    void *fake_stack = nullptr;
    if (watches_threads()) {
        __tsan_switch_to_fiber(to.thread_sanitizer, __tsan_switch_to_fiber_no_sync);
    } else {
        __sanitizer_start_switch_fiber(&fake_stack, to.stack_bottom, to.stack_bytes);
    }
    emulator_change_stack(&from.stack_pointer, to.stack_pointer);
    if (&__sanitizer_finish_switch_fiber != nullptr) {
        __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
    }
}

} // namespace emulator
