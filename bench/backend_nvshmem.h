/* As much of a back end as the harness needs, for NVSHMEM. It is not inline, because NVSHMEM's
 * headers are for nvcc: device_nvshmem.h has the definitions. */
#ifndef BENCH_BACKEND_NVSHMEM_H
#define BENCH_BACKEND_NVSHMEM_H

void backend_init(void);
void backend_finalize(void);
__attribute__((noreturn)) void backend_abort(void);
int backend_size(void);
long backend_share(long value);

#endif
