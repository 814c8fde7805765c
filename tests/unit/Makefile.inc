# Tests of the library's internals.
TESTS += tests/unit/porters.sh tests/unit/reordering.sh
EXTRA_DIST += tests/unit/porters.sh tests/unit/reordering.sh

if HAVE_CHECK
unit_cppflags = $(AM_CPPFLAGS) -I$(top_srcdir)/src
unit_cflags = $(AM_CFLAGS) $(CHECK_CFLAGS)

check_PROGRAMS += tests/unit/parts
TESTS += tests/unit/parts
tests_unit_parts_SOURCES = tests/unit/parts.c
tests_unit_parts_CPPFLAGS = $(unit_cppflags)
tests_unit_parts_CFLAGS = $(unit_cflags)
tests_unit_parts_LDFLAGS = -no-install
tests_unit_parts_LDADD = src/libinternal.la $(CHECK_LIBS)

check_PROGRAMS += tests/unit/porters
tests_unit_porters_SOURCES = tests/unit/porters.c
tests_unit_porters_CPPFLAGS = $(unit_cppflags)
tests_unit_porters_CFLAGS = $(unit_cflags)
tests_unit_porters_LDFLAGS = -no-install
tests_unit_porters_LDADD = tests/support/libsupport.la tests/gpu/libruntime.la \
	src/libinternal.la $(CHECK_LIBS)

check_PROGRAMS += tests/unit/reordering
tests_unit_reordering_SOURCES = tests/unit/held.h tests/unit/reordering.c tests/unit/shuffle.c \
	tests/unit/shuffle.h
tests_unit_reordering_CPPFLAGS = $(unit_cppflags)
tests_unit_reordering_CFLAGS = $(unit_cflags)
tests_unit_reordering_LDFLAGS = -no-install
tests_unit_reordering_LDADD = tests/support/libsupport.la tests/gpu/libruntime.la \
	src/libinternal.la $(CHECK_LIBS)
endif
