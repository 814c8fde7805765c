/* The variables that the specification defines, as SHMEM_NAME or the older SMA_NAME. */
#ifndef CM_SHMEM_ENVIRONMENT_H
#define CM_SHMEM_ENVIRONMENT_H

#include <stdbool.h>

/* False if one is bad, which it prints. */
bool cm_shmem_environment_check(const char *call);

/* Prints what they ask for. The PE must know its number. */
void cm_shmem_environment_report(void);

#endif
