/* Atomics on a word that a kernel reaches. Not for direct use. */
#ifndef COMMUNICATION_DETAIL_DEVICE_UPDATE_H
#define COMMUNICATION_DETAIL_DEVICE_UPDATE_H

#include <communication/detail/arithmetic.h>
#include <communication/detail/device/crew.h>

namespace communication {
namespace kernel {

/* All else is built on compare-exchange: PCIe drops other atomics, and fine-grained memory may
 * drop those on floats. */
template <scope S, class W>
COMM_DEVICE_INLINE W update_word(comm_atomic_t operation, comm_type_t type, W *word, W operand,
                                 W expected) {
    if (operation == COMM_ATOMIC_LOAD) {
        return machine::load<S>(word);
    }
    if (operation == COMM_ATOMIC_STORE) {
        machine::store<S>(word, operand);
        return 0;
    }
    if (operation == COMM_ATOMIC_EXCHANGE) {
        return machine::exchange<S>(word, operand);
    }
    if (operation == COMM_ATOMIC_COMPARE_EXCHANGE) {
        return machine::compare_exchange<S>(word, expected, operand);
    }
    if (operation <= COMM_ATOMIC_SUB && !communication_type_is_real(type)) {
        return machine::fetch_add<S>(word, operation == COMM_ATOMIC_ADD ? operand : 0 - operand);
    }
    /* Some thread succeeds in each round, so lanes in lockstep cannot wait for each other. */
    for (W old = machine::load<S>(word);;) {
        const W wanted =
            static_cast<W>(communication_atomic_combine(operation, type, old, operand));
        const W seen = wanted == old ? old : machine::compare_exchange<S>(word, old, wanted);
        if (seen == old) {
            return old;
        }
        old = seen;
    }
}

/* A valid, relaxed operation on an aligned word. Returns the old value, but for a store. */
template <scope S>
COMM_DEVICE_INLINE uint64_t update(comm_atomic_t operation, comm_type_t type, uint64_t address,
                                   uint64_t operand, uint64_t expected) {
    return communication_type_size(type) == 8
               ? update_word<S>(operation, type, at<uint64_t>(address), operand, expected)
               : update_word<S>(operation, type, at<uint32_t>(address),
                                static_cast<uint32_t>(operand), static_cast<uint32_t>(expected));
}

} // namespace kernel
} // namespace communication

#endif
