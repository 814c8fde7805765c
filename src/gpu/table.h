/* The GPU runtime behind one table, which a module built for HIP or CUDA exports.
 *
 * An entry that returns int gives 0 or the runtime's own error code. Any thread may call any entry.
 * None changes the thread's current device or leaves an error for the program's hipGetLastError.
 * No queue is the null stream, which would wait for the program's kernels. */
#ifndef CM_GPU_TABLE_H
#define CM_GPU_TABLE_H

#include <communication/detail/device/mailbox_layout.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GPU_TABLE_VERSION 5
#define GPU_TABLE_SYMBOL "communication_gpu_table"

enum gpu_memory {
    GPU_MEMORY_PAGEABLE, /* host memory that the runtime does not know */
    GPU_MEMORY_PINNED,   /* host memory that it copies without blocking */
    GPU_MEMORY_DEVICE,   /* imported memory too */
    GPU_MEMORY_MANAGED,  /* treated as device memory, but never given to the network */
};

/* Names a whole runtime allocation to other processes. */
struct gpu_ipc_handle {
    unsigned char bytes[64];
};

/* A stream on one device. */
struct gpu_queue;

#define GPU_SHAPE_RANK 8

struct gpu_shape_side {
    /* Device memory that the device reaches, or pinned memory from allocate_pinned. */
    uint64_t base;
    /* In bytes. */
    int64_t strides[GPU_SHAPE_RANK];
    /* In the last dimension, its position is indices[i] and not i. At most one side is. */
    bool indexed;
};

/* Runs of `run_bytes` each, in row-major order over `counts`. The first `run_count` are copied. */
struct gpu_shape {
    struct gpu_shape_side dst;
    struct gpu_shape_side src;
    uint64_t counts[GPU_SHAPE_RANK];
    uint32_t rank;
    uint64_t run_bytes;
    uint64_t run_count;

    int32_t index_type; /* a comm_type_t */
    uint64_t indices;   /* device or pinned memory */
    /* If not 0, a pinned word that the caller has set to UINT64_MAX. The `index_count` indices are
     * then checked first. If one is negative or not below `index_limit`, nothing is copied, and
     * the position in `indices` of a bad one is stored there. */
    uint64_t fault;
    uint64_t index_count;
    uint64_t index_limit;
};

/* A kernel that takes a share in one job of a mailbox, and ends at once if that is over. */
struct gpu_helper {
    struct communication_mailbox *mailbox;
    struct communication_board *board;
    uint64_t number;
    struct communication_job job;
};

/* In pinned memory. Each word holds the latest ticket that has come so far. */
struct gpu_gate_cell {
    COMM_DETAIL_OWN_LINE uint64_t reached;
    COMM_DETAIL_OWN_LINE uint64_t released;
};

/* A kernel that holds up its stream until it is released, and serves the mailbox meanwhile. */
struct gpu_gate {
    struct communication_mailbox *mailbox;
    struct communication_board *board;
    struct gpu_gate_cell *cell;
    uint64_t ticket;
};

/* A stream of the program's. */
struct gpu_stream {
    void *handle;
    int device;
    /* Work put on it would go into a graph. The device is then not known. */
    bool capturing;
    /* The handle names another stream in each thread. */
    bool per_thread;
};

/* Combines two arrays, element by element, as elements.h says. Each is device or pinned memory, and
 * `dst` is one of the others or overlaps neither. */
struct gpu_reduction {
    uint64_t dst;
    uint64_t left;
    uint64_t right;
    uint64_t bytes;
    int32_t type; /* a comm_type_t */
    int32_t op;   /* a comm_op_t */
};

struct gpu_table {
    uint32_t version;
    const char *(*error_text)(int error);
    bool (*is_out_of_memory)(int error);

    /* Starts the runtime. Having no device is an error. */
    int (*device_count)(int *count);
    int (*current_device)(int *device);
    /* Lets `device` reach the memory of `peer`. Already enabled or impossible is no error. */
    int (*enable_peer)(int device, int peer);
    /* Whether `device` could reach the memory of `peer`, and with native atomics. */
    int (*peer_abilities)(int device, int peer, bool *access, bool *atomics);
    /* The card's place on the PCI bus, which is the same in every process. */
    int (*card_of)(int device, uint32_t *card);
    /* Makes the call with `device` current, and returns its result. */
    int (*with_device)(int device, int (*call)(void *context), void *context);
    /* Blocks until all the process's work on the device has ended. */
    int (*device_wait)(int device);
    /* Loads every kernel of the module that holds `function`, a cudaFunction_t, if the driver can.
     * HIP loads a module whole. */
    int (*preload)(int device, void *function);

    /* An address that the runtime does not know is pageable. `device` is set for device and managed
     * memory. */
    int (*classify)(const void *address, enum gpu_memory *memory, int *device);

    /* Fine-grained on AMD, and never silently coarse. The contents are undefined. */
    int (*allocate)(int device, size_t bytes, void **address);
    /* May wait for running kernels, as may release_pinned, unregister_host and ipc_close. */
    int (*release)(int device, void *address);
    /* Coherent, mapped, and usable from every device. */
    int (*allocate_pinned)(int device, size_t bytes, void **address);
    int (*release_pinned)(int device, void *address);
    /* Pins whole pages for every device, and gives the address by which `device` knows them. */
    int (*register_host)(int device, void *address, size_t bytes, void **device_address);
    /* The same address for another device. */
    int (*host_alias)(int device, void *address, void **device_address);
    int (*unregister_host)(int device, void *address);

    /* Exports the allocation that holds `address`, which lies `*offset` bytes into its `*bytes`. */
    int (*ipc_export)(int device, const void *address, struct gpu_ipc_handle *handle,
                      size_t *offset, size_t *bytes);
    /* Maps another process's allocation for `device`, with peer access if it is on another card. */
    int (*ipc_open)(int device, const struct gpu_ipc_handle *handle, void **base);
    int (*ipc_close)(int device, void *base);

    /* Queues do not wait for the null stream, and have the highest priority. The first on a device
     * loads the kernels. That may wait for running kernels, as may destroying a queue. */
    int (*queue_create)(int device, struct gpu_queue **queue);
    int (*queue_destroy)(struct gpu_queue *queue);
    /* Its hipStream_t. */
    void *(*queue_stream)(struct gpu_queue *queue);
    /* Each end is device or pinned memory, and they do not overlap. Returns without waiting. */
    int (*queue_copy)(struct gpu_queue *queue, void *dst, const void *src, size_t bytes);
    int (*queue_zero)(struct gpu_queue *queue, void *dst, size_t bytes);
    /* One kernel. The moves are in pinned memory, in use until it ends, and run in any order. */
    int (*queue_moves)(struct gpu_queue *queue, const struct communication_move *moves,
                       size_t count);
    /* One kernel, after another that checks if there is a `fault`. The shape is free on return.
     * With no runs it only checks. */
    int (*queue_shape)(struct gpu_queue *queue, const struct gpu_shape *shape);
    int (*queue_reduction)(struct gpu_queue *queue, const struct gpu_reduction *reduction);
    int (*queue_helper)(struct gpu_queue *queue, const struct gpu_helper *helper);
    /* Sets `*idle` once all queued work is complete and visible to the host. Never blocks. */
    int (*queue_poll)(struct gpu_queue *queue, bool *idle);
    /* Blocks until then. */
    int (*queue_wait)(struct gpu_queue *queue);

    /* Takes any hipStream_t, and disturbs no capture. */
    int (*stream_describe)(void *handle, struct gpu_stream *stream);
    /* As for a queue, which the stream's device must have. The shape has no indices. */
    int (*stream_copy)(const struct gpu_stream *stream, void *dst, const void *src, size_t bytes);
    int (*stream_shape)(const struct gpu_stream *stream, const struct gpu_shape *shape);
    int (*stream_gate)(const struct gpu_stream *stream, const struct gpu_gate *gate);
};

#endif
