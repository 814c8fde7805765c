tool_tests = \
	tests/tools/bench_driver.sh \
	tests/tools/bench_fine.sh \
	tests/tools/bench_kernels.sh \
	tests/tools/bench_plots.sh \
	tests/tools/bench_shmem.sh \
	tests/tools/comm_bench.sh \
	tests/tools/comm_bench_options.sh \
	tests/tools/comm_bench_progress.sh \
	tests/tools/comm_info.sh \
	tests/tools/examples.sh \
	tests/tools/examples_fine.sh \
	tests/tools/examples_fine_nodes.sh \
	tests/tools/examples_kernels.sh \
	tests/tools/examples_kernels_nodes.sh \
	tests/tools/gpu.sh \
	tests/tools/kernels_card.sh \
	tests/tools/nodes.sh

TESTS += $(tool_tests)
EXTRA_DIST += $(tool_tests) tests/tools/bench_plots.py tests/tools/common.sh tests/tools/kernels.sh
