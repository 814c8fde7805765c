#include "diagnostics/trace_json.h"

#include "base/job.h"
#include "diagnostics/clocks.h"
#include "diagnostics/visit.h"

#include <endian.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* In microseconds, and without the program's decimal point. */
#define TIME "%" PRIu64 ".%03u"
#define TIME_OF(ns) (ns) / MICROSECOND, (unsigned)((ns) % MICROSECOND)

/* Returns the end of what it has written. */
PRINTF_LIKE(2) static char *put(char *at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(at, JSON_MOST_BYTES, format, arguments);
    va_end(arguments);
    return at + (length > 0 ? length : 0);
}

static bool has_decoder;
static iconv_t decoder;

comm_status_t cm_json_open(void) {
    decoder = iconv_open("UTF-16LE", "UTF-8");
    has_decoder = (intptr_t)decoder != -1;
    return has_decoder ? COMM_OK
                       : EXPLAIN(COMM_ERR_SYSTEM, "COMM_TRACE needs iconv to convert UTF-8 to "
                                                  "UTF-16: %m; install the C library's converters");
}

void cm_json_close(void) {
    if (has_decoder) {
        iconv_close(decoder);
    }
    has_decoder = false;
}

/* All but plain ASCII is written as numbers. JSON has none for a byte that is no character, so each
 * of those becomes U+FFFD. */
static char *put_escaped(char *at, char *name) {
    static uint16_t units[ORIGIN_FILE_BYTES];
    char *end = (char *)units;
    size_t room = sizeof units;
    for (size_t left = strlen(name); iconv(decoder, &name, &left, &end, &room) == (size_t)-1;) {
        end = mempcpy(end, &(uint16_t){htole16(0xfffd)}, sizeof *units);
        room -= sizeof *units;
        name++;
        left--;
    }
    for (size_t i = 0; i < (sizeof units - room) / sizeof *units; i++) {
        const unsigned unit = le16toh(units[i]);
        const bool is_plain = unit >= ' ' && unit <= '~' && unit != '"' && unit != '\\';
        at = is_plain ? put(at, "%c", unit) : put(at, "\\u%04x", unit);
    }
    return at;
}

static char *put_file(char *at, struct origin *origin) {
    if (origin->escaped != NULL) {
        return stpcpy(at, origin->escaped);
    }
    char *const end = put_escaped(at, origin->file);
    origin->escaped = strndup(at, (size_t)(end - at));
    return end;
}

/* Readers keep process and thread 0 for the kernel's idle task, and want no two threads alike. */
static int32_t process_id(void) {
    return cm_job.here + 1;
}

static uint32_t thread_id(uint32_t number) {
    return (number + 1) * (uint32_t)cm_job.size + (uint32_t)process_id();
}

size_t cm_json_locale(char *text) {
    char *at =
        stpcpy(text, cm_job.here == 0 ? "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[" : ",");
    at = put(at,
             "\n{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\","
             "\"args\":{\"name\":\"locale %d (node %d)\"}}",
             process_id(), cm_job.here, cm_job.members[cm_job.here].node);
    at = put(at,
             ",\n{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_sort_index\","
             "\"args\":{\"sort_index\":%d}}",
             process_id(), cm_job.here);
    return (size_t)(at - text);
}

size_t cm_json_thread(char *text, const struct ledger *ledger) {
    return (size_t)(put(text,
                        ",\n{\"ph\":\"M\",\"pid\":%d,\"tid\":%u,\"name\":\"thread_name\","
                        "\"args\":{\"name\":\"%s %u\"}}",
                        process_id(), thread_id(ledger->number),
                        ledger->is_deputys ? "kernels" : "thread", ledger->number) -
                    text);
}

static char *put_flags(char *at, comm_flags_t flags) {
    static const char *const names[] = {"CACHED",  "UNCACHED", "NONBLOCKING", "UNORDERED",
                                        "RELAXED", "ACQUIRE",  "RELEASE",     "PROMPT"};
    const char *before = ",\"flags\":\"";
    for (size_t bit = 0; bit < COUNT_OF(names); bit++) {
        if ((flags >> bit & 1) != 0) {
            at = put(at, "%sCOMM_%s", before, names[bit]);
            before = "|";
        }
    }
    return *before == '|' ? stpcpy(at, "\"") : at;
}

static char *put_arguments(char *at, const struct event *event) {
    static const char *const sides[] = {"dst_locale", "src_locale"};
    at = put_file(stpcpy(at, ",\"args\":{\"file\":\""), event->origin);
    at = put(at, "\",\"line\":%d,\"bytes\":%" PRIu64, event->origin->line, event->bytes);
    if (event->route != NO_ROUTE) {
        at = put(at, ",\"route\":\"%s\"", cm_route_name(event->route));
    }
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        if (event->peers[i] != NO_PEER) {
            at = put(at, ",\"%s\":%d", sides[i], event->peers[i]);
        }
    }
    if (event->error != 0) {
        at = put(at, ",\"error\":\"%s\"", communication_strerror(-(comm_status_t)event->error));
    }
    return stpcpy(put_flags(at, event->flags), "}");
}

static char *put_head(char *at, char phase, const struct event *event, uint64_t time) {
    return put(
        at, ",\n{\"ph\":\"%c\",\"cat\":\"%s\",\"name\":\"%s\",\"pid\":%d,\"tid\":%u,\"ts\":" TIME,
        phase, event->is_pending ? "pending" : "call", cm_call_name(event->origin->call),
        process_id(), thread_id(event->thread), TIME_OF(time));
}

size_t cm_json_event(char *text, const struct event *event) {
    static uint64_t operations;
    const uint64_t start = cm_clocks_job_time(event->start_ns);
    const uint64_t end = larger(cm_clocks_job_time(event->end_ns), start);
    char *at = put_arguments(put_head(text, event->is_pending ? 'b' : 'X', event, start), event);
    if (event->is_pending) {
        operations++;
        at = put(at, ",\"id2\":{\"local\":\"%#" PRIx64 "\"}}", operations);
        at = put(put_head(at, 'e', event, end), ",\"id2\":{\"local\":\"%#" PRIx64 "\"}}",
                 operations);
    } else {
        at = put(at, ",\"dur\":" TIME "}", TIME_OF(end - start));
    }
    return (size_t)(at - text);
}
