/* Observing the calls that complete the whole locale's copies: fences, collectives, and those that
 * allocate or release memory. */
#include "collective/agree.h"
#include "collective/loops.h"
#include "diagnostics/deadlock.h"
#include "diagnostics/sources.h"
#include "diagnostics/visit.h"

/* Once the call has begun, other locales may go on and write to the sources, so they are read now.
 * A nonblocking collective other than a barrier completes no copy. */
static struct visit begin(enum call_name call, comm_team_t team, comm_flags_t flags,
                          const char *file, int32_t line) {
    const struct visit visit = cm_visit_begin(call, flags, file, line);
    if ((flags & COMM_NONBLOCKING) == 0 || call == CALL_barrier_start) {
        cm_sources_settle(SOURCES_ALL, NULL);
        visit.ledger->acquires++;
    }
    if ((flags & COMM_NONBLOCKING) == 0 && call != CALL_barrier_on_stream &&
        call != CALL_all_reduce_on_stream) {
        cm_deadlock_enter(cm_call_name(call), visit.site);
    }
    cm_deadlock_count(team);
    return visit;
}

static comm_status_t end(struct visit *visit, comm_status_t status) {
    cm_deadlock_leave();
    return cm_visit_end(visit, status);
}

/* The body of an entry. `brought` is the number of bytes that this member passes in. */
#define RETURN_OBSERVED(name, flags, brought, team, ...)                                           \
    struct visit visit = begin(CALL_##name, team, flags, file, line);                              \
    const comm_status_t status = communication_##name(team, __VA_ARGS__, file, line);              \
    visit.bytes = status >= 0 ? (brought) : 0;                                                     \
    return end(&visit, status)

static size_t size_of(comm_type_t type) {
    return cm_element_of(type)->bytes;
}

static size_t members_of(comm_team_t team) {
    return (size_t)cm_team_of(team)->size;
}

static size_t sum_of(comm_team_t team, const size_t counts[]) {
    size_t sum = 0;
    for (size_t rank = 0; rank < members_of(team); rank++) {
        sum += counts[rank];
    }
    return sum;
}

comm_status_t cm_observe_fence(const char *file, int32_t line) {
    struct visit visit = begin(CALL_fence, COMM_TEAM_NONE, 0, file, line);
    return end(&visit, communication_fence(file, line));
}

comm_status_t cm_observe_barrier(comm_team_t team, const char *file, int32_t line) {
    struct visit visit = begin(CALL_barrier, team, 0, file, line);
    return end(&visit, communication_barrier(team, file, line));
}

comm_status_t cm_observe_barrier_start(comm_team_t team, const char *file, int32_t line) {
    struct visit visit = begin(CALL_barrier_start, team, COMM_NONBLOCKING, file, line);
    return end(&visit, communication_barrier_start(team, file, line));
}

comm_status_t cm_observe_kernel_barrier(comm_team_t team, struct site site) {
    struct visit visit = begin(CALL_barrier, team, COMM_NONBLOCKING, site.file, site.line);
    return end(&visit, cm_barrier_start_for_kernel(team, site));
}

comm_status_t cm_observe_barrier_on_stream(comm_team_t team, void *stream, const char *file,
                                           int32_t line) {
    RETURN_OBSERVED(barrier_on_stream, 0, 0, team, stream);
}

comm_status_t cm_observe_team_split(comm_team_t parent, int32_t color, int32_t key,
                                    comm_team_t *out, const char *file, int32_t line) {
    struct visit visit = begin(CALL_team_split, parent, 0, file, line);
    return end(&visit, communication_team_split(parent, color, key, out, file, line));
}

/* ---- Collectives with data ---- */

comm_status_t cm_observe_broadcast(comm_team_t team, void *buffer, size_t count, size_t size,
                                   int32_t root, comm_flags_t flags, const char *file,
                                   int32_t line) {
    RETURN_OBSERVED(broadcast, flags, count * size, team, buffer, count, size, root, flags);
}

comm_status_t cm_observe_reduce(comm_team_t team, void *dst, const void *src, size_t count,
                                comm_type_t type, comm_op_t op, int32_t root, comm_flags_t flags,
                                const char *file, int32_t line) {
    RETURN_OBSERVED(reduce, flags, count * size_of(type), team, dst, src, count, type, op, root,
                    flags);
}

#define DEFINE_REDUCTION(name, shares)                                                             \
    comm_status_t cm_observe_##name(comm_team_t team, void *dst, const void *src, size_t count,    \
                                    comm_type_t type, comm_op_t op, comm_flags_t flags,            \
                                    const char *file, int32_t line) {                              \
        RETURN_OBSERVED(name, flags, size_of(type) * count * (shares), team, dst, src, count,      \
                        type, op, flags);                                                          \
    }

DEFINE_REDUCTION(all_reduce, 1)
DEFINE_REDUCTION(exclusive_scan, 1)
DEFINE_REDUCTION(reduce_scatter, members_of(team))

comm_status_t cm_observe_all_reduce_on_stream(comm_team_t team, void *dst, const void *src,
                                              size_t count, comm_type_t type, comm_op_t op,
                                              comm_flags_t flags, void *stream, const char *file,
                                              int32_t line) {
    RETURN_OBSERVED(all_reduce_on_stream, 0, count * size_of(type), team, dst, src, count, type, op,
                    flags, stream);
}

comm_status_t cm_observe_all_gather(comm_team_t team, void *dst, const void *src, size_t count,
                                    size_t size, comm_flags_t flags, const char *file,
                                    int32_t line) {
    RETURN_OBSERVED(all_gather, flags, count * size, team, dst, src, count, size, flags);
}

comm_status_t cm_observe_all_to_all(comm_team_t team, void *dst, const void *src, size_t count,
                                    size_t size, comm_flags_t flags, const char *file,
                                    int32_t line) {
    RETURN_OBSERVED(all_to_all, flags, members_of(team) * count * size, team, dst, src, count, size,
                    flags);
}

comm_status_t cm_observe_all_gather_counts(comm_team_t team, void *dst, const size_t counts[],
                                           const void *src, size_t size, comm_flags_t flags,
                                           const char *file, int32_t line) {
    RETURN_OBSERVED(all_gather_counts, flags, counts[cm_team_of(team)->rank] * size, team, dst,
                    counts, src, size, flags);
}

comm_status_t cm_observe_all_to_all_counts(comm_team_t team, void *dst, const size_t dst_counts[],
                                           const void *src, const size_t src_counts[], size_t size,
                                           comm_flags_t flags, const char *file, int32_t line) {
    RETURN_OBSERVED(all_to_all_counts, flags, sum_of(team, src_counts) * size, team, dst,
                    dst_counts, src, src_counts, size, flags);
}

/* ---- Memory ---- */

static void *end_with(struct visit *visit, void *result) {
    end(visit, COMM_OK);
    return result;
}

void *cm_observe_alloc(size_t count, size_t size, comm_memory_t where, const char *file,
                       int32_t line) {
    struct visit visit = begin(CALL_alloc, COMM_TEAM_ALL, 0, file, line);
    return end_with(&visit, communication_alloc(count, size, where, file, line));
}

void *cm_observe_alloc_local(size_t count, size_t size, comm_memory_t where, const char *file,
                             int32_t line) {
    struct visit visit = cm_visit_begin(CALL_alloc_local, 0, file, line);
    return end_with(&visit, communication_alloc_local(count, size, where, file, line));
}

void *cm_observe_expose_symmetric(void *p, size_t bytes, const char *file, int32_t line) {
    struct visit visit = begin(CALL_expose_symmetric, COMM_TEAM_ALL, 0, file, line);
    return end_with(&visit, communication_expose_symmetric(p, bytes, file, line));
}

/* These two are counted where they turn out to be collective. */

comm_status_t cm_observe_free(void *p, const char *file, int32_t line) {
    struct visit visit = begin(CALL_free, COMM_TEAM_NONE, 0, file, line);
    return end(&visit, communication_free(p, file, line));
}

comm_status_t cm_observe_unexpose(void *p, const char *file, int32_t line) {
    struct visit visit = begin(CALL_unexpose, COMM_TEAM_NONE, 0, file, line);
    return end(&visit, communication_unexpose(p, file, line));
}
