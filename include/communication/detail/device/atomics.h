/* Atomics in kernels. Not for direct use. */
#ifndef COMMUNICATION_DETAIL_DEVICE_ATOMICS_H
#define COMMUNICATION_DETAIL_DEVICE_ATOMICS_H

#include <communication/detail/device/completion.h>
#include <communication/detail/device/transfer.h>

namespace communication {
namespace kernel {

/* The word of an atomic, a signal or a wait. */
struct spot {
    /* As `reach` gives it. */
    uint64_t address;
    /* What to call it in a request, or 0 if this GPU's own atomics will do. */
    uint64_t name;
    bool is_coarse;
};

/* Plain memory that the library does not know is taken for this GPU's. */
COMM_DEVICE_CALL spot locate(uint64_t word, uint64_t size) {
    sighting found = reach(word, size);
    uint64_t name = word;
    if (is_plain(word)) {
        const sighting known = is_public(word) ? find_plain(word, 1, 0) : sighting{0, 0};
        name = known.target;
        found.size = known.size;
    }
    const bool misaligned = found.target > out_of_reach && (found.target & (size - 1)) != 0;
    return {misaligned ? uint64_t{COMM_DETAIL_PROBLEM_MISALIGNED} : found.target,
            found.has(COMM_DETAIL_ATOMIC) ? 0 : name, found.has(COMM_DETAIL_COARSE)};
}

COMM_DEVICE_INLINE spot locate_quickly(uint64_t word, uint64_t size) {
    uint64_t address = 0;
    if (word >> 63 != 0) {
        address = find_quickly(word, size, COMM_DETAIL_ATOMIC);
    } else if (find_lasting_plain(word, COMM_DETAIL_ATOMIC).target != 0) {
        address = word;
    }
    return address != 0 && address % size == 0 ? spot{address, 0, false} : locate(word, size);
}

struct change {
    comm_atomic_t operation;
    comm_type_t type;
    uint64_t operand;
    uint64_t expected;
};

/* No atomic instruction takes a thread's own variable. */
COMM_DEVICE_CALL uint64_t change_privately(uint64_t address, change what) {
    const uint32_t size = static_cast<uint32_t>(communication_type_size(what.type));
    const uint64_t old = read_word<caching::allowed>(address, size);
    uint64_t value = what.operand;
    if (what.operation == COMM_ATOMIC_LOAD ||
        (what.operation == COMM_ATOMIC_COMPARE_EXCHANGE && old != what.expected)) {
        value = old;
    } else if (what.operation >= COMM_ATOMIC_ADD) {
        value = what.operation > COMM_ATOMIC_SUB || communication_type_is_real(what.type)
                    ? communication_atomic_combine(what.operation, what.type, old, value)
                    : old + (what.operation == COMM_ATOMIC_ADD ? value : 0 - value);
    }
    write_word<caching::allowed>(address, size, value);
    return old;
}

/* Loads and stores are atomic wherever they reach. */
COMM_DEVICE_INLINE bool is_direct(const spot &word, comm_atomic_t operation) {
    return word.address != out_of_reach && (word.name == 0 || operation <= COMM_ATOMIC_STORE);
}

template <scope S>
COMM_DEVICE_INLINE uint64_t change_directly(uint64_t address, const change &what) {
    return machine::is_private(at<const void>(address))
               ? change_privately(address, what)
               : update<S>(what.operation, what.type, address, what.operand, what.expected);
}

/* Unless it is answered, the old value goes to `old`, if that is not 0. */
COMM_DEVICE_INLINE outcome change_by_proxy(const spot &word, const change &what, uint64_t old,
                                           uint64_t manner, site caller) {
    const uint64_t header =
        caller.line | manner |
        header_of(COMM_DETAIL_UPDATE_WORD, what.operation, static_cast<uint64_t>(what.type));
    /* It must not overtake this thread's own accesses to the word, or to the old value's place. */
    const bool is_near = word.address != out_of_reach;
    if (is_near || old != 0) {
        machine::release<scope::system>();
    }
    const bool has_more = old != 0 || what.operation == COMM_ATOMIC_COMPARE_EXCHANGE;
    volatile more extra;
    if (has_more) {
        extra.c = what.expected;
        extra.d = old;
        extra.e = 0;
    }
    const outcome result =
        request(header, word.name, what.operand, caller.file, has_more ? &extra : nullptr);
    if (is_near && manner == 0) {
        machine::acquire<scope::system>();
    }
    return result;
}

constexpr comm_flags_t scope_flags = COMM_SCOPE_GPU | COMM_SCOPE_BLOCK;

COMM_DEVICE_INLINE void fence_for(comm_flags_t flags) {
    if ((flags & COMM_SCOPE_BLOCK) != 0) {
        machine::fence<scope::block>();
    } else if ((flags & COMM_SCOPE_GPU) != 0) {
        machine::fence<scope::gpu>();
    } else {
        machine::fence<scope::system>();
    }
}

COMM_DEVICE_INLINE uint64_t change_within(comm_flags_t flags, uint64_t address,
                                          const change &what) {
    return (flags & COMM_SCOPE_BLOCK) != 0 ? change_directly<scope::block>(address, what)
           : (flags & COMM_SCOPE_GPU) != 0 ? change_directly<scope::gpu>(address, what)
                                           : change_directly<scope::system>(address, what);
}

/* One thread's atomic, on an attached GPU and with valid flags. */
COMM_DEVICE_INLINE comm_status_t atomic_alone(uint64_t target, const change &what, uint64_t old,
                                              comm_flags_t flags, site caller) {
    const uint32_t size = static_cast<uint32_t>(communication_type_size(what.type));
    const spot word = locate_quickly(target, size);
    const bool fetches = old != 0 || what.operation == COMM_ATOMIC_LOAD;
    const uint64_t place = !fetches || is_plain(old) ? old : reach(old, size).target;
    if (is_objection(word.address) || (fetches && place <= out_of_reach)) {
        return refuse(is_objection(word.address) ? objection{problem_in(word.address), target, size}
                      : place == out_of_reach    ? objection{COMM_DETAIL_PROBLEM_OLD, old, size}
                                                 : objection{problem_in(place), old, size},
                      caller);
    }
    const bool both = (flags & (COMM_UNORDERED | COMM_RELAXED | COMM_ACQUIRE | COMM_RELEASE)) == 0;
    const bool direct = is_direct(word, what.operation);
    if (both || (flags & COMM_RELEASE) != 0) {
        if (!complete_requests()) {
            return COMM_ERR_TIMEOUT;
        }
        fence_for(direct ? flags : 0);
    }
    uint64_t before = 0;
    if (direct) {
        before = change_within(flags, word.address, what);
    } else {
        const uint64_t manner = !fetches || is_public(place) ? manner_of(flags) : 0;
        const outcome result = change_by_proxy(word, what, manner != 0 ? old : 0, manner, caller);
        if (manner != 0 || result.status != COMM_OK) {
            return result.status;
        }
        before = result.value;
    }
    if (both || (flags & COMM_ACQUIRE) != 0) {
        fence_for(direct ? flags : 0);
    }
    if (fetches) {
        write_word<caching::bypassed>(place, size, before);
    }
    return COMM_OK;
}

/* The templates have checked the type against the operation. */
COMM_DEVICE_INLINE comm_status_t atomic(comm_atomic_t operation, comm_type_t type,
                                        const volatile void *target, uint64_t operand,
                                        uint64_t expected, void *old, comm_flags_t flags,
                                        const char *file, int32_t line) {
    const site caller = site_of(file, line);
    const crew team = crew_of(flags);
    team.meet();
    if (state() == nullptr) {
        return COMM_ERR_STATE;
    }
    if (!communication_atomic_flags_valid(flags & ~(crew_flags | scope_flags)) ||
        (flags & crew_flags) == crew_flags || (flags & scope_flags) == scope_flags) {
        return refuse(team, {COMM_DETAIL_PROBLEM_FLAGS, flags, 1}, caller);
    }
    /* If `old` is a variable, each thread of a crew has its own, and gets the value. */
    const uint32_t size = static_cast<uint32_t>(communication_type_size(type));
    const bool shares_old =
        !team.is_alone() && is_plain(number_of(old)) && machine::is_private(old);
    pair result = {0, 0};
    if (team.leads()) {
        result.low = static_cast<uint64_t>(atomic_alone(number_of(target),
                                                        {operation, type, operand, expected},
                                                        number_of(old), flags, caller));
        result.high = shares_old ? read_word<caching::allowed>(number_of(old), size) : 0;
    }
    result = team.share(result);
    if (shares_old && result.low == 0) {
        write_word<caching::allowed>(number_of(old), size, result.high);
    }
    return static_cast<comm_status_t>(result.low);
}

} // namespace kernel
} // namespace communication

#endif
