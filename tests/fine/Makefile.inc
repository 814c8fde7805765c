# Tests of unordered copies, aggregators, atomics and signals, and the model test.
fine_scripts = \
	tests/fine/cache_on.sh \
	tests/fine/card.sh \
	tests/fine/disturbed.sh \
	tests/fine/disturbed_standin.sh \
	tests/fine/limits.sh \
	tests/fine/node.sh \
	tests/fine/nodes.sh \
	tests/fine/standin.sh
TESTS += $(fine_scripts)
EXTRA_DIST += $(fine_scripts)

if HAVE_CHECK
check_LTLIBRARIES += tests/fine/libsuites.la
tests_fine_libsuites_la_SOURCES = \
	tests/conformance/ends.c \
	tests/fine/actor.c \
	tests/fine/aggregators.c \
	tests/fine/atomics.c \
	tests/fine/bad_input.c \
	tests/fine/batching.c \
	tests/fine/contention.c \
	tests/fine/delivery.c \
	tests/fine/model.c \
	tests/fine/model.h \
	tests/fine/order.c \
	tests/fine/ordering.c \
	tests/fine/prompt.c \
	tests/fine/signals.c \
	tests/fine/stream.c \
	tests/fine/stream.h \
	tests/fine/suites.c \
	tests/fine/suites.h \
	tests/fine/tools.c \
	tests/fine/tools.h \
	tests/fine/types.c \
	tests/fine/types.h \
	tests/fine/unordered.c \
	tests/fine/waits.c
tests_fine_libsuites_la_CFLAGS = $(suite_cflags)

check_PROGRAMS += tests/fine/fine
tests_fine_fine_SOURCES = tests/fine/main.c
tests_fine_fine_CFLAGS = $(suite_cflags)
tests_fine_fine_LDFLAGS = -no-install
tests_fine_fine_LDADD = tests/fine/libsuites.la $(suite_libraries)

check_PROGRAMS += tests/fine/limits
tests_fine_limits_SOURCES = tests/fine/limits.c
tests_fine_limits_CFLAGS = $(suite_cflags)
tests_fine_limits_LDFLAGS = -no-install
tests_fine_limits_LDADD = tests/fine/libsuites.la $(suite_libraries)

# This one replaces the transport, so it links the library's internals.
check_PROGRAMS += tests/fine/disturbed
tests_fine_disturbed_SOURCES = \
	tests/fine/delay.c \
	tests/fine/delay.h \
	tests/fine/disturbed.c \
	tests/unit/shuffle.c
tests_fine_disturbed_CPPFLAGS = $(unit_cppflags)
tests_fine_disturbed_CFLAGS = $(suite_cflags)
tests_fine_disturbed_LDFLAGS = -no-install
tests_fine_disturbed_LDADD = tests/fine/libsuites.la tests/support/libsupport.la \
	tests/gpu/libruntime.la src/libinternal.la $(CHECK_LIBS)
endif
