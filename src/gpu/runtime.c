#include "config.h"

#include "gpu/runtime.h"

#include "base/settings.h"
#include "base/status.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct vendor {
    enum gpu_runtime runtime;
    const char *name;
    bool built;
    const char *device_file;
    /* A CUDA program may hold its runtime statically, but always loads the driver's library. */
    const char *library;
};

static const struct vendor vendors[] = {
    {GPU_RUNTIME_HIP, "hip", HAVE_HIP, "/dev/kfd", "libamdhip64.so"},
    {GPU_RUNTIME_CUDA, "cuda", HAVE_CUDA, "/dev/nvidiactl", "libcuda.so"},
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(const struct gpu_table *) table;
static enum gpu_runtime runtime_in_use;
static void (*on_gpu)(void);
/* Why each vendor's module could not be used; empty until it has been tried. */
static char problems[COUNT_OF(vendors)][REASON_BYTES / 2];
/* How many libraries had been loaded when we last found no usable runtime among them. */
static atomic_ullong loads_seen;

static bool allowed(const struct vendor *vendor) {
    return cm_settings.gpu_runtime == GPU_RUNTIME_AUTO ||
           cm_settings.gpu_runtime == vendor->runtime;
}

static bool has_device(const struct vendor *vendor) {
    /* Under WSL every vendor's card is behind /dev/dxg. */
    return cm_settings.gpu_runtime == vendor->runtime || access(vendor->device_file, F_OK) == 0 ||
           access("/dev/dxg", F_OK) == 0;
}

static int match_library(struct dl_phdr_info *info, size_t size, void *name) {
    (void)size;
    return strstr(info->dlpi_name, *(const char **)name) != NULL;
}

static bool is_loaded(const struct vendor *vendor) {
    const char *name = vendor->library;
    return dl_iterate_phdr(match_library, (void *)&name) != 0;
}

static int count_loads(struct dl_phdr_info *info, size_t size, void *count) {
    (void)size;
    *(unsigned long long *)count = info->dlpi_adds;
    return 1;
}

/* Beside the library, so that a moved installation and a build tree work; else where it was put. */
static void *open_module(const char *name) {
    char path[PATH_MAX];
    Dl_info info;
    if (dladdr(vendors, &info) != 0 && strrchr(info.dli_fname, '/') != NULL) {
        static const char *const folders[] = {"communication/", ""};
        const int length = (int)(strrchr(info.dli_fname, '/') - info.dli_fname);
        for (size_t i = 0; i < COUNT_OF(folders); i++) {
            (void)snprintf(path, sizeof path, "%.*s/%scommunication_%s.so", length, info.dli_fname,
                           folders[i], name);
            if (access(path, F_OK) == 0) {
                return dlopen(path, RTLD_NOW | RTLD_LOCAL);
            }
        }
    }
    (void)snprintf(path, sizeof path, "%s/communication_%s.so", MODULE_DIR, name);
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

/* The module is never closed: runtimes do not survive being unloaded. */
static void try_vendor(size_t index) {
    const struct vendor *const vendor = &vendors[index];
    char *const problem = problems[index];
    const size_t room = sizeof problems[index];
    if (cm_gpu() != NULL || problem[0] != '\0') {
        return;
    }
    if (!vendor->built) {
        (void)snprintf(problem, room, "not in this build, configure --with-%s", vendor->name);
        return;
    }
    void *const module = open_module(vendor->name);
    const struct gpu_table *const found = module != NULL ? dlsym(module, GPU_TABLE_SYMBOL) : NULL;
    if (found == NULL || found->version != GPU_TABLE_VERSION) {
        (void)snprintf(problem, room, "%s",
                       found == NULL ? dlerror() : "the module is of another release");
        return;
    }
    int count = 0;
    const int error = found->device_count(&count);
    if (error != 0) {
        (void)snprintf(problem, room, "%s", found->error_text(error));
        return;
    }
    if (count > MAX_GPUS) {
        (void)snprintf(problem, room, "%d devices are visible, and the limit is %d", count,
                       MAX_GPUS);
        return;
    }
    on_gpu();
    runtime_in_use = vendor->runtime;
    /* Pairs with the acquire in cm_gpu. */
    atomic_store_explicit(&table, found, memory_order_release);
}

const struct gpu_table *cm_gpu(void) {
    return atomic_load_explicit(&table, memory_order_acquire);
}

enum gpu_runtime cm_gpu_runtime(void) {
    return runtime_in_use;
}

void cm_gpu_watch(void (*expect_gpu)(void)) {
    on_gpu = expect_gpu;
    for (size_t i = 0; i < COUNT_OF(vendors); i++) {
        if (allowed(&vendors[i]) && (has_device(&vendors[i]) || is_loaded(&vendors[i]))) {
            expect_gpu();
            return;
        }
    }
}

const struct gpu_table *cm_gpu_if_in_use(void) {
    if (cm_gpu() != NULL) {
        return cm_gpu();
    }
    unsigned long long loads = 0;
    dl_iterate_phdr(count_loads, &loads);
    /* Pairs with the release below, which follows any store of the table. */
    if (loads == atomic_load_explicit(&loads_seen, memory_order_acquire)) {
        return cm_gpu();
    }
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < COUNT_OF(vendors); i++) {
        if (allowed(&vendors[i]) && is_loaded(&vendors[i])) {
            try_vendor(i);
            if (cm_gpu() == NULL && has_device(&vendors[i])) {
                NOTICE_ONCE("the program has loaded %s, but we cannot use it (%s); taking every "
                            "plain pointer for host memory",
                            vendors[i].library, problems[i]);
            }
        }
    }
    atomic_store_explicit(&loads_seen, loads, memory_order_release);
    pthread_mutex_unlock(&lock);
    return cm_gpu();
}

comm_status_t cm_gpu_require(const struct gpu_table **result) {
    if (cm_settings.gpu_runtime == GPU_RUNTIME_NONE) {
        return EXPLAIN(COMM_ERR_GPU, "no GPU is used, since COMM_GPU_RUNTIME is none");
    }
    *result = cm_gpu_if_in_use();
    if (*result != NULL) {
        return COMM_OK;
    }
    pthread_mutex_lock(&lock);
    /* What stopped an earlier try, such as a lack of descriptors, may have passed. */
    memset(problems, 0, sizeof problems);
    cm_set_reason("no GPU is available");
    for (size_t i = 0; i < COUNT_OF(vendors); i++) {
        if (allowed(&vendors[i]) && has_device(&vendors[i])) {
            try_vendor(i);
        }
    }
    /* Containers can hide the device files, so the runtimes have the last word. */
    for (size_t i = 0; i < COUNT_OF(vendors); i++) {
        if (allowed(&vendors[i])) {
            try_vendor(i);
            cm_set_reason("%s; %s: %s", cm_reason(), vendors[i].name, problems[i]);
        }
    }
    pthread_mutex_unlock(&lock);
    *result = cm_gpu();
    return *result != NULL ? COMM_OK : COMM_ERR_GPU;
}

comm_status_t cm_gpu_status(int error, const char *doing) {
    if (error == 0) {
        return COMM_OK;
    }
    return EXPLAIN(cm_gpu()->is_out_of_memory(error) ? COMM_ERR_MEMORY : COMM_ERR_GPU,
                   "the GPU runtime failed to %s: %s", doing, cm_gpu()->error_text(error));
}

comm_status_t cm_gpu_current_device(int *device) {
    const struct gpu_table *gpu = NULL;
    const comm_status_t status = cm_gpu_require(&gpu);
    return status != COMM_OK ? status
                             : cm_gpu_status(gpu->current_device(device), "name the current GPU");
}
