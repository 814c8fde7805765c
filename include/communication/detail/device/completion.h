/* Fences, handles and the barrier, in kernels. Not for direct use.
 *
 * A thread has no record of its own, so each of these covers the whole GPU's earlier requests. */
#ifndef COMMUNICATION_DETAIL_DEVICE_COMPLETION_H
#define COMMUNICATION_DETAIL_DEVICE_COMPLETION_H

#include <communication/detail/device/queue.h>

namespace communication {
namespace kernel {

/* Has the proxy send and complete the requests before a ticket. One thread asks for all. */
COMM_DEVICE_INLINE void hasten(uint64_t end) {
    if (peek(state()->asked) < end && machine::fetch_max(&state()->asked, end) < end) {
        request(COMM_DETAIL_FENCE | COMM_DETAIL_UNANSWERED, 0, 0, nullptr);
    }
}

COMM_DEVICE_INLINE bool has_passed(uint64_t end) {
    return peek(state()->passed) / 2 >= end;
}

/* Returns whether the requests before a ticket are complete. If so, it is an acquire. */
COMM_DEVICE_CALL bool pass(uint64_t end, bool waits) {
    hasten(end);
    const lanes wave = machine::active();
    patience waited = 0;
    for (bool waiting = !has_passed(end); machine::any_waiting(wave, waiting);) {
        waited = bide(waited, awaiting::the_proxy);
        waiting = waits && waited != out_of_patience && !has_passed(end);
    }
    const bool passed = has_passed(end);
    if (passed) {
        machine::fence<scope::system>();
    }
    return passed;
}

COMM_DEVICE_INLINE comm_status_t ask_result(comm_status_t handle, site caller) {
    return request(COMM_DETAIL_RESULT | caller.line, static_cast<uint64_t>(handle), 0, caller.file)
        .status;
}

COMM_DEVICE_CALL comm_status_t fence_requests(uint64_t end) {
    if (!pass(end, true)) {
        return COMM_ERR_TIMEOUT;
    }
    if (peek(state()->clean) >= end) {
        return COMM_OK;
    }
    const comm_status_t status = ask_result(COMM_OK, site{nullptr, 0});
    if (status == COMM_OK) {
        machine::fetch_max(&state()->clean, end);
    }
    return status;
}

COMM_DEVICE_INLINE comm_status_t fence() {
    if (state() == nullptr) {
        return COMM_ERR_STATE;
    }
    /* Loaded first, to arrive while the fence waits. */
    const pair tickets = machine::load_pair<scope::gpu>(&state()->unsettled);
    machine::fence<scope::system>();
    return tickets.low <= tickets.high ? COMM_OK : fence_requests(tickets.low);
}

/* The first half of a release. Failures stay for a fence. */
COMM_DEVICE_INLINE bool complete_requests() {
    const pair tickets = machine::load_pair<scope::gpu>(&state()->unsettled);
    return tickets.low <= tickets.high || pass(tickets.low, true);
}

COMM_DEVICE_CALL comm_status_t settle_slowly(comm_status_t status, bool waits, site caller) {
    const uint64_t unsettled = peek(state()->unsettled);
    if (status <= 0) {
        hasten(unsettled);
        return status == COMM_REPORTED ? COMM_OK : status;
    }
    const uint64_t end = static_cast<uint64_t>(status ^ COMM_DETAIL_HANDLE_MARK);
    if (end > unsettled) {
        return refuse({COMM_DETAIL_PROBLEM_HANDLE, static_cast<uint64_t>(status), 0}, caller);
    }
    if (!pass(end, waits)) {
        return peek(state()->abandoned) != 0 ? COMM_ERR_TIMEOUT : status;
    }
    return peek(state()->passed) % 2 == 0 ? COMM_OK : ask_result(status, caller);
}

/* comm_test and comm_wait. */
COMM_DEVICE_INLINE comm_status_t settle(comm_status_t status, bool waits, site caller) {
    if (state() == nullptr) {
        return COMM_ERR_STATE;
    }
    return status == COMM_OK && peek(state()->unsettled) <= peek(state()->asked)
               ? COMM_OK
               : settle_slowly(status, waits, caller);
}

/* As on the host, a failure of the fence is returned after the meeting. */
COMM_DEVICE_INLINE comm_status_t barrier(comm_team_t team, site caller) {
    const comm_status_t released = fence();
    if (state() == nullptr) {
        return released;
    }
    const comm_status_t met =
        request(COMM_DETAIL_BARRIER | caller.line, static_cast<uint32_t>(team), 0, caller.file)
            .status;
    machine::fence<scope::system>();
    return met != COMM_OK ? met : released;
}

} // namespace kernel
} // namespace communication

#endif
