#include "routes.h"

const char *const route_names[ROUTE_COUNT] = {
    [ROUTE_MEMCPY] = "memcpy",       [ROUTE_SHARED_MEMORY] = "shared-memory",
    [ROUTE_GPU_LOCAL] = "gpu-local", [ROUTE_GPU_IPC] = "gpu-ipc",
    [ROUTE_NETWORK] = "network",
};
