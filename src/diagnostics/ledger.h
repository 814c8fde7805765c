/* What each thread has called, from where, and with whom. Only its thread writes a ledger, and
 * until finalize the others read only its routes. */
#ifndef CM_DIAGNOSTICS_LEDGER_H
#define CM_DIAGNOSTICS_LEDGER_H

#include "base/observer.h"
#include "routes/transfer.h"

enum call_name {
#define X(name, kind) CALL_##name,
    OBSERVED_CALLS(X)
#undef X
};

enum call_kind {
    KIND_COPY,
    KIND_SHAPE,
    KIND_SIGNAL,
    KIND_ATOMIC,
    KIND_WAIT,
    KIND_FENCE,
    /* A collective call in which every member waits for every other, and one in which not. */
    KIND_MEETING,
    KIND_COLLECTIVE,
    KIND_OTHER
};

const char *cm_call_name(enum call_name call);
enum call_kind cm_call_kind(enum call_name call);

enum tally {
    TALLY_CALLS,
    TALLY_BYTES,
    TALLY_NS,
    /* Small blocking calls that each crossed the network, and their bytes. */
    TALLY_TRIPS,
    TALLY_TRIP_BYTES,
    /* Those of them that read a line which the thread had read since its last acquire. */
    TALLY_REREADS,
    TALLY_CACHE_HITS,
    TALLY_CACHE_MISSES,
    /* Small nonblocking calls that each took a message. */
    TALLY_LONE_MESSAGES,
    /* Calls that left work for a fence. */
    TALLY_DEFERRED,
    TALLIES
};

/* Of a longer file name, the end is kept. */
#define ORIGIN_FILE_BYTES 4096

/* One call at one line of the program. It lasts until the diagnostics close. */
struct origin {
    struct origin *next;
    enum call_name call;
    int32_t line;
    uint64_t tallies[TALLIES];
    bool warned;
    /* The file's name as JSON, once the trace has needed it. */
    char *escaped;
    /* In the job's report: how many locales came here, and the least and most time of one. */
    int32_t locales;
    int32_t quickest;
    uint64_t least_ns;
    uint64_t most_ns;
    char file[];
};

#define ORIGIN_BUCKETS 1024

struct origins {
    struct origin *buckets[ORIGIN_BUCKETS];
    size_t count;
};

#define FOR_EACH_ORIGIN(origin, origins)                                                           \
    for (size_t bucket = 0; bucket < ORIGIN_BUCKETS; bucket++)                                     \
        for (struct origin * (origin) = (origins)->buckets[bucket]; (origin) != NULL;              \
             (origin) = (origin)->next)

/* Finds or adds an origin, with its own copy of the name. NULL if memory is short. */
struct origin *cm_origin(struct origins *origins, enum call_name call, struct site site);
void cm_origins_clear(struct origins *origins);

/* A site that outlasts the caller's. */
static inline struct site origin_site(const struct origin *origin) {
    return (struct site){origin->file[0] != '\0' ? origin->file : NULL, origin->line};
}

struct traffic {
    uint64_t calls;
    uint64_t bytes;
};

#define RECENT_LINES 1024

struct ledger {
    /* In the registry. A ledger outlives its thread, and is given to a later one. */
    struct ledger *next;
    uint32_t number;
    bool is_deputys;
    bool in_use;
    /* Its thread is in a visit, which finalize waits for. */
    atomic_bool busy;

    struct {
        _Atomic(uint64_t) calls;
        _Atomic(uint64_t) bytes;
        uint64_t ns;
    } routes[ROUTES];
    /* By locale, with COMM_REPORT. */
    struct traffic *peers;
    struct origins origins;
    /* Cache lines of other nodes that it has read, each plus the count of acquires at the time. */
    uint64_t recent[RECENT_LINES];
    uint64_t acquires;
    /* With COMM_TRACE, from malloc. */
    struct event_log *log;
    /* With COMM_CHECK, from malloc: where it reads a source that is strided or on a GPU. */
    char *stage;
};

void cm_ledgers_open(void);
/* Once the observer is gone: waits for the calls that other threads are still making. */
void cm_ledgers_quiesce(void);
void cm_ledgers_close(void);

/* This thread's. NULL if memory is short. */
struct ledger *cm_ledger(void);

/* The head of the registry. */
struct ledger *cm_ledgers(void);

#endif
