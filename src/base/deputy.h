/* A deputy is a thread of ours that makes the ordinary host calls for a kernel or a stream. Work on
 * a GPU is waiting for it, so nothing that it starts may wait for the GPU runtime. */
#ifndef CM_BASE_DEPUTY_H
#define CM_BASE_DEPUTY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DEPUTY_RANGES 3

struct deputy {
    /* While set, this thread maps no peer's memory and asks the runtime nothing, its work on GPU
     * memory goes through the mailbox, and its failures are kept for the program's next fence. */
    bool active;
    /* The plain ranges of the call being made that a GPU reaches. Any other is host memory. */
    struct {
        uintptr_t start;
        size_t bytes;
        int device;
    } on_gpu[DEPUTY_RANGES];
};

extern _Thread_local struct deputy cm_deputy;

/* The device of a plain address, or -1. */
static inline int deputy_device_of(uintptr_t address) {
    for (size_t i = 0; i < DEPUTY_RANGES; i++) {
        if (address - cm_deputy.on_gpu[i].start < cm_deputy.on_gpu[i].bytes) {
            return cm_deputy.on_gpu[i].device;
        }
    }
    return -1;
}

#endif
