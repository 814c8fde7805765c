/* The settings parser. An input is an environment, with a zero byte after each entry. */
#include "rig.h"
#include "target.h"

#include "base/settings.h"
#include "base/status.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_ENTRIES 16

static size_t count_words(const char *words) {
    size_t count = 1;
    for (; *words != '\0'; words++) {
        count += *words == ',';
    }
    return count;
}

/* Whatever was typed, each setting holds a value that its users can take. */
#define IS_SOUND_choice(value, words) ((value) < count_words(words))
#define IS_SOUND_size(value, words) ((value) >= 8 * KIB && (value) < UINT64_C(1) << 62)
#define IS_SOUND_duration(value, words) ((value) < UINT64_C(1) << 62)
#define IS_SOUND_count(value, words) ((value) <= MAX_COPY_THREADS)
#define IS_SOUND_path(value, words) ((value) <= 1)

static void check_settings(void) {
    const comm_status_t status = cm_settings_read();
    RIG_REQUIRE(status == COMM_OK ||
                (status == COMM_ERR_ARGUMENT && strncmp(cm_reason(), "COMM_", 5) == 0));
#define X(field, name, kind, words, ...) RIG_REQUIRE(IS_SOUND_##kind(cm_settings.field, words));
    SETTINGS(X)
#undef X
    RIG_REQUIRE(cm_settings_on_error() == cm_settings.on_error);
    free(cm_settings_trace_path());
}

void target_run(const uint8_t *input, size_t bytes) {
    static char quiet[] = "COMM_ON_ERROR=quiet";
    char *entries[MAX_ENTRIES + 2] = {NULL};
    size_t count = 0;
    for (size_t at = 0; at < bytes && count < MAX_ENTRIES; at += strlen(entries[count++]) + 1) {
        entries[count] = strndup((const char *)input + at, bytes - at);
        RIG_REQUIRE(entries[count] != NULL);
    }
    /* The first entry of a name counts, so the input can still set this one. */
    entries[count] = quiet;
    char **const kept = environ;
    environ = entries;
    check_settings();
    environ = kept;
    while (count > 0) {
        free(entries[--count]);
    }
}

void target_seeds(void (*take)(const uint8_t *input, size_t bytes)) {
    static const char *const values[] = {"On", " 1.5 GB ", "64k", "2 min", "1e3", "0x1p20"};
    const char *name = NULL;
    const char *usual = NULL;
    for (int32_t setting = 0; communication_setting(setting, &name, &usual, NULL); setting++) {
        for (size_t i = 0; i <= COUNT_OF(values); i++) {
            char entry[128];
            const int length =
                snprintf(entry, sizeof entry, "%s=%s", name, i > 0 ? values[i - 1] : usual);
            take((const uint8_t *)entry, (size_t)length + 1);
        }
    }
}

void target_open(void) {
}

void target_close(void) {
}
