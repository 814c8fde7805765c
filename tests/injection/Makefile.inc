# Each call that the library depends on, made to fail in turn.
injection_scripts = \
	tests/injection/host.sh \
	tests/injection/imports.sh \
	tests/injection/launched.sh \
	tests/injection/standin.sh
TESTS += $(injection_scripts)
soak_tests += tests/injection/thorough.sh
EXTRA_DIST += $(injection_scripts) tests/injection/common.sh tests/injection/infallible.txt

if HAVE_CHECK
injection_wrappers = \
	tests/injection/wrap_memory.c \
	tests/injection/wrap_pmix.c \
	tests/injection/wrap_system.c \
	tests/injection/wrap_ucx.c

# The library with its calls intercepted. A shared object of its own leaves the test's calls alone,
# and at the top of the tree it finds the GPU module beside it.
check_LTLIBRARIES += libinjected.la
libinjected_la_SOURCES = \
	$(injection_wrappers) \
	tests/injection/faults.c \
	tests/injection/faults.h \
	tests/injection/holdings.c \
	tests/injection/holdings.h \
	tests/injection/wrap.h \
	tests/injection/wrap_gpu.c
libinjected_la_CPPFLAGS = $(unit_cppflags) $(UCX_CPPFLAGS) $(PMIX_CPPFLAGS)
libinjected_la_LDFLAGS = -avoid-version -shared -rpath /not-installed -Wl,@tests/injection/wraps
libinjected_la_LIBADD = src/libinternal.la
EXTRA_libinjected_la_DEPENDENCIES = tests/injection/wraps

CLEANFILES += tests/injection/wraps
tests/injection/wraps: $(injection_wrappers)
	$(AM_V_GEN)$(MKDIR_P) tests/injection && \
	(cd $(srcdir) && $(SED) -n 's/^WRAP[A-Z_]*(\([A-Za-z_0-9]*\),.*/--wrap=\1/p' \
	    $(injection_wrappers)) >$@

check_PROGRAMS += tests/injection/walk
tests_injection_walk_SOURCES = \
	tests/injection/copies.c \
	tests/injection/kernels.c \
	tests/injection/kernels.h \
	tests/injection/leaks.c \
	tests/injection/leaks.h \
	tests/injection/main.c \
	tests/injection/memory.c \
	tests/injection/scenarios.c \
	tests/injection/scenarios.h \
	tests/injection/trial.c \
	tests/injection/trial.h
tests_injection_walk_CFLAGS = $(suite_cflags)
tests_injection_walk_LDFLAGS = -no-install
tests_injection_walk_LDADD = tests/support/libsupport.la tests/gpu/libruntime.la libinjected.la \
	$(CHECK_LIBS)
endif
