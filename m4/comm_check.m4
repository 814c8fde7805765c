# COMM_CHECK
# Finds the Check test framework, which only `make check` needs.
AC_DEFUN([COMM_CHECK], [
COMM_WITH([check], [build the tests, with the Check framework in DIR (default: if found)])
COMM_BEGIN([CHECK], [Check])
m4_pushdef([comm_program], [AC_LANG_PROGRAM([[#include <check.h>]], [[return !suite_create("");]])])
AS_IF([test "$with_check" = no], [],
    [test -z "$comm_check_dir"], [COMM_TRY_PKG_CONFIG([CHECK], [check], [], [comm_program])],
    [for comm_subunit in "" -lsubunit; do
        COMM_TRY_PREFIXES([CHECK], [$comm_check_dir], [check.h], [],
            [-lcheck $comm_subunit -lrt -lm -lpthread], [comm_program])
    done])
m4_popdef([comm_program])
COMM_VERSION([CHECK], [check.h], [CHECK_MAJOR_VERSION], [CHECK_MINOR_VERSION])
COMM_END([CHECK], [check], [Check], [check])
AC_SUBST([CHECK_CFLAGS], [$CHECK_CPPFLAGS])
])
