/* The COMM_* environment variables, each declared once. */
#ifndef CM_BASE_SETTINGS_H
#define CM_BASE_SETTINGS_H

#include <communication/abi.h>

#include <stdbool.h>

/* A choice's value is its position among the words in the table. */
enum on_error {
    ON_ERROR_PRINT,
    ON_ERROR_QUIET,
    ON_ERROR_ABORT
};
enum cache_use {
    CACHE_OFF,
    CACHE_ON,
    CACHE_NEVER
};
enum network_path {
    NETWORK_PATH_AUTO,
    NETWORK_PATH_RMA,
    NETWORK_PATH_MESSAGES
};
enum gpu_runtime {
    GPU_RUNTIME_AUTO,
    GPU_RUNTIME_HIP,
    GPU_RUNTIME_CUDA,
    GPU_RUNTIME_NONE
};
/* In a choice, the words of a switch stand for "off" and "on". */
enum automatic {
    AUTOMATIC_OFF,
    AUTOMATIC_ON,
    AUTOMATIC_AUTO
};

#define MAX_COPY_THREADS 16
#define TEXT_OF(number) #number
#define BOUND(number) TEXT_OF(number)

/* Field, variable, parser, words or bound, default and help. */
#define SETTINGS(X)                                                                                \
    X(shared_memory, "COMM_SHARED_MEMORY", choice, "off, on", "on",                                \
      "off routes to every other locale as if it were on another node")                            \
    X(cache, "COMM_CACHE", choice, "off, on, never", "off",                                        \
      "on makes flags 0 mean COMM_CACHED; never ignores that flag too")                            \
    X(cache_bytes, "COMM_CACHE_SIZE", size, "64 KiB", "1 MiB", "the size of each thread's cache")  \
    X(buffer_limit, "COMM_BUFFER_LIMIT", size, "4 MiB", "64 MiB",                                  \
      "the most memory that a locale's batches and caches take")                                   \
    X(copy_threads, "COMM_COPY_THREADS", count, BOUND(MAX_COPY_THREADS), "auto",                   \
      "threads that share a long copy; auto takes up to 4 if the locale has cores to spare")       \
    X(on_error, "COMM_ON_ERROR", choice, "print, quiet, abort", "print",                           \
      "print a line for each failure; quiet only returns the status; abort ends the job")          \
    X(timeout_ns, "COMM_TIMEOUT", duration, "", "none",                                            \
      "seconds after which a wait fails with COMM_ERR_TIMEOUT")                                    \
    X(peer_errors, "COMM_PEER_ERRORS", choice, "off, on, auto", "auto",                            \
      "UCX's peer-error mode, to outlive a lost locale; COMM_TIMEOUT switches it on")              \
    X(network_path, "COMM_NETWORK_PATH", choice, "auto, rma, messages", "auto",                    \
      "rma forces UCX's put and get, messages its active messages; auto takes rma on RDMA cards")  \
    X(gpu_runtime, "COMM_GPU_RUNTIME", choice, "auto, hip, cuda, none", "auto",                    \
      "hip or cuda names the GPU runtime, none rules it out; auto looks for a device")             \
    X(gpu_direct, "COMM_GPU_DIRECT", choice, "off, on, auto", "auto",                              \
      "on hands GPU addresses to UCX, off stages; auto is on over RDMA unless kernels "            \
      "communicate")                                                                               \
    X(kernel_queue_bytes, "COMM_KERNEL_QUEUE", size, "8 KiB", "1 MiB",                             \
      "the size of each GPU's queue of requests from kernels, up to 16 MiB")                       \
    X(check, "COMM_CHECK", choice, "off, on", "off",                                               \
      "check accesses against their allocations, and collectives' arguments against each other")   \
    X(report, "COMM_REPORT", choice, "off, on", "off",                                             \
      "at finalize, print the traffic by route, peer and source line")                             \
    X(trace, "COMM_TRACE", path, "", "none", "write a trace that Perfetto opens to this path")

struct settings {
#define X(field, ...) uint64_t field;
    SETTINGS(X)
#undef X
};

/* Constant while the job runs. */
extern struct settings cm_settings;

/* With any diagnostic on, the inline path is shown nothing, so that every call comes out of line.
 */
static inline bool settings_diagnose(void) {
    return (cm_settings.check | cm_settings.report | cm_settings.trace) != 0;
}

/* A timeout must be able to close a link by force, so it overrules "off". */
static inline bool settings_want_peer_errors(bool may_keep_survivors) {
    return cm_settings.timeout_ns != 0 || cm_settings.peer_errors == AUTOMATIC_ON ||
           (cm_settings.peer_errors == AUTOMATIC_AUTO && may_keep_survivors);
}

/* The path that COMM_TRACE gives, from malloc. NULL if memory is short. */
char *cm_settings_trace_path(void);

/* Reads the environment and warns of unknown names. A bad value is explained, and left at its
 * default. */
comm_status_t cm_settings_read(void);

/* Valid before init too, since that may be the mistake to report. */
enum on_error cm_settings_on_error(void);

#endif
