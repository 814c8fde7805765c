# The library among whatever else its process does, and under its limits.
process_scripts = \
	tests/process/capacity.sh \
	tests/process/children.sh \
	tests/process/dev_shm.sh \
	tests/process/shuffled.sh \
	tests/process/shuffled_kernels.sh \
	tests/process/spare_cores.sh \
	tests/process/staggered.sh \
	tests/process/standin.sh \
	tests/process/threads.sh \
	tests/process/ulimits.sh
TESTS += $(process_scripts)
EXTRA_DIST += $(process_scripts) tests/process/common.sh

soak_tests += \
	tests/process/soak_capacity.sh \
	tests/process/soak_shuffled.sh \
	tests/process/soak_staggered.sh \
	tests/process/soak_ulimits.sh

if HAVE_CHECK
check_LTLIBRARIES += tests/process/libworkload.la
tests_process_libworkload_la_SOURCES = tests/process/workload.c tests/process/workload.h
tests_process_libworkload_la_CFLAGS = $(suite_cflags)

check_PROGRAMS += tests/process/capacity
tests_process_capacity_SOURCES = tests/process/capacity.c
tests_process_capacity_CFLAGS = $(suite_cflags)
tests_process_capacity_LDFLAGS = -no-install
tests_process_capacity_LDADD = $(suite_libraries)

check_PROGRAMS += tests/process/children
tests_process_children_SOURCES = tests/process/children.c
tests_process_children_CFLAGS = $(suite_cflags)
tests_process_children_LDFLAGS = -no-install
tests_process_children_LDADD = tests/process/libworkload.la $(suite_libraries)

check_PROGRAMS += tests/process/endings
tests_process_endings_SOURCES = tests/process/endings.c
tests_process_endings_CFLAGS = $(suite_cflags)
tests_process_endings_LDFLAGS = -no-install
tests_process_endings_LDADD = tests/process/libworkload.la $(suite_libraries)

check_PROGRAMS += tests/process/spare_cores
tests_process_spare_cores_SOURCES = tests/process/spare_cores.c
tests_process_spare_cores_CFLAGS = $(suite_cflags)
tests_process_spare_cores_LDFLAGS = -no-install
tests_process_spare_cores_LDADD = $(suite_libraries)

check_PROGRAMS += tests/process/threads
tests_process_threads_SOURCES = tests/process/threads.c
tests_process_threads_CFLAGS = $(suite_cflags)
tests_process_threads_LDFLAGS = -no-install
tests_process_threads_LDADD = tests/process/libworkload.la $(suite_libraries)

check_PROGRAMS += tests/process/ulimits
tests_process_ulimits_SOURCES = tests/process/ulimits.c
tests_process_ulimits_CFLAGS = $(suite_cflags)
tests_process_ulimits_LDFLAGS = -no-install
tests_process_ulimits_LDADD = tests/process/libworkload.la $(suite_libraries)

check_PROGRAMS += tests/process/unregistered
tests_process_unregistered_SOURCES = tests/process/unregistered.c
tests_process_unregistered_CPPFLAGS = $(AM_CPPFLAGS) $(UCX_CPPFLAGS)
tests_process_unregistered_CFLAGS = $(suite_cflags)
tests_process_unregistered_LDFLAGS = -no-install
tests_process_unregistered_LDADD = tests/process/libworkload.la $(suite_libraries)

# Libtool makes a shared library only of one that has an -rpath.
check_LTLIBRARIES += tests/process/libcommunication.la
tests_process_libcommunication_la_SOURCES = tests/process/shuffled.c tests/unit/shuffle.c
tests_process_libcommunication_la_CPPFLAGS = $(unit_cppflags)
tests_process_libcommunication_la_LDFLAGS = $(libcommunication_la_LDFLAGS) -rpath /not-installed
tests_process_libcommunication_la_LIBADD = src/libinternal.la
endif
