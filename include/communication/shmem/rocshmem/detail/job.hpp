/* Starting and ending, memory, and completion. Not for direct use. */
#ifndef COMMUNICATION_ROCSHMEM_DETAIL_JOB_HPP
#define COMMUNICATION_ROCSHMEM_DETAIL_JOB_HPP

#include "common.hpp"

#include <cstdlib>

namespace rocshmem {
namespace detail {

struct membership {
    bool is_running;
    /* Programs ask for these before init, to choose a GPU, and after finalize. */
    int my_pe;
    int n_pes;
    comm_team_t host_world;
};

/* One for the whole process, however its parts hide their symbols. */
__attribute__((visibility("default"))) inline membership &own() {
    static membership one;
    return one;
}

inline void take_place(const char *call) {
    own() = {true, comm_here(), comm_num_locales(), COMM_TEAM_NONE};
    require(comm_team_split(COMM_TEAM_ALL, 0, 0, &own().host_world), call);
}

inline const membership &joined(const char *call) {
    if (own().n_pes == 0) {
        require(comm_init(), call);
        take_place(call);
    }
    return own();
}

inline comm_team_t host_team(rocshmem_team_t team) {
    return team == ROCSHMEM_TEAM_WORLD ? own().host_world : team.host_id;
}

inline void start(const char *call) {
    joined(call);
    require(comm_attach_gpu(), call);
}

ROCSHMEM_DETAIL_BOTH int my_pe(const char *call) {
    return COMM_DETAIL_EITHER(comm_here(), joined(call).my_pe);
}

ROCSHMEM_DETAIL_BOTH int n_pes(const char *call) {
    return COMM_DETAIL_EITHER(comm_num_locales(), joined(call).n_pes);
}

ROCSHMEM_DETAIL_BOTH void complete(const char *call) {
    require(comm_fence(), call);
}

inline void *allocate(size_t bytes, const char *call) {
    /* A wait for a short type reads the word around it. */
    return bytes == 0 ? nullptr : comm_alloc((bytes - 1) / 4 + 1, 4, COMM_GPU);
}

#ifdef MPI_VERSION
inline int exchange(const void *mine, void *all, size_t bytes_each, void *comm) {
    const int count = static_cast<int>(bytes_each);
    return MPI_Allgather(mine, count, MPI_BYTE, all, count, MPI_BYTE,
                         *static_cast<MPI_Comm *>(comm));
}

inline void finalize_mpi() {
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (finalized == 0 && !own().is_running) {
        MPI_Finalize();
    }
}

inline void start(MPI_Comm comm, const char *call) {
    int initialized = 0;
    MPI_Initialized(&initialized);
    if (initialized == 0) {
        MPI_Init(nullptr, nullptr);
        (void)std::atexit(finalize_mpi);
    }
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    require(comm_init_with(rank, size, exchange, &comm), call);
    if (own().is_running) {
        /* That call has only checked that the job is the same. */
        require(comm_finalize(), call);
    } else {
        take_place(call);
    }
    start(call);
}
#endif

} // namespace detail

ROCSHMEM_DETAIL_BOTH void rocshmem_query_thread(int *provided) {
    *provided = ROCSHMEM_THREAD_MULTIPLE;
}

/* With the PE's GPU current. */
ROCSHMEM_DETAIL_HOST void rocshmem_init() {
    detail::start(__func__);
}

ROCSHMEM_DETAIL_HOST int rocshmem_init_thread(int /*requested*/, int *provided) {
    detail::start(__func__);
    rocshmem_query_thread(provided);
    return ROCSHMEM_SUCCESS;
}

#ifdef MPI_VERSION
ROCSHMEM_DETAIL_HOST void rocshmem_init(MPI_Comm comm) {
    detail::start(comm, __func__);
}

ROCSHMEM_DETAIL_HOST int rocshmem_init_thread(int /*requested*/, int *provided, MPI_Comm comm) {
    detail::start(comm, __func__);
    rocshmem_query_thread(provided);
    return ROCSHMEM_SUCCESS;
}
#endif

ROCSHMEM_DETAIL_HOST void rocshmem_finalize() {
    const char *const call = __func__;
    if (detail::own().is_running) {
        detail::own().is_running = false;
        detail::require(comm_finalize(), call);
    }
}

ROCSHMEM_DETAIL_BOTH void rocshmem_global_exit(int status) {
    comm_exit(status);
}

/* Kernels need no set-up, but programs count on the block meeting here. */
ROCSHMEM_DETAIL_KERNEL void rocshmem_wg_init() {
    __syncthreads();
}

ROCSHMEM_DETAIL_KERNEL void rocshmem_wg_init_thread(int /*requested*/, int *provided) {
    rocshmem_query_thread(provided);
    __syncthreads();
}

ROCSHMEM_DETAIL_KERNEL void rocshmem_wg_finalize() {
    __syncthreads();
}

ROCSHMEM_DETAIL_BOTH int rocshmem_my_pe() {
    return detail::my_pe(__func__);
}

ROCSHMEM_DETAIL_BOTH int rocshmem_n_pes() {
    return detail::n_pes(__func__);
}

/* On the current GPU. */
ROCSHMEM_DETAIL_HOST void *rocshmem_malloc(size_t size) {
    return detail::allocate(size, __func__);
}

ROCSHMEM_DETAIL_HOST void rocshmem_free(void *ptr) {
    const char *const call = __func__;
    detail::require(comm_free(ptr), call);
}

ROCSHMEM_DETAIL_BOTH void *rocshmem_ptr(const void *dest, int pe) {
    const char *const call = __func__;
    return comm_local(comm_on(const_cast<void *>(dest), pe));
}

/* Each completes everything, which is more than any of them promises. */
#define ROCSHMEM_DETAIL_COMPLETION(name, ...)                                                      \
    ROCSHMEM_DETAIL_BOTH void rocshmem_##name(__VA_ARGS__) {                                       \
        detail::complete(__func__);                                                                \
    }
ROCSHMEM_DETAIL_COMPLETION(fence, void)
ROCSHMEM_DETAIL_COMPLETION(fence, int /*pe*/)
ROCSHMEM_DETAIL_COMPLETION(ctx_fence, rocshmem_ctx_t)
ROCSHMEM_DETAIL_COMPLETION(ctx_fence, rocshmem_ctx_t, int /*pe*/)
ROCSHMEM_DETAIL_COMPLETION(quiet, void)
ROCSHMEM_DETAIL_COMPLETION(ctx_quiet, rocshmem_ctx_t)
ROCSHMEM_DETAIL_COMPLETION(pe_quiet, const int * /*pes*/, size_t)
ROCSHMEM_DETAIL_COMPLETION(ctx_pe_quiet, rocshmem_ctx_t, const int * /*pes*/, size_t)
ROCSHMEM_DETAIL_COMPLETION(threadfence_system, void)
ROCSHMEM_DETAIL_COMPLETION(ctx_threadfence_system, rocshmem_ctx_t)
#undef ROCSHMEM_DETAIL_COMPLETION

} // namespace rocshmem

#endif
