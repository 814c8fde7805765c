#include "diagnostics/advice.h"

#include <inttypes.h>

/* With fewer calls than this, a change would not be worth making. */
#define MANY 1000
/* A fence that completes this many calls is earning its round trip. */
#define CALLS_PER_FENCE 4
/* A cache pays if at least one read in this many hits. */
#define READS_PER_HIT 10
/* A difference in waiting counts if it is this long, and this part of the run. */
#define IMBALANCE_NS (50 * MILLISECOND)
#define IMBALANCE_PART 10
#define ADVICE "      advice: "

static bool is_most(uint64_t part, uint64_t whole) {
    return part >= MANY && part > whole / 2;
}

static void advise_on_access(FILE *out, const uint64_t tallies[TALLIES], bool atomic) {
    const uint64_t trips = tallies[TALLY_TRIPS];
    const uint64_t hits = tallies[TALLY_CACHE_HITS];
    const uint64_t reads = hits + tallies[TALLY_CACHE_MISSES];
    const char *const what = atomic ? "atomics" : "copies";
    if (reads >= MANY && hits < reads / READS_PER_HIT) {
        (void)fprintf(out,
                      ADVICE "only %" PRIu64 " of %" PRIu64 " cached reads hit; fence less often, "
                             "prefetch, or batch scattered reads with COMM_UNORDERED\n",
                      hits, reads);
    } else if (is_most(tallies[TALLY_REREADS], trips)) {
        (void)fprintf(out,
                      ADVICE "%" PRIu64 " of %" PRIu64 " small network reads were at or beside an "
                             "earlier one; unless they poll for a change, pass COMM_CACHED\n",
                      tallies[TALLY_REREADS], trips);
    } else if (trips >= MANY) {
        (void)fprintf(out,
                      ADVICE "%" PRIu64 " blocking %" PRIu64 "-byte network %s each waited for a "
                             "round trip; unless one needs another's result, COMM_UNORDERED and "
                             "one comm_fence would batch them\n",
                      trips, tallies[TALLY_TRIP_BYTES] / trips, what);
    } else if (tallies[TALLY_LONE_MESSAGES] >= MANY) {
        (void)fprintf(out,
                      ADVICE "%" PRIu64 " small nonblocking network %s each took a message; "
                             "COMM_UNORDERED would batch them\n",
                      tallies[TALLY_LONE_MESSAGES], what);
    }
}

static void advise_on_fences(FILE *out, const struct origin *origin,
                             const struct circumstances *job) {
    if (is_most(origin->tallies[TALLY_CALLS], job->fences / 2) &&
        job->deferred < job->fences * CALLS_PER_FENCE &&
        origin->most_ns >= job->run_ns / IMBALANCE_PART) {
        (void)fprintf(out,
                      ADVICE "the job's %" PRIu64 " fences had only %" PRIu64
                             " calls to complete; start more between them\n",
                      job->fences, job->deferred);
    }
}

static void advise_on_meeting(FILE *out, const struct origin *origin,
                              const struct circumstances *job) {
    const uint64_t spread = origin->most_ns - origin->least_ns;
    if (spread >= IMBALANCE_NS && spread >= job->run_ns / IMBALANCE_PART &&
        spread >= origin->least_ns) {
        (void)fprintf(out,
                      ADVICE "imbalance: a locale waited %.3g s here and locale %d only %.3g s; "
                             "even out the work before this line\n",
                      (double)origin->most_ns / (double)SECOND, origin->quickest,
                      (double)origin->least_ns / (double)SECOND);
    }
}

void cm_advise_on_line(FILE *out, const struct origin *origin, const struct circumstances *job) {
    const enum call_kind kind = cm_call_kind(origin->call);
    if (kind == KIND_COPY || kind == KIND_ATOMIC) {
        advise_on_access(out, origin->tallies, kind == KIND_ATOMIC);
    } else if (kind == KIND_FENCE) {
        advise_on_fences(out, origin, job);
    } else if (kind == KIND_MEETING) {
        advise_on_meeting(out, origin, job);
    }
}

void cm_advise_on_peer(FILE *out, int32_t locale, int32_t callers, uint64_t calls,
                       uint64_t all_calls) {
    if (callers >= 3 && is_most(calls, all_calls)) {
        (void)fprintf(out,
                      ADVICE "locale %d is the target of %" PRIu64
                             "%% of all remote calls; spread its data, or broadcast it\n",
                      locale, (uint64_t)(100.0 * (double)calls / (double)all_calls));
    }
}
