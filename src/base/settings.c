#include "base/settings.h"

#include "base/job.h"
#include "base/status.h"

#include <ctype.h>
#include <locale.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define VALUE_BYTES 64

struct settings cm_settings;

struct setting {
    const char *name;
    /* Takes text in lower case without surrounding spaces. */
    bool (*parse)(const struct setting *setting, const char *text, uint64_t *value);
    const char *expected;
    const char *words;
    const char *default_value;
    const char *help;
    uint64_t *value;
};

/* The position of `word` in a list such as "a, b", or -1. */
static int position_in(const char *words, const char *word) {
    for (int position = 0; *words != '\0'; position++) {
        const size_t length = strcspn(words, ",");
        if (length == strlen(word) && strncasecmp(words, word, length) == 0) {
            return position;
        }
        words += length + strspn(words + length, ", ");
    }
    return -1;
}

static bool parse_choice(const struct setting *setting, const char *text, uint64_t *value) {
    if (position_in("1, yes, true", text) >= 0) {
        text = "on";
    } else if (position_in("0, no, false", text) >= 0) {
        text = "off";
    }
    const int position = position_in(setting->words, text);
    *value = (uint64_t)position;
    return position >= 0;
}

struct unit {
    const char *names;
    double scale;
};

/* A number and perhaps a unit; the first unit is assumed. */
static bool parse_quantity(const char *text, const struct unit *units, size_t count,
                           uint64_t *value) {
    /* The program's locale must not change what a decimal point is. */
    const locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    if (plain == (locale_t)0) {
        return false;
    }
    char *rest = NULL;
    const double number = strtod_l(text, &rest, plain);
    freelocale(plain);
    if (rest == text) {
        return false;
    }
    rest += strspn(rest, " \t");
    for (size_t i = 0; i < count; i++) {
        if (*rest == '\0' || position_in(units[i].names, rest) >= 0) {
            const double scaled = number * units[i].scale;
            if (!(scaled == 0 || (scaled >= 1 && scaled < 0x1p62))) {
                return false;
            }
            *value = (uint64_t)scaled;
            return true;
        }
    }
    return false;
}

static bool parse_duration(const struct setting *setting, const char *text, uint64_t *value) {
    static const struct unit units[] = {
        {"s, sec, secs, second, seconds", 1e9},
        {"ms", 1e6},
        {"m, min, mins, minute, minutes", 60e9},
        {"h, hour, hours", 3600e9},
    };
    (void)setting;
    *value = 0;
    return position_in("none, never, off, no, false", text) >= 0 ||
           parse_quantity(text, units, COUNT_OF(units), value);
}

/* As in dd, a bare letter is a power of two and a letter with B a power of ten. */
static bool parse_size(const struct setting *setting, const char *text, uint64_t *value) {
    static const struct unit units[] = {
        {"b, byte, bytes", 1},
        {"k, ki, kib", 0x1p10},
        {"m, mi, mib", 0x1p20},
        {"g, gi, gib", 0x1p30},
        {"t, ti, tib", 0x1p40},
        {"kb", 1e3},
        {"mb", 1e6},
        {"gb", 1e9},
        {"tb", 1e12},
    };
    uint64_t least = 0;
    parse_quantity(setting->words, units, COUNT_OF(units), &least);
    /* 64 kB is as good as 64 KiB to whoever typed it. */
    const bool valid =
        parse_quantity(text, units, COUNT_OF(units), value) && *value >= least / 16 * 15;
    *value = larger(*value, least);
    return valid;
}

/* 0 stands for auto. */
static bool parse_count(const struct setting *setting, const char *text, uint64_t *value) {
    char *rest = NULL;
    *value = strtoull(text, &rest, 10);
    return strcmp(text, "auto") == 0 ||
           (*rest == '\0' && *value >= 1 && *value <= strtoull(setting->words, NULL, 10));
}

/* The value says only whether there is one. */
static bool parse_path(const struct setting *setting, const char *text, uint64_t *value) {
    (void)setting;
    *value = position_in("none, off, 0, no, false", text) < 0;
    return true;
}

#define EXPECTED_path "a path"
#define EXPECTED_size "a size such as 8M, 64 MiB or 1.5 GB, of at least "
#define EXPECTED_count "auto, or a whole number from 1 to "
#define EXPECTED_choice "one of "
#define EXPECTED_duration "seconds such as 30 or 2.5, a time such as 500 ms or 2 min, or none"

static const struct setting table[] = {
#define X(field, name, kind, words, default_value, help)                                           \
    {name, parse_##kind, EXPECTED_##kind words, words, default_value, help, &cm_settings.field},
    SETTINGS(X)
#undef X
};

/* A variable's value without the spaces around it. */
static const char *trimmed(const char *name, size_t *length) {
    const char *const typed = getenv(name);
    const char *const start = typed == NULL ? "" : typed + strspn(typed, " \t\r\n");
    *length = strlen(start);
    while (*length > 0 && isspace((unsigned char)start[*length - 1])) {
        --*length;
    }
    return start;
}

char *cm_settings_trace_path(void) {
    size_t length = 0;
    const char *const start = trimmed("COMM_TRACE", &length);
    char *const path = strndup(start, length);
    if (path == NULL || position_in("on, 1, yes, true", path) < 0) {
        return path;
    }
    free(path);
    return strdup("comm-trace.json");
}

/* Stores the setting's value: its default if the variable is unset, empty or bad. */
static bool look_up(const struct setting *setting, uint64_t *value) {
    size_t length = 0;
    const char *const start = trimmed(setting->name, &length);
    char text[VALUE_BYTES] = "";
    for (size_t i = 0; i < length && length < sizeof text; i++) {
        const char c = start[i];
        text[i] = (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
    }
    if (length > 0 && setting->parse(setting, text, value)) {
        return true;
    }
    setting->parse(setting, setting->default_value, value);
    return length == 0;
}

static uint64_t edit_distance(const char *typed, size_t typed_length, const char *known) {
    uint64_t row[VALUE_BYTES + 1];
    const size_t length = smaller(typed_length, VALUE_BYTES);
    for (size_t i = 0; i <= length; i++) {
        row[i] = i;
    }
    for (; *known != '\0'; known++) {
        uint64_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            const uint64_t replace = diagonal + (toupper((unsigned char)typed[i - 1]) != *known);
            diagonal = row[i];
            row[i] = smaller(replace, smaller(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

static void warn_if_unknown(const char *entry) {
    const size_t length = strcspn(entry, "=");
    const char *nearest = table[0].name;
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        const char *const name = table[i].name;
        if (strlen(name) == length && strncmp(entry, name, length) == 0) {
            return;
        }
        if (edit_distance(entry, length, name) < edit_distance(entry, length, nearest)) {
            nearest = name;
        }
    }
    cm_notice("ignoring the unknown setting %.*s; did you mean %s?",
              (int)smaller(length, VALUE_BYTES), entry, nearest);
}

comm_status_t cm_settings_read(void) {
    comm_status_t status = COMM_OK;
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (!look_up(&table[i], table[i].value) && status == COMM_OK) {
            status = EXPLAIN(COMM_ERR_ARGUMENT, "%s is \"%.80s\"; give %s", table[i].name,
                             getenv(table[i].name), table[i].expected);
        }
    }
    for (char **entry = environ; entry != NULL && *entry != NULL; entry++) {
        if (strncasecmp(*entry, "COMM_", strlen("COMM_")) == 0) {
            warn_if_unknown(*entry);
        }
    }
    return status;
}

enum on_error cm_settings_on_error(void) {
    if (job_state() != JOB_NOT_STARTED) {
        return (enum on_error)cm_settings.on_error;
    }
    uint64_t value = 0;
    look_up(&table[offsetof(struct settings, on_error) / sizeof value], &value);
    return (enum on_error)value;
}

int32_t communication_setting(int32_t index, const char **name, const char **default_value,
                              const char **help) {
    if (index < 0 || (size_t)index >= COUNT_OF(table)) {
        return 0;
    }
    if (name != NULL) {
        *name = table[index].name;
    }
    if (default_value != NULL) {
        *default_value = table[index].default_value;
    }
    if (help != NULL) {
        *help = table[index].help;
    }
    return 1;
}
