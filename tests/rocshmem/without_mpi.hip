/* The ways to start in a program that does not link MPI, one to a run. */
#include <rocshmem/rocshmem.hpp>

#include "../support/harness.h"

#include <string>

using namespace rocshmem;

namespace {

void check_arguments() {
    rocshmem_uniqueid_t one = {};
    rocshmem_uniqueid_t other = {};
    rocshmem_init_attr_t attr = {};
    REQUIRE(rocshmem_get_uniqueid(&one) == 0 && rocshmem_get_uniqueid(&other) == 0 && one != other,
            "the ids are not unique");
    for (const int result :
         {rocshmem_get_uniqueid(nullptr), rocshmem_set_attr_uniqueid_args(0, 1, nullptr, &attr),
          rocshmem_set_attr_uniqueid_args(0, 1, &one, nullptr),
          rocshmem_init_attr(ROCSHMEM_INIT_WITH_UNIQUEID, nullptr), rocshmem_init_attr(2, &attr),
          rocshmem_init_attr(ROCSHMEM_INIT_WITH_MPI_COMM, &attr)}) {
        REQUIRE(result == ROCSHMEM_ERROR, "a bad argument gave %d", result);
    }
}

} // namespace

int main(int argc, char **argv) {
    const std::string way = argc > 1 ? argv[1] : "";
    const char *const variable = getenv("PMIX_RANK");
    const int rank = variable != nullptr ? std::stoi(variable) : 0;
    /* Nothing here could pass an id around. */
    rocshmem_uniqueid_t id = {};
    rocshmem_init_attr_t attr;
    if (way == "own-ids") {
        rocshmem_get_uniqueid(&id);
    }
    rocshmem_set_attr_uniqueid_args(way == "reversed" ? 1 - rank : rank, 2, &id, &attr);
    if (way == "plain") {
        check_arguments();
        rocshmem_init();
    } else if (way == "communicator") {
        attr.mpi_comm = &id;
        rocshmem_init_attr(ROCSHMEM_INIT_WITH_MPI_COMM, &attr);
    } else {
        REQUIRE(rocshmem_init_attr(ROCSHMEM_INIT_WITH_UNIQUEID, &attr) == 0, "no start");
    }
    REQUIRE(rocshmem_my_pe() == rank && rocshmem_n_pes() == 2, "rank %d is PE %d of %d", rank,
            rocshmem_my_pe(), rocshmem_n_pes());
    rocshmem_barrier_all();
    rocshmem_finalize();
    return 0;
}
