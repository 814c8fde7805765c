/* The heap: blocks, cut from chunks that are made and released as needed.
 * Each call is thread-safe, and is made without the engine's lock. */
#ifndef CM_MEMORY_HEAP_H
#define CM_MEMORY_HEAP_H

#include "memory/holding.h"

#define HEAP_NEW_CHUNK UINT64_MAX

struct heap_request {
    size_t bytes;
    int device; /* -1 for host memory */
    bool symmetric;
};

struct chunk;

struct block {
    struct chunk *chunk;
    char *address;
    uint64_t offset;
    bool symmetric;
};

/* The offset that a symmetric block would get in an existing chunk, or HEAP_NEW_CHUNK. */
uint64_t cm_heap_propose(struct heap_request request);

/* Makes a zeroed block with memory behind it. `new_chunk` rules out the existing chunks. */
comm_status_t cm_heap_allocate(struct heap_request request, bool new_chunk, struct block *block);

/* Puts the heap back as it was before a block that nobody has used, as on a locale that failed. */
void cm_heap_undo(const struct block *block, bool new_chunk);

/* Finds the block that starts at a plain or global pointer. One that points into a block is
 * refused, but that block is still stored. */
comm_status_t cm_heap_find(const void *pointer, struct block *block);

/* Frees a block. If that leaves a chunk that should go, returns it, hidden, for cm_heap_discard.
 * One small empty chunk of each kind is kept. */
struct chunk *cm_heap_release(const struct block *block);
uint64_t cm_heap_chunk_offset(const struct chunk *chunk);
void cm_heap_discard(struct chunk *chunk);

/* For a symmetric chunk that a neighbour may never unmap: its memory outlives its discarding. */
void cm_heap_keep_memory(struct chunk *chunk);

/* At the end of the job: discards the chunk of a holding, with whatever is in it. */
void cm_heap_abandon(struct holding *holding);

#endif
