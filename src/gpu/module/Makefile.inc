# One source gives a module for each runtime. They are built at the top of the tree, so that
# before installation they lie in .libs beside the library.
gpu_module_sources = \
	src/gpu/module/launch.c \
	src/gpu/module/launch.h \
	src/gpu/module/module.c \
	src/gpu/module/platform.c \
	src/gpu/module/platform.h \
	src/gpu/module/streams.c \
	src/gpu/module/streams.h \
	src/gpu/module/vendor.h \
	src/gpu/module/visit.h
gpu_module_ldflags = -module -avoid-version -shared \
	-export-symbols-regex '^communication_gpu_table$$'

gpu_kernel_sources = \
	src/gpu/module/kernels.h \
	src/gpu/module/kernels.hip \
	src/gpu/module/reduction.h \
	src/gpu/module/steps.h \
	src/gpu/module/words.h
gpu_kernel_inputs = $(gpu_kernel_sources) src/gpu/elements.h src/gpu/table.h \
	include/communication/abi.h \
	include/communication/detail/address.h \
	include/communication/detail/arithmetic.h \
	include/communication/detail/device/crew.h \
	include/communication/detail/device/layout.h \
	include/communication/detail/device/machine.h \
	include/communication/detail/device/machine_cuda.h \
	include/communication/detail/device/machine_hip.h \
	include/communication/detail/device/mailbox.h \
	include/communication/detail/device/mailbox_layout.h \
	include/communication/detail/device/move.h \
	include/communication/detail/device/update.h
EXTRA_DIST += $(gpu_kernel_sources)

# A GPU compiler gets none of the C compiler's flags, nor libtool's spelling of -fPIC. Its host code
# must not need the C++ library, since the C compiler links the module.
gpu_kernel_compile = $(LIBTOOL) $(AM_V_lt) --tag=CC --mode=compile
gpu_kernel_flags = -shared -prefer-non-pic -std=c++17 -I$(top_srcdir)/include -c -o $@
gpu_kernel_source = $(srcdir)/src/gpu/module/kernels.hip

if HAVE_HIP
pkglib_LTLIBRARIES += communication_hip.la
communication_hip_la_SOURCES = $(gpu_module_sources)
communication_hip_la_CPPFLAGS = $(AM_CPPFLAGS) $(HIP_CPPFLAGS)
communication_hip_la_LDFLAGS = $(gpu_module_ldflags)
communication_hip_la_LIBADD = kernels_hip.lo $(HIP_LIBS)

kernels_hip.lo: $(gpu_kernel_inputs)
	$(AM_V_GEN)$(gpu_kernel_compile) $(HIPCC) $(gpu_kernel_flags) $(warnings) \
	    -fPIC -fno-exceptions $(HIP_ARCH_FLAGS) $(HIPFLAGS) -x hip $(gpu_kernel_source)
endif

if HAVE_CUDA
pkglib_LTLIBRARIES += communication_cuda.la
communication_cuda_la_SOURCES = $(gpu_module_sources)
communication_cuda_la_CPPFLAGS = $(AM_CPPFLAGS) -DCM_GPU_CUDA $(CUDA_CPPFLAGS)
communication_cuda_la_LDFLAGS = $(gpu_module_ldflags)
communication_cuda_la_LIBADD = kernels_cuda.lo $(CUDA_LIBS)

kernels_cuda.lo: $(gpu_kernel_inputs)
	$(AM_V_GEN)$(gpu_kernel_compile) $(NVCC) $(gpu_kernel_flags) \
	    $(WERROR:-Werror=--Werror all-warnings) \
	    --compiler-options=-fPIC,-fno-exceptions,-fno-threadsafe-statics \
	    $(CUDA_ARCH_FLAGS) $(NVCCFLAGS) -x cu $(gpu_kernel_source)
endif
