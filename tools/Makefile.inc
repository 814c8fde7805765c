bin_PROGRAMS += tools/comm-info tools/comm-bench

tools_comm_info_SOURCES = tools/info.c tools/output.c tools/output.h tools/routes.c tools/routes.h
tools_comm_info_LDADD = libcommunication.la

tools_comm_bench_SOURCES = \
    tools/bench.c \
    tools/bench_measure.c tools/bench_measure.h \
    tools/bench_options.c tools/bench_options.h \
    tools/bench_paths.c tools/bench_paths.h \
    tools/bench_progress.c tools/bench_progress.h \
    tools/output.c tools/output.h \
    tools/quantity.c tools/quantity.h \
    tools/routes.c tools/routes.h
tools_comm_bench_LDADD = libcommunication.la

include tests/tools/Makefile.inc
