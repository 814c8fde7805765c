# COMM_KERNEL_COMPILER(NAME, option, VARIABLE, PROGRAM, FLAGS)
# Follows the search for a GPU runtime. A module needs its kernels, so NAME is turned off, or is an
# error if it was asked for, unless PROGRAM is found and compiles GPU code with FLAGS.
AC_DEFUN([COMM_KERNEL_COMPILER], [
comm_problem=
AS_IF([test "$HAVE_$1" = 1], [
    AC_PATH_PROG([$3], [$4], [], [$comm_$1_prefix/bin$PATH_SEPARATOR$PATH])
    AS_IF([test -z "$$3"], [comm_problem="$4 was not found; install it or set $3"], [
        AC_MSG_CHECKING([whether $$3 compiles for the GPU targets])
        echo '__attribute__((device)) void nothing() {}' >conftest.hip
        AS_IF([AC_RUN_LOG([$$3 $5 -c conftest.hip -o conftest.$OBJEXT >&2])],
            [AC_MSG_RESULT([yes])],
            [AC_MSG_RESULT([no])
             comm_problem="$$3 cannot compile for the GPU targets; see config.log"])
        rm -f conftest.hip conftest.$OBJEXT
    ])
])
AS_IF([test -n "$comm_problem"], [
    AS_IF([test "$with_$2" = yes], [AC_MSG_ERROR([$1 is installed, but $comm_problem])])
    AC_MSG_WARN([building without $1: $comm_problem])
    HAVE_$1=0 $1_CPPFLAGS= $1_LIBS= comm_$1_summary="no ($comm_problem)"
    AM_CONDITIONAL([HAVE_$1], [false])
])
AS_IF([test "$HAVE_$1" = 0], [$3=])
])
