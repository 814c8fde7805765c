/* The public collectives that carry data: checking their arguments, and starting them. */
#include "base/job.h"
#include "base/observer.h"
#include "base/settings.h"
#include "collective/compare.h"
#include "collective/planners.h"
#include "collective/workbench.h"
#include "completion/fence.h"
#include "memory/address.h"
#include "memory/plain.h"

#include <communication/detail/inline.h>

#include <stdlib.h>

/* No process has more addresses. */
#define MOST_BYTES (UINT64_C(1) << 55)

/* A member that cannot tell the schedule, for its team, root, type or count, takes no part. These
 * checks return its error. */

static comm_status_t find_bytes(size_t count, size_t size, size_t shares, size_t *bytes) {
    size_t total = 0;
    if (size == 0) {
        return EXPLAIN(COMM_ERR_ARGUMENT, "the element size is 0; pass the size of one element");
    }
    if (__builtin_mul_overflow(count, size, bytes) ||
        __builtin_mul_overflow(*bytes, shares, &total) || total >= MOST_BYTES) {
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "%zu elements of %zu bytes are more than a process can have; check for a "
                       "negative count",
                       count, size);
    }
    return COMM_OK;
}

static inline comm_status_t open_call(struct collective *collective, comm_team_t team,
                                      enum occasion occasion, size_t count, size_t size) {
    const comm_status_t status = cm_team_find(team, &collective->team);
    collective->call.occasion = occasion;
    collective->call.element_bytes = size;
    const bool shared_out = occasion == OCCASION_REDUCE_SCATTER ||
                            occasion == OCCASION_ALL_GATHER || occasion == OCCASION_ALL_TO_ALL;
    return status != COMM_OK
               ? status
               : find_bytes(count, size, shared_out ? (size_t)collective->team->size : 1,
                            &collective->call.bytes);
}

static comm_status_t set_root(struct collective *collective, int32_t root) {
    collective->call.root = root;
    return root >= 0 && root < collective->team->size
               ? COMM_OK
               : EXPLAIN(COMM_ERR_ARGUMENT,
                         "the root is %d, which is no rank of the team; use 0 to %d", root,
                         collective->team->size - 1);
}

/* One that is refused for anything else does take part. These checks record its error. */

static inline void check(struct collective *collective, comm_status_t status) {
    if (status != COMM_OK) {
        cm_collective_fail(collective, status);
    }
}

static comm_status_t classify(struct view *view, const char *role) {
    const void *const pointer = (const void *)view->address;
    if (communication_address_is_global(view->address)) {
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "%s is a global pointer; pass this locale's own buffer by its plain address",
                       role);
    }
    const struct observer *const observer = observer_now();
    comm_status_t status = cm_address_check(pointer, view->bytes, role);
    if (status == COMM_OK && observer != NULL) {
        status = observer->check_range(view->address, view->bytes, role);
    }
    return status != COMM_OK ? status : cm_plain_device(pointer, &view->device);
}

static inline void set_buffer(struct collective *collective, struct view *view, const void *pointer,
                              size_t bytes, const char *role) {
    uintptr_t unused = 0;
    *view = (struct view){(uintptr_t)pointer, bytes, -1};
    if (bytes == 0 || (!communication_address_is_global(view->address) &&
                       communication_inline_resolve(view->address, bytes, &unused))) {
        return;
    }
    const comm_status_t status = classify(view, role);
    if (status != COMM_OK) {
        cm_collective_fail(collective, status);
        *view = (struct view){.device = -1};
    }
    collective->indirect |= view->device >= 0;
}

static inline void set_buffers(struct collective *collective, void *dst, size_t dst_bytes,
                               const void *src, size_t src_bytes) {
    set_buffer(collective, &collective->call.dst, dst, dst_bytes, "dst");
    set_buffer(collective, &collective->call.src, src, src_bytes, "src");
}

/* `in_place` says that they overlap in a way that the call allows. */
static inline void check_overlap(struct collective *collective, bool in_place, const char *remedy) {
    const struct view *const dst = &collective->call.dst;
    const struct view *const src = &collective->call.src;
    if (!in_place && dst->bytes > 0 && src->bytes > 0 && dst->address < src->address + src->bytes &&
        src->address < dst->address + dst->bytes) {
        cm_collective_fail(
            collective,
            EXPLAIN(COMM_ERR_ARGUMENT, "dst (%zu bytes at %p) overlaps src (%zu bytes at %p); %s",
                    dst->bytes, (void *)dst->address, src->bytes, (void *)src->address, remedy));
    }
}

static inline void check_flags(struct collective *collective, comm_flags_t flags) {
    if ((flags & ~COMM_NONBLOCKING) != 0) {
        cm_collective_fail(collective,
                           EXPLAIN(COMM_ERR_ARGUMENT,
                                   "flags are %#x; a collective takes 0 or COMM_NONBLOCKING",
                                   (unsigned)flags));
    }
}

static inline void set_planners(struct collective *collective, planner_t plan) {
    const struct team *const team = collective->team;
    const enum occasion occasion = collective->call.occasion;
    collective->sequel = plan;
    if (occasion == OCCASION_ALL_GATHER_COUNTS || occasion == OCCASION_ALL_TO_ALL_COUNTS) {
        plan = cm_plan_counts;
    } else if (collective->call.bytes >= DIRECT_BYTES && team->groups == 1 && team->size > 1 &&
               occasion != OCCASION_SCAN) {
        plan = cm_plan_direct;
    }
    collective->plan = plan;
}

static inline comm_status_t run_in_order(struct collective *collective) {
    cm_release_all();
    const comm_status_t status = cm_collective_run(collective);
    cm_acquire_all();
    return status;
}

static inline comm_status_t launch(struct collective *collective, planner_t plan,
                                   comm_flags_t flags, struct site site) {
    set_planners(collective, plan);
    const comm_status_t status = (flags & COMM_NONBLOCKING) != 0
                                     ? cm_collective_start(collective, site)
                                     : run_in_order(collective);
    return status >= 0 ? status : cm_report(site, status);
}

/* With COMM_CHECK such a member does join the comparison of arguments, so that none hangs. */
static bool joins_refused(struct collective *collective, comm_status_t status) {
    if (!cm_settings.check || collective->team == NULL) {
        return false;
    }
    cm_collective_fail(collective, status);
    collective->call.bytes = BYTES_REFUSED;
    return true;
}

static comm_status_t refuse(struct collective *collective, comm_status_t status, comm_flags_t flags,
                            struct site site) {
    if (joins_refused(collective, status)) {
        status = (flags & COMM_NONBLOCKING) != 0 ? cm_collective_start(collective, site)
                                                 : cm_collective_run(collective);
    }
    return cm_report(site, status);
}

/* ---- Reductions ---- */

static void check_reduction(struct collective *collective, const struct element *element) {
    const struct call *const call = &collective->call;
    const uintptr_t addresses = (call->dst.bytes > 0 ? call->dst.address : 0) |
                                (call->src.bytes > 0 ? call->src.address : 0);
    collective->loop = cm_reduction_loop(call->type, call->op);
    if (collective->loop == NULL) {
        cm_collective_fail(collective, cm_reduction_explain(element, call->op));
    } else if ((addresses & (element->alignment - 1)) != 0) {
        cm_collective_fail(collective,
                           EXPLAIN(COMM_ERR_ARGUMENT,
                                   "dst is %p and src %p; align both to %zu bytes for %s",
                                   (void *)call->dst.address, (void *)call->src.address,
                                   element->alignment, element->name));
    }
}

static comm_status_t describe_reduction(struct collective *collective, comm_team_t id, void *dst,
                                        const void *src, size_t count, comm_flags_t flags) {
    const struct call *const call = &collective->call;
    const struct element *const element = cm_element_of(call->type);
    comm_status_t status =
        open_call(collective, id, call->occasion, count, element != NULL ? element->bytes : 1);
    if (status == COMM_OK && element == NULL) {
        status = EXPLAIN(COMM_ERR_ARGUMENT, "%#x is no type; use a COMM_TYPE constant",
                         (unsigned)call->type);
    }
    if (status != COMM_OK || (status = set_root(collective, call->root)) != COMM_OK) {
        return status;
    }
    const struct team *const team = collective->team;
    const bool scatters = call->occasion == OCCASION_REDUCE_SCATTER;
    const bool receives = call->occasion != OCCASION_REDUCE || team->rank == call->root;
    check_flags(collective, flags);
    set_buffers(collective, dst, receives ? call->bytes : 0, src,
                scatters ? call->bytes * (size_t)team->size : call->bytes);
    check_overlap(collective,
                  dst == src || (scatters && (uintptr_t)dst ==
                                                 (uintptr_t)src + (size_t)team->rank * call->bytes),
                  "pass the same pointer for both, or separate buffers");
    check_reduction(collective, element);
    return COMM_OK;
}

static comm_status_t reduce(comm_team_t id, enum occasion occasion, planner_t plan, void *dst,
                            const void *src, size_t count, comm_type_t type, comm_op_t op,
                            int32_t root, comm_flags_t flags, struct site site) {
    struct collective collective = {
        .call = {.occasion = occasion, .root = root, .type = type, .op = op}};
    const comm_status_t status = describe_reduction(&collective, id, dst, src, count, flags);
    if (status != COMM_OK) {
        return refuse(&collective, status, flags, site);
    }
    if (collective.indirect && cm_element_of(type)->suits_gpu) {
        cm_workbench_take(&collective);
    }
    return launch(&collective, plan, flags, site);
}

comm_status_t cm_all_reduce_check(struct collective *collective, comm_team_t team, void *dst,
                                  const void *src, size_t count, comm_type_t type, comm_op_t op,
                                  comm_flags_t flags) {
    *collective =
        (struct collective){.call = {.occasion = OCCASION_ALL_REDUCE, .type = type, .op = op}};
    const comm_status_t status = describe_reduction(collective, team, dst, src, count, flags);
    return status == COMM_OK || joins_refused(collective, status) ? COMM_OK : status;
}

comm_status_t cm_all_reduce_for_stream(struct team *team, const struct call *call, uint32_t fault) {
    struct collective collective = {.team = team,
                                    .call = *call,
                                    .label.fault = fault,
                                    .indirect = call->dst.device >= 0 || call->src.device >= 0,
                                    .for_deputy = true};
    if (call->bytes != BYTES_REFUSED) {
        collective.loop = cm_reduction_loop(call->type, call->op);
        set_planners(&collective, cm_plan_all_reduce_on_host);
    }
    return run_in_order(&collective);
}

comm_status_t communication_reduce(comm_team_t team, void *dst, const void *src, size_t count,
                                   comm_type_t type, comm_op_t op, int32_t root, comm_flags_t flags,
                                   const char *file, int32_t line) {
    OBSERVE(reduce, team, dst, src, count, type, op, root, flags, file, line);
    return reduce(team, OCCASION_REDUCE, cm_plan_reduce, dst, src, count, type, op, root, flags,
                  (struct site){file, line});
}

comm_status_t communication_all_reduce(comm_team_t team, void *dst, const void *src, size_t count,
                                       comm_type_t type, comm_op_t op, comm_flags_t flags,
                                       const char *file, int32_t line) {
    OBSERVE(all_reduce, team, dst, src, count, type, op, flags, file, line);
    return reduce(team, OCCASION_ALL_REDUCE, cm_plan_all_reduce, dst, src, count, type, op, 0,
                  flags, (struct site){file, line});
}

comm_status_t communication_reduce_scatter(comm_team_t team, void *dst, const void *src,
                                           size_t count, comm_type_t type, comm_op_t op,
                                           comm_flags_t flags, const char *file, int32_t line) {
    OBSERVE(reduce_scatter, team, dst, src, count, type, op, flags, file, line);
    return reduce(team, OCCASION_REDUCE_SCATTER, cm_plan_reduce_scatter, dst, src, count, type, op,
                  0, flags, (struct site){file, line});
}

comm_status_t communication_exclusive_scan(comm_team_t team, void *dst, const void *src,
                                           size_t count, comm_type_t type, comm_op_t op,
                                           comm_flags_t flags, const char *file, int32_t line) {
    OBSERVE(exclusive_scan, team, dst, src, count, type, op, flags, file, line);
    return reduce(team, OCCASION_SCAN, cm_plan_scan, dst, src, count, type, op, 0, flags,
                  (struct site){file, line});
}

/* ---- Movements ---- */

comm_status_t communication_broadcast(comm_team_t team, void *buffer, size_t count, size_t size,
                                      int32_t root, comm_flags_t flags, const char *file,
                                      int32_t line) {
    OBSERVE(broadcast, team, buffer, count, size, root, flags, file, line);
    const struct site site = {file, line};
    struct collective collective = {.call.src.device = -1};
    comm_status_t status = open_call(&collective, team, OCCASION_BROADCAST, count, size);
    if (status != COMM_OK || (status = set_root(&collective, root)) != COMM_OK) {
        return refuse(&collective, status, flags, site);
    }
    check_flags(&collective, flags);
    set_buffer(&collective, &collective.call.dst, buffer, collective.call.bytes, "the buffer");
    /* Only the root has data that the others need. */
    if (collective.operation.status != COMM_OK && collective.team->rank != root) {
        collective.label.fault = 0;
        collective.call.dst = (struct view){.device = -1};
    }
    return launch(&collective, cm_plan_broadcast, flags, site);
}

static void check_gather(struct collective *collective, size_t own_offset) {
    check_overlap(collective,
                  collective->call.src.address == collective->call.dst.address + own_offset,
                  "pass this member's own place in dst as src, or separate buffers");
}

comm_status_t communication_all_gather(comm_team_t team, void *dst, const void *src, size_t count,
                                       size_t size, comm_flags_t flags, const char *file,
                                       int32_t line) {
    OBSERVE(all_gather, team, dst, src, count, size, flags, file, line);
    const struct site site = {file, line};
    struct collective collective = {0};
    const comm_status_t status = open_call(&collective, team, OCCASION_ALL_GATHER, count, size);
    if (status != COMM_OK) {
        return refuse(&collective, status, flags, site);
    }
    const size_t bytes = collective.call.bytes;
    check_flags(&collective, flags);
    set_buffers(&collective, dst, bytes * (size_t)collective.team->size, src, bytes);
    check_gather(&collective, bytes * (size_t)collective.team->rank);
    return launch(&collective, cm_plan_all_gather, flags, site);
}

comm_status_t communication_all_to_all(comm_team_t team, void *dst, const void *src, size_t count,
                                       size_t size, comm_flags_t flags, const char *file,
                                       int32_t line) {
    OBSERVE(all_to_all, team, dst, src, count, size, flags, file, line);
    const struct site site = {file, line};
    struct collective collective = {0};
    const comm_status_t status = open_call(&collective, team, OCCASION_ALL_TO_ALL, count, size);
    if (status != COMM_OK) {
        return refuse(&collective, status, flags, site);
    }
    const size_t bytes = collective.call.bytes * (size_t)collective.team->size;
    check_flags(&collective, flags);
    set_buffers(&collective, dst, bytes, src, bytes);
    check_overlap(&collective, false, "pass separate buffers");
    return launch(&collective, cm_plan_all_to_all, flags, site);
}

/* ---- With counts ---- */

static comm_status_t add_up(const struct collective *collective, size_t *offsets,
                            const size_t counts[], const char *role) {
    if (counts == NULL) {
        return EXPLAIN(COMM_ERR_ARGUMENT, "%s is NULL; pass one count for each member", role);
    }
    offsets[0] = 0;
    for (int32_t rank = 0; rank < collective->team->size; rank++) {
        size_t bytes = 0;
        if (find_bytes(counts[rank], collective->call.element_bytes, 1, &bytes) != COMM_OK ||
            (offsets[rank + 1] = offsets[rank] + bytes) >= MOST_BYTES) {
            return EXPLAIN(COMM_ERR_ARGUMENT,
                           "%s[%d] is %zu, which is more than a process can have; check for a "
                           "negative count",
                           role, rank, counts[rank]);
        }
    }
    return COMM_OK;
}

/* Returns whether the offsets are there. */
static bool set_offsets(struct collective *collective, const size_t dst_counts[],
                        const size_t src_counts[]) {
    struct call *const call = &collective->call;
    const size_t entries = (size_t)collective->team->size + 1;
    const bool gathers = call->occasion == OCCASION_ALL_GATHER_COUNTS;
    call->dst_offsets = malloc(2 * entries * sizeof(size_t));
    if (call->dst_offsets == NULL) {
        cm_collective_fail(collective, EXPLAIN(COMM_ERR_MEMORY, "no memory to copy the counts"));
        return false;
    }
    comm_status_t status =
        add_up(collective, call->dst_offsets, dst_counts, gathers ? "counts" : "dst_counts");
    if (status == COMM_OK && !gathers) {
        call->src_offsets = call->dst_offsets + entries;
        status = add_up(collective, call->src_offsets, src_counts, "src_counts");
    }
    check(collective, status);
    return status == COMM_OK;
}

/* A share's sender adds this to the tally and its receiver takes it off, so that the sum over all
 * members is 0 if their counts match. */
static uint64_t token_of(int32_t from, int32_t to, size_t bytes) {
    uint64_t hash = (((uint64_t)from << 32 | (uint64_t)to) + 1) * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 32) * UINT64_C(0xd1342543de82ef95);
    return (hash | 1) * bytes;
}

static void take_tally(struct collective *collective) {
    const struct call *const call = &collective->call;
    const int32_t own = collective->team->rank;
    for (int32_t rank = 0; rank < collective->team->size; rank++) {
        const size_t in = call->dst_offsets[rank + 1] - call->dst_offsets[rank];
        const size_t out = call->src_offsets != NULL
                               ? call->src_offsets[rank + 1] - call->src_offsets[rank]
                               : call->src.bytes;
        collective->tally[0] = larger(collective->tally[0], in);
        collective->tally[1] += token_of(own, rank, out) - token_of(rank, own, in);
    }
}

comm_status_t communication_all_gather_counts(comm_team_t team, void *dst, const size_t counts[],
                                              const void *src, size_t size, comm_flags_t flags,
                                              const char *file, int32_t line) {
    OBSERVE(all_gather_counts, team, dst, counts, src, size, flags, file, line);
    const struct site site = {file, line};
    struct collective collective = {0};
    const comm_status_t status = open_call(&collective, team, OCCASION_ALL_GATHER_COUNTS, 0, size);
    if (status != COMM_OK) {
        return refuse(&collective, status, flags, site);
    }
    check_flags(&collective, flags);
    if (set_offsets(&collective, counts, NULL)) {
        const size_t *const offsets = collective.call.dst_offsets;
        const int32_t rank = collective.team->rank;
        set_buffers(&collective, dst, offsets[collective.team->size], src, counts[rank] * size);
        check_gather(&collective, offsets[rank]);
        take_tally(&collective);
    }
    return launch(&collective, cm_plan_all_gather, flags, site);
}

comm_status_t communication_all_to_all_counts(comm_team_t team, void *dst,
                                              const size_t dst_counts[], const void *src,
                                              const size_t src_counts[], size_t size,
                                              comm_flags_t flags, const char *file, int32_t line) {
    OBSERVE(all_to_all_counts, team, dst, dst_counts, src, src_counts, size, flags, file, line);
    const struct site site = {file, line};
    struct collective collective = {0};
    const comm_status_t status = open_call(&collective, team, OCCASION_ALL_TO_ALL_COUNTS, 0, size);
    if (status != COMM_OK) {
        return refuse(&collective, status, flags, site);
    }
    check_flags(&collective, flags);
    if (set_offsets(&collective, dst_counts, src_counts)) {
        const int32_t members = collective.team->size;
        set_buffers(&collective, dst, collective.call.dst_offsets[members], src,
                    collective.call.src_offsets[members]);
        check_overlap(&collective, false, "pass separate buffers");
        take_tally(&collective);
    }
    return launch(&collective, cm_plan_all_to_all, flags, site);
}
