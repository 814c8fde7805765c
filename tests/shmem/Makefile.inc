# Tests of the OpenSHMEM library.
shmem_scripts = \
	tests/shmem/callers.sh \
	tests/shmem/endings.sh \
	tests/shmem/installed.sh \
	tests/shmem/loss.sh \
	tests/shmem/node.sh \
	tests/shmem/nodes.sh \
	tests/shmem/symbols.sh
TESTS += $(shmem_scripts)
soak_tests += tests/shmem/many_sets.sh
EXTRA_DIST += $(shmem_scripts)

if HAVE_CHECK
check_PROGRAMS += tests/shmem/families
tests_shmem_families_SOURCES = \
	tests/shmem/atomics.c \
	tests/shmem/collectives.c \
	tests/shmem/main.c \
	tests/shmem/memory.c \
	tests/shmem/ordering.c \
	tests/shmem/rma.c \
	tests/shmem/shortcuts.c \
	tests/shmem/support.c \
	tests/shmem/support.h \
	tests/shmem/teams.c \
	tests/shmem/waits.c
tests_shmem_families_CPPFLAGS = $(shmem_cppflags)
tests_shmem_families_CFLAGS = $(suite_cflags)
tests_shmem_families_LDFLAGS = -no-install
tests_shmem_families_LDADD = libcommunication-shmem.la $(suite_libraries)

check_PROGRAMS += tests/shmem/endings
tests_shmem_endings_SOURCES = tests/shmem/endings.c
tests_shmem_endings_CPPFLAGS = $(shmem_cppflags)
tests_shmem_endings_LDFLAGS = -no-install
tests_shmem_endings_LDADD = libcommunication-shmem.la $(suite_libraries)

# callers.sh compiles it again, with other compilers and as C++.
check_PROGRAMS += tests/shmem/caller
tests_shmem_caller_SOURCES = tests/shmem/caller.c
tests_shmem_caller_CPPFLAGS = $(shmem_cppflags)
tests_shmem_caller_LDFLAGS = -no-install
tests_shmem_caller_LDADD = libcommunication-shmem.la

# installed.sh builds it again, as a user would.
check_PROGRAMS += tests/shmem/ring
tests_shmem_ring_SOURCES = tests/shmem/ring.c
tests_shmem_ring_CPPFLAGS = $(shmem_cppflags)
tests_shmem_ring_LDFLAGS = -no-install
tests_shmem_ring_LDADD = libcommunication-shmem.la
endif
