AC_PREREQ([2.69])
AC_INIT([Communication], [1.0.0], [], [communication])
AC_CONFIG_SRCDIR([include/communication.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
LT_INIT
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config's macros are missing: install pkg-config])])
PKG_PROG_PKG_CONFIG

COMM_COMPILER
COMM_UCX
COMM_PMIX
COMM_HIP
COMM_CUDA
COMM_EMULATOR
COMM_CHECK
COMM_MPI
COMM_OSHMEM
COMM_LAUNCHER
COMM_MAN_PAGES

dnl For one example. The library itself uses no OpenMP.
AC_OPENMP
AM_CONDITIONAL([HAVE_OPENMP], [test -n "$OPENMP_CFLAGS"])

comm_gpu=
AS_IF([test "$HAVE_HIP" = 1], [comm_gpu="HIP $comm_HIP_version"])
AS_IF([test "$HAVE_CUDA" = 1], [comm_gpu="${comm_gpu:+$comm_gpu and }CUDA $comm_CUDA_version"])
AC_DEFINE_UNQUOTED([BUILD_SUMMARY],
    ["$comm_compiler, UCX $comm_UCX_version, PMIx $comm_PMIX_version, GPU runtime ${comm_gpu:-none}"],
    [One line on what the library was built with.])

AC_SUBST([enable_shared])
AC_CONFIG_FILES([Makefile communication.pc communication-shmem.pc])
AC_CONFIG_FILES([tools/comm-oshcc], [chmod +x tools/comm-oshcc])
AC_CONFIG_FILES([tools/comm-oshc++:tools/comm-oshcc.in], [chmod +x tools/comm-oshc++])
AC_OUTPUT

AC_MSG_RESULT([
$PACKAGE_NAME $PACKAGE_VERSION

  prefix        $prefix
  compiler      $comm_compiler ($CC $CFLAGS${WERROR:+ $WERROR})
  UCX           $comm_UCX_summary
  PMIx          $comm_PMIX_summary
  HIP           $comm_HIP_summary
  hipcc         ${HIPCC:-no}${HIPCC:+, for $with_gpu_targets}
  CUDA          $comm_CUDA_summary
  nvcc          ${NVCC:-no}${NVCC:+, for $with_cuda_targets and PTX}
  man pages     $comm_man_summary

For tests and benchmarks:

  launcher      ${LAUNCHER:-no (jobs of several locales will be skipped)}
  Check         $comm_CHECK_summary
  emulator      $comm_emulator_summary
  MPI           $comm_MPI_summary
  OSHMEM        $comm_OSHMEM_summary
])
