#include "scenarios.h"

#define RMA "COMM_NETWORK_PATH=rma"
#define DIAGNOSED "COMM_CHECK=1", "COMM_REPORT=1", "COMM_TRACE=/dev/null"

#define COPIES(prefix, memory, ...)                                                                \
    {prefix "blocking", copies_run, WAY_BLOCKING, memory, __VA_ARGS__},                            \
        {prefix "nonblocking", copies_run, WAY_NONBLOCKING, memory, __VA_ARGS__},                  \
        {prefix "unordered", copies_run, WAY_UNORDERED, memory, __VA_ARGS__},                      \
        {prefix "words", copies_run, WAY_UNORDERED_WORDS, memory, __VA_ARGS__},                    \
        {prefix "aggregator", copies_run, WAY_AGGREGATOR, memory, __VA_ARGS__},                    \
        {prefix "cached", copies_run, WAY_CACHED, memory, __VA_ARGS__},                            \
        {prefix "strided", copies_run, WAY_STRIDED, memory, __VA_ARGS__},                          \
        {prefix "gather", copies_run, WAY_GATHER, memory, __VA_ARGS__}, {                          \
        prefix "scatter", copies_run, WAY_SCATTER, memory, __VA_ARGS__                             \
    }

const struct scenario scenarios[] = {
    {"host/init", .where = COMM_HOST},
    {"host/allocation", allocation_run, .where = COMM_HOST},
    {"host/exposure", exposure_run, .where = COMM_HOST},
    COPIES("host/", COMM_HOST, .guarded = false),
    {"host/rma-allocation", allocation_run, .where = COMM_HOST, .settings = {RMA}},
    {"host/rma-blocking", copies_run, WAY_BLOCKING, COMM_HOST, .settings = {RMA}},

    /* As under a launcher that ends the job when a locale dies. */
    {"unbreakable/blocking", copies_run, WAY_BLOCKING, COMM_HOST,
     .settings = {"COMM_PEER_ERRORS=off"}},

    {"diagnosed/init", .where = COMM_HOST, .settings = {DIAGNOSED}},
    {"diagnosed/allocation", allocation_run, .where = COMM_HOST, .settings = {DIAGNOSED}},
    {"diagnosed/nonblocking", copies_run, WAY_NONBLOCKING, COMM_HOST, .settings = {DIAGNOSED}},

    {"gpu/init", .where = COMM_GPU},
    {"gpu/allocation", allocation_run, .where = COMM_GPU},
    {"gpu/exposure", exposure_run, .where = COMM_GPU},
    COPIES("gpu/", COMM_GPU, .guarded = false),

    {"guarded/allocation", allocation_run, .where = COMM_GPU, .guarded = true},
    COPIES("guarded/", COMM_GPU, .guarded = true),
};

const size_t scenario_count = COUNT_OF(scenarios);
