/* What one thread of each kernel does. */
#ifndef CM_GPU_MODULE_STEPS_H
#define CM_GPU_MODULE_STEPS_H

#include "kernels.h"
#include "words.h"

#include <communication/detail/arithmetic.h>

KERNEL_INLINE uint32_t type_bytes(comm_type_t type) {
    return (uint32_t)communication_type_size(type);
}

/* 0 unless it is a signed integer. */
KERNEL_INLINE uint64_t type_sign_bit(comm_type_t type) {
    const bool is_signed = type >= COMM_TYPE_INT8 && type <= COMM_TYPE_INT64;
    return is_signed ? UINT64_C(1) << (8 * type_bytes(type) - 1) : 0;
}

/* ---- Moves ---- */

/* Returns the old value. */
KERNEL_INLINE uint64_t apply_atomic(const struct communication_move *move) {
    const comm_atomic_t operation = move->operation;
    const uint32_t bytes = type_bytes(move->type);
    const uint64_t operand = bytes == 8 ? move->operand : (uint32_t)move->operand;
    char *const word = kernel_reach(move->src, bytes, bytes);
    if (operation == COMM_ATOMIC_LOAD) {
        return word_read(move->src, bytes);
    }
    if (operation == COMM_ATOMIC_STORE || operation == COMM_ATOMIC_EXCHANGE) {
        return word_exchange(word, bytes, operand);
    }
    if (operation == COMM_ATOMIC_COMPARE_EXCHANGE) {
        return word_compare_exchange(word, bytes, move->expected, operand);
    }
    if ((operation == COMM_ATOMIC_ADD || operation == COMM_ATOMIC_SUB) &&
        !communication_type_is_real(move->type)) {
        return word_add(word, bytes, operation == COMM_ATOMIC_ADD ? operand : 0 - operand);
    }

    /* Some thread succeeds in each round, so lanes in lockstep cannot wait for each other. */
    uint64_t seen = word_read(move->src, bytes);
    uint64_t old = 0;
    do {
        old = seen;
        const uint64_t wanted = communication_atomic_combine(operation, move->type, old, operand);
        seen = wanted == old ? old : word_compare_exchange(word, bytes, old, wanted);
    } while (seen != old);
    return old;
}

KERNEL_INLINE void step_move(const struct communication_move *move, uint32_t lane) {
    const uint32_t bytes = move->bytes;
    if (move->operation != COMM_DETAIL_MOVE_COPY) {
        const uint64_t old = lane == 0 ? apply_atomic(move) : 0;
        if (lane == 0 && move->dst != 0) {
            word_write(move->dst, type_bytes(move->type), old);
        }
    } else if (bytes == 8 || bytes == 4 || bytes == 2) {
        /* An aligned end is touched in one piece, whatever the alignment of the other. */
        if (lane == 0) {
            word_write(move->dst, bytes, word_read(move->src, bytes));
        }
    } else {
        const uint64_t bits = move->dst | move->src | bytes | KERNEL_WIDEST_WORD_BYTES;
        const uint32_t word_bytes = (uint32_t)(bits & (0 - bits));
        const uint64_t step = KERNEL_MOVE_LANES * word_bytes;
        for (uint64_t at = lane * word_bytes; at < bytes; at += KERNEL_WORDS_IN_FLIGHT * step) {
            words_copy(move->dst, move->src, bytes, word_bytes, at, step);
        }
    }
}

/* ---- Shapes ---- */

/* Sign-extended. */
KERNEL_INLINE uint64_t index_at(uint64_t indices, comm_type_t type, uint64_t position) {
    const uint32_t bytes = type_bytes(type);
    const uint64_t sign = type_sign_bit(type);
    return (word_read(indices + position * bytes, bytes) ^ sign) - sign;
}

/* False for a bad index. */
KERNEL_INLINE bool step_check(const struct kernel_check *check, uint64_t position) {
    const uint64_t index = index_at(check->indices, check->index_type, position);
    const bool negative = type_sign_bit(check->index_type) != 0 && index >> 63 != 0;
    if (!negative && index < check->limit) {
        return true;
    }
    word_write(check->verdict.word, sizeof(uint64_t), check->verdict.ticket);
    word_write(check->fault, sizeof(uint64_t), position);
    return false;
}

/* A plain load, which a cache may serve, since an earlier kernel wrote the word. */
KERNEL_INLINE bool is_refused(const struct kernel_verdict *verdict) {
    const uint64_t bytes = sizeof(uint64_t);
    return verdict->word != 0 &&
           *(const uint64_t *)kernel_reach(verdict->word, bytes, bytes) == verdict->ticket;
}

/* Leaves the quotient in `number`, and returns the remainder. */
KERNEL_INLINE uint64_t divide(uint64_t *number, const struct kernel_divisor *divisor) {
    /* The estimate is at most one short. */
    const uint64_t estimate = multiply_high(*number, divisor->reciprocal);
    const uint64_t rest = *number - estimate * divisor->value;
    const bool is_short = rest >= divisor->value;
    *number = is_short ? estimate + 1 : estimate;
    return is_short ? rest - divisor->value : rest;
}

KERNEL_INLINE void step_shape(const struct kernel_shape *shape, uint64_t thread) {
    uint64_t rest = thread;
    const uint64_t lane = divide(&rest, &shape->lanes);
    uint64_t dst = shape->dst.base;
    uint64_t src = shape->src.base;
    uint64_t innermost = 0;
    KERNEL_UNROLL
    for (uint32_t i = 0; i < GPU_SHAPE_RANK; i++) {
        if (i >= shape->rank) {
            break;
        }
        const struct kernel_dimension *const dimension = &shape->dimensions[i];
        const uint64_t position = i + 1 < shape->rank ? divide(&rest, &dimension->count) : rest;
        dst += position * dimension->dst_stride;
        src += position * dimension->src_stride;
        innermost = i == 0 ? position : innermost;
    }
    if (shape->index_type != 0) {
        const uint64_t index = index_at(shape->indices, shape->index_type, innermost);
        dst += index * shape->dst.index_stride;
        src += index * shape->src.index_stride;
    }
    words_copy(dst, src, shape->run_bytes, shape->word_bytes, lane * shape->word_bytes,
               shape->lanes.value * shape->word_bytes);
}

#endif
