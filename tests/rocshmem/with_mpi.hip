/* The ways to start beside MPI, one to a run, in a program that includes no header of MPI's. */
#include <rocshmem/rocshmem.hpp>

#include "../support/harness.h"

#include <string>

using namespace rocshmem;

namespace {

int world_rank() {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

/* The job must be a pair of processes, whose ranks in the world differ by `distance`. */
void greet_partner(int distance) {
    const int rank = world_rank();
    REQUIRE(rocshmem_my_pe() == rank / distance && rocshmem_n_pes() == 2, "rank %d is PE %d of %d",
            rank, rocshmem_my_pe(), rocshmem_n_pes());

    int *const word = static_cast<int *>(rocshmem_malloc(sizeof(int)));
    rocshmem_int_p(word, rank, 1 - rocshmem_my_pe());
    rocshmem_barrier_all();
    const int partner = rocshmem_int_g(word, rocshmem_my_pe());
    REQUIRE(partner == (rank ^ distance), "rank %d heard from %d", rank, partner);
    rocshmem_free(word);
    rocshmem_finalize();
}

/* Two jobs, each on half of MPI's processes. */
void run_in_halves(bool by_attributes) {
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() % 2, world_rank(), &half);
    if (by_attributes) {
        rocshmem_init_attr_t attr = {};
        attr.mpi_comm = static_cast<void *>(&half);
        REQUIRE(rocshmem_init_attr(ROCSHMEM_INIT_WITH_MPI_COMM, &attr) == 0, "no start");
    } else {
        rocshmem_init(half);
    }
    greet_partner(2);
    MPI_Comm_free(&half);
}

void run_with_id(int members) {
    rocshmem_uniqueid_t id = {};
    rocshmem_init_attr_t attr;
    REQUIRE(world_rank() != 0 || rocshmem_get_uniqueid(&id) == 0, "no id");
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (world_rank() < members) {
        REQUIRE(rocshmem_set_attr_uniqueid_args(world_rank(), members, &id, &attr) == 0 &&
                    rocshmem_init_attr(ROCSHMEM_INIT_WITH_UNIQUEID, &attr) == 0,
                "no start");
        greet_partner(1);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

} // namespace

int main(int argc, char **argv) {
    const std::string way = argc > 1 ? argv[1] : "";
    if (way == "implied" || way == "implied-and-ended") {
        rocshmem_init();
        MPI_Barrier(MPI_COMM_WORLD);
        greet_partner(1);
        return way == "implied" ? MPI_Barrier(MPI_COMM_WORLD) : MPI_Finalize();
    }
    if (way == "ends-in-handler") {
        REQUIRE(atexit([] { rocshmem_finalize(); }) == 0, "no handler");
        rocshmem_init();
        return MPI_Barrier(MPI_COMM_WORLD);
    }
    if (way == "asks-first") {
        const int pe = rocshmem_my_pe();
        REQUIRE(pe == world_rank() && rocshmem_n_pes() == 4, "PE %d is not the world's", pe);
        run_in_halves(false);
        return 0;
    }
    if (way == "gives-up") {
        return rocshmem_my_pe() == 0 ? 3 : MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Init(nullptr, nullptr);
    if (way == "id") {
        run_with_id(2);
    } else {
        run_in_halves(way == "attributes");
    }
    return MPI_Finalize();
}
