#include "platform.h"

#ifndef CM_GPU_CUDA

hipError_t platform_get_context(platform_context *context) {
    return hipGetDevice(context);
}

hipError_t platform_set_context(platform_context context) {
    return hipSetDevice(context);
}

hipError_t platform_current_device(int *device) {
    return hipGetDevice(device);
}

hipError_t platform_stream_context(hipStream_t stream, platform_context *context) {
    *context = hipGetStreamDeviceId(stream);
    return *context >= 0 ? hipSuccess : hipErrorInvalidHandle;
}

static enum platform_memory memory_of(const hipPointerAttribute_t *attributes) {
#if HIP_VERSION_MAJOR >= 6
    const hipMemoryType type = attributes->type;
    if (type == hipMemoryTypeUnregistered) {
        return PLATFORM_UNKNOWN;
    }
#else
    const hipMemoryType type = attributes->memoryType;
#endif
    if (attributes->isManaged != 0) {
        return PLATFORM_MANAGED;
    }
    return type == hipMemoryTypeHost ? PLATFORM_PINNED : PLATFORM_DEVICE;
}

hipError_t platform_describe(const void *address, struct platform_pointer *pointer) {
    hipPointerAttribute_t attributes;
    const hipError_t error = hipPointerGetAttributes(&attributes, address);
    pointer->memory = error == hipSuccess ? memory_of(&attributes) : PLATFORM_UNKNOWN;
    pointer->device = error == hipSuccess ? attributes.device : 0;
    return error;
}

hipError_t platform_allocate(size_t bytes, void **address) {
    return hipExtMallocWithFlags(address, bytes, hipDeviceMallocFinegrained);
}

hipError_t platform_find_allocation(const void *address, void **base, size_t *bytes) {
    return hipMemGetAddressRange(base, bytes, (hipDeviceptr_t)address);
}

hipError_t platform_load_module_of(void *function) {
    (void)function;
    return hipSuccess;
}

#else

#include <cuda.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

/* The release of CUDA whose signatures `driver` declares. */
#define DRIVER_INTERFACE 12000
/* The first that can list the functions of a module. */
#define LISTING_INTERFACE 12040

/* Fetched through the runtime, so that neither building nor loading needs libcuda. */
static struct {
    cudaError_t error;
    CUresult (*get_context)(CUcontext *context);
    CUresult (*set_context)(CUcontext context);
    CUresult (*get_stream_context)(CUstream stream, CUcontext *context);
    CUresult (*get_attributes)(unsigned count, CUpointer_attribute *names, void **values,
                               CUdeviceptr address);
    CUresult (*get_range)(CUdeviceptr *base, size_t *bytes, CUdeviceptr address);
    /* Any of these may be missing. */
    CUresult (*get_module)(CUmodule *module, CUfunction function);
    CUresult (*count_functions)(unsigned *count, CUmodule module);
    CUresult (*list_functions)(CUfunction *functions, unsigned count, CUmodule module);
    CUresult (*load_function)(CUfunction function);
} driver;

static cudaError_t find_entry(void **function, const char *name, unsigned release) {
#if CUDART_VERSION >= 12050
    return cudaGetDriverEntryPointByVersion(name, function, release, cudaEnableDefault, NULL);
#else
    (void)release;
    return cudaGetDriverEntryPoint(name, function, cudaEnableDefault, NULL);
#endif
}

static void fetch(void **function, const char *name) {
    if (driver.error == cudaSuccess) {
        driver.error = find_entry(function, name, DRIVER_INTERFACE);
    }
    if (driver.error == cudaSuccess && *function == NULL) {
        driver.error = cudaErrorSymbolNotFound;
    }
}

static void fetch_if_present(void **function, const char *name) {
    if (driver.error == cudaSuccess &&
        find_entry(function, name, LISTING_INTERFACE) != cudaSuccess) {
        *function = NULL;
        (void)cudaGetLastError();
    }
}

static void fetch_driver(void) {
    /* Counting initialises the driver, but creates no context. */
    int count = 0;
    driver.error = cudaGetDeviceCount(&count);
    fetch((void **)&driver.get_context, "cuCtxGetCurrent");
    fetch((void **)&driver.set_context, "cuCtxSetCurrent");
    fetch((void **)&driver.get_stream_context, "cuStreamGetCtx");
    fetch((void **)&driver.get_attributes, "cuPointerGetAttributes");
    fetch((void **)&driver.get_range, "cuMemGetAddressRange");
    fetch_if_present((void **)&driver.get_module, "cuFuncGetModule");
    fetch_if_present((void **)&driver.count_functions, "cuModuleGetFunctionCount");
    fetch_if_present((void **)&driver.list_functions, "cuModuleEnumerateFunctions");
    fetch_if_present((void **)&driver.load_function, "cuFuncLoad");
}

static bool have_driver(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fetch_driver);
    return driver.error == cudaSuccess;
}

/* The driver and the runtime number their common errors alike. */
static cudaError_t from_driver(CUresult result) {
    return (cudaError_t)result;
}

hipError_t platform_get_context(platform_context *context) {
    return have_driver() ? from_driver(driver.get_context(context)) : driver.error;
}

hipError_t platform_set_context(platform_context context) {
    return have_driver() ? from_driver(driver.set_context(context)) : driver.error;
}

hipError_t platform_current_device(int *device) {
    /* Without a context our copy of the runtime would name the device that we chose last, whereas
     * the program's copy is going to use device 0. */
    platform_context context = NULL;
    const cudaError_t error = platform_get_context(&context);
    *device = 0;
    return error == cudaSuccess && context != NULL ? cudaGetDevice(device) : error;
}

hipError_t platform_stream_context(hipStream_t stream, platform_context *context) {
    return have_driver() ? from_driver(driver.get_stream_context(stream, context)) : driver.error;
}

hipError_t platform_describe(const void *address, struct platform_pointer *pointer) {
    pointer->memory = PLATFORM_UNKNOWN;
    pointer->device = 0;
    if (!have_driver()) {
        return driver.error;
    }

    /* Unlike cudaPointerGetAttributes, this needs no current context. */
    unsigned type = 0;
    unsigned managed = 0;
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    void *values[] = {&type, &managed, &pointer->device};
    const CUresult result =
        driver.get_attributes(sizeof names / sizeof names[0], names, values, (uintptr_t)address);
    if (managed != 0) {
        pointer->memory = PLATFORM_MANAGED;
    } else if (type != 0) {
        pointer->memory = type == CU_MEMORYTYPE_HOST ? PLATFORM_PINNED : PLATFORM_DEVICE;
    }
    return from_driver(result);
}

hipError_t platform_allocate(size_t bytes, void **address) {
    return cudaMalloc(address, bytes);
}

hipError_t platform_find_allocation(const void *address, void **base, size_t *bytes) {
    if (!have_driver()) {
        return driver.error;
    }
    CUdeviceptr start = 0;
    const CUresult result = driver.get_range(&start, bytes, (uintptr_t)address);
    if (result == CUDA_SUCCESS) {
        *base = (char *)address - ((uintptr_t)address - start);
    }
    return from_driver(result);
}

hipError_t platform_load_module_of(void *function) {
    if (!have_driver() || driver.get_module == NULL || driver.count_functions == NULL ||
        driver.list_functions == NULL || driver.load_function == NULL) {
        return driver.error;
    }
    CUmodule module = NULL;
    unsigned count = 0;
    CUresult result = driver.get_module(&module, (CUfunction)function);
    if (result == CUDA_SUCCESS) {
        result = driver.count_functions(&count, module);
    }
    if (result != CUDA_SUCCESS || count == 0) {
        return from_driver(result);
    }
    CUfunction *const functions = (CUfunction *)calloc(count, sizeof(CUfunction));
    result = functions != NULL ? driver.list_functions(functions, count, module)
                               : CUDA_ERROR_OUT_OF_MEMORY;
    for (unsigned i = 0; i < count && result == CUDA_SUCCESS; i++) {
        result = driver.load_function(functions[i]);
    }
    free((void *)functions);
    return from_driver(result);
}

#endif
