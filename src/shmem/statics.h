/* The program's global and static variables, as symmetric memory. */
#ifndef CM_SHMEM_STATICS_H
#define CM_SHMEM_STATICS_H

#include <stdbool.h>

/* Collective. They stay where they are, and are released with the job. */
void cm_shmem_statics_open(const char *call);

/* Whether an address is among the program's constants, which are the same on every PE. */
bool cm_shmem_is_constant(const void *address);

#endif
