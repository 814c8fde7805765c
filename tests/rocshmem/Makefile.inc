# Tests of rocSHMEM's spelling.
rocshmem_scripts = tests/rocshmem/card.sh tests/rocshmem/emulated.sh tests/rocshmem/with_mpi.sh \
	tests/rocshmem/without_mpi.sh
TESTS += $(rocshmem_scripts)
EXTRA_DIST += $(rocshmem_scripts) tests/rocshmem/common.sh

kernel_programs += tests/rocshmem/rocshmem
tests_rocshmem_rocshmem_kernels = \
	tests/device/card.hip \
	tests/rocshmem/atomics.hip \
	tests/rocshmem/collectives.hip \
	tests/rocshmem/copies.hip \
	tests/rocshmem/main.hip \
	tests/rocshmem/suite.h \
	tests/rocshmem/waits.hip
tests_rocshmem_rocshmem_flags = -I$(top_srcdir)/include/communication/shmem
tests_rocshmem_rocshmem_links = $(suite_libraries)

kernel_programs += tests/rocshmem/with_mpi
tests_rocshmem_with_mpi_kernels = tests/rocshmem/with_mpi.hip
tests_rocshmem_with_mpi_flags = $(tests_rocshmem_rocshmem_flags) $(MPI_CFLAGS)
tests_rocshmem_with_mpi_links = $(suite_libraries) $(MPI_LIBS)
if !HAVE_MPI
tests_rocshmem_with_mpi_variants = none
endif

# It sees MPI's header, if there is one, and must link without the library.
kernel_programs += tests/rocshmem/without_mpi
tests_rocshmem_without_mpi_kernels = tests/rocshmem/without_mpi.hip
tests_rocshmem_without_mpi_flags = $(tests_rocshmem_with_mpi_flags)
tests_rocshmem_without_mpi_links = $(suite_libraries)
