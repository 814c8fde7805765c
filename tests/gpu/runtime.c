/* Chooses the runtime that has a device, and passes the calls of runtime.h to its module. */
#include "runtime.h"

#include "vendor_calls.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct vendor {
    const char *setting;
    const char *device_file;
    const char *module;
    const char *built_module;
};

static const struct vendor vendors[] = {
    {"hip", "/dev/kfd", "test_runtime_hip.so", MODULE_BUILD_DIR "/test_runtime_hip.so"},
    {"cuda", "/dev/nvidiactl", "test_runtime_cuda.so", MODULE_BUILD_DIR "/test_runtime_cuda.so"},
};

static const struct vendor_calls *chosen;
static void *last_loaded;
static char description[320];

static bool is_expected(const struct vendor *vendor) {
    const char *const setting = getenv("COMM_GPU_RUNTIME");
    if (setting == NULL || setting[0] == '\0' || strcmp(setting, "auto") == 0) {
        return access(vendor->device_file, F_OK) == 0;
    }
    return strcmp(setting, vendor->setting) == 0;
}

static const struct vendor_calls *load(const struct vendor *vendor) {
    /* The search path comes first, for a build tree that has been moved. */
    void *module = dlopen(vendor->module, RTLD_NOW | RTLD_LOCAL);
    if (module == NULL) {
        module = dlopen(vendor->built_module, RTLD_NOW | RTLD_LOCAL);
    }
    const struct vendor_calls *const calls =
        module != NULL ? dlsym(module, VENDOR_CALLS_SYMBOL) : NULL;
    if (calls == NULL) {
        (void)fprintf(stderr, "test GPU runtime: not using %s: %s\n", vendor->setting, dlerror());
    }
    last_loaded = module;
    return calls;
}

static void choose(void) {
    for (size_t i = 0; i < sizeof vendors / sizeof vendors[0]; i++) {
        const struct vendor_calls *const calls =
            is_expected(&vendors[i]) ? load(&vendors[i]) : NULL;
        if (calls != NULL && calls->count() > 0) {
            calls->describe(description, sizeof description);
            chosen = calls;
            return;
        }
    }
}

static const struct vendor_calls *opened(void) {
    if (chosen == NULL) {
        (void)fputs("test GPU runtime: used although test_gpu_open has not succeeded\n", stderr);
        abort();
    }
    return chosen;
}

bool test_gpu_open(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose);
    return chosen != NULL;
}

int test_gpu_count(void) {
    return opened()->count();
}

const char *test_gpu_name(void) {
    (void)opened();
    return description;
}

void test_gpu_select(int device) {
    opened()->select(device);
}

void *test_gpu_malloc(size_t bytes) {
    return opened()->allocate(bytes);
}

void test_gpu_free(void *address) {
    opened()->release(address);
}

void *test_gpu_pinned_malloc(size_t bytes) {
    return opened()->allocate_pinned(bytes);
}

void test_gpu_pinned_free(void *address) {
    opened()->release_pinned(address);
}

void test_gpu_copy(void *dst, const void *src, size_t bytes) {
    opened()->copy(dst, src, bytes);
}

void test_gpu_copy_async_wait(void *dst, const void *src, size_t bytes) {
    opened()->copy_async_wait(dst, src, bytes);
}

void *test_gpu_stream_create(void) {
    return opened()->stream_create();
}

void test_gpu_stream_destroy(void *stream) {
    opened()->stream_destroy(stream);
}

void test_gpu_stream_copy(void *stream, void *dst, const void *src, size_t bytes) {
    opened()->stream_copy(stream, dst, src, bytes);
}

bool test_gpu_stream_is_idle(void *stream) {
    return opened()->stream_is_idle(stream);
}

void test_gpu_stream_wait(void *stream) {
    opened()->stream_wait(stream);
}

void test_gpu_stream_capture(void *stream, bool begin) {
    opened()->stream_capture(stream, begin);
}

long test_gpu_runtime_calls(void) {
    (void)opened();
    /* The search covers the libraries that the module needs, of which the stand-in may be one. */
    long (*served)(void) = NULL;
    *(void **)&served = dlsym(last_loaded, "standin_calls_served");
    return served != NULL ? served() : -1;
}

static void *from_standin(const char *name) {
    void *const symbol = dlsym(last_loaded, name);
    if (symbol == NULL) {
        (void)fprintf(stderr, "test GPU runtime: %s needs the stand-in\n", name);
        abort();
    }
    return symbol;
}

void test_gpu_hold_library(bool held) {
    void (*hold)(bool held) = NULL;
    *(void **)&hold = from_standin("standin_hold_library");
    hold(held);
}

void test_gpu_before_queries(void (*call)(void)) {
    void (*set)(void (*call)(void)) = NULL;
    *(void **)&set = from_standin("standin_before_queries");
    set(call);
}

void *test_gpu_managed_malloc(size_t bytes) {
    const unsigned attach_globally = 1;
    int (*allocate)(void **address, size_t bytes, unsigned flags) = NULL;
    *(void **)&allocate = from_standin("hipMallocManaged");
    void *address = NULL;
    if (allocate(&address, bytes, attach_globally) != 0) {
        (void)fputs("test GPU runtime: hipMallocManaged failed\n", stderr);
        abort();
    }
    return address;
}
