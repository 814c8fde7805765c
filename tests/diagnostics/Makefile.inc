# COMM_CHECK, COMM_REPORT and COMM_TRACE, and the examples that are whole applications.
diagnostics_scripts = \
	tests/diagnostics/card.sh \
	tests/diagnostics/check.sh \
	tests/diagnostics/endings.sh \
	tests/diagnostics/example_mpi.sh \
	tests/diagnostics/examples.sh \
	tests/diagnostics/report.sh \
	tests/diagnostics/standin.sh \
	tests/diagnostics/trace.sh
TESTS += $(diagnostics_scripts)
EXTRA_DIST += $(diagnostics_scripts) tests/diagnostics/common.sh tests/diagnostics/read_trace.py

if HAVE_CHECK
check_PROGRAMS += tests/diagnostics/mistakes tests/diagnostics/workloads
tests_diagnostics_mistakes_SOURCES = \
	tests/diagnostics/changes.c \
	tests/diagnostics/main.c \
	tests/diagnostics/memory.c \
	tests/diagnostics/mismatches.c \
	tests/diagnostics/suites.h
tests_diagnostics_mistakes_CFLAGS = $(suite_cflags)
tests_diagnostics_mistakes_LDFLAGS = -no-install
tests_diagnostics_mistakes_LDADD = $(suite_libraries)

tests_diagnostics_workloads_SOURCES = tests/diagnostics/workloads.c
tests_diagnostics_workloads_CFLAGS = $(suite_cflags)
tests_diagnostics_workloads_LDFLAGS = -no-install
tests_diagnostics_workloads_LDADD = $(suite_libraries)
endif
