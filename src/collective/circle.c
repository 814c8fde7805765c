#include "collective/circle.h"

/* A ring sends the least, but in as many steps as it has places: each must carry this much. */
#define RING_SLICE_BYTES (16 * KIB)

struct circle cm_circle(const struct team *team, enum delegates delegates, int32_t root) {
    struct circle circle = {team, delegates, root, 0, team->groups, team->group, 0};
    if (delegates == DELEGATES_ALL) {
        circle.size = team->size;
        circle.place = team->rank;
        circle.delegate = team->board.member;
    } else if (delegates == DELEGATES_LAST) {
        circle.delegate = team->board.size - 1;
    } else if (root != NOBODY) {
        int32_t position = team->in_rank_order ? root : 0;
        while (team->order[position] != root) {
            position++;
        }
        while (team->starts[circle.origin + 1] <= position) {
            circle.origin++;
        }
        circle.place = (team->group - circle.origin + circle.size) % circle.size;
        circle.delegate = circle.place == 0 ? position - team->starts[circle.origin] : 0;
    }
    return circle;
}

/* The place may be up to one turn out of range, either way. */
static struct leg leg_at(const struct circle *circle, int32_t place, uintptr_t address,
                         size_t bytes) {
    const struct team *const team = circle->team;
    const int32_t group = (place + circle->origin + circle->size) % circle->size;
    int32_t rank = group;
    if (circle->delegates == DELEGATES_LAST) {
        rank = team->order[team->starts[group + 1] - 1];
    } else if (circle->delegates == DELEGATES_FIRST) {
        rank = circle->root != NOBODY && group == circle->origin ? circle->root
                                                                 : team->order[team->starts[group]];
    }
    return (struct leg){rank, address, bytes};
}

static void send_to(struct collective *collective, const struct circle *circle, int32_t place,
                    uintptr_t src, size_t bytes) {
    cm_plan_exchange(collective, leg_at(circle, place, src, bytes), NO_LEG);
}

static void receive_from(struct collective *collective, const struct circle *circle, int32_t place,
                         uintptr_t dst, size_t bytes) {
    cm_plan_exchange(collective, NO_LEG, leg_at(circle, place, dst, bytes));
}

static uintptr_t inbox_for(struct collective *collective, size_t bytes) {
    return bytes > 0 ? cm_plan_scratch(collective, SCRATCH_INCOMING) : 0;
}

/* Pairs at doubling distances swap their sums. Both put the lower place's first, and so get the
 * same bits. The places beyond a power of two join in through a partner. */
static void reduce_by_doubling(struct collective *collective, const struct circle *circle,
                               uintptr_t dst, uintptr_t src, size_t bytes) {
    const int32_t place = circle->place;
    const int32_t power = INT32_C(1) << (31 - __builtin_clz((uint32_t)circle->size));
    if (place >= power) {
        send_to(collective, circle, place - power, src, bytes);
        receive_from(collective, circle, place - power, dst, bytes);
        return;
    }
    const uintptr_t inbox = inbox_for(collective, bytes);
    const bool has_partner = place + power < circle->size;
    if (has_partner) {
        receive_from(collective, circle, place + power, inbox, bytes);
        plan_combine(collective, dst, src, inbox, bytes);
        src = dst;
    }
    for (int32_t distance = 1; distance < power; distance *= 2, src = dst) {
        const int32_t other = place ^ distance;
        cm_plan_exchange(collective, leg_at(circle, other, src, bytes),
                         leg_at(circle, other, inbox, bytes));
        plan_combine(collective, dst, other < place ? inbox : src, other < place ? src : inbox,
                     bytes);
    }
    if (has_partner) {
        send_to(collective, circle, place + power, dst, bytes);
    }
}

/* Each slice goes round once to be reduced, and once more to be copied. */
static void reduce_in_ring(struct collective *collective, const struct circle *circle,
                           uintptr_t dst, uintptr_t src, size_t bytes) {
    const int32_t size = circle->size;
    const uintptr_t inbox = inbox_for(collective, bytes);
    for (int32_t turn = 0; turn < 2 * (size - 1); turn++) {
        const bool reducing = turn < size - 1;
        const struct stretch out =
            stretch_slice(bytes, size, (circle->place - turn + 2 * size) % size);
        const struct stretch in =
            stretch_slice(bytes, size, (circle->place - turn - 1 + 2 * size) % size);
        cm_plan_exchange(
            collective,
            leg_at(circle, circle->place + 1, (turn == 0 ? src : dst) + out.start, out.bytes),
            leg_at(circle, circle->place - 1, reducing ? inbox : dst + in.start, in.bytes));
        plan_combine(collective, dst + in.start, src + in.start, inbox, reducing ? in.bytes : 0);
    }
}

void cm_circle_all_reduce(struct collective *collective, const struct circle *circle, uintptr_t dst,
                          uintptr_t src, size_t bytes) {
    if (bytes >= (size_t)circle->size * RING_SLICE_BYTES) {
        reduce_in_ring(collective, circle, dst, src, bytes);
    } else {
        reduce_by_doubling(collective, circle, dst, src, bytes);
    }
}

/* In a binomial tree a place's parent is this far before it, and its children at each smaller
 * power of two after it. */
static int32_t reach_of(const struct circle *circle) {
    return circle->place > 0 ? circle->place & -circle->place
                             : INT32_C(2) << (31 - __builtin_clz((uint32_t)circle->size));
}

void cm_circle_reduce(struct collective *collective, const struct circle *circle, uintptr_t dst,
                      uintptr_t src, size_t bytes) {
    const int32_t reach = reach_of(circle);
    for (int32_t distance = 1; distance < reach && circle->place + distance < circle->size;
         distance *= 2, src = dst) {
        const uintptr_t inbox = inbox_for(collective, bytes);
        receive_from(collective, circle, circle->place + distance, inbox, bytes);
        plan_combine(collective, dst, src, inbox, bytes);
    }
    if (circle->place > 0) {
        send_to(collective, circle, circle->place - reach, src, bytes);
    }
}

void cm_circle_broadcast(struct collective *collective, const struct circle *circle,
                         uintptr_t buffer, size_t bytes) {
    /* With more chunks than places a chain is full most of the time, and each sends only once. */
    const bool chain = collective->call.bytes / CHUNK_BYTES >= (size_t)circle->size;
    const int32_t reach = chain ? 1 : reach_of(circle);
    if (circle->place > 0) {
        receive_from(collective, circle, circle->place - reach, buffer, bytes);
    }
    for (int32_t distance = chain ? 1 : reach / 2; distance > 0; distance /= 2) {
        if (circle->place + distance < circle->size) {
            send_to(collective, circle, circle->place + distance, buffer, bytes);
        }
    }
}

void cm_circle_scan(struct collective *collective, const struct circle *circle, uintptr_t prefix,
                    uintptr_t total, size_t bytes) {
    const int32_t place = circle->place;
    for (int32_t distance = 1; distance < circle->size; distance *= 2) {
        const uintptr_t inbox = distance == 1 ? prefix : inbox_for(collective, bytes);
        cm_plan_exchange(
            collective,
            place + distance < circle->size ? leg_at(circle, place + distance, total, bytes)
                                            : NO_LEG,
            place >= distance ? leg_at(circle, place - distance, inbox, bytes) : NO_LEG);
        if (place >= distance) {
            plan_combine(collective, total, inbox, total,
                         place + 2 * distance < circle->size ? bytes : 0);
            plan_combine(collective, prefix, inbox, prefix, distance > 1 ? bytes : 0);
        }
    }
}

/* What a place has doubles in each step, and no byte reaches it twice. */
void cm_circle_all_gather(struct collective *collective, const struct circle *circle,
                          uintptr_t buffer, measure_t measure, const void *context) {
    const int32_t place = circle->place;
    for (int32_t held = 1; held < circle->size; held *= 2) {
        const int32_t count = held < circle->size - held ? held : circle->size - held;
        cm_plan_exchange(collective,
                         leg_at(circle, place - held, buffer, measure(context, place, count)),
                         leg_at(circle, place + held, buffer + measure(context, place, held),
                                measure(context, place + held, count)));
    }
}
