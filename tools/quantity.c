#include "quantity.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct unit {
    const char *name;
    double factor;
};

static const struct unit byte_units[] = {
    {"", 1},       {"b", 1},        {"k", 0x1p10},   {"kib", 0x1p10}, {"kb", 1e3},
    {"m", 0x1p20}, {"mib", 0x1p20}, {"mb", 1e6},     {"g", 0x1p30},   {"gib", 0x1p30},
    {"gb", 1e9},   {"t", 0x1p40},   {"tib", 0x1p40}, {"tb", 1e12},    {NULL, 0},
};

static const struct unit time_units[] = {
    {"", 1}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"min", 60}, {NULL, 0},
};

static const char blanks[] = " \t";

/* Returns the unit, or NULL. Plain decimals only: strtod alone would take "-1", "nan" and "0x1b".
 */
static const struct unit *parse(const char *text, const struct unit units[], double *number) {
    text += strspn(text, blanks);
    const size_t digits = strspn(text, "0123456789.");
    char *end = NULL;
    *number = strtod(text, &end);
    if (digits == 0 || end != text + digits) {
        return NULL;
    }
    const char *const name = end + strspn(end, blanks);
    const size_t length = strcspn(name, blanks);
    if (name[length + strspn(name + length, blanks)] != '\0') {
        return NULL;
    }
    for (const struct unit *unit = units; unit->name; unit++) {
        if (strlen(unit->name) == length && strncasecmp(unit->name, name, length) == 0) {
            return unit;
        }
    }
    return NULL;
}

bool quantity_parse_bytes(const char *text, size_t *bytes) {
    double number = 0;
    const struct unit *const unit = parse(text, byte_units, &number);
    if (!unit) {
        return false;
    }
    const double rounded = number * unit->factor + 0.5;
    if (rounded >= (double)SIZE_MAX) {
        *bytes = SIZE_MAX;
        return true;
    }
    *bytes = (size_t)rounded;
    return unit->factor > 1 || (double)*bytes == number;
}

bool quantity_parse_seconds(const char *text, double *seconds) {
    double number = 0;
    const struct unit *const unit = parse(text, time_units, &number);
    if (unit) {
        *seconds = number * unit->factor;
    }
    return unit != NULL;
}

void quantity_format_bytes(char *text, size_t capacity, size_t bytes) {
    static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    while (bytes != 0 && bytes % 1024 == 0 && unit + 1 < sizeof names / sizeof names[0]) {
        bytes /= 1024;
        unit++;
    }
    snprintf(text, capacity, "%zu %s", bytes, names[unit]);
}
