noinst_PROGRAMS += examples/hello examples/routes

examples_hello_SOURCES = examples/hello.c
examples_hello_LDADD = libcommunication.la
examples_hello_LDFLAGS = $(AM_LDFLAGS) -no-install

examples_routes_SOURCES = examples/routes.c
examples_routes_LDADD = libcommunication.la
examples_routes_LDFLAGS = $(AM_LDFLAGS) -no-install
