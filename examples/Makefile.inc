noinst_PROGRAMS += \
	examples/bucket_sort \
	examples/halo \
	examples/hash_table \
	examples/hello \
	examples/histogram \
	examples/index_gather \
	examples/jacobi \
	examples/linked_list \
	examples/routes \
	examples/transpose

examples_bucket_sort_SOURCES = examples/bucket_sort.c
examples_bucket_sort_LDADD = libcommunication.la
examples_bucket_sort_LDFLAGS = $(AM_LDFLAGS) -no-install

examples_halo_SOURCES = examples/halo.c
examples_halo_LDADD = libcommunication.la
examples_halo_LDFLAGS = $(AM_LDFLAGS) -no-install

examples_hash_table_SOURCES = examples/hash_table.c
examples_hash_table_LDADD = libcommunication.la
examples_hash_table_LDFLAGS = $(AM_LDFLAGS) -no-install

examples_hello_SOURCES = examples/hello.c
examples_hello_LDADD = libcommunication.la
examples_hello_LDFLAGS = $(AM_LDFLAGS) -no-install

examples_histogram_SOURCES = examples/histogram.c
examples_histogram_LDADD = libcommunication.la
examples_histogram_LDFLAGS = $(AM_LDFLAGS) -no-install

examples_index_gather_SOURCES = examples/index_gather.c
examples_index_gather_LDADD = libcommunication.la
examples_index_gather_LDFLAGS = $(AM_LDFLAGS) -no-install

examples_jacobi_SOURCES = examples/jacobi.c
examples_jacobi_LDADD = libcommunication.la -lm
examples_jacobi_LDFLAGS = $(AM_LDFLAGS) -no-install

examples_linked_list_SOURCES = examples/linked_list.c
examples_linked_list_LDADD = libcommunication.la
examples_linked_list_LDFLAGS = $(AM_LDFLAGS) -no-install

examples_routes_SOURCES = examples/routes.c
examples_routes_LDADD = libcommunication.la
examples_routes_LDFLAGS = $(AM_LDFLAGS) -no-install

examples_transpose_SOURCES = examples/transpose.c
examples_transpose_LDADD = libcommunication.la
examples_transpose_LDFLAGS = $(AM_LDFLAGS) -no-install

if HAVE_OPENMP
noinst_PROGRAMS += examples/breadth_first
examples_breadth_first_SOURCES = examples/breadth_first.c
examples_breadth_first_LDADD = libcommunication.la
examples_breadth_first_LDFLAGS = $(AM_LDFLAGS) -no-install
examples_breadth_first_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
endif

# ---- With kernels ----

kernel_programs += examples/experts examples/producer_consumer examples/stencil
examples_experts_kernels = examples/experts.hip examples/gpu_job.h
examples_producer_consumer_kernels = examples/producer_consumer.hip examples/gpu_job.h
examples_stencil_kernels = examples/stencil.hip examples/gpu_job.h

kernel_programs += examples/all_gather_gemm examples/gemm_all_reduce
examples_all_gather_gemm_kernels = examples/all_gather_gemm.hip examples/gemm.h examples/gpu_job.h
examples_gemm_all_reduce_kernels = examples/gemm_all_reduce.hip examples/gemm.h examples/gpu_job.h

kernel_programs += examples/mpi_halo
examples_mpi_halo_kernels = examples/mpi_halo.hip
examples_mpi_halo_flags = $(MPI_CFLAGS)
examples_mpi_halo_links = $(MPI_LIBS)
if !HAVE_MPI
examples_mpi_halo_variants = none
endif
