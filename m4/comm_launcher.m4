# COMM_LAUNCHER
# Records the launcher that tests/launch would pick, as the default of `make check`.
AC_DEFUN([COMM_LAUNCHER], [
AC_ARG_VAR([LAUNCHER], [PMIx launcher for tests and benchmarks, such as "srun --mpi=pmix"])
AC_MSG_CHECKING([for a PMIx launcher])
LAUNCHER=`LAUNCHER=$LAUNCHER "$srcdir/tests/launch" --which 2>/dev/null`
AC_MSG_RESULT([${LAUNCHER:-no}])
])
