# OpenSHMEM, as a library of its own on the public calls.
lib_LTLIBRARIES += libcommunication-shmem.la
libcommunication_shmem_la_SOURCES = \
	src/shmem/active_sets.c \
	src/shmem/active_sets.h \
	src/shmem/atomics.c \
	src/shmem/collectives.c \
	src/shmem/contexts.c \
	src/shmem/contexts.h \
	src/shmem/environment.c \
	src/shmem/environment.h \
	src/shmem/heap.c \
	src/shmem/heap.h \
	src/shmem/locks.c \
	src/shmem/motion.c \
	src/shmem/motion.h \
	src/shmem/queries.c \
	src/shmem/reductions.c \
	src/shmem/rma.c \
	src/shmem/setup.c \
	src/shmem/shortcuts.c \
	src/shmem/shortcuts.h \
	src/shmem/state.c \
	src/shmem/state.h \
	src/shmem/statics.c \
	src/shmem/statics.h \
	src/shmem/teams.c \
	src/shmem/teams.h \
	src/shmem/waits.c \
	src/shmem/watch.c \
	src/shmem/watch.h
shmem_cppflags = -I$(top_srcdir)/include/communication/shmem $(AM_CPPFLAGS)
libcommunication_shmem_la_CPPFLAGS = $(shmem_cppflags) -I$(top_srcdir)/src
libcommunication_shmem_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
libcommunication_shmem_la_LIBADD = libcommunication.la
# Its exit handler cannot be taken back, so it must stay loaded.
libcommunication_shmem_la_LDFLAGS = -version-info 0:0:0 -Wl,-z,nodelete
# A program's own search path does not apply to what this library needs.
libcommunication_shmem_la_LDFLAGS += '-Wl,-rpath,$$ORIGIN'

shmemdir = $(publicdir)/shmem
shmem_HEADERS = include/communication/shmem/shmem.h include/communication/shmem/shmemx.h
rocshmemdir = $(shmemdir)/rocshmem
rocshmem_HEADERS = include/communication/shmem/rocshmem/rocshmem.hpp
rocshmem_detaildir = $(rocshmemdir)/detail
rocshmem_detail_HEADERS = \
	include/communication/shmem/rocshmem/detail/atomics.hpp \
	include/communication/shmem/rocshmem/detail/attributes.hpp \
	include/communication/shmem/rocshmem/detail/collectives.hpp \
	include/communication/shmem/rocshmem/detail/common.hpp \
	include/communication/shmem/rocshmem/detail/copies.hpp \
	include/communication/shmem/rocshmem/detail/job.hpp \
	include/communication/shmem/rocshmem/detail/mpi.hpp \
	include/communication/shmem/rocshmem/detail/teams.hpp \
	include/communication/shmem/rocshmem/detail/waits.hpp
shmem_mppdir = $(shmemdir)/mpp
shmem_mpp_HEADERS = include/communication/shmem/mpp/shmem.h include/communication/shmem/mpp/shmemx.h
shmem_detaildir = $(shmemdir)/shmem_detail
shmem_detail_HEADERS = \
	include/communication/shmem/shmem_detail/generic.h \
	include/communication/shmem/shmem_detail/overloads.h \
	include/communication/shmem/shmem_detail/types.h

pkgconfig_DATA += communication-shmem.pc
bin_SCRIPTS = tools/comm-oshcc tools/comm-oshc++
