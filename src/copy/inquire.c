/* The public calls that ask which way a copy would go. */
#include "base/job.h"
#include "base/observer.h"
#include "base/settings.h"
#include "gpu/runtime.h"
#include "memory/address.h"
#include "memory/segment.h"
#include "routes/transfer.h"

#include <string.h>

static comm_status_t resolve(struct transfer *transfer, uintptr_t to, uintptr_t from,
                             const char *dst_role) {
    const void *const dst_pointer = (const void *)to;
    const void *const src_pointer = (const void *)from;
    struct end dst;
    struct end src;
    comm_status_t status = job_check_running();
    if (status != COMM_OK || (status = cm_address_check(dst_pointer, 0, dst_role)) != COMM_OK ||
        (status = cm_address_check(src_pointer, 0, "src")) != COMM_OK ||
        (status = cm_end_of(dst_pointer, &dst)) != COMM_OK ||
        (status = cm_end_of(src_pointer, &src)) != COMM_OK) {
        return status;
    }
    cm_transfer_prepare(transfer, dst, src, 0);
    transfer->resolve_only = true;
    return cm_operation_run(&transfer->operation);
}

const char *communication_route(const void *dst, const void *src, const char *file, int32_t line) {
    struct transfer transfer = {0};
    cm_report((struct site){file, line}, resolve(&transfer, (uintptr_t)dst, (uintptr_t)src, "dst"));
    return transfer.route;
}

void *communication_local(const void *g, const char *file, int32_t line) {
    OBSERVE(local, g, file, line);
    const uintptr_t global = (uintptr_t)g;
    const struct site site = {file, line};
    if (cm_report(site, job_check_running()) != COMM_OK) {
        return NULL;
    }
    if (!communication_address_is_global(global)) {
        return (void *)global;
    }
    if (cm_report(site, cm_address_check(g, 0, "the pointer")) != COMM_OK) {
        return NULL;
    }
    const int32_t locale = (int32_t)communication_address_locale(global);
    uintptr_t address = 0;
    if (cm_region_resolve_host(global, 1, &address)) {
        return (void *)address;
    }
    if (locale != cm_job.here && !job_may_map(locale)) {
        return NULL;
    }
    struct transfer transfer = {0};
    return cm_report(site, resolve(&transfer, global, global, "the pointer")) == COMM_OK &&
                   transfer.dst.kind != END_REMOTE
               ? transfer.dst.address
               : NULL;
}

static comm_status_t check_neighbour(void) {
    if (!cm_settings.shared_memory) {
        return EXPLAIN(COMM_ERR_UNSUPPORTED, "COMM_SHARED_MEMORY is off");
    }
    return cm_job.node_size > 1 ? COMM_OK
                                : EXPLAIN(COMM_ERR_UNSUPPORTED, "no other locale is on this node");
}

static comm_status_t check_shared_memory(void) {
    if (check_neighbour() != COMM_OK) {
        return COMM_ERR_UNSUPPORTED;
    }
    for (int32_t locale = 0; locale < cm_job.size; locale++) {
        if (locale != cm_job.here && cm_segment_control(locale) != NULL) {
            return COMM_OK;
        }
    }
    return EXPLAIN(COMM_ERR_UNSUPPORTED,
                   "the other locales on this node cannot be reached through /proc");
}

static comm_status_t check_memcpy(void) {
    return COMM_OK;
}

static comm_status_t check_gpu(void) {
    const struct gpu_table *gpu = NULL;
    return cm_gpu_require(&gpu);
}

static comm_status_t check_gpu_ipc(void) {
    return check_gpu() != COMM_OK ? COMM_ERR_GPU : check_neighbour();
}

static comm_status_t check_network(void) {
    return cm_job.size > 1 ? COMM_OK : EXPLAIN(COMM_ERR_UNSUPPORTED, "the job has one locale");
}

const char *communication_route_problem(const char *route, const char *file, int32_t line) {
    static comm_status_t (*const checks[ROUTES])(void) = {[ROUTE_MEMCPY] = check_memcpy,
                                                          [ROUTE_GPU_LOCAL] = check_gpu,
                                                          [ROUTE_SHARED_MEMORY] =
                                                              check_shared_memory,
                                                          [ROUTE_GPU_IPC] = check_gpu_ipc,
                                                          [ROUTE_NETWORK] = check_network};
    static _Thread_local char problems[ROUTES][REASON_BYTES];
    const struct site site = {file, line};
    if (cm_report(site, job_check_running()) != COMM_OK) {
        return communication_strerror(COMM_ERR_STATE);
    }
    for (enum route i = 0; route != NULL && i < ROUTES; i++) {
        if (strcmp(route, cm_route_name(i)) == 0) {
            return checks[i]() == COMM_OK ? NULL : memcpy(problems[i], cm_reason(), REASON_BYTES);
        }
    }
    cm_report(site, EXPLAIN(COMM_ERR_ARGUMENT,
                            "there is no route \"%.80s\"; use a name that comm_route returns",
                            route != NULL ? route : "(null)"));
    return "there is no such route";
}
