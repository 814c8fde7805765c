/* The exported interface: plain functions, fixed-width types and constants.
 *
 * Bind this from other languages, or include it where a name such as comm_init is already taken.
 * <communication.h> builds each comm_NAME on the communication_NAME declared here.
 *
 * `file` and `line` name the caller in error messages. `file` may be NULL; otherwise it must stay
 * valid until the operation completes. With `line` 0 it may be any name, such as a function's. */
#ifndef COMMUNICATION_ABI_H
#define COMMUNICATION_ABI_H

#include <stddef.h>
#include <stdint.h>

#define COMM_API __attribute__((visibility("default")))

/* Tells GCC that a pointer is not read through, so memory not yet written draws no warning. */
#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__) && !defined(__NVCC__)
#define COMM_ADDRESS_ONLY(position) __attribute__((access(none, position)))
#else
#define COMM_ADDRESS_ONLY(position)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Zero is done, negative is an error, positive is the handle of an operation under way. */
typedef int64_t comm_status_t;
#define COMM_OK INT64_C(0)
#define COMM_ERR_ARGUMENT INT64_C(-1)
#define COMM_ERR_BOUNDS INT64_C(-2)
#define COMM_ERR_LOCALE INT64_C(-3)
#define COMM_ERR_STATE INT64_C(-4)
#define COMM_ERR_MEMORY INT64_C(-5)
#define COMM_ERR_HANDLE INT64_C(-6)
#define COMM_ERR_PEER_LOST INT64_C(-7)
#define COMM_ERR_TIMEOUT INT64_C(-8)
#define COMM_ERR_GPU INT64_C(-9)
#define COMM_ERR_SYSTEM INT64_C(-10)
#define COMM_ERR_UNSUPPORTED INT64_C(-11)
/* What wait_any leaves in an entry that it has reported. Waiting on it gives COMM_OK. */
#define COMM_REPORTED INT64_MIN

typedef uint32_t comm_flags_t;
#define COMM_CACHED UINT32_C(0x1)
#define COMM_UNCACHED UINT32_C(0x2)
#define COMM_NONBLOCKING UINT32_C(0x4)
#define COMM_UNORDERED UINT32_C(0x8)
/* For atomics, which without one of these are both a release and an acquire. */
#define COMM_RELAXED UINT32_C(0x10)
#define COMM_ACQUIRE UINT32_C(0x20)
#define COMM_RELEASE UINT32_C(0x40)
/* A hint beside COMM_UNORDERED: an operation to an idle locale leaves at once, and a stream of them
 * is still batched. */
#define COMM_PROMPT UINT32_C(0x80)
/* In kernels only: the whole wave or block makes one call. */
#define COMM_BY_WAVE UINT32_C(0x100)
#define COMM_BY_BLOCK UINT32_C(0x200)
/* In kernels only: an atomic is ordered with this GPU's or block's threads, not the whole system.
 */
#define COMM_SCOPE_GPU UINT32_C(0x400)
#define COMM_SCOPE_BLOCK UINT32_C(0x800)

/* The low bits are the size in bytes. */
typedef int32_t comm_type_t;
#define COMM_TYPE_SIZE_MASK INT32_C(0xf)
#define COMM_TYPE_UINT8 INT32_C(0x01)
#define COMM_TYPE_UINT16 INT32_C(0x02)
#define COMM_TYPE_UINT32 INT32_C(0x04)
#define COMM_TYPE_UINT64 INT32_C(0x08)
#define COMM_TYPE_INT8 INT32_C(0x11)
#define COMM_TYPE_INT16 INT32_C(0x12)
#define COMM_TYPE_INT32 INT32_C(0x14)
#define COMM_TYPE_INT64 INT32_C(0x18)
#define COMM_TYPE_FLOAT INT32_C(0x24)
#define COMM_TYPE_DOUBLE INT32_C(0x28)
/* For reductions only. From 16 bytes on, the low bits are 0. */
#define COMM_TYPE_HALF INT32_C(0x22)
#define COMM_TYPE_BFLOAT16 INT32_C(0x42)
#define COMM_TYPE_BOOL INT32_C(0x41)
#define COMM_TYPE_COMPLEX_FLOAT INT32_C(0x48)
#define COMM_TYPE_COMPLEX_DOUBLE INT32_C(0x50)
#define COMM_TYPE_LONG_DOUBLE INT32_C(0x60)
#define COMM_TYPE_COMPLEX_LONG_DOUBLE INT32_C(0x70)
#define COMM_TYPE_UINT128 INT32_C(0x80)
#define COMM_TYPE_INT128 INT32_C(0x90)

/* IEEE binary16 and bfloat16, for compilers that have no such types. */
typedef struct communication_half {
    uint16_t bits;
} comm_half_t;
typedef struct communication_bfloat16 {
    uint16_t bits;
} comm_bfloat16_t;

typedef int32_t comm_op_t;
#define COMM_SUM INT32_C(0)
#define COMM_PRODUCT INT32_C(1)
#define COMM_MIN INT32_C(2)
#define COMM_MAX INT32_C(3)
#define COMM_AND INT32_C(4)
#define COMM_OR INT32_C(5)
#define COMM_XOR INT32_C(6)

typedef int32_t comm_atomic_t;
#define COMM_ATOMIC_LOAD INT32_C(0)
#define COMM_ATOMIC_STORE INT32_C(1)
#define COMM_ATOMIC_EXCHANGE INT32_C(2)
#define COMM_ATOMIC_COMPARE_EXCHANGE INT32_C(3)
#define COMM_ATOMIC_ADD INT32_C(4)
#define COMM_ATOMIC_SUB INT32_C(5)
#define COMM_ATOMIC_MIN INT32_C(6)
#define COMM_ATOMIC_MAX INT32_C(7)
#define COMM_ATOMIC_AND INT32_C(8)
#define COMM_ATOMIC_OR INT32_C(9)
#define COMM_ATOMIC_XOR INT32_C(10)

typedef int32_t comm_signal_t;
#define COMM_SIGNAL_SET INT32_C(0)
#define COMM_SIGNAL_ADD INT32_C(1)

typedef int32_t comm_compare_t;
#define COMM_EQ INT32_C(0)
#define COMM_NE INT32_C(1)
#define COMM_LT INT32_C(2)
#define COMM_LE INT32_C(3)
#define COMM_GT INT32_C(4)
#define COMM_GE INT32_C(5)

typedef struct communication_aggregator comm_aggregator_t;

typedef int32_t comm_memory_t;
#define COMM_HOST INT32_C(0)
#define COMM_GPU INT32_C(1)

typedef int32_t comm_team_t;
#define COMM_TEAM_NONE INT32_C(-1)
#define COMM_TEAM_ALL INT32_C(0)
#define COMM_TEAM_NODE INT32_C(1)

/* An all-gather: `all` receives every member's `mine`, in rank order. Returns 0 on success. */
typedef int (*comm_exchange_t)(const void *mine, void *all, size_t bytes_each, void *context);

/* The most that team_form asks of an exchange, for each member. */
#define COMM_TEAM_EXCHANGE_BYTES 16

/* Looks at this locale's host memory, and returns nonzero to end a wait. It must not block,
 * nor call this library. */
typedef int (*comm_condition_t)(void *context);

/* ---- Status ---- */

/* A short constant description of any status. */
COMM_API const char *communication_strerror(comm_status_t status);

/* The full message of the calling thread's last failure, or "". */
COMM_API const char *communication_last_error(void);

/* ---- Job ---- */

/* Joins the job that a PMIx launcher started, or makes a job of one locale. Collective. Calls
 * nest by count. After the last finalize the library cannot be started again. */
COMM_API comm_status_t communication_init(const char *file, int32_t line);

/* Like init, among the `size` processes that `exchange` connects. It is used only in this call. */
COMM_API comm_status_t communication_init_with(int32_t rank, int32_t size, comm_exchange_t exchange,
                                               void *context, const char *file, int32_t line);

/* The last call completes all pending work, is a barrier, and releases all the job's memory. */
COMM_API comm_status_t communication_finalize(const char *file, int32_t line);

/* Ends the whole job. An exit code of 0 becomes 1, since launchers ignore it. */
COMM_API __attribute__((noreturn)) void communication_abort(int32_t exit_code, const char *file,
                                                            int32_t line);

/* The same for an end that is no failure: it prints nothing, keeps an exit code of 0, and first has
 * every locale flush its C streams. No exit handler runs. */
COMM_API __attribute__((noreturn)) void communication_exit(int32_t exit_code);

/* These three return a negative status on failure. Nodes count from 0 without gaps. */
COMM_API int32_t communication_here(const char *file, int32_t line);
COMM_API int32_t communication_num_locales(const char *file, int32_t line);
COMM_API int32_t communication_node_of(int32_t locale, const char *file, int32_t line);

/* ---- Memory and addresses ---- */

/* Symmetric memory, zeroed and aligned to 64 bytes. Collective, with equal arguments, and a
 * barrier. If any locale fails, all get NULL. */
COMM_API void *communication_alloc(size_t count, size_t size, comm_memory_t where, const char *file,
                                   int32_t line);

/* The same on this locale alone. Others reach it through a pointer from communication_global. */
COMM_API void *communication_alloc_local(size_t count, size_t size, comm_memory_t where,
                                         const char *file, int32_t line);

/* Collective if the allocation was. Accesses to it must be complete. NULL is ignored. */
COMM_API comm_status_t communication_free(void *p, const char *file, int32_t line);

/* Lets other locales reach existing host or GPU memory that is not yet exposed. */
COMM_API comm_status_t communication_expose(void *p, size_t bytes, const char *file, int32_t line);

/* Collective, and a barrier; sizes may differ. Returns a global pointer to this locale's share. */
COMM_API void *communication_expose_symmetric(void *p, size_t bytes, const char *file,
                                              int32_t line);

/* Takes the exposure's start, plain or global. Collective if the exposure was. On return no locale
 * can reach the memory. */
COMM_API comm_status_t communication_unexpose(void *p, const char *file, int32_t line);

/* Lets kernels on the calling thread's current GPU call the library. Allocating or exposing memory
 * there does so too. */
COMM_API comm_status_t communication_attach_gpu(const char *file, int32_t line);

/* The twin on `locale` of symmetric memory. A bad argument yields a pointer that copies refuse. */
COMM_API void *communication_on(const void *p, int32_t locale) COMM_ADDRESS_ONLY(1);

/* The global pointer to this locale's allocated or exposed memory. Bad arguments as above. */
COMM_API void *communication_global(const void *p) COMM_ADDRESS_ONLY(1);

/* The address of `g` in this process, or NULL if it has none. */
COMM_API void *communication_local(const void *g, const char *file, int32_t line)
    COMM_ADDRESS_ONLY(1);

/* The locale that owns `g`: this one for a plain pointer. Negative on failure. */
COMM_API int32_t communication_locale_of(const void *g, const char *file, int32_t line)
    COMM_ADDRESS_ONLY(1);

/* ---- Copy ---- */

/* Moves `count` elements of `size` bytes between any two addresses in the job, as memmove would.
 * With COMM_NONBLOCKING it may return a handle, and both buffers are in use until that completes.
 * A call refused for its arguments has written nothing. */
COMM_API comm_status_t communication_copy(void *dst, const void *src, size_t count, size_t size,
                                          comm_flags_t flags, const char *file, int32_t line);

/* Returns `status` while its operation is pending, then COMM_OK or the operation's error. */
COMM_API comm_status_t communication_test(comm_status_t status, const char *file, int32_t line);

/* Waits for a handle's result. COMM_OK and errors pass through. Any thread may wait, repeatedly. */
COMM_API comm_status_t communication_wait(comm_status_t status, const char *file, int32_t line);

/* Replaces each entry with its result, and returns the first error among them. */
COMM_API comm_status_t communication_wait_all(comm_status_t statuses[], size_t count,
                                              const char *file, int32_t line);

/* Returns the result of one finished entry, stores its position in `index` and marks it
 * COMM_REPORTED. When all are marked it returns COMM_OK with `*index == count`. */
COMM_API comm_status_t communication_wait_any(comm_status_t statuses[], size_t count, size_t *index,
                                              const char *file, int32_t line);

/* Completes what any thread of this locale started before it; a release and an acquire. Returns the
 * first failure that no wait or fence has reported, or that this thread caused and has not seen. */
COMM_API comm_status_t communication_fence(const char *file, int32_t line);

/* On each locale, the copies to global pointers and the atomics that any thread of this one started
 * before it take effect before those started after it. It sends what is buffered, and waits only
 * for what a receiver cannot keep in order. It promises no completion, and leaves failures to a
 * fence. */
COMM_API comm_status_t communication_order(const char *file, int32_t line);

/* Starts bringing a range of another locale's memory into this thread's cache. It is a hint. */
COMM_API comm_status_t communication_prefetch(const void *src, size_t count, size_t size,
                                              const char *file, int32_t line) COMM_ADDRESS_ONLY(1);

/* ---- Shapes ---- */

/* Copies counts[0] x ... x counts[rank - 1] elements, for a rank of 1 to 8. Strides count elements
 * and may be negative, or zero in `src`. The ends share no element. The arrays are free on return.
 */
COMM_API comm_status_t communication_copy_strided(void *dst, const void *src,
                                                  const ptrdiff_t dst_strides[],
                                                  const ptrdiff_t src_strides[],
                                                  const size_t counts[], int32_t rank, size_t size,
                                                  comm_flags_t flags, const char *file,
                                                  int32_t line);

/* `src` is a dense row-major array of `shape`, and `dst` the same with `num_indices` in place of
 * shape[axis]. `indices` is plain host or GPU memory, and is in use as long as `src`. */
COMM_API comm_status_t communication_copy_gather(void *dst, const void *src, const size_t shape[],
                                                 int32_t rank, int32_t axis, const void *indices,
                                                 comm_type_t index_type, size_t num_indices,
                                                 size_t size, comm_flags_t flags, const char *file,
                                                 int32_t line);

/* The mirror image: `shape` is that of `dst`. Where an index repeats, one of its values wins. */
COMM_API comm_status_t communication_copy_scatter(void *dst, const void *src, const size_t shape[],
                                                  int32_t rank, int32_t axis, const void *indices,
                                                  comm_type_t index_type, size_t num_indices,
                                                  size_t size, comm_flags_t flags, const char *file,
                                                  int32_t line);

/* ---- Aggregators ---- */

/* COMM_UNORDERED's machinery as an object, for one thread at a time. 0 is the default size. */
COMM_API comm_status_t communication_aggregator_create(size_t buffer_bytes, comm_aggregator_t **out,
                                                       const char *file, int32_t line);

/* Like an unordered copy. A flush or any fence completes it. */
COMM_API comm_status_t communication_aggregator_copy(comm_aggregator_t *aggregator, void *dst,
                                                     const void *src, size_t count, size_t size,
                                                     const char *file, int32_t line);

/* Completes its copies, waits for no others, and returns their first failure. */
COMM_API comm_status_t communication_aggregator_flush(comm_aggregator_t *aggregator,
                                                      const char *file, int32_t line);

/* Flushes first. NULL is ignored. */
COMM_API comm_status_t communication_aggregator_destroy(comm_aggregator_t *aggregator,
                                                        const char *file, int32_t line);

/* ---- Atomics and signals ---- */

/* One atomic operation on an aligned word of 4 or 8 bytes. `operand` and `expected` hold a value's
 * bits, a 4-byte one in the low half. `old` may be NULL except for a load; with COMM_NONBLOCKING or
 * COMM_UNORDERED it is valid after completion. A release completes what this thread has started,
 * and an acquire makes this thread's cached reads fresh. */
COMM_API comm_status_t communication_atomic(comm_atomic_t operation, comm_type_t type, void *target,
                                            uint64_t operand, uint64_t expected, void *old,
                                            comm_flags_t flags, const char *file, int32_t line);

/* A copy, and then one change to a word on the locale of `dst`. Who sees that sees the data. */
COMM_API comm_status_t communication_copy_signal(void *dst, const void *src, size_t count,
                                                 size_t size, uint64_t *signal, uint64_t value,
                                                 comm_signal_t how, comm_flags_t flags,
                                                 const char *file, int32_t line);

/* Waits until a word of this locale compares as asked with `value`, given as bits. An acquire. */
COMM_API comm_status_t communication_wait_until(const void *p, comm_type_t type,
                                                comm_compare_t compare, uint64_t value,
                                                const char *file, int32_t line);

/* Waits like wait_until, for any condition. It is asked again and again on the calling thread, and
 * never after it has held. */
COMM_API comm_status_t communication_wait_for(comm_condition_t condition, void *context,
                                              const char *file, int32_t line);

/* One round of such a wait, for a loop of the caller's: sends what this thread has buffered, serves
 * other locales, and yields if cores are short. It fails once any locale is lost. */
COMM_API comm_status_t communication_poll(const char *file, int32_t line);

/* ---- Teams ---- */

/* Collective over `parent`. Members with one color form a team, ranked by key and then as in the
 * parent. A negative color gives COMM_TEAM_NONE, as does a failure. The id is this locale's own. */
COMM_API comm_status_t communication_team_split(comm_team_t parent, int32_t color, int32_t key,
                                                comm_team_t *out, const char *file, int32_t line);

/* Makes a team of the `size` locales that `exchange` connects, and needs no other locale. The
 * exchange is used only in this call, and may itself use the library. */
COMM_API comm_status_t communication_team_form(int32_t rank, int32_t size, comm_exchange_t exchange,
                                               void *context, comm_team_t *out, const char *file,
                                               int32_t line);

/* Waits for this locale's collectives on the team, and ends its id for good. Every member calls it.
 * COMM_TEAM_NONE is ignored. */
COMM_API comm_status_t communication_team_free(comm_team_t team, const char *file, int32_t line);

/* These three return a negative status on failure. */
COMM_API int32_t communication_team_rank(comm_team_t team, const char *file, int32_t line);
COMM_API int32_t communication_team_size(comm_team_t team, const char *file, int32_t line);
COMM_API int32_t communication_team_locale(comm_team_t team, int32_t rank, const char *file,
                                           int32_t line);

/* A fence, then a wait for every member. A failure of the fence is returned after that wait. */
COMM_API comm_status_t communication_barrier(comm_team_t team, const char *file, int32_t line);

/* The same without waiting: returns a handle, or 0 if all have arrived. Failed copies are left for
 * the next fence to report. */
COMM_API comm_status_t communication_barrier_start(comm_team_t team, const char *file,
                                                   int32_t line);

/* ---- Collectives ----
 *
 * Every member makes the same calls in the same order, from one thread at a time. Buffers are plain
 * host or GPU memory. A blocking call releases on entry and acquires on return. COMM_NONBLOCKING
 * gives a handle or 0, and the buffers are in use until it completes; a fence does not wait for it.
 * A member refused for a buffer, an operation or a flag has written nothing but still takes part,
 * and those who need its data get its error. */

COMM_API comm_status_t communication_broadcast(comm_team_t team, void *buffer, size_t count,
                                               size_t size, int32_t root, comm_flags_t flags,
                                               const char *file, int32_t line);

/* In the reductions `dst` may be `src`. Here it is ignored on all but the root. */
COMM_API comm_status_t communication_reduce(comm_team_t team, void *dst, const void *src,
                                            size_t count, comm_type_t type, comm_op_t op,
                                            int32_t root, comm_flags_t flags, const char *file,
                                            int32_t line);

/* Every member gets the same bits, and gets them again in every run with this placement. */
COMM_API comm_status_t communication_all_reduce(comm_team_t team, void *dst, const void *src,
                                                size_t count, comm_type_t type, comm_op_t op,
                                                comm_flags_t flags, const char *file, int32_t line);

/* `src` has `count` elements for each member, and `dst` gets the reduction of this member's. */
COMM_API comm_status_t communication_reduce_scatter(comm_team_t team, void *dst, const void *src,
                                                    size_t count, comm_type_t type, comm_op_t op,
                                                    comm_flags_t flags, const char *file,
                                                    int32_t line);

/* The reduction over all lower ranks. Rank 0 gets the operation's identity. */
COMM_API comm_status_t communication_exclusive_scan(comm_team_t team, void *dst, const void *src,
                                                    size_t count, comm_type_t type, comm_op_t op,
                                                    comm_flags_t flags, const char *file,
                                                    int32_t line);

/* `dst` gets each member's `count` elements, in rank order. `src` may be this member's place in it.
 */
COMM_API comm_status_t communication_all_gather(comm_team_t team, void *dst, const void *src,
                                                size_t count, size_t size, comm_flags_t flags,
                                                const char *file, int32_t line);

/* Both buffers have `count` elements for each member, and do not overlap. */
COMM_API comm_status_t communication_all_to_all(comm_team_t team, void *dst, const void *src,
                                                size_t count, size_t size, comm_flags_t flags,
                                                const char *file, int32_t line);

/* The same with a count for each member and the shares packed. The counts are free on return. */
COMM_API comm_status_t communication_all_gather_counts(comm_team_t team, void *dst,
                                                       const size_t counts[], const void *src,
                                                       size_t size, comm_flags_t flags,
                                                       const char *file, int32_t line);
COMM_API comm_status_t communication_all_to_all_counts(comm_team_t team, void *dst,
                                                       const size_t dst_counts[], const void *src,
                                                       const size_t src_counts[], size_t size,
                                                       comm_flags_t flags, const char *file,
                                                       int32_t line);

/* ---- On a stream ---- */

/* Each is the call of the same name, made in its place in a hipStream_t or cudaStream_t, which may
 * be NULL. It returns once it is checked and queued, and is complete everywhere before the stream
 * goes on. Flags are hints, and the arrays of a shape are free on return. A later failure lets the
 * stream go on, and is returned by the next fence. Under graph capture: COMM_ERR_UNSUPPORTED. */
COMM_API comm_status_t communication_copy_on_stream(void *dst, const void *src, size_t count,
                                                    size_t size, comm_flags_t flags, void *stream,
                                                    const char *file, int32_t line);
COMM_API comm_status_t communication_copy_strided_on_stream(
    void *dst, const void *src, const ptrdiff_t dst_strides[], const ptrdiff_t src_strides[],
    const size_t counts[], int32_t rank, size_t size, comm_flags_t flags, void *stream,
    const char *file, int32_t line);
COMM_API comm_status_t communication_copy_signal_on_stream(void *dst, const void *src, size_t count,
                                                           size_t size, uint64_t *signal,
                                                           uint64_t value, comm_signal_t how,
                                                           comm_flags_t flags, void *stream,
                                                           const char *file, int32_t line);
COMM_API comm_status_t communication_wait_until_on_stream(const void *p, comm_type_t type,
                                                          comm_compare_t compare, uint64_t value,
                                                          void *stream, const char *file,
                                                          int32_t line);
/* It also completes what earlier kernels on the stream started. A later collective call on the team
 * waits for it. */
COMM_API comm_status_t communication_barrier_on_stream(comm_team_t team, void *stream,
                                                       const char *file, int32_t line);

/* The reduction itself runs on the host. A refused member gets its error at once, and the stream
 * still takes part. */
COMM_API comm_status_t communication_all_reduce_on_stream(comm_team_t team, void *dst,
                                                          const void *src, size_t count,
                                                          comm_type_t type, comm_op_t op,
                                                          comm_flags_t flags, void *stream,
                                                          const char *file, int32_t line);

/* ---- Diagnostics ---- */

/* "memcpy", "shared-memory", "gpu-local", "gpu-ipc" or "network"; NULL for a bad pointer. */
COMM_API const char *communication_route(const void *dst, const void *src, const char *file,
                                         int32_t line) COMM_ADDRESS_ONLY(1) COMM_ADDRESS_ONLY(2);

/* NULL if this locale can use the named route, else the reason. It may start the GPU runtime. */
COMM_API const char *communication_route_problem(const char *route, const char *file, int32_t line);

/* This locale's count since the last reset. An unknown name is reported, and gives 0. */
COMM_API uint64_t communication_counter(const char *name, const char *file, int32_t line);
COMM_API void communication_counters_reset(void);

/* The release, and one line on what it was built with. Neither needs init. */
COMM_API const char *communication_version(void);
COMM_API const char *communication_build(void);

/* Describes setting number `index`, from 0, with constant strings. Returns 0 past the last one. */
COMM_API int32_t communication_setting(int32_t index, const char **name, const char **default_value,
                                       const char **help);

#ifdef __cplusplus
}
#endif

#endif
