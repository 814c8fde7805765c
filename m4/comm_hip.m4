# COMM_HIP
# Finds the HIP runtime for AMD cards and hipcc. The module is optional, and needs both.
AC_DEFUN([COMM_HIP], [
COMM_WITH([hip], [build the module for AMD GPUs, with the ROCm in DIR (default: if found)])
AC_ARG_WITH([gpu-targets],
    [AS_HELP_STRING([--with-gpu-targets=LIST],
        [AMD architectures that hipcc compiles for (default: gfx90a,gfx1030)])],
    [], [with_gpu_targets=gfx90a,gfx1030])
AS_CASE([$with_gpu_targets], [yes|no|""],
    [AC_MSG_ERROR([--with-gpu-targets needs a list, such as gfx90a,gfx1030])])
AC_ARG_VAR([ROCM_PATH], [where ROCm is installed])
AC_ARG_VAR([HIPCC], [HIP compiler command])
AC_ARG_VAR([HIPFLAGS], [HIP compiler flags])

COMM_BEGIN([HIP], [HIP])
AS_IF([test "$with_hip" != no], [
    COMM_PREFIX_OF([comm_on_path], [hipcc])
    COMM_TRY_PREFIXES([HIP], [${comm_hip_dir:-$ROCM_PATH /opt/rocm $comm_on_path /usr}],
        [hip/hip_runtime_api.h], [-D__HIP_PLATFORM_AMD__], [-lamdhip64],
        [AC_LANG_PROGRAM([[#include <hip/hip_runtime_api.h>]], [[return hipGetDeviceCount(0);]])])
])
COMM_VERSION([HIP], [hip/hip_version.h], [HIP_VERSION_MAJOR], [HIP_VERSION_MINOR])
COMM_END([HIP], [hip], [HIP], [libamdhip64-dev])

: "${HIPFLAGS=-g -O2}"
HIP_ARCH_FLAGS=`echo "--offload-arch=$with_gpu_targets" | sed 's/,/ --offload-arch=/g'`
AC_SUBST([HIP_ARCH_FLAGS])
COMM_KERNEL_COMPILER([HIP], [hip], [HIPCC], [hipcc], [$HIPFLAGS $HIP_ARCH_FLAGS -x hip])
AC_DEFINE_UNQUOTED([HAVE_HIP], [$HAVE_HIP], [1 if the HIP module is built, else 0.])
])
