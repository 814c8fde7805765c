/* The routes that comm_route can name. */
#ifndef TOOLS_ROUTES_H
#define TOOLS_ROUTES_H

enum route {
    ROUTE_MEMCPY,
    ROUTE_SHARED_MEMORY,
    ROUTE_GPU_LOCAL,
    ROUTE_GPU_IPC,
    ROUTE_NETWORK,
    ROUTE_COUNT
};

extern const char *const route_names[ROUTE_COUNT];

#endif
