#include "diagnostics/diagnostics.h"

#include "base/job.h"
#include "base/settings.h"
#include "diagnostics/allocations.h"
#include "diagnostics/bounds.h"
#include "diagnostics/clocks.h"
#include "diagnostics/deadlock.h"
#include "diagnostics/funnel.h"
#include "diagnostics/inquiry.h"
#include "diagnostics/report.h"
#include "diagnostics/sources.h"
#include "diagnostics/trace.h"
#include "diagnostics/visit.h"

static const struct observer observer = {
#define X(name, kind) .on_##name = cm_observe_##name,
    OBSERVED_CALLS(X)
#undef X
        .on_kernel_barrier = cm_observe_kernel_barrier,
    .check_range = cm_bounds_check, .on_long_wait = cm_deadlock_look};

comm_status_t cm_diagnostics_open(void) {
    cm_inquiries_open();
    if (!settings_diagnose()) {
        return COMM_OK;
    }
    cm_ledgers_open();
    cm_allocations_open();
    cm_deadlock_open();
    cm_clocks_open();
    const comm_status_t status = cm_settings.trace ? cm_trace_open() : COMM_OK;
    return status != COMM_OK ? status : cm_funnel_open();
}

comm_status_t cm_diagnostics_start(void) {
    const comm_status_t status = cm_settings.trace ? cm_clocks_compare(CLOCKS_AT_START) : COMM_OK;
    if (status == COMM_OK && settings_diagnose()) {
        cm_report_start();
        atomic_store_explicit(&cm_observer, &observer, memory_order_release);
    }
    return status;
}

void cm_diagnostics_stop(struct site site) {
    cm_sources_settle(SOURCES_ALL, NULL);
    cm_deadlock_enter("comm_finalize", site);
    cm_deadlock_count(COMM_TEAM_ALL);
}

void cm_diagnostics_detach(void) {
    atomic_store(&cm_observer, NULL);
    cm_deadlock_leave();
    cm_ledgers_quiesce();
    cm_sources_settle(SOURCES_ALL, NULL);
}

void cm_diagnostics_forgo(const char *why) {
    if (cm_job.here == 0 && (cm_settings.report || cm_settings.trace)) {
        cm_notice("there is no output from %s, since %s",
                  !cm_settings.trace    ? "COMM_REPORT"
                  : !cm_settings.report ? "COMM_TRACE"
                                        : "COMM_REPORT or COMM_TRACE",
                  why);
    }
}

comm_status_t cm_diagnostics_publish(void) {
    const comm_status_t status = cm_settings.report ? cm_report_print() : COMM_OK;
    return status == COMM_OK && cm_settings.trace ? cm_trace_write() : status;
}

void cm_diagnostics_close(void) {
    cm_trace_close();
    cm_funnel_close();
    cm_bounds_close();
    cm_allocations_close();
    cm_ledgers_close();
}
