/* Two jobs, each on half of MPI's processes, in a program that includes no header of MPI's. */
#include <rocshmem/rocshmem.hpp>

#include "../support/harness.h"

using namespace rocshmem;

int main() {
    int rank = 0;
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    rocshmem_init(half);
    REQUIRE(rocshmem_my_pe() == rank / 2 && rocshmem_n_pes() == 2, "rank %d is PE %d of %d", rank,
            rocshmem_my_pe(), rocshmem_n_pes());

    int *const word = static_cast<int *>(rocshmem_malloc(sizeof(int)));
    rocshmem_int_p(word, rank, 1 - rocshmem_my_pe());
    rocshmem_barrier_all();
    const int partner = rocshmem_int_g(word, rocshmem_my_pe());
    REQUIRE(partner == (rank ^ 2), "rank %d heard from %d", rank, partner);
    rocshmem_free(word);

    rocshmem_finalize();
    MPI_Comm_free(&half);
    MPI_Finalize();
    return 0;
}
