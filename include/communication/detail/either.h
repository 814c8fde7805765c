/* Lets one C++ template serve the host and kernels. Not for direct use. */
#ifndef COMMUNICATION_DETAIL_EITHER_H
#define COMMUNICATION_DETAIL_EITHER_H

#include <communication/detail/arithmetic.h>

#define COMM_DETAIL_GENERIC COMM_DETAIL_ANYWHERE inline __attribute__((always_inline))

/* A GPU's compiler makes one pass for each side. A test that runs kernels on a CPU defines this
 * and COMM_DETAIL_KERNELS itself. */
#ifndef COMM_DETAIL_EITHER
#if defined(__HIP_DEVICE_COMPILE__) || defined(__CUDA_ARCH__)
#define COMM_DETAIL_EITHER(in_kernel, on_host) (in_kernel)
#else
#define COMM_DETAIL_EITHER(in_kernel, on_host) (on_host)
#endif
#endif

#if defined(__HIP__)
#define COMM_DETAIL_IN_KERNEL __attribute__((device))
#elif defined(__CUDACC__)
#define COMM_DETAIL_IN_KERNEL __device__
#elif defined(COMM_DETAIL_KERNELS)
#define COMM_DETAIL_IN_KERNEL
#endif

#ifdef COMM_DETAIL_IN_KERNEL
namespace communication {
/* If the linker misses one of these, include <communication/device.h>, which defines them. */
namespace kernel {

COMM_DETAIL_IN_KERNEL void *on(const volatile void *p, int32_t locale);
COMM_DETAIL_IN_KERNEL void *global(const volatile void *p);
COMM_DETAIL_IN_KERNEL void *local(const volatile void *g, const char *file, int32_t line);
COMM_DETAIL_IN_KERNEL comm_status_t copy(volatile void *dst, const volatile void *src, size_t count,
                                         size_t size, comm_flags_t flags, const char *file,
                                         int32_t line);
COMM_DETAIL_IN_KERNEL comm_status_t strided(const char *file, int32_t line, size_t size,
                                            volatile void *dst, const volatile void *src,
                                            const ptrdiff_t dst_strides[],
                                            const ptrdiff_t src_strides[], const size_t counts[],
                                            int32_t rank, comm_flags_t flags);
COMM_DETAIL_IN_KERNEL comm_status_t indexed(const char *file, int32_t line, int scatter,
                                            size_t size, comm_type_t index_type, volatile void *dst,
                                            const volatile void *src, const size_t lengths[],
                                            int32_t rank, int32_t axis,
                                            const volatile void *indices, size_t num_indices,
                                            comm_flags_t flags);
COMM_DETAIL_IN_KERNEL comm_status_t atomic(comm_atomic_t operation, comm_type_t type,
                                           const volatile void *target, uint64_t operand,
                                           uint64_t expected, void *old, comm_flags_t flags,
                                           const char *file, int32_t line);
COMM_DETAIL_IN_KERNEL comm_status_t copy_signal(volatile void *dst, const volatile void *src,
                                                size_t count, size_t size,
                                                const volatile void *signal, uint64_t value,
                                                comm_signal_t how, comm_flags_t flags,
                                                const char *file, int32_t line);
COMM_DETAIL_IN_KERNEL comm_status_t wait_until(const volatile void *p, comm_type_t type,
                                               comm_compare_t compare, uint64_t value,
                                               const char *file, int32_t line);

} // namespace kernel
} // namespace communication
#endif

#endif
