/* The bytes of all this process's device memory, in one sparse file that other processes can open.
 *
 * No offset is used twice, so an offset names an allocation for good. Who uses it is recorded in
 * file locks, which the kernel drops when their holder dies. */
#ifndef CM_TESTS_STANDIN_STORE_H
#define CM_TESTS_STANDIN_STORE_H

#include "ranges.h"

#include <stdbool.h>
#include <sys/types.h>

/* Finds an allocation from another process. */
struct store_name {
    pid_t process;
    int file;
    ino_t inode;
    off_t offset;
};

/* Completes a range whose `device` and `bytes` are set. False when the device is full. */
bool store_allocate(struct range *range);
/* Aborts if another process has the allocation open. */
void store_release(const struct range *range);

struct store_name store_publish(const struct range *range);
/* A file that holds the allocation open until it is closed and unmapped, or -1 if it is gone. */
int store_open(const struct store_name *name);

#endif
