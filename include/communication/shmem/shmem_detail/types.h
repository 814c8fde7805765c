/* The lists of types from which each family of calls is made. Not for direct use.
 *
 * X gets a type, its part of a call's name, and the list's second argument. The parts start with an
 * underscore, so that a program's own macro such as `ulong` cannot change them. A list of DISTINCT
 * types leaves out the other spellings of them, as a generic selection must. */
#ifndef COMMUNICATION_SHMEM_TYPES_H
#define COMMUNICATION_SHMEM_TYPES_H

__extension__ typedef float _Complex shmem_detail_complexf_t;
__extension__ typedef double _Complex shmem_detail_complexd_t;

/* clang-format off */
#define SHMEM_DETAIL_SIGNED(X, a) X(int, _int, a) X(long, _long, a) X(long long, _longlong, a)
#define SHMEM_DETAIL_UNSIGNED(X, a) \
    X(unsigned int, _uint, a) X(unsigned long, _ulong, a) X(unsigned long long, _ulonglong, a)
#define SHMEM_DETAIL_SHORT(X, a) X(short, _short, a) X(unsigned short, _ushort, a)
#define SHMEM_DETAIL_REAL(X, a) X(float, _float, a) X(double, _double, a)
#define SHMEM_DETAIL_COMPLEX(X, a) \
    X(shmem_detail_complexf_t, _complexf, a) X(shmem_detail_complexd_t, _complexd, a)
#define SHMEM_DETAIL_FIXED_SIGNED(X, a) X(int32_t, _int32, a) X(int64_t, _int64, a)
#define SHMEM_DETAIL_FIXED(X, a) \
    SHMEM_DETAIL_FIXED_SIGNED(X, a) X(uint32_t, _uint32, a) X(uint64_t, _uint64, a)
#define SHMEM_DETAIL_FIXED_NARROW(X, a) \
    X(int8_t, _int8, a) X(int16_t, _int16, a) X(uint8_t, _uint8, a) X(uint16_t, _uint16, a)
#define SHMEM_DETAIL_ALIASES(X, a) \
    SHMEM_DETAIL_FIXED(X, a) X(size_t, _size, a) X(ptrdiff_t, _ptrdiff, a)

/* Atomics that count, those that only move a value, and those on bits. */
#define SHMEM_DETAIL_DISTINCT_COUNTING(X, a) SHMEM_DETAIL_SIGNED(X, a) SHMEM_DETAIL_UNSIGNED(X, a)
#define SHMEM_DETAIL_COUNTING(X, a) SHMEM_DETAIL_DISTINCT_COUNTING(X, a) SHMEM_DETAIL_ALIASES(X, a)
#define SHMEM_DETAIL_DISTINCT_MOVING(X, a) \
    SHMEM_DETAIL_DISTINCT_COUNTING(X, a) SHMEM_DETAIL_REAL(X, a)
#define SHMEM_DETAIL_MOVING(X, a) SHMEM_DETAIL_COUNTING(X, a) SHMEM_DETAIL_REAL(X, a)
#define SHMEM_DETAIL_DISTINCT_BITWISE(X, a) \
    SHMEM_DETAIL_UNSIGNED(X, a) SHMEM_DETAIL_FIXED_SIGNED(X, a)
#define SHMEM_DETAIL_BITWISE(X, a) SHMEM_DETAIL_UNSIGNED(X, a) SHMEM_DETAIL_FIXED(X, a)

/* Waits and tests. */
#define SHMEM_DETAIL_DISTINCT_WAITING(X, a) \
    SHMEM_DETAIL_DISTINCT_COUNTING(X, a) SHMEM_DETAIL_SHORT(X, a)
#define SHMEM_DETAIL_WAITING(X, a) SHMEM_DETAIL_COUNTING(X, a) SHMEM_DETAIL_SHORT(X, a)

/* Puts, gets, the collectives that move data, and the reductions that compare. */
#define SHMEM_DETAIL_DISTINCT_STANDARD(X, a) \
    SHMEM_DETAIL_DISTINCT_MOVING(X, a) SHMEM_DETAIL_SHORT(X, a) X(long double, _longdouble, a) \
    X(char, _char, a) X(signed char, _schar, a) X(unsigned char, _uchar, a)
#define SHMEM_DETAIL_STANDARD(X, a) \
    SHMEM_DETAIL_DISTINCT_STANDARD(X, a) SHMEM_DETAIL_ALIASES(X, a) SHMEM_DETAIL_FIXED_NARROW(X, a)

/* Sums and products, and reductions on bits. */
#define SHMEM_DETAIL_DISTINCT_SUMMING(X, a) \
    SHMEM_DETAIL_DISTINCT_STANDARD(X, a) SHMEM_DETAIL_COMPLEX(X, a)
#define SHMEM_DETAIL_SUMMING(X, a) SHMEM_DETAIL_STANDARD(X, a) SHMEM_DETAIL_COMPLEX(X, a)
#define SHMEM_DETAIL_DISTINCT_MASKING(X, a) \
    SHMEM_DETAIL_DISTINCT_BITWISE(X, a) X(unsigned char, _uchar, a) X(unsigned short, _ushort, a) \
    X(int8_t, _int8, a) X(int16_t, _int16, a)
#define SHMEM_DETAIL_MASKING(X, a) \
    SHMEM_DETAIL_BITWISE(X, a) X(unsigned char, _uchar, a) X(unsigned short, _ushort, a) \
    SHMEM_DETAIL_FIXED_NARROW(X, a) X(size_t, _size, a)

/* Reductions over active sets. */
#define SHMEM_DETAIL_OLD_MASKING(X, a) \
    SHMEM_DETAIL_DISTINCT_WAITING(X, a) X(unsigned char, _uchar, a)
#define SHMEM_DETAIL_OLD_COMPARING(X, a) \
    SHMEM_DETAIL_OLD_MASKING(X, a) SHMEM_DETAIL_REAL(X, a) X(long double, _longdouble, a)
#define SHMEM_DETAIL_OLD_SUMMING(X, a) SHMEM_DETAIL_OLD_COMPARING(X, a) SHMEM_DETAIL_COMPLEX(X, a)

/* The sized calls, by their bits. */
#define SHMEM_DETAIL_SIZES(X) X(8) X(16) X(32) X(64) X(128)
#define SHMEM_DETAIL_OLD_SIZES(X) X(32) X(64)
/* clang-format on */

#endif
