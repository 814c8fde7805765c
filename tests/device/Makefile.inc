# Tests of the calls that kernels make.
device_scripts = \
	tests/device/alone.sh \
	tests/device/card.sh \
	tests/device/node.sh \
	tests/device/nodes.sh \
	tests/device/queue.sh \
	tests/device/sanitizer.sh
TESTS += $(device_scripts)
EXTRA_DIST += $(device_scripts)

kernel_programs += tests/device/device
tests_device_device_kernels = \
	tests/device/addresses.hip \
	tests/device/atomics.hip \
	tests/device/card.hip \
	tests/device/copies.hip \
	tests/device/errors.hip \
	tests/device/fences.hip \
	tests/device/full_card.hip \
	tests/device/lifetime.hip \
	tests/device/loading.hip \
	tests/device/main.hip \
	tests/device/mishaps.hip \
	tests/device/model.h \
	tests/device/model.hip \
	tests/device/ordering.hip \
	tests/device/queue.hip \
	tests/device/shapes.hip \
	tests/device/signals.hip \
	tests/device/suite.h \
	tests/device/words.hip
tests_device_device_links = $(suite_libraries)

kernel_libraries += tests/device/plugin
tests_device_plugin_kernels = tests/device/plugin.h tests/device/plugin.hip

if HAVE_CHECK
check_PROGRAMS += tests/device/no_kernels
tests_device_no_kernels_SOURCES = tests/device/no_kernels.c
tests_device_no_kernels_CFLAGS = $(suite_cflags)
tests_device_no_kernels_LDFLAGS = -no-install
tests_device_no_kernels_LDADD = $(suite_libraries)
endif
