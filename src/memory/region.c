#include "memory/region.h"

#include "base/job.h"
#include "base/settings.h"
#include "base/status.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

/* A locale's 2^18 granules are looked up in two levels, each made on first use. */
#define LEAF_GRANULES 512
#define LEAVES ((COMM_DETAIL_OFFSET_MASK + 1) / GRANULE_BYTES / LEAF_GRANULES)

struct granule {
    _Atomic(struct region *) listed;
    /* The record for regions that start here. */
    struct region *record;
};

struct directory {
    SLIST_ENTRY(directory) link;
    int32_t locale;
    _Atomic(struct granule *) leaves[LEAVES];
};

struct communication_table communication_table_v1;
const struct mapping_watcher *cm_mapping_watcher;

/* Each pointer is stored with release and loaded with acquire, for readers without the lock. */
static _Atomic(struct directory *) *by_locale;
static _Atomic(uint64_t) version = 1;
static void (*on_unlist)(void);
static SLIST_HEAD(, directory) directories = SLIST_HEAD_INITIALIZER(directories);

comm_status_t cm_regions_open(void) {
    by_locale = calloc((size_t)cm_job.size, sizeof *by_locale);
    return by_locale != NULL ? COMM_OK
                             : EXPLAIN(COMM_ERR_MEMORY, "no memory for %d locales", cm_job.size);
}

static inline struct granule *find_granule(uint64_t locale, uint64_t offset) {
    struct directory *const directory =
        atomic_load_explicit(&by_locale[locale], memory_order_acquire);
    const uint64_t index = offset / GRANULE_BYTES;
    struct granule *const leaf =
        directory != NULL
            ? atomic_load_explicit(&directory->leaves[index / LEAF_GRANULES], memory_order_acquire)
            : NULL;
    return leaf != NULL ? &leaf[index % LEAF_GRANULES] : NULL;
}

static struct granule *make_granule(int32_t locale, uint64_t offset) {
    struct directory *directory = atomic_load_explicit(&by_locale[locale], memory_order_relaxed);
    if (directory == NULL) {
        directory = calloc(1, sizeof *directory);
        if (directory == NULL) {
            return NULL;
        }
        directory->locale = locale;
        SLIST_INSERT_HEAD(&directories, directory, link);
        atomic_store_explicit(&by_locale[locale], directory, memory_order_release);
    }
    if (find_granule((uint64_t)locale, offset) == NULL) {
        atomic_store_explicit(&directory->leaves[offset / GRANULE_BYTES / LEAF_GRANULES],
                              calloc(LEAF_GRANULES, sizeof(struct granule)), memory_order_release);
    }
    return find_granule((uint64_t)locale, offset);
}

static void list_as(const struct region *region, struct region *listed) {
    const struct descriptor *const descriptor = &region->descriptor;
    for (uint64_t skip = 0; skip < region_span(descriptor->bytes); skip += GRANULE_BYTES) {
        struct granule *const granule =
            find_granule((uint64_t)region->locale, descriptor->offset + skip);
        atomic_store_explicit(&granule->listed, listed, memory_order_release);
    }
}

struct region *cm_region_add(int32_t locale, const struct descriptor *descriptor) {
    for (uint64_t skip = 0; skip < region_span(descriptor->bytes); skip += GRANULE_BYTES) {
        if (make_granule(locale, descriptor->offset + skip) == NULL) {
            return NULL;
        }
    }
    struct granule *const first = find_granule((uint64_t)locale, descriptor->offset);
    if (first->record == NULL) {
        first->record = calloc(1, sizeof *first->record);
        if (first->record == NULL) {
            return NULL;
        }
        first->record->window.start =
            communication_address_make((uint64_t)locale, descriptor->offset);
    }
    struct region *const region = first->record;
    region->descriptor = *descriptor;
    region->locale = locale;
    region->mapping = MAPPING_UNTRIED;
    region->address = NULL;
    list_as(region, region);
    return region;
}

void cm_region_settle(struct region *region, char *address, int device) {
    region->mapping = MAPPING_SETTLED;
    region->address = address;
    region->device = device;
    /* It may have been unlisted while it was being mapped. */
    if (address != NULL && !region->descriptor.on_gpu &&
        cm_region_find(region->window.start) == region) {
        __atomic_store_n(&region->window.address, (uintptr_t)address, __ATOMIC_RELAXED);
        __atomic_store_n(&region->window.bytes, region->descriptor.bytes, __ATOMIC_RELEASE);
    }
}

uint64_t cm_regions_version(void) {
    return atomic_load_explicit(&version, memory_order_relaxed);
}

void cm_regions_on_unlist(void (*unlisted)(void)) {
    on_unlist = unlisted;
}

void cm_region_unlist(struct region *region) {
    if (on_unlist != NULL) {
        on_unlist();
    }
    atomic_fetch_add_explicit(&version, 1, memory_order_relaxed);
    __atomic_store_n(&region->window.bytes, 0, __ATOMIC_RELAXED);
    list_as(region, NULL);
}

static inline struct region *find_listed(uint64_t locale, uint64_t offset) {
    struct granule *const granule = find_granule(locale, offset);
    return granule != NULL ? atomic_load_explicit(&granule->listed, memory_order_acquire) : NULL;
}

struct region *cm_region_find(uint64_t global) {
    return find_listed(communication_address_locale(global), communication_address_offset(global));
}

struct region *cm_region_find_own(uint64_t offset, size_t bytes) {
    struct region *const region = find_listed((uint64_t)cm_job.here, offset);
    if (region == NULL) {
        return NULL;
    }
    const uint64_t skip = offset - region->descriptor.offset;
    const uint64_t limit = region->descriptor.bytes;
    return skip < limit && bytes <= limit - skip ? region : NULL;
}

void cm_region_visit_twins(uint64_t offset, void (*visit)(struct region *region)) {
    const struct directory *directory = NULL;
    SLIST_FOREACH (directory, &directories, link) {
        struct region *const region =
            cm_region_find(communication_address_make((uint64_t)directory->locale, offset));
        if (region != NULL && directory->locale != cm_job.here) {
            visit(region);
        }
    }
}

comm_status_t cm_region_check(const struct region *region, uint64_t global, size_t bytes) {
    const uint64_t skip = global - region->window.start;
    const uint64_t limit = region->descriptor.bytes;
    if (skip <= limit && bytes <= limit - skip) {
        return COMM_OK;
    }
    return EXPLAIN(COMM_ERR_BOUNDS,
                   "%zu bytes at %#" PRIx64 " leave the memory of locale %d, starting %" PRIu64
                   " bytes into %" PRIu64 " that it has %s; check the count and the offset",
                   bytes, global, region->locale, skip, limit,
                   region->descriptor.exposed ? "exposed" : "in that part of its heap");
}

comm_status_t cm_region_explain_absence(uint64_t global) {
    return EXPLAIN(COMM_ERR_BOUNDS,
                   "locale %" PRIu64 " shares no memory at %#" PRIx64
                   "; check the offset, and that it is still allocated or exposed",
                   communication_address_locale(global), global);
}

bool cm_region_resolve_host(uint64_t global, size_t bytes, uintptr_t *address) {
    if (communication_inline_resolve(global, bytes, address)) {
        return true;
    }
    const struct region *const region = cm_region_find(global);
    if (region == NULL) {
        return false;
    }
    /* Pairs with cm_region_settle. */
    const uint64_t limit = __atomic_load_n(&region->window.bytes, __ATOMIC_ACQUIRE);
    const uint64_t skip = global - region->window.start;
    if (skip >= limit || bytes > limit - skip) {
        return false;
    }
    if (!settings_diagnose()) {
        __atomic_store_n(&communication_table_v1.windows[communication_window_index(global)],
                         &region->window, __ATOMIC_RELEASE);
    }
    *address = __atomic_load_n(&region->window.address, __ATOMIC_RELAXED) + skip;
    return true;
}

static void visit_records(struct directory *directory, bool listed_only,
                          void (*visit)(struct region *region)) {
    for (size_t leaf = 0; leaf < LEAVES; leaf++) {
        struct granule *const granules =
            atomic_load_explicit(&directory->leaves[leaf], memory_order_relaxed);
        for (size_t i = 0; granules != NULL && i < LEAF_GRANULES; i++) {
            struct region *const record = granules[i].record;
            if (record != NULL &&
                (!listed_only || cm_region_find(record->window.start) == record)) {
                visit(record);
            }
        }
    }
}

void cm_regions_visit(bool own, void (*visit)(struct region *region)) {
    struct directory *directory = NULL;
    SLIST_FOREACH (directory, &directories, link) {
        if ((directory->locale == cm_job.here) == own) {
            visit_records(directory, true, visit);
        }
    }
}

static void free_record(struct region *region) {
    free(region);
}

void cm_regions_close(void) {
    memset((void *)communication_table_v1.windows, 0, sizeof communication_table_v1.windows);
    while (!SLIST_EMPTY(&directories)) {
        struct directory *const directory = SLIST_FIRST(&directories);
        SLIST_REMOVE_HEAD(&directories, link);
        visit_records(directory, false, free_record);
        for (size_t leaf = 0; leaf < LEAVES; leaf++) {
            free(atomic_load_explicit(&directory->leaves[leaf], memory_order_relaxed));
        }
        free(directory);
    }
    free((void *)by_locale);
    by_locale = NULL;
}
