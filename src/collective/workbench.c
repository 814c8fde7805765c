#include "collective/workbench.h"

#include "collective/plan.h"
#include "gpu/devices.h"
#include "gpu/runtime.h"
#include "routes/work.h"

#include <stdlib.h>

/* For each of two operands. The result takes the place of the first. */
#define BENCH_BYTES (256 * KIB)

struct workbench {
    struct workbench *next;
    void *pinned;
    int pinning_device;

    struct operation operation;
    struct work work;
    struct gpu_reduction reduction;
};

/* Under the engine's lock. */
static struct workbench *spares;

static int device_of(const struct collective *collective) {
    const struct call *const call = &collective->call;
    return call->dst.device >= 0 ? call->dst.device : call->src.device;
}

/* Kernels or streams that wait for this collective could keep ours from running. */
static bool is_hazardous(int device) {
    cm_engine_lock();
    const bool hazardous = cm_work_is_hazardous(device);
    cm_engine_unlock();
    return hazardous;
}

static struct workbench *make_workbench(int device) {
    cm_engine_lock();
    struct workbench *workbench = spares;
    spares = workbench != NULL ? workbench->next : NULL;
    cm_engine_unlock();
    if (workbench != NULL || is_hazardous(device) ||
        (workbench = calloc(1, sizeof *workbench)) == NULL) {
        return workbench;
    }
    const int error = cm_gpu()->allocate_pinned(device, 2 * BENCH_BYTES, &workbench->pinned);
    if (error != 0) {
        NOTICE_ONCE("cannot pin memory (%s); reducing GPU buffers on the host",
                    cm_gpu()->error_text(error));
        free(workbench);
        return NULL;
    }
    workbench->pinning_device = device;
    return workbench;
}

void cm_workbench_take(struct collective *collective) {
    struct team *const team = collective->team;
    if (team->workbench == NULL) {
        team->workbench = make_workbench(device_of(collective));
    }
    collective->workbench = team->workbench;
}

void cm_workbench_return(struct workbench *workbench) {
    if (workbench != NULL) {
        cm_engine_lock();
        workbench->next = spares;
        spares = workbench;
        cm_engine_unlock();
    }
}

void cm_workbenches_close(void) {
    for (struct workbench *workbench = spares; workbench != NULL; workbench = spares) {
        spares = workbench->next;
        cm_gpu()->release_pinned(workbench->pinning_device, workbench->pinned);
        free(workbench);
    }
}

static int enqueue(const struct work *work, struct gpu_queue *queue) {
    return cm_gpu()->queue_reduction(queue, &CONTAINER_OF(work, struct workbench, work)->reduction);
}

static void finish(struct task *task) {
    cm_operation_finish(CONTAINER_OF(task, struct operation, task));
}

static void start(struct task *task) {
    task->run = finish;
    cm_work_start(&CONTAINER_OF(task, struct workbench, operation.task)->work);
}

struct operation *cm_workbench_prepare(const struct collective *collective,
                                       const struct step *step) {
    static const struct work_kind kind = {"reduce", enqueue, NULL};
    struct workbench *const workbench = collective->workbench;
    workbench->reduction = (struct gpu_reduction){.dst = step->data.dst,
                                                  .left = step->data.left,
                                                  .right = step->data.right,
                                                  .bytes = step->data.bytes,
                                                  .type = collective->call.type,
                                                  .op = collective->call.op};
    workbench->operation = (struct operation){.task.run = start};
    workbench->work = (struct work){.kind = &kind,
                                    .way = WAY_QUEUE,
                                    .device = device_of(collective),
                                    .operation = &workbench->operation,
                                    .then = &workbench->operation.task};
    return &workbench->operation;
}

/* A nonblocking call's kernel would start after others that the program has launched since. One of
 * those may fill the card and only then begin to wait for this collective. */
static bool may_launch(const struct collective *collective) {
    return collective->workbench != NULL && !(collective->nonblocking && cm_gpu_is_guarded()) &&
           !is_hazardous(device_of(collective));
}

/* Plans the first piece, and returns its length. Operands and results that the processor in use
 * does not reach pass through two stages. */
static size_t plan_piece(struct collective *collective, uintptr_t dst, uintptr_t left,
                         uintptr_t right, size_t bytes) {
    const uintptr_t ends[] = {dst, left, right};
    bool any_on_gpu = false;
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        any_on_gpu |= cm_plan_device(collective, ends[i]) >= 0;
    }
    const int device = any_on_gpu && may_launch(collective) ? device_of(collective) : -1;
    bool staged[COUNT_OF(ends)];
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        staged[i] = device >= 0 ? cm_plan_device(collective, ends[i]) != device
                                : !cm_plan_is_on_host(collective, ends[i]);
    }
    const bool any_staged = staged[0] || staged[1] || staged[2];
    const uintptr_t stage = !any_staged   ? 0
                            : device >= 0 ? (uintptr_t)collective->workbench->pinned
                                          : cm_plan_scratch(collective, SCRATCH_STAGE);
    const size_t piece = any_staged ? smaller(bytes, BENCH_BYTES) : bytes;
    const uintptr_t result = staged[0] ? stage : dst;
    const uintptr_t a = staged[1] ? stage : left;
    const uintptr_t b = staged[2] ? stage + BENCH_BYTES : right;
    plan_move(collective, a, left, piece);
    plan_move(collective, b, right, piece);
    plan_data(collective, device >= 0 ? STEP_KERNEL : STEP_COMBINE, result, a, b, piece);
    if (device >= 0) {
        plan_step(collective, STEP_AWAIT)->view = NULL;
    }
    plan_move(collective, dst, result, piece);
    return piece;
}

void cm_workbench_expand(struct collective *collective) {
    const struct step whole = collective->team->steps[collective->step];
    const uint32_t first = collective->steps;
    if (collective->label.fault != 0) {
        return;
    }
    const size_t piece =
        plan_piece(collective, whole.data.dst, whole.data.left, whole.data.right, whole.data.bytes);
    plan_combine(collective, whole.data.dst + piece, whole.data.left + piece,
                 whole.data.right + piece, whole.data.bytes - piece);
    cm_plan_bring_forward(collective, first);
}
