/* The reduction loops, called directly. */
#include "collective/loops.h"
#include "../support/harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY_BYTES 4128

/* Random bytes make every kind of number. The short lengths end in each part of a loop. */
static void compare_units(comm_type_t type, const struct element *element, comm_op_t op) {
    static _Alignas(64) unsigned char left[ARRAY_BYTES], right[ARRAY_BYTES];
    static _Alignas(64) unsigned char expected[ARRAY_BYTES], found[ARRAY_BYTES];
    unsigned state = (unsigned)type;
    for (size_t i = 0; i < ARRAY_BYTES; i++) {
        left[i] = (unsigned char)(type == COMM_TYPE_BOOL ? rand_r(&state) % 2 : rand_r(&state));
        right[i] = (unsigned char)(type == COMM_TYPE_BOOL ? rand_r(&state) % 2 : rand_r(&state));
    }
    for (size_t at = 0; at < ARRAY_BYTES; at += element->bytes) {
        element->loops[UNIT_BASELINE][op](expected + at, left + at, right + at, element->bytes);
    }
    for (enum vector_unit unit = UNIT_BASELINE; unit <= cm_vector_unit(); unit++) {
        for (size_t bytes = ARRAY_BYTES; bytes > 0;
             bytes = bytes > 256 ? 256 : bytes - element->bytes) {
            memcpy(found, left, sizeof found);
            element->loops[unit][op](found, found, right, bytes);
            REQUIRE(memcmp(found, expected, bytes) == 0 &&
                        memcmp(found + bytes, left + bytes, ARRAY_BYTES - bytes) == 0,
                    "unit %d differs for %zu bytes of %s by %d", unit, bytes, element->name, op);
        }
    }
}

START_TEST(every_vector_unit_gives_the_same_bits) {
    int loops = 0;
    for (comm_type_t type = 0; type < 0x100; type++) {
        const struct element *const element = cm_element_of(type);
        for (comm_op_t op = 0; element != NULL && element->suits_gpu && op < OPERATIONS; op++) {
            if (cm_reduction_loop(type, op) != NULL) {
                compare_units(type, element, op);
                loops++;
            }
        }
    }
    ck_assert_int_eq(loops, 9 * 7 + 4 * 4 + 2 * 2);
}
END_TEST

struct format {
    comm_type_t type;
    int fraction_bits;
    int bias;
};

static double value_of(struct format format, uint16_t bits) {
    const int exponent = (bits & 0x7fff) >> format.fraction_bits;
    const int one = 1 << format.fraction_bits;
    const double magnitude =
        exponent == 2 * format.bias + 1
            ? (bits % one == 0 ? (double)INFINITY : (double)NAN)
            : ldexp(bits % one + (exponent > 0 ? one : 0),
                    (exponent > 0 ? exponent : 1) - format.bias - format.fraction_bits);
    return bits > 0x7fff ? -magnitude : magnitude;
}

static double rounded(struct format format, double exact) {
    if (exact == 0 || !isfinite(exact)) {
        return exact;
    }
    const int last_place = (int)fmax(logb(exact), 1 - format.bias) - format.fraction_bits;
    const double nearest = ldexp(nearbyint(ldexp(exact, -last_place)), last_place);
    return fabs(nearest) < ldexp(2, format.bias) ? nearest : copysign(INFINITY, exact);
}

static void check_rounding(struct format format, comm_op_t op, uint32_t mixer) {
    static uint16_t left[1 << 16], right[1 << 16], result[1 << 16];
    for (uint32_t i = 0; i < COUNT_OF(left); i++) {
        left[i] = (uint16_t)i;
        right[i] = (uint16_t)(i * mixer + mixer / 2);
    }
    cm_reduction_loop(format.type, op)(result, left, right, sizeof result);
    for (size_t i = 0; i < COUNT_OF(left); i++) {
        const double a = value_of(format, left[i]);
        const double b = value_of(format, right[i]);
        const double expected = isnan(a) || isnan(b) ? (double)NAN
                                : op == COMM_MIN     ? fmin(a, b)
                                : op == COMM_MAX     ? fmax(a, b)
                                                 : rounded(format, op == COMM_SUM ? a + b : a * b);
        const double found = value_of(format, result[i]);
        REQUIRE(isnan(expected) ? isnan(found) : found == expected,
                "type %#x by %d gives %#x for %#x and %#x", format.type, op, result[i], left[i],
                right[i]);
    }
}

START_TEST(half_and_bfloat16_round_to_nearest_even) {
    static const struct format formats[] = {{COMM_TYPE_HALF, 10, 15}, {COMM_TYPE_BFLOAT16, 7, 127}};
    static const uint32_t mixers[] = {1, 3, 40503, 65535};
    for (size_t i = 0; i < COUNT_OF(formats) * COUNT_OF(mixers); i++) {
        for (comm_op_t op = COMM_SUM; op <= COMM_MAX; op++) {
            check_rounding(formats[i % 2], op, mixers[i / 2]);
        }
    }
}
END_TEST

int main(void) {
    harness_run(every_vector_unit_gives_the_same_bits);
    harness_run(half_and_bfloat16_round_to_nearest_even);
    return EXIT_SUCCESS;
}
