#include "diagnostics/allocations.h"

#include "base/job.h"
#include "diagnostics/inquiry.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define LEAST_GAP_BYTES 256
#define MOST_GAP_BYTES (64 * KIB)
/* For symmetric and for local memory, each. */
#define QUARANTINE_BYTES (256 * MIB)
#define QUARANTINE_BLOCKS 16384

struct record {
    struct allocation allocation;
    struct block block;
    /* The locales that remember it as live. */
    struct extents askers;
    TAILQ_ENTRY(record) link;
};

struct quarantine {
    TAILQ_HEAD(, record) records;
    size_t bytes;
    size_t blocks;
};

/* It may be taken under the engine's lock, and never the other way round. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct extents by_offset;
static struct extents by_address;
static struct quarantine quarantines[2];
/* Other locales' live allocations, by global address; and how many were said to be freed. */
static struct extents remembered;
static uint64_t frees_heard;

size_t cm_allocation_gap(size_t bytes) {
    return smaller(larger(bytes, LEAST_GAP_BYTES), MOST_GAP_BYTES);
}

static size_t span_of(const struct allocation *allocation) {
    return allocation->bytes + cm_allocation_gap(allocation->bytes);
}

static void *value_at(const struct extents *set, uint64_t start, uint64_t bytes) {
    const struct extent *extent = cm_extents_find(set, start, 1);
    extent = extent != NULL || bytes == 1 ? extent : cm_extents_find(set, start, bytes);
    return extent != NULL ? extent->value : NULL;
}

/* ---- This locale's ---- */

comm_status_t cm_allocation_enter(const struct block *block, size_t bytes, struct site site) {
    struct record *const record = calloc(1, sizeof *record);
    bool entered = record != NULL;
    if (entered) {
        record->block = *block;
        record->allocation.bytes = bytes;
        cm_site_spell(record->allocation.made, site);
        const size_t span = span_of(&record->allocation);
        pthread_mutex_lock(&lock);
        entered = cm_extents_add(&by_offset, block->offset, span, record);
        if (entered && !cm_extents_add(&by_address, (uintptr_t)block->address, span, record)) {
            cm_extents_remove(&by_offset, block->offset);
            entered = false;
        }
        pthread_mutex_unlock(&lock);
    }
    if (!entered) {
        free(record);
        return EXPLAIN(COMM_ERR_MEMORY, "no memory to record an allocation");
    }
    return COMM_OK;
}

static void discard(struct record *record) {
    cm_extents_remove(&by_offset, record->block.offset);
    cm_extents_remove(&by_address, (uintptr_t)record->block.address);
    cm_extents_clear(&record->askers);
    free(record);
}

void cm_allocation_forget(const struct block *block) {
    pthread_mutex_lock(&lock);
    struct record *const record = value_at(&by_offset, block->offset, 1);
    if (record != NULL) {
        discard(record);
    }
    pthread_mutex_unlock(&lock);
}

static comm_status_t check_live(const struct record *record) {
    if (record == NULL) {
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "another thread has just freed this memory; free it once");
    }
    const struct allocation *const allocation = &record->allocation;
    return allocation->freed[0] == '\0'
               ? COMM_OK
               : EXPLAIN(COMM_ERR_ARGUMENT,
                         "double free: the %zu bytes at %p, allocated at %s, were already freed at "
                         "%s; free them once",
                         (size_t)allocation->bytes, (void *)record->block.address, allocation->made,
                         allocation->freed);
}

comm_status_t cm_allocation_check_live(const struct block *block) {
    pthread_mutex_lock(&lock);
    const comm_status_t status = check_live(value_at(&by_offset, block->offset, 1));
    pthread_mutex_unlock(&lock);
    return status;
}

/* A block too large to stay goes in at the head, so that it pushes out no other. */
static void confine(struct record *record) {
    struct quarantine *const quarantine = &quarantines[record->block.symmetric];
    const size_t span = span_of(&record->allocation);
    if (span > QUARANTINE_BYTES) {
        TAILQ_INSERT_HEAD(&quarantine->records, record, link);
    } else {
        TAILQ_INSERT_TAIL(&quarantine->records, record, link);
    }
    quarantine->bytes += span;
    quarantine->blocks++;
}

comm_status_t cm_allocation_retire(const struct block *block, struct site site) {
    struct extents askers = {0};
    pthread_mutex_lock(&lock);
    struct record *const record = value_at(&by_offset, block->offset, 1);
    const comm_status_t status = check_live(record);
    if (status == COMM_OK && record != NULL) {
        cm_site_spell(record->allocation.freed, site);
        askers = record->askers;
        record->askers = (struct extents){0};
    }
    pthread_mutex_unlock(&lock);
    /* One that cannot be told is lost, and will not use the memory again. */
    for (const struct extent *asker = cm_extents_next(&askers, 0); asker != NULL;
         asker = cm_extents_next(&askers, asker->end)) {
        cm_inquire((int32_t)asker->start, TOPIC_FREED,
                   communication_address_make((uint64_t)cm_job.here, block->offset),
                   &(struct buffer){0});
    }
    cm_extents_clear(&askers);
    /* Only now, or another thread could reuse the place while a locale still remembers it. */
    if (status == COMM_OK && record != NULL) {
        pthread_mutex_lock(&lock);
        confine(record);
        pthread_mutex_unlock(&lock);
    }
    return status;
}

bool cm_allocation_take_expired(bool symmetric, struct block *block) {
    struct quarantine *const quarantine = &quarantines[symmetric];
    pthread_mutex_lock(&lock);
    const bool overfull =
        quarantine->bytes > QUARANTINE_BYTES || quarantine->blocks > QUARANTINE_BLOCKS;
    if (overfull) {
        struct record *const record = TAILQ_FIRST(&quarantine->records);
        TAILQ_REMOVE(&quarantine->records, record, link);
        quarantine->bytes -= span_of(&record->allocation);
        quarantine->blocks--;
        *block = record->block;
        discard(record);
    }
    pthread_mutex_unlock(&lock);
    return overfull;
}

static struct record *find(uint64_t address, size_t bytes, struct allocation *allocation) {
    const bool global = communication_address_is_global(address);
    const uint64_t offset = communication_address_offset(address);
    struct record *const record =
        global ? value_at(&by_offset, offset, bytes) : value_at(&by_address, address, bytes);
    if (record != NULL) {
        *allocation = record->allocation;
        allocation->start =
            global ? address - offset + record->block.offset : (uintptr_t)record->block.address;
    }
    return record;
}

struct allocation cm_allocation_find(uint64_t address, size_t bytes) {
    struct allocation allocation = {0};
    pthread_mutex_lock(&lock);
    find(address, bytes, &allocation);
    pthread_mutex_unlock(&lock);
    return allocation;
}

/* ---- Other locales' ---- */

static void describe(const struct message_header *question, uint64_t global) {
    const uint64_t asker = (uint64_t)question->source;
    struct allocation allocation = {0};
    pthread_mutex_lock(&lock);
    struct record *const record = find(global, 1, &allocation);
    const bool noted = record == NULL || cm_extents_find(&record->askers, asker, 1) != NULL ||
                       cm_extents_add(&record->askers, asker, 1, NULL);
    pthread_mutex_unlock(&lock);
    cm_network_reply(question, noted ? COMM_OK : COMM_ERR_MEMORY, &allocation,
                     noted ? sizeof allocation : 0);
}

static void drop(const struct extent *extent) {
    void *const allocation = extent->value;
    cm_extents_remove(&remembered, extent->start);
    free(allocation);
}

static void hear_of_free(const struct message_header *question, uint64_t global) {
    pthread_mutex_lock(&lock);
    const struct extent *const extent = cm_extents_find(&remembered, global, 1);
    if (extent != NULL) {
        drop(extent);
    }
    frees_heard++;
    pthread_mutex_unlock(&lock);
    cm_network_reply(question, COMM_OK, NULL, 0);
}

struct allocation cm_allocation_recall(uint64_t global) {
    pthread_mutex_lock(&lock);
    const struct allocation *const known = value_at(&remembered, global, 1);
    const struct allocation allocation = known != NULL ? *known : (struct allocation){0};
    pthread_mutex_unlock(&lock);
    return allocation;
}

static void remember(const struct allocation *allocation) {
    const size_t span = span_of(allocation);
    struct allocation *const copy = malloc(sizeof *copy);
    if (copy != NULL && cm_extents_find(&remembered, allocation->start, span) == NULL &&
        cm_extents_add(&remembered, allocation->start, span, copy)) {
        *copy = *allocation;
    } else {
        free(copy);
    }
}

comm_status_t cm_allocation_ask(uint64_t global, struct allocation *allocation) {
    struct buffer answer = {.address = allocation, .bytes = sizeof *allocation};
    *allocation = (struct allocation){0};
    pthread_mutex_lock(&lock);
    const uint64_t heard_before = frees_heard;
    pthread_mutex_unlock(&lock);
    const comm_status_t status = cm_inquire((int32_t)communication_address_locale(global),
                                            TOPIC_ALLOCATION, global, &answer);
    allocation->made[SITE_TEXT_BYTES - 1] = '\0';
    allocation->freed[SITE_TEXT_BYTES - 1] = '\0';
    pthread_mutex_lock(&lock);
    /* The news of a free may have overtaken the answer. */
    if (status == COMM_OK && allocation->start != 0 && allocation->freed[0] == '\0' &&
        frees_heard == heard_before) {
        remember(allocation);
    }
    pthread_mutex_unlock(&lock);
    return status;
}

void cm_allocations_open(void) {
    for (size_t i = 0; i < COUNT_OF(quarantines); i++) {
        quarantines[i] = (struct quarantine){0};
        TAILQ_INIT(&quarantines[i].records);
    }
    cm_inquiries_on(TOPIC_ALLOCATION, describe);
    cm_inquiries_on(TOPIC_FREED, hear_of_free);
}

void cm_allocations_close(void) {
    while (by_offset.root != NULL) {
        discard(by_offset.root->value);
    }
    while (remembered.root != NULL) {
        drop(remembered.root);
    }
}
