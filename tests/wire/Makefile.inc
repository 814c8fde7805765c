# What arrives from outside: messages and settings.
wire_scripts = \
	tests/wire/isolation.sh \
	tests/wire/messages.sh \
	tests/wire/other_user.sh \
	tests/wire/settings.sh \
	tests/wire/standin.sh
TESTS += $(wire_scripts)
EXTRA_DIST += $(wire_scripts)

rig_sources = tests/wire/rig.c tests/wire/rig.h tests/wire/samples.c tests/wire/samples.h
wire_cppflags = $(AM_CPPFLAGS) -I$(top_srcdir)/src

if HAVE_CHECK
check_LTLIBRARIES += tests/wire/librig.la
tests_wire_librig_la_SOURCES = $(rig_sources)
tests_wire_librig_la_CPPFLAGS = $(wire_cppflags)
wire_libraries = tests/wire/librig.la src/libinternal.la

check_PROGRAMS += tests/wire/refusals
tests_wire_refusals_SOURCES = tests/wire/refusals.c
tests_wire_refusals_CPPFLAGS = $(wire_cppflags)
tests_wire_refusals_CFLAGS = $(suite_cflags)
tests_wire_refusals_LDFLAGS = -no-install
tests_wire_refusals_LDADD = $(wire_libraries) $(CHECK_LIBS)

check_PROGRAMS += tests/wire/sweep_messages
tests_wire_sweep_messages_SOURCES = tests/wire/sweep.c tests/wire/target.h tests/wire/target_messages.c
tests_wire_sweep_messages_CPPFLAGS = $(wire_cppflags)
tests_wire_sweep_messages_LDFLAGS = -no-install
tests_wire_sweep_messages_LDADD = $(wire_libraries)

check_PROGRAMS += tests/wire/sweep_settings
tests_wire_sweep_settings_SOURCES = tests/wire/sweep.c tests/wire/target_settings.c
tests_wire_sweep_settings_CPPFLAGS = $(wire_cppflags)
tests_wire_sweep_settings_LDFLAGS = -no-install
tests_wire_sweep_settings_LDADD = $(wire_libraries)

wire_job_libraries = tests/support/libsupport.la tests/gpu/libruntime.la src/libinternal.la \
	$(CHECK_LIBS)

check_PROGRAMS += tests/wire/two_jobs
tests_wire_two_jobs_SOURCES = tests/wire/two_jobs.c
tests_wire_two_jobs_CPPFLAGS = $(wire_cppflags)
tests_wire_two_jobs_CFLAGS = $(suite_cflags)
tests_wire_two_jobs_LDFLAGS = -no-install
tests_wire_two_jobs_LDADD = $(wire_job_libraries)

check_PROGRAMS += tests/wire/admission
tests_wire_admission_SOURCES = tests/wire/admission.c
tests_wire_admission_CPPFLAGS = $(wire_cppflags)
tests_wire_admission_CFLAGS = $(suite_cflags)
tests_wire_admission_LDFLAGS = -no-install -Wl,--wrap=communication_version
tests_wire_admission_LDADD = $(wire_job_libraries)
endif

# ---- make fuzz: the same targets under libFuzzer, with a copy of the library built by clang ----

FUZZ_CC = clang
FUZZ_CFLAGS = -g -O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
FUZZ_OPTIONS = -seed=1 -runs=50000

EXTRA_LIBRARIES = tests/wire/libfuzzed.a
tests_wire_libfuzzed_a_SOURCES = $(library_sources) $(rig_sources) tests/wire/fuzzer.c
tests_wire_libfuzzed_a_CPPFLAGS = $(src_libinternal_la_CPPFLAGS)

fuzzers = tests/wire/fuzz_messages tests/wire/fuzz_settings
EXTRA_PROGRAMS += $(fuzzers)
CLEANFILES += $(fuzzers) tests/wire/libfuzzed.a
tests_wire_fuzz_messages_SOURCES = tests/wire/target_messages.c
tests_wire_fuzz_messages_CPPFLAGS = $(wire_cppflags)
tests_wire_fuzz_messages_LDADD = tests/wire/libfuzzed.a $(src_libinternal_la_LIBADD)
tests_wire_fuzz_settings_SOURCES = tests/wire/target_settings.c
tests_wire_fuzz_settings_CPPFLAGS = $(wire_cppflags)
tests_wire_fuzz_settings_LDADD = $(tests_wire_fuzz_messages_LDADD)

# An input that fails is left in tests/wire, and its fuzzer takes it as an argument.
.PHONY: fuzz
fuzz:
	$(MAKE) $(AM_MAKEFLAGS) CC='$(FUZZ_CC)' CFLAGS='$(FUZZ_CFLAGS)' WERROR= \
	    LDFLAGS='$(LDFLAGS) -fsanitize=fuzzer' $(fuzzers)
	for fuzzer in $(fuzzers); do \
	    rm -rf $$fuzzer.corpus && mkdir $$fuzzer.corpus && \
	    UCX_ERROR_SIGNALS= UCX_MEM_EVENTS=no $$fuzzer -timeout=60 -max_len=2048 -verbosity=0 \
	        -print_funcs=0 -print_final_stats=1 -artifact_prefix=$$fuzzer- $(FUZZ_OPTIONS) \
	        $$fuzzer.corpus && rm -r $$fuzzer.corpus || exit 1; \
	done
