#include "shmem/heap.h"

#include "shmem/shortcuts.h"

#include <shmem.h>

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* What every allocation of Communication has. */
#define NATURAL_ALIGNMENT 64

struct block {
    /* What the program was given, at or after the allocation's start. */
    char *address;
    size_t bytes;
    void *allocation;
    struct shortcut *shortcut;
};

/* By address. These calls are collective over the world, so one thread makes them at a time. */
static void *blocks;

static int by_address(const void *left, const void *right) {
    const uintptr_t a = (uintptr_t)((const struct block *)left)->address;
    const uintptr_t b = (uintptr_t)((const struct block *)right)->address;
    return (a > b) - (a < b);
}

static struct block *find(void *address, const char *call) {
    cm_shmem_require_running(call);
    struct block *const *const found =
        tfind(&(struct block){.address = address}, &blocks, by_address);
    if (found == NULL) {
        cm_shmem_fail(call,
                      "%p is not the start of a block of the symmetric heap; pass what "
                      "shmem_malloc returned, and free it once",
                      address);
    }
    return *found;
}

/* A block is symmetric only if it starts equally far into the allocation everywhere. */
static bool is_same_everywhere(uint64_t value, const char *call) {
    uint64_t most[] = {value, ~value};
    shmem_require_ok(communication_all_reduce(COMM_TEAM_ALL, most, most, 2, COMM_TYPE_UINT64,
                                              COMM_MAX, 0, call, 0),
                     call);
    return most[0] == ~most[1];
}

/* The memory is zero. Too little of it gives NULL on every PE. */
static void *allocate(size_t bytes, size_t alignment, const char *call) {
    cm_shmem_require_running(call);
    if (bytes == 0) {
        return NULL;
    }
    const size_t slack = alignment > NATURAL_ALIGNMENT ? alignment - NATURAL_ALIGNMENT : 0;
    char *const allocation = communication_alloc(
        bytes > SIZE_MAX - slack ? SIZE_MAX : bytes + slack, 1, COMM_HOST, call, 0);
    if (allocation == NULL) {
        /* Tells a lost PE from a lack of memory, and PEs that disagree about the size. */
        if (!is_same_everywhere(bytes, call)) {
            cm_shmem_fail(call, "the PEs asked for different sizes; pass the same on all");
        }
        return NULL;
    }
    const size_t lead = (0 - (uintptr_t)allocation) & (alignment - 1);
    if (slack > 0 && !is_same_everywhere(lead, call)) {
        shmem_require_ok(communication_free(allocation, call, 0), call);
        return NULL;
    }
    struct block *const block = cm_shmem_scratch(1, sizeof *block, call);
    *block =
        (struct block){allocation + lead, bytes, allocation, cm_shmem_shortcut_take(allocation)};
    if (tsearch(block, &blocks, by_address) == NULL) {
        cm_shmem_fail(call, "no memory to record a block");
    }
    return block->address;
}

static void *allocate_aligned(size_t alignment, size_t bytes, const char *call) {
    if (bytes > 0 && (alignment == 0 || (alignment & (alignment - 1)) != 0)) {
        cm_shmem_fail(call, "the alignment is %zu; use a power of two", alignment);
    }
    return allocate(bytes, alignment, call);
}

static void release(void *address, const char *call) {
    if (address != NULL && !cm_shmem.stopped_at_exit) {
        struct block *const block = find(address, call);
        cm_shmem_shortcut_return(block->shortcut);
        shmem_require_ok(communication_free(block->allocation, call, 0), call);
        tdelete(block, &blocks, by_address);
        free(block);
    }
}

/* The allocation is a barrier before the copy, and the release is one after it. */
static void *reallocate(void *address, size_t bytes, const char *call) {
    const size_t old_bytes = address != NULL ? find(address, call)->bytes : 0;
    void *const moved = allocate(bytes, 1, call);
    if (moved != NULL && address != NULL) {
        memcpy(moved, address, bytes < old_bytes ? bytes : old_bytes);
    }
    if (moved != NULL || bytes == 0) {
        release(address, call);
    }
    /* A block that only shrinks can stay where it is. */
    return moved == NULL && bytes != 0 && bytes <= old_bytes ? address : moved;
}

void cm_shmem_heap_close(void) {
    tdestroy(blocks, free);
    blocks = NULL;
}

void *shmem_malloc(size_t size) {
    return allocate(size, 1, __func__);
}

/* All memory suits atomics and signals equally. */
void *shmem_malloc_with_hints(size_t size, long hints) {
    (void)hints;
    return allocate(size, 1, __func__);
}

void *shmem_calloc(size_t count, size_t size) {
    size_t bytes = 0;
    return allocate(__builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes, 1, __func__);
}

void *shmem_align(size_t alignment, size_t size) {
    return allocate_aligned(alignment, size, __func__);
}

void *shmem_realloc(void *ptr, size_t size) {
    return reallocate(ptr, size, __func__);
}

void shmem_free(void *ptr) {
    release(ptr, __func__);
}

void *shmalloc(size_t size) {
    return allocate(size, 1, __func__);
}

void *shmemalign(size_t alignment, size_t size) {
    return allocate_aligned(alignment, size, __func__);
}

void *shrealloc(void *ptr, size_t size) {
    return reallocate(ptr, size, __func__);
}

void shfree(void *ptr) {
    release(ptr, __func__);
}
