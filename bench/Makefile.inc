# The same workloads are compiled once per library. bench/run.py runs them side by side.
harness_sources = bench/backend.h bench/harness.c bench/harness.h bench/measure.c bench/measure.h \
	bench/pattern.c bench/pattern.h
bench_sources = $(harness_sources) bench/workloads.c
bench_peer_sources = $(bench_sources) bench/collectives.c bench/fetch_add.c bench/main.c \
	bench/mix.c bench/random.c bench/strided.c
bench_programs = bench/ours bench/ours-gpu

EXTRA_PROGRAMS += bench/ours bench/ours-gpu
bench_ours_SOURCES = $(bench_peer_sources) bench/backend_communication.h bench/cached.c \
	bench/ping_pong_communication.c bench/table.c bench/table.h bench/table_communication.c \
	bench/threads.c
bench_ours_LDADD = libcommunication.la
bench_ours_LDFLAGS = $(AM_LDFLAGS) -no-install

bench_ours_gpu_SOURCES = $(bench_sources) bench/backend_communication.h bench/gpu.c \
	bench/gpu_shapes.c
bench_ours_gpu_LDADD = libcommunication.la tests/gpu/libruntime.la
bench_ours_gpu_LDFLAGS = $(AM_LDFLAGS) -no-install

EXTRA_PROGRAMS += bench/mpi
bench_mpi_SOURCES = $(bench_peer_sources) bench/backend_mpi.h bench/ping_pong_mpi.c \
	bench/table.c bench/table.h bench/table_mpi.c
bench_mpi_CPPFLAGS = $(AM_CPPFLAGS) -DBENCH_MPI $(MPI_CFLAGS)
bench_mpi_LDADD = $(MPI_LIBS)
if HAVE_MPI
bench_programs += bench/mpi
endif

oshmem_sources = $(bench_peer_sources) bench/backend_oshmem.h
bench/oshmem: $(oshmem_sources)
	@$(MKDIR_P) bench
	$(AM_V_CCLD)$(OSHCC) -DBENCH_OSHMEM $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) \
	    $(LDFLAGS) -o $@ `printf '$(srcdir)/%s\n' $(oshmem_sources) | grep '\.c$$'`
if HAVE_OSHMEM
bench_programs += bench/oshmem
endif

# ---- One OpenSHMEM program, on this library and on OSHMEM ----

bench_shmem_sources = $(harness_sources) bench/backend_oshmem.h bench/shmem.c
bench_programs += bench/ours-shmem
EXTRA_PROGRAMS += bench/ours-shmem
bench_ours_shmem_SOURCES = $(bench_shmem_sources)
bench_ours_shmem_CPPFLAGS = $(shmem_cppflags) -DBENCH_OSHMEM
bench_ours_shmem_LDADD = libcommunication-shmem.la
bench_ours_shmem_LDFLAGS = $(AM_LDFLAGS) -no-install

bench/oshmem-shmem: $(bench_shmem_sources)
	@$(MKDIR_P) bench
	$(AM_V_CCLD)$(OSHCC) -DBENCH_OSHMEM $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) \
	    $(LDFLAGS) -o $@ `printf '$(srcdir)/%s\n' $(bench_shmem_sources) | grep '\.c$$'`
if HAVE_OSHMEM
bench_programs += bench/oshmem-shmem
endif
EXTRA_DIST += bench/rows_shmem.py
CLEANFILES += bench/ours-shmem bench/oshmem-shmem

# ---- Calls in kernels, beside NVSHMEM with: make bench NVSHMEM_HOME=DIR ----

noinst_LTLIBRARIES += bench/libharness.la
bench_libharness_la_SOURCES = $(harness_sources) bench/backend_communication.h
bench_libharness_la_CPPFLAGS = $(AM_CPPFLAGS)

kernel_programs += bench/ours-kernels
bench_ours_kernels_kernels = bench/kernels.hip bench/device.h bench/device_communication.h
bench_ours_kernels_kernels += bench/tile_collectives.hip bench/tiles.h bench/tiles.hip
bench_ours_kernels_links = bench/libharness.la
EXTRA_DIST += bench/rows_tiles.py

# For instance: make bench-tile-collectives PLACEMENT=node:8
.PHONY: bench-tile-collectives
bench-tile-collectives: bench-programs
	LAUNCHER='$(LAUNCHER)' HOSTS='$(HOSTS)' $(srcdir)/tests/launch --timeout 900 \
	    "$${PLACEMENT:-node:2}" bench/ours-kernels-`test -e /dev/kfd && echo hipcc || echo nvcc` \
	    0.1 tile-collectives:1048576 tile-collectives:67108864

nvshmem_headers = bench/backend_nvshmem.h bench/device_nvshmem.h
bench/nvshmem: bench/build-nvshmem $(harness_sources) $(bench_ours_kernels_kernels) \
	    $(nvshmem_headers)
	@$(MKDIR_P) bench
	$(AM_V_CCLD)NVCC='$(NVCC)' $(srcdir)/bench/build-nvshmem '$(NVSHMEM_HOME)' $@

check_DATA += $(bench_programs)
EXTRA_DIST += bench/backend_oshmem.h bench/comparison.py bench/contenders.py bench/report.py \
	bench/rows_collectives.py bench/rows_threads.py \
	bench/rows.py bench/rows_fine.py bench/rows_kernels.py bench/run.py bench/build-nvshmem \
	$(nvshmem_headers)
EXTRA_DIST += bench/gnuplot.py bench/plot_sizes.py bench/plot_targets.py bench/plots.py
CLEANFILES += bench/plots/*.svg
CLEANFILES += bench/ours bench/ours-gpu bench/mpi bench/oshmem bench/nvshmem

# For instance: make bench BENCH_FLAGS='--rows tcp --rounds 3 --plots DIRECTORY'
.PHONY: bench bench-programs
# `all` runs a make of its own, which would race with this one for the library's objects.
bench-programs: all
	$(MAKE) $(AM_MAKEFLAGS) $(bench_programs) $(kernel_variants_checked:%=bench/ours-kernels-%)
	test -z '$(NVSHMEM_HOME)' || $(MAKE) $(AM_MAKEFLAGS) bench/nvshmem
bench: bench-programs
	python3 -B $(srcdir)/bench/run.py --plots bench/plots $(BENCH_FLAGS) .
