/* One of a GPU's tables of regions, which kernels may be reading while it changes. The caller keeps
 * other writers out, and does not hold the engine's lock. */
#ifndef CM_PROXY_TABLE_H
#define CM_PROXY_TABLE_H

#include <communication/detail/device/layout.h>

#include <stdbool.h>

struct table {
    int device;
    struct communication_entry *on_gpu;
    /* What is there, to spare reading it. */
    struct communication_entry *copy;
    size_t taken;
    /* Its ranges are plain addresses, many of which can share a granule. */
    bool is_plain;
};

/* The entries on the GPU must be zero. */
comm_status_t cm_table_open(struct table *table, int device, struct communication_entry *on_gpu,
                            bool is_plain);
void cm_table_close(struct table *table);

/* `size` includes the traits. A failure is explained, and leaves the table without the range. */
comm_status_t cm_table_add(struct table *table, uint64_t start, uint64_t size, uint64_t target);
/* Does nothing if the range is not there. */
void cm_table_remove(struct table *table, uint64_t start, uint64_t bytes, uint64_t target);

#endif
