/* Starting from a communicator or a unique id, as ROCm 7 has it. Not for direct use.
 *
 * An id holds no address. The PEs meet through their launcher, and check that they have the same.
 */
#ifndef COMMUNICATION_ROCSHMEM_DETAIL_ATTRIBUTES_HPP
#define COMMUNICATION_ROCSHMEM_DETAIL_ATTRIBUTES_HPP

#include "job.hpp"

#include <array>
#include <sys/random.h>

#define ROCSHMEM_UNIQUE_ID_BYTES 128

namespace rocshmem {

using rocshmem_uniqueid_t = std::array<uint8_t, ROCSHMEM_UNIQUE_ID_BYTES>;

struct rocshmem_init_attr_t {
    int32_t rank;
    int32_t nranks;
    rocshmem_uniqueid_t uid;
    /* Points to an MPI_Comm. */
    void *mpi_comm;
};

constexpr unsigned ROCSHMEM_INIT_WITH_MPI_COMM = 0;
constexpr unsigned ROCSHMEM_INIT_WITH_UNIQUEID = 1;

namespace detail {

inline int refuse(const char *cause, const char *call) {
    complain(cause, call);
    return ROCSHMEM_ERROR;
}

/* A program that ignored a result would go on with the wrong partners. */
inline void require_place(const rocshmem_init_attr_t &attr, place given, const char *call) {
    if (attr.rank != given.my_pe || attr.nranks != given.n_pes) {
        char cause[256];
        (void)snprintf(cause, sizeof cause,
                       "asked to be PE %d of %d, but this is process %d of %d; a unique id needs "
                       "the launcher's whole job, in its order, so use an MPI communicator",
                       attr.rank, attr.nranks, given.my_pe, given.n_pes);
        fail(cause, call);
    }
}

inline void start_with_id(const rocshmem_init_attr_t &attr, const char *call) {
#ifdef MPI_VERSION
    /* Joining would wait for the processes that are left out. */
    if (!has_joined() && mpi::is_running()) {
        require_place(attr, mpi::place_in(nullptr), call);
    }
#endif
    join_launcher(call);
    require_place(attr, own().where, call);
    rocshmem_uniqueid_t first = attr.uid;
    require(comm_broadcast(own().host_world, first.data(), first.size(), 0, 0), call);
    if (first != attr.uid) {
        fail("this PE's unique id is not PE 0's", call);
    }
    require(comm_attach_gpu(), call);
}

} // namespace detail

ROCSHMEM_DETAIL_HOST int rocshmem_get_uniqueid(rocshmem_uniqueid_t *uid) {
    if (uid == nullptr) {
        return detail::refuse("uid is NULL", __func__);
    }
    return getentropy(uid->data(), uid->size()) == 0
               ? ROCSHMEM_SUCCESS
               : detail::refuse("the system gives no random bytes", __func__);
}

ROCSHMEM_DETAIL_HOST int rocshmem_set_attr_uniqueid_args(int rank, int nranks,
                                                         rocshmem_uniqueid_t *uid,
                                                         rocshmem_init_attr_t *attr) {
    if (uid == nullptr || attr == nullptr) {
        return detail::refuse("uid or attr is NULL", __func__);
    }
    *attr = {rank, nranks, *uid, nullptr};
    return ROCSHMEM_SUCCESS;
}

ROCSHMEM_DETAIL_HOST int rocshmem_init_attr(unsigned flags, rocshmem_init_attr_t *attr) {
    if (attr == nullptr) {
        return detail::refuse("attr is NULL", __func__);
    }
    if (flags == ROCSHMEM_INIT_WITH_UNIQUEID) {
        detail::start_with_id(*attr, __func__);
    } else if (flags != ROCSHMEM_INIT_WITH_MPI_COMM) {
        return detail::refuse("flags is not one of the ROCSHMEM_INIT_WITH constants", __func__);
    } else if (attr->mpi_comm == nullptr) {
        return detail::refuse("attr->mpi_comm is NULL", __func__);
    } else {
        detail::start_in(attr->mpi_comm, __func__);
    }
    return ROCSHMEM_SUCCESS;
}

} // namespace rocshmem

#endif
