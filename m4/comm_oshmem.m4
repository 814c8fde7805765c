# COMM_OSHMEM
# Finds Open MPI's OpenSHMEM compiler wrapper and launcher, for the benchmark's peer.
AC_DEFUN([COMM_OSHMEM], [
COMM_WITH([oshmem], [build the benchmark that uses OSHMEM, installed in DIR (default: if found)])
AC_ARG_VAR([OSHCC], [OSHMEM compiler wrapper])
AC_ARG_VAR([OSHRUN], [OSHMEM launcher])
AS_IF([test "$with_oshmem" = no], [OSHCC= OSHRUN=], [
    comm_path=${comm_oshmem_dir:-$PATH}${comm_oshmem_dir:+/bin}
    AC_PATH_PROG([OSHCC], [oshcc], [], [$comm_path])
    AC_PATH_PROG([OSHRUN], [oshrun], [], [$comm_path])
])

COMM_BEGIN([OSHMEM], [OSHMEM])
AS_IF([test -n "$OSHCC" && test -n "$OSHRUN"], [
    comm_saved_cc=$CC
    CC=$OSHCC
    COMM_TRY([OSHMEM], [], [], [AC_LANG_PROGRAM([[#include <shmem.h>]], [[shmem_init();]])])
    CC=$comm_saved_cc
])
AS_IF([test "$HAVE_OSHMEM" = 1], [comm_OSHMEM_version=$OSHCC])
COMM_END([OSHMEM], [oshmem], [OSHMEM], [libopenmpi-dev])
])
