/* Copies that locale 0 makes, by every route. The owners of the ends judge them. */
#include "../support/buffer.h"
#include "../support/job.h"
#include "../support/system.h"
#include "trial.h"

#include <stdlib.h>

/* Two pieces on the network. */
#define MOST_WORDS ((MIB + 64 * KIB) / sizeof(uint64_t))
/* Beyond each copy, to see an overrun. */
#define SPARE_WORDS 8
#define ROOM_BYTES ((MOST_WORDS + SPARE_WORDS) * sizeof(uint64_t))
#define PLAIN (-1)

struct end {
    int locale;
    comm_memory_t where;
};

struct copy {
    enum way way;
    struct end dst;
    struct end src;
    size_t words;
};

/* For each kind of memory, a destination and a source. */
static uint64_t *symmetric[2][2];
static uint64_t *plain[2][2];
static uint64_t *image;
static uint32_t *indices;
static uint64_t attempts;

static bool owns(struct end end) {
    return trial_here == (end.locale == PLAIN ? 0 : end.locale);
}

static uint64_t *own_memory(struct end end, bool is_source) {
    return (end.locale == PLAIN ? plain : symmetric)[end.where == COMM_GPU][is_source];
}

static uint64_t *pointer_to(struct end end, bool is_source) {
    uint64_t *const own = own_memory(end, is_source);
    return end.locale == PLAIN ? own : comm_on(own, end.locale);
}

/* No two attempts share a word, so a late write or a stale read shows. */
static uint64_t word_at(size_t index, bool is_source) {
    return attempts << 32 | index << 1 | is_source;
}

static void fill(struct end end, bool is_source, size_t words) {
    for (size_t i = 0; owns(end) && i < words; i++) {
        image[i] = word_at(i, is_source);
    }
    if (owns(end)) {
        buffer_move(own_memory(end, is_source), image, words * sizeof *image, end.where);
    }
}

static uint64_t expected_at(const struct copy *copy, size_t index) {
    if (index >= copy->words || (copy->way == WAY_STRIDED && index % 2 != 0)) {
        return word_at(index, false);
    }
    const bool reversed = copy->way == WAY_GATHER || copy->way == WAY_SCATTER;
    return word_at(reversed ? copy->words - 1 - index : index, true);
}

/* A copy that has failed may have moved some of its words, but writes nothing else. */
static void judge(const struct copy *copy, bool succeeded) {
    const size_t words = copy->words + SPARE_WORDS;
    buffer_move(image, own_memory(copy->dst, false), words * sizeof *image, copy->dst.where);
    for (size_t i = 0; i < words; i++) {
        REQUIRE(image[i] == expected_at(copy, i) || (!succeeded && image[i] == word_at(i, false)),
                "after a %s word %zu is %#" PRIx64 " in place of %#" PRIx64,
                succeeded ? "success" : "failure", i, image[i], expected_at(copy, i));
    }
}

static comm_status_t first_error(comm_status_t first, comm_status_t second) {
    return first != COMM_OK ? first : second;
}

static comm_status_t in_parts(uint64_t *dst, const uint64_t *src, size_t words, size_t part,
                              comm_flags_t flags) {
    comm_status_t status = COMM_OK;
    for (size_t at = 0; at < words && status == COMM_OK; at += part) {
        status = comm_copy(dst + at, src + at, words - at < part ? words - at : part, flags);
    }
    return first_error(status, comm_fence());
}

static comm_status_t by_aggregator(uint64_t *dst, const uint64_t *src, size_t words) {
    comm_aggregator_t *aggregator = NULL;
    comm_status_t status = comm_aggregator_create(0, &aggregator);
    if (status != COMM_OK) {
        return status;
    }
    for (size_t at = 0; at < words && status == COMM_OK; at++) {
        status = comm_aggregator_copy(aggregator, dst + at, src + at, 1);
    }
    status = first_error(status, comm_aggregator_destroy(aggregator));
    return first_error(status, comm_fence());
}

static comm_status_t make(const struct copy *copy) {
    uint64_t *const dst = pointer_to(copy->dst, false);
    const uint64_t *const src = pointer_to(copy->src, true);
    const size_t words = copy->words;
    const size_t half = words / 2;
    const ptrdiff_t stride = 2;
    switch (copy->way) {
    case WAY_BLOCKING:
        return comm_copy(dst, src, words, 0);
    case WAY_NONBLOCKING:
        return comm_wait(comm_copy(dst, src, words, COMM_NONBLOCKING));
    case WAY_UNORDERED:
        return in_parts(dst, src, words, words / 4, COMM_UNORDERED);
    case WAY_UNORDERED_WORDS:
        return in_parts(dst, src, words, 1, COMM_UNORDERED);
    case WAY_AGGREGATOR:
        return by_aggregator(dst, src, words);
    case WAY_CACHED:
        return in_parts(dst, src, words, 16, COMM_CACHED);
    case WAY_STRIDED:
        return comm_copy_strided(dst, src, &stride, &stride, &half, 1, 0);
    case WAY_GATHER:
        return comm_wait(
            comm_copy_gather(dst, src, &words, 1, 0, indices, words, COMM_NONBLOCKING));
    default:
        return comm_copy_scatter(dst, src, &words, 1, 0, indices, words, 0);
    }
}

static void attempt(const void *context) {
    const struct copy *const copy = context;
    attempts++;
    trial_describe("a copy of %zu words from %s memory of locale %d to %s memory of locale %d",
                   copy->words, copy->src.where == COMM_GPU ? "GPU" : "host", copy->src.locale,
                   copy->dst.where == COMM_GPU ? "GPU" : "host", copy->dst.locale);
    fill(copy->dst, false, copy->words + SPARE_WORDS);
    fill(copy->src, true, copy->words);
    trial_arm();
    const bool succeeded = trial_settle(trial_here == 0 ? make(copy) : COMM_OK);
    if (!succeeded) {
        /* After a loss the remote effect is unknown. */
        trial_go_on();
    }
    if (owns(copy->dst)) {
        judge(copy, succeeded);
    }
    trial_meet();
}

static void walk_sizes(enum way way, struct end dst, struct end src, bool slow) {
    /* Within a message, and offered. Words are sent one by one, which a GPU makes slow. */
    const bool by_word = way == WAY_UNORDERED_WORDS || way == WAY_AGGREGATOR || way == WAY_CACHED;
    const size_t sizes[] = {16, !by_word ? MOST_WORDS : slow ? 128 : 8192};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        for (size_t at = 0; at < sizes[i]; at++) {
            indices[at] = (uint32_t)(sizes[i] - 1 - at);
        }
        trial_walk(attempt, &(const struct copy){way, dst, src, sizes[i]});
    }
}

static void walk_routes(enum way way, comm_memory_t dst, comm_memory_t src) {
    static const int routes[][2] = {{PLAIN, PLAIN}, {1, PLAIN}, {PLAIN, 1}, {2, PLAIN},
                                    {PLAIN, 2},     {1, 2},     {2, 2}};
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        const bool one_is_plain = (routes[i][0] == PLAIN) != (routes[i][1] == PLAIN);
        walk_sizes(way, (struct end){routes[i][0], dst}, (struct end){routes[i][1], src},
                   dst == COMM_GPU || src == COMM_GPU || !one_is_plain);
    }
}

void copies_run(const struct scenario *scenario) {
    const bool with_gpu = scenario->where == COMM_GPU;
    image = system_allocate(ROOM_BYTES);
    indices = system_allocate(MOST_WORDS * sizeof *indices);
    for (size_t i = 0; i < (with_gpu ? 4 : 2); i++) {
        const comm_memory_t where = i / 2 != 0 ? COMM_GPU : COMM_HOST;
        symmetric[i / 2][i % 2] = job_allocate(ROOM_BYTES, where);
        plain[i / 2][i % 2] = trial_here == 0 ? (void *)buffer_new(ROOM_BYTES, 0, where) : NULL;
    }
    walk_routes(scenario->way, scenario->where, scenario->where);
    if (with_gpu) {
        walk_routes(scenario->way, COMM_GPU, COMM_HOST);
        walk_routes(scenario->way, COMM_HOST, COMM_GPU);
    }
}
