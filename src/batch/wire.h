/* What batches look like on the network. Nothing in them is aligned.
 *
 * MESSAGE_BATCH carries entries of any kind. A put's is followed by its data, an atomic's by its
 * operand and any expected value. Its reply is empty if all went well and nothing was fetched.
 * Otherwise it is an outcome, and for each fetch a byte that says whether it worked, and the data.
 *
 * MESSAGE_LANE carries the records of a lane (see communication/detail/lanes.h). Its arguments are
 * the mode, the start and the repeated operand; its reply is the words fetched.
 *
 * Outside a stream both are counted requests, so the upper half of argument 0 is the network's.
 *
 * MESSAGE_RELAY carries copies from the receiver's memory to one locale's, for it to make. */
#ifndef CM_BATCH_WIRE_H
#define CM_BATCH_WIRE_H

#include "network/message.h"

#include <communication/detail/atomic.h>

#define BATCH_BYTES EAGER_BYTES
#define BATCH_MOVES 1024
/* The results of one batch. */
#define RESULT_BYTES ((size_t)288 << 10)
#define LANE_BYTES ((size_t)512 << 10)

/* Beside the comm_atomic_t values. */
#define ENTRY_PUT 14
#define ENTRY_GET 15

/* A lane of stores to consecutive words is sent as their values alone, from the start given. */
#define MODE_CONSECUTIVE UINT32_C(0x40000)

/* Argument 0 of a batch: its sender is in no hurry for the reply. */
#define BATCH_UNHURRIED 1

/* An entry is 64 bits: offset, operation, and a copy's length or an atomic's type and these. */
#define ENTRY_FETCHES 0x100U
#define ENTRY_AFTER_ALL 0x200U

struct entry {
    uint64_t offset;
    unsigned operation;
    unsigned detail;
};

struct outcome {
    comm_status_t status;
    /* The first address that was refused, or 0. */
    uint64_t global;
};

struct __attribute__((packed, may_alias)) relayed_copy {
    uint64_t dst;
    uint64_t src;
    uint16_t bytes;
};

static inline void entry_write(char *place, struct entry entry) {
    communication_word_write((uintptr_t)place, 8,
                             entry.offset | (uint64_t)entry.operation << 42 |
                                 (uint64_t)entry.detail << 46);
}

static inline struct entry entry_read(const char *place) {
    const uint64_t bits = communication_word_read((uintptr_t)place, 8);
    return (struct entry){communication_address_offset(bits), (unsigned)(bits >> 42 & 0xf),
                          (unsigned)(bits >> 46)};
}

static inline bool atomic_is_valid(comm_atomic_t operation, comm_type_t type) {
    const bool integer = type == COMM_TYPE_INT32 || type == COMM_TYPE_UINT32 ||
                         type == COMM_TYPE_INT64 || type == COMM_TYPE_UINT64;
    return operation >= 0 &&
           (integer ? operation <= COMM_ATOMIC_XOR
                    : communication_type_is_real(type) && operation < COMM_ATOMIC_AND);
}

/* How many values follow an atomic's entry or index. */
static inline size_t atomic_values(comm_atomic_t operation) {
    return operation == COMM_ATOMIC_LOAD ? 0 : operation == COMM_ATOMIC_COMPARE_EXCHANGE ? 2 : 1;
}

static inline comm_atomic_t mode_operation(uint32_t mode) {
    return (comm_atomic_t)(mode >> 8 & 0xff);
}

static inline comm_type_t mode_type(uint32_t mode) {
    return (comm_type_t)(mode & 0xff);
}

static inline size_t mode_record_bytes(uint32_t mode) {
    const size_t values =
        (mode & COMM_DETAIL_MODE_REPEATS) != 0 ? 0 : atomic_values(mode_operation(mode));
    return 4 + values * communication_type_size(mode_type(mode));
}

#endif
