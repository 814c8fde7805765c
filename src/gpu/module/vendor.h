/* The HIP runtime's interface. With CM_GPU_CUDA, the part of it that we use is mapped to CUDA;
 * what differs by more than its name is in platform.c. */
#ifndef CM_GPU_MODULE_VENDOR_H
#define CM_GPU_MODULE_VENDOR_H

/* hipcc may compile these sources as C++, where a constant is otherwise local to its file. Its
 * pass for the GPU would copy an exported table there, and miss the host functions in it. */
#if defined(__HIP_DEVICE_COMPILE__)
#define VENDOR_EXPORT __attribute__((unused)) static
#elif defined(__cplusplus)
#define VENDOR_EXPORT extern "C" __attribute__((visibility("default")))
#else
#define VENDOR_EXPORT __attribute__((visibility("default")))
#endif

#ifndef CM_GPU_CUDA

#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>

#define VENDOR_NAME "HIP"

#else

#include <cuda_runtime_api.h>

#define VENDOR_NAME "CUDA"

#define hipDeviceProp_t struct cudaDeviceProp
#define hipError_t cudaError_t
#define hipFuncAttributes cudaFuncAttributes
#define hipIpcMemHandle_t cudaIpcMemHandle_t
#define hipStreamCaptureMode enum cudaStreamCaptureMode
#define hipStreamCaptureStatus enum cudaStreamCaptureStatus
#define hipStream_t cudaStream_t

#define hipErrorInvalidValue cudaErrorInvalidValue
#define hipErrorNoDevice cudaErrorNoDevice
#define hipErrorNotReady cudaErrorNotReady
#define hipErrorNotSupported cudaErrorNotSupported
#define hipErrorOutOfMemory cudaErrorMemoryAllocation
#define hipErrorPeerAccessAlreadyEnabled cudaErrorPeerAccessAlreadyEnabled
#define hipErrorPeerAccessUnsupported cudaErrorPeerAccessUnsupported
#define hipErrorStreamCaptureImplicit cudaErrorStreamCaptureImplicit
#define hipSuccess cudaSuccess

/* CUDA's pinned memory is always coherent. */
#define hipHostMallocCoherent 0U
#define hipHostMallocDefault cudaHostAllocDefault
#define hipHostMallocMapped cudaHostAllocMapped
#define hipHostMallocPortable cudaHostAllocPortable
#define hipHostRegisterMapped cudaHostRegisterMapped
#define hipHostRegisterPortable cudaHostRegisterPortable
#define hipIpcMemLazyEnablePeerAccess cudaIpcMemLazyEnablePeerAccess
#define hipDevP2PAttrNativeAtomicSupported cudaDevP2PAttrNativeAtomicSupported
#define hipMemcpyDefault cudaMemcpyDefault
#define hipStreamCaptureModeRelaxed cudaStreamCaptureModeRelaxed
#define hipStreamCaptureStatusNone cudaStreamCaptureStatusNone
#define hipStreamNonBlocking cudaStreamNonBlocking
#define hipStreamPerThread cudaStreamPerThread

#define hipDeviceCanAccessPeer cudaDeviceCanAccessPeer
#define hipDeviceEnablePeerAccess cudaDeviceEnablePeerAccess
#define hipDeviceGetP2PAttribute cudaDeviceGetP2PAttribute
#define hipDeviceGetStreamPriorityRange cudaDeviceGetStreamPriorityRange
#define hipDeviceSynchronize cudaDeviceSynchronize
#define hipFree cudaFree
#define hipFuncGetAttributes cudaFuncGetAttributes
#define hipGetDeviceCount cudaGetDeviceCount
#define hipGetDeviceProperties cudaGetDeviceProperties
#define hipGetErrorString cudaGetErrorString
#define hipGetLastError cudaGetLastError
#define hipHostFree cudaFreeHost
#define hipHostGetDevicePointer cudaHostGetDevicePointer
#define hipHostMalloc cudaHostAlloc
#define hipHostRegister cudaHostRegister
#define hipHostUnregister cudaHostUnregister
#define hipIpcCloseMemHandle cudaIpcCloseMemHandle
#define hipIpcGetMemHandle cudaIpcGetMemHandle
#define hipIpcOpenMemHandle cudaIpcOpenMemHandle
#define hipLaunchKernel cudaLaunchKernel
#define hipMalloc cudaMalloc
#define hipMemcpy cudaMemcpy
#define hipMemcpyAsync cudaMemcpyAsync
#define hipMemsetAsync cudaMemsetAsync
#define hipPeekAtLastError cudaPeekAtLastError
#define hipSetDevice cudaSetDevice
#define hipStreamCreateWithFlags cudaStreamCreateWithFlags
#define hipStreamCreateWithPriority cudaStreamCreateWithPriority
#define hipStreamDestroy cudaStreamDestroy
#define hipStreamIsCapturing cudaStreamIsCapturing
#define hipStreamQuery cudaStreamQuery
#define hipStreamSynchronize cudaStreamSynchronize
#define hipThreadExchangeStreamCaptureMode cudaThreadExchangeStreamCaptureMode

#endif

#endif
