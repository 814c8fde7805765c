#include "collective/plan.h"

#include "base/reserve.h"

#include <stdlib.h>

/* Up to here a message goes in eager pieces, which saves the round trip of a handshake. */
#define EAGER_PIECES_BYTES (4 * EAGER_BYTES)

_Static_assert(EAGER_PIECES_BYTES / EAGER_BYTES < LETTER_WINDOW / 2, "the pieces fit the window");
_Static_assert(CHUNK_BYTES / PIECE_BYTES >= 2, "the stage holds a piece each way");

/* The scratch that was returned last. Only the pages that have been used take memory. */
static _Atomic(char *) spare;

uintptr_t cm_plan_scratch(struct collective *collective, enum scratch part) {
    if (collective->scratch == NULL) {
        collective->scratch = atomic_exchange_explicit(&spare, NULL, memory_order_acquire);
    }
    if (collective->scratch == NULL &&
        (collective->scratch = aligned_alloc(APART_BYTES, SCRATCHES * CHUNK_BYTES)) == NULL) {
        cm_collective_fail(collective, EXPLAIN(COMM_ERR_MEMORY,
                                               "no memory for a collective's %zu MiB of scratch",
                                               SCRATCHES * CHUNK_BYTES / MIB));
    }
    return (uintptr_t)collective->scratch + part * CHUNK_BYTES;
}

void cm_scratch_return(struct collective *collective) {
    free(atomic_exchange_explicit(&spare, collective->scratch, memory_order_acq_rel));
    collective->scratch = NULL;
}

void cm_scratch_close(void) {
    free(atomic_exchange_explicit(&spare, NULL, memory_order_acquire));
}

void cm_plan_grow(struct team *team) {
    team->step_capacity = larger(2 * team->step_capacity, 64);
    struct step *const steps = VITAL(realloc(team->steps, team->step_capacity * sizeof *steps));
    if (steps == NULL) {
        cm_fatal("no memory to go on with a collective that others wait for; ending the job");
    }
    team->steps = steps;
}

/* The steps that have been taken are dropped, so the list stays short however often this is done.
 */
void cm_plan_bring_forward(struct collective *collective, uint32_t first) {
    struct team *const team = collective->team;
    const uint32_t added = collective->steps - first;
    const uint32_t later = first - collective->step - 1;
    while (team->step_capacity < collective->steps + added) {
        cm_plan_grow(team);
    }
    struct step *const steps = team->steps;
    struct step *const aside = &steps[collective->steps];
    memcpy(aside, &steps[first], added * sizeof *steps);
    memmove(&steps[1 + added], &steps[collective->step + 1], later * sizeof *steps);
    memcpy(&steps[1], aside, added * sizeof *steps);
    collective->step = 0;
    collective->steps = 1 + added + later;
}

static bool holds(const struct view *view, uintptr_t address) {
    return address - view->address < view->bytes;
}

int cm_plan_device(const struct collective *collective, uintptr_t address) {
    const struct team *const team = collective->team;
    if (holds(&collective->call.dst, address)) {
        return collective->call.dst.device;
    }
    if (holds(&collective->call.src, address)) {
        return collective->call.src.device;
    }
    for (int32_t member = 0; collective->mapping && member < team->board.size; member++) {
        if (holds(&team->sources[member], address)) {
            return team->sources[member].device;
        }
        if (holds(&team->destinations[member], address)) {
            return team->destinations[member].device;
        }
    }
    return -1;
}

bool cm_plan_is_on_host(const struct collective *collective, uintptr_t address) {
    return !collective->indirect ||
           (!communication_address_is_global(address) && cm_plan_device(collective, address) < 0);
}

void cm_plan_indirect_move(struct collective *collective, uintptr_t dst, uintptr_t src,
                           size_t bytes) {
    if (cm_plan_is_on_host(collective, dst) && cm_plan_is_on_host(collective, src)) {
        plan_data(collective, STEP_MOVE, dst, src, 0, bytes);
    } else {
        plan_data(collective, STEP_TRANSFER, dst, src, 0, bytes);
        plan_step(collective, STEP_AWAIT)->view = NULL;
    }
}

void cm_plan_identity(struct collective *collective, uintptr_t dst, size_t bytes) {
    const uintptr_t place =
        cm_plan_is_on_host(collective, dst) ? dst : cm_plan_scratch(collective, SCRATCH_STAGE);
    plan_data(collective, STEP_FILL, place, 0, 0, bytes);
    plan_move(collective, dst, place, bytes);
}

/* Takes the next piece off a leg. A leg of no bytes still has one. */
static struct leg next_piece(struct leg *leg, size_t most) {
    const struct leg piece = {leg->rank, leg->address, smaller(leg->bytes, most)};
    leg->address += piece.bytes;
    leg->bytes -= piece.bytes;
    leg->rank = leg->bytes > 0 ? leg->rank : NOBODY;
    return piece;
}

static void plan_passage(struct collective *collective, struct leg out, struct leg in) {
    uintptr_t src = out.address;
    uintptr_t dst = in.address;
    if (out.bytes > 0 && !cm_plan_is_on_host(collective, src)) {
        src = cm_plan_scratch(collective, SCRATCH_STAGE);
    }
    if (in.bytes > 0 && !cm_plan_is_on_host(collective, dst)) {
        dst = cm_plan_scratch(collective, SCRATCH_STAGE) + PIECE_BYTES;
    }
    plan_move(collective, src, out.address, out.bytes);
    plan_step(collective, STEP_EXCHANGE)->passage =
        (struct passage){out.rank, in.rank, src, dst, (uint32_t)out.bytes, (uint32_t)in.bytes};
    plan_step(collective, STEP_SETTLE);
    plan_move(collective, in.address, dst, in.bytes);
}

/* Both ends cut a message alike, from its length alone. Eager pieces all leave before any is
 * awaited. */
void cm_plan_exchange(struct collective *collective, struct leg out, struct leg in) {
    const size_t out_piece = out.bytes <= EAGER_PIECES_BYTES ? EAGER_BYTES : PIECE_BYTES;
    const size_t in_piece = in.bytes <= EAGER_PIECES_BYTES ? EAGER_BYTES : PIECE_BYTES;
    while (out_piece == EAGER_BYTES && out.bytes > EAGER_BYTES) {
        plan_passage(collective, next_piece(&out, out_piece), NO_LEG);
    }
    while (out.rank != NOBODY || in.rank != NOBODY) {
        plan_passage(collective, next_piece(&out, out_piece), next_piece(&in, in_piece));
    }
}
