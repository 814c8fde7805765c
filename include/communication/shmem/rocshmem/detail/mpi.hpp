/* What starting needs of MPI. A program may see <mpi.h> and not link MPI, so every reference here
 * is weak. Not for direct use. */
#ifndef COMMUNICATION_ROCSHMEM_DETAIL_MPI_HPP
#define COMMUNICATION_ROCSHMEM_DETAIL_MPI_HPP

#include "common.hpp"

#include <cstdlib>
#include <dlfcn.h>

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

struct membership {
    bool is_running;
    /* Programs ask for it after finalize too. */
    place where;
    comm_team_t host_world;
    /* Set if exit has begun, for a destructor or a handler that finalizes. */
    void (*after_finalize)();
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

/* A weak reference takes nothing from a static library, so any of them may be missing. */
inline bool is_linked() {
    return weak_Initialized != nullptr && weak_Finalized != nullptr && weak_Finalize != nullptr &&
           weak_Comm_rank != nullptr && weak_Comm_size != nullptr && weak_Allgather != nullptr;
}

/* Its caller makes the linker bring them all. */
inline void insist() {
    const auto use = [](auto function) { __asm__ volatile("" : : "r"(function)); };
    use(MPI_Init_thread), use(MPI_Initialized), use(MPI_Finalize), use(MPI_Finalized);
    use(MPI_Comm_rank), use(MPI_Comm_size), use(MPI_Allgather);
}

inline bool has_reached(int (*stage)(int *)) {
    int reached = 0;
    return stage(&reached) == MPI_SUCCESS && reached != 0;
}

inline bool is_running() {
    return is_linked() && has_reached(weak_Initialized) && !has_reached(weak_Finalized);
}

inline void stop() {
    if (is_running()) {
        weak_Finalize();
    }
}

/* A PE that fails must not wait for the others, which may be waiting for it. */
inline void stop_at_exit(int status, void *context) {
    membership &job = *static_cast<membership *>(context);
    if (status == 0 && job.is_running) {
        job.after_finalize = stop;
    } else if (status == 0) {
        stop();
    }
}

/* Starts MPI if the program links it and has not. Says whether it runs. */
inline bool start(membership &job) {
    int provided = 0;
    if (is_linked() && weak_Init_thread != nullptr && !has_reached(weak_Initialized) &&
        weak_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided) == MPI_SUCCESS) {
        /* The handler cannot be taken back, so a plugin that holds it must stay loaded. */
        Dl_info holder = {};
        if (dladdr(reinterpret_cast<void *>(stop_at_exit), &holder) != 0) {
            (void)dlopen(holder.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
        }
        (void)on_exit(stop_at_exit, &job);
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
