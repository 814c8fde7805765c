/* An owner refuses an unsound description, which the public calls would never send it. */
#include "../support/job.h"
#include "../support/pattern.h"
#include "../support/system.h"

#undef KIB
#undef MIB

#include "completion/operation.h"
#include "network/network.h"
#include "shape/wire.h"

#include <stdlib.h>

enum {
    OWNER = 1,
    REGION_WORDS = 1 << 14
};

enum flaw {
    FLAW_RANK,
    FLAW_NO_RUNS,
    FLAW_COUNT_OVERFLOWS,
    FLAW_INDEX_TYPE,
    FLAW_INDEXED_SIDE,
    FLAW_INDEX,
    FLAW_MISSING_INDICES,
    FLAW_PAST_THE_END,
    FLAW_BEFORE_THE_START,
    FLAW_STRIDE_OVERFLOWS,
    FLAW_LONG_RUN,
    FLAW_SHAPE_OFFSET,
    FLAW_OTHER_LOCALE,
    FLAWLESS
};

struct exchange {
    struct operation operation;
    struct request request;
};

static void answered(struct task *task) {
    cm_operation_finish(CONTAINER_OF(task, struct operation, task));
}

static void ask(struct task *task) {
    struct exchange *const exchange = CONTAINER_OF(task, struct exchange, operation.task);
    task->run = answered;
    exchange->request.then = task;
    cm_network_request(&exchange->request);
}

static void spoil(struct shape *shape, enum side side, uint64_t indices[], uint64_t arguments[],
                  enum flaw flaw) {
    shape->rank += flaw == FLAW_RANK ? SHAPE_RANK : 0;
    shape->counts[0] *= flaw != FLAW_NO_RUNS;
    shape->counts[0] += flaw == FLAW_COUNT_OVERFLOWS ? UINT64_C(1) << 61 : 0;
    shape->index_type = flaw == FLAW_INDEX_TYPE ? COMM_TYPE_DOUBLE : shape->index_type;
    shape->indexed_side += flaw == FLAW_INDEXED_SIDE ? SIDES : 0;
    indices[1] = flaw == FLAW_INDEX ? REGION_WORDS : 0;
    shape->counts[0] += flaw == FLAW_MISSING_INDICES ? 2 : 0;
    shape->index_limit += flaw == FLAW_PAST_THE_END;
    shape->strides[side][0] *= flaw == FLAW_BEFORE_THE_START ? -1 : 1;
    shape->strides[side][0] = flaw == FLAW_STRIDE_OVERFLOWS ? INT64_MIN : shape->strides[side][0];
    shape->run_bytes += flaw == FLAW_LONG_RUN;
    arguments[WIRE_SHAPE_OFFSET] -= flaw == FLAW_SHAPE_OFFSET ? PIECE_BYTES : 0;
    arguments[WIRE_ADDRESS] = flaw == FLAW_OTHER_LOCALE
                                  ? (uintptr_t)comm_on((char *)(uintptr_t)shape->origins[side], 0)
                                  : shape->origins[side];
}

/* Scatters or gathers an even number of words in the owner's region. */
static comm_status_t send(enum message_type type, const uint64_t *region, size_t count,
                          enum flaw flaw) {
    const enum side side = type == MESSAGE_SHAPE_PUT ? SIDE_DST : SIDE_SRC;
    const size_t bytes = count * sizeof(uint64_t);
    const size_t data_bytes = type == MESSAGE_SHAPE_FORWARD ? 0 : bytes;
    uint64_t *const payload = system_allocate(2 * bytes + sizeof(struct shape));
    char *const data = (char *)payload + bytes + sizeof(struct shape);
    struct shape shape = {.origins = {(uintptr_t)comm_on(region, OWNER)},
                          .run_bytes = 8,
                          .rank = 1,
                          .index_type = COMM_TYPE_UINT64,
                          .indexed_side = side,
                          .index_limit = REGION_WORDS,
                          .counts = {count},
                          .strides = {{8}, {8}}};
    shape.origins[SIDE_SRC] = shape.origins[SIDE_DST];
    shape.origins[SIDE_DST] += side == SIDE_SRC ? 8 : 0;
    struct exchange exchange = {
        .operation.task.run = ask,
        .request = {
            .message.header = {.type = (uint8_t)type, .arguments = {bytes, data_bytes}},
            .message.payload = {payload, bytes + sizeof shape + (side == SIDE_DST ? bytes : 0)},
            .locale = OWNER,
            .reply = {data, side == SIDE_DST ? 0 : data_bytes}}};
    spoil(&shape, side, payload, exchange.request.message.header.arguments, flaw);
    memcpy(payload + count, &shape, sizeof shape);
    cm_operation_run(&exchange.operation);
    free(payload);
    return exchange.request.status;
}

/* Short and long ones take different paths through the owner. */
static void send_each_message(const uint64_t *region, enum flaw flaw, comm_status_t expected) {
    harness_describe("flaw %d", flaw);
    ck_assert_int_eq(send(MESSAGE_SHAPE_PUT, region, 2, flaw), expected);
    ck_assert_int_eq(send(MESSAGE_SHAPE_PUT, region, 5000, flaw), expected);
    ck_assert_int_eq(send(MESSAGE_SHAPE_GET, region, 2, flaw), expected);
    ck_assert_int_eq(send(MESSAGE_SHAPE_GET, region, 5000, flaw), expected);
    ck_assert_int_eq(send(MESSAGE_SHAPE_FORWARD, region, 2, flaw), expected);
}

START_TEST(an_owner_checks_before_it_touches_memory) {
    static uint64_t region[REGION_WORDS];
    job_start(2);
    pattern_fill(region, sizeof region, 1);
    ck_assert_ptr_nonnull(comm_expose_symmetric(region, sizeof region));
    for (enum flaw flaw = FLAW_RANK; flaw < FLAWLESS && comm_here() == 0; flaw++) {
        send_each_message(region, flaw, COMM_ERR_BOUNDS);
    }
    BARRIER();
    EXPECT_PATTERN(region, sizeof region, 1);
    BARRIER();
    if (comm_here() == 0) {
        send_each_message(region, FLAWLESS, COMM_OK);
    }
    BARRIER();
    ck_assert((region[0] == 0) == (comm_here() == OWNER));
    REQUIRE_OK(comm_unexpose(region));
    REQUIRE_OK(comm_finalize());
}
END_TEST

int main(void) {
    harness_run(an_owner_checks_before_it_touches_memory);
    return EXIT_SUCCESS;
}
