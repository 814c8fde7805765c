noinst_PROGRAMS += \
	examples/halo \
	examples/hash_table \
	examples/hello \
	examples/histogram \
	examples/index_gather \
	examples/linked_list \
	examples/routes \
	examples/transpose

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

examples_linked_list_SOURCES = examples/linked_list.c
examples_linked_list_LDADD = libcommunication.la
examples_linked_list_LDFLAGS = $(AM_LDFLAGS) -no-install

examples_routes_SOURCES = examples/routes.c
examples_routes_LDADD = libcommunication.la
examples_routes_LDFLAGS = $(AM_LDFLAGS) -no-install

examples_transpose_SOURCES = examples/transpose.c
examples_transpose_LDADD = libcommunication.la
examples_transpose_LDFLAGS = $(AM_LDFLAGS) -no-install
