/* The collectives that only move data, from their two levels. */
#include "collective/planners.h"

#include "collective/circle.h"
#include "collective/group.h"

/* Up to this share, messages cost more than passing all of a group's through one member. */
#define BUNDLED_BYTES 256
/* How many peers are sent their short shares before the first is waited for. */
#define PEERS_AHEAD 16

void cm_plan_broadcast(struct collective *collective) {
    const struct team *const team = collective->team;
    const struct call *const call = &collective->call;
    size_t at = 0;
    const size_t bytes = plan_next_chunk(collective, call->bytes, CHUNK_BYTES, &at);
    /* A member whose buffer was refused still passes the data on. */
    const uintptr_t buffer = call->dst.address != 0 || bytes == 0
                                 ? call->dst.address + at
                                 : cm_plan_scratch(collective, SCRATCH_WORK);
    if (team->groups == 1) {
        cm_group_broadcast(collective, buffer, bytes, call->root);
        return;
    }
    const struct circle circle = cm_circle(team, DELEGATES_FIRST, call->root);
    if (circle.delegate == team->board.member) {
        cm_circle_broadcast(collective, &circle, buffer, bytes);
    }
    cm_group_broadcast(collective, buffer, bytes, circle.delegate);
}

/* ---- All-gather ---- */

/* The same range of every member's share. */
struct layer {
    const struct collective *collective;
    size_t at;
    size_t bytes;
};

static struct stretch part_of(const struct layer *layer, int32_t rank) {
    const struct call *const call = &layer->collective->call;
    return stretch_within(plan_share(call, call->dst_offsets, rank), layer->at, layer->bytes);
}

static size_t measure_groups(const void *context, int32_t first, int32_t count) {
    const struct layer *const layer = context;
    const struct team *const team = layer->collective->team;
    size_t bytes = 0;
    for (int32_t i = 0; i < count; i++) {
        const int32_t group = (first + i) % team->groups;
        for (int32_t position = team->starts[group]; position < team->starts[group + 1];
             position++) {
            bytes += part_of(layer, team->order[position]).bytes;
        }
    }
    return bytes;
}

/* Parts lie packed in the order of the groups, from this one. Neighbours in `dst` move together. */
static void unpack(struct collective *collective, const struct layer *layer, uintptr_t packed) {
    const struct team *const team = collective->team;
    struct stretch run = {0, 0};
    for (int32_t i = 0; i < team->size; i++) {
        const struct stretch part =
            part_of(layer, team->order[(team->starts[team->group] + i) % team->size]);
        if (part.start != run.start + run.bytes) {
            plan_move(collective, collective->call.dst.address + run.start, packed, run.bytes);
            packed += run.bytes;
            run = (struct stretch){part.start, 0};
        }
        run.bytes += part.bytes;
    }
    plan_move(collective, collective->call.dst.address + run.start, packed, run.bytes);
}

void cm_plan_all_gather(struct collective *collective) {
    const struct team *const team = collective->team;
    const struct call *const call = &collective->call;
    struct layer layer = {.collective = collective};
    layer.bytes = plan_next_chunk(
        collective, call->bytes, team->groups == 1 ? CHUNK_BYTES : CHUNK_BYTES / (size_t)team->size,
        &layer.at);
    struct stretch stretches[MAX_GROUP];
    for (size_t member = 0, packed = 0; member < (size_t)team->board.size; member++) {
        stretches[member] = part_of(&layer, team_neighbour(team, (int32_t)member));
        stretches[member].start = team->groups == 1 ? stretches[member].start : packed;
        packed += stretches[member].bytes;
    }
    if (team->groups == 1) {
        cm_group_gather(collective, call->dst.address, stretches, call->src.address + layer.at,
                        EVERY_MEMBER);
        return;
    }
    const uintptr_t work = cm_plan_scratch(collective, SCRATCH_WORK);
    cm_group_gather(collective, work, stretches, call->src.address + layer.at, 0);
    if (team->board.member == 0) {
        const struct circle circle = cm_circle(team, DELEGATES_FIRST, NOBODY);
        cm_circle_all_gather(collective, &circle, work, measure_groups, &layer);
    }
    cm_group_broadcast(collective, work, measure_groups(&layer, 0, team->groups), 0);
    unpack(collective, &layer, work);
}

/* ---- All-to-all ---- */

/* The first member holds a row of shares from each of its group, by position. It swaps a block of
 * them with each group, which leaves in `blocks`, for each sender, one share for each member. */
static void swap_blocks(struct collective *collective, uintptr_t blocks, uintptr_t rows) {
    const struct team *const team = collective->team;
    const size_t share = collective->call.bytes;
    const size_t members = (size_t)team->board.size;
    for (int32_t distance = 0; distance < team->groups; distance++) {
        const int32_t to = (team->group + distance) % team->groups;
        const int32_t from = (team->group - distance + team->groups) % team->groups;
        const size_t width = (size_t)team_group_size(team, to) * share;
        const struct leg in = {team->order[team->starts[from]],
                               blocks + (size_t)team->starts[from] * members * share,
                               (size_t)team_group_size(team, from) * members * share};
        const struct leg out = {team->order[team->starts[to]],
                                distance == 0 ? in.address
                                              : cm_plan_scratch(collective, SCRATCH_INCOMING),
                                members * width};
        for (size_t member = 0; member < members; member++) {
            plan_move(collective, out.address + member * width,
                      rows + (member * (size_t)team->size + (size_t)team->starts[to]) * share,
                      width);
        }
        if (distance > 0) {
            cm_plan_exchange(collective, out, in);
        }
    }
}

static void plan_bundled(struct collective *collective) {
    const struct team *const team = collective->team;
    const struct call *const call = &collective->call;
    const size_t share = call->bytes;
    const size_t row = share * (size_t)team->size;
    const size_t members = (size_t)team->board.size;
    const uintptr_t rows = cm_plan_scratch(collective, SCRATCH_WORK);
    const uintptr_t blocks = cm_plan_scratch(collective, SCRATCH_SPARE);
    /* A GPU's buffers cross to the host whole, and not share by share. */
    const uintptr_t ranked = cm_plan_scratch(collective, SCRATCH_STAGE);
    plan_move(collective, ranked, call->src.address, row);
    for (int32_t position = 0; position < team->size; position++) {
        plan_move(collective, blocks + (size_t)position * share,
                  ranked + (size_t)team->order[position] * share, share);
    }
    struct stretch stretches[MAX_GROUP];
    for (size_t member = 0; member < members; member++) {
        stretches[member] = (struct stretch){member * row, row};
    }
    cm_group_gather(collective, rows, stretches, blocks, 0);
    if (team->board.member == 0) {
        swap_blocks(collective, blocks, rows);
    }
    cm_group_broadcast(collective, blocks, members * row, 0);
    for (int32_t position = 0; position < team->size; position++) {
        plan_move(collective, ranked + (size_t)team->order[position] * share,
                  blocks + ((size_t)position * members + (size_t)team->board.member) * share,
                  share);
    }
    plan_move(collective, call->dst.address, ranked, row);
    collective->plan = NULL;
}

/* With the member at a distance in the order of the groups, if it is in another one. With counts,
 * the prologue has shown that both sides agree on which parts are empty. */
static struct leg leg_with(const struct layer *layer, int32_t distance, bool outgoing) {
    const struct team *const team = layer->collective->team;
    const struct call *const call = &layer->collective->call;
    const int32_t start = team->starts[team->group];
    const int32_t beyond =
        (team->board.member + (outgoing ? distance : team->size - distance)) % team->size;
    const int32_t rank = team->order[(start + beyond) % team->size];
    const struct stretch part =
        stretch_within(plan_share(call, outgoing ? call->src_offsets : call->dst_offsets, rank),
                       layer->at, layer->bytes);
    if (beyond < team->board.size || (part.bytes == 0 && call->dst_offsets != NULL)) {
        return NO_LEG;
    }
    return (struct leg){rank, (outgoing ? call->src : call->dst).address + part.start, part.bytes};
}

static void exchange_pairwise(struct collective *collective, const struct layer *layer) {
    const int32_t size = collective->team->size;
    const int32_t ahead = layer->bytes <= EAGER_BYTES ? PEERS_AHEAD : 0;
    for (int32_t distance = 1; distance < size + ahead; distance++) {
        cm_plan_exchange(collective, distance < size ? leg_with(layer, distance, true) : NO_LEG,
                         distance > ahead ? leg_with(layer, distance - ahead, false) : NO_LEG);
    }
}

void cm_plan_all_to_all(struct collective *collective) {
    const struct team *const team = collective->team;
    const struct call *const call = &collective->call;
    if (team->groups > 1 && team->widest_group > 1 && call->dst_offsets == NULL &&
        call->bytes <= BUNDLED_BYTES &&
        call->bytes * (size_t)team->widest_group * (size_t)team->size <= CHUNK_BYTES) {
        plan_bundled(collective);
        return;
    }
    struct layer layer = {.collective = collective};
    layer.bytes = plan_next_chunk(collective, call->bytes, PIECE_BYTES, &layer.at);
    if (team->groups > 1) {
        exchange_pairwise(collective, &layer);
    }
    cm_group_all_to_all(collective, layer.at, layer.bytes);
}

/* ---- Counts ---- */

static void combine_tallies(void *dst, const void *left, const void *right, size_t bytes) {
    const uint64_t *const a = left;
    const uint64_t *const b = right;
    const uint64_t tally[] = {larger(a[0], b[0]), a[1] + b[1]};
    memcpy(dst, tally, smaller(bytes, sizeof tally));
}

static void follow_counts(struct collective *collective) {
    if (collective->tally[1] != 0) {
        label_add_fault(&collective->label, FAULT_ARGUMENTS);
    }
    collective->call.bytes = collective->tally[0];
    collective->plan = collective->label.fault == 0 ? collective->sequel : NULL;
}

void cm_plan_counts(struct collective *collective) {
    const uintptr_t tally = (uintptr_t)collective->tally;
    collective->loop = combine_tallies;
    cm_plan_all_reduce_of(collective, tally, tally, sizeof collective->tally);
    collective->plan = follow_counts;
}
