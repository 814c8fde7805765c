# Many locales, and what each pays.
TESTS += tests/scale/growth.sh
EXTRA_DIST += tests/scale/costs.sh tests/scale/growth.sh
soak_tests += tests/scale/no_sharing.sh

if HAVE_CHECK
check_PROGRAMS += tests/scale/scale
tests_scale_scale_SOURCES = tests/scale/scale.c
tests_scale_scale_CFLAGS = $(suite_cflags)
tests_scale_scale_LDFLAGS = -no-install
tests_scale_scale_LDADD = $(suite_libraries)
endif
