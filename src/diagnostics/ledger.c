#include "diagnostics/ledger.h"

#include "base/counters.h"
#include "base/job.h"
#include "base/settings.h"
#include "completion/wait.h"

#include <pthread.h>
#include <stdlib.h>

/* A binding may make up its lines without end. Past this many, new ones share one origin. */
#define MOST_ORIGINS 16384

/* A thread that stays in a call for this long during finalize is waiting for what never comes. */
#define QUIESCE_NS SECOND

static const struct {
    const char *name;
    enum call_kind kind;
} calls[] = {
#define X(name, kind) {"comm_" #name, KIND_##kind},
    OBSERVED_CALLS(X)
#undef X
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(struct ledger *) registry;
static _Thread_local struct ledger *own;
static pthread_key_t exit_key;
static bool has_exit_key;

const char *cm_call_name(enum call_name call) {
    return (size_t)call < COUNT_OF(calls) ? calls[call].name : "an unknown call";
}

enum call_kind cm_call_kind(enum call_name call) {
    return (size_t)call < COUNT_OF(calls) ? calls[call].kind : KIND_OTHER;
}

/* ---- Origins ---- */

static struct origin **bucket_of(struct origins *origins, enum call_name call, int32_t line) {
    return &origins->buckets[((uint32_t)line + 257U * call) % ORIGIN_BUCKETS];
}

/* By the name's text, since after a dlclose its address may be another's. */
static struct origin *find(struct origins *origins, enum call_name call, struct site site) {
    struct origin *origin = *bucket_of(origins, call, site.line);
    while (origin != NULL && (origin->line != site.line || origin->call != call ||
                              strcmp(origin->file, site.file) != 0)) {
        origin = origin->next;
    }
    return origin;
}

static struct origin *add(struct origins *origins, enum call_name call, struct site site) {
    const size_t bytes = strlen(site.file) + 1;
    struct origin *const origin = calloc(1, sizeof *origin + bytes);
    if (origin != NULL) {
        struct origin **const bucket = bucket_of(origins, call, site.line);
        origin->next = *bucket;
        origin->call = call;
        origin->line = site.line;
        memcpy(origin->file, site.file, bytes);
        *bucket = origin;
        origins->count++;
    }
    return origin;
}

struct origin *cm_origin(struct origins *origins, enum call_name call, struct site site) {
    const char *const file = site.file != NULL ? site.file : "";
    const size_t length = strlen(file);
    site.file = file + length - smaller(length, ORIGIN_FILE_BYTES - 1);
    struct origin *origin = find(origins, call, site);
    if (origin == NULL && origins->count >= MOST_ORIGINS) {
        site = (struct site){"other lines", 0};
        origin = find(origins, call, site);
    }
    return origin != NULL ? origin : add(origins, call, site);
}

void cm_origins_clear(struct origins *origins) {
    for (size_t i = 0; i < ORIGIN_BUCKETS; i++) {
        while (origins->buckets[i] != NULL) {
            struct origin *const origin = origins->buckets[i];
            origins->buckets[i] = origin->next;
            free(origin->escaped);
            free(origin);
        }
    }
    origins->count = 0;
}

/* ---- Ledgers ---- */

struct ledger *cm_ledgers(void) {
    /* Pairs with make_ledger, and is in one order with the observer's end. */
    return atomic_load(&registry);
}

static struct ledger *make_ledger(void) {
    struct ledger *const ledger = calloc(1, sizeof *ledger);
    if (ledger == NULL ||
        (cm_settings.report &&
         (ledger->peers = calloc((size_t)cm_job.size, sizeof *ledger->peers)) == NULL)) {
        free(ledger);
        return NULL;
    }
    ledger->next = cm_ledgers();
    ledger->number = ledger->next != NULL ? ledger->next->number + 1 : 0;
    ledger->is_deputys = cm_deputy.active;
    atomic_store(&registry, ledger);
    return ledger;
}

struct ledger *cm_ledger(void) {
    if (own != NULL) {
        return own;
    }
    pthread_mutex_lock(&lock);
    struct ledger *ledger = cm_ledgers();
    while (ledger != NULL && (ledger->in_use || ledger->is_deputys != cm_deputy.active)) {
        ledger = ledger->next;
    }
    if (ledger != NULL || (ledger = make_ledger()) != NULL) {
        ledger->in_use = true;
        own = ledger;
        if (has_exit_key) {
            pthread_setspecific(exit_key, ledger);
        }
    }
    pthread_mutex_unlock(&lock);
    return own;
}

static void leave(void *unused) {
    (void)unused;
    pthread_mutex_lock(&lock);
    own->in_use = false;
    own = NULL;
    pthread_mutex_unlock(&lock);
}

static uint64_t sum(enum counter counter) {
    uint64_t total = 0;
    for (const struct ledger *ledger = cm_ledgers();
         ledger != NULL && counter >= COUNTER_MEMCPY_CALLS; ledger = ledger->next) {
        total += atomic_load_explicit(counter >= COUNTER_MEMCPY_BYTES
                                          ? &ledger->routes[counter - COUNTER_MEMCPY_BYTES].bytes
                                          : &ledger->routes[counter - COUNTER_MEMCPY_CALLS].calls,
                                      memory_order_relaxed);
    }
    return total;
}

void cm_ledgers_open(void) {
    /* Without a key an ended thread's ledger is not reused, and is still counted. */
    has_exit_key = pthread_key_create(&exit_key, leave) == 0;
    cm_counters_include(COUNTED_BY_LEDGERS, sum);
}

static bool all_idle(void *unused) {
    (void)unused;
    const struct ledger *ledger = cm_ledgers();
    /* Sequentially consistent with cm_visit_begin: it sees the observer gone, or we see it busy. */
    while (ledger != NULL && !atomic_load(&ledger->busy)) {
        ledger = ledger->next;
    }
    return ledger == NULL;
}

void cm_ledgers_quiesce(void) {
    cm_wait(&(const struct wait){.done = all_idle, .limit_ns = QUIESCE_NS, .look_ns = MILLISECOND});
}

/* Those of other living threads stay, since a thread may be just entering a call. */
void cm_ledgers_close(void) {
    struct ledger *kept = NULL;
    cm_counters_include(COUNTED_BY_LEDGERS, NULL);
    pthread_mutex_lock(&lock);
    if (has_exit_key) {
        pthread_key_delete(exit_key);
    }
    has_exit_key = false;
    for (struct ledger *ledger = cm_ledgers(), *next = NULL; ledger != NULL; ledger = next) {
        next = ledger->next;
        if (ledger->in_use && ledger != own) {
            ledger->next = kept;
            kept = ledger;
        } else {
            cm_origins_clear(&ledger->origins);
            free(ledger->peers);
            free(ledger->log);
            free(ledger->stage);
            free(ledger);
        }
    }
    atomic_store_explicit(&registry, kept, memory_order_relaxed);
    own = NULL;
    pthread_mutex_unlock(&lock);
}
