#include "ranges.h"

#include "standin.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Changing the protection visits every page in use, so a run of short kernels closes GPU memory
 * only after waiting this many times as long as that last took. */
#define CLOSING_PERIOD 50

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree;
static unsigned kernels_admitted;
static bool is_open;
static uint64_t next_closing_ns;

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

/* Write permission lets x86 read too, while the list of mappings still shows memory that the host
 * cannot read, as with a real card. */
static void protect(const struct range *range) {
    if (range->contents != range->base &&
        mprotect(range->base, range->bytes, is_open ? PROT_WRITE : PROT_NONE) != 0) {
        standin_abort("cannot change the protection of GPU memory at %p", (void *)range->base);
    }
}

static void protect_node(const void *node, VISIT visit, int depth) {
    (void)depth;
    if (visit == postorder || visit == leaf) {
        protect(*(const struct range *const *)node);
    }
}

void ranges_admit_kernel(void) {
    pthread_mutex_lock(&lock);
    kernels_admitted++;
    if (!is_open) {
        is_open = true;
        twalk(tree, protect_node);
    }
    pthread_mutex_unlock(&lock);
}

void ranges_dismiss_kernel(void) {
    pthread_mutex_lock(&lock);
    const uint64_t start_ns = standin_now_ns();
    if (--kernels_admitted == 0 && start_ns >= next_closing_ns) {
        is_open = false;
        twalk(tree, protect_node);
        next_closing_ns = start_ns + (standin_now_ns() - start_ns) * CLOSING_PERIOD;
    }
    pthread_mutex_unlock(&lock);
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
        protect(range);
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
#ifdef __SANITIZE_THREAD__
    /* The sanitizer would take a second mapping for other memory. */
    range->base = mmap(NULL, range->bytes, PROT_WRITE, MAP_SHARED, file, range->file_offset);
    range->contents = range->base;
    return range->base != MAP_FAILED;
#else
    range->base = mmap(NULL, range->bytes, PROT_NONE, MAP_SHARED, file, range->file_offset);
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
#endif
}

void range_unmap(const struct range *range) {
    if (range->contents != range->base) {
        munmap(range->contents, range->bytes);
    }
    munmap(range->base, range->bytes);
}
