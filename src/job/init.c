/* Starting and ending the library. */
#include "config.h"

#include "base/budget.h"
#include "base/observer.h"
#include "base/reserve.h"
#include "base/settings.h"
#include "base/ulimits.h"
#include "batch/serve.h"
#include "batch/unordered.h"
#include "cache/cache.h"
#include "collective/agree.h"
#include "completion/failures.h"
#include "completion/progress.h"
#include "diagnostics/diagnostics.h"
#include "gpu/devices.h"
#include "job/card.h"
#include "job/parting.h"
#include "memory/attach.h"
#include "memory/heap.h"
#include "memory/plain.h"
#include "memory/publish.h"
#include "network/network.h"
#include "proxy/kernels.h"
#include "routes/flush.h"
#include "routes/patrol.h"
#include "routes/porters.h"
#include "routes/serve.h"
#include "routes/signal.h"
#include "routes/survivors.h"
#include "shape/loan.h"
#include "shape/serve.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct membership {
    int32_t rank;
    int32_t size;
    comm_exchange_t exchange;
    void *context;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned long nesting;
static struct bootstrap bootstrap;

const char *communication_version(void) {
    return PACKAGE_VERSION;
}

const char *communication_build(void) {
    return BUILD_SUMMARY;
}

/* The child has none of our threads, so every call must go out of line and be refused. */
static void disown_child(void) {
    if (job_state() == JOB_RUNNING) {
        atomic_store(&cm_job.state, JOB_FORKED);
        atomic_store(&cm_observer, NULL);
        communication_thread_v1 = (struct communication_thread){0};
        memset(&communication_table_v1, 0, sizeof communication_table_v1);
    }
}

/* UCX's and the GPU runtime's destructors must not run under the progress thread. */
static void stop_at_exit(void) {
    if (job_state() == JOB_RUNNING) {
        cm_diagnostics_forgo("the program ended without its last comm_finalize");
        cm_kernels_abandon();
        cm_progress_stop();
    }
}

/* After UCX has opened, since exit handlers run in reverse. Neither can be taken back, and both
 * do nothing unless the job runs. */
static comm_status_t register_handlers(void) {
    return pthread_atfork(NULL, NULL, disown_child) == 0 && atexit(stop_at_exit) == 0
               ? COMM_OK
               : EXPLAIN(COMM_ERR_MEMORY, "no memory to register handlers for fork and exit");
}

static comm_status_t open_parts(struct member *self, struct transport_facts *facts) {
    comm_status_t status = cm_settings_read();
    if (status != COMM_OK) {
        return status;
    }
    cm_job.members = calloc((size_t)cm_job.size, sizeof *cm_job.members);
    if (cm_job.members == NULL) {
        return EXPLAIN(COMM_ERR_MEMORY, "no memory for %d locales", cm_job.size);
    }
    cm_plain_open();
    cm_attach_open();
    cm_publish_open();
    cm_serve_open();
    cm_shapes_open();
    cm_signal_open();
    cm_patrol_open();
    cm_survivors_open();
    cm_flush_open();
    cm_letters_open();
    cm_batch_serve_open();
    cm_unordered_open();
    cm_kernels_open();
    if ((status = cm_diagnostics_open()) != COMM_OK || (status = cm_regions_open()) != COMM_OK ||
        (status = cm_segment_open(self)) != COMM_OK ||
        (cm_job.size > 1 && (status = cm_network_open(cm_cards_find_address, facts)) != COMM_OK) ||
        (status = register_handlers()) != COMM_OK || (status = cm_progress_start()) != COMM_OK) {
        return status;
    }
    return cm_ulimits_require((struct room){.bytes = SPARE_ADDRESS_BYTES},
                              "reaching other locales");
}

static void release_holdings(void) {
    for (struct holding *holding = NULL; (holding = cm_holding_any()) != NULL;) {
        if (holding->exposed) {
            cm_holding_hide(holding);
            cm_holding_leave(holding);
            free(holding);
        } else {
            cm_heap_abandon(holding);
        }
    }
}

/* Undoes as much of the start as took place. No peer uses this locale any more. */
static void close_parts(void) {
    cm_progress_stop();
    cm_network_close(cm_unregister_all);
    cm_diagnostics_close();
    cm_teams_close();
    cm_caches_close();
    cm_buffers_close();
    cm_loans_trim();
    release_holdings();
    cm_kernels_close();
    cm_gpu_close_devices();
    cm_plain_close();
    cm_segment_close();
    cm_regions_close();
    cm_failures_clear();
    free(cm_job.members);
    cm_job.members = NULL;
    atomic_store_explicit(&cm_job.lost_count, 0, memory_order_relaxed);
    cm_reserve_close();
}

static comm_status_t start(const struct membership *given) {
    comm_status_t status = given != NULL
                               ? cm_bootstrap_from_exchange(&bootstrap, given->rank, given->size,
                                                            given->exchange, given->context)
                               : cm_bootstrap_from_launcher(&bootstrap);
    if (status != COMM_OK) {
        return status;
    }
    cm_job.here = bootstrap.rank;
    cm_job.size = bootstrap.size;
    cm_reserve_open();
    struct member self = {0};
    struct transport_facts facts = {0};
    /* The progress thread starts before the exchange, so that its failure is told to all. The lock
     * keeps it from receiving until the job's key is known. */
    cm_engine_lock();
    status = cm_cards_exchange(&bootstrap, open_parts(&self, &facts), &self, &facts);
    cm_engine_unlock();
    if (status == COMM_OK) {
        /* A locale may die while the teams are being agreed on. */
        cm_patrol_start();
    }
    if (status != COMM_OK || (status = cm_teams_open()) != COMM_OK ||
        (status = cm_diagnostics_start()) != COMM_OK) {
        KEEPING_REASON(close_parts());
        bootstrap.close(false);
        return status;
    }
    communication_table_v1.here = cm_job.here;
    __atomic_store_n(&communication_table_v1.num_locales, cm_job.size, __ATOMIC_RELEASE);
    atomic_store_explicit(&cm_job.state, JOB_RUNNING, memory_order_release);
    return COMM_OK;
}

static comm_status_t init(const struct membership *given) {
    if (job_state() == JOB_FORKED) {
        return job_check_running();
    }
    pthread_mutex_lock(&lock);
    comm_status_t status = COMM_OK;
    if (job_state() == JOB_NOT_STARTED) {
        status = start(given);
    } else if (job_state() == JOB_FINALIZED) {
        status = EXPLAIN(COMM_ERR_STATE, "the library cannot start again after the last "
                                         "comm_finalize; put one comm_init around all its uses");
    } else if (given != NULL && (given->rank != cm_job.here || given->size != cm_job.size)) {
        status =
            EXPLAIN(COMM_ERR_ARGUMENT,
                    "asked to be rank %d of %d, but this is locale %d of %d already; a process "
                    "is in one job",
                    given->rank, given->size, cm_job.here, cm_job.size);
    }
    nesting += status == COMM_OK;
    pthread_mutex_unlock(&lock);
    return status;
}

comm_status_t communication_init(const char *file, int32_t line) {
    return cm_report((struct site){file, line}, init(NULL));
}

comm_status_t communication_init_with(int32_t rank, int32_t size, comm_exchange_t exchange,
                                      void *context, const char *file, int32_t line) {
    return cm_report((struct site){file, line},
                     init(&(const struct membership){rank, size, exchange, context}));
}

static comm_status_t stop(struct site site) {
    bool may_free = false;
    const comm_status_t status = cm_part(site, &may_free);
    atomic_store_explicit(&cm_job.state, JOB_FINALIZED, memory_order_release);
    cm_progress_stop();
    cm_porters_stop();
    memset(&communication_table_v1, 0, sizeof communication_table_v1);
    if (may_free) {
        close_parts();
    }
    bootstrap.close(true);
    return status;
}

comm_status_t communication_finalize(const char *file, int32_t line) {
    const struct site site = {file, line};
    if (cm_report(site, job_check_running()) != COMM_OK) {
        return COMM_ERR_STATE;
    }
    pthread_mutex_lock(&lock);
    comm_status_t status = cm_report(site, job_check_running());
    if (status == COMM_OK && --nesting == 0) {
        status = stop(site);
    }
    pthread_mutex_unlock(&lock);
    return status;
}
