build_tests = \
	tests/build/configure_errors.sh \
	tests/build/exports.sh \
	tests/build/launch.sh \
	tests/build/launch_nodes.sh \
	tests/build/layering.sh

TESTS += $(build_tests)
EXTRA_DIST += $(build_tests) tests/build/common.sh
