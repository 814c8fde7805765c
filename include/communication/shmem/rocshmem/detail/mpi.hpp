/* What starting needs of MPI. A program may see <mpi.h> and not link MPI, so every reference here
 * is weak. Not for direct use. */
#ifndef COMMUNICATION_ROCSHMEM_DETAIL_MPI_HPP
#define COMMUNICATION_ROCSHMEM_DETAIL_MPI_HPP

#include "common.hpp"

#include <cstdlib>

/* Its handles are the addresses of these. */
#ifdef OPEN_MPI
#pragma weak ompi_mpi_byte
#pragma weak ompi_mpi_comm_world
#endif

namespace rocshmem {
namespace detail {

struct place {
    int my_pe;
    int n_pes;
};

namespace mpi {

#ifdef MPI_VERSION

/* Under names of their own, so that the program's calls stay strong. */
#define ROCSHMEM_DETAIL_WEAK(name, ...)                                                            \
    static int weak_##name(__VA_ARGS__) __attribute__((weakref("MPI_" #name)));
ROCSHMEM_DETAIL_WEAK(Init_thread, int *, char ***, int, int *)
ROCSHMEM_DETAIL_WEAK(Initialized, int *)
ROCSHMEM_DETAIL_WEAK(Finalize, void)
ROCSHMEM_DETAIL_WEAK(Finalized, int *)
ROCSHMEM_DETAIL_WEAK(Comm_rank, MPI_Comm, int *)
ROCSHMEM_DETAIL_WEAK(Comm_size, MPI_Comm, int *)
ROCSHMEM_DETAIL_WEAK(Allgather, const void *, int, MPI_Datatype, void *, int, MPI_Datatype,
                     MPI_Comm)
#undef ROCSHMEM_DETAIL_WEAK

inline bool has_reached(int (*stage)(int *)) {
    int reached = 0;
    return stage != nullptr && stage(&reached) == MPI_SUCCESS && reached != 0;
}

inline bool is_running() {
    return has_reached(weak_Initialized) && !has_reached(weak_Finalized);
}

/* A PE that fails must not wait for the others, which may be waiting for it. */
inline void stop_at_exit(int status, void *job_is_running) {
    if (status == 0 && !*static_cast<const bool *>(job_is_running) && is_running()) {
        weak_Finalize();
    }
}

/* Starts MPI if the program links it and has not. Says whether it runs. */
inline bool start(bool *job_is_running) {
    int provided = 0;
    if (weak_Init_thread != nullptr && !has_reached(weak_Initialized) &&
        weak_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided) == MPI_SUCCESS) {
        (void)on_exit(stop_at_exit, job_is_running);
    }
    return is_running();
}

/* `comm` points to a communicator, or is null for the world. */
inline place place_in(const void *comm) {
    MPI_Comm group = comm != nullptr ? *static_cast<const MPI_Comm *>(comm) : MPI_COMM_WORLD;
    place found = {};
    weak_Comm_rank(group, &found.my_pe);
    weak_Comm_size(group, &found.n_pes);
    return found;
}

inline int exchange(const void *mine, void *all, size_t bytes_each, void *comm) {
    const int count = static_cast<int>(bytes_each);
    return weak_Allgather(mine, count, MPI_BYTE, all, count, MPI_BYTE,
                          *static_cast<MPI_Comm *>(comm));
}

#endif

} // namespace mpi
} // namespace detail
} // namespace rocshmem

#endif
