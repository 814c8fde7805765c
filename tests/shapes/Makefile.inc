# Strided copies, gathers and scatters.
shape_scripts = \
	tests/shapes/card.sh \
	tests/shapes/node.sh \
	tests/shapes/nodes.sh \
	tests/shapes/owner.sh \
	tests/shapes/standin.sh
TESTS += $(shape_scripts)
EXTRA_DIST += $(shape_scripts)

if HAVE_CHECK
check_PROGRAMS += tests/shapes/shapes
tests_shapes_shapes_SOURCES = \
	tests/conformance/ends.c \
	tests/conformance/ends.h \
	tests/shapes/edges.c \
	tests/shapes/loss.c \
	tests/shapes/main.c \
	tests/shapes/messages.c \
	tests/shapes/model.c \
	tests/shapes/model.h \
	tests/shapes/pairings.c \
	tests/shapes/refusals.c \
	tests/shapes/suites.h
tests_shapes_shapes_CFLAGS = $(suite_cflags)
tests_shapes_shapes_LDFLAGS = -no-install
tests_shapes_shapes_LDADD = $(suite_libraries)

check_PROGRAMS += tests/shapes/owner
tests_shapes_owner_SOURCES = tests/shapes/owner.c
tests_shapes_owner_CPPFLAGS = $(unit_cppflags)
tests_shapes_owner_CFLAGS = $(unit_cflags)
tests_shapes_owner_LDFLAGS = -no-install
tests_shapes_owner_LDADD = tests/support/libsupport.la tests/gpu/libruntime.la \
	src/libinternal.la $(CHECK_LIBS)
endif
