/* Start-up through PMIx, with only the calls that every launcher serves. */
#include "bootstrap/bootstrap.h"

#include "base/job.h"
#include "base/status.h"

#include <dlfcn.h>
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pmix_proc_t self;
/* PMIx cannot be initialised again once finalized, so a failed init leaves it open. */
static bool is_open;
/* A rewritten key can read back stale, so each attempt at init has its own. */
static unsigned attempt;
static pmix_key_t card_key;

static comm_status_t failed(const char *call, pmix_status_t result) {
    return EXPLAIN(COMM_ERR_SYSTEM, "%s failed with %s; see the launcher's messages", call,
                   PMIx_Error_string(result));
}

static bool get_number(pmix_rank_t rank, const char *key, uint32_t *number) {
    pmix_proc_t process = self;
    process.rank = rank;
    pmix_value_t *value = NULL;
    if (PMIx_Get(&process, key, NULL, 0, &value) != PMIX_SUCCESS) {
        return false;
    }
    const bool found = value->type == PMIX_UINT32;
    *number = value->data.uint32;
    PMIX_VALUE_RELEASE(value);
    return found;
}

static comm_status_t publish(const void *card, size_t bytes) {
    (void)snprintf(card_key, sizeof card_key, "communication.card.%u", attempt++);
    pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)(uintptr_t)card, bytes}};
    pmix_status_t result = PMIx_Put(PMIX_GLOBAL, card_key, &value);
    if (result != PMIX_SUCCESS) {
        return failed("PMIx_Put", result);
    }
    result = PMIx_Commit();
    if (result != PMIX_SUCCESS) {
        return failed("PMIx_Commit", result);
    }
    /* Collecting keeps later reads local, which the progress thread depends on. */
    pmix_proc_t everyone = self;
    everyone.rank = PMIX_RANK_WILDCARD;
    const pmix_info_t collect = {.key = PMIX_COLLECT_DATA,
                                 .value = {.type = PMIX_BOOL, .data.flag = true}};
    result = PMIx_Fence(&everyone, 1, &collect, 1);
    return result == PMIX_SUCCESS ? COMM_OK : failed("PMIx_Fence", result);
}

static comm_status_t read_card(int32_t locale, void **card, size_t *bytes) {
    pmix_proc_t process = self;
    process.rank = (pmix_rank_t)locale;
    pmix_value_t *value = NULL;
    const pmix_status_t result = PMIx_Get(&process, card_key, NULL, 0, &value);
    if (result != PMIX_SUCCESS) {
        return EXPLAIN(COMM_ERR_SYSTEM,
                       "PMIx has no address for locale %d (%s); every process must call comm_init",
                       locale, PMIx_Error_string(result));
    }
    *bytes = value->type == PMIX_BYTE_OBJECT ? value->data.bo.size : 0;
    *card = *bytes > 0 ? malloc(*bytes) : NULL;
    if (*card != NULL) {
        memcpy(*card, value->data.bo.bytes, *bytes);
    }
    PMIX_VALUE_RELEASE(value);
    return *card != NULL ? COMM_OK
                         : EXPLAIN(COMM_ERR_MEMORY, "cannot copy the address of locale %d", locale);
}

/* Open MPI 5 skips its PMIx_Init if PMIx is open already (ompi_rte_init). It then never learns its
 * own name, so MPI_Init fails, and it still calls PMIx_Finalize. So we make that call for it.
 * Closing PMIx ahead of MPI_Init is no way out: the server drops a locale that closes late from
 * MPI's fence, and the launcher takes any later exit for a clean one.
 *
 * This is how its opal_process_info begins. It is private, so it is written only if it holds
 * exactly the values that Open MPI 5 has there before it starts. */
struct open_mpi {
    uint32_t name[2];
    pmix_proc_t self;
};

static struct open_mpi *open_mpi;
static const struct open_mpi not_started = {{UINT32_MAX, UINT32_MAX}, {.rank = PMIX_RANK_INVALID}};

/* A byte past the end of the namespace. A release that does call PMIx_Init clears it. */
#define MARK (PMIX_MAX_NSLEN - 1)

static bool has_started(const struct open_mpi *mpi) {
    return memcmp(mpi->name, not_started.name, sizeof mpi->name) != 0;
}

static void open_for_open_mpi(void) {
    struct open_mpi *const mpi = dlsym(RTLD_DEFAULT, "opal_process_info");
    if (mpi != NULL && !has_started(mpi) && memcmp(mpi, &not_started, sizeof *mpi) == 0 &&
        strlen(self.nspace) < MARK && PMIx_Init(&mpi->self, NULL, 0) == PMIX_SUCCESS) {
        mpi->self.nspace[MARK] = 1;
        open_mpi = mpi;
    }
}

/* MPI_Finalize matches that call only if MPI has started without making its own. */
static void close_for_open_mpi(void) {
    if (open_mpi != NULL && (!has_started(open_mpi) || open_mpi->self.nspace[MARK] == 0)) {
        PMIx_Finalize(NULL, 0);
    }
}

static void close_pmix(bool for_good) {
    if (for_good && is_open) {
        is_open = false;
        close_for_open_mpi();
        PMIx_Finalize(NULL, 0);
    }
}

/* A locale that exits while running must look like a failure to the launcher. One whose init
 * failed must not. */
static void close_at_exit(void) {
    close_pmix(job_state() == JOB_NOT_STARTED);
}

static void end_job(int exit_code, const char *message) {
    if (is_open) {
        PMIx_Abort(exit_code, message, NULL, 0);
    }
}

static comm_status_t open_pmix(void) {
    /* After a failed PMIx_Init, neither another nor PMIx_Finalize is safe. */
    static bool tried;
    static pmix_status_t result;
    if (!tried) {
        tried = true;
        result = PMIx_Init(&self, NULL, 0);
    }
    /* Without a server some releases succeed, as a job of one. */
    if (result != PMIX_SUCCESS || strncmp(self.nspace, "singleton.", strlen("singleton.")) == 0) {
        return EXPLAIN(COMM_ERR_SYSTEM,
                       "PMIX_NAMESPACE is set, but no PMIx server answers (%s); check that the "
                       "launcher's PMIx suits this one, or call comm_init_with",
                       PMIx_Error_string(result));
    }
    is_open = true;
    open_for_open_mpi();
    cm_on_abort(end_job);
    (void)atexit(close_at_exit);
    return COMM_OK;
}

comm_status_t cm_bootstrap_from_pmix(struct bootstrap *bootstrap) {
    const comm_status_t status = is_open ? COMM_OK : open_pmix();
    if (status != COMM_OK) {
        return status;
    }
    uint32_t size = 0;
    if (!get_number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, &size) || self.rank >= size ||
        size > MAX_LOCALES) {
        return EXPLAIN(COMM_ERR_SYSTEM, "PMIx says rank %u of %u; a job has 1 to %d locales",
                       self.rank, size, MAX_LOCALES);
    }
    uint32_t node = 0;
    const uint64_t node_key =
        get_number(self.rank, PMIX_NODEID, &node) ? node : cm_bootstrap_host_key();
    *bootstrap = (struct bootstrap){(int32_t)self.rank, (int32_t)size, node_key, publish,
                                    read_card,          close_pmix};
    return COMM_OK;
}
