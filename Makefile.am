# Each folder's Makefile.inc adds to these lists, with paths from the top of the tree.
lib_LTLIBRARIES =
pkglib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
noinst_HEADERS =
check_SCRIPTS =
check_DATA =
kernel_programs =
kernel_libraries =
TESTS =
soak_tests =
CLEANFILES =
EXTRA_DIST = README.md docs quickstart

ACLOCAL_AMFLAGS = -I m4
AM_DISTCHECK_CONFIGURE_FLAGS = --enable-werror --without-lowdown

warnings = -Wall -Wextra -Wshadow -Wconversion $(WERROR)
AM_CPPFLAGS = -I$(top_srcdir)/include -D_GNU_SOURCE
AM_CFLAGS = -std=c11 -pthread $(warnings) -Wmissing-prototypes
AM_CXXFLAGS = -std=c++17 -pthread $(warnings)

# ---- The library ----

include src/Makefile.inc

# Unit tests link this one, in which the internal functions are still within reach.
noinst_LTLIBRARIES += src/libinternal.la
src_libinternal_la_SOURCES = $(library_sources)
src_libinternal_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/src $(UCX_CPPFLAGS) $(PMIX_CPPFLAGS) \
	-DMODULE_DIR='"$(pkglibdir)"'
src_libinternal_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
src_libinternal_la_LIBADD = $(UCX_LIBS) $(PMIX_LIBS) $(SYSTEM_LIBS)

lib_LTLIBRARIES += libcommunication.la
libcommunication_la_SOURCES =
libcommunication_la_LIBADD = src/libinternal.la
# Its threads may outlast a program's dlclose.
libcommunication_la_LDFLAGS = -version-info 0:0:0 -Wl,-z,nodelete
EXTRA_libcommunication_la_DEPENDENCIES = src/communication.map
EXTRA_DIST += src/communication.map
if HAVE_VERSION_SCRIPT
libcommunication_la_LDFLAGS += -Wl,--version-script=$(srcdir)/src/communication.map
endif

publicdir = $(includedir)/communication
detaildir = $(publicdir)/detail
include_HEADERS = include/communication.h
public_HEADERS = include/communication/abi.h include/communication/device.h \
	include/communication/tile.h
detail_HEADERS = \
	include/communication/detail/address.h \
	include/communication/detail/arithmetic.h \
	include/communication/detail/atomic.h \
	include/communication/detail/collective_c.h \
	include/communication/detail/collective_cxx.h \
	include/communication/detail/copy.h \
	include/communication/detail/either.h \
	include/communication/detail/generic_c.h \
	include/communication/detail/generic_cxx.h \
	include/communication/detail/inline.h \
	include/communication/detail/narrow.h \
	include/communication/detail/lanes.h
devicedir = $(detaildir)/device
device_HEADERS = \
	include/communication/detail/device/addresses.h \
	include/communication/detail/device/atomics.h \
	include/communication/detail/device/completion.h \
	include/communication/detail/device/crew.h \
	include/communication/detail/device/layout.h \
	include/communication/detail/device/machine.h \
	include/communication/detail/device/machine_cuda.h \
	include/communication/detail/device/machine_hip.h \
	include/communication/detail/device/mailbox.h \
	include/communication/detail/device/mailbox_layout.h \
	include/communication/detail/device/move.h \
	include/communication/detail/device/queue.h \
	include/communication/detail/device/shapes.h \
	include/communication/detail/device/signals.h \
	include/communication/detail/device/transfer.h \
	include/communication/detail/device/update.h \
	include/communication/detail/device/wait_until.h \
	include/communication/detail/device/waiting.h
tiledir = $(detaildir)/tile
tile_HEADERS = \
	include/communication/detail/tile/chiplets.h \
	include/communication/detail/tile/collectives.h \
	include/communication/detail/tile/copy.h \
	include/communication/detail/tile/elements.h \
	include/communication/detail/tile/order.h \
	include/communication/detail/tile/plans.h \
	include/communication/detail/tile/registers.h \
	include/communication/detail/tile/rounds.h \
	include/communication/detail/tile/sums.h \
	include/communication/detail/tile/survey.h \
	include/communication/detail/tile/tiles.h \
	include/communication/detail/tile/views.h \
	include/communication/detail/tile/workspace.h

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = communication.pc

# ---- Running tests ----

TEST_EXTENSIONS = .sh
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = export \
	top_srcdir='$(abs_top_srcdir)' top_builddir='$(abs_top_builddir)' \
	CC='$(CC)' CXX='$(CXX)' CFLAGS='$(CFLAGS)' CXXFLAGS='$(CXXFLAGS)' LDFLAGS='$(LDFLAGS)' \
	HAVE_HIP=$(HAVE_HIP) HAVE_CUDA=$(HAVE_CUDA) HAVE_EMULATOR=$(HAVE_EMULATOR) HAVE_MPI=$(HAVE_MPI) \
	MPI_CFLAGS='$(MPI_CFLAGS)' MAN_PAGES='$(MAN_PAGES)' \
	HIPCC='$(HIPCC)' HIP_ARCH_FLAGS='$(HIP_ARCH_FLAGS)' \
	NVCC='$(NVCC)' CUDA_ARCH_FLAGS='$(CUDA_ARCH_FLAGS)' \
	LAUNCHER='$(LAUNCHER)' HOSTS='$(HOSTS)';

EXTRA_DIST += tests/launch tests/launch.d tests/with-slurm

# Runs TESTS with only what `make` builds, for scripts that need no more.
.PHONY: check-scripts
check-scripts:
	$(MAKE) $(AM_MAKEFLAGS) check check_PROGRAMS= check_LTLIBRARIES= check_DATA=

# Runs TESTS under a private Slurm of one node.
.PHONY: check-slurm
check-slurm:
	$(srcdir)/tests/with-slurm $(MAKE) $(AM_MAKEFLAGS) check LAUNCHER='srun --mpi=pmix'

# The tests that take minutes.
.PHONY: soak
soak:
	$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(soak_tests)'
EXTRA_DIST += $(soak_tests)

# Named through a variable, so that Automake keeps its own rule and this adds a prerequisite.
build_and_run_tests = check-am
$(build_and_run_tests): require-check
.PHONY: require-check
require-check:
	@test $(HAVE_CHECK) = 1 || { \
	    echo "The tests need the Check framework (Debian's package is check)." \
	        "Install it and run configure again." >&2; exit 1; }

# ---- Everything else ----

include src/gpu/module/Makefile.inc
include src/shmem/Makefile.inc
include cmake/Makefile.inc
include man/Makefile.inc
include tools/Makefile.inc
include examples/Makefile.inc
include bench/Makefile.inc
include tests/build/Makefile.inc
include tests/abi/Makefile.inc
include tests/standin/Makefile.inc
include tests/emulator/Makefile.inc
include tests/docs/Makefile.inc
include tests/Makefile.inc
include tests/cache/Makefile.inc
include tests/unit/Makefile.inc
include tests/shapes/Makefile.inc
include tests/fine/Makefile.inc
include tests/collective/Makefile.inc
include tests/diagnostics/Makefile.inc
include tests/streams/Makefile.inc
include tests/device/Makefile.inc
include tests/rocshmem/Makefile.inc
include tests/tile/Makefile.inc
include tests/loss/Makefile.inc
include tests/process/Makefile.inc
include tests/injection/Makefile.inc
include tests/wire/Makefile.inc
include tests/scale/Makefile.inc
include tests/shmem/Makefile.inc
