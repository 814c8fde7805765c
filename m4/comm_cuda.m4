# COMM_CUDA
# Finds the CUDA runtime and, apart from it, nvcc. Both are optional. The runtime is linked
# statically, so the module needs only the driver where it runs.
AC_DEFUN([COMM_CUDA], [
COMM_WITH([cuda], [build the module for NVIDIA GPUs, with the toolkit in DIR (default: if found)])
AC_ARG_VAR([CUDA_HOME], [where the CUDA toolkit is installed])
AC_ARG_VAR([NVCC], [CUDA compiler command])

COMM_BEGIN([CUDA], [CUDA])
AS_IF([test "$with_cuda" != no], [
    COMM_PREFIX_OF([comm_on_path], [nvcc])
    COMM_TRY_PREFIXES([CUDA], [${comm_cuda_dir:-$CUDA_HOME /usr/local/cuda $comm_on_path /usr}],
        [cuda_runtime_api.h], [], [-lcudart_static -ldl -lrt -lpthread],
        [AC_LANG_PROGRAM([[#include <cuda_runtime_api.h>]], [[return cudaGetDeviceCount(0);]])])
    # A static runtime needs no run path, and nvcc would refuse the option.
    CUDA_LIBS=`echo "$CUDA_LIBS" | sed 's/-Wl,-rpath,@<:@^ @:>@* //g'`
])
COMM_VERSION([CUDA], [cuda_runtime_api.h], [CUDART_VERSION / 1000], [CUDART_VERSION % 1000 / 10])
COMM_END([CUDA], [cuda], [CUDA], [nvidia-cuda-toolkit])
AC_DEFINE_UNQUOTED([HAVE_CUDA], [$HAVE_CUDA], [1 if the CUDA module is built, else 0.])

AS_IF([test "$HAVE_CUDA" = 1],
    [AC_PATH_PROG([NVCC], [nvcc], [], [$comm_CUDA_prefix/bin$PATH_SEPARATOR$PATH])],
    [NVCC=])
AM_CONDITIONAL([HAVE_NVCC], [test -n "$NVCC"])
])
