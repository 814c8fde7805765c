# COMM_MPI
# Finds MPI, for the tests that share a job with it and for the benchmark's peer. The wrapper's
# flags are extracted so that those programs are built with CC, like all others.
AC_DEFUN([COMM_MPI], [
COMM_WITH([mpi], [build the tests and benchmarks that use MPI, installed in DIR (default: if found)])
AC_ARG_VAR([MPICC], [MPI compiler wrapper])
AS_IF([test "$with_mpi" = no], [MPICC=],
    [AC_PATH_PROG([MPICC], [mpicc], [], [${comm_mpi_dir:-$PATH}${comm_mpi_dir:+/bin}])])

COMM_BEGIN([MPI], [MPI])
AS_IF([test -n "$MPICC"], [
    comm_mpi_cppflags=
    comm_mpi_libs=
    for comm_word in `$MPICC -show 2>/dev/null`; do
        AS_CASE([$comm_word],
            [-I*|-D*], [comm_mpi_cppflags="$comm_mpi_cppflags $comm_word"],
            [-L*|-l*|-Wl,*|-pthread], [comm_mpi_libs="$comm_mpi_libs $comm_word"])
    done
    COMM_TRY([MPI], [$comm_mpi_cppflags], [$comm_mpi_libs],
        [AC_LANG_PROGRAM([[#include <mpi.h>]], [[return MPI_Init(0, 0);]])])
])
AS_IF([test "$HAVE_MPI" = 1], [comm_MPI_version=$MPICC])
COMM_END([MPI], [mpi], [MPI], [libopenmpi-dev])
AC_SUBST([MPI_CFLAGS], [$MPI_CPPFLAGS])
])
