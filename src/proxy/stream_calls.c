/* The public stream-ordered calls. A copy that the stream's GPU can make goes straight onto the
 * stream; everything else is an errand. */
#include "base/observer.h"
#include "cache/cache.h"
#include "collective/collective.h"
#include "collective/turns.h"
#include "copy/checks.h"
#include "copy/copy.h"
#include "gpu/devices.h"
#include "memory/plain.h"
#include "proxy/stream_gates.h"
#include "shape/kernel.h"

#define SEND(stream, errand, function, call)                                                       \
    ((void)sizeof(struct {                                                                         \
         _Static_assert(sizeof(call) <= ERRAND_ARGUMENT_BYTES, "the arguments fit an errand");     \
         char unused;                                                                              \
     }),                                                                                           \
     send(stream, errand, function, &(call), sizeof(call)))

static comm_status_t send(const struct gpu_stream *stream, struct stream_errand *errand,
                          void (*run)(const void *arguments, struct site site),
                          const void *arguments, size_t bytes) {
    errand->run = run;
    errand->arguments = arguments;
    errand->argument_bytes = bytes;
    return cm_stream_send(stream, errand);
}

/* Tells the deputy what a range is, which it may not ask the runtime. */
static void note_range(struct stream_errand *errand, size_t index, const struct place *place,
                       size_t bytes) {
    if (place->device >= 0 && place->address != NULL) {
        errand->deputy.on_gpu[index].start = (uintptr_t)place->address;
        errand->deputy.on_gpu[index].bytes = bytes;
        errand->deputy.on_gpu[index].device = place->device;
    }
}

/* Finds and checks both ends here, where their owners may be asked and their memory mapped. */
static comm_status_t find_ends(struct stream_errand *errand, const struct span spans[SIDES],
                               struct place places[SIDES]) {
    for (size_t side = 0; side < SIDES; side++) {
        const struct span span = spans[side];
        const comm_status_t status =
            cm_place_of((const void *)(uintptr_t)span.start, span.bytes, true, &places[side]);
        if (status != COMM_OK) {
            return status;
        }
        cm_cache_bypass(span.start, span.bytes, side == SIDE_DST);
        note_range(errand, side, &places[side], span.bytes);
    }
    return COMM_OK;
}

/* ---- Copies and signals ---- */

struct copy_call {
    void *dst;
    const void *src;
    size_t bytes;
    /* NULL for none. */
    uint64_t *signal;
    uint64_t value;
    comm_signal_t how;
};

static void run_copy(const void *arguments, struct site site) {
    const struct copy_call *const call = arguments;
    if (call->signal == NULL) {
        communication_copy(call->dst, call->src, call->bytes, 1, COMM_UNCACHED, site.file,
                           site.line);
    } else {
        communication_copy_signal(call->dst, call->src, call->bytes, 1, call->signal, call->value,
                                  call->how, COMM_UNCACHED, site.file, site.line);
    }
}

static bool is_on(const struct place *place, int device) {
    return place->address != NULL && place->device == device;
}

static bool runtime_can_copy(const struct place places[SIDES], size_t bytes, int device) {
    const struct place *const dst = &places[SIDE_DST];
    const struct place *const src = &places[SIDE_SRC];
    const struct place *const far = is_on(src, device) ? dst : src;
    const uintptr_t distance = (uintptr_t)dst->address - (uintptr_t)src->address;
    if (!(is_on(dst, device) || is_on(src, device)) || far->address == NULL || distance < bytes ||
        -distance < bytes) {
        return false;
    }
    if (far->device < 0) {
        return cm_plain_is_pinned(far->address, bytes);
    }
    cm_gpu_connect(device, far->device);
    return true;
}

static comm_status_t queue_copy(const struct gpu_stream *stream, struct copy_call call,
                                struct stream_errand *errand) {
    if (call.bytes > 0) {
        const struct span spans[SIDES] = {{(uintptr_t)call.dst, call.bytes},
                                          {(uintptr_t)call.src, call.bytes}};
        struct place places[SIDES];
        comm_status_t status = find_ends(errand, spans, places);
        if (status == COMM_OK && runtime_can_copy(places, call.bytes, stream->device)) {
            status = cm_gpu_status(cm_gpu()->stream_copy(stream, places[SIDE_DST].address,
                                                         places[SIDE_SRC].address, call.bytes),
                                   "queue a copy on the stream");
            call.bytes = 0;
        }
        if (status != COMM_OK) {
            return status;
        }
    }
    return call.bytes > 0 || call.signal != NULL ? SEND(stream, errand, run_copy, call) : COMM_OK;
}

comm_status_t communication_copy_on_stream(void *dst, const void *src, size_t count, size_t size,
                                           comm_flags_t flags, void *stream, const char *file,
                                           int32_t line) {
    OBSERVE(copy_on_stream, dst, src, count, size, flags, stream, file, line);
    struct stream_errand errand = {.site = {file, line}};
    struct copy_call call = {.dst = dst, .src = src};
    struct gpu_stream opened;
    comm_status_t status = cm_copy_check(dst, src, count, size, flags, &call.bytes);
    if (status == COMM_OK && (status = cm_stream_open(stream, &opened)) == COMM_OK) {
        status = queue_copy(&opened, call, &errand);
    }
    return cm_report(errand.site, status);
}

comm_status_t communication_copy_signal_on_stream(void *dst, const void *src, size_t count,
                                                  size_t size, uint64_t *signal, uint64_t value,
                                                  comm_signal_t how, comm_flags_t flags,
                                                  void *stream, const char *file, int32_t line) {
    OBSERVE(copy_signal_on_stream, dst, src, count, size, signal, value, how, flags, stream, file,
            line);
    struct stream_errand errand = {.site = {file, line}};
    struct copy_call call = {.dst = dst, .src = src, .signal = signal, .value = value, .how = how};
    struct gpu_stream opened;
    struct signal_places places;
    comm_status_t status = cm_copy_check(dst, src, count, size, flags, &call.bytes);
    if (status == COMM_OK && (status = cm_stream_open(stream, &opened)) == COMM_OK &&
        (status = cm_signal_check(dst, src, call.bytes, signal, how, &places)) == COMM_OK) {
        cm_cache_bypass((uintptr_t)signal, sizeof *signal, true);
        note_range(&errand, SIDES, &places.word, sizeof *signal);
        status = queue_copy(&opened, call, &errand);
    }
    return cm_report(errand.site, status);
}

/* ---- Strided copies ---- */

static void run_strided(const void *arguments, struct site site) {
    const struct shape *const shape = arguments;
    cm_report(site, cm_strided_now(shape));
}

static comm_status_t queue_strided(const struct gpu_stream *stream, struct shape shape,
                                   const struct span spans[SIDES], struct stream_errand *errand) {
    cm_shape_simplify(&shape);
    if (shape.rank == 0) {
        const struct copy_call call = {.dst = (void *)(uintptr_t)shape.origins[SIDE_DST],
                                       .src = (const void *)(uintptr_t)shape.origins[SIDE_SRC],
                                       .bytes = shape.run_bytes};
        return queue_copy(stream, call, errand);
    }
    struct place places[SIDES];
    const comm_status_t status = find_ends(errand, spans, places);
    if (status != COMM_OK) {
        return status;
    }
    if (!is_on(&places[SIDE_DST], stream->device) || !is_on(&places[SIDE_SRC], stream->device)) {
        return SEND(stream, errand, run_strided, shape);
    }
    for (size_t side = 0; side < SIDES; side++) {
        shape.origins[side] += (uintptr_t)places[side].address - spans[side].start;
    }
    const struct gpu_shape described = cm_kernel_describe(&shape);
    return cm_gpu_status(cm_gpu()->stream_shape(stream, &described), "queue a copy on the stream");
}

comm_status_t communication_copy_strided_on_stream(void *dst, const void *src,
                                                   const ptrdiff_t dst_strides[],
                                                   const ptrdiff_t src_strides[],
                                                   const size_t counts[], int32_t rank, size_t size,
                                                   comm_flags_t flags, void *stream,
                                                   const char *file, int32_t line) {
    OBSERVE(copy_strided_on_stream, dst, src, dst_strides, src_strides, counts, rank, size, flags,
            stream, file, line);
    struct stream_errand errand = {.site = {file, line}};
    struct shape shape = {.origins = {(uintptr_t)dst, (uintptr_t)src}, .run_bytes = size};
    struct span spans[SIDES];
    struct gpu_stream opened;
    comm_status_t status = copy_check_flags(flags);
    if (status == COMM_OK && (status = cm_stream_open(stream, &opened)) == COMM_OK &&
        (status = cm_strided_check(&shape, dst_strides, src_strides, counts, rank, spans)) ==
            COMM_OK) {
        status = queue_strided(&opened, shape, spans, &errand);
    }
    return status == SHAPE_EMPTY ? COMM_OK : cm_report(errand.site, status);
}

/* ---- Waits ---- */

struct wait_call {
    const void *word;
    comm_type_t type;
    comm_compare_t compare;
    uint64_t value;
};

static void run_wait(const void *arguments, struct site site) {
    const struct wait_call *const call = arguments;
    communication_wait_until(call->word, call->type, call->compare, call->value, site.file,
                             site.line);
}

comm_status_t communication_wait_until_on_stream(const void *p, comm_type_t type,
                                                 comm_compare_t compare, uint64_t value,
                                                 void *stream, const char *file, int32_t line) {
    OBSERVE(wait_until_on_stream, p, type, compare, value, stream, file, line);
    struct stream_errand errand = {.site = {file, line}};
    struct gpu_stream opened;
    struct place place;
    comm_status_t status = cm_stream_open(stream, &opened);
    if (status == COMM_OK && (status = cm_wait_check(p, type, compare, &place)) == COMM_OK) {
        const struct wait_call call = {place.address, type, compare, value};
        note_range(&errand, 0, &place, communication_type_size(type));
        status = SEND(&opened, &errand, run_wait, call);
    }
    return cm_report(errand.site, status);
}

/* ---- Collectives ---- */

struct barrier_call {
    struct team *team;
    uint64_t turn;
};

static void run_barrier(const void *arguments, struct site site) {
    const struct barrier_call *const call = arguments;
    if (cm_report(site, cm_team_await_turn(call->team, call->turn)) == COMM_OK) {
        communication_barrier(call->team->id, site.file, site.line);
    }
    cm_team_end_turn(call->team);
}

comm_status_t communication_barrier_on_stream(comm_team_t team, void *stream, const char *file,
                                              int32_t line) {
    OBSERVE(barrier_on_stream, team, stream, file, line);
    struct stream_errand errand = {.site = {file, line}};
    struct barrier_call call = {0};
    struct gpu_stream opened;
    comm_status_t status = cm_team_find(team, &call.team);
    if (status == COMM_OK && (status = cm_stream_open(stream, &opened)) == COMM_OK) {
        call.turn = call.team->turns_given;
        status = SEND(&opened, &errand, run_barrier, call);
        call.team->turns_given += status == COMM_OK;
    }
    return cm_report(errand.site, status);
}

struct reduction_call {
    struct team *team;
    uint64_t turn;
    struct call call;
    /* If not 0, the caller has been refused and told so. */
    uint32_t fault;
};

static void run_reduction(const void *arguments, struct site site) {
    const struct reduction_call *const call = arguments;
    comm_status_t status = cm_team_await_turn(call->team, call->turn);
    if (status == COMM_OK) {
        status = cm_all_reduce_for_stream(call->team, &call->call, call->fault);
    }
    cm_report(site, call->fault == 0 ? status : COMM_OK);
    cm_team_end_turn(call->team);
}

comm_status_t communication_all_reduce_on_stream(comm_team_t team, void *dst, const void *src,
                                                 size_t count, comm_type_t type, comm_op_t op,
                                                 comm_flags_t flags, void *stream, const char *file,
                                                 int32_t line) {
    OBSERVE(all_reduce_on_stream, team, dst, src, count, type, op, flags, stream, file, line);
    struct stream_errand errand = {.site = {file, line}};
    struct collective checked;
    struct gpu_stream opened;
    comm_status_t status = cm_team_find(team, &checked.team);
    if (status == COMM_OK && (status = cm_stream_open(stream, &opened)) == COMM_OK &&
        (status = cm_all_reduce_check(&checked, team, dst, src, count, type, op, flags)) ==
            COMM_OK) {
        const struct reduction_call call = {checked.team, checked.team->turns_given, checked.call,
                                            checked.label.fault};
        status = SEND(&opened, &errand, run_reduction, call);
        call.team->turns_given += status == COMM_OK;
        cm_operation_fail(&checked.operation, status);
        status = cm_operation_result(&checked.operation);
    }
    return cm_report(errand.site, status);
}
