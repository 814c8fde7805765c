# ---- Programs with kernels. kernels.mk says how to declare one. ----

EXTRA_DIST += tests/emulator/kernels.mk examples/cuda/hip/hip_runtime.h $(kernel_sources)
check_DATA += kernels-checked
clean-local: kernels-clean

# With the dash, Automake leaves this line to make.
-include $(srcdir)/tests/emulator/kernels.mk

# ---- The emulator. include/hip/hip_runtime.h describes it. ----

if HAVE_EMULATOR
check_LTLIBRARIES += tests/emulator/libemulator.la
tests_emulator_libemulator_la_SOURCES = \
	tests/emulator/block.cpp \
	tests/emulator/block.h \
	tests/emulator/fiber.cpp \
	tests/emulator/fiber.h \
	tests/emulator/include/emulator/calls.h \
	tests/emulator/include/emulator/machine.h \
	tests/emulator/include/emulator/prelude.h \
	tests/emulator/include/hip/hip_runtime.h \
	tests/emulator/lane.cpp \
	tests/emulator/lane.h \
	tests/emulator/memory.cpp \
	tests/emulator/memory.h \
	tests/emulator/modules.cpp \
	tests/emulator/modules.h \
	tests/emulator/ordering.cpp \
	tests/emulator/ordering.h \
	tests/emulator/place.cpp \
	tests/emulator/place.h \
	tests/emulator/report.cpp \
	tests/emulator/report.h \
	tests/emulator/sanitizers.h \
	tests/emulator/wave.cpp \
	tests/emulator/wave.h
tests_emulator_libemulator_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/tests/emulator/include \
	$(HIP_CPPFLAGS)
# It reads frame pointers, and must not call memmove, which ThreadSanitizer watches.
tests_emulator_libemulator_la_CXXFLAGS = $(AM_CXXFLAGS) -fno-omit-frame-pointer \
	-fno-optimize-sibling-calls -fno-builtin-memmove -fno-builtin-memset -fcf-protection=none \
	-fno-semantic-interposition
tests_emulator_libemulator_la_LDFLAGS = -shared -avoid-version -rpath /not-installed \
	-Wl,-z,nodelete,-Bsymbolic-functions
tests_emulator_libemulator_la_LIBADD = tests/standin/libamdhip64.la $(SYSTEM_LIBS)
endif

# ---- Its own tests ----

emulator_tests = tests/emulator/hangs.sh tests/emulator/lockstep.sh
TESTS += $(emulator_tests)
EXTRA_DIST += $(emulator_tests) tests/emulator/races.sh

kernel_programs += tests/emulator/selftest
tests_emulator_selftest_kernels = \
	tests/emulator/selftest.h \
	tests/emulator/selftest.hip \
	tests/emulator/selftest_card.hip \
	tests/emulator/selftest_faults.hip \
	tests/emulator/selftest_waves.hip
tests_emulator_selftest_links = $(SYSTEM_LIBS)
tests_emulator_selftest_variants = emulated

kernel_libraries += tests/emulator/late
tests_emulator_late_kernels = tests/emulator/selftest_late.hip
tests_emulator_late_variants = emulated
