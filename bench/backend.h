/* What a workload may ask of a library. All of it is inline, so each library is called just as a
 * program of its own would call it. Each backend_*.h defines:
 *
 *   struct window                       a buffer per process; `mine` starts a page if it fills one
 *   backend_init, _finalize, _abort, _rank, _size
 *   backend_allocate(bytes, peer)       collective; copies through the window go to `peer`
 *   backend_release(window)             collective
 *   backend_barrier(window)             also orders plain accesses to the window against copies
 *   backend_put_word, _get_word         may stay pending until backend_complete
 *   backend_complete(window)            all earlier copies have arrived
 *   backend_put, _get                   the data has arrived on return
 *   backend_mapped(window)              the peer's buffer in this process, or NULL; for baselines
 *   backend_route(window)               the route that copies take, or NULL if it cannot be asked
 *   backend_share(value)                collective; rank 0's value. A barrier for this library
 *   backend_fetch_add(window, value)    relaxed and blocking, on the first word
 *   backend_unordered_put, _get, _add, _add32, _compare_exchange
 *                                       the library's loosest form: ordered against nothing, and
 *                                       with every argument in use until backend_complete
 *   backend_describe, _forget           prepare and release a `struct described` for a grid
 *   backend_put_grid                    strided at both ends; the data has arrived on return
 *
 * Errors end the job. A copy's status is not looked at: workloads verify the data instead. */
#ifndef BENCH_BACKEND_H
#define BENCH_BACKEND_H

#include <stddef.h>

#define BACKEND_INLINE static inline __attribute__((always_inline, unused))
#define PAGE_BYTES 4096

/* Words at i * strides[0] + j * strides[1], for i below counts[0] and j below counts[1]. */
struct grid {
    size_t counts[2];
    ptrdiff_t strides[2];
};

#if defined(BENCH_MPI)
#include "backend_mpi.h"
#elif defined(BENCH_OSHMEM)
#include "backend_oshmem.h"
#elif defined(BENCH_NVSHMEM)
#include "backend_nvshmem.h"
#else
#include "backend_communication.h"
#endif

#endif
