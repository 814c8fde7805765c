/* Waiting for a word, in kernels. Not for direct use. */
#ifndef COMMUNICATION_DETAIL_DEVICE_WAIT_UNTIL_H
#define COMMUNICATION_DETAIL_DEVICE_WAIT_UNTIL_H

#include <communication/detail/device/atomics.h>

namespace communication {
namespace kernel {

/* Volatile, like a course. */
struct vigil {
    uint64_t word;
    uint64_t value;
    comm_type_t type;
    comm_compare_t compare;
    const char *file;
    uint64_t line;
    uint64_t address;
    uint64_t seen;
    comm_status_t status;
};

/* Attending takes some 2 us, so a word in reach is looked at several times between. */
COMM_DEVICE_INLINE bool look(volatile vigil &wait) {
    const comm_type_t type = wait.type;
    if (wait.address == out_of_reach) {
        const outcome seen =
            change_by_proxy({out_of_reach, wait.word, false}, {COMM_ATOMIC_LOAD, type, 0, 0}, 0, 0,
                            {wait.file, wait.line});
        wait.seen = seen.value;
        wait.status = seen.status;
        return seen.status != COMM_OK ||
               communication_compare(wait.type, seen.value, wait.compare, wait.value) != 0;
    }
    const uint64_t address = wait.address;
    const uint64_t value = wait.value;
    const comm_compare_t compare = wait.compare;
    uint64_t seen = 0;
    bool holds = false;
    COMM_DEVICE_ROLLED
    for (uint32_t looks = 0; looks < 4 && !holds; looks++) {
        seen = update<scope::system>(COMM_ATOMIC_LOAD, type, address, 0, 0);
        holds = communication_compare(type, seen, compare, value) != 0;
    }
    wait.seen = seen;
    return holds;
}

COMM_DEVICE_INLINE bool keep_vigil(volatile vigil &wait) {
    hasten(peek(state()->unsettled));
    const lanes wave = machine::active();
    patience waited = 0;
    bool over = false;
    for (bool waiting = true; machine::any_waiting(wave, waiting);) {
        if (waiting) {
            over = look(wait);
        }
        waiting &= !over;
        if (machine::any_waiting(wave, waiting)) {
            waited = bide(waited, awaiting::a_word);
            waiting &= waited != out_of_patience && peek(state()->lost) == 0;
        }
    }
    return over;
}

COMM_DEVICE_CALL comm_status_t watch(volatile vigil &wait) {
    const uint64_t size = communication_type_size(wait.type);
    const spot word = locate_quickly(wait.word, size);
    objection reason = {COMM_DETAIL_PROBLEM_INCOHERENT, wait.word, size};
    if (wait.compare < COMM_EQ || wait.compare > COMM_GE) {
        reason = {COMM_DETAIL_PROBLEM_COMPARE, static_cast<uint64_t>(wait.compare), 0};
    } else if (is_objection(word.address)) {
        reason.problem = problem_in(word.address);
    } else if (locale_of(wait.word) != constants().here) {
        reason = {COMM_DETAIL_PROBLEM_WORD_ELSEWHERE, locale_of(wait.word), 0};
    } else if (!word.is_coarse) {
        wait.address = word.address;
        wait.status = COMM_OK;
        if (keep_vigil(wait)) {
            machine::acquire<scope::system>();
            return wait.status;
        }
        reason = {peek(state()->lost) != 0 ? COMM_DETAIL_PROBLEM_LOST : COMM_DETAIL_PROBLEM_TIMEOUT,
                  wait.word, wait.seen};
    }
    return refuse(reason, {wait.file, wait.line});
}

COMM_DEVICE_INLINE comm_status_t wait_until(const volatile void *p, comm_type_t type,
                                            comm_compare_t compare, uint64_t value,
                                            const char *file, int32_t line) {
    if (state() == nullptr) {
        return COMM_ERR_STATE;
    }
    volatile vigil wait;
    wait.word = number_of(p);
    wait.value = value;
    wait.type = type;
    wait.compare = compare;
    wait.file = file;
    wait.line = site_of(file, line).line;
    return watch(wait);
}

} // namespace kernel
} // namespace communication

#endif
