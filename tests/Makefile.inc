# ---- Scripts. Each says what it starts, and skips with the reason if it cannot. ----

suite_scripts = \
	tests/conformance/alone.sh \
	tests/conformance/card_node.sh \
	tests/conformance/card_nodes.sh \
	tests/conformance/node.sh \
	tests/conformance/nodes.sh \
	tests/conformance/standin_node.sh \
	tests/conformance/standin_nodes.sh \
	tests/conformance/three_nodes.sh \
	tests/job/abort.sh \
	tests/job/card.sh \
	tests/job/card_direct.sh \
	tests/job/cgroup.sh \
	tests/job/gpu.sh \
	tests/job/handover.sh \
	tests/job/layer.sh \
	tests/job/lifecycle.sh \
	tests/job/memory_bound.sh \
	tests/job/one_sided.sh \
	tests/job/one_sided_nodes.sh \
	tests/job/resources.sh \
	tests/job/settings.sh \
	tests/job/timeout.sh \
	tests/job/with_mpi.sh \
	tests/headers/callers.sh \
	tests/headers/programs.sh \
	tests/headers/types.sh
TESTS += $(suite_scripts)
EXTRA_DIST += $(suite_scripts) tests/conformance/large.sh tests/headers/caller.c \
	tests/headers/pair.c tests/support/jobs.sh

# Too slow and too large for every run.
.PHONY: check-large
check-large:
	$(MAKE) $(AM_MAKEFLAGS) check TESTS="tests/conformance/large.sh tests/collective/large.sh"

if HAVE_CHECK

# ---- What the programs share ----

suite_cflags = $(AM_CFLAGS) $(CHECK_CFLAGS)
suite_libraries = tests/support/libsupport.la tests/gpu/libruntime.la libcommunication.la \
	$(CHECK_LIBS)

check_LTLIBRARIES += tests/support/libsupport.la
tests_support_libsupport_la_SOURCES = \
	tests/support/buffer.c \
	tests/support/buffer.h \
	tests/support/capture.c \
	tests/support/capture.h \
	tests/support/harness.c \
	tests/support/harness.h \
	tests/support/job.c \
	tests/support/job.h \
	tests/support/pattern.c \
	tests/support/pattern.h \
	tests/support/system.c \
	tests/support/system.h \
	tests/support/traffic.c \
	tests/support/traffic.h
tests_support_libsupport_la_CFLAGS = $(suite_cflags)

# ---- The conformance suite, which is the same in every job ----

check_PROGRAMS += tests/conformance/conformance
tests_conformance_conformance_SOURCES = \
	tests/conformance/addresses.c \
	tests/conformance/allocation.c \
	tests/conformance/batch.c \
	tests/conformance/batch.h \
	tests/conformance/completion.c \
	tests/conformance/ends.c \
	tests/conformance/ends.h \
	tests/conformance/exposure.c \
	tests/conformance/handles.c \
	tests/conformance/large.c \
	tests/conformance/main.c \
	tests/conformance/overlap.c \
	tests/conformance/pairings.c \
	tests/conformance/random.c \
	tests/conformance/refusals.c \
	tests/conformance/ring.c \
	tests/conformance/ring.h \
	tests/conformance/sizes.c \
	tests/conformance/suites.h \
	tests/conformance/teams.c \
	tests/conformance/threads.c
tests_conformance_conformance_CFLAGS = $(suite_cflags)
tests_conformance_conformance_LDFLAGS = -no-install
tests_conformance_conformance_LDADD = $(suite_libraries)

# ---- Tests that need a job of their own ----

check_PROGRAMS += tests/job/gpu
tests_job_gpu_SOURCES = tests/job/gpu.c
tests_job_gpu_CFLAGS = $(suite_cflags)
tests_job_gpu_LDFLAGS = -no-install
tests_job_gpu_LDADD = $(suite_libraries)

check_PROGRAMS += tests/job/handover
tests_job_handover_SOURCES = tests/job/handover.c
tests_job_handover_CPPFLAGS = $(unit_cppflags) $(UCX_CPPFLAGS)
tests_job_handover_CFLAGS = $(unit_cflags)
tests_job_handover_LDFLAGS = -no-install
tests_job_handover_LDADD = tests/support/libsupport.la tests/gpu/libruntime.la \
	src/libinternal.la $(CHECK_LIBS)

check_PROGRAMS += tests/job/layer
tests_job_layer_SOURCES = tests/job/layer.c
tests_job_layer_CFLAGS = $(suite_cflags)
tests_job_layer_LDFLAGS = -no-install
tests_job_layer_LDADD = $(suite_libraries)

check_PROGRAMS += tests/job/lifecycle
tests_job_lifecycle_SOURCES = tests/job/lifecycle.c
tests_job_lifecycle_CFLAGS = $(suite_cflags)
tests_job_lifecycle_LDFLAGS = -no-install
tests_job_lifecycle_LDADD = $(suite_libraries)

check_PROGRAMS += tests/job/one_sided
tests_job_one_sided_SOURCES = tests/job/one_sided.c
tests_job_one_sided_CFLAGS = $(suite_cflags)
tests_job_one_sided_LDFLAGS = -no-install
tests_job_one_sided_LDADD = $(suite_libraries)

check_PROGRAMS += tests/job/resources
tests_job_resources_SOURCES = tests/job/resources.c
tests_job_resources_CFLAGS = $(suite_cflags)
tests_job_resources_LDFLAGS = -no-install
tests_job_resources_LDADD = $(suite_libraries)

check_PROGRAMS += tests/job/settings
tests_job_settings_SOURCES = tests/job/settings.c
tests_job_settings_CFLAGS = $(suite_cflags)
tests_job_settings_LDFLAGS = -no-install
tests_job_settings_LDADD = $(suite_libraries)

if HAVE_MPI
check_PROGRAMS += tests/job/with_mpi
tests_job_with_mpi_SOURCES = tests/job/with_mpi.c
tests_job_with_mpi_CFLAGS = $(suite_cflags) $(MPI_CFLAGS)
tests_job_with_mpi_LDFLAGS = -no-install
tests_job_with_mpi_LDADD = $(suite_libraries) $(MPI_LIBS)
endif

# ---- The public headers, in which any warning is a failure ----

check_PROGRAMS += tests/headers/generic
tests_headers_generic_SOURCES = tests/headers/generic.c
tests_headers_generic_CFLAGS = $(suite_cflags) -pedantic -Werror
tests_headers_generic_LDFLAGS = -no-install
tests_headers_generic_LDADD = $(suite_libraries)

check_PROGRAMS += tests/headers/generic_cxx
tests_headers_generic_cxx_SOURCES = tests/headers/generic_cxx.cpp
tests_headers_generic_cxx_CXXFLAGS = $(AM_CXXFLAGS) $(CHECK_CFLAGS) -pedantic -Werror
tests_headers_generic_cxx_LDFLAGS = -no-install
tests_headers_generic_cxx_LDADD = $(suite_libraries)

check_PROGRAMS += tests/headers/own_names
tests_headers_own_names_SOURCES = tests/headers/own_names.c
tests_headers_own_names_CFLAGS = $(AM_CFLAGS) -pedantic -Werror
tests_headers_own_names_LDFLAGS = -no-install
tests_headers_own_names_LDADD = libcommunication.la

endif
