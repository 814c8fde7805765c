/* Barriers and the collectives that move data, over teams and over active sets. */
#include "shmem/active_sets.h"
#include "shmem/teams.h"

#include <stdlib.h>
#include <string.h>

static void barrier(comm_team_t members, const char *call) {
    shmem_require_ok(communication_barrier(members, call, 0), call);
}

/* Over an active set the root's `dest` stays as it is. */
static void broadcast(comm_team_t members, void *dest, const void *source, size_t count,
                      size_t size, int root, bool fills_root, const char *call) {
    const bool is_root = comm_team_rank(members) == root;
    shmem_require_ok(communication_broadcast(members, is_root ? (void *)(uintptr_t)source : dest,
                                             count, size, root, 0, call, 0),
                     call);
    if (is_root && fills_root && dest != source) {
        shmem_require_ok(communication_copy(dest, source, count, size, COMM_UNCACHED, call, 0),
                         call);
    }
}

/* The specification does not forbid `dest` to overlap `source`, but Communication does. This gives
 * NULL, or else a copy of the source to be used and freed. */
static void *copy_if_overlapping(const void *dest, size_t dest_count, const void *source,
                                 size_t count, size_t size, const char *call) {
    if ((uintptr_t)source - (uintptr_t)dest >= dest_count * size &&
        (uintptr_t)dest - (uintptr_t)source >= count * size) {
        return NULL;
    }
    return memcpy(cm_shmem_scratch(count, size, call), source, count * size);
}

static void fcollect(comm_team_t members, void *dest, const void *source, size_t count, size_t size,
                     const char *call) {
    const size_t total = count * (size_t)comm_team_size(members);
    void *const copy = copy_if_overlapping(dest, total, source, count, size, call);
    shmem_require_ok(communication_all_gather(members, dest, copy != NULL ? copy : source, count,
                                              size, 0, call, 0),
                     call);
    free(copy);
}

static void collect(comm_team_t members, void *dest, const void *source, size_t count, size_t size,
                    const char *call) {
    const size_t pes = (size_t)comm_team_size(members);
    size_t *const counts = cm_shmem_scratch(pes, sizeof *counts, call);
    fcollect(members, counts, &count, 1, sizeof count, call);
    size_t total = 0;
    for (size_t rank = 0; rank < pes; rank++) {
        total += counts[rank];
    }
    void *const copy = copy_if_overlapping(dest, total, source, count, size, call);
    shmem_require_ok(communication_all_gather_counts(
                         members, dest, counts, copy != NULL ? copy : source, size, 0, call, 0),
                     call);
    free(copy);
    free(counts);
}

static void alltoall(comm_team_t members, void *dest, const void *source, size_t count, size_t size,
                     const char *call) {
    const size_t total = count * (size_t)comm_team_size(members);
    void *const copy = copy_if_overlapping(dest, total, source, total, size, call);
    shmem_require_ok(communication_all_to_all(members, dest, copy != NULL ? copy : source, count,
                                              size, 0, call, 0),
                     call);
    free(copy);
}

static void restride(void *dest, const void *source, ptrdiff_t dest_stride, ptrdiff_t source_stride,
                     size_t count, size_t size, const char *call) {
    shmem_require_ok(communication_copy_strided(dest, source, &dest_stride, &source_stride, &count,
                                                1, size, COMM_UNCACHED, call, 0),
                     call);
}

static void alltoalls(comm_team_t members, void *dest, const void *source, ptrdiff_t dest_stride,
                      ptrdiff_t source_stride, size_t count, size_t size, const char *call) {
    size_t total = 0;
    if (dest_stride < 1 || source_stride < 1) {
        cm_shmem_fail(call, "the strides are %td and %td; both must be at least 1", dest_stride,
                      source_stride);
    }
    if (__builtin_mul_overflow(count, (size_t)comm_team_size(members), &total)) {
        cm_shmem_fail(call, "%zu elements for each PE overflow; check for a negative count", count);
    }
    char *const outgoing = cm_shmem_scratch(total, 2 * size, call);
    char *const incoming = outgoing + total * size;
    restride(outgoing, source, 1, source_stride, total, size, call);
    alltoall(members, incoming, outgoing, count, size, call);
    restride(dest, incoming, dest_stride, 1, total, size, call);
    free(outgoing);
}

void shmem_barrier_all(void) {
    barrier(COMM_TEAM_ALL, __func__);
}

void shmem_sync_all(void) {
    barrier(COMM_TEAM_ALL, __func__);
}

#define ON_TEAM(action)                                                                            \
    const comm_team_t members = cm_shmem_team(team, __func__)->members;                            \
    action;                                                                                        \
    return 0

int shmem_team_sync(shmem_team_t team) {
    ON_TEAM(barrier(members, __func__));
}

void shmem_barrier(SHMEM_DETAIL_SET, long *pSync) {
    ON_ACTIVE_SET(barrier(members, __func__));
}

/* The parentheses keep the generic macro out. */
void(shmem_sync)(SHMEM_DETAIL_SET, long *pSync) {
    ON_ACTIVE_SET(barrier(members, __func__));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */

#define SHARES_ON_TEAM(T, size, name, action)                                                      \
    int shmem##name(shmem_team_t team, T *dest, const T *source, size_t nelems) {                  \
        ON_TEAM(action(members, dest, source, nelems, size, __func__));                            \
    }

#define OVER_TEAMS(T, size, name, form)                                                            \
    SHARES_ON_TEAM(T, size, name##_collect##form, collect)                                         \
    SHARES_ON_TEAM(T, size, name##_fcollect##form, fcollect)                                       \
    SHARES_ON_TEAM(T, size, name##_alltoall##form, alltoall)                                       \
    int shmem##name##_broadcast##form(shmem_team_t team, T *dest, const T *source, size_t nelems,  \
                                      int PE_root) {                                               \
        ON_TEAM(broadcast(members, dest, source, nelems, size, PE_root, true, __func__));          \
    }                                                                                              \
    int shmem##name##_alltoalls##form(shmem_team_t team, T *dest, const T *source, ptrdiff_t dst,  \
                                      ptrdiff_t sst, size_t nelems) {                              \
        ON_TEAM(alltoalls(members, dest, source, dst, sst, nelems, size, __func__));               \
    }
#define TYPED(T, name, unused) OVER_TEAMS(T, sizeof(T), name, )

#define SHARES_ON_SET(bits, action)                                                                \
    void shmem_##action##bits(void *dest, const void *source, size_t nelems, SHMEM_DETAIL_SET,     \
                              long *pSync) {                                                       \
        ON_ACTIVE_SET(action(members, dest, source, nelems, bits / 8, __func__));                  \
    }

#define OVER_ACTIVE_SETS(bits)                                                                     \
    SHARES_ON_SET(bits, collect)                                                                   \
    SHARES_ON_SET(bits, fcollect)                                                                  \
    SHARES_ON_SET(bits, alltoall)                                                                  \
    void shmem_broadcast##bits(void *dest, const void *source, size_t nelems, int PE_root,         \
                               SHMEM_DETAIL_SET, long *pSync) {                                    \
        ON_ACTIVE_SET(                                                                             \
            broadcast(members, dest, source, nelems, bits / 8, PE_root, false, __func__));         \
    }                                                                                              \
    void shmem_alltoalls##bits(void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst,       \
                               size_t nelems, SHMEM_DETAIL_SET, long *pSync) {                     \
        ON_ACTIVE_SET(alltoalls(members, dest, source, dst, sst, nelems, bits / 8, __func__));     \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

SHMEM_DETAIL_STANDARD(TYPED, ~)
OVER_TEAMS(void, 1, , mem)
SHMEM_DETAIL_OLD_SIZES(OVER_ACTIVE_SETS)
