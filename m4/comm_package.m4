# The steps that every dependency's macro shares. For a package NAME they keep:
#
#   HAVE_NAME                  0 or 1
#   NAME_CPPFLAGS, NAME_LIBS   empty unless it was found
#   comm_NAME_version          for the build summary
#   comm_NAME_summary          the version, or why the package is off

# COMM_WITH(option, HELP)
# Declares --with-option[=DIR]. Sets with_option to auto, yes or no, and comm_option_dir to DIR.
AC_DEFUN([COMM_WITH], [
AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1@<:@=DIR@:>@], [$2])], [], [with_$1=auto])
comm_$1_dir=
AS_CASE([$with_$1], [auto|yes|no], [], [comm_$1_dir=$with_$1; with_$1=yes])
])

# COMM_SYSTEM_HEADERS(VARIABLE)
# Turns each -I in VARIABLE into -isystem, which keeps our warnings out of others' headers.
# Naming /usr/include that way would break #include_next, so it is dropped.
AC_DEFUN([COMM_SYSTEM_HEADERS], [
comm_flags=
for comm_flag in $$1; do
    AS_CASE([$comm_flag],
        [-I/usr/include], [continue],
        [-I*], [comm_flag="-isystem ${comm_flag@%:@-I}"])
    comm_flags="${comm_flags:+$comm_flags }$comm_flag"
done
$1=$comm_flags
])

# COMM_TRY(NAME, CPPFLAGS, LIBS, PROGRAM)
# Unless NAME is already found, adopts these flags if PROGRAM links with them.
AC_DEFUN([COMM_TRY], [
AS_IF([test "$HAVE_$1" = 0], [
    comm_cppflags="$2"
    COMM_SYSTEM_HEADERS([comm_cppflags])
    comm_saved_cppflags=$CPPFLAGS
    comm_saved_libs=$LIBS
    CPPFLAGS="$comm_cppflags $CPPFLAGS"
    LIBS="$3 $LIBS"
    AC_LINK_IFELSE([$4], [HAVE_$1=1 $1_CPPFLAGS=$comm_cppflags $1_LIBS="$3"])
    CPPFLAGS=$comm_saved_cppflags
    LIBS=$comm_saved_libs
])
])

# COMM_TRY_PKG_CONFIG(NAME, MODULE, EXTRA-LIBS, PROGRAM)
AC_DEFUN([COMM_TRY_PKG_CONFIG], [
PKG_CHECK_EXISTS([$2], [
    comm_module_cflags=`$PKG_CONFIG --cflags $2`
    comm_module_libs=`$PKG_CONFIG --libs $2`
    COMM_TRY([$1], [$comm_module_cflags], [$comm_module_libs$3], [$4])
])
])

# COMM_TRY_PREFIXES(NAME, PREFIXES, HEADER, CPPFLAGS, LIBS, PROGRAM)
# Takes the first prefix that holds HEADER and works, and leaves it in comm_NAME_prefix. The header
# must be there, or a system-wide copy would make any directory seem to work.
AC_DEFUN([COMM_TRY_PREFIXES], [
for comm_prefix in $2; do
    test "$HAVE_$1" = 0 && test -f "$comm_prefix/include/$3" || continue
    comm_search=
    for comm_libdir in "$comm_prefix/lib64" "$comm_prefix/lib"; do
        AS_IF([test "$comm_prefix" != /usr && test -d "$comm_libdir"],
            [comm_search="$comm_search-L$comm_libdir -Wl,-rpath,$comm_libdir "])
    done
    COMM_TRY([$1], [-I$comm_prefix/include $4], [$comm_search$5], [$6])
    AS_IF([test "$HAVE_$1" = 1], [comm_$1_prefix=$comm_prefix])
done
])

# COMM_BEGIN(NAME, TITLE)
AC_DEFUN([COMM_BEGIN], [
AC_MSG_CHECKING([for $2])
HAVE_$1=0 $1_CPPFLAGS= $1_LIBS= comm_$1_prefix= comm_$1_version=
])

# COMM_VERSION(NAME, HEADER, MAJOR, MINOR)
# Reads the version from two constant expressions.
AC_DEFUN([COMM_VERSION], [
AS_IF([test "$HAVE_$1" = 1], [
    comm_saved_cppflags=$CPPFLAGS
    CPPFLAGS="$$1_CPPFLAGS $CPPFLAGS"
    AC_COMPUTE_INT([comm_version], [($3) * 1000 + ($4)], [@%:@include <$2>], [comm_version=0])
    comm_$1_version=$((comm_version / 1000)).$((comm_version % 1000))
    CPPFLAGS=$comm_saved_cppflags
])
])

# COMM_END(NAME, option, TITLE, DEBIAN-PACKAGE)
# Stops if the package was asked for and is missing; otherwise publishes the result.
AC_DEFUN([COMM_END], [
AS_IF([test "$HAVE_$1" = 1],
        [comm_$1_summary="${comm_$1_version:-yes}${comm_$1_prefix:+ in $comm_$1_prefix}"],
    [test "$with_$2" = no],
        [comm_$1_summary="no (--without-$2)"],
    [comm_$1_summary="no (not found; Debian's package is $4)"])
AC_MSG_RESULT([$comm_$1_summary])
AS_IF([test "$HAVE_$1" = 0 && test "$with_$2" = yes],
    [AC_MSG_ERROR([no usable $3${comm_$2_dir:+ in $comm_$2_dir}: install it (Debian's package is $4), or give its prefix with --with-$2=DIR])])
AC_SUBST([HAVE_$1])
AC_SUBST([$1_CPPFLAGS])
AC_SUBST([$1_LIBS])
AM_CONDITIONAL([HAVE_$1], [test "$HAVE_$1" = 1])
])

# COMM_REQUIRED(option, TITLE)
AC_DEFUN([COMM_REQUIRED], [
AS_IF([test "$with_$1" = no], [AC_MSG_ERROR([the library cannot be built without $2])])
with_$1=yes
])

# COMM_PREFIX_OF(VARIABLE, PROGRAM)
# Sets VARIABLE to the directory above the one on PATH that holds PROGRAM, or to nothing.
AC_DEFUN([COMM_PREFIX_OF], [
$1=`command -v $2 2>/dev/null`
$1=${$1%/bin/*}
])
