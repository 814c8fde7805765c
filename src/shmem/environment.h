/* The variables that the specification defines, as SHMEM_NAME or the older SMA_NAME. */
#ifndef CM_SHMEM_ENVIRONMENT_H
#define CM_SHMEM_ENVIRONMENT_H

/* Checks them, and prints what they ask for. The PE must know its number. */
void cm_shmem_environment_read(const char *call);

#endif
