# Lost peers: killed, stopped, cut off, or gone without finalize.
loss_scripts = \
	tests/loss/gpu.sh \
	tests/loss/killed.sh \
	tests/loss/leftovers.sh \
	tests/loss/retry.sh \
	tests/loss/silent.sh
TESTS += $(loss_scripts)
soak_tests += tests/loss/soak.sh
EXTRA_DIST += $(loss_scripts) tests/loss/common.sh

kernel_programs += tests/loss/kernels
tests_loss_kernels_kernels = tests/loss/kernels.hip
tests_loss_kernels_links = tests/loss/libscenario.la $(suite_libraries)
tests_loss_kernels_variants = emulated

if HAVE_CHECK
check_LTLIBRARIES += tests/loss/libscenario.la
tests_loss_libscenario_la_SOURCES = \
	tests/loss/activity.h \
	tests/loss/fault.c \
	tests/loss/fault.h \
	tests/loss/host.c \
	tests/loss/scenario.c \
	tests/loss/stage.c \
	tests/loss/stage.h \
	tests/loss/streams.c
tests_loss_libscenario_la_CFLAGS = $(suite_cflags)

check_PROGRAMS += tests/loss/loss
tests_loss_loss_SOURCES = tests/loss/main.c
tests_loss_loss_CFLAGS = $(suite_cflags)
tests_loss_loss_LDFLAGS = -no-install
tests_loss_loss_LDADD = tests/loss/libscenario.la $(suite_libraries)

check_PROGRAMS += tests/loss/holdup
tests_loss_holdup_SOURCES = tests/loss/holdup.c
tests_loss_holdup_CFLAGS = $(suite_cflags)
tests_loss_holdup_LDFLAGS = -no-install
tests_loss_holdup_LDADD = tests/loss/libscenario.la $(suite_libraries)

check_PROGRAMS += tests/loss/parting
tests_loss_parting_SOURCES = tests/loss/parting.c
tests_loss_parting_CPPFLAGS = $(unit_cppflags)
tests_loss_parting_CFLAGS = $(suite_cflags)
tests_loss_parting_LDFLAGS = -no-install -Wl,--wrap=gethostname
tests_loss_parting_LDADD = tests/loss/libscenario.la tests/support/libsupport.la \
	tests/gpu/libruntime.la src/libinternal.la $(CHECK_LIBS)

check_PROGRAMS += tests/loss/retry
tests_loss_retry_SOURCES = tests/loss/retry.c
tests_loss_retry_CPPFLAGS = $(unit_cppflags)
tests_loss_retry_CFLAGS = $(suite_cflags)
tests_loss_retry_LDFLAGS = -no-install
tests_loss_retry_LDADD = tests/support/libsupport.la tests/gpu/libruntime.la src/libinternal.la \
	$(CHECK_LIBS)
endif
