EXTRA_DIST += tests/standin/describe-runtime.sh tests/standin/env.sh

if HAVE_HIP
check_LTLIBRARIES += tests/standin/libamdhip64.la
tests_standin_libamdhip64_la_SOURCES = \
	tests/standin/card.c \
	tests/standin/card.h \
	tests/standin/copies.c \
	tests/standin/events.c \
	tests/standin/graphs.c \
	tests/standin/grid.h \
	tests/standin/ipc.c \
	tests/standin/kernels.c \
	tests/standin/kernels.h \
	tests/standin/launches.c \
	tests/standin/mailbox.c \
	tests/standin/memory.c \
	tests/standin/ranges.c \
	tests/standin/ranges.h \
	tests/standin/standin.c \
	tests/standin/standin.h \
	tests/standin/store.c \
	tests/standin/store.h \
	tests/standin/streams.c \
	tests/standin/streams.h \
	tests/standin/work.c \
	tests/standin/work.h
tests_standin_libamdhip64_la_CPPFLAGS = $(AM_CPPFLAGS) $(HIP_CPPFLAGS)
# Libtool makes a shared library only if it is given an -rpath. The library must stay loaded,
# because its worker thread never ends.
tests_standin_libamdhip64_la_LDFLAGS = -shared -rpath /not-installed -Wl,-z,nodelete \
	-version-info `cat tests/standin/runtime.major` \
	-Wl,--version-script=tests/standin/runtime.symbols

standin_description = tests/standin/runtime.major tests/standin/runtime.symbols
EXTRA_tests_standin_libamdhip64_la_DEPENDENCIES = $(standin_description)
CLEANFILES += $(standin_description)

$(standin_description): tests/standin/describe-runtime.sh config.status
	$(AM_V_GEN)$(MKDIR_P) tests/standin && target=$@ && \
	OBJDUMP='$(OBJDUMP)' $(SHELL) $(srcdir)/tests/standin/describe-runtime.sh \
	    "$${target##*.}" $(CC) $(LDFLAGS) $(HIP_LIBS) >$@.tmp && mv $@.tmp $@
endif

include tests/gpu/Makefile.inc
