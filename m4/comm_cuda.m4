# COMM_CUDA
# Finds the CUDA runtime and nvcc. The module is optional, and needs both. The runtime is linked
# statically, so the module needs only the driver where it runs.
AC_DEFUN([COMM_CUDA], [
COMM_WITH([cuda], [build the module for NVIDIA GPUs, with the toolkit in DIR (default: if found)])
AC_ARG_WITH([cuda-targets],
    [AS_HELP_STRING([--with-cuda-targets=LIST],
        [NVIDIA architectures that nvcc compiles for, oldest first; later cards use the PTX of the
         first (default: sm_80,sm_90)])],
    [], [with_cuda_targets=sm_80,sm_90])
AS_CASE([$with_cuda_targets], [sm_*], [],
    [AC_MSG_ERROR([--with-cuda-targets needs a list, such as sm_80,sm_90])])
AC_ARG_VAR([CUDA_HOME], [where the CUDA toolkit is installed])
AC_ARG_VAR([NVCC], [CUDA compiler command])
AC_ARG_VAR([NVCCFLAGS], [CUDA compiler flags])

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

: "${NVCCFLAGS=-O2}"
# One pass of the front end gives the PTX from which every target is built, and which later cards
# compile for themselves.
comm_ptx=`echo "$with_cuda_targets" | sed 's/,.*//; s/^sm_/compute_/'`
CUDA_ARCH_FLAGS="-arch=$comm_ptx -code=$with_cuda_targets,$comm_ptx"
AC_SUBST([CUDA_ARCH_FLAGS])
COMM_KERNEL_COMPILER([CUDA], [cuda], [NVCC], [nvcc], [$NVCCFLAGS $CUDA_ARCH_FLAGS -x cu])
AC_DEFINE_UNQUOTED([HAVE_CUDA], [$HAVE_CUDA], [1 if the CUDA module is built, else 0.])
])
