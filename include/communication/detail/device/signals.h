/* Signalled copies in kernels. Not for direct use. */
#ifndef COMMUNICATION_DETAIL_DEVICE_SIGNALS_H
#define COMMUNICATION_DETAIL_DEVICE_SIGNALS_H

#include <communication/detail/device/atomics.h>

namespace communication {
namespace kernel {

struct signalling {
    uint64_t word;
    uint64_t value;
    comm_signal_t how;
    /* As in its spot. */
    uint64_t address;
    uint64_t name;
};

COMM_DEVICE_INLINE comm_status_t send_signal(course_ref copy, const volatile signalling &signal) {
    const spot word = {signal.address, signal.name, false};
    const change what = {signal.how == COMM_SIGNAL_SET ? COMM_ATOMIC_STORE : COMM_ATOMIC_ADD,
                         COMM_TYPE_UINT64, signal.value, 0};
    if (is_direct(word, what.operation)) {
        change_directly<scope::system>(word.address, what);
        return COMM_OK;
    }
    return change_by_proxy(word, what, 0, manner_of(copy.flags), caller_of(copy)).status;
}

COMM_DEVICE_INLINE comm_status_t chart_signal(course_ref copy, volatile signalling &signal) {
    const spot own = crew_of(copy).leads() ? locate_quickly(signal.word, 8) : spot{0, 0, false};
    const pair word = crew_of(copy).share(pair{own.address, own.name});
    signal.address = word.low;
    signal.name = word.high;
    objection reason = {problem_in(word.low), signal.word, 8};
    if (signal.how != COMM_SIGNAL_SET && signal.how != COMM_SIGNAL_ADD) {
        reason = {COMM_DETAIL_PROBLEM_HOW, static_cast<uint64_t>(signal.how), 0};
    } else if (!is_objection(word.low)) {
        const comm_status_t status = copy.rest.c > 0 ? chart(copy) : COMM_OK;
        if (status != COMM_OK || copy.rest.c == 0 ||
            locale_of(copy.dst) == locale_of(signal.word)) {
            return status;
        }
        reason = {COMM_DETAIL_PROBLEM_SIGNAL_ELSEWHERE, locale_of(signal.word),
                  locale_of(copy.dst)};
    }
    return refuse(crew_of(copy), reason, caller_of(copy));
}

COMM_DEVICE_CALL comm_status_t copy_with_signal(course_ref copy, volatile signalling &signal) {
    comm_status_t status = chart_signal(copy, signal);
    if (status != COMM_OK) {
        return status;
    }
    if (copy.rest.c > 0) {
        if (copy.to == out_of_reach && !is_plain(signal.word) &&
            (copy.rest.c <= COMM_DETAIL_LARGE_DESK_BYTES || can_be_named(copy))) {
            copy.rest.d = signal.word;
            copy.rest.e = signal.value;
            copy.how = signal.how;
            return copy_by_proxy(copy);
        }
        if (signal.address == out_of_reach &&
            (status = check_remotely(copy, signal.word, 8, true)) != COMM_OK) {
            return status;
        }
        if (is_direct(copy)) {
            move_directly(copy.to, copy.from, copy.rest.c, copy.flags);
        } else {
            copy.flags = copy.flags & crew_flags;
            if ((status = copy_by_proxy(copy)) != COMM_OK) {
                return status;
            }
        }
    }
    /* Each thread releases its own part of the data. */
    machine::release<scope::system>();
    crew_of(copy).meet();
    status = crew_of(copy).leads() ? send_signal(copy, signal) : COMM_OK;
    return crew_of(copy).share(status);
}

COMM_DEVICE_INLINE comm_status_t copy_signal(volatile void *dst, const volatile void *src,
                                             size_t count, size_t size, const volatile void *signal,
                                             uint64_t value, comm_signal_t how, comm_flags_t flags,
                                             const char *file, int32_t line) {
    const site caller = site_of(file, line);
    uint64_t bytes = 0;
    const comm_status_t status = admit(count, size, flags, &bytes, caller);
    if (status != COMM_OK) {
        return status;
    }
    volatile course copy;
    volatile signalling wanted;
    plan(copy, number_of(dst), number_of(src), bytes, flags, caller);
    wanted.word = number_of(signal);
    wanted.value = value;
    wanted.how = how;
    return copy_with_signal(copy, wanted);
}

} // namespace kernel
} // namespace communication

#endif
