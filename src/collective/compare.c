#include "collective/compare.h"

#include "base/reserve.h"
#include "collective/planners.h"

#include <inttypes.h>
#include <stdlib.h>

/* In the order in which a difference is looked for. */
enum argument {
    ARGUMENT_OCCASION,
    ARGUMENT_ROOT,
    ARGUMENT_TYPE,
    ARGUMENT_OPERATION,
    ARGUMENT_ELEMENT,
    ARGUMENT_BYTES,
    ARGUMENTS
};

struct comparison {
    uint64_t own[ARGUMENTS];
    /* Over all members: the largest of each, and the complement of the smallest. */
    uint64_t most[2][ARGUMENTS];
    /* What the collective had before the prologue borrowed it. */
    struct label label;
    planner_t plan;
    reduction_loop_t loop;
    bool indirect;
};

static const char *type_name(uint64_t type) {
    const struct element *const element = cm_element_of((comm_type_t)type);
    return element != NULL ? element->name : "an unknown one";
}

#define DIFFERENT(what, format, ...)                                                               \
    EXPLAIN(COMM_ERR_ARGUMENT,                                                                     \
            "members gave %s different " what ": " format " here and " format                      \
            " on another; pass the same everywhere",                                               \
            call, __VA_ARGS__)

static comm_status_t explain(const uint64_t all_own[ARGUMENTS], enum argument argument,
                             uint64_t other) {
    const char *const call = cm_occasion_name((uint32_t)all_own[ARGUMENT_OCCASION]);
    const uint64_t own = all_own[argument];
    const uint64_t element = larger(all_own[ARGUMENT_ELEMENT], 1);
    switch (argument) {
    case ARGUMENT_OCCASION:
        return cm_label_explain((struct label){
            (uint32_t)own, FAULT_OCCASIONS | (uint32_t)(own << OCCASION_BITS | other)});
    case ARGUMENT_ROOT:
        return DIFFERENT("roots", "%d", (int32_t)own, (int32_t)other);
    case ARGUMENT_TYPE:
        return DIFFERENT("types", "%s", type_name(own), type_name(other));
    case ARGUMENT_OPERATION:
        return DIFFERENT("operations", "%s", cm_reduction_name((comm_op_t)own),
                         cm_reduction_name((comm_op_t)other));
    case ARGUMENT_ELEMENT:
        return DIFFERENT("types", "elements of %" PRIu64 " bytes", own, other);
    default:
        return other == BYTES_REFUSED
                   ? EXPLAIN(COMM_ERR_ARGUMENT,
                             "another member's arguments to %s were refused; see its message", call)
                   : DIFFERENT("counts", "%" PRIu64, own / element, other / element);
    }
}

static void plan_verdict(struct collective *collective) {
    const struct comparison *const comparison = collective->team->comparison;
    const uint32_t fault = collective->label.fault;
    collective->label = comparison->label;
    collective->loop = comparison->loop;
    collective->indirect = comparison->indirect;
    collective->plan = fault == 0 ? comparison->plan : NULL;
    label_add_fault(&collective->label, fault);
    for (enum argument argument = 0; fault == 0 && argument < ARGUMENTS; argument++) {
        const uint64_t largest = comparison->most[0][argument];
        const uint64_t smallest = ~comparison->most[1][argument];
        if (largest != smallest) {
            const uint64_t other = largest != comparison->own[argument] ? largest : smallest;
            cm_collective_fail(collective, explain(comparison->own, argument, other));
            collective->plan = NULL;
            return;
        }
    }
}

static void plan_comparison(struct collective *collective) {
    struct comparison *const comparison = collective->team->comparison;
    const uintptr_t most = (uintptr_t)comparison->most;
    cm_plan_all_reduce_of(collective, most, most, sizeof comparison->most);
    collective->plan = plan_verdict;
}

void cm_compare_first(struct collective *collective) {
    struct team *const team = collective->team;
    const struct call *const call = &collective->call;
    if (team->comparison == NULL &&
        (team->comparison = VITAL(malloc(sizeof *team->comparison))) == NULL) {
        cm_fatal("no memory to compare a collective's arguments; ending the job");
    }
    struct comparison *const comparison = team->comparison;
    *comparison =
        (struct comparison){.own = {call->occasion, (uint32_t)call->root, (uint32_t)call->type,
                                    (uint32_t)call->op, call->element_bytes, call->bytes},
                            .label = collective->label,
                            .plan = collective->plan,
                            .loop = collective->loop,
                            .indirect = collective->indirect};
    for (size_t i = 0; i < ARGUMENTS; i++) {
        comparison->most[0][i] = comparison->own[i];
        comparison->most[1][i] = ~comparison->own[i];
    }
    /* Under a label with a fault, or one that differs, no values would be combined. */
    collective->label = (struct label){0};
    collective->loop = cm_reduction_loop(COMM_TYPE_UINT64, COMM_MAX);
    collective->indirect = false;
    collective->plan = plan_comparison;
}
