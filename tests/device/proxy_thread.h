/* The library's thread that serves kernels, as the operating system sees it. */
#ifndef TESTS_DEVICE_PROXY_THREAD_H
#define TESTS_DEVICE_PROXY_THREAD_H

#ifdef __cplusplus
extern "C" {
#endif

/* The processor time that it has used, or a negative number if there is no such thread. */
double proxy_thread_seconds(void);

#ifdef __cplusplus
}
#endif

#endif
