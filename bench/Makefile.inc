# The same workloads are compiled once per library. bench/run.py runs them side by side.
bench_sources = bench/backend.h bench/harness.c bench/harness.h bench/measure.c bench/measure.h \
	bench/pattern.c bench/pattern.h bench/workloads.c
bench_peer_sources = $(bench_sources) bench/fetch_add.c bench/main.c bench/mix.c bench/random.c \
	bench/strided.c
bench_programs = bench/ours bench/ours-gpu

EXTRA_PROGRAMS += bench/ours bench/ours-gpu
bench_ours_SOURCES = $(bench_peer_sources) bench/backend_communication.h bench/cached.c \
	bench/ping_pong_communication.c bench/table.c bench/table.h bench/table_communication.c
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

check_DATA += $(bench_programs)
EXTRA_DIST += bench/backend_oshmem.h bench/comparison.py bench/contenders.py bench/report.py \
	bench/rows.py bench/rows_fine.py bench/run.py
CLEANFILES += bench/ours bench/ours-gpu bench/mpi bench/oshmem

# For instance: make bench BENCH_FLAGS='--rows tcp --rounds 3'
.PHONY: bench bench-programs
# `all` runs a make of its own, which would race with this one for the library's objects.
bench-programs: all
	$(MAKE) $(AM_MAKEFLAGS) $(bench_programs)
bench: bench-programs
	python3 -B $(srcdir)/bench/run.py $(BENCH_FLAGS) .
