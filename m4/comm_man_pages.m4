# COMM_MAN_PAGES
# Sets MAN_PAGES to the folder from which they are installed, or to nothing. They are built where
# lowdown and Python are found. A release also brings them ready made.
AC_DEFUN([COMM_MAN_PAGES], [
AC_ARG_WITH([lowdown],
    [AS_HELP_STRING([--with-lowdown], [build the man pages @<:@default: if lowdown is found@:>@])],
    [], [with_lowdown=auto])
AC_ARG_VAR([LOWDOWN], [the converter from Markdown to man pages])
AC_CHECK_PROGS([LOWDOWN], [lowdown])

comm_man_obstacle=
AS_IF([test "$with_lowdown" = no], [comm_man_obstacle="--without-lowdown was given"],
    [test -z "$LOWDOWN"], [comm_man_obstacle="they need lowdown"],
    [! echo | $LOWDOWN -tman --out-no-smarty >/dev/null 2>&1],
    [comm_man_obstacle="they need lowdown 1.0 or later"],
    [! python3 -c 'import sys; sys.exit(sys.version_info < (3, 7))' 2>/dev/null],
    [comm_man_obstacle="they need Python 3.7 or later"])

AS_IF([test -z "$comm_man_obstacle"], [MAN_PAGES=man/built comm_man_summary=yes],
    [test "$with_lowdown" = yes], [AC_MSG_ERROR([cannot build the man pages: $comm_man_obstacle])],
    [test -d "$srcdir/man/released"],
    [MAN_PAGES='$(srcdir)/man/released' comm_man_summary="yes, as released"],
    [MAN_PAGES= comm_man_summary="no ($comm_man_obstacle)"])
AC_SUBST([MAN_PAGES])
AM_CONDITIONAL([BUILD_MAN_PAGES], [test -z "$comm_man_obstacle"])
])
