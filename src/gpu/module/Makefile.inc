# One source gives a module for each runtime. They are built at the top of the tree, so that
# before installation they lie in .libs beside the library.
gpu_module_sources = \
	src/gpu/module/module.c \
	src/gpu/module/platform.c \
	src/gpu/module/platform.h \
	src/gpu/module/vendor.h
gpu_module_ldflags = -module -avoid-version -shared \
	-export-symbols-regex '^communication_gpu_table$$'

if HAVE_HIP
pkglib_LTLIBRARIES += communication_hip.la
communication_hip_la_SOURCES = $(gpu_module_sources)
communication_hip_la_CPPFLAGS = $(AM_CPPFLAGS) $(HIP_CPPFLAGS)
communication_hip_la_LDFLAGS = $(gpu_module_ldflags)
communication_hip_la_LIBADD = $(HIP_LIBS)
endif

if HAVE_CUDA
pkglib_LTLIBRARIES += communication_cuda.la
communication_cuda_la_SOURCES = $(gpu_module_sources)
communication_cuda_la_CPPFLAGS = $(AM_CPPFLAGS) -DCM_GPU_CUDA $(CUDA_CPPFLAGS)
communication_cuda_la_LDFLAGS = $(gpu_module_ldflags)
communication_cuda_la_LIBADD = $(CUDA_LIBS)
endif
