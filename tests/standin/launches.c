/* Registering and launching kernels. The calls that begin with __hip come from code that hipcc
 * generates, and are the same from HIP 5.2 to 6. Those that register run while a module loads,
 * which does not start the runtime. */
#include "kernels.h"
#include "standin.h"
#include "streams.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

void **__hipRegisterFatBinary(const void *binary);
void __hipRegisterFunction(void **module, const void *handle, char *function, const char *name,
                           unsigned thread_limit, void *thread, void *block, dim3 *block_size,
                           dim3 *grid_size, int *wave_size);
void __hipUnregisterFatBinary(void **module);

struct function {
    LIST_ENTRY(function) link;
    void **module;
    const void *handle;
    const struct cpu_kernel *kernel;
    bool loaded[STANDIN_DEVICES];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, function) functions;

static _Thread_local struct {
    dim3 grid;
    dim3 block;
    size_t shared_bytes;
    hipStream_t stream;
} configuration;

void **__hipRegisterFatBinary(const void *binary) {
    return (void **)binary;
}

void __hipRegisterFunction(void **module, const void *handle, char *function, const char *name,
                           unsigned thread_limit, void *thread, void *block, dim3 *block_size,
                           dim3 *grid_size, int *wave_size) {
    (void)function, (void)thread_limit, (void)thread, (void)block;
    (void)block_size, (void)grid_size, (void)wave_size;
    const struct cpu_kernel *const kernel = kernel_named(name);
    if (kernel == NULL) {
        return;
    }
    struct function *const added = malloc(sizeof *added);
    if (added == NULL) {
        standin_abort("no memory to register %s", name);
    }
    *added = (struct function){.module = module, .handle = handle, .kernel = kernel};
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&functions, added, link);
    pthread_mutex_unlock(&lock);
}

void __hipUnregisterFatBinary(void **module) {
    pthread_mutex_lock(&lock);
    struct function *next = LIST_FIRST(&functions);
    while (next != NULL) {
        struct function *const function = next;
        next = LIST_NEXT(function, link);
        if (function->module == module) {
            LIST_REMOVE(function, link);
            free(function);
        }
    }
    pthread_mutex_unlock(&lock);
}

/* Loads the kernel for the current device, and tells whether it had been loaded before. */
static const struct cpu_kernel *load(const void *handle, bool *was_loaded) {
    pthread_mutex_lock(&lock);
    struct function *function = NULL;
    LIST_FOREACH (function, &functions, link) {
        if (function->handle == handle) {
            break;
        }
    }
    if (function == NULL) {
        standin_abort("the kernel at %p has no version for the CPU", handle);
    }
    const struct cpu_kernel *const kernel = function->kernel;
    *was_loaded = function->loaded[standin_current_device()];
    function->loaded[standin_current_device()] = true;
    pthread_mutex_unlock(&lock);
    return kernel;
}

hipError_t hipFuncGetAttributes(struct hipFuncAttributes *attr, const void *func) {
    STANDIN_ENTER();
    bool was_loaded = false;
    (void)load(func, &was_loaded);
    *attr = (struct hipFuncAttributes){.maxThreadsPerBlock = KERNEL_BLOCK_THREADS};
    return hipSuccess;
}

hipError_t __hipPushCallConfiguration(dim3 gridDim, dim3 blockDim, size_t sharedMem,
                                      hipStream_t stream) {
    STANDIN_ENTER();
    configuration.grid = gridDim;
    configuration.block = blockDim;
    configuration.shared_bytes = sharedMem;
    configuration.stream = stream;
    return hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3 *gridDim, dim3 *blockDim, size_t *sharedMem,
                                     hipStream_t *stream) {
    STANDIN_ENTER();
    *gridDim = configuration.grid;
    *blockDim = configuration.block;
    *sharedMem = configuration.shared_bytes;
    *stream = configuration.stream;
    return hipSuccess;
}

hipError_t hipLaunchKernel(const void *function_address, dim3 numBlocks, dim3 dimBlocks,
                           void **args, size_t sharedMemBytes, hipStream_t stream) {
    STANDIN_ENTER();
    (void)sharedMemBytes;
    if (numBlocks.x == 0 || dimBlocks.x != KERNEL_BLOCK_THREADS ||
        numBlocks.x > UINT32_MAX / dimBlocks.x) {
        return standin_result(hipErrorInvalidConfiguration);
    }
    stream_require_own_device(stream);
    bool was_loaded = false;
    struct work work = {.kernel = load(function_address, &was_loaded),
                        .takes_multiprocessor = true};
    if (!was_loaded && stream_is_the_librarys(stream)) {
        standin_abort("%s is loaded only by its launch", work.kernel->name);
    }
    memcpy(&work.argument, args[0], work.kernel->argument_bytes);
    work.fails = work.kernel->run == kernel_run_helper &&
                 standin_settings.failing_copy_bytes != 0 &&
                 work.argument.helper.job.bytes == standin_settings.failing_copy_bytes;
    standin_count_call();
    stream_submit(stream, &work);
    return hipSuccess;
}
