# COMM_EMULATOR
# Decides which variants of the programs with kernels `make check` builds.
AC_DEFUN([COMM_EMULATOR], [
AC_ARG_ENABLE([card-programs],
    [AS_HELP_STRING([--enable-card-programs],
        [let `make check' build kernel tests and examples with hipcc and nvcc, even with no GPU])])
AS_IF([test "$enable_card_programs" = yes], [CARD_VARIANTS="hipcc nvcc"], [CARD_VARIANTS=])
AC_SUBST([CARD_VARIANTS])
AM_CONDITIONAL([CARD_PROGRAMS], [test "$enable_card_programs" = yes])

AC_MSG_CHECKING([whether kernels can be emulated])
HAVE_EMULATOR=0
AC_LANG_PUSH([C++])
AS_IF([test "$HAVE_HIP" = 0], [comm_emulator_summary="no (it needs HIP)"],
    [AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if !defined(__x86_64__) || defined(__clang__) || __GNUC__ < 8
#error
#endif
]])], [HAVE_EMULATOR=1 comm_emulator_summary=yes],
        [comm_emulator_summary="no (it needs g++ on x86-64)"])])
AC_LANG_POP([C++])
AC_MSG_RESULT([$comm_emulator_summary])
AC_SUBST([HAVE_EMULATOR])
AM_CONDITIONAL([HAVE_EMULATOR], [test "$HAVE_EMULATOR" = 1])
])
