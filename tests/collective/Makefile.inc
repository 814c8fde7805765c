# Teams and collectives.
collective_scripts = \
	tests/collective/card.sh \
	tests/collective/internals.sh \
	tests/collective/node.sh \
	tests/collective/nodes.sh \
	tests/collective/standin.sh \
	tests/collective/vectorised.sh
TESTS += $(collective_scripts)
EXTRA_DIST += $(collective_scripts) tests/collective/large.sh

if HAVE_CHECK
check_PROGRAMS += tests/collective/collective
tests_collective_collective_SOURCES = \
	tests/collective/large.c \
	tests/collective/main.c \
	tests/collective/mixed.c \
	tests/collective/pending.c \
	tests/collective/refusals.c \
	tests/collective/sizes.c \
	tests/collective/streams.c \
	tests/collective/suites.h \
	tests/collective/teams.c \
	tests/collective/trial.c \
	tests/collective/trial.h \
	tests/collective/types.c
tests_collective_collective_CFLAGS = $(suite_cflags)
tests_collective_collective_LDFLAGS = -no-install
tests_collective_collective_LDADD = $(suite_libraries) -lm

check_PROGRAMS += tests/collective/disturbed
tests_collective_disturbed_SOURCES = tests/collective/disturbed.c tests/collective/trial.c \
	tests/unit/shuffle.c
tests_collective_disturbed_CPPFLAGS = $(unit_cppflags)
tests_collective_disturbed_CFLAGS = $(unit_cflags)
tests_collective_disturbed_LDFLAGS = -no-install -Wl,--wrap=cm_agree
tests_collective_disturbed_LDADD = tests/support/libsupport.la tests/gpu/libruntime.la \
	src/libinternal.la $(CHECK_LIBS)

check_PROGRAMS += tests/collective/loops
tests_collective_loops_SOURCES = tests/collective/loops.c
tests_collective_loops_CPPFLAGS = $(unit_cppflags)
tests_collective_loops_CFLAGS = $(unit_cflags)
tests_collective_loops_LDFLAGS = -no-install
tests_collective_loops_LDADD = tests/support/libsupport.la src/libinternal.la $(CHECK_LIBS) -lm

check_PROGRAMS += tests/collective/generic
tests_collective_generic_SOURCES = tests/collective/generic.cpp
tests_collective_generic_CXXFLAGS = $(AM_CXXFLAGS) -std=c++11 -pedantic
tests_collective_generic_LDFLAGS = -no-install
tests_collective_generic_LDADD = libcommunication.la
endif
