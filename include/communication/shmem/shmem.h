/* OpenSHMEM 1.5 on Communication, for C99, C11 and C++.
 *
 * The specification gives each call's contract. A call that is given a PE that does not exist, or
 * an address that is not symmetric, ends the job with a line that names it and the cause. */
#ifndef COMMUNICATION_SHMEM_H
#define COMMUNICATION_SHMEM_H

#include <stddef.h>
#include <stdint.h>

#include "shmem_detail/types.h"

#define SHMEM_MAJOR_VERSION 1
#define SHMEM_MINOR_VERSION 5
#define SHMEM_MAX_NAME_LEN 256
#define SHMEM_VENDOR_STRING "Communication"

#define SHMEM_THREAD_SINGLE 0
#define SHMEM_THREAD_FUNNELED 1
#define SHMEM_THREAD_SERIALIZED 2
#define SHMEM_THREAD_MULTIPLE 3

#define SHMEM_MALLOC_ATOMICS_REMOTE 1L
#define SHMEM_MALLOC_SIGNAL_REMOTE 2L

#define SHMEM_SIGNAL_SET 0
#define SHMEM_SIGNAL_ADD 1

#define SHMEM_CMP_EQ 0
#define SHMEM_CMP_NE 1
#define SHMEM_CMP_LT 2
#define SHMEM_CMP_LE 3
#define SHMEM_CMP_GT 4
#define SHMEM_CMP_GE 5

#ifdef __cplusplus
#define SHMEM_DETAIL_HANDLE(type, number) (reinterpret_cast<type>(number))
#else
#define SHMEM_DETAIL_HANDLE(type, number) ((type)(number))
#endif

typedef struct shmem_detail_team *shmem_team_t;
#define SHMEM_TEAM_INVALID SHMEM_DETAIL_HANDLE(shmem_team_t, 0)
#define SHMEM_TEAM_WORLD SHMEM_DETAIL_HANDLE(shmem_team_t, 1)
#define SHMEM_TEAM_SHARED SHMEM_DETAIL_HANDLE(shmem_team_t, 2)

typedef struct {
    int num_contexts;
} shmem_team_config_t;
#define SHMEM_TEAM_NUM_CONTEXTS 1L

typedef struct shmem_detail_context *shmem_ctx_t;
#define SHMEM_CTX_INVALID SHMEM_DETAIL_HANDLE(shmem_ctx_t, 0)
#define SHMEM_CTX_DEFAULT SHMEM_DETAIL_HANDLE(shmem_ctx_t, 1)
#define SHMEM_CTX_SERIALIZED 1L
#define SHMEM_CTX_PRIVATE 2L
#define SHMEM_CTX_NOSTORE 4L

/* No call reads or writes pSync or pWrk. The sizes are all one, since programs mix them up. */
#define SHMEM_SYNC_VALUE 0L
#define SHMEM_SYNC_SIZE 16
#define SHMEM_BARRIER_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_BCAST_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_COLLECT_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_REDUCE_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_ALLTOALL_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_ALLTOALLS_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_REDUCE_MIN_WRKDATA_SIZE SHMEM_SYNC_SIZE

/* Deprecated spellings. */
#define _SHMEM_MAJOR_VERSION SHMEM_MAJOR_VERSION
#define _SHMEM_MINOR_VERSION SHMEM_MINOR_VERSION
#define _SHMEM_MAX_NAME_LEN SHMEM_MAX_NAME_LEN
#define _SHMEM_VENDOR_STRING SHMEM_VENDOR_STRING
#define _SHMEM_CMP_EQ SHMEM_CMP_EQ
#define _SHMEM_CMP_NE SHMEM_CMP_NE
#define _SHMEM_CMP_LT SHMEM_CMP_LT
#define _SHMEM_CMP_LE SHMEM_CMP_LE
#define _SHMEM_CMP_GT SHMEM_CMP_GT
#define _SHMEM_CMP_GE SHMEM_CMP_GE
#define _SHMEM_SYNC_VALUE SHMEM_SYNC_VALUE
#define _SHMEM_ALLTOALL_SYNC_SIZE SHMEM_ALLTOALL_SYNC_SIZE
#define _SHMEM_ALLTOALLS_SYNC_SIZE SHMEM_ALLTOALLS_SYNC_SIZE
#define _SHMEM_BARRIER_SYNC_SIZE SHMEM_BARRIER_SYNC_SIZE
#define _SHMEM_BCAST_SYNC_SIZE SHMEM_BCAST_SYNC_SIZE
#define _SHMEM_COLLECT_SYNC_SIZE SHMEM_COLLECT_SYNC_SIZE
#define _SHMEM_REDUCE_SYNC_SIZE SHMEM_REDUCE_SYNC_SIZE
#define _SHMEM_REDUCE_MIN_WRKDATA_SIZE SHMEM_REDUCE_MIN_WRKDATA_SIZE

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Set-up and queries ---- */

void shmem_init(void);
int shmem_init_thread(int requested, int *provided);
void shmem_query_thread(int *provided);
void shmem_finalize(void);
__attribute__((__noreturn__)) void shmem_global_exit(int status);
/* Both give -1 before shmem_init. */
int shmem_my_pe(void);
int shmem_n_pes(void);
int shmem_pe_accessible(int pe);
int shmem_addr_accessible(const void *addr, int pe);
void *shmem_ptr(const void *dest, int pe);
void shmem_info_get_version(int *major, int *minor);
void shmem_info_get_name(char *name);

/* ---- Memory ---- */

void *shmem_malloc(size_t size);
void *shmem_malloc_with_hints(size_t size, long hints);
void *shmem_calloc(size_t count, size_t size);
void *shmem_align(size_t alignment, size_t size);
void *shmem_realloc(void *ptr, size_t size);
void shmem_free(void *ptr);

/* ---- Teams and contexts ---- */

int shmem_team_my_pe(shmem_team_t team);
int shmem_team_n_pes(shmem_team_t team);
int shmem_team_get_config(shmem_team_t team, long config_mask, shmem_team_config_t *config);
int shmem_team_translate_pe(shmem_team_t src_team, int src_pe, shmem_team_t dest_team);
int shmem_team_split_strided(shmem_team_t parent_team, int start, int stride, int size,
                             const shmem_team_config_t *config, long config_mask,
                             shmem_team_t *new_team);
int shmem_team_split_2d(shmem_team_t parent_team, int xrange,
                        const shmem_team_config_t *xaxis_config, long xaxis_mask,
                        shmem_team_t *xaxis_team, const shmem_team_config_t *yaxis_config,
                        long yaxis_mask, shmem_team_t *yaxis_team);
void shmem_team_destroy(shmem_team_t team);
/* From OpenSHMEM 1.6. */
void *shmem_team_ptr(shmem_team_t team, const void *dest, int pe);

int shmem_ctx_create(long options, shmem_ctx_t *ctx);
int shmem_team_create_ctx(shmem_team_t team, long options, shmem_ctx_t *ctx);
void shmem_ctx_destroy(shmem_ctx_t ctx);
int shmem_ctx_get_team(shmem_ctx_t ctx, shmem_team_t *team);

/* ---- Ordering and locks ---- */

void shmem_fence(void);
void shmem_ctx_fence(shmem_ctx_t ctx);
void shmem_quiet(void);
void shmem_ctx_quiet(shmem_ctx_t ctx);

void shmem_set_lock(volatile long *lock);
int shmem_test_lock(volatile long *lock);
void shmem_clear_lock(volatile long *lock);

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */

/* Declares shmem_NAME and shmem_ctx_NAME. */
#define SHMEM_DETAIL_BOTH(result, name, ...)                                                       \
    result shmem##name(__VA_ARGS__);                                                               \
    result shmem_ctx##name(shmem_ctx_t ctx, __VA_ARGS__);

/* ---- Puts and gets: shmem_long_put, shmem_put64, shmem_putmem and so on ---- */

#define SHMEM_DETAIL_CONTIGUOUS(T, put, get)                                                       \
    SHMEM_DETAIL_BOTH(void, put, T *dest, const T *source, size_t nelems, int pe)                  \
    SHMEM_DETAIL_BOTH(void, get, T *dest, const T *source, size_t nelems, int pe)                  \
    SHMEM_DETAIL_BOTH(void, put##_nbi, T *dest, const T *source, size_t nelems, int pe)            \
    SHMEM_DETAIL_BOTH(void, get##_nbi, T *dest, const T *source, size_t nelems, int pe)            \
    SHMEM_DETAIL_BOTH(void, put##_signal, T *dest, const T *source, size_t nelems,                 \
                      uint64_t *sig_addr, uint64_t signal, int sig_op, int pe)                     \
    SHMEM_DETAIL_BOTH(void, put##_signal_nbi, T *dest, const T *source, size_t nelems,             \
                      uint64_t *sig_addr, uint64_t signal, int sig_op, int pe)
#define SHMEM_DETAIL_STRIDED(T, name)                                                              \
    SHMEM_DETAIL_BOTH(void, name, T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst,          \
                      size_t nelems, int pe)
#define SHMEM_DETAIL_TYPED_RMA(T, name, unused)                                                    \
    SHMEM_DETAIL_CONTIGUOUS(T, name##_put, name##_get)                                             \
    SHMEM_DETAIL_STRIDED(T, name##_iput)                                                           \
    SHMEM_DETAIL_STRIDED(T, name##_iget)                                                           \
    SHMEM_DETAIL_BOTH(void, name##_p, T *dest, T value, int pe)                                    \
    SHMEM_DETAIL_BOTH(T, name##_g, const T *source, int pe)
#define SHMEM_DETAIL_SIZED_RMA(bits)                                                               \
    SHMEM_DETAIL_CONTIGUOUS(void, _put##bits, _get##bits)                                          \
    SHMEM_DETAIL_STRIDED(void, _iput##bits)                                                        \
    SHMEM_DETAIL_STRIDED(void, _iget##bits)

SHMEM_DETAIL_STANDARD(SHMEM_DETAIL_TYPED_RMA, ~)
SHMEM_DETAIL_SIZES(SHMEM_DETAIL_SIZED_RMA)
SHMEM_DETAIL_CONTIGUOUS(void, _putmem, _getmem)

/* ---- Atomics: shmem_long_atomic_add and so on ---- */

#define SHMEM_DETAIL_UPDATE(T, name, op)                                                           \
    SHMEM_DETAIL_BOTH(void, name##_atomic##op, T *dest, T value, int pe)                           \
    SHMEM_DETAIL_BOTH(T, name##_atomic_fetch##op, T *dest, T value, int pe)                        \
    SHMEM_DETAIL_BOTH(void, name##_atomic_fetch##op##_nbi, T *fetch, T *dest, T value, int pe)
#define SHMEM_DETAIL_COUNTING_ATOMICS(T, name, unused)                                             \
    SHMEM_DETAIL_UPDATE(T, name, _add)                                                             \
    SHMEM_DETAIL_BOTH(void, name##_atomic_inc, T *dest, int pe)                                    \
    SHMEM_DETAIL_BOTH(T, name##_atomic_fetch_inc, T *dest, int pe)                                 \
    SHMEM_DETAIL_BOTH(void, name##_atomic_fetch_inc_nbi, T *fetch, T *dest, int pe)                \
    SHMEM_DETAIL_BOTH(T, name##_atomic_compare_swap, T *dest, T cond, T value, int pe)             \
    SHMEM_DETAIL_BOTH(void, name##_atomic_compare_swap_nbi, T *fetch, T *dest, T cond, T value,    \
                      int pe)
#define SHMEM_DETAIL_MOVING_ATOMICS(T, name, unused)                                               \
    SHMEM_DETAIL_BOTH(T, name##_atomic_fetch, const T *source, int pe)                             \
    SHMEM_DETAIL_BOTH(void, name##_atomic_fetch_nbi, T *fetch, const T *source, int pe)            \
    SHMEM_DETAIL_BOTH(void, name##_atomic_set, T *dest, T value, int pe)                           \
    SHMEM_DETAIL_BOTH(T, name##_atomic_swap, T *dest, T value, int pe)                             \
    SHMEM_DETAIL_BOTH(void, name##_atomic_swap_nbi, T *fetch, T *dest, T value, int pe)

SHMEM_DETAIL_COUNTING(SHMEM_DETAIL_COUNTING_ATOMICS, ~)
SHMEM_DETAIL_MOVING(SHMEM_DETAIL_MOVING_ATOMICS, ~)
SHMEM_DETAIL_BITWISE(SHMEM_DETAIL_UPDATE, _and)
SHMEM_DETAIL_BITWISE(SHMEM_DETAIL_UPDATE, _or)
SHMEM_DETAIL_BITWISE(SHMEM_DETAIL_UPDATE, _xor)

/* ---- Waits and tests: shmem_long_wait_until, shmem_long_test_any and so on ---- */

#define SHMEM_DETAIL_WATCHES(T, all_result, name, form, operand)                                   \
    all_result shmem##name##_all##form(volatile T *ivars, size_t nelems, const int *status,        \
                                       int cmp, operand);                                          \
    size_t shmem##name##_any##form(volatile T *ivars, size_t nelems, const int *status, int cmp,   \
                                   operand);                                                       \
    size_t shmem##name##_some##form(volatile T *ivars, size_t nelems, size_t *indices,             \
                                    const int *status, int cmp, operand);
#define SHMEM_DETAIL_WAITS(T, name, unused)                                                        \
    void shmem##name##_wait_until(volatile T *ivar, int cmp, T cmp_value);                         \
    int shmem##name##_test(volatile T *ivar, int cmp, T cmp_value);                                \
    SHMEM_DETAIL_WATCHES(T, void, name##_wait_until, , T cmp_value)                                \
    SHMEM_DETAIL_WATCHES(T, void, name##_wait_until, _vector, const T *cmp_values)                 \
    SHMEM_DETAIL_WATCHES(T, int, name##_test, , T cmp_value)                                       \
    SHMEM_DETAIL_WATCHES(T, int, name##_test, _vector, const T *cmp_values)

SHMEM_DETAIL_WAITING(SHMEM_DETAIL_WAITS, ~)

uint64_t shmem_signal_fetch(const uint64_t *sig_addr);
uint64_t shmem_signal_wait_until(volatile uint64_t *sig_addr, int cmp, uint64_t cmp_value);

/* ---- Collectives: shmem_long_broadcast, shmem_broadcastmem, shmem_long_sum_reduce ---- */

void shmem_barrier_all(void);
void shmem_sync_all(void);
int shmem_team_sync(shmem_team_t team);

#define SHMEM_DETAIL_COLLECTIVES(T, name, form)                                                    \
    int shmem##name##_broadcast##form(shmem_team_t team, T *dest, const T *source, size_t nelems,  \
                                      int PE_root);                                                \
    int shmem##name##_collect##form(shmem_team_t team, T *dest, const T *source, size_t nelems);   \
    int shmem##name##_fcollect##form(shmem_team_t team, T *dest, const T *source, size_t nelems);  \
    int shmem##name##_alltoall##form(shmem_team_t team, T *dest, const T *source, size_t nelems);  \
    int shmem##name##_alltoalls##form(shmem_team_t team, T *dest, const T *source, ptrdiff_t dst,  \
                                      ptrdiff_t sst, size_t nelems);
#define SHMEM_DETAIL_REDUCE(T, name, op)                                                           \
    int shmem##name##op##_reduce(shmem_team_t team, T *dest, const T *source, size_t nreduce);

SHMEM_DETAIL_STANDARD(SHMEM_DETAIL_COLLECTIVES, )
SHMEM_DETAIL_COLLECTIVES(void, , mem)
SHMEM_DETAIL_MASKING(SHMEM_DETAIL_REDUCE, _and)
SHMEM_DETAIL_MASKING(SHMEM_DETAIL_REDUCE, _or)
SHMEM_DETAIL_MASKING(SHMEM_DETAIL_REDUCE, _xor)
SHMEM_DETAIL_STANDARD(SHMEM_DETAIL_REDUCE, _max)
SHMEM_DETAIL_STANDARD(SHMEM_DETAIL_REDUCE, _min)
SHMEM_DETAIL_SUMMING(SHMEM_DETAIL_REDUCE, _sum)
SHMEM_DETAIL_SUMMING(SHMEM_DETAIL_REDUCE, _prod)

/* ---- Deprecated: collectives over active sets ---- */

#define SHMEM_DETAIL_SET int PE_start, int logPE_stride, int PE_size

void shmem_barrier(SHMEM_DETAIL_SET, long *pSync);
void shmem_sync(SHMEM_DETAIL_SET, long *pSync);

#define SHMEM_DETAIL_OLD_COLLECTIVES(bits)                                                         \
    void shmem_broadcast##bits(void *dest, const void *source, size_t nelems, int PE_root,         \
                               SHMEM_DETAIL_SET, long *pSync);                                     \
    void shmem_collect##bits(void *dest, const void *source, size_t nelems, SHMEM_DETAIL_SET,      \
                             long *pSync);                                                         \
    void shmem_fcollect##bits(void *dest, const void *source, size_t nelems, SHMEM_DETAIL_SET,     \
                              long *pSync);                                                        \
    void shmem_alltoall##bits(void *dest, const void *source, size_t nelems, SHMEM_DETAIL_SET,     \
                              long *pSync);                                                        \
    void shmem_alltoalls##bits(void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst,       \
                               size_t nelems, SHMEM_DETAIL_SET, long *pSync);
#define SHMEM_DETAIL_TO_ALL(T, name, op)                                                           \
    void shmem##name##op##_to_all(T *dest, const T *source, int nreduce, SHMEM_DETAIL_SET,         \
                                  T *pWrk, long *pSync);

SHMEM_DETAIL_OLD_SIZES(SHMEM_DETAIL_OLD_COLLECTIVES)
SHMEM_DETAIL_OLD_MASKING(SHMEM_DETAIL_TO_ALL, _and)
SHMEM_DETAIL_OLD_MASKING(SHMEM_DETAIL_TO_ALL, _or)
SHMEM_DETAIL_OLD_MASKING(SHMEM_DETAIL_TO_ALL, _xor)
SHMEM_DETAIL_OLD_COMPARING(SHMEM_DETAIL_TO_ALL, _max)
SHMEM_DETAIL_OLD_COMPARING(SHMEM_DETAIL_TO_ALL, _min)
SHMEM_DETAIL_OLD_SUMMING(SHMEM_DETAIL_TO_ALL, _sum)
SHMEM_DETAIL_OLD_SUMMING(SHMEM_DETAIL_TO_ALL, _prod)

/* ---- Deprecated: older names ---- */

void start_pes(int npes);
int _my_pe(void);
int _num_pes(void);
void *shmalloc(size_t size);
void *shmemalign(size_t alignment, size_t size);
void *shrealloc(void *ptr, size_t size);
void shfree(void *ptr);
long shmem_swap(long *dest, long value, int pe);
void shmem_wait(volatile long *ivar, long cmp_value);
void shmem_wait_until(volatile long *ivar, int cmp, long cmp_value);

#define SHMEM_DETAIL_OLD_COUNTING_ATOMICS(T, name, unused)                                         \
    void shmem##name##_add(T *dest, T value, int pe);                                              \
    void shmem##name##_inc(T *dest, int pe);                                                       \
    T shmem##name##_fadd(T *dest, T value, int pe);                                                \
    T shmem##name##_finc(T *dest, int pe);                                                         \
    T shmem##name##_cswap(T *dest, T cond, T value, int pe);
#define SHMEM_DETAIL_OLD_MOVING_ATOMICS(T, name, unused)                                           \
    T shmem##name##_fetch(const T *source, int pe);                                                \
    void shmem##name##_set(T *dest, T value, int pe);                                              \
    T shmem##name##_swap(T *dest, T value, int pe);
#define SHMEM_DETAIL_OLD_WAIT(T, name, unused)                                                     \
    void shmem##name##_wait(volatile T *ivar, T cmp_value);

SHMEM_DETAIL_COUNTING(SHMEM_DETAIL_OLD_COUNTING_ATOMICS, ~)
SHMEM_DETAIL_MOVING(SHMEM_DETAIL_OLD_MOVING_ATOMICS, ~)
SHMEM_DETAIL_WAITING(SHMEM_DETAIL_OLD_WAIT, ~)

/* NOLINTEND(bugprone-macro-parentheses) */

/* The specification lets these do nothing where caches are coherent and no profiler is linked. */
void shmem_clear_cache_inv(void);
void shmem_set_cache_inv(void);
void shmem_clear_cache_line_inv(void *dest);
void shmem_set_cache_line_inv(void *dest);
void shmem_udcflush(void);
void shmem_udcflush_line(void *dest);
void shmem_pcontrol(int level, ...);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#if defined(__cplusplus) && __cplusplus >= 201103L
#include "shmem_detail/overloads.h"
#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
#include "shmem_detail/generic.h"
#endif

#endif
