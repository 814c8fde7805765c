#include "diagnostics/visit.h"

#include "base/counters.h"
#include "base/job.h"
#include "base/reserve.h"
#include "base/settings.h"
#include "diagnostics/trace.h"

#include <unistd.h>

/* Finalize is reading the ledgers. After it the call is refused, and touches nothing that it frees.
 */
static void sit_out_finalize(struct ledger *ledger) {
    atomic_store(&ledger->busy, false);
    while (job_state() == JOB_RUNNING) {
        usleep(1000);
    }
}

struct visit cm_visit_begin(enum call_name call, comm_flags_t flags, const char *file,
                            int32_t line) {
    const struct site site = {file, line};
    struct ledger *const ledger = VITAL(cm_ledger());
    if (ledger != NULL) {
        atomic_store(&ledger->busy, true);
        if (atomic_load(&cm_observer) == NULL) {
            sit_out_finalize(ledger);
        }
    }
    struct origin *const origin =
        ledger != NULL ? VITAL(cm_origin(&ledger->origins, call, site)) : NULL;
    if (origin == NULL) {
        cm_fatal("no memory for the diagnostics; ending the job");
    }
    cm_within_observed = true;
    return (struct visit){.ledger = ledger,
                          .origin = origin,
                          .site = site,
                          .start_ns = cm_settings.report || cm_settings.trace ? clock_ns() : 0,
                          .flags = flags,
                          .route = NO_ROUTE,
                          .peers = {NO_PEER, NO_PEER}};
}

static void count_traffic(const struct visit *visit, uint64_t ns) {
    struct ledger *const ledger = visit->ledger;
    _Atomic(uint64_t) *const bytes = &ledger->routes[visit->route].bytes;
    count_one(&ledger->routes[visit->route].calls);
    atomic_store_explicit(bytes, atomic_load_explicit(bytes, memory_order_relaxed) + visit->bytes,
                          memory_order_relaxed);
    ledger->routes[visit->route].ns += ns;
    for (size_t i = 0; i < COUNT_OF(visit->peers); i++) {
        if (visit->peers[i] != NO_PEER && (i == 0 || visit->peers[i] != visit->peers[0])) {
            ledger->peers[visit->peers[i]].calls++;
            ledger->peers[visit->peers[i]].bytes += visit->bytes;
        }
    }
}

static void count(const struct visit *visit, uint64_t ns) {
    uint64_t *const tallies = visit->origin->tallies;
    tallies[TALLY_CALLS]++;
    tallies[TALLY_BYTES] += visit->bytes;
    tallies[TALLY_NS] += ns;
    if (visit->route != NO_ROUTE) {
        tallies[TALLY_DEFERRED] += (visit->flags & (COMM_NONBLOCKING | COMM_UNORDERED)) != 0;
        count_traffic(visit, ns);
    }
}

comm_status_t cm_visit_end(struct visit *visit, comm_status_t status) {
    const uint64_t end_ns = visit->start_ns != 0 ? clock_ns() : 0;
    if (status < 0) {
        visit->bytes = 0;
        visit->route = NO_ROUTE;
    }
    if (cm_settings.report) {
        count(visit, end_ns - visit->start_ns);
    }
    /* A loop of tests would bury the rest of the trace, so only its last one shows. */
    if (cm_settings.trace && job_state() == JOB_RUNNING &&
        !(visit->origin->call == CALL_test && status > 0)) {
        cm_trace_visit(visit, end_ns, status);
    }
    cm_within_observed = false;
    atomic_store_explicit(&visit->ledger->busy, false, memory_order_release);
    return status;
}
