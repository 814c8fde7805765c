/* The public calls that expose existing memory. */
#include "base/job.h"
#include "base/observer.h"
#include "base/process.h"
#include "completion/fence.h"
#include "job/release.h"
#include "memory/address.h"
#include "memory/holding.h"
#include "memory/plain.h"
#include "proxy/catalogue.h"
#include "proxy/kernels.h"

#include <stdlib.h>

static comm_status_t check_range(void *p, size_t bytes, int *device) {
    if (communication_address_is_global((uintptr_t)p)) {
        return EXPLAIN(COMM_ERR_ARGUMENT, "%p is a global pointer; expose a plain one", p);
    }
    if (bytes == 0) {
        return COMM_OK;
    }
    comm_status_t status = cm_address_check(p, bytes, "the range to expose");
    if (status != COMM_OK || (status = cm_plain_device(p, device)) != COMM_OK) {
        return status;
    }
    if (*device >= 0) {
        return cm_kernels_use(*device);
    }
    /* A peer's access to a hole would crash this process, far from the mistake. */
    if (!cm_process_has_mapped((uintptr_t)p, bytes)) {
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "%zu bytes at %p are not all memory of this process; check the size", bytes,
                       p);
    }
    return COMM_OK;
}

static comm_status_t make_holding(void *p, size_t bytes, bool symmetric, struct holding **holding) {
    int device = -1;
    const comm_status_t status = check_range(p, bytes, &device);
    if (status != COMM_OK) {
        return status;
    }
    *holding = malloc(sizeof **holding);
    if (*holding == NULL) {
        return EXPLAIN(COMM_ERR_MEMORY, "no memory to record an exposure");
    }
    **holding = (struct holding){
        .address = p, .bytes = bytes, .device = device, .symmetric = symmetric, .exposed = true};
    return COMM_OK;
}

comm_status_t communication_expose(void *p, size_t bytes, const char *file, int32_t line) {
    struct holding *holding = NULL;
    comm_status_t status = job_check_running();
    if (status == COMM_OK && (status = make_holding(p, bytes, false, &holding)) == COMM_OK) {
        status = cm_holding_enter(holding, bytes);
    }
    if (status == COMM_OK && holding != NULL) {
        cm_catalogue_enter_own(holding->offset);
    } else {
        free(holding);
    }
    return cm_report((struct site){file, line}, status);
}

static comm_status_t expose_symmetric(void *p, size_t bytes, struct holding **holding) {
    uint64_t most[AGREED_VALUES] = {bytes};
    cm_complete_pending();
    comm_status_t status =
        cm_agree(cm_team_all(), OCCASION_EXPOSE, make_holding(p, bytes, true, holding), most);
    if (status != COMM_OK) {
        return status;
    }
    const comm_status_t own = cm_holding_enter(*holding, most[0]);
    status = cm_agree(cm_team_all(), OCCASION_EXPOSE, own, NULL);
    if (own == COMM_OK && status != COMM_OK) {
        cm_holding_hide(*holding);
        KEEPING_REASON(cm_holding_leave(*holding));
    }
    return status;
}

void *communication_expose_symmetric(void *p, size_t bytes, const char *file, int32_t line) {
    OBSERVE(expose_symmetric, p, bytes, file, line);
    struct holding *holding = NULL;
    comm_status_t status = job_check_running();
    if (status == COMM_OK) {
        status = expose_symmetric(p, bytes, &holding);
    }
    cm_report((struct site){file, line}, status);
    if (status != COMM_OK || holding == NULL) {
        free(holding);
        return NULL;
    }
    cm_catalogue_enter_own(holding->offset);
    return (void *)(uintptr_t)communication_address_make((uint64_t)cm_job.here, holding->offset);
}

/* The exposure that a pointer lies in, or NULL; and whether it is its start. */
static struct holding *exposure_at(uintptr_t address, bool *is_start) {
    if (communication_address_is_global(address)) {
        const uint64_t offset = communication_address_offset(address);
        const bool ours = offset < COMM_DETAIL_LOCAL_HALF ||
                          communication_address_locale(address) == (uint64_t)cm_job.here;
        struct holding *const holding = ours ? cm_holding_at_offset(offset) : NULL;
        if (holding == NULL || holding->exposed) {
            *is_start = holding != NULL && holding->offset == offset;
            return holding;
        }
        /* comm_global names an exposed part of an allocation by its place in the heap. */
        address = (uintptr_t)holding->address + (offset - holding->offset);
    }
    struct holding *const holding = cm_holding_exposure_at(address);
    *is_start = holding != NULL && (uintptr_t)holding->address == address;
    return holding;
}

/* Only GPU memory is ever mapped by a neighbour. */
static bool leave_unmapped(struct holding *holding) {
    const bool offered = holding->region->descriptor.sharing != SHARING_NONE;
    bool unmapped = false;
    KEEPING_REASON(unmapped = cm_holding_leave(holding));
    return unmapped || !offered;
}

static comm_status_t unexpose(void *p) {
    bool is_start = false;
    struct holding *const holding = exposure_at((uintptr_t)p, &is_start);
    comm_status_t status =
        is_start ? COMM_OK
                 : EXPLAIN(COMM_ERR_ARGUMENT,
                           "%p is not the start of an exposure of this locale; pass what was "
                           "exposed, once",
                           p);
    if (holding == NULL) {
        return status;
    }
    if (holding->symmetric) {
        status = cm_release_agree(OCCASION_UNEXPOSE, status, holding->offset);
    }
    if (status != COMM_OK) {
        return status;
    }
    cm_holding_hide(holding);
    if (holding->symmetric) {
        status = cm_release_twins(OCCASION_UNEXPOSE, holding->offset);
    }
    if (!leave_unmapped(holding) && status == COMM_OK) {
        status = EXPLAIN(COMM_ERR_PEER_LOST,
                         "%p is no longer exposed, but a lost locale on this node may still have "
                         "it mapped; do not free or reuse it",
                         p);
    }
    free(holding);
    return status;
}

comm_status_t communication_unexpose(void *p, const char *file, int32_t line) {
    OBSERVE(unexpose, p, file, line);
    const comm_status_t status = job_check_running();
    return cm_report((struct site){file, line}, status == COMM_OK ? unexpose(p) : status);
}
