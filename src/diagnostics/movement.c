#include "diagnostics/movement.h"

#include "base/counters.h"
#include "base/job.h"
#include "base/settings.h"
#include "batch/behind.h"
#include "cache/state.h"
#include "copy/copy.h"
#include "diagnostics/bounds.h"

#define PENDING_FLAGS (COMM_NONBLOCKING | COMM_UNORDERED)

/* ---- Routes ---- */

/* It asks no other node, which would make a nonblocking call wait. */
static enum route locate(struct span span, struct place *place) {
    const int32_t locale = communication_address_is_global(span.start)
                               ? (int32_t)communication_address_locale(span.start)
                               : cm_job.here;
    const bool near = locale == cm_job.here || job_may_map(locale);
    if (!near || cm_place_of((void *)(uintptr_t)span.start, span.bytes, true, place) != COMM_OK) {
        *place = (struct place){.device = -1};
    }
    place->reach.locale = locale;
    const enum end_kind kind = place->address == NULL ? END_REMOTE
                               : place->device >= 0   ? END_GPU
                                                      : END_HOST;
    return route_of_end(kind, locale != cm_job.here);
}

static void find_route(struct movement *movement) {
    struct visit *const visit = &movement->visit;
    for (size_t side = 0; side < SIDES; side++) {
        const struct span span = side == SIDE_DST && movement->spans[side].bytes == 0
                                     ? movement->signal
                                     : movement->spans[side];
        if (span.bytes > 0) {
            const enum route route = locate(span, &movement->places[side]);
            const int32_t locale = movement->places[side].reach.locale;
            visit->route = visit->route == NO_ROUTE ? route : route_of_both(visit->route, route);
            visit->peers[side] = locale != cm_job.here ? locale : NO_PEER;
        }
    }
    /* Its owner applies an atomic to GPU memory, even where that memory is mapped here. */
    if (visit->origin->call == CALL_atomic && visit->route == ROUTE_GPU_IPC) {
        visit->route = ROUTE_NETWORK;
    }
}

/* ---- Checks ---- */

static comm_status_t check_bounds(const struct movement *movement) {
    const bool atomic = movement->visit.origin->call == CALL_atomic;
    const struct {
        struct span span;
        const char *role;
    } ranges[] = {{movement->spans[SIDE_DST], atomic ? "the target" : "dst"},
                  {movement->spans[SIDE_SRC], atomic ? "the place for the old value" : "src"},
                  {movement->signal, "the signal"},
                  {movement->indices, "indices"}};
    comm_status_t status = COMM_OK;
    for (size_t i = 0; i < COUNT_OF(ranges) && status == COMM_OK; i++) {
        status = cm_bounds_check(ranges[i].span.start, ranges[i].span.bytes, ranges[i].role);
    }
    return cm_report(movement->visit.site, status);
}

/* Whether the program must leave a source alone that is this locale's, and that the copy does not
 * itself overwrite. */
static bool source_must_last(const struct movement *movement, struct span span,
                             const struct place *place) {
    const uintptr_t start = (uintptr_t)place->address;
    const uintptr_t dst = (uintptr_t)movement->places[SIDE_DST].address;
    const bool overwritten =
        dst != 0 && dst < start + span.bytes && start < dst + movement->spans[SIDE_DST].bytes;
    const bool lasts = (movement->visit.flags & COMM_NONBLOCKING) != 0 ||
                       communication_address_is_global(movement->spans[SIDE_SRC].start) ||
                       movement->places[SIDE_SRC].device >= 0;
    return start != 0 && place->reach.locale == cm_job.here && lasts && !overwritten;
}

static struct source run_at(const struct place *place, size_t bytes) {
    return (struct source){{.origins[SIDE_SRC] = (uintptr_t)place->address, .run_bytes = bytes},
                           place->device >= 0};
}

static void watch_source(struct movement *movement) {
    const struct shape *const shape = movement->shape;
    const struct span span = movement->spans[SIDE_SRC];
    const struct place *const place = &movement->places[SIDE_SRC];
    struct source parts[SOURCE_PARTS] = {0};
    if (span.bytes > 0 && source_must_last(movement, span, place) &&
        (shape == NULL || !shape_is_indexed(shape, SIDE_SRC))) {
        parts[SOURCE_DATA] = run_at(place, span.bytes);
        if (shape != NULL && shape->index_type == NO_INDICES) {
            parts[SOURCE_DATA].shape = *shape;
            parts[SOURCE_DATA].shape.origins[SIDE_SRC] += (uintptr_t)place->address - span.start;
        }
    }
    struct place list;
    if (movement->indices.bytes > 0 && locate(movement->indices, &list) != ROUTE_NETWORK &&
        source_must_last(movement, movement->indices, &list)) {
        parts[SOURCE_INDICES] = run_at(&list, movement->indices.bytes);
    }
    movement->watch = cm_sources_watch(parts, movement->visit.origin, movement->visit.ledger);
}

/* The read was allowed to be stale, so it stays a success, and each line is named once. */
static void check_freshness(const struct movement *movement) {
    const struct span span = movement->spans[SIDE_SRC];
    const struct place *const dst = &movement->places[SIDE_DST];
    struct origin *const origin = movement->visit.origin;
    char fresh[SMALL_BYTES];
    if (origin->warned || span.bytes > sizeof fresh || !place_is_host(dst) ||
        cm_copy_now(fresh, (const void *)(uintptr_t)span.start, span.bytes) != COMM_OK) {
        return;
    }
    if (movement->visit.route == ROUTE_NETWORK) {
        counter_add(COUNTER_NETWORK_MESSAGES, -(uint64_t)1);
        counter_add(COUNTER_NETWORK_BYTES, -span.bytes);
    }
    if (memcmp(fresh, dst->address, span.bytes) != 0) {
        origin->warned = true;
        cm_set_reason("stale cached read: locale %d has changed the %zu bytes at %p since this "
                      "thread cached them; call comm_fence first, or pass COMM_UNCACHED",
                      movement->places[SIDE_SRC].reach.locale, (size_t)span.bytes,
                      (void *)(uintptr_t)span.start);
        cm_set_last_error(movement->visit.site, COMM_OK, cm_reason());
        cm_announce(movement->visit.site, COMM_OK, cm_reason());
    }
}

/* ---- Around the call ---- */

comm_status_t cm_movement_admit_unwatched(struct movement *movement) {
    const comm_status_t status = cm_settings.check ? check_bounds(movement) : COMM_OK;
    if (status == COMM_OK && job_state() == JOB_RUNNING) {
        find_route(movement);
    }
    return status;
}

/* A kernel's fence makes no public call, so its sources are not watched. */
comm_status_t cm_movement_admit(struct movement *movement) {
    const comm_status_t status = cm_movement_admit_unwatched(movement);
    if (status == COMM_OK && cm_settings.check && (movement->visit.flags & PENDING_FLAGS) != 0 &&
        !cm_deputy.active) {
        watch_source(movement);
    }
    return status;
}

comm_status_t cm_movement_conclude(struct movement *movement, comm_status_t status) {
    const bool wants_handle = (movement->visit.flags & PENDING_FLAGS) == COMM_NONBLOCKING;
    const comm_status_t result = cm_sources_keep(movement->watch, status, wants_handle);
    cm_visit_end(&movement->visit, status);
    return result;
}

static bool was_read_lately(struct ledger *ledger, uint64_t global) {
    const uint64_t line = global / CACHE_LINE_BYTES;
    const uint64_t mark = line ^ ledger->acquires * UINT64_C(0x9e3779b97f4a7c15);
    uint64_t *const entry = &ledger->recent[(line ^ line >> 36) % RECENT_LINES];
    const bool known = *entry == mark;
    *entry = mark;
    return known;
}

/* A kernel's flags are the proxy's choice, so they earn no advice. */
void cm_movement_count_message(const struct movement *movement, bool reads) {
    const struct visit *const visit = &movement->visit;
    uint64_t *const tallies = visit->origin->tallies;
    if (visit->route != ROUTE_NETWORK || visit->bytes > SMALL_BYTES || cm_deputy.active ||
        (visit->flags & COMM_UNORDERED) != 0) {
        return;
    }
    if ((visit->flags & COMM_NONBLOCKING) != 0) {
        tallies[TALLY_LONE_MESSAGES]++;
        return;
    }
    tallies[TALLY_TRIPS]++;
    tallies[TALLY_TRIP_BYTES] += visit->bytes;
    tallies[TALLY_REREADS] +=
        reads && was_read_lately(visit->ledger, movement->spans[SIDE_SRC].start);
}

struct cache_counts cm_cache_counts(void) {
    const struct cache *const cache = job_state() == JOB_RUNNING ? cache_of_thread() : NULL;
    return cache == NULL
               ? (struct cache_counts){0}
               : (struct cache_counts){atomic_load_explicit(&cache->hits, memory_order_relaxed),
                                       atomic_load_explicit(&cache->misses, memory_order_relaxed)};
}

void cm_movement_review_copy(const struct movement *movement, struct cache_counts before) {
    const struct cache_counts after = cm_cache_counts();
    uint64_t *const tallies = movement->visit.origin->tallies;
    tallies[TALLY_CACHE_HITS] += after.hits - before.hits;
    tallies[TALLY_CACHE_MISSES] += after.misses - before.misses;
    if (after.hits != before.hits && cm_settings.check) {
        check_freshness(movement);
    }
    if (!copy_wants_cache(movement->visit.flags)) {
        cm_movement_count_message(movement, place_is_host(&movement->places[SIDE_DST]) &&
                                                cm_settings.cache != CACHE_NEVER);
    } else if (movement->visit.route != NO_ROUTE && movement->visit.peers[SIDE_DST] != NO_PEER) {
        tallies[TALLY_DEFERRED]++;
    }
}
