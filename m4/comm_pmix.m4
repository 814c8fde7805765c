# COMM_PMIX
# Finds the PMIx client library, which is required.
AC_DEFUN([COMM_PMIX], [
COMM_WITH([pmix], [where PMIx is installed (required; default: search)])
COMM_REQUIRED([pmix], [PMIx])
COMM_BEGIN([PMIX], [PMIx])
m4_pushdef([comm_program], [AC_LANG_PROGRAM([[#include <pmix.h>]], [[return PMIx_Init(0, 0, 0);]])])
AS_IF([test -z "$comm_pmix_dir"], [COMM_TRY_PKG_CONFIG([PMIX], [pmix], [], [comm_program])])
COMM_TRY_PREFIXES([PMIX], [${comm_pmix_dir:-/usr /usr/local}], [pmix.h], [], [-lpmix],
    [comm_program])
m4_popdef([comm_program])
COMM_VERSION([PMIX], [pmix_version.h], [PMIX_VERSION_MAJOR], [PMIX_VERSION_MINOR])
COMM_END([PMIX], [pmix], [PMIx], [libpmix-dev])
])
