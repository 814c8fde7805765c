#include "diagnostics/report.h"

#include "base/job.h"
#include "diagnostics/advice.h"
#include "diagnostics/funnel.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#define SHOWN_PEERS 8
#define SHOWN_LINES 10
/* The end of a name that travels, and tells files apart. */
#define FILE_BYTES 256

/* One locale's total for a route, a peer or a line. */
struct entry {
    enum {
        ENTRY_ROUTE,
        ENTRY_PEER,
        ENTRY_LINE
    } kind;
    /* The route, the peer or the call. */
    uint32_t index;
    int32_t line;
    uint64_t tallies[TALLIES];
    char file[FILE_BYTES];
};

struct peer_total {
    int32_t locale;
    struct traffic traffic;
    int32_t callers;
    int32_t busiest;
    uint64_t busiest_bytes;
};

struct report {
    /* This locale's lines over all threads, and how far its entries have been produced. */
    struct origins own;
    uint32_t next_route;
    int32_t next_peer;
    size_t next_bucket;
    const struct origin *next_line;

    /* The job's, on locale 0. */
    uint64_t routes[ROUTES][TALLIES];
    uint64_t collectives[TALLIES];
    struct peer_total *peers;
    struct origins lines;
    struct circumstances job;
};

static uint64_t started_ns;

void cm_report_start(void) {
    started_ns = clock_ns();
}

static comm_status_t explain_memory(void) {
    return EXPLAIN(COMM_ERR_MEMORY, "no memory for COMM_REPORT");
}

static void add_tallies(uint64_t sum[TALLIES], const uint64_t part[TALLIES]) {
    for (size_t i = 0; i < TALLIES; i++) {
        sum[i] += part[i];
    }
}

/* ---- Each locale's part ---- */

static comm_status_t merge_threads(struct origins *sum) {
    for (struct ledger *ledger = cm_ledgers(); ledger != NULL; ledger = ledger->next) {
        FOR_EACH_ORIGIN (origin, &ledger->origins) {
            const size_t length = strlen(origin->file);
            const char *const file = origin->file + length - smaller(length, FILE_BYTES - 1);
            struct origin *const total =
                cm_origin(sum, origin->call, (struct site){file, origin->line});
            if (total == NULL) {
                return explain_memory();
            }
            add_tallies(total->tallies, origin->tallies);
        }
    }
    return COMM_OK;
}

static void describe_route(struct entry *entry, uint32_t route) {
    *entry = (struct entry){.kind = ENTRY_ROUTE, .index = route};
    for (const struct ledger *ledger = cm_ledgers(); ledger != NULL; ledger = ledger->next) {
        entry->tallies[TALLY_CALLS] += ledger->routes[route].calls;
        entry->tallies[TALLY_BYTES] += ledger->routes[route].bytes;
        entry->tallies[TALLY_NS] += ledger->routes[route].ns;
    }
}

static void describe_peer(struct entry *entry, int32_t locale) {
    *entry = (struct entry){.kind = ENTRY_PEER, .index = (uint32_t)locale};
    for (const struct ledger *ledger = cm_ledgers(); ledger != NULL; ledger = ledger->next) {
        entry->tallies[TALLY_CALLS] += ledger->peers[locale].calls;
        entry->tallies[TALLY_BYTES] += ledger->peers[locale].bytes;
    }
}

static bool describe_next_line(struct entry *entry, struct report *report) {
    while (report->next_line == NULL && report->next_bucket < ORIGIN_BUCKETS) {
        report->next_line = report->own.buckets[report->next_bucket++];
    }
    const struct origin *const origin = report->next_line;
    if (origin != NULL) {
        *entry = (struct entry){.kind = ENTRY_LINE, .index = origin->call, .line = origin->line};
        add_tallies(entry->tallies, origin->tallies);
        memcpy(entry->file, origin->file, strlen(origin->file));
        report->next_line = origin->next;
    }
    return origin != NULL;
}

static comm_status_t produce(void *context, char *piece, size_t *bytes) {
    struct report *const report = context;
    while (*bytes + sizeof(struct entry) <= FUNNEL_BYTES) {
        struct entry *const entry = (struct entry *)(void *)(piece + *bytes);
        if (report->next_route < ROUTES) {
            describe_route(entry, report->next_route++);
        } else if (report->next_peer < cm_job.size) {
            describe_peer(entry, report->next_peer++);
        } else if (!describe_next_line(entry, report)) {
            break;
        }
        *bytes += entry->tallies[TALLY_CALLS] > 0 ? sizeof *entry : 0;
    }
    return COMM_OK;
}

/* ---- Adding up ---- */

static void add_peer(struct peer_total *peer, int32_t caller, const uint64_t tallies[TALLIES]) {
    peer->traffic.calls += tallies[TALLY_CALLS];
    peer->traffic.bytes += tallies[TALLY_BYTES];
    if (peer->callers++ == 0 || tallies[TALLY_BYTES] > peer->busiest_bytes) {
        peer->busiest = caller;
        peer->busiest_bytes = tallies[TALLY_BYTES];
    }
}

static comm_status_t add_line(struct report *report, int32_t locale, const struct entry *entry) {
    const uint64_t ns = entry->tallies[TALLY_NS];
    struct origin *const total =
        cm_origin(&report->lines, entry->index, (struct site){entry->file, entry->line});
    if (total == NULL) {
        return explain_memory();
    }
    add_tallies(total->tallies, entry->tallies);
    if (total->locales++ == 0 || ns < total->least_ns) {
        total->least_ns = ns;
        total->quickest = locale;
    }
    total->most_ns = larger(total->most_ns, ns);
    report->job.deferred += entry->tallies[TALLY_DEFERRED];
    const enum call_kind kind = cm_call_kind(total->call);
    report->job.fences += kind == KIND_FENCE ? entry->tallies[TALLY_CALLS] : 0;
    if (kind == KIND_MEETING || kind == KIND_COLLECTIVE) {
        add_tallies(report->collectives, entry->tallies);
    }
    return COMM_OK;
}

static comm_status_t consume(void *context, int32_t locale, const char *piece, size_t bytes) {
    struct report *const report = context;
    const struct entry *const entries = (const struct entry *)(const void *)piece;
    comm_status_t status = COMM_OK;
    for (size_t i = 0; status == COMM_OK && i < bytes / sizeof *entries; i++) {
        const struct entry *const entry = &entries[i];
        if (entry->kind == ENTRY_ROUTE && entry->index < ROUTES) {
            add_tallies(report->routes[entry->index], entry->tallies);
        } else if (entry->kind == ENTRY_PEER && entry->index < (uint32_t)cm_job.size) {
            add_peer(&report->peers[entry->index], locale, entry->tallies);
        } else if (entry->kind == ENTRY_LINE && entry->file[FILE_BYTES - 1] == '\0') {
            status = add_line(report, locale, entry);
        }
    }
    return status;
}

/* ---- Printing ---- */

#define ROW "  %-16s %12" PRIu64 " %15" PRIu64
#define HEAD "\n  %-16s %12s %15s"

static double seconds(uint64_t ns) {
    return (double)ns / (double)SECOND;
}

static void print_route(FILE *out, const char *name, const uint64_t tallies[TALLIES]) {
    if (tallies[TALLY_CALLS] > 0) {
        (void)fprintf(out, ROW " %11.6f\n", name, tallies[TALLY_CALLS], tallies[TALLY_BYTES],
                      seconds(tallies[TALLY_NS]));
    }
}

/* A collective may take several routes at once, so they have a row of their own. */
static void print_routes(FILE *out, const struct report *report) {
    (void)fprintf(out, HEAD " %11s\n", "route", "calls", "bytes", "seconds");
    for (enum route route = 0; route < ROUTES; route++) {
        print_route(out, cm_route_name(route), report->routes[route]);
    }
    print_route(out, "in collectives", report->collectives);
}

static int by_traffic(const void *left, const void *right) {
    const struct peer_total *const a = left;
    const struct peer_total *const b = right;
    if (a->traffic.bytes != b->traffic.bytes) {
        return a->traffic.bytes < b->traffic.bytes ? 1 : -1;
    }
    return (a->callers > 0) != (b->callers > 0) ? b->callers - a->callers : a->locale - b->locale;
}

static void print_peers(FILE *out, struct peer_total *peers) {
    char name[32];
    struct traffic rest = {0};
    int32_t others = 0;
    uint64_t all_calls = 0;
    for (int32_t locale = 0; locale < cm_job.size; locale++) {
        peers[locale].locale = locale;
        all_calls += peers[locale].traffic.calls;
    }
    if (all_calls == 0) {
        return;
    }
    qsort(peers, (size_t)cm_job.size, sizeof *peers, by_traffic);
    (void)fprintf(out, HEAD "  most from\n", "peer", "calls", "bytes");
    for (int32_t i = 0; i < cm_job.size && peers[i].callers > 0; i++) {
        const struct peer_total *const peer = &peers[i];
        if (i < SHOWN_PEERS) {
            (void)snprintf(name, sizeof name, "locale %d", peer->locale);
            (void)fprintf(out, ROW "  locale %d\n", name, peer->traffic.calls, peer->traffic.bytes,
                          peer->busiest);
            cm_advise_on_peer(out, peer->locale, peer->callers, peer->traffic.calls, all_calls);
        } else {
            rest.calls += peer->traffic.calls;
            rest.bytes += peer->traffic.bytes;
            others++;
        }
    }
    if (others > 0) {
        (void)snprintf(name, sizeof name, "%d more", others);
        (void)fprintf(out, ROW "\n", name, rest.calls, rest.bytes);
    }
}

static void print_line(FILE *out, const struct origin *origin) {
    const uint64_t *const tallies = origin->tallies;
    (void)fprintf(out, "  %16.6f %12" PRIu64 " %15" PRIu64 "  ", seconds(tallies[TALLY_NS]),
                  tallies[TALLY_CALLS], tallies[TALLY_BYTES]);
    /* A name must not break the line or reach the terminal as a command. */
    for (const char *c = origin->file[0] != '\0' ? origin->file : "?"; *c != '\0'; c++) {
        (void)fputc(iscntrl((unsigned char)*c) ? '?' : *c, out);
    }
    if (origin->line != 0) {
        (void)fprintf(out, ":%d", origin->line);
    }
    (void)fprintf(out, " %s\n", cm_call_name(origin->call));
}

static void print_lines(FILE *out, const struct report *report) {
    /* The slowest first, and room for one more to be compared. */
    const struct origin *slowest[SHOWN_LINES + 1];
    size_t count = 0;
    FOR_EACH_ORIGIN (origin, &report->lines) {
        size_t place = count;
        for (; place > 0 && slowest[place - 1]->tallies[TALLY_NS] < origin->tallies[TALLY_NS];
             place--) {
            slowest[place] = slowest[place - 1];
        }
        slowest[place] = origin;
        count = smaller(count + 1, SHOWN_LINES);
    }
    (void)fprintf(out, "\n  %16s %12s %15s  line\n", "seconds", "calls", "bytes");
    for (size_t i = 0; i < count; i++) {
        print_line(out, slowest[i]);
        cm_advise_on_line(out, slowest[i], &report->job);
    }
}

/* In one write, so that other locales' output does not cut into it. */
static comm_status_t print(struct report *report) {
    char *text = NULL;
    size_t bytes = 0;
    FILE *const out = open_memstream(&text, &bytes);
    if (out == NULL) {
        return explain_memory();
    }
    (void)fprintf(
        out,
        "communication: report on %d locale%s after %.3f s; figures are sums over all threads\n",
        cm_job.size, cm_job.size > 1 ? "s" : "", seconds(report->job.run_ns));
    print_routes(out, report);
    print_peers(out, report->peers);
    print_lines(out, report);
    const bool complete = fclose(out) == 0;
    if (complete) {
        (void)fwrite(text, 1, bytes, stderr);
    }
    free(text);
    return complete ? COMM_OK : explain_memory();
}

comm_status_t cm_report_print(void) {
    static struct report report;
    const bool prints = cm_job.here == 0;
    report.job.run_ns = clock_ns() - started_ns;
    report.peers = prints ? calloc((size_t)cm_job.size, sizeof *report.peers) : NULL;
    comm_status_t status =
        prints && report.peers == NULL ? explain_memory() : merge_threads(&report.own);
    status = cm_funnel_run(&(const struct funnel){produce, consume, &report}, status);
    if (status == COMM_OK) {
        status = cm_funnel_agree(report.peers != NULL ? print(&report) : COMM_OK);
    }
    cm_origins_clear(&report.own);
    cm_origins_clear(&report.lines);
    free(report.peers);
    report.peers = NULL;
    return status;
}
