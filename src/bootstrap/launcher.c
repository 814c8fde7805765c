/* What the environment says about how and where this process was started. */
#include "bootstrap/bootstrap.h"

#include "base/status.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static long long number_in(const char *variable) {
    const char *const text = getenv(variable);
    return text != NULL ? strtoll(text, NULL, 10) : 0;
}

/* A batch script or an salloc shell has the allocation's task count, yet runs its commands alone.
 * Slurm gives such steps no id, or one of the highest 32-bit values. */
static bool in_slurm_shell(void) {
    return getenv("SLURM_JOB_ID") != NULL && number_in("SLURM_PROCID") == 0 &&
           (getenv("SLURM_STEP_ID") == NULL || number_in("SLURM_STEP_ID") > INT_MAX);
}

static const char *variable_showing_siblings(void) {
    static const char *const sizes[] = {"PMI_SIZE", "WORLD_SIZE", "OMPI_COMM_WORLD_SIZE",
                                        "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        if (number_in(sizes[i]) > 1) {
            return sizes[i];
        }
    }
    if (number_in("PMI_RANK") > 0) {
        return "PMI_RANK";
    }
    return number_in("SLURM_NTASKS") > 1 && !in_slurm_shell() ? "SLURM_NTASKS" : NULL;
}

comm_status_t cm_bootstrap_from_launcher(struct bootstrap *bootstrap) {
    if (getenv("PMIX_NAMESPACE") != NULL) {
        return cm_bootstrap_from_pmix(bootstrap);
    }
    const char *const variable = variable_showing_siblings();
    if (variable != NULL) {
        return EXPLAIN(COMM_ERR_SYSTEM,
                       "%s=%lld shows one of several processes, but their launcher offers no PMIx; "
                       "use mpirun, prterun or srun --mpi=pmix, or call comm_init_with",
                       variable, number_in(variable));
    }
    return cm_bootstrap_from_exchange(bootstrap, 0, 1, NULL, NULL);
}

static uint64_t hash_text(uint64_t hash, const char *text) {
    for (; *text != '\0'; text++) {
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    }
    return hash;
}

uint64_t cm_bootstrap_machine_key(void) {
    char id[64] = "";
    FILE *const file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (file != NULL) {
        id[fread(id, 1, sizeof id - 1, file)] = '\0';
        (void)fclose(file);
    }
    return hash_text(1, id);
}

uint64_t cm_bootstrap_host_key(void) {
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, sizeof name - 1);
    return hash_text(cm_bootstrap_machine_key(), name);
}
