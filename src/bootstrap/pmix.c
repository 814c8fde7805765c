/* Start-up through PMIx, with only the calls that every launcher serves. */
#include "bootstrap/bootstrap.h"

#include "base/job.h"
#include "base/reserve.h"
#include "base/status.h"
#include "base/ulimits.h"

#include <dlfcn.h>
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RANK_TAKEN "COMMUNICATION_RANK_TAKEN"

static pmix_proc_t self;
static char rank_name[PMIX_MAX_NSLEN + 16];
/* PMIx cannot be initialised again once finalized, so a failed init leaves it open. */
static atomic_bool is_open;
/* A rewritten key can read back stale, so each attempt at init has its own. */
static unsigned attempt;
static pmix_key_t card_key;
/* PMIx has failed for this locale alone, so the others cannot know that its init has. */
static bool others_may_wait;

/* Some launchers wait for a missing key to appear, which would be for ever. After a fence that
 * collects, those that exist are at hand. */
static const pmix_info_t patience = {.key = PMIX_TIMEOUT,
                                     .value = {.type = PMIX_INT, .data.integer = 10}};

/* For what has a fallback. A launcher gives what it knows of the job at PMIx_Init. */
static const pmix_info_t optional = {.key = PMIX_OPTIONAL,
                                     .value = {.type = PMIX_BOOL, .data.flag = true}};

static comm_status_t failed(const char *call, pmix_status_t result) {
    return EXPLAIN(COMM_ERR_SYSTEM, "%s failed with %s; see the launcher's messages", call,
                   PMIx_Error_string(result));
}

static bool get_number(pmix_rank_t rank, const char *key, const pmix_info_t *how,
                       uint32_t *number) {
    pmix_proc_t process = self;
    process.rank = rank;
    pmix_value_t *value = NULL;
    if (PMIx_Get(&process, key, how, 1, &value) != PMIX_SUCCESS) {
        return false;
    }
    const bool found = value->type == PMIX_UINT32;
    *number = value->data.uint32;
    PMIX_VALUE_RELEASE(value);
    return found;
}

static bool job_has_flag(const char *key) {
    pmix_proc_t job = self;
    job.rank = PMIX_RANK_WILDCARD;
    pmix_value_t *value = NULL;
    if (PMIx_Get(&job, key, &optional, 1, &value) != PMIX_SUCCESS) {
        return false;
    }
    const bool set = value->type == PMIX_BOOL && value->data.flag;
    PMIX_VALUE_RELEASE(value);
    return set;
}

/* Open MPI 4 tells of its --enable-recovery only in the environment. */
static bool keeps_survivors(void) {
    const char *const recovery = getenv("OMPI_MCA_orte_enable_recovery");
    return (recovery != NULL && strchr("0fFnNdD", recovery[0]) == NULL) ||
           job_has_flag(PMIX_JOB_RECOVERABLE);
}

/* A program that a locale starts inherits its PMIx variables. It would join in that locale's name,
 * and wait for ever in a fence that the others have left. */
static comm_status_t check_rank_is_free(void) {
    const char *const rank = getenv("PMIX_RANK");
    const char *const taken = getenv(RANK_TAKEN);
    (void)snprintf(rank_name, sizeof rank_name, "%s:%s", getenv("PMIX_NAMESPACE"),
                   rank != NULL ? rank : "");
    return taken == NULL || strcmp(taken, rank_name) != 0
               ? COMM_OK
               : EXPLAIN(COMM_ERR_STATE,
                         "this program was started by a locale, and cannot take its place in the "
                         "job; give it a launcher of its own, or call comm_init_with");
}

static comm_status_t put_card(const void *card, size_t bytes) {
    /* It is set only here, where the others learn of a failure. */
    if (setenv(RANK_TAKEN, rank_name, 1) != 0) {
        return EXPLAIN(COMM_ERR_MEMORY, "no memory to set %s", RANK_TAKEN);
    }
    pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)(uintptr_t)card, bytes}};
    pmix_status_t result = PMIx_Put(PMIX_GLOBAL, card_key, &value);
    if (result != PMIX_SUCCESS) {
        return failed("PMIx_Put", result);
    }
    result = PMIx_Commit();
    return result == PMIX_SUCCESS ? COMM_OK : failed("PMIx_Commit", result);
}

static comm_status_t publish(const void *card, size_t bytes) {
    (void)snprintf(card_key, sizeof card_key, "communication.card.%u", attempt++);
    const comm_status_t status = put_card(card, bytes);
    /* Collecting keeps later reads local, which the progress thread depends on. A locale that
     * has no card joins too, and the others fail when they find none. */
    pmix_proc_t everyone = self;
    everyone.rank = PMIX_RANK_WILDCARD;
    const pmix_info_t collect = {.key = PMIX_COLLECT_DATA,
                                 .value = {.type = PMIX_BOOL, .data.flag = true}};
    const pmix_status_t result = PMIx_Fence(&everyone, 1, &collect, 1);
    others_may_wait = result != PMIX_SUCCESS;
    return result == PMIX_SUCCESS ? status : failed("PMIx_Fence", result);
}

static comm_status_t read_card(int32_t locale, void **card, size_t *bytes) {
    pmix_proc_t process = self;
    process.rank = (pmix_rank_t)locale;
    pmix_value_t *value = NULL;
    const pmix_status_t result = PMIx_Get(&process, card_key, &patience, 1, &value);
    if (result != PMIX_SUCCESS) {
        others_may_wait |= result != PMIX_ERR_NOT_FOUND;
        return EXPLAIN(COMM_ERR_SYSTEM,
                       "PMIx has no address for locale %d (%s); every process must call comm_init",
                       locale, PMIx_Error_string(result));
    }
    *bytes = value->type == PMIX_BYTE_OBJECT ? value->data.bo.size : 0;
    *card = *bytes > 0 ? VITAL(malloc(*bytes)) : NULL;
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

static pmix_status_t orphan_handler = -1;

/* With the launcher killed, nobody would ever end the locales. This runs on PMIx's own thread,
 * where PMIx_Abort would hang. */
static void end_if_orphaned(size_t handler, pmix_status_t event, const pmix_proc_t *source,
                            pmix_info_t info[], size_t info_count, pmix_info_t results[],
                            size_t result_count, pmix_event_notification_cbfunc_fn_t pass_on,
                            void *context) {
    (void)handler, (void)event, (void)source, (void)info, (void)info_count;
    (void)results, (void)result_count;
    if (job_state() == JOB_RUNNING && atomic_exchange(&is_open, false)) {
        cm_fatal("the launcher has gone; ending this locale");
    }
    if (pass_on != NULL) {
        pass_on(PMIX_SUCCESS, NULL, 0, NULL, NULL, context);
    }
}

static void close_pmix(bool for_good) {
    if (for_good && is_open) {
        is_open = false;
        if (orphan_handler >= 0) {
            PMIx_Deregister_event_handler((size_t)orphan_handler, NULL, NULL);
        }
        close_for_open_mpi();
        PMIx_Finalize(NULL, 0);
    }
}

/* A locale that exits while running must look like a failure to the launcher. One whose init
 * failed must not, unless only that would end the others' wait. */
static void close_at_exit(void) {
    close_pmix(job_state() == JOB_NOT_STARTED && !others_may_wait);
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
        const struct room room = {.descriptors = 16, .bytes = 32 * MIB, .threads = 1};
        cm_ulimits_raise_descriptors(room.descriptors);
        comm_status_t status = cm_ulimits_require(room, "starting PMIx");
        if (status != COMM_OK || (status = check_rank_is_free()) != COMM_OK) {
            return status;
        }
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
    orphan_handler = PMIx_Register_event_handler(&(pmix_status_t){PMIX_ERR_LOST_CONNECTION}, 1,
                                                 NULL, 0, end_if_orphaned, NULL, NULL);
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
    if (!get_number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, &patience, &size) || self.rank >= size ||
        size > MAX_LOCALES) {
        others_may_wait = true;
        return EXPLAIN(COMM_ERR_SYSTEM, "PMIx says rank %u of %u; a job has 1 to %d locales",
                       self.rank, size, MAX_LOCALES);
    }
    uint32_t node = 0;
    const uint64_t node_key =
        get_number(self.rank, PMIX_NODEID, &optional, &node) ? node : cm_bootstrap_host_key();
    cm_job.may_keep_survivors = keeps_survivors();
    *bootstrap = (struct bootstrap){.rank = (int32_t)self.rank,
                                    .size = (int32_t)size,
                                    .node_key = node_key,
                                    .publish = publish,
                                    .read = read_card,
                                    .close = close_pmix};
    return COMM_OK;
}
