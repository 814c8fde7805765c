#include "trial.h"

#include "../gpu/runtime.h"
#include "../support/buffer.h"
#include "../support/job.h"
#include "../support/system.h"

#include <stdlib.h>

#define UNTOUCHED UINT32_C(0xdeadbeef)
/* Before and after each buffer. The odd number leaves it aligned for its elements only. */
#define GUARD_WORDS 3

static bool gpu_in_use;

void trials_start_job(bool with_gpu) {
    job_start(1);
    gpu_in_use = with_gpu;
    if (with_gpu) {
        REQUIRE(test_gpu_open(), "there is no GPU");
        test_gpu_select(comm_team_rank(COMM_TEAM_NODE) % test_gpu_count());
    }
    /* These keep a chunk of the heap, which each trial would otherwise make anew. */
    for (comm_memory_t where = COMM_HOST; where <= (with_gpu ? COMM_GPU : COMM_HOST); where++) {
        REQUIRE(comm_alloc_local(1, 1, where) != NULL, "no memory");
    }
}

bool trials_have(enum origin origin) {
    return gpu_in_use || (origin != ORIGIN_GPU && origin != ORIGIN_LIBRARY_GPU);
}

static comm_memory_t memory_of(const struct holder *holder) {
    return holder->origin == ORIGIN_GPU || holder->origin == ORIGIN_LIBRARY_GPU ? COMM_GPU
                                                                                : COMM_HOST;
}

static bool is_from_library(const struct holder *holder) {
    return holder->origin == ORIGIN_LIBRARY || holder->origin == ORIGIN_LIBRARY_GPU;
}

static size_t bytes_with_guards(const struct holder *holder) {
    return (holder->count + 2 * GUARD_WORDS) * sizeof(uint32_t);
}

/* Sums of these over ranks are again a start and a step. */
struct series {
    uint32_t start;
    uint32_t step;
};

static struct series series_of(const struct trial *trial, int rank) {
    const uint32_t mixed = (trial->seed * 64 + (uint32_t)rank + 1) * UINT32_C(2654435761);
    return (struct series){mixed ^ mixed >> 15, mixed * mixed | 1};
}

static struct series sum_below(const struct trial *trial, int rank) {
    struct series sum = {0, 0};
    for (int member = 0; member < rank; member++) {
        sum.start += series_of(trial, member).start;
        sum.step += series_of(trial, member).step;
    }
    return sum;
}

static void write_series(uint32_t *words, struct series series, size_t first, size_t count) {
    for (size_t i = 0; i < count; i++) {
        words[i] = series.start + (uint32_t)(first + i) * series.step;
    }
}

static uint32_t *new_image(const struct holder *holder) {
    uint32_t *const image = malloc(bytes_with_guards(holder));
    REQUIRE(image != NULL, "no memory");
    write_series(image, (struct series){UNTOUCHED, 0}, 0, holder->count + 2 * GUARD_WORDS);
    return image;
}

int trial_root(const struct trial *trial) {
    return (int)(trial->seed % (uint32_t)comm_team_size(trial->team));
}

/* Some shares are empty, and some as long as the count. */
static size_t share_between(const struct trial *trial, int from, int to) {
    if (trial->call != CALL_ALL_GATHER_COUNTS && trial->call != CALL_ALL_TO_ALL_COUNTS) {
        return trial->count;
    }
    const int column = trial->call == CALL_ALL_TO_ALL_COUNTS ? to : 0;
    return trial->count * ((trial->seed + (uint32_t)(from + 2 * column)) % 4) / 3;
}

static bool deals(const struct trial *trial) {
    return trial->call == CALL_ALL_TO_ALL || trial->call == CALL_ALL_TO_ALL_COUNTS;
}

static bool gathers(const struct trial *trial) {
    return trial->call == CALL_ALL_GATHER || trial->call == CALL_ALL_GATHER_COUNTS;
}

static bool has_one_buffer(const struct trial *trial) {
    return trial->call == CALL_BROADCAST || (trial->in_place && !deals(trial));
}

static size_t own_place(const struct trial *trial) {
    size_t place = 0;
    for (int rank = 0; gathers(trial) && rank < comm_team_rank(trial->team); rank++) {
        place += trial->dst_counts[rank];
    }
    return place;
}

/* What the destination holds before the call. */
static uint32_t *image_before(const struct trial *trial) {
    uint32_t *const image = new_image(&trial->dst);
    if (has_one_buffer(trial)) {
        write_series(image + GUARD_WORDS + own_place(trial),
                     series_of(trial, comm_team_rank(trial->team)), 0, trial->src.count);
    }
    return image;
}

static uint32_t *image_of_source(const struct trial *trial) {
    uint32_t *const image = new_image(&trial->src);
    write_series(image + GUARD_WORDS, series_of(trial, comm_team_rank(trial->team)), 0,
                 trial->src.count);
    return image;
}

static void hold(struct holder *holder, const struct trial *trial, uint32_t side, uint32_t *image) {
    const size_t bytes = bytes_with_guards(holder);
    const uint32_t choice = trial->seed / 2 + (uint32_t)comm_team_rank(trial->team) * (1 + side);
    holder->origin = trial->origin != ORIGIN_MIXED
                         ? trial->origin
                         : (enum origin)(choice % (gpu_in_use ? ORIGIN_MIXED : ORIGIN_GPU));
    uint32_t *block = image;
    if (holder->origin != ORIGIN_MALLOC) {
        block = is_from_library(holder) ? comm_alloc_local(bytes, 1, memory_of(holder))
                                        : test_gpu_malloc(bytes);
        REQUIRE(block != NULL, "no memory");
        buffer_move(block, image, bytes, memory_of(holder));
        free(image);
    }
    holder->words = block + GUARD_WORDS;
}

void trial_prepare(struct trial *trial) {
    const int rank = comm_team_rank(trial->team);
    const int size = comm_team_size(trial->team);
    REQUIRE(size <= MOST_MEMBERS, "the team is too large");
    size_t in = 0;
    size_t out = 0;
    for (int member = 0; member < size; member++) {
        in += trial->dst_counts[member] = share_between(trial, member, rank);
        out += trial->src_counts[member] = share_between(trial, rank, member);
    }
    const bool scatters = trial->call == CALL_REDUCE_SCATTER;
    trial->src.count = deals(trial) || scatters ? out : trial->src_counts[0];
    trial->dst.count =
        deals(trial) || gathers(trial) || (scatters && trial->in_place) ? in : trial->count;
    hold(&trial->dst, trial, 0, image_before(trial));
    if (has_one_buffer(trial)) {
        trial->src.words = trial->dst.words + own_place(trial);
    } else {
        hold(&trial->src, trial, 1, image_of_source(trial));
    }
}

comm_status_t trial_call(struct trial *trial) {
    const comm_team_t team = trial->team;
    const size_t count = trial->count;
    const comm_op_t op = trial->mistake == MISTAKE_NO_OPERATION ? 99 : COMM_SUM;
    const comm_flags_t flags =
        trial->flags | (trial->mistake == MISTAKE_FLAGS ? COMM_UNORDERED : 0);
    const uint32_t *const src = trial->mistake == MISTAKE_NULL_SRC ? NULL : trial->src.words;
    uint32_t *const dst = trial->mistake == MISTAKE_NULL_DST     ? NULL
                          : trial->mistake == MISTAKE_GLOBAL_DST ? comm_global(trial->dst.words)
                                                                 : trial->dst.words;
    switch (trial->call) {
    case CALL_BROADCAST:
        return comm_broadcast(team, dst, count, trial_root(trial), flags);
    case CALL_REDUCE:
        return comm_reduce(team, dst, src, count, op, trial_root(trial), flags);
    case CALL_ALL_REDUCE:
        return comm_all_reduce(team, dst, src, count, op, flags);
    case CALL_REDUCE_SCATTER:
        return comm_reduce_scatter(team, dst, src, count, op, flags);
    case CALL_SCAN:
        return comm_exclusive_scan(team, dst, src, count, op, flags);
    case CALL_ALL_GATHER:
        return comm_all_gather(team, dst, src, count, flags);
    case CALL_ALL_GATHER_COUNTS:
        return comm_all_gather_counts(team, dst, trial->dst_counts, src, flags);
    case CALL_ALL_TO_ALL:
        return comm_all_to_all(team, dst, src, count, flags);
    default:
        return comm_all_to_all_counts(team, dst, trial->dst_counts, src, trial->src_counts, flags);
    }
}

static void write_result(const struct trial *trial, uint32_t *words) {
    const int rank = comm_team_rank(trial->team);
    const int size = comm_team_size(trial->team);
    for (int from = 0; (gathers(trial) || deals(trial)) && from < size; from++) {
        size_t first = 0;
        for (int to = 0; deals(trial) && to < rank; to++) {
            first += share_between(trial, from, to);
        }
        write_series(words, series_of(trial, from), first, share_between(trial, from, rank));
        words += share_between(trial, from, rank);
    }
    if (trial->call == CALL_BROADCAST) {
        write_series(words, series_of(trial, trial_root(trial)), 0, trial->count);
    } else if (!gathers(trial) && !deals(trial) &&
               (trial->call != CALL_REDUCE || rank == trial_root(trial))) {
        write_series(words, sum_below(trial, trial->call == CALL_SCAN ? rank : size),
                     trial->call == CALL_REDUCE_SCATTER ? (size_t)rank * trial->count : 0,
                     trial->count);
    }
}

/* Takes over `expected`. */
static void compare(const struct trial *trial, const struct holder *holder, uint32_t *expected) {
    const uint32_t *found = holder->words - GUARD_WORDS;
    uint32_t *const copy = memory_of(holder) == COMM_GPU ? new_image(holder) : NULL;
    if (copy != NULL) {
        test_gpu_copy(copy, found, bytes_with_guards(holder));
        found = copy;
    }
    for (size_t i = 0; i < holder->count + 2 * GUARD_WORDS; i++) {
        REQUIRE(found[i] == expected[i],
                "call %d with count %zu, seed %u, origin %d, in place %d, on rank %d of %d: word "
                "%td of %s is %#x, not %#x",
                trial->call, trial->count, trial->seed, trial->origin, trial->in_place,
                comm_team_rank(trial->team), comm_team_size(trial->team),
                (ptrdiff_t)i - GUARD_WORDS, holder == &trial->dst ? "dst" : "src", found[i],
                expected[i]);
    }
    free(copy);
    free(expected);
}

static void release(const struct holder *holder) {
    if (is_from_library(holder)) {
        REQUIRE_OK(comm_free(holder->words - GUARD_WORDS));
    } else {
        buffer_free(holder->words - GUARD_WORDS, memory_of(holder));
    }
}

void trial_discard(struct trial *trial) {
    if (!has_one_buffer(trial)) {
        compare(trial, &trial->src, image_of_source(trial));
        release(&trial->src);
    }
    release(&trial->dst);
}

void trial_verify(struct trial *trial) {
    uint32_t *const expected = image_before(trial);
    write_result(trial, expected + GUARD_WORDS);
    compare(trial, &trial->dst, expected);
    trial_discard(trial);
}

void trial_verify_untouched(struct trial *trial) {
    compare(trial, &trial->dst, image_before(trial));
    trial_discard(trial);
}

void trial_run(struct trial trial) {
    trial_prepare(&trial);
    REQUIRE_OK(comm_wait(trial_call(&trial)));
    trial_verify(&trial);
}
