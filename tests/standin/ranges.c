#include "ranges.h"

#include "standin.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree;

/* Ranges that overlap are equal, so one byte is a key for the range that holds it. */
static int compare(const void *first, const void *second) {
    const struct range *const a = first;
    const struct range *const b = second;
    if ((uintptr_t)a->base < (uintptr_t)b->base) {
        return (uintptr_t)b->base - (uintptr_t)a->base < a->bytes ? 0 : -1;
    }
    return (uintptr_t)a->base - (uintptr_t)b->base < b->bytes ? 0 : 1;
}

static struct range *look_up(const void *address) {
    const struct range key = {.base = (char *)address, .bytes = 1};
    struct range *const *const node = tfind(&key, &tree, compare);
    return node != NULL ? *node : NULL;
}

bool ranges_add(const struct range *range) {
    pthread_mutex_lock(&lock);
    const bool vacant = tfind(range, &tree, compare) == NULL;
    if (vacant) {
        struct range *const kept = malloc(sizeof *kept);
        if (kept != NULL) {
            *kept = *range;
        }
        if (kept == NULL || tsearch(kept, &tree, compare) == NULL) {
            standin_abort("no memory to record an allocation");
        }
    }
    pthread_mutex_unlock(&lock);
    return vacant;
}

bool ranges_find(const void *address, struct range *range) {
    pthread_mutex_lock(&lock);
    const struct range *const found = look_up(address);
    if (found != NULL) {
        *range = *found;
    }
    pthread_mutex_unlock(&lock);
    return found != NULL;
}

bool ranges_take(const void *base, enum range_kind kind, struct range *range) {
    pthread_mutex_lock(&lock);
    struct range *const found = look_up(base);
    const bool matches = found != NULL && found->base == base && found->kind == kind;
    if (matches) {
        *range = *found;
        tdelete(found, &tree, compare);
        free(found);
    }
    pthread_mutex_unlock(&lock);
    return matches;
}

bool range_map(struct range *range, int file) {
    range->base = mmap(NULL, range->bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (range->base == MAP_FAILED) {
        return false;
    }
    range->contents =
        mmap(NULL, range->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, range->file_offset);
    if (range->contents == MAP_FAILED) {
        munmap(range->base, range->bytes);
        return false;
    }
    return true;
}

void range_unmap(const struct range *range) {
    if (range->contents != range->base) {
        munmap(range->contents, range->bytes);
    }
    munmap(range->base, range->bytes);
}
