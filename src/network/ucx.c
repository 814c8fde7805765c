/* The transport table over UCX. */
#include "network/transport.h"

#include "base/counters.h"
#include "base/job.h"
#include "base/reserve.h"
#include "base/settings.h"
#include "base/status.h"
#include "gpu/runtime.h"
#include "network/ucx_thread.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <ucp/api/ucp.h>

/* Later releases have changed this parser, and its header is no longer ISO C. */
#define HAS_OLD_PARSER (UCP_API_MAJOR == 1 && UCP_API_MINOR < 14)
#if HAS_OLD_PARSER
#include <ucs/config/parser.h>
#endif

#define MESSAGE_ID 0

struct registration {
    ucp_mem_h memory;
    void *packed_key;
};

/* UCX says when a put's source is free; the flush that follows says when the data has arrived. */
struct put {
    struct completion step;
    struct completion *completion;
    unsigned steps_left;
    comm_status_t status;
};

/* A link that is being closed, which takes its peer's answer. */
struct closing {
    LIST_ENTRY(closing) link;
    struct completion closed;
    struct completion *completion;
    void *request;
};

static LIST_HEAD(, closing) closings;
static ucp_context_h context;
static ucp_worker_h worker;
static ucp_address_t *own_addresses[REACHES];
static struct transport_events events;

static comm_status_t status_of(ucs_status_t result, const char *doing) {
    if (result == UCS_OK) {
        return COMM_OK;
    }
    return EXPLAIN(result == UCS_ERR_NO_MEMORY ? COMM_ERR_MEMORY : COMM_ERR_SYSTEM,
                   "UCX failed to %s: %s", doing, ucs_status_string(result));
}

static void request_done(void *request, ucs_status_t result, void *user_data) {
    struct completion *const completion = user_data;
    if (request != NULL) {
        ucp_request_free(request);
    }
    completion->done(completion, status_of(result, "move data"));
}

static void receive_done(void *request, ucs_status_t result, size_t length, void *user_data) {
    (void)length;
    request_done(request, result, user_data);
}

/* A call that finished or failed at once skips its callback. */
static void track(ucs_status_ptr_t request, struct completion *completion) {
    if (!UCS_PTR_IS_PTR(request)) {
        request_done(NULL, UCS_PTR_STATUS(request), completion);
    }
}

static ucp_request_param_t parameters_for(struct completion *completion) {
    return (ucp_request_param_t){
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
        .cb.send = request_done,
        .user_data = completion,
    };
}

/* UCX's own guess at the kind of memory can be stale, so it is always told. */
static ucp_request_param_t parameters_with(struct buffer buffer, struct completion *completion) {
    ucp_request_param_t parameters = parameters_for(completion);
    if (buffer.on_gpu) {
        counter_add(COUNTER_GPU_DIRECT_BYTES, buffer.bytes);
    }
    parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_MEMORY_TYPE;
    parameters.memory_type = !buffer.on_gpu                         ? UCS_MEMORY_TYPE_HOST
                             : cm_gpu_runtime() == GPU_RUNTIME_CUDA ? UCS_MEMORY_TYPE_CUDA
                                                                    : UCS_MEMORY_TYPE_ROCM;
    return parameters;
}

static ucs_status_t message_arrived(void *unused, const void *header, size_t header_bytes,
                                    void *data, size_t bytes, const ucp_am_recv_param_t *details) {
    (void)unused;
    const bool offered = (details->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) != 0;
    const struct arrival arrival = {header, header_bytes, bytes, offered ? NULL : data,
                                    offered ? data : NULL};
    return events.arrived(&arrival) ? UCS_INPROGRESS : UCS_OK;
}

/* The oldest UCX that we support tells which transports it uses only in print. */
static bool uses_any(const char *const names[], size_t count) {
    char *text = NULL;
    size_t length = 0;
    FILE *const stream = open_memstream(&text, &length);
    bool found = false;
    if (stream != NULL) {
        ucp_context_print_info(context, stream);
        (void)fclose(stream);
        for (size_t i = 0; text != NULL && i < count; i++) {
            found |= strstr(text, names[i]) != NULL;
        }
    }
    free(text);
    return found;
}

static bool has_rdma(void) {
    static const char *const names[] = {" rc_verbs/", " rc_mlx5/", " dc_mlx5/", " ugni_rdma/",
                                        " srd/"};
    return uses_any(names, COUNT_OF(names));
}

static bool is_at_least(unsigned least_major, unsigned least_minor) {
    unsigned major = 0;
    unsigned minor = 0;
    unsigned release = 0;
    ucp_get_version(&major, &minor, &release);
    return major > least_major || (major == least_major && minor >= least_minor);
}

static void find_memory_kinds(struct transport_facts *facts) {
    ucp_context_attr_t attributes = {.field_mask = UCP_ATTR_FIELD_MEMORY_TYPES};
    if (ucp_context_query(context, &attributes) == UCS_OK) {
        facts->takes_hip = (attributes.memory_types & UCS_BIT(UCS_MEMORY_TYPE_ROCM)) != 0;
        /* Before 1.19 the calling thread had to have the buffer's CUDA context current. */
        facts->takes_cuda =
            (attributes.memory_types & UCS_BIT(UCS_MEMORY_TYPE_CUDA)) != 0 && is_at_least(1, 19);
    }
}

static bool leaves_transports_to_ucx(const ucp_config_t *config) {
    char *text = NULL;
    size_t length = 0;
    FILE *const stream = open_memstream(&text, &length);
    if (stream != NULL) {
        ucp_config_print(config, stream, NULL, UCS_CONFIG_PRINT_CONFIG);
        (void)fclose(stream);
    }
    const bool all = text != NULL && strstr(text, "UCX_TLS=all\n") != NULL;
    free(text);
    return all;
}

/* UCX has two transports by shared memory. The System V one lets the user's whole group in. The
 * other takes 4 MiB of /dev/shm for each worker, and more under load, so a container's 64 MB is
 * gone with 16 locales; and a container usually has its System V memory to itself. */
static void choose_shared_memory(ucp_config_t *config) {
    const uint64_t ample = 32 * MIB * smaller((uint64_t)cm_job.size, 64);
    struct statvfs shm;
    /* A node's locales must choose alike, though the first have already used some. */
    const bool small =
        statvfs("/dev/shm", &shm) == 0 && shm.f_blocks > 0 &&
        (shm.f_blocks * shm.f_frsize < ample || shm.f_bavail * shm.f_frsize < ample / 4);
    if (leaves_transports_to_ucx(config)) {
        ucp_config_modify(config, "TLS", small ? "^posix" : "^sysv");
    }
}

static comm_status_t open_context(void) {
    ucp_config_t *config = NULL;
    ucs_status_t result = ucp_config_read(NULL, NULL, &config);
    if (result != UCS_OK) {
        return status_of(result, "read the UCX_* settings");
    }
    choose_shared_memory(config);
    const ucp_params_t parameters = {
        .field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_ESTIMATED_NUM_EPS,
        .features = UCP_FEATURE_AM | UCP_FEATURE_RMA | UCP_FEATURE_WAKEUP,
        .estimated_num_eps = (size_t)cm_job.size,
    };
    result = ucp_init(&parameters, config, &context);
    ucp_config_release(config);
    return status_of(result, "start; check UCX_TLS and UCX_NET_DEVICES");
}

/* By the environment or a ucx.conf. Only releases before 1.14 need to know. */
static bool tcp_segments_are_set(void) {
    size_t bytes[2] = {0};
#if HAS_OLD_PARSER
    ucs_config_field_t fields[] = {
        {"TX_SEG_SIZE", "0", "", 0, UCS_CONFIG_TYPE_MEMUNITS},
        {"RX_SEG_SIZE", "0", "", sizeof *bytes, UCS_CONFIG_TYPE_MEMUNITS},
        {0}};
    (void)ucs_config_parser_fill_opts(bytes, fields, UCS_DEFAULT_ENV_PREFIX, "TCP_", 1);
#endif
    return bytes[0] != 0 || bytes[1] != 0;
}

/* UCX warns of a setting for a transport that it does not use, and only the environment can still
 * give one once that is known. The user's own values stay. */
static comm_status_t prepare_tcp_for_faults(void) {
    if (!settings_want_peer_errors(cm_job.may_keep_survivors) ||
        !uses_any((const char *const[]){" tcp/"}, 1)) {
        return COMM_OK;
    }
    /* Over a cut link, a blocking connect would hold the engine for minutes, past any timeout. */
    if (cm_settings.timeout_ns != 0) {
        setenv("UCX_TCP_CONN_NB", "y", 0);
    }
    if (is_at_least(1, 14) || has_rdma()) {
        return COMM_OK;
    }
    /* UCX 1.13 completes a half-sent zero-copy message twice if its peer dies, and aborts. */
    setenv("UCX_ZCOPY_THRESH", "inf", 0);
    /* TCP does not open if this exceeds the receiving segment, which is 64K by default. */
    if (!tcp_segments_are_set()) {
        setenv("UCX_TCP_TX_SEG_SIZE", "64K", 0);
    }
    ucp_cleanup(context);
    context = NULL;
    return open_context();
}

static comm_status_t open_worker(size_t header_bytes, struct transport_facts *facts) {
    const ucp_worker_params_t parameters = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                            .thread_mode = UCS_THREAD_MODE_SERIALIZED};
    ucs_status_t result = ucp_worker_create(context, &parameters, &worker);
    if (result != UCS_OK) {
        return status_of(result,
                         "create a worker; check ulimit -n and -l, and the room in /dev/shm");
    }
    ucp_worker_attr_t granted = {.field_mask = UCP_WORKER_ATTR_FIELD_THREAD_MODE |
                                               UCP_WORKER_ATTR_FIELD_MAX_AM_HEADER};
    if (ucp_worker_query(worker, &granted) != UCS_OK ||
        granted.thread_mode == UCS_THREAD_MODE_SINGLE || granted.max_am_header < header_bytes) {
        return EXPLAIN(COMM_ERR_UNSUPPORTED,
                       "UCX cannot take %zu-byte headers from several threads; check UCX_TLS",
                       header_bytes);
    }
    const ucp_am_handler_param_t handler = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                      UCP_AM_HANDLER_PARAM_FIELD_CB,
        .id = MESSAGE_ID,
        .flags = UCP_AM_FLAG_WHOLE_MSG,
        .cb = message_arrived,
    };
    result = ucp_worker_set_am_recv_handler(worker, &handler);
    if (result == UCS_OK) {
        result = ucp_worker_get_efd(worker, &facts->fd);
    }
    for (size_t reach = 0; reach < REACHES && result == UCS_OK; reach++) {
        ucp_worker_attr_t query = {
            .field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS | UCP_WORKER_ATTR_FIELD_ADDRESS_FLAGS,
            .address_flags = reach == REACH_CARDS ? UCP_WORKER_ADDRESS_FLAG_NET_ONLY : 0};
        result = ucp_worker_query(worker, &query);
        own_addresses[reach] = result == UCS_OK ? query.address : NULL;
        facts->addresses[reach] =
            (struct buffer){.address = own_addresses[reach], .bytes = query.address_length};
    }
    return status_of(result, "set up its worker");
}

static void end_closing(struct completion *closed, comm_status_t status) {
    struct closing *const closing = CONTAINER_OF(closed, struct closing, closed);
    LIST_REMOVE(closing, link);
    closing->completion->done(closing->completion, status);
    free(closing);
}

/* Destroying a worker aborts if the request of an unanswered close is still ours. Freeing it also
 * takes back its callback. */
static void abandon_closings(void) {
    for (struct closing *closing = LIST_FIRST(&closings), *next = NULL; closing != NULL;
         closing = next) {
        next = LIST_NEXT(closing, link);
        request_done(closing->request, UCS_OK, &closing->closed);
    }
}

static void close_ucx(void) {
    abandon_closings();
    for (size_t reach = 0; reach < REACHES; reach++) {
        if (own_addresses[reach] != NULL) {
            ucp_worker_release_address(worker, own_addresses[reach]);
        }
        own_addresses[reach] = NULL;
    }
    if (worker != NULL) {
        ucp_worker_destroy(worker);
    }
    if (context != NULL) {
        ucp_cleanup(context);
    }
    worker = NULL;
    context = NULL;
}

static comm_status_t open_ucx(const struct transport_events *handlers, size_t header_bytes,
                              struct transport_facts *facts) {
    events = *handlers;
    comm_status_t status = open_context();
    if (status == COMM_OK && (status = prepare_tcp_for_faults()) == COMM_OK) {
        status = open_worker(header_bytes, facts);
    }
    if (status != COMM_OK) {
        close_ucx();
        return status;
    }
    cm_ucx_thread_prepare();
    facts->has_rdma = has_rdma();
    find_memory_kinds(facts);
    return COMM_OK;
}

static unsigned progress(void) {
    return ucp_worker_progress(worker);
}

static bool arm(void) {
    return ucp_worker_arm(worker) == UCS_OK;
}

static void link_failed(void *owner, ucp_ep_h endpoint, ucs_status_t result) {
    (void)endpoint;
    cm_set_reason("its connection failed: %s", ucs_status_string(result));
    events.link_failed(owner);
}

static comm_status_t connect_to(const void *address, bool breakable, void *owner,
                                struct link **link) {
    ucp_ep_params_t parameters = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                                  .address = address};
    if (breakable) {
        parameters.field_mask |=
            UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER;
        parameters.err_mode = UCP_ERR_HANDLING_MODE_PEER;
        parameters.err_handler = (ucp_err_handler_t){link_failed, owner};
    }
    ucp_ep_h endpoint = NULL;
    const ucs_status_t result = ucp_ep_create(worker, &parameters, &endpoint);
    *link = result == UCS_OK ? (struct link *)endpoint : NULL;
    return status_of(result, "connect (check UCX_TLS and UCX_NET_DEVICES)");
}

static void disconnect(struct link *link, bool by_force, struct completion *completion) {
    struct closing *const closing = VITAL(malloc(sizeof *closing));
    if (closing == NULL) {
        cm_fatal("no memory to close a connection; ending the job");
    }
    *closing = (struct closing){.closed.done = end_closing, .completion = completion};
    LIST_INSERT_HEAD(&closings, closing, link);
    ucp_request_param_t parameters = parameters_for(&closing->closed);
    parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
    parameters.flags = by_force ? UCP_EP_CLOSE_FLAG_FORCE : 0;
    closing->request = ucp_ep_close_nbx((ucp_ep_h)link, &parameters);
    track(closing->request, &closing->closed);
}

static void send_message(struct link *link, const void *header, size_t header_bytes,
                         struct buffer payload, struct completion *completion) {
    ucp_request_param_t parameters = parameters_with(payload, completion);
    parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
    parameters.flags = payload.bytes > EAGER_BYTES ? UCP_AM_SEND_FLAG_RNDV : UCP_AM_SEND_FLAG_EAGER;
    track(ucp_am_send_nbx((ucp_ep_h)link, MESSAGE_ID, header, header_bytes, payload.address,
                          payload.bytes, &parameters),
          completion);
}

static void accept_offer(void *offer, struct buffer into, struct completion *completion) {
    ucp_request_param_t parameters = parameters_with(into, completion);
    parameters.cb.recv_am = receive_done;
    track(ucp_am_recv_data_nbx(worker, offer, into.address, into.bytes, &parameters), completion);
}

static void put_step_done(struct completion *step, comm_status_t status) {
    struct put *const put = CONTAINER_OF(step, struct put, step);
    put->status = put->status == COMM_OK ? status : put->status;
    if (--put->steps_left == 0) {
        /* The first step may have failed on another thread. */
        if (put->status != status) {
            cm_set_reason("UCX failed to put data");
        }
        put->completion->done(put->completion, put->status);
        free(put);
    }
}

static void put_data(struct link *link, struct buffer from, uint64_t address,
                     struct remote_key *key, struct completion *completion) {
    struct put *const put = VITAL(malloc(sizeof *put));
    if (put == NULL) {
        completion->done(completion, status_of(UCS_ERR_NO_MEMORY, "start a put"));
        return;
    }
    *put = (struct put){.step.done = put_step_done, .completion = completion, .steps_left = 2};
    const ucp_request_param_t write = parameters_with(from, &put->step);
    const ucp_request_param_t flush = parameters_for(&put->step);
    track(ucp_put_nbx((ucp_ep_h)link, from.address, from.bytes, address, (ucp_rkey_h)key, &write),
          &put->step);
    track(ucp_ep_flush_nbx((ucp_ep_h)link, &flush), &put->step);
}

static void get_data(struct link *link, struct buffer into, uint64_t address,
                     struct remote_key *key, struct completion *completion) {
    const ucp_request_param_t parameters = parameters_with(into, completion);
    track(ucp_get_nbx((ucp_ep_h)link, into.address, into.bytes, address, (ucp_rkey_h)key,
                      &parameters),
          completion);
}

static void unregister_memory(struct registration *registration) {
    if (registration->packed_key != NULL) {
        ucp_rkey_buffer_release(registration->packed_key);
    }
    if (registration->memory != NULL) {
        ucp_mem_unmap(context, registration->memory);
    }
    free(registration);
}

static comm_status_t explain_unregistered(size_t bytes, const char *cause) {
    struct rlimit locked = {0};
    char limit[32] = "unlimited";
    getrlimit(RLIMIT_MEMLOCK, &locked);
    if (locked.rlim_cur != RLIM_INFINITY) {
        (void)snprintf(limit, sizeof limit, "%lld KiB", (long long)(locked.rlim_cur / KIB));
    }
    return EXPLAIN(COMM_ERR_MEMORY, "UCX failed to register %zu bytes: %s; ulimit -l is %s", bytes,
                   cause, limit);
}

static comm_status_t register_memory(void *address, size_t bytes, struct registration **result,
                                     struct buffer *packed_key) {
    struct registration *const registration = calloc(1, sizeof *registration);
    if (registration == NULL) {
        return status_of(UCS_ERR_NO_MEMORY, "register memory");
    }
    const ucp_mem_map_params_t parameters = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                      UCP_MEM_MAP_PARAM_FIELD_MEMORY_TYPE,
        .address = address,
        .length = bytes,
        .memory_type = UCS_MEMORY_TYPE_HOST,
    };
    size_t key_bytes = 0;
    ucs_status_t outcome = ucp_mem_map(context, &parameters, &registration->memory);
    if (outcome == UCS_OK) {
        outcome =
            ucp_rkey_pack(context, registration->memory, &registration->packed_key, &key_bytes);
    }
    if (outcome != UCS_OK || key_bytes > MAX_KEY_BYTES) {
        unregister_memory(registration);
        return explain_unregistered(bytes, outcome != UCS_OK ? ucs_status_string(outcome)
                                                             : "its key is too long");
    }
    *result = registration;
    *packed_key = (struct buffer){.address = registration->packed_key, .bytes = key_bytes};
    return COMM_OK;
}

static comm_status_t unpack_key(struct link *link, const void *packed, struct remote_key **key) {
    ucp_rkey_h unpacked = NULL;
    const ucs_status_t result = ucp_ep_rkey_unpack((ucp_ep_h)link, packed, &unpacked);
    *key = result == UCS_OK ? (struct remote_key *)unpacked : NULL;
    return status_of(result, "unpack a memory key");
}

static void release_key(struct remote_key *key) {
    ucp_rkey_destroy((ucp_rkey_h)key);
}

const struct transport cm_ucx_transport = {
    .open = open_ucx,
    .close = close_ucx,
    .progress = progress,
    .arm = arm,
    .connect = connect_to,
    .disconnect = disconnect,
    .send = send_message,
    .accept = accept_offer,
    .put = put_data,
    .get = get_data,
    .register_memory = register_memory,
    .unregister_memory = unregister_memory,
    .unpack_key = unpack_key,
    .release_key = release_key,
};
