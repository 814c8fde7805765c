# Tests of the remote-data cache.
cache_scripts = tests/cache/card.sh tests/cache/node.sh tests/cache/nodes.sh tests/cache/standin.sh
TESTS += $(cache_scripts)
EXTRA_DIST += $(cache_scripts)

if HAVE_CHECK
check_PROGRAMS += tests/cache/cache
tests_cache_cache_SOURCES = \
	tests/cache/edges.c \
	tests/cache/freshness.c \
	tests/cache/main.c \
	tests/cache/messages.c \
	tests/cache/settings.c \
	tests/cache/tearing.c \
	tests/cache/words.c \
	tests/cache/words.h
tests_cache_cache_CFLAGS = $(suite_cflags)
tests_cache_cache_LDFLAGS = -no-install
tests_cache_cache_LDADD = $(suite_libraries)
endif
