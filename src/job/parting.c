#include "job/parting.h"

#include "base/job.h"
#include "base/settings.h"
#include "batch/unordered.h"
#include "cache/cache.h"
#include "collective/agree.h"
#include "completion/fence.h"
#include "diagnostics/diagnostics.h"
#include "memory/attach.h"
#include "network/network.h"
#include "proxy/kernels.h"
#include "proxy/stream_gates.h"
#include "routes/patrol.h"
#include "routes/serve.h"
#include "routes/survivors.h"

/* Time for every survivor to learn of a death, and for a goodbye to leave. */
#define STRAGGLERS_NS (3 * SECOND)
#define FAREWELL_NS SECOND

/* When the last barrier fails here, some may have passed it and wait for a goodbye, or some may
 * have failed the first and wait for the survivors. Those that passed will not answer, hence the
 * limits. */
static void leave_unevenly(void) {
    cm_survivors_await(STRAGGLERS_NS);
    cm_network_say_goodbye(FAREWELL_NS);
}

/* Memory may be freed only once every peer has unmapped it, hence two barriers. */
static comm_status_t part_from_peers(struct site site, comm_status_t *diagnosed) {
    const bool was_out_of_step = cm_team_all()->broken != COMM_OK;
    comm_status_t status = cm_agree(cm_team_all(), OCCASION_FINALIZE, COMM_OK, NULL);
    KEEPING_REASON(cm_diagnostics_detach());
    if (status != COMM_OK) {
        cm_diagnostics_forgo("not every locale reached comm_finalize");
        /* The barrier has then failed without waiting for those that can still come. */
        if (status == COMM_ERR_PEER_LOST || was_out_of_step) {
            KEEPING_REASON(cm_survivors_await(cm_settings.timeout_ns));
        }
        return status;
    }
    *diagnosed = cm_report(site, cm_diagnostics_publish());
    cm_serve_drain();
    cm_detach_all();
    cm_patrol_wind_down();
    status = cm_agree(cm_team_all(), OCCASION_FINALIZE, COMM_OK, NULL);
    if (status == COMM_OK) {
        cm_patrol_sign_off();
        cm_network_say_goodbye(cm_settings.timeout_ns);
    } else {
        KEEPING_REASON(leave_unevenly());
    }
    return status;
}

comm_status_t cm_part(struct site site, bool *may_free) {
    const comm_status_t drained = cm_report(site, cm_streams_close());
    cm_kernels_wait();
    cm_diagnostics_stop(site);
    cm_teams_drain();
    const comm_status_t released = cm_fence();
    cm_kernels_detach();
    cm_caches_drain();
    cm_unordered_close();
    comm_status_t diagnosed = COMM_OK;
    const comm_status_t parted = cm_report(site, part_from_peers(site, &diagnosed));
    /* After a loss among the goodbyes, UCX may abort if it is closed amid a handshake. */
    *may_free = parted == COMM_OK && !job_any_lost();
    return parted != COMM_OK     ? parted
           : drained != COMM_OK  ? drained
           : released != COMM_OK ? released
                                 : diagnosed;
}
