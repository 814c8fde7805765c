build_tests = \
	tests/build/configure_errors.sh \
	tests/build/exports.sh \
	tests/build/install.sh \
	tests/build/launch.sh \
	tests/build/launch_nodes.sh \
	tests/build/layering.sh

TESTS += $(build_tests)
EXTRA_DIST += $(build_tests) tests/build/common.sh tests/build/use_installed.sh

# Without CMake it says that it has skipped that part.
installcheck-local:
	$(AM_TESTS_ENVIRONMENT) bash $(srcdir)/tests/build/use_installed.sh '$(libdir)' '$(DESTDIR)' \
	    || test $$? = 77

# ---- What the GPU compilers make of the headers. They are slow, so these must be asked for. ----

hipcc_tests = tests/build/amd_fences.sh tests/build/installed_hipcc.sh
nvcc_tests = tests/build/installed_nvcc.sh tests/build/registers.sh
EXTRA_DIST += $(hipcc_tests) $(nvcc_tests) \
	tests/build/amd_fences.py \
	tests/build/app.hip \
	tests/build/installed.sh \
	tests/build/one_copy.hip \
	tests/build/other.hip \
	tests/build/signal_kernels.hip

if CARD_PROGRAMS
if HAVE_HIP
TESTS += $(hipcc_tests)
endif
if HAVE_CUDA
TESTS += $(nvcc_tests)
endif
endif
