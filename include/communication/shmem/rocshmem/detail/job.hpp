/* Starting and ending, memory, and completion. Not for direct use. */
#ifndef COMMUNICATION_ROCSHMEM_DETAIL_JOB_HPP
#define COMMUNICATION_ROCSHMEM_DETAIL_JOB_HPP

#include "common.hpp"
#include "mpi.hpp"

#include <cstdio>

namespace rocshmem {
namespace detail {

/* One for the whole process, however its parts hide their symbols. */
__attribute__((visibility("default"))) inline membership &own() {
    static membership one;
    return one;
}

inline void complain(const char *cause, const char *call) {
    /* In one write, or PEs' lines could mix. */
    char line[1024];
    (void)snprintf(line, sizeof line, "communication: %.100s: %.800s\n", call, cause);
    (void)fputs(line, stderr);
}

inline void fail(const char *cause, const char *call) {
    complain(cause, call);
    comm_abort(1);
}

inline bool has_joined() {
    return own().where.n_pes != 0;
}

inline void take_place(const char *call) {
    own() = {true, {comm_here(), comm_num_locales()}, COMM_TEAM_NONE, nullptr};
    require(comm_team_split(COMM_TEAM_ALL, 0, 0, &own().host_world), call);
}

inline void join_launcher(const char *call) {
    if (!has_joined()) {
        require(comm_init(), call);
        take_place(call);
    }
}

/* Programs ask before init, to choose a GPU. MPI answers without settling who is in the job. */
inline place own_place(const char *call) {
#ifdef MPI_VERSION
    if (!has_joined() && mpi::start(own())) {
        return mpi::place_in(nullptr);
    }
#endif
    join_launcher(call);
    return own().where;
}

inline comm_team_t host_team(rocshmem_team_t team) {
    return team == ROCSHMEM_TEAM_WORLD ? own().host_world : team.host_id;
}

inline void start(const char *call) {
#ifdef MPI_VERSION
    mpi::start(own());
#endif
    join_launcher(call);
    require(comm_attach_gpu(), call);
}

/* `comm` points to an MPI_Comm. */
inline void start_in(void *comm, const char *call) {
#ifdef MPI_VERSION
    if (mpi::start(own())) {
        const place where = mpi::place_in(comm);
        require(comm_init_with(where.my_pe, where.n_pes, mpi::exchange, comm), call);
        if (own().is_running) {
            /* That call has only checked that the job is the same. */
            require(comm_finalize(), call);
        } else {
            take_place(call);
        }
        require(comm_attach_gpu(), call);
        return;
    }
#endif
    (void)comm;
    fail("a communicator needs MPI, which has ended or is not compiled and linked in", call);
}

ROCSHMEM_DETAIL_BOTH int my_pe(const char *call) {
    return COMM_DETAIL_EITHER(comm_here(), own_place(call).my_pe);
}

ROCSHMEM_DETAIL_BOTH int n_pes(const char *call) {
    return COMM_DETAIL_EITHER(comm_num_locales(), own_place(call).n_pes);
}

ROCSHMEM_DETAIL_BOTH void complete(const char *call) {
    require(comm_fence(), call);
}

inline void *allocate(size_t bytes, const char *call) {
    /* A wait for a short type reads the word around it. */
    return bytes == 0 ? nullptr : comm_alloc((bytes - 1) / 4 + 1, 4, COMM_GPU);
}

#ifdef MPI_VERSION
inline void start(MPI_Comm comm, const char *call) {
    mpi::insist();
    start_in(static_cast<void *>(&comm), call);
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
        if (detail::own().after_finalize != nullptr) {
            detail::own().after_finalize();
        }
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
