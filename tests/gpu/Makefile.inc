# ---- A program's own use of the GPU, for tests and benchmarks ----

noinst_LTLIBRARIES += tests/gpu/libruntime.la
tests_gpu_libruntime_la_SOURCES = tests/gpu/runtime.c tests/gpu/runtime.h tests/gpu/vendor_calls.h
tests_gpu_libruntime_la_CPPFLAGS = $(AM_CPPFLAGS) -DMODULE_BUILD_DIR='"$(abs_top_builddir)/.libs"'
tests_gpu_libruntime_la_LIBADD = $(SYSTEM_LIBS)
EXTRA_tests_gpu_libruntime_la_DEPENDENCIES =

# These lie in .libs beside the library, so one directory in LD_LIBRARY_PATH serves a moved tree.
test_runtime_ldflags = -module -avoid-version -shared -rpath /not-installed \
	-export-symbols-regex '^test_gpu_vendor_calls$$'

if HAVE_HIP
noinst_LTLIBRARIES += test_runtime_hip.la
EXTRA_tests_gpu_libruntime_la_DEPENDENCIES += test_runtime_hip.la
test_runtime_hip_la_SOURCES = tests/gpu/vendor_calls.c
test_runtime_hip_la_CPPFLAGS = $(AM_CPPFLAGS) $(HIP_CPPFLAGS)
test_runtime_hip_la_LDFLAGS = $(test_runtime_ldflags)
test_runtime_hip_la_LIBADD = $(HIP_LIBS)
endif

if HAVE_CUDA
noinst_LTLIBRARIES += test_runtime_cuda.la
EXTRA_tests_gpu_libruntime_la_DEPENDENCIES += test_runtime_cuda.la
test_runtime_cuda_la_SOURCES = tests/gpu/vendor_calls.c
test_runtime_cuda_la_CPPFLAGS = $(AM_CPPFLAGS) -DCM_GPU_CUDA $(CUDA_CPPFLAGS)
test_runtime_cuda_la_LDFLAGS = $(test_runtime_ldflags)
test_runtime_cuda_la_LIBADD = $(CUDA_LIBS)
endif

# ---- Unit tests of the HIP module and of the stand-in beneath it ----

TESTS += tests/gpu/unit.sh
EXTRA_DIST += tests/gpu/unit.sh

if HAVE_HIP
if HAVE_CHECK
check_PROGRAMS += tests/gpu/unit
tests_gpu_unit_SOURCES = \
	tests/gpu/unit.c \
	tests/gpu/unit.h \
	tests/gpu/unit_ipc.c \
	tests/gpu/unit_launches.c \
	tests/gpu/unit_module.c \
	tests/gpu/unit_runtime.c \
	tests/gpu/unit_standin.c
tests_gpu_unit_CPPFLAGS = $(AM_CPPFLAGS) $(HIP_CPPFLAGS)
tests_gpu_unit_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS)
tests_gpu_unit_LDFLAGS = -no-install
tests_gpu_unit_LDADD = tests/gpu/libruntime.la $(HIP_LIBS) $(CHECK_LIBS)
endif
endif

# ---- The module's kernels against models, on the stand-in and on a card ----

TESTS += tests/gpu/kernels_card.sh tests/gpu/kernels_standin.sh
EXTRA_DIST += tests/gpu/kernels_card.sh tests/gpu/kernels_standin.sh

if HAVE_CHECK
check_PROGRAMS += tests/gpu/kernels
tests_gpu_kernels_SOURCES = \
	tests/gpu/kernels.c \
	tests/gpu/kernels.h \
	tests/gpu/kernels_moves.c \
	tests/gpu/kernels_shapes.c
tests_gpu_kernels_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS)
tests_gpu_kernels_LDFLAGS = -no-install
tests_gpu_kernels_LDADD = $(CHECK_LIBS) $(SYSTEM_LIBS)
endif
