/* Communication: one copy between any two addresses in a job. For C11 and C++17.
 *
 * Each comm_NAME passes the caller's file and line to communication_NAME, whose comment in
 * <communication/abi.h> gives the contract. Arguments are evaluated once. These are type-generic:
 *
 *   comm_status_t comm_copy(T *dst, const T *src, size_t numElems, comm_flags_t flags);
 *   T *comm_on(T *p, int locale);
 *   T *comm_global(T *p);
 *   T *comm_local(T *g);
 *   comm_prefetch(const T *src, size_t numElems);
 *   comm_aggregator_copy(comm_aggregator_t *, T *dst, const T *src, size_t numElems);
 *   comm_copy_strided(T *dst, const T *src, dst_strides, src_strides, counts, rank, flags);
 *   comm_copy_gather(T *dst, const T *src, shape, rank, axis, const I *indices, count, flags);
 *   comm_copy_scatter, likewise
 *   comm_atomic_add(T *target, T value, T *old, flags), and the other updates below
 *   comm_atomic_compare_exchange(T *target, T expected, T desired, T *old, flags);
 *   comm_atomic_load(const T *target, T *out, flags);
 *   comm_atomic_store(T *target, T value, flags);
 *   comm_copy_signal(T *dst, const T *src, numElems, uint64_t *signal, value, how, flags);
 *   comm_wait_until(const T *p, comm_compare_t compare, T value);
 *   comm_broadcast(team, T *buffer, numElems, root, flags);
 *   comm_reduce(team, T *dst, const T *src, numElems, comm_op_t op, root, flags);
 *   comm_all_reduce(team, T *dst, const T *src, numElems, op, flags);
 *   comm_reduce_scatter and comm_exclusive_scan, likewise
 *   comm_all_gather(team, T *dst, const T *src, numElems, flags), and comm_all_to_all
 *   comm_all_gather_counts(team, T *dst, counts, const T *src, flags);
 *   comm_all_to_all_counts(team, T *dst, dst_counts, const T *src, src_counts, flags);
 *   comm_copy_on_stream, comm_copy_strided_on_stream, comm_copy_signal_on_stream,
 *   comm_wait_until_on_stream and comm_all_reduce_on_stream, each with `void *stream` after its
 *   other arguments
 *
 * Define COMM_SHORT_NAMES first to have comm_copy as plain `copy` too. */
#ifndef COMMUNICATION_H
#define COMMUNICATION_H

#include <communication/abi.h>

#define COMM_DETAIL_SITE __FILE__, __LINE__

#ifdef __cplusplus
#include <communication/detail/collective_cxx.h>
#include <communication/detail/generic_cxx.h>
#else
#include <communication/detail/collective_c.h>
#include <communication/detail/generic_c.h>
#endif

#define comm_strerror(status) communication_strerror(status)
#define comm_last_error() communication_last_error()

#define comm_init() communication_init(COMM_DETAIL_SITE)
/* (int rank, int size, comm_exchange_t exchange, void *context) */
#define comm_init_with(...) communication_init_with(__VA_ARGS__, COMM_DETAIL_SITE)
#define comm_finalize() communication_finalize(COMM_DETAIL_SITE)
#define comm_abort(exit_code) communication_abort((exit_code), COMM_DETAIL_SITE)
#define comm_exit(exit_code) communication_exit(exit_code)
#define comm_here() communication_inline_here(COMM_DETAIL_SITE)
#define comm_num_locales() communication_inline_num_locales(COMM_DETAIL_SITE)
#define comm_node_of(locale) communication_node_of((locale), COMM_DETAIL_SITE)

/* (size_t count, size_t size, comm_memory_t where) */
#define comm_alloc(...) communication_alloc(__VA_ARGS__, COMM_DETAIL_SITE)
#define comm_alloc_local(...) communication_alloc_local(__VA_ARGS__, COMM_DETAIL_SITE)
#define comm_free(p) communication_free((p), COMM_DETAIL_SITE)
/* (void *p, size_t bytes) */
#define comm_expose(...) communication_expose(__VA_ARGS__, COMM_DETAIL_SITE)
#define comm_expose_symmetric(...) communication_expose_symmetric(__VA_ARGS__, COMM_DETAIL_SITE)
#define comm_unexpose(p) communication_unexpose((p), COMM_DETAIL_SITE)
#define comm_attach_gpu() communication_attach_gpu(COMM_DETAIL_SITE)
#define comm_locale_of(g) communication_locale_of(COMM_DETAIL_PLAIN(g), COMM_DETAIL_SITE)

#define comm_copy_bytes(dst, src, bytes, flags)                                                    \
    communication_inline_copy((dst), (src), (bytes), 1, (flags), COMM_DETAIL_SITE)
#define comm_test(...) communication_test(__VA_ARGS__, COMM_DETAIL_SITE)
#define comm_wait(...) communication_wait(__VA_ARGS__, COMM_DETAIL_SITE)
/* (comm_status_t statuses[], size_t count) */
#define comm_wait_all(...) communication_wait_all(__VA_ARGS__, COMM_DETAIL_SITE)
/* (comm_status_t statuses[], size_t count, size_t *index) */
#define comm_wait_any(...) communication_wait_any(__VA_ARGS__, COMM_DETAIL_SITE)
/* (comm_condition_t condition, void *context) */
#define comm_wait_for(...) communication_wait_for(__VA_ARGS__, COMM_DETAIL_SITE)
#define comm_poll() communication_poll(COMM_DETAIL_SITE)
#define comm_fence() communication_fence(COMM_DETAIL_SITE)
#define comm_order() communication_order(COMM_DETAIL_SITE)

/* (size_t buffer_bytes, comm_aggregator_t **out) */
#define comm_aggregator_create(...) communication_aggregator_create(__VA_ARGS__, COMM_DETAIL_SITE)
#define comm_aggregator_flush(aggregator)                                                          \
    communication_aggregator_flush((aggregator), COMM_DETAIL_SITE)
#define comm_aggregator_destroy(aggregator)                                                        \
    communication_aggregator_destroy((aggregator), COMM_DETAIL_SITE)

#define comm_atomic_add(...) COMM_DETAIL_UPDATE(COMM_ATOMIC_ADD, __VA_ARGS__)
#define comm_atomic_sub(...) COMM_DETAIL_UPDATE(COMM_ATOMIC_SUB, __VA_ARGS__)
#define comm_atomic_and(...) COMM_DETAIL_UPDATE(COMM_ATOMIC_AND, __VA_ARGS__)
#define comm_atomic_or(...) COMM_DETAIL_UPDATE(COMM_ATOMIC_OR, __VA_ARGS__)
#define comm_atomic_xor(...) COMM_DETAIL_UPDATE(COMM_ATOMIC_XOR, __VA_ARGS__)
#define comm_atomic_min(...) COMM_DETAIL_UPDATE(COMM_ATOMIC_MIN, __VA_ARGS__)
#define comm_atomic_max(...) COMM_DETAIL_UPDATE(COMM_ATOMIC_MAX, __VA_ARGS__)
#define comm_atomic_exchange(...) COMM_DETAIL_UPDATE(COMM_ATOMIC_EXCHANGE, __VA_ARGS__)

/* (comm_team_t parent, int color, int key, comm_team_t *out) */
#define comm_team_split(...) communication_team_split(__VA_ARGS__, COMM_DETAIL_SITE)
/* (int rank, int size, comm_exchange_t exchange, void *context, comm_team_t *out) */
#define comm_team_form(...) communication_team_form(__VA_ARGS__, COMM_DETAIL_SITE)
#define comm_team_free(team) communication_team_free((team), COMM_DETAIL_SITE)
#define comm_team_rank(team) communication_team_rank((team), COMM_DETAIL_SITE)
#define comm_team_size(team) communication_team_size((team), COMM_DETAIL_SITE)
#define comm_team_locale(team, rank) communication_team_locale((team), (rank), COMM_DETAIL_SITE)
#define comm_barrier(team) communication_barrier((team), COMM_DETAIL_SITE)
#define comm_barrier_start(team) communication_barrier_start((team), COMM_DETAIL_SITE)
#define comm_all_reduce(...) COMM_DETAIL_REDUCTION(communication_all_reduce, __VA_ARGS__)
#define comm_all_reduce_on_stream(...)                                                             \
    COMM_DETAIL_REDUCTION(communication_all_reduce_on_stream, __VA_ARGS__)
#define comm_reduce_scatter(...) COMM_DETAIL_REDUCTION(communication_reduce_scatter, __VA_ARGS__)
#define comm_exclusive_scan(...) COMM_DETAIL_REDUCTION(communication_exclusive_scan, __VA_ARGS__)
#define comm_all_gather(...) COMM_DETAIL_SHARES(communication_all_gather, __VA_ARGS__)
#define comm_all_to_all(...) COMM_DETAIL_SHARES(communication_all_to_all, __VA_ARGS__)

/* (comm_team_t team, void *stream) */
#define comm_barrier_on_stream(...) communication_barrier_on_stream(__VA_ARGS__, COMM_DETAIL_SITE)

#define comm_route(dst, src)                                                                       \
    communication_route(COMM_DETAIL_PLAIN(dst), COMM_DETAIL_PLAIN(src), COMM_DETAIL_SITE)
#define comm_route_problem(route) communication_route_problem((route), COMM_DETAIL_SITE)
#define comm_counter(name) communication_counter((name), COMM_DETAIL_SITE)
#define comm_counters_reset() communication_counters_reset()
#define comm_version() communication_version()
#define comm_build() communication_build()
/* (int index, const char **name, const char **default_value, const char **help) */
#define comm_setting(...) communication_setting(__VA_ARGS__)

#endif
