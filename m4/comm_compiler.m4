# COMM_COMPILER
# Sets WERROR, the conditional HAVE_VERSION_SCRIPT, SYSTEM_LIBS and comm_compiler.
AC_DEFUN([COMM_COMPILER], [
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WERROR=
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_SUBST([SYSTEM_LIBS], ["-ldl -lpthread"])

AC_CACHE_CHECK([whether the linker takes a version script], [comm_cv_version_script], [
    echo 'V { global: main; local: *; };' > conftest.map
    comm_saved_ldflags=$LDFLAGS
    LDFLAGS="$LDFLAGS -Wl,--version-script=conftest.map"
    AC_LINK_IFELSE([AC_LANG_PROGRAM], [comm_cv_version_script=yes], [comm_cv_version_script=no])
    LDFLAGS=$comm_saved_ldflags
    rm -f conftest.map
])
AM_CONDITIONAL([HAVE_VERSION_SCRIPT], [test "$comm_cv_version_script" = yes])

AC_CHECK_DECL([__clang__], [comm_compiler=clang], [comm_compiler=gcc])
comm_compiler="$comm_compiler `$CC -dumpfullversion -dumpversion 2>/dev/null`"
])
