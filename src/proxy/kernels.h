/* Letting kernels call the library. A GPU is attached once the program uses it and has device code,
 * so a program without any pays nothing. These are called without the engine's lock. */
#ifndef CM_PROXY_KERNELS_H
#define CM_PROXY_KERNELS_H

#include <communication/abi.h>

void cm_kernels_open(void);

/* The program uses a prepared device. */
comm_status_t cm_kernels_use(int device);
/* The same for the calling thread's device, which it prepares and stores. */
comm_status_t cm_kernels_use_current(int *device);

/* For finalize, in this order. The first waits for running kernels, the second comes after a fence,
 * and the last once no peer uses this locale. */
void cm_kernels_wait(void);
void cm_kernels_detach(void);
void cm_kernels_close(void);

/* The process is ending without a finalize. */
void cm_kernels_abandon(void);

#endif
