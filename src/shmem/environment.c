#include "shmem/environment.h"

#include "shmem/state.h"

#include <shmem.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *variable(const char *name) {
    char full[32];
    (void)snprintf(full, sizeof full, "SHMEM_%s", name);
    const char *const value = getenv(full);
    (void)snprintf(full, sizeof full, "SMA_%s", name);
    return value != NULL ? value : getenv(full);
}

/* A number that is not negative, and perhaps a multiplier, after which anything may follow. */
static bool is_size(const char *text) {
    char *end = NULL;
    const double number = strtod(text, &end);
    return end != text && number >= 0 && strchr("kKmMgGtT", *end) != NULL;
}

bool cm_shmem_environment_check(const char *call) {
    const char *const size = variable("SYMMETRIC_SIZE");
    if (size != NULL && *size != '\0' && !is_size(size)) {
        cm_shmem_complain(
            call, "SHMEM_SYMMETRIC_SIZE is not a size such as 512M; unset it, since the heap "
                  "grows by itself");
        return false;
    }
    return true;
}

void cm_shmem_environment_report(void) {
    const bool wants_help = variable("INFO") != NULL;
    if (cm_shmem.my_pe == 0 && (wants_help || variable("VERSION") != NULL)) {
        printf("%s %s, OpenSHMEM %d.%d\n", SHMEM_VENDOR_STRING, comm_version(), SHMEM_MAJOR_VERSION,
               SHMEM_MINOR_VERSION);
    }
    if (cm_shmem.my_pe == 0 && wants_help) {
        puts("  SHMEM_VERSION         if set, print the version\n"
             "  SHMEM_INFO            if set, print this text\n"
             "  SHMEM_SYMMETRIC_SIZE  accepted and not needed: the heap grows by itself\n"
             "  SHMEM_DEBUG           if set, each PE says where it runs\n"
             "comm-info lists the COMM_* variables, which apply too.");
    }
    if (variable("DEBUG") != NULL) {
        (void)fprintf(stderr, "communication: PE %d of %d is process %d on node %d\n",
                      cm_shmem.my_pe, cm_shmem.n_pes, getpid(), comm_node_of(cm_shmem.my_pe));
    }
}
