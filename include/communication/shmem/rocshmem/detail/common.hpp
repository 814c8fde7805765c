/* The types and constants, and what every family of calls is made from. Not for direct use. */
#ifndef COMMUNICATION_ROCSHMEM_DETAIL_COMMON_HPP
#define COMMUNICATION_ROCSHMEM_DETAIL_COMMON_HPP

#define ROCSHMEM_DETAIL_HOST inline
#define ROCSHMEM_DETAIL_KERNEL COMM_DEVICE_INLINE
#define ROCSHMEM_DETAIL_BOTH COMM_DETAIL_ANYWHERE inline
/* For what is long: a kernel then holds one copy, however many calls it makes. */
#define ROCSHMEM_DETAIL_SHARED COMM_DETAIL_ANYWHERE inline __attribute__((noinline))

#define ROCSHMEM_DETAIL_REAL_TYPES(X) X(float, float) X(double, double)
#define ROCSHMEM_DETAIL_SIGNED_WORDS(X) X(int, int) X(long, long) X(longlong, long long)
#define ROCSHMEM_DETAIL_UNSIGNED_WORDS(X)                                                          \
    X(uint, unsigned int) X(ulong, unsigned long) X(ulonglong, unsigned long long)
#define ROCSHMEM_DETAIL_TYPES(X)                                                                   \
    ROCSHMEM_DETAIL_REAL_TYPES(X)                                                                  \
    X(char, char)                                                                                  \
    X(schar, signed char)                                                                          \
    X(uchar, unsigned char)                                                                        \
    X(short, short)                                                                                \
    X(ushort, unsigned short)                                                                      \
    ROCSHMEM_DETAIL_SIGNED_WORDS(X)                                                                \
    ROCSHMEM_DETAIL_UNSIGNED_WORDS(X)

/* The suffix, where the form can be called, and its flag. */
#define ROCSHMEM_DETAIL_CREWS(X, ...)                                                              \
    X(, ROCSHMEM_DETAIL_BOTH, 0, __VA_ARGS__)                                                      \
    X(_wave, ROCSHMEM_DETAIL_KERNEL, COMM_BY_WAVE, __VA_ARGS__)                                    \
    X(_wg, ROCSHMEM_DETAIL_KERNEL, COMM_BY_BLOCK, __VA_ARGS__)

/* Defines a call with a context and without. Its result is an expression of `ctx` and `call`, and
 * its parameters come last. */
#define ROCSHMEM_DETAIL_TWICE(where, Result, name, expression, ...)                                \
    where Result rocshmem_ctx_##name(rocshmem_ctx_t ctx, __VA_ARGS__) {                            \
        const char *const call = __func__;                                                         \
        return expression;                                                                         \
    }                                                                                              \
    where Result rocshmem_##name(__VA_ARGS__) {                                                    \
        const char *const call = __func__;                                                         \
        const rocshmem_ctx_t ctx = ROCSHMEM_CTX_DEFAULT;                                           \
        return expression;                                                                         \
    }

namespace rocshmem {

enum ROCSHMEM_STATUS {
    ROCSHMEM_SUCCESS,
    ROCSHMEM_ERROR
};

/* No call takes these, but programs use them in their own templates. */
enum ROCSHMEM_OP {
    ROCSHMEM_SUM,
    ROCSHMEM_MAX,
    ROCSHMEM_MIN,
    ROCSHMEM_PROD,
    ROCSHMEM_AND,
    ROCSHMEM_OR,
    ROCSHMEM_XOR,
    ROCSHMEM_REPLACE
};

/* No call uses a work array. */
constexpr long ROCSHMEM_SYNC_VALUE = 0;
constexpr size_t ROCSHMEM_BARRIER_SYNC_SIZE = 1;
constexpr size_t ROCSHMEM_BCAST_SYNC_SIZE = 1;
constexpr size_t ROCSHMEM_REDUCE_SYNC_SIZE = 1;
constexpr size_t ROCSHMEM_ALLTOALL_SYNC_SIZE = 1;
constexpr size_t ROCSHMEM_FCOLLECT_SYNC_SIZE = 1;
constexpr size_t ROCSHMEM_REDUCE_MIN_WRKDATA_SIZE = 1;
constexpr size_t ROCSHMEM_ATA_MAX_WRKDATA_SIZE = 1;

enum ROCSHMEM_SIGNAL_OPS {
    ROCSHMEM_SIGNAL_SET = COMM_SIGNAL_SET,
    ROCSHMEM_SIGNAL_ADD = COMM_SIGNAL_ADD
};

enum rocshmem_cmps {
    ROCSHMEM_CMP_EQ = COMM_EQ,
    ROCSHMEM_CMP_NE = COMM_NE,
    ROCSHMEM_CMP_LT = COMM_LT,
    ROCSHMEM_CMP_LE = COMM_LE,
    ROCSHMEM_CMP_GT = COMM_GT,
    ROCSHMEM_CMP_GE = COMM_GE
};

enum rocshmem_thread_ops {
    ROCSHMEM_THREAD_SINGLE,
    ROCSHMEM_THREAD_FUNNELED,
    ROCSHMEM_THREAD_WG_FUNNELED,
    ROCSHMEM_THREAD_SERIALIZED,
    ROCSHMEM_THREAD_MULTIPLE
};

/* These hints are accepted, and change nothing. */
constexpr int ROCSHMEM_CTX_ZERO = 0;
constexpr int ROCSHMEM_CTX_NOSTORE = 1;
constexpr int ROCSHMEM_CTX_SERIALIZED = 2;
constexpr int ROCSHMEM_CTX_WG_PRIVATE = 4;
constexpr int ROCSHMEM_CTX_SHARED = 8;
constexpr long ROCSHMEM_TEAM_DEFAULT_CONFIGS = 0;
constexpr long ROCSHMEM_TEAM_NUM_CONTEXTS = 1;
struct rocshmem_team_config_t {
    int num_contexts;
};

/* Enumerators, since nvcc lets kernels use no constant of a class. */
enum rocshmem_predefined_team {
    ROCSHMEM_TEAM_INVALID = COMM_TEAM_NONE,
    ROCSHMEM_TEAM_WORLD = COMM_TEAM_ALL
};
enum rocshmem_predefined_ctx {
    ROCSHMEM_CTX_INVALID = COMM_TEAM_NONE,
    ROCSHMEM_CTX_DEFAULT = COMM_TEAM_ALL
};

/* A handle holds all that there is to know, so it means the same in kernels and on the host. The
 * members are private by convention. */
struct rocshmem_team_t {
    /* The host's collectives and those of kernels may overlap, so each side has a team. */
    comm_team_t id;
    comm_team_t host_id;
    /* Its locales. The predefined teams have a size of 0. */
    int start;
    int stride;
    int size;

    rocshmem_team_t() = default;
    ROCSHMEM_DETAIL_BOTH rocshmem_team_t(rocshmem_predefined_team team)
        : id(team), host_id(team), start(0), stride(1), size(0) {
    }
    friend ROCSHMEM_DETAIL_BOTH bool operator==(rocshmem_team_t a, rocshmem_team_t b) {
        return a.id == b.id;
    }
    friend ROCSHMEM_DETAIL_BOTH bool operator!=(rocshmem_team_t a, rocshmem_team_t b) {
        return a.id != b.id;
    }
};

/* Contexts share one queue, so one only says how PEs are numbered. */
struct rocshmem_ctx_t {
    rocshmem_team_t team;

    rocshmem_ctx_t() = default;
    ROCSHMEM_DETAIL_BOTH rocshmem_ctx_t(rocshmem_predefined_ctx ctx)
        : team(ctx == ROCSHMEM_CTX_DEFAULT ? ROCSHMEM_TEAM_WORLD : ROCSHMEM_TEAM_INVALID) {
    }
    friend ROCSHMEM_DETAIL_BOTH bool operator==(rocshmem_ctx_t a, rocshmem_ctx_t b) {
        return a.team == b.team;
    }
    friend ROCSHMEM_DETAIL_BOTH bool operator!=(rocshmem_ctx_t a, rocshmem_ctx_t b) {
        return a.team != b.team;
    }
};

namespace detail {

using communication::kernel::crew;

/* The library has said what went wrong. */
ROCSHMEM_DETAIL_BOTH void require(comm_status_t status, const char *call) {
    if (status < 0) {
        comm_abort(1);
    }
}

/* For a PE outside the team it is one that no call accepts. */
ROCSHMEM_DETAIL_BOTH int locale_of(rocshmem_team_t team, int pe) {
    return team.id == COMM_TEAM_ALL    ? pe
           : pe >= 0 && pe < team.size ? team.start + pe * team.stride
                                       : -1;
}

ROCSHMEM_DETAIL_BOTH void *on(rocshmem_ctx_t ctx, const void *symmetric, int pe) {
    return comm_on(const_cast<void *>(symmetric), locale_of(ctx.team, pe));
}

/* The calls depend only on a type's size. Working on these keeps compile times short. */
template <class T,
          size_t size = sizeof(typename std::conditional<std::is_void<T>::value, char, T>::type)>
using bits_t =
    typename std::conditional<size <= 2,
                              typename std::conditional<size == 1, uint8_t, uint16_t>::type,
                              typename std::conditional<size == 4, uint32_t, uint64_t>::type>::type;

template <class To, class From>
ROCSHMEM_DETAIL_BOTH To bit_cast(From from) {
    To to;
    __builtin_memcpy(&to, &from, sizeof to);
    return to;
}

template <class T>
ROCSHMEM_DETAIL_BOTH bits_t<T> bits_of(T value) {
    return bit_cast<bits_t<T>>(value);
}

} // namespace detail
} // namespace rocshmem

#endif
