/* The symmetric heap. Each block is one allocation of Communication, so there is no size to set. */
#ifndef CM_SHMEM_HEAP_H
#define CM_SHMEM_HEAP_H

/* Forgets the blocks. Their memory goes with the job. */
void cm_shmem_heap_close(void);

#endif
