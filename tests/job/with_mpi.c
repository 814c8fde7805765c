/* The library in a job that also uses MPI. */
#include "../support/capture.h"
#include "../support/job.h"
#include "../support/traffic.h"

#include <mpi.h>
#include <string.h>

#define REQUIRE_MPI(call) REQUIRE((call) == MPI_SUCCESS, "%s failed", #call)

static int rank_in(MPI_Comm communicator) {
    int rank = -1;
    REQUIRE_MPI(MPI_Comm_rank(communicator, &rank));
    return rank;
}

static int size_of(MPI_Comm communicator) {
    int size = 0;
    REQUIRE_MPI(MPI_Comm_size(communicator, &size));
    return size;
}

/* All but locale 0 sit in MPI while it copies, and MPI alone orders the copies for them. */
static void copy_to_locales_in_mpi(MPI_Comm communicator) {
    ck_assert_int_eq(comm_here(), rank_in(communicator));
    ck_assert_int_eq(comm_num_locales(), size_of(communicator));
    const struct traffic traffic = traffic_create();
    for (int locale = 0; locale < comm_num_locales() && comm_here() == 0; locale++) {
        traffic_send(traffic, locale);
    }
    REQUIRE_MPI(MPI_Barrier(communicator));
    traffic_verify(traffic);
    traffic_destroy(traffic);
}

START_TEST(mpi_starts_first_and_ends_first) {
    REQUIRE_MPI(MPI_Init(NULL, NULL));
    job_start(2);
    copy_to_locales_in_mpi(MPI_COMM_WORLD);
    REQUIRE_MPI(MPI_Finalize());
    traffic_exchange();
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

START_TEST(mpi_starts_last_and_ends_last) {
    job_start(2);
    REQUIRE_MPI(MPI_Init(NULL, NULL));
    copy_to_locales_in_mpi(MPI_COMM_WORLD);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
    REQUIRE_MPI(MPI_Barrier(MPI_COMM_WORLD));
    REQUIRE_MPI(MPI_Finalize());
}
END_TEST

START_TEST(mpi_starts_first_and_ends_last) {
    REQUIRE_MPI(MPI_Init(NULL, NULL));
    job_start(2);
    copy_to_locales_in_mpi(MPI_COMM_WORLD);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
    EXPECT_ERROR(comm_init(), COMM_ERR_STATE);
    ck_assert_ptr_nonnull(strstr(comm_last_error(), "cannot start again"));
    REQUIRE_MPI(MPI_Barrier(MPI_COMM_WORLD));
    REQUIRE_MPI(MPI_Finalize());
}
END_TEST

START_TEST(mpi_starts_last_and_ends_first) {
    job_start(2);
    REQUIRE_MPI(MPI_Init(NULL, NULL));
    copy_to_locales_in_mpi(MPI_COMM_WORLD);
    REQUIRE_MPI(MPI_Finalize());
    traffic_exchange();
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

static int gather(const void *mine, void *all, size_t bytes_each, void *context) {
    const MPI_Comm *communicator = context;
    REQUIRE(*communicator != MPI_COMM_NULL, "the exchange was used after comm_init_with");
    const int count = (int)bytes_each;
    return MPI_Allgather(mine, count, MPI_BYTE, all, count, MPI_BYTE, *communicator) != MPI_SUCCESS;
}

static int locales_sharing_memory(MPI_Comm communicator) {
    MPI_Comm node = MPI_COMM_NULL;
    REQUIRE_MPI(MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    const int size = size_of(node);
    REQUIRE_MPI(MPI_Comm_free(&node));
    return size;
}

/* Even and odd ranks make two jobs, each in the reverse of the launcher's order. */
START_TEST(subcommunicators_are_jobs_of_their_own) {
    REQUIRE_MPI(MPI_Init(NULL, NULL));
    const int world_rank = rank_in(MPI_COMM_WORLD);
    MPI_Comm half = MPI_COMM_NULL;
    REQUIRE_MPI(MPI_Comm_split(MPI_COMM_WORLD, world_rank % 2, -world_rank, &half));
    ck_assert_int_gt(size_of(half), 1);

    MPI_Comm lent = half;
    EXPECT_ERROR(comm_init_with(0, size_of(half), gather, &lent), COMM_ERR_ARGUMENT);
    ck_assert_int_eq(comm_init_with(rank_in(half), size_of(half), gather, &lent), COMM_OK);
    lent = MPI_COMM_NULL;

    ck_assert_int_eq(comm_team_size(COMM_TEAM_NODE), locales_sharing_memory(half));
    copy_to_locales_in_mpi(half);
    ck_assert_int_eq((int)job_broadcast((uint64_t)world_rank, 0) % 2, world_rank % 2);
    for (int extra = 0; extra < world_rank % 2; extra++) {
        traffic_exchange();
    }
    ck_assert_int_eq(comm_finalize(), COMM_OK);
    REQUIRE_MPI(MPI_Comm_free(&half));
    REQUIRE_MPI(MPI_Finalize());
}
END_TEST

int main(int argc, char **argv) {
    const TTest *const tests[] = {mpi_starts_first_and_ends_first, mpi_starts_last_and_ends_last,
                                  mpi_starts_first_and_ends_last, mpi_starts_last_and_ends_first,
                                  subcommunicators_are_jobs_of_their_own};
    return harness_run_named(argc, argv, tests, COUNT_OF(tests));
}
