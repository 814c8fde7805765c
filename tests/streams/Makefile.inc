# The stream-ordered calls, and the mailbox beneath them.
stream_scripts = \
	tests/streams/card.sh \
	tests/streams/guarded.sh \
	tests/streams/mailbox.sh \
	tests/streams/standin.sh
TESTS += $(stream_scripts)
EXTRA_DIST += $(stream_scripts)

kernel_programs += tests/streams/lazy
tests_streams_lazy_kernels = tests/streams/lazy.hip
tests_streams_lazy_links = $(suite_libraries)
tests_streams_lazy_variants = hipcc nvcc

if HAVE_CHECK
check_PROGRAMS += tests/streams/streams
tests_streams_streams_SOURCES = \
	tests/streams/copies.c \
	tests/streams/failures.c \
	tests/streams/main.c \
	tests/streams/order.c \
	tests/streams/suite.h
tests_streams_streams_CFLAGS = $(suite_cflags)
tests_streams_streams_LDFLAGS = -no-install
tests_streams_streams_LDADD = $(suite_libraries)

check_PROGRAMS += tests/streams/mailbox
tests_streams_mailbox_SOURCES = tests/streams/mailbox.c
tests_streams_mailbox_CPPFLAGS = $(unit_cppflags)
tests_streams_mailbox_CFLAGS = $(unit_cflags)
tests_streams_mailbox_LDFLAGS = -no-install
tests_streams_mailbox_LDADD = tests/support/libsupport.la tests/gpu/libruntime.la \
	src/libinternal.la $(CHECK_LIBS)
endif
