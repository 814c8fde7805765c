/* The reductions of every type, over teams and over active sets. */
#include "shmem/active_sets.h"
#include "shmem/teams.h"

static __attribute__((noinline)) int reduce(comm_team_t members, void *dest, const void *source,
                                            size_t count, comm_type_t type, comm_op_t op,
                                            const char *call) {
    shmem_require_ok(communication_all_reduce(members, dest, source, count, type, op, 0, call, 0),
                     call);
    return 0;
}

static __attribute__((noinline)) void reduce_over_set(void *dest, const void *source, int count,
                                                      SHMEM_DETAIL_SET, comm_type_t type,
                                                      comm_op_t op, const char *call) {
    if (count < 0) {
        cm_shmem_fail(call, "nreduce is %d; it cannot be negative", count);
    }
    const struct active_set set = cm_shmem_active_set_enter(PE_start, logPE_stride, PE_size, call);
    reduce(set.members, dest, source, (size_t)count, type, op, call);
    cm_shmem_active_set_leave(set, call);
}

#define OPERATION_and COMM_AND
#define OPERATION_or COMM_OR
#define OPERATION_xor COMM_XOR
#define OPERATION_max COMM_MAX
#define OPERATION_min COMM_MIN
#define OPERATION_sum COMM_SUM
#define OPERATION_prod COMM_PRODUCT

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */

#define OVER_TEAM(T, name, op)                                                                     \
    int shmem##name##op##_reduce(shmem_team_t team, T *dest, const T *source, size_t nreduce) {    \
        return reduce(cm_shmem_team(team, __func__)->members, dest, source, nreduce,               \
                      COMM_DETAIL_REDUCED_TYPE(*dest), OPERATION##op, __func__);                   \
    }

#define OVER_SET(T, name, op)                                                                      \
    void shmem##name##op##_to_all(T *dest, const T *source, int nreduce, SHMEM_DETAIL_SET,         \
                                  T *pWrk, long *pSync) {                                          \
        (void)pWrk;                                                                                \
        (void)pSync;                                                                               \
        reduce_over_set(dest, source, nreduce, PE_start, logPE_stride, PE_size,                    \
                        COMM_DETAIL_REDUCED_TYPE(*dest), OPERATION##op, __func__);                 \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

SHMEM_DETAIL_MASKING(OVER_TEAM, _and)
SHMEM_DETAIL_MASKING(OVER_TEAM, _or)
SHMEM_DETAIL_MASKING(OVER_TEAM, _xor)
SHMEM_DETAIL_STANDARD(OVER_TEAM, _max)
SHMEM_DETAIL_STANDARD(OVER_TEAM, _min)
SHMEM_DETAIL_SUMMING(OVER_TEAM, _sum)
SHMEM_DETAIL_SUMMING(OVER_TEAM, _prod)

SHMEM_DETAIL_OLD_MASKING(OVER_SET, _and)
SHMEM_DETAIL_OLD_MASKING(OVER_SET, _or)
SHMEM_DETAIL_OLD_MASKING(OVER_SET, _xor)
SHMEM_DETAIL_OLD_COMPARING(OVER_SET, _max)
SHMEM_DETAIL_OLD_COMPARING(OVER_SET, _min)
SHMEM_DETAIL_OLD_SUMMING(OVER_SET, _sum)
SHMEM_DETAIL_OLD_SUMMING(OVER_SET, _prod)
