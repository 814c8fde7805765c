# COMM_UCX
# Finds UCX, which is required.
AC_DEFUN([COMM_UCX], [
COMM_WITH([ucx], [where UCX is installed (required; default: search)])
COMM_REQUIRED([ucx], [UCX])
COMM_BEGIN([UCX], [UCX])
m4_pushdef([comm_program], [AC_LANG_PROGRAM([[
#include <ucm/api/ucm.h>
#include <ucp/api/ucp.h>
]], [[return ucp_am_send_nbx(0, 0, 0, 0, 0, 0, 0) != 0 || ucm_test_events(0) != 0;]])])
AS_IF([test -z "$comm_ucx_dir"], [COMM_TRY_PKG_CONFIG([UCX], [ucx], [ -lucs -lucm], [comm_program])])
COMM_TRY_PREFIXES([UCX], [${comm_ucx_dir:-/usr /usr/local}], [ucp/api/ucp.h], [],
    [-lucp -lucs -lucm], [comm_program])
m4_popdef([comm_program])
COMM_VERSION([UCX], [ucp/api/ucp_version.h], [UCP_API_MAJOR], [UCP_API_MINOR])
COMM_END([UCX], [ucx], [UCX], [libucx-dev])
])
