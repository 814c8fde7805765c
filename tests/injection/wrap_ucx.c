/* UCX. */
#include "wrap.h"

#include "network/message.h"

#include <ucm/api/ucm.h>
#include <ucp/api/ucp.h>
#include <ucs/async/async_fwd.h>

#define WRAP_UCX(name, parameters, arguments)                                                      \
    WRAP_PLAIN(name, FAULT_UCX, UCS_ERR_NO_MEMORY, ucs_status_t, parameters, arguments)
#define WRAP_LINK(name, parameters, arguments)                                                     \
    WRAP_PLAIN(name, FAULT_LINK, UCS_STATUS_PTR(UCS_ERR_NO_MEMORY), ucs_status_ptr_t, parameters,  \
               arguments)

/* clang-format off */
WRAP_UCX(ucm_set_event_handler, (int events, int priority, ucm_event_callback_t call, void *context),
         (events, priority, call, context))
WRAP_UCX(ucm_test_events, (int events), (events))
WRAP_UCX(ucp_config_modify, (ucp_config_t *config, const char *name, const char *value),
         (config, name, value))
WRAP_UCX(ucp_context_query, (ucp_context_h context, ucp_context_attr_t *facts), (context, facts))
WRAP_UCX(ucp_worker_arm, (ucp_worker_h worker), (worker))
WRAP_UCX(ucp_worker_get_efd, (ucp_worker_h worker, int *fd), (worker, fd))
WRAP_UCX(ucp_worker_set_am_recv_handler, (ucp_worker_h worker, const ucp_am_handler_param_t *how),
         (worker, how))
WRAP_UCX(ucs_async_add_timer, (ucs_async_mode_t mode, ucs_time_t interval, ucs_async_event_cb_t call,
                               void *argument, ucs_async_context_t *context, int *timer),
         (mode, interval, call, argument, context, timer))

WRAP_LINK(ucp_am_send_nbx, (ucp_ep_h link, unsigned id, const void *header, size_t header_bytes,
                            const void *data, size_t bytes, const ucp_request_param_t *how),
          (link, id, header, header_bytes, data, bytes, how))
WRAP_LINK(ucp_put_nbx, (ucp_ep_h link, const void *from, size_t bytes, uint64_t to, ucp_rkey_h key,
                        const ucp_request_param_t *how), (link, from, bytes, to, key, how))
WRAP_LINK(ucp_get_nbx, (ucp_ep_h link, void *to, size_t bytes, uint64_t from, ucp_rkey_h key,
                        const ucp_request_param_t *how), (link, to, bytes, from, key, how))
WRAP_LINK(ucp_ep_flush_nbx, (ucp_ep_h link, const ucp_request_param_t *how), (link, how))
/* clang-format on */

static ucs_status_ptr_t fail_after(ucs_status_ptr_t request) {
    if (UCS_PTR_IS_PTR(request)) {
        ucp_request_free(request);
    }
    return UCS_STATUS_PTR(UCS_ERR_NO_MEMORY);
}

/* The data goes astray, as when a receive fails under way. The sender's request ends. */
WRAP(ucp_am_recv_data_nbx, ucs_status_ptr_t, ucp_worker_h worker, void *offer, void *to,
     size_t bytes, const ucp_request_param_t *how) {
    static char astray[4 * PIECE_BYTES];
    static const ucp_request_param_t silently = {0};
    return bytes <= sizeof astray && fault_strikes("ucp_am_recv_data_nbx", FAULT_LINK)
               ? fail_after(REAL(ucp_am_recv_data_nbx)(worker, offer, astray, bytes, &silently))
               : REAL(ucp_am_recv_data_nbx)(worker, offer, to, bytes, how);
}

/* ---- What must be given back ---- */

#define RETURN_MADE(name, made, ...)                                                               \
    const ucs_status_t result =                                                                    \
        fault_strikes(#name, FAULT_UCX) ? UCS_ERR_NO_MEMORY : REAL(name)(__VA_ARGS__);             \
    HOLD(HOLDING_UCX, result == UCS_OK ? (made) : NULL, 0);                                        \
    return result

#define WRAP_RELEASE(name, type)                                                                   \
    WRAP(name, void, type made) {                                                                  \
        holdings_remove(HOLDING_UCX, (uintptr_t)made);                                             \
        REAL(name)(made);                                                                          \
    }

WRAP_RELEASE(ucp_config_release, ucp_config_t *)
WRAP_RELEASE(ucp_cleanup, ucp_context_h)
WRAP_RELEASE(ucp_worker_destroy, ucp_worker_h)
WRAP_RELEASE(ucp_rkey_buffer_release, void *)
WRAP_RELEASE(ucp_rkey_destroy, ucp_rkey_h)

WRAP(ucp_config_read, ucs_status_t, const char *prefix, const char *file, ucp_config_t **config) {
    RETURN_MADE(ucp_config_read, *config, prefix, file, config);
}

WRAP(ucp_init_version, ucs_status_t, unsigned major, unsigned minor, const ucp_params_t *how,
     const ucp_config_t *config, ucp_context_h *context) {
    RETURN_MADE(ucp_init_version, *context, major, minor, how, config, context);
}

WRAP(ucp_worker_create, ucs_status_t, ucp_context_h context, const ucp_worker_params_t *how,
     ucp_worker_h *worker) {
    RETURN_MADE(ucp_worker_create, *worker, context, how, worker);
}

WRAP(ucp_worker_query, ucs_status_t, ucp_worker_h worker, ucp_worker_attr_t *facts) {
    const bool gives_address = (facts->field_mask & UCP_WORKER_ATTR_FIELD_ADDRESS) != 0;
    RETURN_MADE(ucp_worker_query, gives_address ? facts->address : NULL, worker, facts);
}

WRAP(ucp_worker_release_address, void, ucp_worker_h worker, ucp_address_t *address) {
    holdings_remove(HOLDING_UCX, (uintptr_t)address);
    REAL(ucp_worker_release_address)(worker, address);
}

WRAP(ucp_ep_create, ucs_status_t, ucp_worker_h worker, const ucp_ep_params_t *how, ucp_ep_h *link) {
    RETURN_MADE(ucp_ep_create, *link, worker, how, link);
}

WRAP(ucp_ep_close_nbx, ucs_status_ptr_t, ucp_ep_h link, const ucp_request_param_t *how) {
    holdings_remove(HOLDING_UCX, (uintptr_t)link);
    const ucp_request_param_t silently = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                          .flags = how->flags};
    return fault_strikes("ucp_ep_close_nbx", FAULT_UCX)
               ? fail_after(REAL(ucp_ep_close_nbx)(link, &silently))
               : REAL(ucp_ep_close_nbx)(link, how);
}

WRAP(ucp_mem_map, ucs_status_t, ucp_context_h context, const ucp_mem_map_params_t *how,
     ucp_mem_h *memory) {
    RETURN_MADE(ucp_mem_map, *memory, context, how, memory);
}

WRAP(ucp_mem_unmap, ucs_status_t, ucp_context_h context, ucp_mem_h memory) {
    holdings_remove(HOLDING_UCX, (uintptr_t)memory);
    const ucs_status_t result = REAL(ucp_mem_unmap)(context, memory);
    return fault_strikes("ucp_mem_unmap", FAULT_UCX) ? UCS_ERR_IO_ERROR : result;
}

WRAP(ucp_rkey_pack, ucs_status_t, ucp_context_h context, ucp_mem_h memory, void **packed,
     size_t *bytes) {
    RETURN_MADE(ucp_rkey_pack, *packed, context, memory, packed, bytes);
}

WRAP(ucp_ep_rkey_unpack, ucs_status_t, ucp_ep_h link, const void *packed, ucp_rkey_h *key) {
    RETURN_MADE(ucp_ep_rkey_unpack, *key, link, packed, key);
}
