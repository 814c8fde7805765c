#include "place.h"

#include "modules.h"
#include "report.h"

#include <algorithm>
#include <cstring>

namespace emulator {
namespace {

constexpr uintptr_t longest_loop_bytes = uintptr_t{64} << 10;
constexpr uint32_t remembered_loops = 1024;

template <class T>
T code_at(uintptr_t address) {
    T value;
    std::memcpy(&value, reinterpret_cast<const void *>(address), sizeof value);
    return value;
}

/* Where the instruction leads if it is a jump, or else 0. */
uintptr_t target_of(uintptr_t address, bool conditional_too) {
    const auto first = code_at<uint8_t>(address);
    if (first == 0xEB || (conditional_too && first >> 4 == 0x7)) {
        return address + 2 + static_cast<uintptr_t>(code_at<int8_t>(address + 1));
    }
    if (first == 0xE9) {
        return address + 5 + static_cast<uintptr_t>(code_at<int32_t>(address + 1));
    }
    if (conditional_too && first == 0x0F && code_at<uint8_t>(address + 1) >> 4 == 0x8) {
        return address + 6 + static_cast<uintptr_t>(code_at<int32_t>(address + 2));
    }
    return 0;
}

/* Empty blocks are not traced. They hold no-ops, or a jump. */
bool leads_to(uintptr_t address, uintptr_t head, span code) {
    constexpr uintptr_t call_bytes = 5;
    for (int hops = 0; hops < 8 && code.holds(address, call_bytes); hops++) {
        if (address + call_bytes == head) {
            return true;
        }
        address = code_at<uint8_t>(address) == 0x90 ? address + 1 : target_of(address, false);
    }
    return false;
}

/* Bytes within other instructions are read as jumps too, but hardly ever lead to the head. */
uintptr_t find_end(uintptr_t head, uintptr_t latch) {
    constexpr uintptr_t longest_jump_bytes = 6;
    const span code = segment_around(head);
    const uintptr_t limit = std::min(latch + longest_loop_bytes, code.end - longest_jump_bytes);
    uintptr_t end = latch;
    for (uintptr_t address = latch; address < limit; address++) {
        const uintptr_t target = target_of(address, true);
        if (target < head && leads_to(target, head, code)) {
            end = address + 1;
        }
    }
    return end;
}

} // namespace

void place::set(uintptr_t address, const frame *running) {
    uint64_t mixed = address;
    uint32_t count = 0;
    path[count++] = address;
    /* The two outermost frames are the emulator's own. */
    for (; running->caller != nullptr && running->caller->caller != nullptr;
         running = running->caller) {
        if (count == deepest_call) {
            stop("a kernel's calls are nested too deeply");
        }
        path[count++] = running->return_address;
        mixed = mixed * 0x9E3779B97F4A7C15U + running->return_address;
    }
    depth = count;
    digest = mixed;
}

bool place::precedes(const place &other) const {
    for (uint32_t i = 1; i <= depth && i <= other.depth; i++) {
        if (path[depth - i] != other.path[other.depth - i]) {
            return path[depth - i] < other.path[other.depth - i];
        }
    }
    return depth < other.depth;
}

uintptr_t end_of_loop(uintptr_t head, uintptr_t latch) {
    struct loop {
        uintptr_t head;
        uintptr_t end;
    };
    static thread_local loop loops[remembered_loops];
    loop &known = loops[head / 4 % remembered_loops];
    if (known.head != head || known.end < latch) {
        known = {head, find_end(head, latch)};
    }
    return known.end;
}

} // namespace emulator
