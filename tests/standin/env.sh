# shellcheck shell=sh
# Sourced by a test script, with top_builddir set: every program that the script starts from then
# on gets the stand-in in place of the HIP runtime. standin.h describes it and its settings.

standin_directory=$(cd "${top_builddir:?}" && pwd)/tests/standin/.libs
LD_LIBRARY_PATH=$standin_directory${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
COMM_GPU_RUNTIME=hip
export LD_LIBRARY_PATH COMM_GPU_RUNTIME
